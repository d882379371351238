import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import cluster

from tests import awkward
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import MeanShift, estimate_bandwidth
from twinclust.study.arguments import radius

X = awkward.groups(np.random.default_rng(0), 150, 2)


@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=4)
@given(data=st.data())
def test_twins_agree(maker, data):
    points, _, rng = data.draw(awkward.tables(maker, 45, (1, 2, 9)))
    bandwidth = radius(points.astype(float), 6) * rng.choice([0, 1 / 1.001, 2])
    seeds = None if rng.random() < 0.5 else points[::4] * 1.01
    assert_same_bits(lambda twin: twin.mean_shift(points, bandwidth, seeds, 6), EXACT_ROUTES, may_refuse=True)


def test_routes_agree_over_many_blocks_and_batches():
    points = awkward.groups(np.random.default_rng(1), 4200, 2)
    assert_routes_agree(lambda twin: twin.mean_shift(points, 1.0, points[:1100], 2), EXACT_ROUTES[-3:])


def test_a_row_on_the_edge_of_a_window_is_inside():
    found = assert_same_bits(lambda twin: twin.mean_shift([[0], [2], [4]], 2, [[0]], 0), EXACT_ROUTES)
    assert found == [[[1]], [2], 0]


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        return twin.mean_shift(X, 1)

    assert routes_taken(call)[0] == "incremental windows"
    assert routes_taken(call, simd=False) == ["plain loop"]


@pytest.mark.parametrize("options", [{"bandwidth": 1.5, "cluster_all": False}, {"min_bin_freq": 3}])
def test_the_answer_is_scikit_learns(backend, options):
    ours = MeanShift(bin_seeding=True, backend=backend, **options).fit(X)
    theirs = cluster.MeanShift(bin_seeding=True, **options).fit(X)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert (ours.labels_.tolist(), ours.n_iter_) == (theirs.labels_.tolist(), theirs.n_iter_)


def test_the_bandwidth_is_scikit_learns():
    assert estimate_bandwidth(X, quantile=0.2) == pytest.approx(cluster.estimate_bandwidth(X, quantile=0.2))
    assert estimate_bandwidth(X, n_samples=1) == 0


def test_bins_seed_a_wide_table():
    truth = np.arange(120) % 3
    wide = np.random.default_rng(0).normal(size=(120, 200)) + 30 * truth[:, None]
    labels = MeanShift(bandwidth=25, bin_seeding=True).fit_predict(wide)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 3


def test_seeds_with_empty_windows_are_refused(backend):
    with pytest.raises(ValueError, match="no row is within"):
        MeanShift(bandwidth=0.1, seeds=[[1e6, 1e6]], backend=backend).fit(X)
