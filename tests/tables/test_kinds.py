"""A column's kind follows from its values in any order. Dates, ranks and bands become numbers."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.tables.test_columns import kind_of, typed
from twinclust.tables import TableError, apply_readings, columns, infer_readings, read_table
from twinclust.tables.io.sources import as_frame
from twinclust.tables.parsing import cells
from twinclust.tables.samples import sample_customers

RNG = np.random.RandomState(0)
DAYS = pd.to_datetime(["2024-03-31", "2024-03-01", "2023-12-01", "2024-01-15"] * 3)


def assorted(rng, count):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.randint(0, 1500, count), "D")
    return sample_customers(count, rng.randint(99)).assign(
        MRN=np.sort(rng.choice(count + count // 10, count, replace=False)) + 5000,
        TIN=rng.randint(10**8, 10**9, count),
        seen=day.strftime("%d/%m/%Y"),
        town=rng.choice(["Ely", "ELY", "Rye", "rye", ""], count),
        doubtful=np.where(
            rng.random(count) < 0.9, rng.randint(0, 25, count), rng.choice(list("abcde"), count)
        ),
        size=rng.choice(["<10", "10-49", "50-249", "250+"], count),
        box=rng.choice(["", "Radio"], count),
    )


@pytest.mark.parametrize("seed", range(6))
def test_shuffling_rows_or_columns_changes_no_reading(seed, monkeypatch):
    monkeypatch.setattr(cells, "_SAMPLE_CELLS", 100)
    rng = np.random.RandomState(seed)
    table = assorted(rng, rng.randint(40, 400))
    table = table.astype(str) if seed % 2 else table
    readings = set(infer_readings(table))
    assert {each.name for each in readings if each.kind == "identifier"} == {"Customer ID", "MRN", "TIN"}
    for other in (table.sort_values("Age"), table.sample(frac=1, random_state=rng).iloc[:, ::-1]):
        assert set(infer_readings(other)) == readings


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RNG.choice(900, 300, replace=False), "identifier"),
        (RNG.randint(10**6, 10**9, 300), "identifier"),
        (RNG.randint(0, 900, 300), "number"),
        (RNG.lognormal(13, 1, 300).astype(int), "number"),
        (RNG.lognormal(19, 1, 300).astype(int), "number"),
        (RNG.randint(10**4, 10**5, 300) * 1000, "number"),
    ],
)
def test_numbers_that_label_are_told_from_numbers_that_measure(values, kind):
    assert kind_of("x", values) == kind


def test_only_a_surveys_answers_are_read():
    own = ["Progress", "Duration (in seconds)", "LocationLatitude", "Status", "Q1_Page Submit"]
    table = pd.DataFrame(RNG.randint(1, 8, (40, 6)), columns=[*own, "Q1"])
    assert [reading.kind for reading in infer_readings(table)] == ["platform"] * 5 + ["number"]
    assert infer_readings(table[["Progress", "Q1"]])[0].kind == "number"


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["300.00 DR", "1600.00 CR", "$1,200.50Dr", "7"], [-300, 1600, -1200.5, 7]),
        (["300.00", "20.00 CR", "45.10"], [300, -20, 45.1]),
        (["1\xa0200 Kč", "350 Kč", "12 Kč"], [1200, 350, 12]),
    ],
)
def test_a_word_can_sign_or_price_a_number(texts, values):
    assert typed({"balance": texts * 3}).values["balance"].tolist() == values * 3


def test_na_is_a_country_among_countries():
    assert typed({"country": ["NA", "ZA", "BW"] * 3}).values["country"].count() == 9


def test_a_box_is_ticked_by_any_wording():
    box = typed({"Q4_1": ["", "Episode IV: A New Hope"] * 10}).values["Q4_1"]
    assert box.tolist() == ["No", "Yes"] * 10


def test_columns_that_share_out_places_are_ranks_and_ratings_are_not():
    for rows, form in [(np.argsort(RNG.random((60, 4))) + 1, "rank"), (RNG.randint(1, 5, (60, 4)), "")]:
        assert {each.form for each in infer_readings(pd.DataFrame(rows, columns=list("abcd")))} == {form}


def test_the_star_wars_survey(shared):
    readings = infer_readings(read_table(shared / "tables/starwars_survey.csv").cells)
    assert all(set(each.levels) == {"Yes", "No"} for each in readings[3:9])
    assert [each.form for each in readings[9:15]] == ["rank"] * 6
    assert readings[-4].levels == ("18-29", "30-44", "45-60", "> 60")


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_other_frames_keep_their_names_and_values(library):
    table = sample_customers(60).assign(joined=np.resize(DAYS.date, 60))
    arrow = pa.table(table)
    other = as_frame(arrow if library == "pyarrow" else pytest.importorskip("polars").from_arrow(arrow))
    pd.testing.assert_frame_equal(typed(other).values, typed(table).values)


def test_the_work_of_matching_names_grows_with_their_number(monkeypatch):
    calls, names = [], [f"column {j}" for j in range(500)]
    monkeypatch.setattr(columns.unicodedata, "normalize", lambda form, text: calls.append(text) or text)
    assert columns.locate(names, map(str.upper, names)) == list(range(500))
    assert len(calls) == 1000


@pytest.mark.parametrize(
    "written",
    [
        *(DAYS.strftime(form) for form in ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y%m%d"]),
        *(
            DAYS.strftime(form)
            for form in ["%d-%b-%y", "%A, %B %d, %Y 3:05 PM", "%Y年%m月%d日", "%Y-%m-%dT23:00Z"]
        ),
        ["31. März 2024", "1 de marzo de 2024", "1 déc. 2023", "15th Jan 2024"] * 3,
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        (DAYS - pd.Timestamp("1899-12-30")).days,
        (DAYS - pd.Timestamp("1970-01-01")).days * 86_400,
    ],
)
def test_dates_become_days_before_the_last(written):
    assert typed({"Date": written}).values["Date"].tolist() == [0, 30, 121, 76] * 3


def test_the_last_date_is_the_whole_tables_and_no_slip_or_placeholder():
    seen = [*DAYS.strftime("%Y-%m-%d")] * 9 + ["2042-03-01", "9999-12-31"]
    values = typed({"seen": seen, "joined": ["2024-03-21", "2024-03-11"] * 55}).values
    assert values["seen"][0] == 0 and np.isnan(values["seen"][109]) and values["joined"][0] == 10


def test_day_and_month_are_settled_by_the_column_or_by_the_user():
    firsts = {"seen": ["01/02/2024", "01/03/2024"] * 3}
    with pytest.raises(TableError, match=r"01/02/2024.*--dates dmy"):
        typed(firsts)
    assert [typed(firsts, dates=order).values["seen"][0] for order in ("dmy", "mdy")] == [29, 1]
    with pytest.raises(TableError, match="day first in some dates"):
        typed({"seen": ["13/02/2024", "02/13/2024"] * 3})


def test_next_months_dates_count_from_the_later_last_date():
    readings = infer_readings(pd.DataFrame({"seen": DAYS}))
    assert readings[0].last_date == datetime.date(2024, 3, 31).toordinal()
    for texts, days in [(["2024-03-01"], [30]), (["2024-03-01", "2024-04-30"], [60, 0])]:
        assert apply_readings(pd.DataFrame({"seen": texts}), readings).values["seen"].tolist() == days


@pytest.mark.parametrize(
    "bands",
    [
        ["Under 18", "18 - 29", "30 - 44", "45 to 60", "> 60"],
        ["$0 - $24,999", "$25,000 - $99,999", "$100,000 - $149,999", "$150,000+"],
        ["<500", "500-1k", "1-5k", "10k–1M"],
        ["Less than 6 months", "6-12 months", "1-2 years", "3 years or more"],
        ["None", "1", "2", "3-5", "6+"],
        ["(0, 10]", "(10, 20]", "(20, 100]"],
    ],
)
def test_bands_stand_in_their_order(bands):
    values = typed({"q": [*bands[::-1], "Prefer not to say"] * 4}).values["q"]
    np.testing.assert_array_equal(values[: len(bands) + 1], [*range(len(bands), 0, -1), np.nan])


@pytest.mark.parametrize(
    "levels", [["1-0", "2-1", "0-3"], ["10-30", "20-40", "30-50"], ["A1-2", "A3-4", "A5-6"]]
)
def test_scores_overlaps_and_codes_are_no_bands(levels):
    assert kind_of("q", levels * 5) == "category"


def test_a_column_can_be_declared():
    table = {"n": range(1, 7), "shop": [1, 2, 3] * 2, "when": [45000, 45010] * 3, "tier": ["Gold", "tin"] * 3}
    types = {"N": "rank", "shop": "category", "when": "date", "tier": ["Tin", "Silver", "Gold"]}
    assert typed(table, types=types).values.iloc[0].tolist() == [1, "1", 10, 3]
    assert infer_readings(pd.DataFrame(table), types=types)[0].form == "rank"
    for wrong, cause in [
        ("colour", "not 'colour'"),
        ("number", "should hold numbers"),
        ("date", "should hold dates"),
    ]:
        with pytest.raises(TableError, match=cause):
            typed(table, types={"tier": wrong})


@pytest.mark.parametrize(
    ("name", "usual", "odd", "codes"),
    [
        ("Age", range(18, 80), [-999, 9999], (-999, 9999)),
        ("Q1", range(1, 6), [98, 99], (98, 99)),
        ("Age", range(18, 80), [99], ()),
        ("Price", [5, 10, 20, 50], [999], ()),
        ("Plan fee", [9, 19, 29, 49], [999], ()),
    ],
)
def test_nines_far_beyond_the_other_values_mean_no_answer_unless_they_are_a_price(name, usual, odd, codes):
    table = pd.DataFrame({name: [*usual, *odd] * 10})
    (reading,) = infer_readings(table)
    assert columns.Reading.from_json(reading.to_json()).missing_codes == codes
    for later in (table.tail(len(odd)), table.tail(len(odd)).astype(str)):
        assert apply_readings(later, [reading]).values[name].isna().sum() == len(codes)
    assert not infer_readings(table, types={name: "number"})[0].missing_codes


def test_a_customer_number_with_points_between_thousands_is_an_identifier():
    assert (
        kind_of("Kundennr", [f"{number:,}".replace(",", ".") for number in range(900, 9000, 71)])
        == "identifier"
    )
