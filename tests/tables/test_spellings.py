"""Amounts, labels and totals in the many ways that people and spreadsheets write them."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.test_columns import AMOUNTS, kind_of, typed
from tests.tables.test_exports import NUMBERS
from tests.tables.test_reading import HEADER, ROWS, as_csv, read
from tests.tables.test_segmenter import THREE
from twinclust import Segmenter
from twinclust.tables import TableError, infer_readings


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (" $-   ", 0),
        (" -   € ", 0),
        (" -   ", 0),
        ("-", np.nan),
        ("288.-", 288),
        ("CHF 288.–", 288),
        ("2.445,- €", 2445),
        ("-12,-", -12),
        ("12-", -12),
        ("R 2,445.13", 2445.13),
        ("MX$472.50", 472.5),
        ("(not set)", np.nan),
        ("$2.4m", 2.4e6),
        ("£1.5bn", 1.5e9),
        ("2.4m", 2.4),
        ("'-45", -45),
        ("20+", 20),
        ("< 1", 1),
    ],
)
def test_an_amount_is_read_as_it_was_meant(cell, value):
    result = typed({"spend": [cell, *AMOUNTS]})
    np.testing.assert_array_equal(result.values["spend"][0], value)
    assert not result.unreadable


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp874"])
def test_pounds_are_pounds_whichever_code_page_is_guessed(encoding):
    cells = [f"£{amount}.50".encode("cp1252").decode(encoding) for amount in AMOUNTS]
    assert infer_readings(pd.DataFrame({"spend": cells}))[0].unit == "£"


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *(
            (name, NUMBERS, "identifier")
            for name in ["Acct #", "Order #", "ZIP5", "Member Ref No", "Reference", "Vendor Number"]
        ),
        ("Visit number", AMOUNTS, "number"),
        ("Customer ID", [f"{number:,}" for number in NUMBERS], "identifier"),
        ("Customer ID", [-1, *(f"{number}.00" for number in NUMBERS)], "identifier"),
        ("Phone 1", [0, *(f"+447700{number}" for number in NUMBERS)], "identifier"),
        ("reach", [f"+34 652 {number + 100_000:,}".replace(",", " ") for number in NUMBERS], "identifier"),
        ("Last order", [0] * 20 + [20240101 + day % 28 for day in NUMBERS], "date"),
        ("Name", ["Ann", "Bob", "Cy"] * 20, "identifier"),
        ("Buyer", [f"Ann {letter}" for letter in "ABCDEFGHIJ"] * 6, "identifier"),
        ("Customer", ["New", "Returning", "Lost"] * 20, "category"),
        ("call", ["(555) 123-4001", "555-123-4002", "+44 20 7946 0958"] * 20, "identifier"),
        ("home", ["1 High St", "22b Mill Lane", "9 Oak Road, Ely"] * 20, "identifier"),
        ("income band", ["1000-5000", "5000-9000", "9000-20000"] * 20, "band"),
        ("age band", ["<18", "18-64", "65+"] * 20, "band"),
        ("spend", AMOUNTS + ["No data"] * 20, "number"),
        ("spend", AMOUNTS + [f"see note {i}" for i in range(20)], "mixed"),
        ("recency", pd.to_timedelta(NUMBERS, unit="h"), "number"),
        ("tier", pd.Categorical([1, 2, 3, 4, 5] * 12), "category"),
    ],
)
def test_a_column_is_known_despite_its_odd_cells_or_name(name, cells, kind):
    assert kind_of(name, cells) == kind


def test_durations_are_days():
    values = typed({"recency": pd.to_timedelta([36, None, 48, 12], unit="h")}).values["recency"]
    np.testing.assert_array_equal(values, [1.5, np.nan, 2, 0.5])


SPEND = sum(int(row[2]) for row in ROWS)


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", "", SPEND], ["Avg", "", round(SPEND / 12)], ["Min", 20, 100], ["Max", 48, 177]],
        [["Report Total", "", SPEND]],
        [["", 35.5, SPEND]],
    ],
)
def test_rows_of_statistics_are_no_customers(tmp_path, footer):
    assert read(tmp_path, as_csv([HEADER, *ROWS, *footer])).cells.to_numpy().tolist() == ROWS


def test_subtotals_are_skipped_only_under_their_group(tmp_path):
    rows = [["North", "1", "5"], ["North", "2", "6"], ["Gas Total", "3", "7"], ["South", "4", "8"]]
    table = read(tmp_path, as_csv([HEADER, *rows[:2], ["North Total", "3", "11"], *rows[2:]]))
    assert table.cells.to_numpy().tolist() == rows


@pytest.mark.parametrize("last", [["Max", "35", "150"], ["New Leaf Garden Centre", "", ""]])
def test_a_last_customer_is_not_taken_for_a_footer(tmp_path, last):
    rows = [["Smith and Sons Ltd", "30", "120"], *ROWS, last]
    assert read(tmp_path, as_csv([HEADER, *rows])).cells.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    "top",
    [[["Customers", "12", "1800.5", "3"], [*HEADER, "visits"]], [["name", "202411", "202412", "202501"]]],
)
def test_the_header_is_found_under_figures_or_made_of_months(tmp_path, top):
    assert read(tmp_path, as_csv(top + [[*row, "7"] for row in ROWS])).header == top[-1]


def test_a_named_column_is_used_or_refused_but_never_dropped():
    with pytest.raises(TableError, match="'who': it has too few rows"):
        Segmenter(3, use=["income", "who"]).fit(THREE.assign(who=[f"p {i}" for i in range(120)]))


def test_many_gaps_are_noted_and_one_new_customer_can_be_assigned(tmp_path):
    fitted = Segmenter(3).fit(THREE.assign(visits=THREE["visits"].mask(THREE.index % 10 == 0)))
    assert "'visits' has 12 gaps" in fitted.notes_[0]
    assert fitted.predict(read(tmp_path, THREE[1:2].to_csv(index=False))).tolist() == [fitted.labels_[1]]
