"""Each method's arithmetic, against figures worked by hand or published."""

from math import e, exp, log, pi, sqrt

import numpy as np
import pytest
from pytest import approx

from twinclust import AgglomerativeClustering, GaussianMixture, KMeans, choose_k, fast
from twinclust.selection import dic, evolution, gap, valleys
from twinclust.selection.sweep import Sweep, highest, lowest

FIVE = [[0], [6], [100], [102], [104]]


def scores(X, ks, method, **options):
    return choose_k(X, ks, method, random_state=0, **options).curves[method].scores


@pytest.mark.parametrize("estimator", [None, AgglomerativeClustering(), GaussianMixture()], ids=repr)
def test_the_elbow_reads_sums_of_squares(estimator, backend):
    assert scores(FIVE, [2], "elbow", estimator=estimator, backend=backend) == {1: approx(11787.2), 2: 26}


def test_a_row_alone_has_a_silhouette_of_zero(backend):
    assert scores([[0], [2], [10]], [2], "silhouette", backend=backend) == {2: approx(31 / 60)}


def test_the_gap_takes_the_mean_of_logs():
    assert gap.gap(e, [e, e**3, e, e**3]) == approx((1, sqrt(1.25)))


def test_the_gap_of_two_tight_groups_is_that_of_the_variances():
    # A uniform line of length L has variance L²/12, and L²/48 once cut in two.
    X = np.tile([[0.0], [1], [99], [100]], (200, 1))
    expected = {1: log(100**2 / 12 / 2450.5), 2: log(100**2 / 48 / 0.25)}
    assert scores(X, [2], "gap") == approx(expected, abs=0.04)


@pytest.mark.parametrize(("rule", "k"), [("first", 2), ("near-highest", 4), ("highest", 5)])
def test_the_gaps_rules(rule, k):
    gaps = {1: 0, 2: 1, 3: 1.05, 4: 2, 5: 2.05}
    assert gap.pick(gaps, dict.fromkeys(gaps, 0.1), rule) == k


@pytest.mark.parametrize(("top", "k"), [(0.29, 1), (0.31, 2)])
def test_a_flat_gap_curve_means_one(top, k):
    assert gap.pick({1: 0, 2: top}, {1: 0.1, 2: 0.1}, "near-highest") == k


@pytest.mark.parametrize(("method", "price"), [("aic", 2), ("bic", log(5))])
def test_the_criteria_of_kmeans(method, price, backend):
    likelihood = 2 * log(2 / 5) + 3 * log(3 / 5) - 2.5 * log(2 * pi * 26 / 3) - 1.5
    found = scores(FIVE, [2], method, estimator=KMeans(), backend=backend)
    assert found[2] == approx(-2 * likelihood + 4 * price)


@pytest.mark.parametrize(("method", "price"), [("aic", 2), ("bic", log(272))])
def test_the_criteria_of_old_faithful_follow_its_published_likelihood(method, price, shared):
    X = np.loadtxt(shared / "classic" / "faithful.csv", delimiter=",", skiprows=1)[:, 1:]
    assert scores(X, [2], method)[2] == approx(2 * 1130.264 + 11 * price, abs=0.05)


def test_dic_of_two_rows_and_two_draws(twin):
    assert dic.dic(twin, np.log([[1, 3], [4, 6]])) == approx(-2 * log(72) + 2 * log(10))


def test_dic_nears_aic_where_the_model_is_right():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(400, 2)) @ [[1, 2], [0, 1]], rng.normal(size=(200, 2)) + 30])
    assert scores(X, [2], "dic", draws=400)[2] == approx(scores(X, [2], "aic")[2], abs=2.5)


def test_the_jump_is_a_share_of_the_next_merge(backend):
    # Ward's heights are 2, 4 and √2 × 11.
    result = choose_k([[0], [2], [10], [14]], 3, "hierarchical", backend=backend)
    assert result.curves["hierarchical"].scores == approx({2: 1 - 4 / (11 * sqrt(2)), 3: 0.5})
    assert result.model.init.tolist() == [[1], [12]]


def test_canopies_are_counted(backend):
    assert choose_k([[0], [1], [3], [10], [11]], 4, "canopy", t2=2, backend=backend).k == 3


@pytest.mark.parametrize(("n", "m"), [(20, 10), (21, 8), (49, 16), (50, 12), (100, 16), (10_000, 151)])
def test_the_size_of_a_border(n, m):
    assert evolution.border_size(n) == m


def test_the_energies_of_two_short_lines(twin):
    # Borders {2, 3} and {10, 12}: gaps 8, 7, 7, 9. Behind the second, {14, 16}: gaps 4, 2, 2, 4.
    a, b = np.c_[[0.0, 1, 2, 3]], np.c_[[10.0, 12, 14, 16]]
    assert evolution.energy_ratio(twin, a, b) == 7.75 / 3


def test_a_valley_is_measured_from_the_lower_island():
    peaks, passes = np.log([10, 4, 8]), {(0, 1): log(3), (1, 2): log(2), (0, 2): log(1)}
    assert valleys.flood(peaks.tolist(), passes) == approx([1 - 3 / 4, 1 - 2 / 8])


def test_the_valley_between_gaussians_four_deviations_apart():
    X = np.random.default_rng(0).normal(size=(8000, 2)) + np.tile([[0, 0], [4, 0]], (4000, 1))
    assert scores(X, [2], "valleys")[2] == approx(1 - 2 * exp(-2), abs=0.07)


def test_on_a_ridge_the_two_gaussians_pull_in_opposite_directions():
    covariances = np.array([[[4, 1], [1, 1]], [[1, -1], [-1, 9]]], float)
    mixture = fast.prepare_mixture([0.5, 0.5], [[0, 0], [5, 3]], covariances)
    points = valleys.ridge(mixture, 0, 1)[1:-1]
    a, b = (np.linalg.solve(covariances[j], (points - mixture.means[j]).T) for j in (0, 1))
    assert a / np.linalg.norm(a, axis=0) == approx(-b / np.linalg.norm(b, axis=0))


def test_of_equal_scores_the_smallest_k_wins():
    assert highest({4: 1.0, 3: 1.0, 2: 0.0}) == lowest({4: 0.0, 3: 0.0, 2: 1.0}) == 3


def test_a_count_midway_between_two_of_the_range_takes_the_smaller():
    assert Sweep(FIVE, [1, 2, 4], None, 0, "fast", None).nearest_k(3) == 2
