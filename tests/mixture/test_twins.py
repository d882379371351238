"""The twins of the Gaussian mixture return the same bits, on every route and however the rows are cut."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.awkward import MAKERS, groups, tables
from tests.routes import THREADS, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast
from twinclust.contract.mixture import BLOCK, COVARIANCE_TYPES, SAMPLE, Mixture, middle

ROUTES = [
    {},
    {"simd": False},
    *({"target": t, "shortcuts": False} | n for t in fast.TARGETS for n in THREADS[::2]),
]
PREDICTIONS = ("log_densities", "responsibilities", "likeliest_components")
each_type = pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)


def fit_and_predict(points, centres, weights, covariance_type, reg_covar=1e-6):
    def call(twin):
        fit = twin.em(points, centres, weights, covariance_type, max_iter=2, reg_covar=reg_covar)
        return fit, [getattr(twin, name)(points, fit.mixture) for name in PREDICTIONS]

    return call


@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=14)
@given(st.data(), st.sampled_from(COVARIANCE_TYPES), st.sampled_from([1e-6, 1e-6, 0.1, 0]))
def test_awkward_tables(maker, data, covariance_type, reg_covar):
    points, weights, rng = data.draw(tables(maker, most_rows=60, widths=(1, 2, 3, 5, 8, 9, 14)))
    centres = points[rng.integers(len(points), size=rng.integers(1, 5))]
    assert_same_bits(
        fit_and_predict(points, centres, weights, covariance_type, reg_covar), ROUTES, may_refuse=True
    )


@each_type
@pytest.mark.parametrize("n", [BLOCK, BLOCK + 1, 7 * BLOCK - 3])
def test_several_blocks(covariance_type, n):
    rng = np.random.default_rng(n)
    points = np.sort(groups(rng, n, 2), axis=0) * [1, 50]  # sorted, so that a block can lack a component
    weights = rng.integers(0, 9, n) / 3 if n % 2 else None
    assert weights is None or n < SAMPLE or np.count_nonzero(weights) > SAMPLE
    call = fit_and_predict(points, points[[0, n // 2, -1]], weights, covariance_type)
    assert_same_bits(call, ROUTES)


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag"])
@pytest.mark.parametrize("d", [*range(1, 20), 24, 31, 32, 33, 40, 47, 48, 50, 56, 63, 64, 70])
def test_every_width_of_the_kernels(covariance_type, d):
    dtype = "f4" if (d + (covariance_type == "tied")) % 2 else "f8"
    points = groups(np.random.default_rng(d), 300, d).astype(dtype)
    call = fit_and_predict(points, points[:3], None, covariance_type, reg_covar=0.5)
    assert_routes_agree(call, ROUTES)


@pytest.mark.parametrize("n", [33 * BLOCK, 100_001])
def test_threads_build_the_tree_of_the_blocks(n):
    points = groups(np.random.default_rng(0), n, 2)
    fit = fast.EM(points, points[:3])
    fit.maximise(fit.expect(points))
    expected = in_pieces(fit, points, cuts=range(0, n, BLOCK))
    for threads in (1, 2, 7):
        with fast.settings(threads=threads):
            assert fit.expect(points) == expected


def in_pieces(fit, points, cuts, start=0, stop=None):
    """Summarise on its own each subtree that no cut crosses, as separate machines would, and merge them."""
    stop = len(points) if stop is None else stop
    if not any(start < cut < stop for cut in cuts):
        return fit.expect(points[start:stop])
    cut = middle(start, stop)
    return fit.merge(in_pieces(fit, points, cuts, start, cut), in_pieces(fit, points, cuts, cut, stop))


@each_type
def test_chunks_of_whole_blocks_merge_to_the_same_bits(twin, covariance_type):
    points = groups(np.random.default_rng(1), 6 * BLOCK + 5, 2)
    fit = twin.EM(points, points[:2], covariance_type=covariance_type)
    for _ in range(2):
        summary = fit.expect(points)
        assert in_pieces(fit, points, cuts=(BLOCK, 5 * BLOCK)) == summary
        fit.maximise(summary)


GOOD = {"weights": np.array([0.5, 0.5]), "means": np.eye(2), "precisions_cholesky": np.array([np.eye(2)] * 2)}


@pytest.mark.parametrize(
    "bad",
    [
        *(
            {"weights": np.array(w)}
            for w in ([1.0], [0.0, 0.0], [-1.0, 2.0], [np.nan, 1.0], 1.0, [[1.0], [1.0]])
        ),
        *(
            {"means": m}
            for m in (np.eye(3), np.ones(2), np.full((2, 2), np.inf), np.ones((0, 2)), None, "ab")
        ),
        *(
            {"precisions_cholesky": np.ones(shape)}
            for shape in ((2,), (1, 2, 2), (2, 2, 3), (2, 2, 2, 2), ())
        ),
        *({"precisions_cholesky": np.full((2, 2, 2), value)} for value in (0.0, -1.0, np.nan, 1e300)),
        {"means": np.ones((2, 3)), "precisions_cholesky": np.ones((2, 3))},
    ],
)
@pytest.mark.parametrize("name", [*PREDICTIONS, "expect"])
def test_a_bad_mixture_is_refused_alike(name, bad):
    points, mixture = np.array([[5.0, 5.0], [6.0, 7.0]]), Mixture(covariances=None, **GOOD | bad)

    def call(twin):
        fit = twin.EM(points, points)
        fit.mixture = mixture
        return fit.expect(points) if name == "expect" else getattr(twin, name)(points, mixture)

    assert assert_same_bits(call, ROUTES, may_refuse=True).startswith("ValueError")


def test_a_fit_refuses_rows_or_a_mixture_of_another_shape(twin):
    fit = twin.EM(np.eye(2), np.eye(2), covariance_type="diag")
    with pytest.raises(ValueError, match="columns"):
        fit.expect(np.eye(3))
    fit.mixture = Mixture(covariances=None, **GOOD)
    with pytest.raises(ValueError, match="has matrices"):
        fit.expect(np.eye(2))
    with pytest.raises(ValueError):
        fit.maximise(twin.EM(np.eye(3), np.eye(3)).expect(np.eye(3)))


def test_only_the_lower_triangle_of_a_whitener_is_read():
    rng = np.random.default_rng(0)
    factors, points = rng.random((2, 7, 7)), rng.random((40, 7))
    found = [
        assert_same_bits(
            lambda twin, w=w: twin.log_densities(points, Mixture([1, 1], points[:2], w, w)), ROUTES
        )
        for w in (factors, np.tril(factors))
    ]
    assert found[0] == found[1]


def test_shares_on_either_side_of_each_limit():
    """Gaps between two logs that straddle the negligible responsibility, and where exp underflows."""
    points = np.concatenate([np.linspace(36, 38, 21), np.linspace(744, 747, 31), [0]])[:, None]

    def call(twin):
        fit = twin.EM(points, [[-0.5], [0.5]], covariance_type="diag")
        fit.mixture = twin.prepare_mixture([0.5, 0.5], [[-0.5], [0.5]], [[1], [1]])
        labels = twin.likeliest_components(points, fit.mixture)
        return fit.expect(points[:-1]), twin.responsibilities(points, fit.mixture), labels

    summary, responsibilities, labels = assert_same_bits(call, ROUTES)
    assert 0 < summary[1][0] < 2e-15
    assert responsibilities[21][0] > 0 == responsibilities[-2][0]
    assert labels[-1] == 0, "a tie goes to the lowest component"


@pytest.mark.parametrize("gap", [0, 1e-9, 36.9, 37.1, 744, 746.1])
def test_full_matrices_on_either_side_of_each_limit(gap):
    """The first column puts component 0 `gap` behind, and the last one a little more."""
    row, means = np.zeros((1, 30)), np.zeros((2, 30))
    means[0, 0], means[:, -1] = np.sqrt(1 + 2 * gap), [0.1 if gap < 700 else 2, 1]
    factors = np.array([np.eye(30), np.eye(30) + np.eye(30, k=1)])  # alike, but not seen as tied

    def call(twin):
        fit = twin.EM(row, means)
        fit.mixture = Mixture([0.5, 0.5], means, factors, factors)
        return fit.expect(row), [getattr(twin, name)(row, fit.mixture) for name in PREDICTIONS]

    summary, (_, _, labels) = assert_same_bits(call, ROUTES)
    assert (summary[1][0] > 0) == (gap < 37)
    assert labels == [1]


def test_each_route_runs_where_the_plan_says():
    points = groups(np.random.default_rng(0), 300, 4)

    def call(twin):
        return twin.log_densities(points, twin.prepare_mixture([1], points[:1], [np.eye(4)]))

    assert (routes_taken(call), routes_taken(call, simd=False)) == (["fused blocks"], ["plain loop"])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_first_rare_value_with_weight_sets_a_floor(dtype, monkeypatch):
    monkeypatch.setattr("twinclust.fast.accel.mixture.constant_columns.CELLS", 100)
    points, weights = np.zeros((3 * SAMPLE + 1, 4), dtype), np.ones(3 * SAMPLE + 1)
    points[[1, 2, 3, 3000], 0], points[3000, 1], points[1, 2], weights[1] = [50, 2, 9, 7], 4, 8, 0

    def call(twin):
        fit = twin.EM(points, [[0] * 4, [99] * 4], weights, "diag", reg_covar=1)
        fit.maximise(fit.expect(points, weights))
        return fit.mixture.covariances[1]  # it has no rows, so these are the floors

    assert assert_same_bits(call, ROUTES[:2]) == [1, 4, 1, 1]


def test_a_summary_is_left_as_it_was_and_needs_weight(twin):
    fit = twin.EM([[0], [2]], [[1]])
    summary = fit.expect([[0], [2]])
    assert list(fit.merge(summary, summary).weights) == [4]
    assert list(summary.weights) == [2]
    with pytest.raises(ValueError, match="no weight"):
        fit.maximise(summary._replace(weights=[0.0]))
    with pytest.raises(ValueError):
        fit.maximise(summary._replace(weights=[1.0, 1.0]))


def test_a_far_component_costs_tied_ones_no_digits(twin):
    mixture = twin.prepare_mixture([0.8, 0.1, 0.1], [[1e30], [0], [3]], [[[1]]] * 3)
    assert list(twin.likeliest_components([[1], [2], [1e30]], mixture)) == [1, 2, 0]


@pytest.mark.parametrize("d", [5, 8, 37])
def test_a_whitener_undoes_its_covariance(d):
    covariance = np.cov(groups(np.random.default_rng(d), 90, d).T)
    factor = assert_same_bits(lambda twin: twin.prepare_mixture([1], [[0] * d], [covariance]), ROUTES)[3][0]
    np.testing.assert_allclose(factor @ covariance @ np.transpose(factor), np.eye(d), atol=1e-12)


def test_of_two_equal_weights_the_first_leads_a_merge():
    points = np.random.default_rng(0).normal(size=(2 * BLOCK, 30))
    assert_same_bits(lambda twin: twin.em(points, points[:1], covariance_type="diag", max_iter=0), ROUTES[:2])
