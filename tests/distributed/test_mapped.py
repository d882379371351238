"""A memory map gives the bits of the same rows in memory, and is never copied."""

import tracemalloc

import numpy as np
import pytest

import twinclust
import twinclust.distributed.backend  # so that its import is not counted as a fit's memory
from tests import awkward
from tests.distributed.fits import found
from tests.routes import assert_routes_agree
from twinclust import GaussianMixture, KMeans
from twinclust.contract import storage

FORMS = [("f4", "C"), ("f8", "C"), ("f8", "F"), ("i2", "C"), (">f4", "C")]


@pytest.fixture
def mapped(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "BLOCK_BYTES", 100_000)

    def save(points, dtype="f4", order="C"):
        np.save(tmp_path / "rows.npy", np.asarray(points, dtype, order))
        return np.load(tmp_path / "rows.npy", mmap_mode="r")

    return save


def rows(n, d):
    return awkward.groups(np.random.default_rng(0), n, d) * 100


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("dtype", "order"), FORMS)
@pytest.mark.parametrize(
    "model",
    [
        KMeans(5, random_state=0, max_iter=4),
        KMeans(40, random_state=0, refine=False, metric="cosine", max_iter=4),
        GaussianMixture(2, covariance_type="diag", random_state=0, max_iter=3, init_params="k-means++"),
    ],
    ids=["refined", "cosine", "mixture"],
)
def test_a_fit_gives_the_bits_of_the_same_rows_in_memory(mapped, model, dtype, order):
    X, weights = mapped(rows(2000, 33), dtype, order), np.arange(2000) // 500
    assert storage.is_mapped(X)
    assert found(model, X, weights) == found(model, np.array(X), weights)


def test_seeding_sketches_a_window_at_a_time_on_every_route(mapped):
    X = mapped(rows(1100, 33))
    assert_routes_agree(lambda twin: twin.kmeans_plusplus(X, 6, np.random.default_rng(0)))


@pytest.mark.parametrize(("dtype", "metric"), [("f4", "euclidean"), ("f4", "cosine"), ("i2", "euclidean")])
def test_kmeans_keeps_no_copy_in_any_precision(mapped, dtype, metric):
    X = mapped(rows(20_000, 256), dtype)
    model = KMeans(5, metric=metric, max_iter=1, refine=False, random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < X.size / 3


def test_a_mixture_keeps_no_copy_in_any_precision(mapped):
    X = mapped(rows(60_000, 128))
    model = GaussianMixture(2, covariance_type="diag", max_iter=0, init_params="k-means++", random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < X.size * 0.9


CENTRE_MODELS = [
    "KMeans",
    "BisectingKMeans",
    "Canopy",
    "KMeansOutlierDetector",
    "KModes",
    "KPrototypes",
    "GaussianMixture",
]


@pytest.mark.parametrize("name", CENTRE_MODELS)
def test_every_centre_based_model_predicts_without_a_copy(mapped, name):
    X = mapped(rows(30_000, 64), "i2")
    model = getattr(twinclust, name)().fit(np.array(X[:200]))
    assert np.array_equal(model.predict(X), model.predict(np.array(X)))
    assert peak_bytes(lambda: model.predict(X)) < X.size / 2


def test_a_bad_value_is_found_without_a_copy(mapped):
    points = rows(20_000, 64)
    points[15_000, 3] = np.nan
    X = mapped(points)

    def fit():
        with pytest.raises(ValueError, match="NaN at row 15000, column 3"):
            KMeans().fit(X)

    assert peak_bytes(fit) < X.size / 3
