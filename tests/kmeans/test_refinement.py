"""Refinement finds the clusters that Lloyd's algorithm misses, with the same bits on every route."""

from math import fsum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from tests.awkward import MAKERS, WEIGHTS, groups, tables
from tests.routes import ROUTES, assert_routes_agree, assert_same_bits, outcome
from twinclust import KMeans, fast
from twinclust.contract.refinement import MODULUS, STRIDE

METRICS = st.sampled_from(["euclidean", "euclidean", "cosine"])
STANDARD_SETS = ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31", "birch1", "birch2"]
each_maker = pytest.mark.parametrize("maker", MAKERS)


def missed(centres, truth):
    """The centroid index: how many centres of one set are nearest to none of the other."""
    return max(len(b) - len(set(fast.nearest_centres(a, b))) for a, b in [(centres, truth), (truth, centres)])


def fitted(twin, points, k, weights=None, **options):
    backend = twin.__name__.rpartition(".")[2]
    model = KMeans(k, random_state=0, backend=backend, **options).fit(points, sample_weight=weights)
    return model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_


def wander(twin, points, weights, metric, seed, most):
    """Add, drop and replace centres at random, and report after each change."""
    rng = np.random.default_rng(seed)
    fit, reports = twin.RefinableLloyd(points, points[: rng.integers(1, 4)], weights, metric), []
    for _ in range(6):
        kept = np.array(fit.centres)[: rng.integers(1, 2 * len(fit.centres) + 1)]
        kept[rng.integers(len(kept))] = kept[-1]
        added = points[rng.integers(len(points), size=rng.integers(most))]
        fit.place(np.vstack([kept, added]))
        reports.append([np.array(fit.labels), fit.survey(int(rng.integers(2**33))), fit.sizes()])
        reports.append(twin.mergers(fit.centres, fit.sizes()))
        reports.append(twin.join_cheapest(fit.centres, fit.sizes(), len(kept)))
        fit.update()
        fit.assign()
    return reports, fit.partition()


@each_maker
@settings(max_examples=5)
@given(data=st.data(), metric=METRICS, seed=st.integers(0, 99))
def test_the_reports_are_identical_as_centres_come_and_go(maker, data, metric, seed):
    points, weights, _ = data.draw(tables(maker, most_rows=60, widths=(1, 2, 5, 17)))
    assert_same_bits(lambda twin: wander(twin, points, weights, metric, seed, most=5), may_refuse=True)


@each_maker
@pytest.mark.parametrize(("n", "d", "most"), [(6000, 2, 3), (6000, 2, 14), (400, 40, 20)])
def test_bounds_stay_true_as_centres_come_and_go(maker, n, d, most):
    rng = np.random.default_rng([n, MAKERS.index(maker)])
    points, weights = maker(rng, n, d), WEIGHTS[rng.integers(len(WEIGHTS))](rng, n)
    seed = MAKERS.index(maker)
    assert_routes_agree(lambda twin: wander(twin, points, weights, "euclidean", seed, most), ROUTES[::4])


@pytest.mark.parametrize("n", [40, 4000])
def test_a_second_centre_takes_rows_from_a_lone_first(n):
    points = np.arange(float(n))[:, None]

    def sizes(twin):
        fit = twin.RefinableLloyd(points, [[0]])
        fit.place([[0], [n - 1]])
        return fit.sizes()

    assert assert_same_bits(sizes) == [n / 2, n / 2]


@pytest.mark.filterwarnings("ignore:X has only")
@each_maker
@settings(max_examples=4)
@given(data=st.data(), metric=METRICS)
def test_a_refined_fit_is_identical_and_refuses_no_more_than_a_plain_one(maker, data, metric):
    points, weights, rng = data.draw(tables(maker, most_rows=30, widths=(1, 2, 5)))
    k = int(rng.integers(1, min(6, len(points)) + 1))
    refined = assert_same_bits(
        lambda twin: fitted(twin, points, k, weights, metric=metric), ROUTES[::3], may_refuse=True
    )
    plain = outcome(lambda twin: fitted(twin, points, k, weights, metric=metric, refine=False), fast)
    assert isinstance(plain, str) or not isinstance(refined, str)


def test_a_survey_of_chunks_merges_to_the_survey_of_the_whole(twin):
    points = np.round(groups(np.random.default_rng(0), 90, 2) * 4)
    whole = twin.RefinableLloyd(points, points[:3]).survey(7)
    chunks = [
        twin.RefinableLloyd(points[start:stop], points[:3]).survey(7 + start * STRIDE)
        for start, stop in [(0, 20), (20, 90)]
    ]
    for cluster in range(3):
        winner = max(chunks, key=lambda chunk: chunk.priorities[cluster])
        assert list(winner.drawn[cluster]) == list(whole.drawn[cluster])
        assert fsum(chunk.errors[cluster] for chunk in chunks) == whole.errors[cluster]


def test_a_tied_draw_goes_to_the_lowest_row():
    points = np.zeros((200, 1))
    points[0], points[199] = 1, -1
    weights = np.ones(200)
    weights[199] = 1 + 199 * STRIDE % MODULUS  # its random number, so that both priorities are 1
    survey = assert_same_bits(lambda twin: twin.RefinableLloyd(points, [[0]], weights).survey(0))
    assert survey[1:] == [[[1.0]], [1.0]]


def test_rows_are_drawn_about_in_proportion_to_their_error(twin):
    fit = twin.RefinableLloyd([[1], [0], [0], [3]], [[0]])
    drawn = [fit.survey(seed).drawn[0][0] for seed in range(0, MODULUS, MODULUS // 500)]
    assert set(drawn) == {1, 3}
    assert 0.8 < drawn.count(3) / len(drawn) < 0.99


def test_a_merger_costs_what_it_adds_to_the_error(twin):
    points = [[0, 0], [2, 0], [1, 3], [7, 4], [9, 4]]
    apart, together = twin.lloyd(points, points[::3]), twin.lloyd(points, points[:1])
    assert twin.mergers(apart.centres, [3, 2]).costs == pytest.approx([together.inertia - apart.inertia] * 2)


def test_joining_takes_the_cheapest_pairs_and_keeps_the_mean(twin):
    centres, sizes = [[0], [50], [4], [100], [53]], [3, 1, 1, 1, 2]
    assert np.array_equal(twin.join_cheapest(centres, sizes, 3), [[1], [52], [100]])
    assert twin.join_cheapest(centres, sizes, 1)[0][0] == pytest.approx(260 / 8)
    with pytest.raises(ValueError, match="n_clusters"):
        twin.join_cheapest(centres, sizes, 6)


@pytest.mark.parametrize("sizes", [[1], [1, -1], [1, np.nan], [1, 1, 1]])
def test_bad_sizes_are_refused(twin, sizes):
    with pytest.raises(ValueError, match="sizes must be 2"):
        twin.mergers([[0], [1]], sizes)


@pytest.mark.parametrize(("refine", "inertia"), [("auto", 100), (False, 100), (True, 1)])
def test_given_centres_are_refined_only_on_request(backend, refine, inertia):
    corners = [[0, 0], [0, 1], [10, 0], [10, 1]]
    model = KMeans(2, init=[[5, 0], [5, 1]], refine=refine, random_state=0, backend=backend)
    assert model.fit(corners).inertia_ == inertia


def test_without_refinement_a_fit_is_plain_lloyd(twin):
    points = groups(np.random.default_rng(0), 80, 3)
    model = fitted(twin, points, 4, init="first", refine=False)
    assert twin.lloyd(points, points[:4], tol=1e-4) == model


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_refined_fit_ends_where_lloyd_would_stay(metric):
    points = np.random.default_rng(0).normal(size=(3000, 4))
    model = KMeans(9, tol=0, metric=metric, random_state=0).fit(points)
    again = fast.lloyd(points, model.cluster_centers_, metric=metric)
    assert np.array_equal(again.centres, model.cluster_centers_)
    assert np.array_equal(again.labels, model.labels_)


def test_the_largest_values_allowed_can_be_refined(backend):
    points = np.array([[-1e100], [1e100]] * 6 + [[x * 1e99] for x in range(-9, 10, 2)])
    assert np.abs(KMeans(3, init="first", random_state=0, backend=backend).fit(points).inertia_) < np.inf


@pytest.mark.parametrize("name", STANDARD_SETS)
def test_every_cluster_of_the_standard_sets_is_found(shared, name):
    points = np.loadtxt(shared / "shapes" / f"{name}.data.gz")
    classes = np.loadtxt(shared / "shapes" / f"{name}.labels0.gz")
    truth = np.array([points[classes == each].mean(axis=0) for each in np.unique(classes)])
    for seed in range(3 if "birch" in name else 20):
        assert missed(KMeans(len(truth), random_state=seed).fit(points).cluster_centers_, truth) == 0, seed


@pytest.mark.parametrize(("k", "d", "spread"), [(60, 2, 0.2), (200, 2, 0.15), (40, 3, 0.18), (50, 12, 0.1)])
@pytest.mark.parametrize("init", ["k-means++", "first"])
def test_every_cluster_of_unequal_groups_is_found(k, d, spread, init):
    rng = np.random.default_rng(k)
    side = int(np.ceil((1.5 * k) ** (1 / d)))
    truth = np.transpose(np.unravel_index(rng.choice(side**d, k, replace=False), (side,) * d))
    points = truth.repeat(rng.integers(40, 120, k), axis=0)
    points = points + spread * rng.normal(size=points.shape)
    for seed in range(4):
        assert missed(KMeans(k, init=init, random_state=seed).fit(points).cluster_centers_, truth) == 0


@pytest.mark.parametrize(("k", "optimum"), [(2, 152.34795), (3, 78.85144), (4, 57.22847)])
def test_iris_reaches_its_known_optimum_from_most_seeds(k, optimum):
    inertias = [KMeans(k, random_state=seed).fit(load_iris().data).inertia_ for seed in range(9)]
    assert np.median(inertias) == pytest.approx(optimum, abs=1e-5)


def test_the_mall_reaches_its_best_known_inertia(shared, backend):
    points = np.loadtxt(shared / "tables" / "mall.csv", delimiter=",", skiprows=1, usecols=(3, 4))
    assert KMeans(5, random_state=0, backend=backend).fit(points).inertia_ == pytest.approx(
        44448.455, abs=1e-3
    )
