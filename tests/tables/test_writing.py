import csv
import datetime

import numpy as np
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from twinclust.files import WriteError
from twinclust.tables import TableError, read_table, write_table


def table_of(folder, text, encoding="utf-8"):
    (folder / "in.csv").write_bytes(text.encode(encoding))
    return read_table(folder / "in.csv", encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_cells_are_written_as_they_were_read(tmp_path, encoding):
    lines = ["id; 城市 ;spend", '007;"a;""b""\nc";1.234,50 ', "008;北京;n/a", "010;;-3"]
    table = table_of(tmp_path, "\r\n".join(lines), encoding)
    write_table(table, {"segment": np.array([2, 1, 1])}, tmp_path / "out.csv")
    expected = "".join(f"{line};{label}\r\n" for line, label in zip(lines, ["segment", 2, 1, 1], strict=True))
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_formulas_are_disarmed_but_negative_and_phone_numbers_are_not(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1"]
    harmless = ["-5", "-1.5e-3", "-$4", "+44 (20) 7946-0000", "-", "a=b", "a;=b"]
    table = table_of(tmp_path, "=note,n\n" + "".join(f"{cell},1\n" for cell in formulas + harmless))
    write_table(table, {"name": ["=x"] * 13}, tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert [row[0] for row in rows] == ["'" + cell for cell in formulas] + harmless
    assert (header[0], rows[0][2]) == ("'=note", "'=x")


def test_a_workbook_keeps_its_numbers_dates_and_text(tmp_path):
    rows = [
        ["007", 1.234, datetime.date(2024, 3, 1), "=1+1"],
        ["008", 5, datetime.date(2024, 3, 2), "<r>&</r>"],
    ]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", {"default_date_format": "d/m/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["id", "spend", "day", "note"])
        for i, row in enumerate(rows, 2):
            sheet.write_row(i, 1, row[:3])
        sheet.write_string("E3", "=1+1")
        sheet.write_rich_string("E4", "<", "r>", "&</r>")
    write_table(read_table(tmp_path / "in.xlsx"), {"segment": np.array([1, 2])}, tmp_path / "out.xlsx")
    written = (
        CalamineWorkbook.from_path(tmp_path / "out.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert written == [["id", "spend", "day", "note", "segment"], [*rows[0], 1], [*rows[1], 2]]


def test_an_existing_column_keeps_its_name(tmp_path):
    table = table_of(tmp_path, "Segment,n\na,1\nb,2\n")
    assert write_table(table, {"segment": [1, 2]}, tmp_path / "out.csv") == ["segment_2"]


def test_the_input_is_never_overwritten_under_any_name(tmp_path):
    table = table_of(tmp_path, "a,b\n1,2\n3,4\n")
    (tmp_path / "link.csv").symlink_to(table.path)
    for name in ("in.csv", "link.csv"):
        with pytest.raises(WriteError, match="over the input"):
            write_table(table, {"segment": [1, 2]}, tmp_path / name)
    assert table.path.read_text() == "a,b\n1,2\n3,4\n"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    table = table_of(tmp_path, "a,b\n1,2\n3,4\n", "cp1252")
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(TableError, match="cp1252"):
        write_table(table, {"name": ["a", "北"]}, tmp_path / "out.csv", force=True)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
