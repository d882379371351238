"""Tables as shops, survey tools and spreadsheets really export them, this month and next."""

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from tests.tables.test_columns import AMOUNTS, kind_of, typed
from tests.tables.test_reading import ROWS, as_csv, read, workbook
from tests.tables.test_segmenter import KINDS, THREE
from twinclust import Segmenter
from twinclust.tables import Reading, TableError, apply_readings, infer_readings, write_table
from twinclust.tables.describing.phrases import subjects

NUMBERS = [10007 + 613 * int(cell) for cell in AMOUNTS]
AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *(
            (name, NUMBERS, "identifier")
            for name in [
                "Customer",
                "Respondent",
                "Kunden-Nr.",
                "Kundennr",
                "PLZ",
                "会员号",
                "用户ID",
                "邮编",
            ]
        ),
        *(
            (name, NUMBERS, "number")
            for name in ["Customers", "Years at company", "Paid", "Umsatz", "年收入"]
        ),
        ("contact line", [13_800_000_000 + number for number in NUMBERS], "identifier"),
        ("card", [f"4.{number}E+15" for number in NUMBERS], "identifier"),
        ("n", range(2060, 2000, -1), "identifier"),
        ("buyer", ["ann@example.org", "bob@example.org", "cy@example.org"] * 20, "identifier"),
        ("Billing Name", ["Ann Lee", "Bob Ray", "Cy Fox"] * 20, "identifier"),
        ("Plan name", ["Gold", "Tin", "Lead"] * 20, "category"),
        ("RFM_Score", [111, 511, 155, 345] * 15, "category"),
        ("Kauf", ["3. März 2024", "12 de mayo de 2023", "1 févr. 2024"] * 20, "date"),
        ("area", ["1 - North", "2 - South", "3 - East"] * 20, "category"),
        ("again", ["Extremely likely", "Very likely", "Likely", "Unlikely"] * 15, "category"),
    ],
)
def test_labels_are_not_taken_for_amounts_nor_people_for_categories(name, cells, kind):
    assert kind_of(name, cells) == kind


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (AGREEMENT, [1, 2, 3, 4, 5]),
        (["Somewhat disagree", "NEUTRAL", "Strongly agree", "Don't know"], [2, 3, 5, np.nan]),
        (["Disagree", "Somewhat agree", "Agree"], [2, 5, 6]),
        (["非常不满意", "一般", "满意"], [1, 3, 4]),
        (["0 - Not at all", "7", "10 (Extremely)"], [0, 7, 10]),
        (["1 = Agree", "2 = Neutral", "3 = Disagree"], [1, 2, 3]),
        (["1", "4", "5", "Prefer not to say"], [1, 4, 5, np.nan]),
        (["$950", "$1.5k", "$2M"], [950, 1500, 2e6]),
        (["9800", "1.5万", "2亿"], [9800, 15000, 2e8]),
        (["3次", "12次", "7次"], [3, 12, 7]),
        (["5km", "6 km", "7km"], [5, 6, 7]),
    ],
)
def test_answers_and_shortened_amounts_are_numbers(cells, values):
    np.testing.assert_array_equal(typed({"q": cells * 3}).values["q"], values * 3)


def test_next_months_answers_keep_their_points_whichever_of_them_occur():
    reading = Reading.from_json(infer_readings(pd.DataFrame({"q": AGREEMENT}))[0].to_json())
    assert apply_readings(pd.DataFrame({"q": ["agree", "2"]}), [reading]).values["q"].tolist() == [4, 2]


@pytest.mark.parametrize("tick", ["x", "1", "TRUE", "App"])
def test_a_box_left_unticked_is_a_no(tick):
    assert typed({"Uses: App": ["", tick, ""] * 3}).values["Uses: App"].tolist() == ["No", "Yes", "No"] * 3


def test_percentages_mixed_with_fractions_stop():
    with pytest.raises(TableError, match="mixes % and fractions"):
        typed({"rate": ["45%", "0.3", "12%", "0.7"] * 5})


@pytest.mark.parametrize(("place", "label"), [(0, "Total"), (12, "All customers")])
def test_a_first_or_last_row_is_a_total_only_if_it_adds_up(tmp_path, place, label):
    for total, kept in ((sum(int(row[2]) for row in ROWS), 12), (150, 13)):
        rows = [["name", "age", "spend"], *ROWS[:place], [label, "35", total], *ROWS[place:]]
        assert len(read(tmp_path, as_csv(rows)).cells) == kept


def test_a_second_table_is_not_taken_for_more_rows(tmp_path):
    second = [[], ["day", "visits"], *([f"day {i}", i] for i in range(9))]
    with pytest.raises(TableError, match="second table starts at 'day, visits'"):
        read(tmp_path, as_csv([["name", "age", "spend"], *ROWS, *second]))


def test_a_workbooks_numbers_gain_no_digit_in_a_text_file(tmp_path):
    table = read(tmp_path, workbook(Data=[["a", "b"], [1.234, "1.2500"], [0.072, 5]]), "in.xlsx")
    write_table(table, {}, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["a,b", "1.234,1.2500", "0.072,5"]


def test_churn_describes_segments_of_categories_and_does_not_shape_them():
    table = THREE[["plan", "gender"]].assign(Churned=["Yes", "No"] * 60)
    assert Segmenter(3).fit(table).findings_.preparation.names == ["gender", "plan"]


def test_na_is_a_region_only_among_regions():
    assert typed({"a": ["NA", "EMEA", "APAC"] * 3}).values["a"].count() == 9
    assert typed({"a": ["NA", "MALE", "FEMALE"] * 3}).values["a"].count() == 6


def test_points_between_thousands_are_not_read_as_fractions_just_because_commas_part_the_cells():
    thousands = [f"{i}.250" for i in range(1, 13)]
    with pytest.raises(TableError, match="ambiguous"):
        typed({"spend": [*thousands, "980"]}, usual_decimal=".")
    assert typed({"spend": [*thousands, "0"]}, usual_decimal=".").values["spend"][0] == 1.25


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ([["name", "Online", ""], ["", "age", "spend"]], ["name", "Online: age", "Online: spend"]),
        ([["Sales"], ["name", "Web", ""], ["Response", "a", "b"]], ["name", "Web: a", "Web: b"]),
        ([["Who", "Numbers", ""], ["name", "age", "spend"]], ["name", "age", "spend"]),
        ([["Sales", "", ""], ["", "age", "spend"]], ["", "age", "spend"]),
        ([["Report:", "spend", ""], ["", "age", "spend"]], ["", "age", "spend"]),
        ([["name", "age", ""]], ["name", "age", ""]),
    ],
)
def test_a_header_of_merged_cells_is_joined_where_one_row_cannot_name_the_columns(tmp_path, top, header):
    table = read(tmp_path, as_csv(top + ROWS))
    assert (table.header, table.cells.to_numpy().tolist()) == (header, ROWS)


def test_a_first_customer_is_not_joined_to_a_header_with_a_gap(tmp_path):
    rows = [["Ann", "Lee", "Ely"], ["Bob", "Ray", "Rye"], ["Cy", "Fox", "Hay"], ["Di", "Orr", "Rye"]]
    assert read(tmp_path, as_csv([["name", "", "town"], *rows])).cells.to_numpy().tolist() == rows


def test_groups_of_like_columns_are_told_apart_and_namesakes_are_noted(tmp_path):
    top, rows = [["id", "Web", "", "Shop", ""], ["", "n", "sum", "n", "sum"]], [r + r[1:] for r in ROWS]
    assert read(tmp_path, as_csv(top + rows)).header == ["id", "Web: n", "Web: sum", "Shop: n", "Shop: sum"]
    assert "'n_2', 'sum_2'" in read(tmp_path, as_csv(top[1:] + rows)).notes[0]


def test_a_key_or_a_summary_before_the_data_is_passed_over(tmp_path):
    key, summary = [[f"field {i}", f"meaning {i}"] for i in range(40)], [["month", "sum"]] + [["May", 5]] * 12
    book = workbook(Key=key, Summary=summary, Data=[["a", "b"], *zip(NUMBERS, NUMBERS, strict=True)])
    assert read(tmp_path, book, "in.xlsx").sheet == "Data"
    assert read(tmp_path, book, "in.xlsx", sheet="summary").sheet == "Summary"


def test_the_name_of_the_output_sets_its_form(tmp_path):
    table = read(tmp_path, "zip;spend;doubtful\n01234;2,5;1.250\n98765;;2.500\n")
    for name in ("out.tsv", "out.xlsx"):
        write_table(table, {"segment": [1, 2]}, tmp_path / name)
    assert (tmp_path / "out.tsv").read_text().splitlines()[1] == "01234\t2,5\t1.250\t1"
    sheet = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1:] == [["01234", 2.5, "1.250", 1], ["98765", "", "2.500", 2]]


def test_an_earlier_runs_columns_do_not_shape_the_next(tmp_path):
    table = read(tmp_path, THREE[["plan", "gender"]].assign(Segment=THREE["town"]).to_csv(index=False))
    first = Segmenter(3).fit(table)
    added = write_table(table, first.columns_, tmp_path / "out.csv")
    assert added == ["segment_2", "segment_name_2", "outlier_2"]
    again = Segmenter(3).fit(read(tmp_path, (tmp_path / "out.csv").read_bytes()))
    assert again.to_json() == first.to_json()


@pytest.fixture(scope="module")
def fitted():
    table = THREE.assign(price=[f"{'$€'[kind % 2]}{i % 7}" for i, kind in enumerate(KINDS)])
    return Segmenter(3, use=["income", "visits", "plan"]).fit(table)


def test_a_fault_in_one_describing_column_costs_only_that_column(fitted):
    assert fitted.findings_.columns.left_out.keys() == {"price"}


@pytest.mark.parametrize(("change", "cause"), [({"income": ""}, "is empty"), ({"plan": "Oro"}, "only new")])
def test_a_column_with_nothing_known_in_it_stops_the_assigning(fitted, change, cause):
    with pytest.raises(TableError, match=cause):
        fitted.assign(THREE.assign(**change))


def test_blank_categories_and_a_column_that_has_moved_in_part_are_noted(fitted):
    assert "'plan' has 20 gaps" in fitted.assign(THREE.replace("family", "")).notes[0]
    assert not fitted.assign(THREE).notes
    moved = THREE.assign(income=np.where(KINDS == 1, 1000, 1) * THREE["income"])
    assert "'income' is far" in fitted.assign(moved).notes[0]


def test_customers_with_many_orders_are_in_neither_the_model_nor_the_report():
    orders = THREE[["income", "plan"]].assign(Email=[f"p{i % 12}@example.org" for i in range(120)])
    fitted = Segmenter(3).fit(orders)
    assert "example.org" not in fitted.to_json() + fitted.report()


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("Spend (2024)", "spend (2024)"),
        ("Spend (online)", "spend (online)"),
        ("Spending Score (1-100)", "spending score"),
        ("消费金额（元）", "消费金额"),
        ("How important is each? [Price]", "Price"),
        ("How much do you agree: I like to shop online", "like to shop online"),
    ],
)
def test_names_keep_the_words_that_tell_columns_apart(column, words):
    assert subjects([column])[column] == words
