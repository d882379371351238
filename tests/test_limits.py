"""Limits that are set from outside: on threads and on memory."""

import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

from twinclust import KMeans, fast
from twinclust.contract.memory import cgroup_limits, memory_size
from twinclust.models import base


def threads_in_a_fit(n_jobs=None):
    seen = []

    def start(X, k, random_state):
        with fast.settings() as now:
            seen.append(now.thread_count())
        return X[:k]

    KMeans(1, init=start, n_init=1, n_jobs=n_jobs).fit([[0], [1]])
    return seen[0]


def test_threadpoolctl_limits_the_default_but_not_a_number_that_was_asked_for():
    before = threads_in_a_fit()
    with threadpool_limits(1):
        assert [threads_in_a_fit(n_jobs) for n_jobs in (None, -1, -2, 3)] == [1, 1, 1, 3]
    assert threads_in_a_fit() == before


def test_the_twins_own_setting_outranks_a_quota(monkeypatch):
    monkeypatch.setattr(base, "cores_in_quota", lambda: 1)
    assert threads_in_a_fit() == 1
    with fast.settings(threads=3):
        assert threads_in_a_fit() == 3


def test_joblib_counts_the_cores():
    """It reads a container's quota where it reads this variable."""
    script = "from twinclust.models.base import allowed_threads; assert allowed_threads() == 1"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"}, check=True)


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        ("0::/", {"memory.max": "1000"}, [1000]),
        ("0::/jobs/7/step", {"jobs/7/step/memory.max": "max", "jobs/7/memory.max": "500"}, [500]),
        (
            "0::/jobs/7",
            {"jobs/7/memory.max": "900", "jobs/memory.max": "500", "x/memory.max": "1"},
            [900, 500],
        ),
        ("3:cpu:/x\n2:memory:/jobs/7", {"memory/jobs/7/memory.limit_in_bytes": "700"}, [700]),
        ("2:memory:/docker/seen-from-the-host", {"memory/memory.limit_in_bytes": "700"}, [700]),
        ("0::/", {}, []),
    ],
)
def test_every_control_group_above_ours_may_limit_memory(membership, files, limits, tmp_path):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cgroup_limits(tmp_path / "membership", tmp_path)) == limits


def test_the_size_of_memory_is_known_on_every_system():
    assert 2**27 < memory_size() < 2**48


def test_a_system_without_control_groups_has_no_limit(tmp_path):
    assert not list(cgroup_limits(tmp_path / "absent", tmp_path))
