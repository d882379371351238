"""What users really hold: Parquet with chosen columns, filters and merges, on threads and on a cluster."""

import pickle
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from twinclust import GaussianMixture, KMeans, fast
from twinclust.distributed.chunk import Chunk

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

RNG, COLUMNS = np.random.default_rng(0), ["a", "b"]
FRAME = pd.DataFrame(RNG.normal(size=(1600, 8)), columns=list("abcdefgh")).assign(id=range(1600))
FRAME["a"] += 20 * (RNG.random(1600) < 0.5)
FRAME["w"] = np.where(FRAME.a > 10, 9.0, 1.0)
START = {"n_clusters": 2, "init": [[0, 0], [20, 0]]}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "threads":
        settings = {"scheduler": "threads"}
    else:
        settings = {"scheduler": request.getfixturevalue("client"), "dataframe.shuffle.method": "p2p"}
    with dask.config.set(settings):
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    for part in range(16):
        FRAME[100 * part : 100 * (part + 1)].to_parquet(folder / f"{part:02}.parquet", index=False)
    return folder


def merged(**options):
    left, right = FRAME[["id", *COLUMNS]], FRAME[["id", "w"]].sample(frac=1, random_state=0)
    return dd.from_pandas(left, npartitions=4).merge(dd.from_pandas(right, npartitions=3), **options)


@pytest.mark.parametrize("choose", [lambda f: f, lambda f: f[f.id > 450]], ids=["whole", "filtered"])
def test_parquet_fits_as_in_memory_and_takes_its_labels_as_a_column(scheduler, folder, choose):
    lazy, frame = choose(dd.read_parquet(folder)), choose(FRAME)
    model = KMeans(**START).fit(lazy[COLUMNS], sample_weight=lazy.w)
    expected = KMeans(**START).fit(frame[COLUMNS], sample_weight=frame.w)
    assert np.array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert np.array_equal(model.transform(lazy[COLUMNS]).compute(), expected.transform(frame[COLUMNS]))
    lazy["predicted"], lazy["fitted"] = model.predict(lazy[COLUMNS]), model.labels_
    found = lazy[["id", "predicted", "fitted"]].compute()
    assert found.id.tolist() == frame.id.tolist()
    assert found.predicted.tolist() == found.fitted.tolist() == expected.labels_.tolist()


def test_weights_stay_with_their_rows_through_a_merge(scheduler):
    both, mean = merged(), np.average(FRAME[COLUMNS], axis=0, weights=FRAME.w)
    model = KMeans(1, refine=False).fit(both[COLUMNS], sample_weight=both.w)
    assert model.cluster_centers_[0] == pytest.approx(mean)
    assert model.score(both[COLUMNS], sample_weight=both.w) == -model.inertia_
    mixture = GaussianMixture(means_init=[[0, 0]]).fit(both[COLUMNS], sample_weight=both.w)
    assert mixture.means_[0] == pytest.approx(mean)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "shuffle",
    [
        merged,
        lambda: merged(shuffle_method="tasks", broadcast=False),
        lambda: merged(broadcast=True),
        lambda: dd.from_pandas(FRAME, npartitions=3).shuffle("w"),
    ],
    ids=["merge", "by tasks", "broadcast", "shuffle"],
)
def test_rows_in_no_fixed_order_get_labels_only_once_persisted(scheduler, shuffle):
    lazy = shuffle()
    model = KMeans(**START).fit(lazy[COLUMNS])
    for misplaced in (
        model.labels_.compute,
        lambda: model.predict(lazy[COLUMNS]),
        lambda: model.transform(lazy[COLUMNS].values),
        lambda: model.score(lazy[COLUMNS], sample_weight=np.arange(1600)),
        lambda: model.score(lazy[COLUMNS].values, sample_weight=lazy.w.values),
    ):
        with pytest.raises(ValueError, match=r"frame\.persist\(\)"):
            misplaced()
    lazy = lazy.persist()
    assert model.fit_predict(lazy[COLUMNS]).compute().tolist() == (lazy.compute().a > 10).tolist()


def test_fits_inside_tasks_finish_though_they_fill_the_worker(client):
    rows = FRAME[COLUMNS].to_numpy()

    def fit(barrier):
        barrier[0].set()
        barrier[1].wait()  # until both hold a thread
        return KMeans(**START).fit(da.from_array(rows, (400, 2)))

    events = [distributed.Event(name, client) for name in "ab"]
    futures = [client.submit(fit, pair, pure=False) for pair in (events, events[::-1])]
    assert {future.result(timeout=60).inertia_ for future in futures} == {KMeans(**START).fit(rows).inertia_}


def test_the_scheduler_keeps_no_group_for_each_chunk_or_iteration(client):
    def groups(dask_scheduler):
        return {group.name for each in dask_scheduler.computations for group in each.groups}

    before, rows = client.run_on_scheduler(groups), FRAME[["c", "d"]].to_numpy()
    with dask.config.set(scheduler=client):
        model = KMeans(5, init=rows[:5], tol=0, max_iter=6).fit(da.from_array(rows, (40, 2)))
    assert model.n_iter_ == 6
    assert len(client.run_on_scheduler(groups) - before) < 12


@pytest.mark.parametrize(("width", "metric"), [(2, "euclidean"), (2, "cosine"), (64, "cosine")])
def test_a_chunk_reports_about_what_a_fit_makes_it_hold(width, metric):
    tracemalloc.start()
    chunk = Chunk(RNG.random((20_000, width), np.float32), None, 0, metric)
    reported, fit = sys.getsizeof(chunk), fast.RefinableLloyd(chunk.points, chunk.rows[:20], None, metric)
    fit.update()
    fit.assign()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.8 * held < reported < 2 * held


@pytest.mark.parametrize(
    "form", [lambda f: dd.from_pandas(f, npartitions=4), lambda f: da.from_array(f.values)]
)
def test_a_pickle_does_not_hold_the_training_rows(form):
    model = KMeans(**START).fit(form(FRAME[COLUMNS]))
    assert len(pickle.dumps(model)) < 2000
    assert len(model.labels_.compute()) == 1600
