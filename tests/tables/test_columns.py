import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinclust.tables import Reading, TableError, apply_readings, infer_readings, read_table

seeded = settings(derandomize=True, deadline=None, max_examples=60)
AMOUNTS = [str(i * 37 % 101) for i in range(60)]


def typed(columns, usual_decimal=None, **options):
    frame = pd.DataFrame(columns)
    stored = json.dumps([reading.to_json() for reading in infer_readings(frame, **options)])
    return apply_readings(frame, map(Reading.from_json, json.loads(stored)), usual_decimal=usual_decimal)


def kind_of(name, cells):
    (reading,) = infer_readings(pd.DataFrame({name: cells}))
    return reading.form or reading.kind


@seeded
@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=5, max_size=30, unique=True),
    marks=st.sampled_from(
        [("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u202f", ","), (" ", ",")]
    ),
    unit=st.sampled_from(["{}", "${}", "{} €", "{}%", "CHF {}", " {} ", "{} kg"]),
    minus=st.sampled_from(["-{}", "−{}", "({})", "{}-"]),
    gaps=st.lists(st.sampled_from(["", " ", "n/a", "?", "#DIV/0!", "NULL", "-", "unknown"]), max_size=4),
)
def test_numbers_are_read_however_they_are_written(cents, marks, unit, minus, gaps):
    def spell(amount):
        text = unit.format(f"{abs(amount) / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}))
        return minus.format(text.strip()) if amount < 0 else text

    result = typed({"spend": gaps + [spell(amount) for amount in cents]})
    np.testing.assert_array_equal(
        result.values["spend"], [np.nan] * len(gaps) + [amount / 100 for amount in cents]
    )
    assert not result.unreadable


@seeded
@given(st.lists(st.text("0123456789.,-+e ()%'’x١", max_size=9), max_size=6))
def test_any_stray_cell_leaves_the_others_alone(strays):
    values = typed({"spend": AMOUNTS + strays}, decimal=".").values["spend"]
    assert values[:60].tolist() == list(map(float, AMOUNTS))


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from([str, str.upper, str.lower]), st.sampled_from(["", " ", "\xa0"])),
        min_size=9,
    )
)
def test_case_and_stray_spaces_do_not_split_a_category(styles):
    words = [["New York", "Zürich", "None"][i % 3] for i in range(len(styles))]
    cells = [space + case(word) + space for word, (case, space) in zip(words, styles, strict=True)]
    assert [cell.lower() for cell in typed({"city": cells}).values["city"]] == [
        word.lower() for word in words
    ]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("CustomerID", AMOUNTS, "identifier"),
        ("amount paid", AMOUNTS, "number"),
        ("account", [cell.zfill(5) for cell in AMOUNTS], "identifier"),
        ("n", range(60), "identifier"),
        ("contact", [f"a{cell}@example.org" for cell in AMOUNTS], "identifier"),
        ("PhoneService", ["Yes", "No"] * 30, "category"),
        ("Region", [1, 2, 3] * 20, "category"),
        ("children", [0, 1, 2] * 20, "number"),
        ("member", [True, False] * 30, "category"),
        ("joined", ["13/02/2024", "3 March 2023", "2024-01-05T10:00:00Z"] * 20, "date"),
        ("joined", pd.date_range("2024-01-01", periods=60), "date"),
        ("remark", [f"called {cell} times" for cell in AMOUNTS], "text"),
        ("plan", ["gold", "GOLD ", "Gold."] * 20, "constant"),
        ("joined", [45000 + int(cell) for cell in AMOUNTS], "date"),
        ("paid to date", [45000 + int(cell) for cell in AMOUNTS], "number"),
        ("phone", AMOUNTS, "number"),
        ("phone", ["5550100" + cell for cell in AMOUNTS], "identifier"),
        ("price index", AMOUNTS, "number"),
        ("spend", AMOUNTS[:20] + [None] * 40, "empty"),
    ],
)
def test_each_kind_of_column_is_recognised(name, cells, kind):
    assert kind_of(name, cells) == kind


def test_ambiguous_numbers_stop_unless_something_settles_them():
    cells = ["1.250", "980", "12.500", "3.100"]
    with pytest.raises(TableError, match=r"'income'.*1\.250.*--decimal"):
        typed({"income": cells})
    assert typed({"income": cells}, decimal=",").values["income"][0] == 1250
    assert typed({"income": cells}, usual_decimal=".").values["income"][0] == 1.25
    assert typed({"income": cells, "rate": ["0,5", "1,25", "3", "7"]}).values["income"][0] == 1250
    assert typed({"income": [1.251, 980, 12.501, 3.101]}).values["income"][0] == 1.251


def test_one_mistyped_cell_does_not_turn_thousands_into_fractions():
    with pytest.raises(TableError, match="ambiguous"):
        typed({"income": [f"{i},500" for i in range(1, 60)] + ["3,50"]}, usual_decimal=".")


def test_unreadable_cells_are_listed_and_mixed_currencies_stop():
    assert typed({"spend": [*AMOUNTS, "lots", "n/a"]}).unreadable == {"spend": Counter(lots=1)}
    with pytest.raises(TableError, match=r"'spend' mixes \$ and €.*--ignore"):
        typed({"spend": ["$5", "€7", "$9"]})


def test_use_and_ignore_choose_columns():
    frame = pd.DataFrame({"Row ID": range(60), "spend": AMOUNTS})
    assert [(r.name, r.kind) for r in infer_readings(frame, use=["row_id"])] == [("Row ID", "number")]
    assert [r.name for r in infer_readings(frame, ignore=["row_id"])] == ["spend"]


def test_readings_apply_to_a_file_saved_another_way():
    readings = infer_readings(pd.DataFrame({"spend": ["$1.5", "$20", "$3"], "plan": ["Gold", "Gold", "Tin"]}))
    values = apply_readings(
        pd.DataFrame({"PLAN ": ["tin", "Lead"], "Spend": ["1.234,5", "2.000"]}), readings
    ).values
    assert values["spend"].tolist() == [1234.5, 2000]
    assert values["plan"].cat.codes.tolist() == [1, 2]
    for spend, cause in [(["€1", "€2"], "now in €"), (["low", "high"], "should hold numbers")]:
        with pytest.raises(TableError, match=cause):
            apply_readings(pd.DataFrame({"plan": ["Tin", "Tin"], "spend": spend}), readings)
    with pytest.raises(TableError, match="no column 'spend'"):
        apply_readings(pd.DataFrame({"plan": ["Tin"]}), readings)


@pytest.mark.parametrize("stored", [None, [], {"name": "a"}, {"name": "a", "kind": "colour", "levels": []}])
def test_a_damaged_reading_is_refused(stored):
    with pytest.raises(TableError, match="damaged"):
        Reading.from_json(stored)


@pytest.mark.parametrize("ending", ["", ".5"])
def test_this_months_numbers_do_not_settle_next_months_decimal_mark(ending):
    readings = infer_readings(pd.DataFrame({"spend": [cell + ending for cell in AMOUNTS]}))
    with pytest.raises(TableError, match="ambiguous"):
        apply_readings(pd.DataFrame({"spend": ["1.250", "980"]}), readings)


def values_of(path):
    table = read_table(path)
    return typed(table.cells, usual_decimal=table.usual_decimal).values


def test_the_three_marketing_files_give_the_same_values(shared):
    expected = values_of(shared / "tables/marketing.xlsx")
    for name in ("marketing_tab.csv", "marketing_semicolon.csv"):
        pd.testing.assert_frame_equal(values_of(shared / "tables" / name), expected)


@pytest.mark.parametrize(
    "name", ["bank", "credit_cards", "housing", "insurance", "mall", "penguins_raw", "telco"]
)
def test_a_file_and_its_dataframe_give_the_same_values(shared, name):
    path = shared / f"tables/{name}.csv"
    frame = pd.read_csv(path, sep=";" if name == "bank" else ",")
    pd.testing.assert_frame_equal(values_of(path), typed(frame).values)
