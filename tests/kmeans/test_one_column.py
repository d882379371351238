"""`KMeans` on one column. test_natural_breaks.py shows that the twins find the optimum."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from twinclust import KMeans, fast
from twinclust.models import one_column

X = np.random.default_rng(0).lognormal(size=(300, 1))
WEIGHTS = np.arange(300) % 4
BEST = fast.natural_breaks(X, 9, WEIGHTS)


def assert_is_best(model):
    found = model.cluster_centers_, np.asarray(model.labels_), model.inertia_, model.n_iter_
    assert BEST == found  # noqa: SIM300 - the partition's `==` compares arrays


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_default_is_the_optimum(backend, kind):
    assert_is_best(KMeans(9, backend=backend).fit(kind(X), sample_weight=WEIGHTS))


def test_far_from_the_origin_it_is_as_at_the_origin(backend):
    model = KMeans(2, backend=backend).fit(np.c_[[0, 1, 2, 10, 11, 12]] + 1.7e9)
    assert (model.cluster_centers_ - 1.7e9).tolist() == [[1], [11]] and model.inertia_ == 4


@pytest.mark.parametrize(
    "options", [{"init": X[:9]}, {"init": X[:9], "refine": True}, {"init": "first", "refine": False}]
)
def test_given_centres_and_plain_lloyd_are_respected(options):
    centres = KMeans(9, **options).fit(X).cluster_centers_.ravel().tolist()
    assert centres != sorted(centres)


def test_too_few_distinct_values_still_give_k_centres(backend):
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        model = KMeans(3, backend=backend).fit([[5], [1], [5], [1]])
    assert model.cluster_centers_.shape == (3, 1) and model.labels_.tolist() == [1, 0, 1, 0]


def test_chunks_are_gathered_up_to_the_limit(monkeypatch):
    chunks = pytest.importorskip("dask.array").from_array(X, chunks=(70, 1))
    assert_is_best(KMeans(9).fit(chunks, sample_weight=WEIGHTS))
    monkeypatch.setattr(one_column, "MOST_GATHERED", len(X) - 1)
    centres = KMeans(9, max_iter=2, random_state=0).fit(chunks).cluster_centers_.ravel().tolist()
    assert centres != sorted(centres)


@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_a_memory_map_gives_the_same_bits(tmp_path, dtype):
    np.save(tmp_path / "x.npy", values := (X * 100).astype(dtype))
    mapped = KMeans(9).fit(np.load(tmp_path / "x.npy", mmap_mode="r"))
    assert mapped.cluster_centers_.tolist() == KMeans(9).fit(values).cluster_centers_.tolist()


def test_weights_in_chunks_are_gathered_too():
    chunked = pytest.importorskip("dask.array").from_array
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        KMeans(3).fit(chunked(X[:4], 2), sample_weight=chunked(np.array([1, 0, 0, 2]), 2))
