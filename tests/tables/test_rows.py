"""No row of data is lost, no total passes for one, and every cell comes out as it was written."""

import csv
import datetime
import io
import os
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.tables.test_reading import HEADER, ROWS, as_csv, read, workbook
from twinclust.files import WriteError
from twinclust.tables import TableError, read_table, write_table
from twinclust.tables.columns import ADDED
from twinclust.tables.io import sources
from twinclust.tables.samples import sample_customers

SAMPLE = sample_customers(300)
SPEND = sum(int(row[2]) for row in ROWS)
LOOK_ALIKES = ["Cholesterol", "Cholesterol Total", "Total", "Subtotal", "Max", "Average", "All", "NA", "Iron"]


def cells_of(folder, rows):
    return read(folder, as_csv(rows)).cells.to_numpy().tolist()


def labels(table):
    return dict.fromkeys(ADDED, [1] * len(table.cells))


def sheet_of(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def random_table(rng):
    """A header and rows with an identifier, a number and anything else, among them labels like a total's."""
    makers = [
        lambda: str(rng.randint(0, 5)),
        lambda: str(rng.randint(-3, 3)),
        lambda: f"{rng.lognormvariate(4, 2):.{rng.randint(0, 2)}f}",
        lambda: rng.choice(["1.1", "1.10", "250.0", "007", "12345678901.123456781", "999999"]),
        lambda: rng.choice(LOOK_ALIKES),
        lambda: rng.choice(['say "hi"', "a,b;c", "two\nlines", " padded ", "Łódź", "北京"]),
        lambda: f"2024-03-{rng.randint(10, 28)}",
    ]
    chosen = rng.choices(makers, k=rng.randint(1, 5))
    order = rng.sample(range(len(chosen) + 2), len(chosen) + 2)
    rows = [["id", "age", *(f"field {j}" for j in range(len(chosen)))]] + [
        [f"C{i}", str(rng.randint(18, 90)), *(make() * (rng.random() > 0.15) for make in chosen)]
        for i in range(rng.randint(8, 60))
    ]
    return [[row[j] for j in order] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_every_data_row_comes_out_as_written(tmp_path, seed):
    rng = random.Random(seed)
    rows, separator = random_table(rng), rng.choice(",;\t")
    table = read(tmp_path, as_csv(rows, separator))
    write_table(table, labels(table), tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        assert [row[:-3] for row in csv.reader(file, delimiter=separator)] == rows


@pytest.mark.parametrize(
    "text", ["a,b\n1,x\n\n2,y", 't\r\n\r\na,b\r\n1,"x,""y"""\r\n2, \r\n', "\ufeff1,2\n3,4\n"]
)
def test_the_quick_parser_gives_the_plain_ones_cells(tmp_path, text):
    (tmp_path / "in.csv").write_bytes(text.encode())
    file, first = sources.TextFile(tmp_path / "in.csv", None), 3 * text.startswith("t")
    quick = zip(*(column.to_pylist() for column in file.regular_columns(first, 2)), strict=True)
    assert list(map(list, quick)) == [row or ["", ""] for row in file.rows()][first:]


@pytest.mark.parametrize("place", [0, 9])
def test_a_label_alone_makes_no_total(tmp_path, place):
    table = SAMPLE.copy()
    table.insert(place, "Test", np.random.RandomState(0).choice([*LOOK_ALIKES[:2], "Iron"], 300))
    assert len(read(tmp_path, table.to_csv(index=False)).cells) == 300


def test_a_row_that_repeats_the_one_above_is_no_total(tmp_path):
    rows = [[test, str(i + 1), row[1], row[2]] for i, row in enumerate(ROWS) for test in LOOK_ALIKES[:2]]
    assert cells_of(tmp_path, [["test", "patient", "age", "weight"], *rows]) == rows


@pytest.mark.parametrize(
    "amounts",
    [
        [*(f"{1000 + 37.31 * i:.2f}" for i in range(12)), "14470.00"],  # 7.54 over: near, but not by rounding
        [*map(str, range(101, 113)), "1278", "140", "95"],  # exact, but with data after it
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_customer_who_happens_to_spend_what_others_do_together_stays(tmp_path, amounts, step):
    rows = [[f"C{i:02}", amount] for i, amount in enumerate(amounts)][::step]
    assert cells_of(tmp_path, [["id", "spend"], *rows]) == rows


def test_a_total_of_rounded_terms_is_skipped_without_a_known_label(tmp_path):
    amounts = np.random.default_rng(0).uniform(10, 90, 200)
    rows = [[f"C{i:03}", f"{amount:.1f}"] for i, amount in enumerate(amounts)]
    assert cells_of(tmp_path, [["id", "spend"], *rows, ["Alls", f"{amounts.sum():.2f}"]]) == rows


def test_a_total_that_does_not_add_up_stays(tmp_path):
    assert len(cells_of(tmp_path, [HEADER, *ROWS, ["Total", "", SPEND + 100]])) == 13


@pytest.mark.parametrize("label", ["Samtals", "Yhteensä", "المجموع", ""])
@pytest.mark.parametrize("statistic", ["sum", "mean"])
@pytest.mark.parametrize("place", [0, 300])
def test_sums_and_means_are_skipped_in_any_language(tmp_path, label, statistic, place):
    header, *rows = csv.reader(SAMPLE.to_csv(index=False).splitlines())
    summary = [label, *SAMPLE.iloc[:, 1:6].agg(statistic).round(3), "", "", ""]
    assert cells_of(tmp_path, [header, *rows[:place], summary, *rows[place:]]) == rows


@pytest.mark.parametrize("label", ["{} Total", "{} samtals", "Välisumma", "Summa {}", ""])
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_are_skipped_in_any_language(tmp_path, label, above):
    lines, rows = [], []
    for region, group in (("North", ROWS[:5]), ("East", ROWS[5:6]), ("South", ROWS[6:])):
        group = [[region, *row[1:]] for row in group]
        total = [label.format(region), *(sum(int(row[j]) for row in group) for j in (1, 2))]
        lines += [total, *group] if above else [*group, total]
        rows += group
    grand = ["Alls", sum(int(row[1]) for row in ROWS), SPEND]
    assert cells_of(tmp_path, [HEADER, *lines, grand]) == rows


@pytest.mark.parametrize(
    "units",
    [["", "-", "$"], ["", "-", "-"], ["", "ár", "þús. kr."], ["-", "(years)", "EUR"], ["", "", "万元"]],
)
def test_a_row_of_units_is_skipped(tmp_path, units):
    assert cells_of(tmp_path, [HEADER, units, *ROWS]) == ROWS


@pytest.mark.parametrize(
    "footer",
    [["Total", "", SPEND, "USD"], ["Samtals", "", "", SPEND], ["Total", "", 1, 654], ["a", "b", "c", "d"]],
)
def test_a_total_or_a_remark_may_be_wider_than_the_table(tmp_path, footer):
    assert cells_of(tmp_path, [HEADER, *ROWS, footer]) == ROWS


def test_a_surveys_further_header_rows_are_skipped(tmp_path):
    names = ["Progress", "Q1", "Q2", "Q3"]
    more = [
        ["Progress", "How good?", "How good?", "How fast?"],
        [f'{{"ImportId":"{name}"}}' for name in names],
    ]
    rows = [["100", *row[1:], "3"] for row in ROWS]
    table = read(tmp_path, as_csv([names, *more, *rows]))
    assert (table.header, table.cells.to_numpy().tolist()) == (names, rows)


def test_a_last_customer_with_a_cell_too_many_is_an_error(tmp_path):
    with pytest.raises(TableError, match="row 14 has 4 cells"):
        cells_of(tmp_path, [HEADER, *ROWS, ["Lee", " Ann", 30, 120]])


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ([[str(i), *row] for i, row in enumerate(ROWS, 1)], ["", *HEADER]),
        ([[*row, "web"] for row in ROWS], [*HEADER, ""]),
    ],
)
def test_a_header_may_be_one_cell_short(tmp_path, rows, header):
    table = read(tmp_path, as_csv([HEADER, *rows]))
    assert (table.header, table.cells.to_numpy().tolist()) == (header, rows)


def test_spaces_can_part_the_cells(tmp_path):
    rows = [[f'"{name}"', age, spend] for name, age, spend in ROWS]
    text = "".join(f" {a:<20} {b:>4}  {c} \n" for a, b, c in [HEADER, *rows])
    table = read(tmp_path, text, "in.txt")
    assert (table.header, table.cells.to_numpy().tolist()) == (HEADER, ROWS)
    write_table(table, labels(table), tmp_path / "out.txt")
    assert read_table(tmp_path / "out.txt").cells[HEADER].to_numpy().tolist() == ROWS
    with pytest.raises(TableError, match="row 2 has"):
        read(tmp_path, text.replace(" 20 ", " "))


@pytest.mark.parametrize(
    "lines", [["net income", "1 200", "3 400", "5 600"], ["home town", "New York", "San Jose"]]
)
def test_one_column_with_spaces_in_it_stays_one(tmp_path, lines):
    assert read(tmp_path, "\n".join(lines)).header == lines[:1]


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<a/>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "what"),
    [
        ('<html xmlns:x="urn:x"><table><tr><td>1</td></tr></table>', "HTML.*save it again"),
        ("\n<TABLE border=1><TR><TD>1", "HTML"),
        ('<?xml version="1.0"?><Workbook></Workbook>', "XML"),
        ('[{"age": 3, "spend": 4}]', "JSON"),
        (b"%PDF-1.4\n\0\1" * 9, "pdf"),
        (zipped("word/document.xml"), "not a workbook"),
        (zipped("xl/workbook.xml"), "save it again"),
    ],
    ids=lambda value: value[:4] if isinstance(value, str) else "",
)
def test_a_file_in_disguise_is_named(tmp_path, content, what):
    with pytest.raises(TableError, match=what) as caught:
        read(tmp_path, content, "in.xls")
    assert "password" not in str(caught.value)


def test_formulas_with_no_values_are_not_read_as_blanks(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", 4, 9])
        sheet.write_formula("B2", "=A2*2", value="")
    with pytest.raises(TableError, match="never been calculated"):
        read_table(tmp_path / "in.xlsx")


def test_text_named_as_a_workbook_is_read(tmp_path):
    assert read(tmp_path, as_csv([HEADER, *ROWS]), "in.xlsx").header == HEADER


def test_numbers_reach_a_workbook_as_written(tmp_path):
    rows = [["1.1", "12345678901.123456781", "250.0"], ["1.10", "2", "12.50"], ["2", "3", "7"]]
    write_table(read(tmp_path, as_csv([list("abc"), *rows])), {}, tmp_path / "out.xlsx")
    assert sheet_of(tmp_path / "out.xlsx")[1:] == [[*row[:2], float(row[2])] for row in rows]
    styles = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/styles.xml")
    assert b'formatCode="0.0"' in styles and (b'formatCode="0.00"' in styles or b'numFmtId="2"' in styles)


def test_durations_keep_their_sign_and_their_days(tmp_path):
    hours = [-0.5, 30, 1.25]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(
            0, 0, ["wait", *(h / 24 for h in hours)], book.add_format({"num_format": "[h]:mm"})
        )
        sheet.write_column(0, 1, ["n", 4, 9, 2])
    for name in ("out.csv", "out.xlsx"):
        write_table(read_table(tmp_path / "in.xlsx"), {}, tmp_path / name)
    assert read_table(tmp_path / "out.csv").cells["wait"].tolist() == ["-0:30:00", "30:00:00", "1:15:00"]
    assert [row[0] for row in sheet_of(tmp_path / "out.xlsx")[1:]] == [
        datetime.timedelta(hours=h) for h in hours
    ]


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.csv", "utf-16"), ("a.tsv", "cp1252"), ("a.xlsx", "utf-8")]
)
def test_only_a_table_that_we_labelled_is_replaced(tmp_path, name, encoding):
    table, path = read(tmp_path, as_csv([HEADER, *ROWS]).encode(encoding)), tmp_path / name
    annotated = [[*HEADER, *ADDED, "my notes"], *ROWS]
    path.write_bytes(own := workbook(Data=annotated) if name == "a.xlsx" else as_csv(annotated).encode())
    with pytest.raises(WriteError, match="--force"):
        write_table(table, labels(table), path)
    assert path.read_bytes() == own
    write_table(table, labels(table), path, force=True)
    write_table(table, labels(table), path)


@pytest.mark.parametrize("name", ["notes.docx", "run.py", "a.xls"])
def test_an_ending_that_we_do_not_write_is_refused(tmp_path, name):
    with pytest.raises(TableError, match="tables are written as"):
        write_table(read(tmp_path, as_csv([HEADER, *ROWS])), {}, tmp_path / name, force=True)


def test_a_full_disk_leaves_no_rows_behind(tmp_path):
    resource = pytest.importorskip("resource")
    SAMPLE.to_csv(tmp_path / "in.csv", index=False)
    script = """
from twinclust.tables import read_table, write_table
try:
    write_table(read_table("in.csv"), {}, "out.xlsx")
except ValueError as error:
    raise SystemExit(error)
"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert done.stderr == "Cannot write out.xlsx: File too large.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_large_customer_who_equals_the_small_ones_by_chance_stays(tmp_path):
    visits = [60, 37, 7, 6, 4, 2, 1, 1, 1, 1]
    text = "name,visits\n" + "".join(f"p{i},{count}\n" for i, count in enumerate(visits))
    assert len(read(tmp_path, text).cells) == 10
