import csv
import io
import random
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from twinclust.tables import TableError, read_table
from twinclust.tables.io import sources

HEADER = ["name", "age", "spend"]
ROWS = [
    [
        f"{['José García', 'Françoise', 'Jürgen Müller'][i % 3]} {i}",
        str(20 + i * 7 % 31),
        str(100 + i * 37 % 91),
    ]
    for i in range(12)
]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def read(folder, content, name="in.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(folder / name, **options)


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return data.getvalue()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(8, 40),
    kinds=st.lists(st.sampled_from(["whole", "money", "word", "date"]), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    titles=st.lists(
        st.sampled_from([["Sales report"], [], ["Exported", "2024-03-01"], ["Rows", "40"]]), max_size=3
    ),
    footers=st.lists(st.sampled_from([["Source: our shop"], [], ["{} rows"], ["```"]]), max_size=2),
    flags=st.fixed_dictionaries(dict.fromkeys(["named", "units", "total", "padded", "gap"], st.booleans())),
)
def test_the_table_is_found_whatever_surrounds_it(
    tmp_path_factory, seed, size, kinds, separator, titles, footers, flags
):
    rng = random.Random(seed)
    makers = {
        "whole": lambda: str(rng.randrange(1000)),
        "money": lambda: f"${rng.uniform(0, 5000):,.2f}",
        "word": lambda: rng.choice(["north", "south", "far east"]),
        "date": lambda: f"2024-03-{rng.randint(10, 28)}",
    }
    kinds = ["word", "whole", "whole", *kinds]
    header = [f"{kind} {letter}" for kind, letter in zip(kinds, "abcdefghi", strict=False)]
    rows = [[makers[kind]() for kind in kinds] for _ in range(size)]
    lines = titles + [header] * flags["named"]
    lines += [["(kg)" if kind == "whole" else "" for kind in kinds]] * (flags["named"] and flags["units"])
    lines += rows[:4] + [[]] * flags["gap"] + rows[4:]
    lines += [["Total", *(sum(int(row[j]) for row in rows) for j in (1, 2))]] * flags["total"]
    lines += [[cell.format(size) for cell in footer] for footer in footers]
    if flags["padded"]:
        lines = [line + [""] * (len(kinds) - len(line)) for line in lines]
    table = read(tmp_path_factory.getbasetemp(), as_csv(lines, separator))
    assert table.cells.to_numpy().tolist() == rows
    assert table.header == (header if flags["named"] else [f"column {j + 1}" for j in range(len(kinds))])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("first_line", ["", "sep=;\r\n"])
def test_encodings_and_sep_lines_give_the_same_cells(tmp_path, encoding, first_line):
    table = read(tmp_path, (first_line + as_csv([HEADER, *ROWS], ";")).encode(encoding))
    assert (table.header, table.cells.to_numpy().tolist(), table.separator) == (HEADER, ROWS, ";")


@pytest.mark.parametrize(
    "row",
    [
        ["Ann Lee", "", ""],
        ["Studio 54 Ltd", "", ""],
        ["", "31", ""],
        ["Bob", "unknown", "?"],
        ["Bob", "old", "5"],
        ["Bob", "refused", "refused"],
        ["---", "3", "4"],
    ],
)
@pytest.mark.parametrize("place", [0, 5, 12])
def test_a_customer_with_gaps_is_kept_wherever_it_stands(tmp_path, row, place):
    rows = [*ROWS[:place], row, *ROWS[place:]]
    assert read(tmp_path, as_csv([HEADER, *rows])).cells.to_numpy().tolist() == rows


def test_repeated_headers_subtotals_and_unlabelled_totals_are_skipped_and_noted(tmp_path):
    total = ["", "", str(sum(int(row[2]) for row in ROWS))]
    table = read(
        tmp_path,
        as_csv(
            [
                HEADER,
                *ROWS[:6],
                ["Subtotal", "", sum(int(row[2]) for row in ROWS[:6])],
                HEADER,
                *ROWS[6:],
                total,
            ]
        ),
    )
    assert table.cells.to_numpy().tolist() == ROWS
    assert "Skipped 3 rows" in table.notes[0]


@pytest.mark.parametrize("header", [["name", "2023", "2024"], ["0", "1", "2"], ["", "age", "age"]])
def test_odd_headers_are_headers(tmp_path, header):
    table = read(tmp_path, as_csv([header, *ROWS]))
    assert (table.header, len(table.cells), table.cells.columns.is_unique) == (header, 12, True)


@pytest.mark.parametrize(
    "title",
    ["Customers, north region, spring", "Report: spend,By: sales,Draft", "Shop,Export,2024-03-01", "A,A,A"],
)
def test_a_title_as_wide_as_the_table_is_not_its_header(tmp_path, title):
    table = read(tmp_path, f"{title}\r\n{as_csv([HEADER, *ROWS])}")
    assert (table.header, table.cells.to_numpy().tolist()) == (HEADER, ROWS)


def test_a_header_keeps_its_place_above_a_row_that_explains_it(tmp_path):
    assert read(tmp_path, as_csv([HEADER, ["Who?", "How old?", "How much?"], *ROWS])).header == HEADER


@pytest.mark.parametrize("name", ["customers.xls", "customers.ods"])
def test_older_and_open_workbooks_are_read(tmp_path, name):
    whole = (Path(__file__).parent / "files" / name).read_bytes()
    table = read(tmp_path, whole, name)
    assert (table.sheet, table.header, len(table.cells)) == ("Data", [*HEADER, "joined"], 12)
    assert table.cells.iloc[1].tolist() == ["José 1", "27", "137.5", "2024-03-02"]
    for length in range(300, len(whole) // 2, 300):
        with pytest.raises(TableError, match="damaged"):
            read(tmp_path, whole[:length], name)


@pytest.mark.parametrize("town", ["Logroño", "Tromsø"])
def test_a_guessed_encoding_is_noted_with_every_letter_as_it_was_read(tmp_path, town):
    rows = [["Málaga", i] for i in range(30)] + [[town, 7]]
    table = read(tmp_path, as_csv([["town", "n"], *rows]).encode("cp1252"))
    letters = {letter for letter in "".join(table.cells["town"]) if not letter.isascii()}
    assert len(letters) == 2 and f" {' '.join(sorted(letters))} " in table.notes[0]


def test_a_nul_after_a_text_is_kept(tmp_path):
    rows = [*ROWS, ["Ann\0", "30", "100"]]
    assert read(tmp_path, as_csv([HEADER, *rows])).cells.to_numpy().tolist() == rows


def test_a_table_of_words_has_a_header_only_if_its_first_row_is_new(tmp_path):
    rows = [["red", "big"], ["blue", "small"]] * 4
    assert len(read(tmp_path, as_csv(rows)).cells) == 8
    assert len(read(tmp_path, as_csv([["colour", "size"], *rows])).cells) == 8
    assert len(read(tmp_path, as_csv([["red", "small"], *rows]), header=1).cells) == 8


def test_a_cover_sheet_is_passed_over_unless_named(tmp_path):
    book = workbook(About=[["a", "b"], [1, 2], [3, 4]], Data=[HEADER, *ROWS])
    assert read(tmp_path, book, "in.xlsx").cells.to_numpy().tolist() == ROWS
    assert read(tmp_path, book, "in.xlsx", sheet="About").cells["b"].tolist() == ["2", "4"]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("in.csv", b"", {}, "empty"),
        ("in.csv", b"\n \n", {}, "empty"),
        ("in.csv", b"\xef\xbb\xbf", {}, "empty"),
        ("in.csv", bytes(range(256)) * 9, {}, "binary"),
        ("in.csv", "a,b,c\nx,1,2,50\ny,3,4,05\nz,5,6,10\n", {}, "row 2 has 4 cells"),
        ("in.csv", "spend\n1,5\n2,25\n7,5\n", {}, "decimal commas"),
        ("in.csv", "a,b\n", {}, "no rows"),
        ("in.csv", 'a,b\n1,2\n3,"4\n5,6\n', {}, "line 3 has a stray quotation mark"),
        ("in.csv", "a,b\n1,2\n3,4,5\n5,6\n7,8\n", {}, "row 3 has 3 cells"),
        ("in.csv", b"a,b\n\xe9,2\n3,4\n", {"encoding": "utf-8"}, "--encoding"),
        ("in.csv", "a,b\n1,2\n3,4\n", {"encoding": "klingon"}, "no encoding"),
        ("in.xlsx", workbook(Data=[HEADER, *ROWS])[:900], {}, "damaged"),
        ("in.xlsx", workbook(Data=[]), {}, "empty"),
        ("in.xlsx", workbook(Data=[HEADER, *ROWS]), {"sheet": "Other"}, "--sheet can be 'Data'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_the_cause(tmp_path, name, content, options, cause):
    with pytest.raises(TableError, match=rf"\ACannot read {name}: .*{cause}.*\Z"):
        read(tmp_path, content, name, **options)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(TableError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


def test_sizes_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10_000)
    with pytest.raises(TableError, match="10,000 bytes"):
        read(tmp_path, "1,2\n" * 3000)
    with zipfile.ZipFile(tmp_path / "in.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 100_000)
    with pytest.raises(TableError, match="once unpacked"):
        read_table(tmp_path / "in.xlsx")


def test_one_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(TableError, match="cells"):
        read_table(tmp_path / "in.xlsx")
