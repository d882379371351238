import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.tables.test_segmenter import KINDS, THREE
from twinclust import Segmenter
from twinclust.tables import TableError

RNG = np.random.default_rng(0)
LEFT = RNG.random(120) < np.array([0.1, 0.2, 0.8])[KINDS]
COSTS = LEFT * RNG.lognormal(7, 1, 120)


@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ({"left": LEFT, "cost": COSTS}, "left"),
        ({"left": LEFT, "cost": COSTS * (np.arange(120) % 3 > 0)}, "left"),
        ({"left": LEFT, "cost": COSTS, "cost in euros": COSTS * 0.9}, "cost"),
        ({"Claim amount": COSTS, "excess": COSTS / 10}, ()),
        ({"clm": LEFT.astype(int), "cost": COSTS}, ()),
    ],
)
def test_an_outcome_and_what_restates_it_shape_nothing(columns, outcome):
    fitted = Segmenter(outcome=outcome).fit(THREE.assign(**columns))
    assert fitted.findings_.preparation.names == ["income", "visits"]
    assert "restates the outcome" in fitted.report()


def test_a_rate_has_wilsons_interval_and_its_lift():
    fitted = Segmenter(outcome="status=lost").fit(
        THREE.assign(Status=np.where(LEFT, "Lost", THREE["gender"]))
    )
    found, own = fitted.outcomes_.loc["Status: Lost", 3], LEFT[KINDS == 2]
    low, high = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
    expected = [20, own.mean(), low, high, own.mean() / LEFT.mean()]
    assert found[["rows", "mean", "low", "high", "lift"]].tolist() == pytest.approx(expected)
    assert f"{low:.0%} to {high:.0%}" in fitted.report() and "wider spread than chance" in fitted.report()


def test_a_mean_has_students_interval_and_the_report_says_when_segments_do_not_differ():
    scores = np.random.default_rng(1).normal(50, 10, 120)
    fitted = Segmenter(outcome="score").fit(THREE.assign(score=scores))
    found = fitted.outcomes_.loc["score (average)", 1]
    assert [found["low"], found["high"]] == pytest.approx(
        stats.ttest_1samp(scores[:60], 0).confidence_interval()
    )
    assert found["p_value"] == pytest.approx(stats.f_oneway(*np.split(scores, [60, 100])).pvalue)
    assert "The segments do not clearly tell apart score" in fitted.report()


@pytest.mark.parametrize(("name", "amount"), [("Total spend", None), ("income", "Income")])
def test_each_card_shows_its_share_of_an_amount(name, amount):
    fitted = Segmenter(amount=amount).fit(THREE.rename(columns={"income": name}))
    shares = THREE["income"].groupby(KINDS).sum() / THREE["income"].sum()
    assert fitted.summary_[f"share of {name}"].tolist() == pytest.approx(shares.tolist())
    assert f"33%</strong> of rows, <b>{shares[1]:.0%}</b> of {name}" in fitted.report()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outcome": "wage"}, "no column 'wage'"),
        ({"outcome": "plan=platinum"}, "no value 'platinum'"),
        ({"outcome": "visits", "use": ["visits", "income"]}, "cannot both"),
        ({"amount": "plan"}, "must hold numbers"),
    ],
)
def test_an_outcome_or_amount_that_cannot_be_measured_is_explained(options, cause):
    with pytest.raises(TableError, match=cause):
        Segmenter(**options).fit(pd.DataFrame(THREE))
