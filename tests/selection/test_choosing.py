import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import twinclust as tc
from benchmarks.choosing import public
from benchmarks.suites import formless, grouped
from twinclust import choose_k
from twinclust.selection.auto import evidence
from twinclust.selection.methods import METHODS

pytestmark = pytest.mark.filterwarnings("error")

X, TRUTH = make_blobs(150, centers=[(1, 9), (12, 0), (14, 14)], random_state=0)
QUICK = {"references": 3, "repeats": 3, "draws": 5}


def choose(*arguments, **options):
    return choose_k(*arguments, random_state=0, verbose=False, **options)


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("method", ["auto", *(name for name in METHODS if name not in ("aic", "dic"))])
def test_every_method_finds_three_plain_clusters(method):
    result = choose(X, 6, method)
    assert result.k == 3
    assert adjusted_rand_score(TRUTH, result.labels) == 1
    assert (result.model.predict(X) == result.labels).all()


@pytest.mark.parametrize("method", ["aic", "dic"])
def test_the_lenient_criteria_gain_little_past_the_true_k(method):
    result = choose(X, 4, method)
    _, two, three, four = result.table[method]
    assert two - three > 10 * abs(three - four)
    assert result.model.n_components == result.k >= 3


def test_both_backends_give_the_same_result():
    fast, reference = (choose(X[:45], 4, "all", backend=name, **QUICK) for name in ("fast", "reference"))
    assert reference.model.backend == "reference"
    np.testing.assert_equal(dict(fast.table), dict(reference.table))
    assert (fast.answers, str(fast)) == (reference.answers, str(reference))
    assert (fast.model.cluster_centers_ == reference.model.cluster_centers_).all()


def test_a_method_scores_the_same_alone_and_in_company():
    together = choose(X, 5, "all", n_jobs=1, **QUICK)
    assert choose(X, 5, "gap", references=3).table["gap"] == together.table["gap"]
    assert choose(X, 5, "dic", draws=5).table["dic"] == together.table["dic"]


def test_the_cheap_methods_share_one_fit_for_each_k(monkeypatch):
    fitted, fit = [], tc.KMeans.fit
    monkeypatch.setattr(tc.KMeans, "fit", lambda self, X: fitted.append(self.n_clusters) or fit(self, X))
    choose(X, 5)
    assert sorted(fitted) == [1, 2, 3, 3, 4, 5]


@pytest.mark.parametrize("make", [grouped, formless])
@pytest.mark.parametrize("seed", range(8))
def test_auto_is_right_on_generated_sets(make, seed):
    rows, k = make(seed)
    assert choose(rows).k == k


def test_auto_is_right_on_the_public_sets(shared):
    assert [choose(rows).k for rows, _ in public()] == [15, 15, 20, 15, 31, 8, 7, 4, 4]


@pytest.mark.parametrize("method", ["gap", "evolution", "valleys", "auto"])
def test_noise_has_no_structure(method):
    result = choose(np.random.default_rng(0).random((600, 2)), range(2, 6), method)
    assert str(result).startswith("k = 1, no cluster structure")


@pytest.mark.parametrize("seed", [129, 233, 311, 335])
def test_chance_gaps_in_a_box_are_not_valleys(seed):
    assert choose(formless(seed)[0], method="valleys").k == 1


def test_small_samples_of_one_even_column_are_one_cluster():
    samples = np.random.default_rng(0).random((20, 80, 1))
    assert {choose(rows, 6, "valleys").k for rows in samples} == {1}


def test_a_real_gap_counts_among_even_columns():
    rows = np.random.default_rng(0).random((600, 4))
    rows[:300, 0] += 1.5
    assert choose(rows, 8).k == 2


def test_whole_numbers_are_not_clusters():
    assert choose(np.random.default_rng(0).integers(1, 5, (300, 2))).k == 1
    assert choose(np.random.default_rng(0).binomial(6, 0.5, (1000, 2))).k == 1


def test_a_wide_gap_between_two_values_is_real_and_coin_flips_are_not():
    assert choose(np.c_[np.arange(150) % 2 * 100, np.random.default_rng(0).normal(size=150)]).k == 2
    assert choose(np.random.default_rng(0).random((500, 8)) < 0.5).k == 1


def test_one_row_repeated_does_not_make_strays_of_the_rest():
    assert choose(np.vstack([X, np.full((4000, 2), -20)]), 6).k == 4


def test_old_faithful_in_its_own_units(shared):
    assert choose(np.loadtxt(shared / "classic" / "faithful.csv", delimiter=",", skiprows=1)[:, 1:]).k == 2


AWKWARD = {
    "tiny": X * 1e-60,
    "huge": X * 1e60,
    "far": X + 1e9,
    "float32": X.astype(np.float32),
    "integers": X.round().astype(int),
    "constant column": np.c_[X, np.ones(150)],
    "repeated column": np.c_[X, X],
    "wide": np.c_[X, np.random.default_rng(0).normal(size=(150, 200))],
    "three distinct rows": np.repeat([[0, 0], [5, 0], [0, 9]], 20, axis=0),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables(name):
    assert choose(AWKWARD[name], 5, "all", **QUICK).k == 3


def test_strays_are_not_counted_and_are_reported():
    result = choose(np.vstack([X, [[500, 0], [0, -900]]]))
    assert result.k == 3
    assert "Stray rows (2)" in words(result)


def test_identical_rows_are_one_cluster():
    assert "Every row is the same" in words(choose(np.ones((9, 2)), method="all"))


@pytest.mark.parametrize("n", [3, 4, 7])
def test_a_handful_of_rows(n):
    assert 1 <= choose(X[:n], 9, "all", **QUICK).k < n


@pytest.mark.parametrize(
    "estimator",
    [
        tc.GaussianMixture(covariance_type="diag"),
        tc.AgglomerativeClustering(linkage="average"),
        tc.DivisiveClustering(),
        tc.BisectingKMeans(),
        tc.KMeans(metric="cosine"),
        tc.KernelKMeans(gamma=0.02),
    ],
    ids=repr,
)
def test_other_estimators(estimator):
    before = estimator.get_params()
    result = choose(X, 5, estimator=estimator, repeats=3)
    assert (result.k, type(result.model), estimator.get_params()) == (3, type(estimator), before)
    assert set(result.answers) - {"valleys"} == {"elbow", "silhouette", "stability"}
    assert ("even for noise" in words(result)) == ("valleys" not in result.answers)


@pytest.mark.parametrize("estimator", [tc.GaussianMixture(), tc.AgglomerativeClustering()], ids=repr)
def test_other_estimators_find_no_structure_in_noise(estimator):
    rng = np.random.default_rng(0)
    for noise in (rng.random((200, 2)), rng.normal(size=(200, 2))):
        assert choose(noise, 5, estimator=estimator, repeats=2).k == 1


def test_categories_and_mixed_tables_with_gaps():
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((150, 6)) < 0.1, rng.integers(3, size=(150, 6)), TRUTH[:, None])
    table = pandas.DataFrame(np.array(["a", "b", "c"])[codes], columns=list("uvwxyz"))
    table.iloc[3, 2] = None
    assert choose(table, 5, estimator=tc.KModes(n_init=3), repeats=3).k == 3
    table["number"] = np.where(np.arange(150) == 5, np.nan, X[:, 0])
    result = choose(table, 5, "silhouette", estimator=tc.KPrototypes(n_init=3, gamma=9), sample_size=100)
    assert (result.k, list(result.model.feature_names_in_)) == (3, list(table))


def test_a_matrix_of_distances_is_sampled_both_ways():
    matrix = np.linalg.norm(X[:, None] - X, axis=2)
    estimator = tc.AgglomerativeClustering(metric="precomputed", linkage="average")
    assert choose(matrix, 6, estimator=estimator, sample_size=60).k == 3


def test_the_verdict_states_sampling_and_the_model_sees_every_row():
    result = choose(X, 6, sample_size=90)
    assert "sample of 90 of the 150 rows" in words(result)
    assert len(result.model.labels_) == 150
    assert "sample" not in words(choose(X, 6))


def test_the_verdict_states_disagreement_and_the_ends_of_the_range():
    result = choose(X, 6, ["elbow", "canopy"], t2=1000)
    assert (result.k, result.agreement) == (3, 0.5)
    assert "disagree: 1 of 2 say 3 (elbow); canopy says 1" in words(result)
    assert "end of the range" in words(choose(X, 2))
    assert "start of the range" in words(choose(X, range(4, 7)))
    assert "range" not in words(choose(X, 6))


def test_the_verdict_names_a_count_that_the_range_skips():
    verdict = words(choose(X, [2, 8]))
    assert "into 3 groups, and k_range lacks" in verdict
    assert "parts each" not in verdict


def test_the_elbow_of_a_late_range_is_not_its_start():
    grid = [(20 * i, 20 * j) for i in range(3) for j in range(3)]
    assert choose(make_blobs(270, centers=grid, random_state=0)[0], range(6, 14), np.array(["elbow"])).k == 9


def test_the_verdict_warns_of_units_few_rows_and_methods_that_cannot_say_one():
    assert "Column 1 spans" in words(choose(X * [1, 1000], 4))
    assert "12 rows are too few" in words(choose(X[:12], 4))
    assert "even for noise" in words(choose(X, 4, "silhouette"))
    assert choose(X, 6).notes == [
        "A sparse valley parts each cluster from the rest, which is the surest sign."
    ]


@pytest.mark.parametrize(("load", "k"), [(load_wine, 3), (load_breast_cancer, 2)])
def test_real_tables_get_their_count_from_any_seed(load, k):
    assert {choose_k(scale(load().data), random_state=seed).k for seed in range(8)} == {k}


def test_an_answer_without_a_valley_is_said_to_be_in_doubt():
    assert "Valleys count 1, so it is in doubt" in words(choose(scale(load_breast_cancer().data), 8))


def test_an_outvoted_answer_says_so():
    far_and_near = [(0, 0), (8, 0), (200, 0), (208, 0)]
    curves = choose(make_blobs(200, centers=far_and_near, random_state=0)[0], 6).curves
    outvoted = curves | {"evolution": curves["silhouette"]}
    assert "most methods count otherwise" in evidence(4, outvoted)[0]


def test_the_default_range_grows():
    grid = [(9 * i, 9 * j) for i in range(5) for j in range(5)]
    assert choose(make_blobs(750, centers=grid, random_state=0)[0]).k == 25


def test_the_table_and_the_plot_hold_every_score():
    result = pickle.loads(pickle.dumps(choose(X, [2, 3, 5], ["gap", "silhouette"])))
    assert str(result.table).split("\n")[0].split() == ["k", "gap", "gap_error", "silhouette"]
    assert result.table["k"] == [1, 2, 3, 5]
    _, ax = result.plot()
    assert list(ax.lines[0].get_ydata()) == result.table["silhouette"][1:]
    assert ax.get_title("left") == "silhouette: k = 3"
    with pytest.raises(ValueError, match="2 curves"):
        result.plot(ax)
    plt.close(ax.figure)


def test_progress_shows_when_asked_or_slow(capsys, monkeypatch):
    monkeypatch.setattr("twinclust.selection.choosing.PATIENCE", 0)
    for verbose in (True, None, False):
        choose_k(X, 3, "elbow", verbose=verbose)
        assert ("choosing k" in capsys.readouterr().err) == (verbose is not False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method must be"),
        ({"method": []}, "method must be"),
        ({"method": ["auto"]}, "method must be"),
        ({"k_range": [1]}, "at least 2"),
        ({"k_range": range(150, 200)}, "too many clusters for 150 rows"),
        ({"estimator": tc.KModes}, "not the class"),
        ({"k_range": [2.5]}, "k_range"),
        ({"k_range": (2, 9)}, "two ends"),
        ({"sample_size": 0.5}, "sample_size"),
        ({"estimator": tc.DBSCAN()}, "n_clusters or n_components"),
        ({"estimator": tc.KModes(), "method": "gap"}, "cannot judge"),
        ({"method": "gap", "rule": "last"}, "rule"),
        ({"references": 5}, "not an option"),
        ({"backend": "c"}, "backend"),
        ({"X": X[:2]}, "at least 3 rows"),
        ({"X": np.vstack([X, [0, np.nan]]), "sample_size": 9}, "NaN at row 150"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        choose(**{"X": X} | options)


def test_dask_is_refused():
    with pytest.raises(TypeError, match="Dask"):
        choose(pytest.importorskip("dask.array").from_array(X))


@pytest.mark.parametrize(("rows", "k"), [(X[:60], 3), (np.random.default_rng(0).normal(size=(100, 2)), 1)])
def test_copies_of_every_row_make_no_clusters(rows, k):
    result = choose(np.repeat(rows, 4, axis=0))
    assert (result.k, len(result.labels)) == (k, 4 * len(rows))
    assert "exact copies" in words(result)


def test_an_outlier_detector_is_no_clusterer():
    with pytest.raises(ValueError, match="must be a clusterer"):
        choose(X, 4, estimator=tc.KMeansOutlierDetector())


def test_a_choice_is_a_frame_and_shows_in_a_notebook():
    choice = choose_k([[0], [1], [2], [10], [11], [12]], method="silhouette", k_range=[2, 3])
    assert choice.to_frame().silhouette.idxmax() == choice.k == 2
    choice.notes.append("<b>")
    assert "k = 2" in choice._repr_html_() and "&lt;b&gt;" in choice._repr_html_()
