"""A Dask collection gives the bits of the same rows in memory. These run on the calling thread."""

import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import twinclust
from tests import awkward
from tests.distributed.fits import found, uneven
from twinclust import GaussianMixture, KMeans, fast, reference

dask = pytest.importorskip("dask")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

ROWS = awkward.groups(np.random.default_rng(0), 1500, 3)


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def chunked(values, sizes):
    return None if values is None else da.from_array(values, (sizes, *[2] * (values.ndim - 1)))


@pytest.mark.parametrize("maker", awkward.MAKERS, ids=lambda maker: maker.__name__)
@settings(max_examples=6)
@given(data=st.data())
def test_kmeans_gives_the_bits_of_the_fit_in_memory(maker, data):
    points, weights, rng = data.draw(awkward.tables(maker, widths=(1, 2, 5, 33)))
    n, metric = len(points), rng.choice(["euclidean", "euclidean", "cosine"])
    model = KMeans(
        int(rng.integers(1, min(n, 7) + 1)),
        init=str(
            rng.choice(["k-means++", "k-means++", "random", "first", "farthest-sample", "hierarchical"])
        ),
        n_init=int(rng.integers(1, 3)),
        refine=bool(rng.random() < 0.3),
        metric=str(metric),
        random_state=0,
    )
    expected = found(model, points, weights)
    with fast.settings(screen=str(rng.choice(["auto", "float32", "int8"]))):
        result = found(model, chunked(points, uneven(rng, n, 6)), chunked(weights, uneven(rng, n, 4)))
    assert isinstance(result, str) if isinstance(expected, str) else result == expected


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("weighted", [False, True])
def test_mixtures_give_the_bits_of_the_fit_in_memory(covariance_type, weighted):
    rng = np.random.default_rng(len(covariance_type))
    points = awkward.groups(rng, 6000, 2)
    weights = np.where(np.arange(6000) < 2000, 0, rng.random(6000)) if weighted else None
    model = GaussianMixture(
        3, covariance_type=covariance_type, max_iter=4, init_params="k-means++", random_state=0
    )
    assert found(model, chunked(points, uneven(rng, 6000, 7)), weights) == found(model, points, weights)


def test_a_mixture_finds_the_rare_values_that_its_sample_missed():
    points = np.pad(awkward.groups(np.random.default_rng(0), 4096, 1), ((0, 0), (0, 2)))
    points[[1001, 1501, 3001], 1] = 5, 2, 9
    model, lazy = GaussianMixture(2, max_iter=1, means_init=points[:2]), da.from_array(points, (512, 3))
    for weights in None, np.arange(4096) != 1001:
        assert found(model, lazy, weights) == found(model, points, weights)


def test_many_chunks_merge_on_the_workers_to_the_same_bits():
    points = awkward.groups(np.random.default_rng(1), 11_000, 2)
    for model in KMeans(3, refine=False, max_iter=3), GaussianMixture(2, max_iter=2, means_init=points[:2]):
        model.set_params(random_state=0)
        assert found(model, da.from_array(points, (250, 2))) == found(model, points)


def test_empty_clusters_are_refilled_from_any_chunk():
    points = np.array([0, 0, 5, 5, 9, 0, 0, 9, 9, 7.0])[:, None]
    model = KMeans(6, init=np.arange(6.0)[:, None] * 100)
    for size in (1, 2, 3):
        assert found(model, da.from_array(points, size)) == found(model, points)
    assert "only 4 distinct rows" in found(model, da.from_array(points, 2))[1][0]


def test_a_draw_on_the_edge_between_two_chunks_lands_as_in_memory():
    class Halves(np.random.RandomState):
        def random(self):
            return 0.5

    points = np.arange(8.0)[:, None]
    model = KMeans(3, max_iter=0, random_state=Halves())
    assert found(model, da.from_array(points, 2)) == found(model, points)


def test_only_the_whole_table_must_have_a_spread():
    points = np.array([0, 1e-200, 1, 2])[:, None]
    assert KMeans(2, random_state=0).fit(da.from_array(points, 2)).inertia_ == 0.5
    with pytest.raises(ValueError, match="vanish"):
        KMeans(1).fit(da.from_array(points[:2], 1))


def test_a_dataframe_keeps_its_names_and_takes_a_series_of_weights():
    frame = pd.DataFrame(ROWS, columns=list("abc")).assign(w=np.arange(1500) % 3, n=range(1500))
    lazy = dd.from_pandas(frame, npartitions=4)
    lazy, frame = lazy[lazy.n >= 500], frame[500:]
    model = KMeans(4, random_state=0)
    assert found(model, lazy[["a", "b"]], lazy.w) == found(model, frame[["a", "b"]], frame.w)
    model.fit(lazy[["a", "b"]])
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert np.array_equal(model.predict(lazy[["a", "b"]]).compute(), model.predict(frame[["a", "b"]]))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(lazy[["b", "a"]])


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (KMeans(4), "predict"),
        (KMeans(4), "transform"),
        (GaussianMixture(2), "predict"),
        (GaussianMixture(2), "predict_proba"),
        (GaussianMixture(2), "score_samples"),
    ],
)
def test_answers_for_each_row_are_lazy(model, method):
    reads = []
    lazy = chunked(ROWS, (700, 0, 800)).map_blocks(lambda rows: reads.append(1) or rows, meta=ROWS[:0])
    expected = getattr(model.fit(ROWS), method)(ROWS)
    result = getattr(model, method)(lazy)
    assert (result.shape, result.dtype, reads) == (expected.shape, expected.dtype, [])
    assert np.array_equal(result.compute(), expected)


def test_scores_agree_and_the_model_pickles():
    lazy = chunked(ROWS, (700, 0, 800))
    model, mixture = KMeans(4).fit(lazy), GaussianMixture(2).fit(lazy)
    assert isinstance(model.labels_, da.Array)
    assert pickle.loads(pickle.dumps(model)).score(lazy) == model.score(ROWS) == -model.inertia_
    assert mixture.bic(lazy) == pytest.approx(mixture.bic(ROWS), rel=1e-12)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.where(np.arange(8)[:, None] == 5, np.nan, 1), {}, "from row 4 of X: X contains NaN at row 1"),
        (np.ones((0, 2)), {}, "empty"),
        (np.ones(8), {}, "2-D"),
        (np.ones((1, 2)), {}, "too few rows"),
        (np.ones((8, 2)), {"sample_weight": np.zeros(8)}, "all weights are zero"),
        (np.ones((8, 2)), {"sample_weight": -np.ones(8)}, "not negative"),
        (np.ones((8, 2)), {"sample_weight": np.ones(7)}, "7 weights"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(2).fit(da.from_array(X, 4), **options)


def never_computed():
    def fail(rows):
        raise AssertionError("the rows were gathered")

    return da.ones((9, 2), chunks=3).map_blocks(fail, meta=ROWS[:0])


@pytest.mark.parametrize("init", ["farthest", "far-random", "canopy"])
def test_a_start_that_needs_one_array_says_so(init):
    with pytest.raises(ValueError, match="needs the rows in one array"):
        KMeans(2, init=init).fit(chunked(ROWS, 500))


def test_the_reference_refuses_dask():
    with pytest.raises(ValueError, match='backend="fast"'):
        KMeans(2, backend="reference").fit(never_computed())


@pytest.mark.parametrize("name", sorted(set(twinclust.__all__) - {"KMeans", "GaussianMixture"}))
@pytest.mark.parametrize("form", [np.asarray, dd.from_dask_array], ids=["array", "frame"])
def test_everything_else_refuses_dask_unread(name, form):
    X, thing = never_computed() if form is np.asarray else form(never_computed()), getattr(twinclust, name)
    labels = np.arange(9) % 2
    more = {"labels": labels, "labellings": [labels], "n_clusters": 2, "k": 2, "n_neighbors": 2, "radius": 1}
    with pytest.raises(TypeError, match="Dask collection"):
        if isinstance(thing, type):
            thing().fit(X, labels)
        else:
            thing(X, **{key: more[key] for key in more.keys() & signature(thing).parameters})


@pytest.mark.parametrize("twin", [reference, fast])
def test_the_twins_refuse_dask_rows_and_weights(twin):
    with pytest.raises(TypeError, match="Dask collection"):
        twin.lloyd(never_computed(), [[0, 0]])
    with pytest.raises(TypeError, match="Dask collection"):
        twin.lloyd(np.ones((9, 2)), [[0, 0]], never_computed()[:, 0])
