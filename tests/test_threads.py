"""The thread pool under fork, Ctrl-C and other threads."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest

from twinclust import BisectingKMeans, KernelKMeans, KMeans, KModes, KPrototypes, fast, silhouette_score
from twinclust.fast.engine.runtime.settings import current


def run(script):
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_forked_child_can_fit():
    script = """
        import os, numpy as np
        from twinclust import fast
        X = np.random.default_rng(0).random((50_000, 4))
        with fast.settings(threads=3):
            parent = fast.lloyd(X, X[:9], max_iter=5)
            if os.fork() == 0:
                os._exit(0 if fast.lloyd(X, X[:9], max_iter=5) == parent else 1)
        print(os.wait()[1])
    """
    assert run(script) == ["0"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timers here")
@pytest.mark.parametrize("switches", ["threads=1", "threads=2", "simd=False"])
@pytest.mark.parametrize("call", ["lloyd(X, X[:50_000])", "kmeans_plusplus(X, 50_000, Random(0))"])
def test_ctrl_c_stops_a_long_call_and_the_next_one_works(switches, call):
    # Processor time, not the clock: it measures the work done after the signal however busy the machine is.
    script = f"""
        import signal, time, numpy as np
        from random import Random
        from twinclust import fast
        X = np.random.default_rng(0).random((400_000, 20))
        before = fast.lloyd(X[:5000], X[:9], max_iter=3)
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, 0.2)
        try:
            with fast.settings({switches}):
                fast.{call}
        except KeyboardInterrupt:
            print(time.process_time() - start < 0.7, fast.lloyd(X[:5000], X[:9], max_iter=3) == before)
    """
    assert run(script) == ["True", "True"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timers here")
def test_ctrl_c_stops_every_search_for_neighbours():
    script = """
        import signal, time, numpy as np
        from twinclust import fast
        X = np.random.default_rng(0).random((100_000, 24))
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        for switches in ({"simd": False}, {"screen": "off"}, {"screen": "float32"}):
            for call in (lambda: fast.dbscan(X, 0.9), lambda: fast.k_distances(X, 4)):
                start = time.process_time()
                signal.setitimer(signal.ITIMER_PROF, 0.1)
                try:
                    with fast.settings(threads=1, **switches):
                        call()
                except KeyboardInterrupt:
                    print(time.process_time() - start < 0.6)
    """
    assert run(script) == ["True"] * 6


def test_python_can_exit_while_a_daemon_thread_is_at_work():
    script = """
        import sys, threading, time, numpy as np
        from twinclust import fast
        X = np.random.default_rng(0).random((12000, 600))
        def work():
            with fast.settings(threads=2):
                fast.pairwise_distances(X, condensed=True)
        def idle():
            time.sleep(0.2)
        class SlowToExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        sys.modules["slow"] = SlowToExit()
        threading.stack_size(64 << 20)  # too large for the C library to keep once its thread has ended
        for target in (work, idle):
            threading.Thread(target=target, daemon=True).start()
        time.sleep(0.05)
    """
    assert run(script) == []


def test_fits_from_several_threads_do_not_disturb_each_other():
    X = np.random.default_rng(0).random((30_000, 5))

    def fit(k):
        with fast.settings(threads=k % 4 + 1):
            return fast.lloyd(X, X[:k], max_iter=10)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(2, 18))) == list(map(fit, range(2, 18)))


def test_omp_num_threads_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert current().thread_count() == 1
    with fast.settings(threads=3):
        assert current().thread_count() == 3


@pytest.mark.parametrize("switch", [{"threads": 0}, {"target": "z80"}, {"screen": "int4"}, {"turbo": True}])
def test_a_bad_setting_is_refused(switch):
    with pytest.raises(ValueError, match="must be"), fast.settings(**switch):
        pass


class Pausing:
    """Centres that run `action` midway through the step that reads them."""

    def __init__(self, action):
        self.action = action

    def __array__(self, dtype=None, copy=None):
        self.action()
        return np.array([[0.0], [9.0]])


def test_a_second_thread_cannot_step_a_fit_midway_through_a_step():
    fit, errors = fast.RefinableLloyd([[0], [1], [9]], [[0]]), []
    steps = [fit.assign, fit.update, fit.partition, fit.converged, fit.sizes, lambda: fit.survey(0)]
    with ThreadPoolExecutor(1) as pool:
        fit.place(Pausing(lambda: errors.extend(pool.submit(step).exception() for step in steps)))
        assert ["another thread" in str(error) for error in errors] == [True] * len(steps)
        assert pool.submit(fit.sizes).result() == [2, 1]


def test_a_fit_that_was_interrupted_midway_gives_its_centres_and_no_more():
    fit = fast.Lloyd([[0], [1], [9]], [[0]])
    with pytest.raises(KeyboardInterrupt):
        fit.place(Pausing(lambda: signal.default_int_handler(signal.SIGINT, None)))
    with pytest.raises(RuntimeError, match="interrupted"):
        fit.partition()
    assert fit.centres.tolist() == [[0]]


def test_estimators_fit_side_by_side():
    X = np.random.default_rng(0).integers(9, size=(600, 4))
    kinds = [KMeans, BisectingKMeans, KernelKMeans, KModes, KPrototypes]

    def fit(kind):
        labels = kind(4, n_init=2, random_state=0).fit_predict(X)
        return labels.tolist(), silhouette_score(X, labels)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, kinds * 2)) == list(map(fit, kinds)) * 2
