import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.tables.test_model import STORED
from tests.tables.test_segmenter import THREE
from twinclust import Segmenter
from twinclust.tables import TableError
from twinclust.tables.samples import sample_customers, sample_orders

MARCH, APRIL = (
    table.assign(Churned=table["Days since last order"] * np.random.default_rng(0).random(400) > 40)
    for table in (sample_customers(400), sample_customers(400, seed=1))
)


@pytest.fixture(scope="module")
def fitted():
    return Segmenter(4).fit(MARCH)


@pytest.fixture(scope="module")
def loaded(fitted, tmp_path_factory):
    fitted.save(path := tmp_path_factory.mktemp("model") / "model.json")
    return Segmenter.load(path)


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({}, ""),
        ({"Income": APRIL["Income"] * 1.3}, "% higher"),
        ({"Age": 2 * APRIL["Age"] - APRIL["Age"].mean()}, "more spread out"),
        ({"Age": APRIL["Age"].where(APRIL.index % 4 > 0)}, "more often blank"),
        ({"Region": APRIL["Region"].where(APRIL.index % 3 > 0, "North")}, "more often North"),
    ],
)
def test_only_the_column_that_has_drifted_is_named(loaded, changed, words):
    found = loaded.compare(APRIL.assign(**changed))
    assert found.drift.query("change != ''").index.tolist() == list(changed)
    assert words in " ".join(found.notes) and words in found.report()


def test_a_version_1_model_sees_drift_too():
    assert (
        Segmenter.load(STORED).compare(THREE.assign(visits=THREE["visits"] * 1.5)).drift["change"]["visits"]
    )


def test_outcomes_are_measured_again_if_the_new_table_has_them(fitted, loaded):
    pd.testing.assert_frame_equal(loaded.compare(MARCH).outcomes, fitted.outcomes_)
    assert len(fitted.outcomes_) == 4 and loaded.compare(APRIL.drop(columns="Churned")).outcomes.empty


def test_who_moved_where_is_counted_by_identifier(fitted, loaded):
    found = loaded.compare(APRIL[30:][::-1], MARCH.join(fitted.columns_)[:380])
    expected = pd.crosstab(fitted.labels_[30:380], loaded.predict(APRIL)[30:380])
    assert found.moves.matched.to_numpy().tolist() == expected.to_numpy().tolist()
    assert "New: 20. Gone: 30." in found.report() and "C000" not in found.report()


def test_a_previous_table_that_cannot_be_matched_is_refused(fitted, loaded):
    labelled = MARCH.join(fitted.columns_)
    for previous, cause in [
        (MARCH, "has no segments"),
        (labelled.assign(segment_name="Loyal"), "other segments"),
        (labelled.drop(columns="Customer ID"), "--id"),
    ]:
        with pytest.raises(TableError, match=cause):
            loaded.compare(APRIL, previous)


def test_new_rare_text_stays_off_the_page_of_changes():
    table = THREE.astype(str)
    table.loc[0, ["visits", "plan"]] = "Secret"
    found = Segmenter.load(STORED).compare(table)
    assert " ".join(found.notes).count("Secret") == 2 and "Secret" not in found.report()


def test_orders_are_rolled_up_only_on_request_and_the_labels_still_line_up():
    orders = sample_orders(80)
    customer = next(name for name in orders if "customer" in name.casefold())
    with pytest.warns(UserWarning, match=f"per='{customer}'"):
        assert Segmenter(2).fit(orders).customers_ is None
    rolled = Segmenter(3, per=customer).fit(orders)
    segments = rolled.customers_.set_index(customer)["segment"]
    assert len(segments) == 80 and rolled.labels_.tolist() == orders[customer].map(segments).tolist()
    assert rolled.predict(orders).tolist() == rolled.labels_.tolist()


@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_other_data_frames_are_matched_by_name(fitted, library):
    convert = pa.table if library == "arrow" else pytest.importorskip("polars").from_pandas
    other = Segmenter(4).fit(convert(MARCH))
    assert other.names_ == fitted.names_
    assert other.predict(convert(MARCH[MARCH.columns[::-1]])).tolist() == fitted.labels_.tolist()


def test_an_outcome_in_new_words_has_no_rate(loaded):
    found = loaded.compare(APRIL.assign(Churned=np.where(APRIL["Churned"], "gone", "here")))
    assert found.outcomes.empty and found.drift.loc["Churned", "change"]


def test_the_previous_segment_is_an_earlier_result(fitted):
    labelled = MARCH.assign(previous_segment=fitted.labels_).join(fitted.columns_)
    assert "previous_segment" not in Segmenter(2).fit(labelled).findings_.columns.readings
