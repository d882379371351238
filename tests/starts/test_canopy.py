"""Canopies and restricted k-means: cases by hand, SciPy's distances, and twin against twin."""

import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.awkward import MAKERS, groups, lattice, tables
from tests.routes import ROUTES, assert_routes_agree, assert_same_bits
from twinclust import Canopy, CanopyKMeans, KMeans, fast
from twinclust.contract import starts as rules
from twinclust.contract.results import plain

FEWER_ROUTES = ROUTES[:2] + ROUTES[2::4]


def everything(points, centres, radius, weights=None, metric="euclidean"):
    def call(twin):
        chosen = twin.canopy_centres(points, radius, metric)
        canopies = points[chosen]
        return (
            chosen,
            twin.canopy_members(points, canopies, radius, metric),
            twin.nearest_in_canopies(points, centres, canopies[::2], radius, metric),
            twin.canopy_lloyd(points, centres, canopies, radius * 1.25, weights, metric, max_iter=6),
        )

    return call


@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=8)
@given(st.data(), st.sampled_from(["euclidean", "cosine"]))
def test_twins_agree_on_awkward_tables(maker, data, metric):
    points, weights, rng = data.draw(tables(maker, widths=(1, 2, 3, 9)))
    # The radius is one of the distances, so that some row lies on a rim.
    gaps = np.sort(np.linalg.norm(points - points[0].astype(float), axis=1))
    radius = float(gaps[len(gaps) // 4]) if metric == "euclidean" else 0.1
    centres = points[rng.integers(len(points), size=min(len(points), 5))]
    assert_same_bits(everything(points, centres, radius, weights, metric), FEWER_ROUTES, may_refuse=True)


@pytest.mark.parametrize(("maker", "d", "radius"), [(groups, 2, 0.5), (groups, 8, 4.0), (lattice, 6, 2.0)])
def test_many_batches_and_many_words_of_canopies(maker, d, radius):
    points = maker(np.random.default_rng(0), 3000, d)
    points = points[points[:, 0].argsort(kind="stable")]  # sorted, so that late batches are all candidates
    chosen, members, _, _ = assert_routes_agree(everything(points, points[::250], radius), FEWER_ROUTES)
    distances = cdist(points[chosen], points)
    assert len(chosen) > 64
    assert members == [np.flatnonzero(line <= radius).tolist() for line in distances]
    assert (distances.min(axis=0) <= radius).all(), "the canopies cover every row"
    assert ((distances[:, chosen] <= radius) == np.eye(len(chosen))).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_row_on_the_rim_is_inside(twin, metric):
    for points in np.random.default_rng(0).normal(size=(40, 2, 3)):
        gap = twin.centre_distances(points, points, metric)[0][1]
        assert plain(twin.canopy_centres(points, gap, metric)) == [0]
        assert plain(twin.canopy_centres(points, np.nextafter(gap, 0), metric)) == [0, 1]


@pytest.mark.parametrize(("radius", "count"), [(0, 2), (1e-300, 2), (1e300, 1)])
def test_extreme_radii(twin, radius, count):
    assert len(twin.canopy_centres([[1], [1], [2]], radius)) == count


def test_a_row_looks_only_within_its_canopies_unless_they_are_empty(twin):
    # Rows: nearer to a centre outside its canopy; under a canopy with no centre; under none; tied.
    points, centres = [[2], [20], [9], [-1.5]], [[3], [-1], [-2], [30]]
    assert plain(twin.nearest_in_canopies(points, centres, [[0], [20]], 2)) == [1, 3, 0, 1]
    assert plain(twin.nearest_in_canopies([[2]], [[3], [-1], [-1]], [[0]], 2)) == [1]


def test_one_canopy_over_everything_is_plain_k_means(twin):
    X = groups(np.random.default_rng(0), 100, 3)
    assert twin.canopy_lloyd(X, X[:5], X[:1], 1e9) == twin.lloyd(X, X[:5])


def test_too_many_canopies_or_members_are_refused(twin, monkeypatch):
    monkeypatch.setattr(rules, "MOST_CANOPY_PAIRS", 5000)
    monkeypatch.setattr(rules, "MOST_MEMBERS", 1500)
    X = np.arange(1000.0)[:, None]
    with pytest.raises(ValueError, match="at most 5 canopies"):
        twin.canopy_centres(X, 1)
    with pytest.raises(ValueError, match="lower the loose radius"):
        twin.canopy_members(X, X[:2], 1e9)


@parametrize_with_checks([Canopy(), CanopyKMeans(2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_canopies_overlap(backend):
    model = Canopy(t2=2, backend=backend).fit([[0], [1], [3], [10]])
    assert (model.t1_, model.n_clusters_, plain(model.canopies_)) == (2.5, 3, [[0, 1], [1, 2], [3]])
    assert (model.center_indices_.tolist(), model.labels_.tolist()) == ([0, 2, 3], [0, 0, 1, 2])
    assert Canopy(t1=2.5).fit([[0]]).t2_ == 2


@pytest.mark.parametrize(("d", "k"), [(5, 6), (20, 12), (100, 30)])
@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_the_count_estimates_k_in_any_units(d, k, unit):
    X = make_blobs(3000, d, centers=k, random_state=d)[0] * unit
    assert Canopy().fit(X).n_clusters_ == k
    assert Canopy().fit(np.vstack([X[0] * 1e3, X])).n_clusters_ == k + 1, "an outlier adds only its own"
    assert CanopyKMeans().fit(X).inertia_ == KMeans(k, random_state=0).fit(X).inertia_


def test_the_start_is_the_means_of_the_heaviest_canopies(backend):
    X, model = [[0], [10], [11], [20], [21], [22]], CanopyKMeans(2, t2=3, max_iter=0, backend=backend)
    assert model.fit(X).cluster_centers_.tolist() == [[21], [10.5]]
    assert model.fit(X, sample_weight=[9, 1, 3, 1, 1, 1]).cluster_centers_.tolist() == [[0], [10.75]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_backends_agree_and_predict_repeats_the_labels(metric):
    X = groups(np.random.default_rng(0), 150, 3)
    fast, reference = (CanopyKMeans(6, metric=metric, backend=name).fit(X) for name in ("fast", "reference"))
    assert fast.cluster_centers_.tolist() == reference.cluster_centers_.tolist()
    assert fast.labels_.tolist() == fast.predict(X).tolist() == reference.predict(X).tolist()
    assert len(fast.canopy_centers_) >= 6
    assert fast.score(X) == pytest.approx(-fast.inertia_)


@pytest.mark.parametrize("radii", [{"t1": 1, "t2": 2}, {"t1": -1}, {"t2": np.nan}, {"t2": "wide"}])
def test_bad_radii_are_named(radii):
    with pytest.raises(ValueError, match=next(iter(radii))):
        Canopy(**radii).fit(np.eye(3))


def test_a_row_moved_by_its_canopies_is_searched_again():
    """The first row's nearest centre starts just outside its canopy, and then steps in."""
    points = np.repeat([[0.99, 0], [0.5, 0.9], [1.3, -0.1], [0, 0]], [1, 50, 50, 100], axis=0)
    for steps, label in (0, 1), (1, 0):
        fit = assert_same_bits(
            lambda twin, n=steps: twin.canopy_lloyd(points, [[0.9, 0.45], [0, 0]], [[0, 0]], 1, max_iter=n)
        )
        assert fit[1][0] == label


FLUSHED = """
import ctypes, ctypes.util
from twinclust import Canopy

libm, environment = ctypes.CDLL(ctypes.util.find_library("m")), (ctypes.c_uint32 * 8)()
libm.fegetenv(environment)
environment[7] |= 0x8040  # MXCSR: flush to zero, and denormals are zero
libm.fesetenv(environment)
assert float("2.3e-308") / 4 == 0
model = Canopy(1, 0).fit([[row // 2, 0] for row in range(1200)])
assert model.center_indices_.tolist() == [*range(0, 1200, 2)]
"""


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets an x86 register")
def test_a_tight_radius_of_zero_finishes_when_another_library_has_set_flush_to_zero():
    subprocess.run([sys.executable, "-c", FLUSHED], check=True, timeout=120)


def test_canopies_do_not_depend_on_the_default_integer(monkeypatch):
    points, arange = groups(np.random.default_rng(0), 3000, 2), np.arange
    expected = fast.canopy_centres(points, 0.5).tolist()
    monkeypatch.setattr(np, "arange", lambda n, dtype=np.int32: arange(n, dtype=dtype))  # as on Windows
    for simd in (True, False):
        with fast.settings(simd=simd):
            assert fast.canopy_centres(points, 0.5).tolist() == expected
