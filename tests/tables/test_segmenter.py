import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from twinclust import KMeans, Segmenter
from twinclust.tables import TableError, read_table
from twinclust.tables.algorithms import ALGORITHMS, Method
from twinclust.tables.samples import sample_customers
from twinclust.tables.trials import Trial, choose
from twinclust.tables.wording import amount, percent

RNG = np.random.default_rng(0)
KINDS = np.repeat([0, 1, 2], [60, 40, 20])
THREE = pd.DataFrame(
    {
        "income": RNG.normal(np.array([20e3, 60e3, 40e3])[KINDS], 2e3).round(2),
        "visits": RNG.normal(np.array([10, 12, 40])[KINDS], 2).round(3),
        "plan": np.array(["basic", "gold", "family"])[KINDS],
        "town": np.array(["Ely", "Rye", "Hay"])[KINDS],
        "gender": RNG.choice(["f", "m"], 120),
    }
)


@pytest.fixture(scope="module")
def three():
    return Segmenter().fit(THREE)


def test_groups_are_found_numbered_by_size_and_named_for_what_sets_them_apart(three):
    assert three.labels_.tolist() == (KINDS + 1).tolist()
    assert three.verdict_.kind == "distinct"
    assert three.names_[1].startswith("Low income") and three.names_[2].startswith("High income")
    assert three.names_[3] == "More visits"
    assert three.summary_["income"].tolist() == THREE.groupby(KINDS)["income"].median().tolist()
    assert three.summary_["rows"].tolist() == [60, 40, 20]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_finds_plain_groups_and_reports_them(algorithm):
    fitted = Segmenter(algorithm=algorithm, ignore=["gender"]).fit(THREE)
    assert adjusted_rand_score(KINDS, fitted.labels_) > 0.9
    assert ALGORITHMS[algorithm].title.replace("'", "&#39;") in fitted.report()


@pytest.mark.parametrize("algorithm", ["kmeans", "agglomerative", "kmedoids"])
def test_rows_beyond_the_sample_are_labelled_too(algorithm, monkeypatch):
    monkeypatch.setitem(ALGORITHMS, algorithm, ALGORITHMS[algorithm]._replace(most_rows=50))
    fitted = Segmenter(3, algorithm=algorithm).fit(THREE)
    assert fitted.labels_.tolist() == (KINDS + 1).tolist()
    assert "50 rows drawn at random" in fitted.report()


def test_the_order_of_rows_the_units_and_the_index_change_nothing():
    table = sample_customers(300)
    expected = Segmenter(7).fit(table).columns_
    shuffled = table.sample(frac=1, random_state=1).assign(Income=table["Income"] / 1000)
    assert Segmenter(7).fit(shuffled).columns_.sort_index().equals(expected)


@pytest.mark.parametrize("use", [(), ("income", "plan")])
def test_both_backends_give_the_same_model(use):
    table = THREE.iloc[np.r_[0:7, 60:67, 100:106]][["income", "visits", "plan"]]
    fast, reference = (Segmenter(use=use, backend=name).fit(table) for name in ("fast", "reference"))
    assert (fast.to_json(), fast.verdict_) == (reference.to_json(), reference.verdict_)


@pytest.mark.parametrize("seed", range(6))
def test_shuffling_rows_and_columns_changes_no_segment(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(size=(90, 4)).round(seed % 3), columns=list("wxyz"))
    table = table.assign(
        kind=rng.choice(list("abc"), 90), size=rng.choice(list("ST"), 90), twice=2 * table["x"]
    )
    table = table.mask(rng.random(table.shape) < 0.1)
    options = [{}, {"use": ["size", "kind", "x"]}, {"use": ["kind", "size"]}][seed // 2]
    shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    first, second = (Segmenter(**options).fit(each) for each in (table, shuffled))
    assert second.columns_.sort_index().equals(first.columns_) and first.verdict_ == second.verdict_


@pytest.mark.parametrize(
    "algorithm", ["auto", "gmm", "kmodes", "kmedoids", "agglomerative", "dbscan", "hdbscan"]
)
def test_rows_with_no_shaping_value_go_to_segment_0_and_move_nobody(algorithm):
    table = pd.concat([THREE, THREE[["gender"]].head(30)], ignore_index=True)
    fitted = Segmenter(algorithm=algorithm, ignore=["gender"]).fit(table)
    assert fitted.columns_[120:].drop_duplicates().to_numpy().tolist() == [[0, "No data", False]]
    assert adjusted_rand_score(KINDS, fitted.labels_[:120]) > 0.9
    assert "Segment 0 holds 30 rows with no usable value" in fitted.report()
    if fitted.findings_.rule:
        assert fitted.assign(table).columns.equals(fitted.columns_)


def test_people_who_skipped_a_whole_survey_are_in_segment_0(shared):
    fitted = Segmenter(3).fit(read_table(shared / "tables" / "starwars_survey.csv"))
    assert fitted.summary_.loc[0, ["name", "rows"]].tolist() == ["No data", 350]


def test_gaps_make_no_segment_of_their_own():
    kinds = np.arange(300) % 2
    table = pd.DataFrame(
        np.random.default_rng(0).normal(6 * kinds[:, None], size=(300, 2)), columns=["a", "b"]
    )
    table.loc[:119, "a"] = np.nan
    fitted = Segmenter().fit(table)
    assert len(fitted.names_) == 2 and adjusted_rand_score(kinds, fitted.labels_) > 0.97


def test_many_categories_take_few_axes_and_keep_their_distances():
    codes = np.random.default_rng(0).integers(0, 50, (60, 200)).astype(float)
    codes[1::2, :150] = codes[::2, :150]
    points = Method("kmodes", 0, 1.0, 0, "fast").points(codes)
    assert points.shape[1] < codes.shape[1]
    mismatches = (codes[1::2] != codes[::2]).sum()
    assert np.square(points[1::2] - points[::2]).sum() == pytest.approx(mismatches, rel=0.1)


def test_one_mistyped_value_is_flagged_and_moves_nobody_else(three):
    table = THREE.copy()
    table.loc[70, "income"] *= 1000
    flagged, apart = Segmenter().fit(table), Segmenter(outliers="class").fit(table)
    assert flagged.labels_.tolist() == three.labels_.tolist()
    assert np.flatnonzero(flagged.columns_["outlier"]).tolist() == [70]
    assert apart.columns_.loc[70].tolist() == [0, "Outliers", True]
    assert np.flatnonzero(apart.labels_ != three.labels_).tolist() == [70]
    assert "<td>72</td><th>income</th>" in flagged.report()


def test_categories_shape_only_when_named_or_when_numbers_are_few(three):
    assert three.findings_.preparation.names == ["income", "visits"]
    assert Segmenter(use=["Income", "plan"]).fit(THREE).findings_.method.name == "kprototypes"
    assert Segmenter(ignore=["income"]).fit(THREE).findings_.method.name == "kprototypes"
    words = Segmenter().fit(THREE[["plan", "town"]])
    assert (words.findings_.method.name, words.names_[1]) == ("kmodes", "Plan: basic")


def test_kmedoids_takes_categories_and_saves_no_model(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "kmedoids", ALGORITHMS["kmedoids"]._replace(most_rows=60))
    table = THREE.assign(plan=THREE["plan"].mask(THREE.index % 15 == 0))
    fitted = Segmenter(3, algorithm="kmedoids", use=["income", "visits", "plan"]).fit(table)
    assert (
        fitted.labels_.tolist() == (KINDS + 1).tolist()
        and fitted.findings_.chosen.estimator.metric == "gower"
    )
    with pytest.raises(TableError, match="would have to hold your rows"):
        fitted.to_json()


def test_columns_that_are_not_used_still_describe():
    found = Segmenter(use=["income"]).fit(THREE)
    assert found.findings_.preparation.names == ["income"]
    assert found.summary_["visits"].notna().all()


def test_without_scaling_the_segments_are_those_of_plain_kmeans():
    rows = np.random.default_rng(1).lognormal(size=(200, 2)) * [1, 30]
    labels = Segmenter(3, scale="none").fit_predict(rows)
    assert adjusted_rand_score(labels, KMeans(3, n_init=10, random_state=0).fit_predict(rows)) == 1


@pytest.mark.parametrize("scale", ["min-max", "robust"])
def test_other_scalings_find_plain_groups(scale):
    assert adjusted_rand_score(KINDS, Segmenter(3, scale=scale).fit_predict(THREE)) > 0.95


def trial(k, silhouette, stability=1.0, smallest=10):
    return Trial(None, np.repeat(range(k), [smallest] + [20] * (k - 1)), silhouette, stability)


@pytest.mark.parametrize(
    ("trials", "k"),
    [
        ([trial(2, 0.45), trial(3, 0.25), trial(4, 0.255)], 3),
        ([trial(2, 0.6), trial(3, 0.5)], 3),
        ([trial(2, 0.7), trial(3, 0.5)], 2),
        ([trial(2, 0.3), trial(3, 0.5, stability=0.7), trial(4, 0.5, smallest=2)], 2),
        ([trial(2, 0.3, 0.5), trial(3, 0.2, 0.5), trial(4, 0.4, smallest=1)], 3),
    ],
)
def test_the_fewest_usable_segments_are_chosen_and_two_must_win_clearly(trials, k):
    assert choose(trials).k == k


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (THREE.head(3), {}, "at least 4 rows"),
        (THREE, {"use": ["wage"]}, "no column 'wage'"),
        (THREE.assign(one=1), {"use": ["one", "income"]}, "'one': it has only one value"),
        (THREE[["plan"]], {"n_clusters": 4}, "3 is the most"),
        (THREE[["plan"]], {"algorithm": "gmm"}, "needs a column of numbers"),
        (THREE, {"algorithm": "dbscan", "n_clusters": 3}, "finds the number"),
        (THREE, {"scale": "log"}, "scale"),
        (pd.DataFrame({"id": range(50), "same": 1}), {}, "'id' looks like an identifier"),
    ],
)
def test_what_cannot_be_done_is_explained(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        Segmenter(**options).fit(table)


CELLS = st.sampled_from(
    [
        st.floats(),
        st.floats(-5, 5),
        st.sampled_from([0, 0, 0, 0, 1, 2, 1e9, None]),
        st.sampled_from(["a", "b", "<i>", "", None]),
        st.booleans(),
    ]
)


@settings(phases=[Phase.generate])
@given(
    st.data(), st.integers(4, 40), st.sampled_from(["standard", "min-max", "robust", "none"]), st.booleans()
)
def test_any_table_gets_segments_or_a_message(data, count, scale, apart):
    columns = data.draw(
        st.lists(CELLS.flatmap(lambda c: st.lists(c, min_size=count, max_size=count)), min_size=1, max_size=3)
    )
    table = pd.DataFrame(dict(zip("xyz", columns, strict=False)))
    with warnings.catch_warnings(action="error"):
        try:
            fitted = Segmenter(scale=scale, outliers="class" if apart else "flag").fit(table)
        except TableError:
            return
        page = fitted.report()
    sizes = np.bincount(fitted.labels_)[1:]
    assert sizes.min() > 0 and (np.diff(sizes) <= 0).all()
    assert fitted.predict(table).tolist() == fitted.labels_.tolist()
    assert not re.search(r"\b(nan|inf)\b", page)


def test_it_clones_as_an_estimator(three):
    assert clone(three).get_params() == three.get_params()


def test_markup_in_a_header_or_a_cell_stays_text_in_the_report():
    hostile = '"><script>x</script>'
    table = THREE.rename(columns={"income": f"收入{hostile}", "plan": "é<img src=x>"})
    table["town"] = table["town"] + hostile
    table.loc[70, f"收入{hostile}"] = 1e9
    for options in ({}, {"use": list(table)}):
        page = Segmenter(**options).fit(table).report(title=hostile)
        assert "<script" not in page and "<img" not in page
        assert "收入&#34;&gt;&lt;script&gt;" in page and "é&lt;img" in page
        assert not re.findall(r'(?:src|href)="(?!#|data:)', page)


def test_the_report_gives_medians_and_rates_in_the_tables_own_units():
    table = THREE.assign(income=THREE["income"].map("${:,.2f}".format))
    page = Segmenter().fit(table).report()
    assert f"${THREE['income'][:60].median():,.0f}" in page and f"${THREE['income'].median():,.0f}" in page
    assert re.search(r"plan: gold</th><td[^>]*><b>100%</b>.*?33%", page)


def test_an_outcome_is_on_every_card_however_little_it_differs():
    assert Segmenter().fit(THREE.assign(Churned=np.arange(120) % 2)).report().count("<th>Churned: yes") == 3


def test_numbers_read_as_people_write_them():
    assert [amount(v) for v in (0, 0.1234, 12.0, 99.96, -1234.5, 2e15)] == [
        "0",
        "0.123",
        "12",
        "100",
        "−1,234",
        "2e+15",
    ]
    assert (amount(-5, "$"), amount(12.5, "%"), amount(1975, years=True)) == ("−$5", "12.5%", "1975")
    assert amount(-118.456, spread=2) == "−118.5"
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mall.csv", [45, 39, 39, 33, 23, 21]),
        ("wholesale.csv", [220, 139, 81]),
        ("penguins.csv", [132, 123, 87, 2]),
        ("insurance.csv", [420, 405, 326, 187]),
    ],
)
def test_public_tables_give_the_sizes_that_scikit_learn_does(shared, name, sizes, monkeypatch):
    monkeypatch.undo()
    found = Segmenter().fit(read_table(shared / "tables" / name)).summary_["rows"]
    assert found.tolist() == pytest.approx(sizes, abs=4)


def test_the_same_customers_saved_three_ways_give_the_same_segments(shared):
    names = ("marketing.xlsx", "marketing_semicolon.csv", "marketing_tab.csv")
    first, *others = (Segmenter().fit(read_table(shared / "tables" / name)).columns_ for name in names)
    assert all(first.equals(other) for other in others)


def test_a_sparse_matrix_is_refused_with_the_remedy():
    with pytest.raises(TypeError, match="toarray"):
        Segmenter().fit(sparse.eye(30, format="csr"))
