import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.tables.test_model import STORED
from tests.tables.test_reading import as_csv, workbook
from tests.tables.test_segmenter import KINDS, THREE
from twinclust.cli import main
from twinclust.tables import read_table
from twinclust.tables.progress import step
from twinclust.tables.samples import sample_orders

HEADER, ROWS = list(THREE), THREE.astype(str).to_numpy().tolist()
LABELS = [str(kind + 1) for kind in KINDS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(as_csv([HEADER, *ROWS]), newline="")


def run(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, (result.output, result.exception)
    assert not result.stderr
    return result.stdout


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_with_no_options_the_table_and_the_report_are_written_beside_the_input_and_alike_each_time():
    assert "3 segments in 120 rows of in.csv" in run("cluster", "in.csv")
    written = files()
    assert set(written) == {"in.csv", "in_segments.csv", "in_segments.html"}
    header, *rows = csv.reader(io.StringIO(written["in_segments.csv"].decode()))
    assert header == [*HEADER, "segment", "segment_name", "outlier"]
    assert [row[:5] for row in rows] == ROWS and [row[5] for row in rows] == LABELS
    run("cluster", "in.csv")
    assert files() == written


def test_with_no_file_the_sample_is_called_a_sample():
    assert "generated sample" in run("cluster")
    assert "generated sample" in Path("twinclust_sample_segments.html").read_text(encoding="utf-8")


def test_assigning_the_original_file_gives_the_original_table_and_shows_how_shares_move():
    run("cluster", "in.csv", "--model", "model.json", "--use", "income, visits", "--use", "plan")
    assert run("assign", "model.json", "in.csv").count("+0.0") == 3
    assert files()["in_assigned.csv"] == files()["in_segments.csv"]
    Path("next.csv").write_text(as_csv([row[::-1] for row in [HEADER, *ROWS[40:]]], ";"), newline="")
    assert "50.0%   25.0%   -25.0" in run("assign", "model.json", "next.csv")


def test_an_untidy_european_file_gives_the_same_segments_in_its_own_form():
    rows = [[f"{row[0]} €".replace(".", ","), row[1].replace(".", ","), *row[2:]] for row in ROWS]
    lines = [["Kundenübersicht März"], [], HEADER, *rows[:9], [], *rows[9:]]
    Path("in.csv").write_bytes(as_csv(lines, ";").encode("cp1252"))
    assert "Skipped 1 row above the data" in run("cluster", "in.csv")
    _, *written = csv.reader(io.StringIO(files()["in_segments.csv"].decode("cp1252")), delimiter=";")
    assert [row[:5] for row in written] == rows and [row[5] for row in written] == LABELS


def test_a_workbook_comes_back_as_a_workbook():
    Path("in.xlsx").write_bytes(workbook(Other=[["a", "b"]] * 20, Data=[HEADER, *THREE.to_numpy().tolist()]))
    run("cluster", "in.xlsx", "--sheet", "Data", "--header", "1")
    assert read_table("in_segments.xlsx").cells["segment"].tolist() == LABELS


def test_names_made_from_users_text_are_no_formulas_and_no_terminal_codes():
    Path("in.csv").write_text(as_csv([["=1+1\x1b[2J"], *([row[2]] for row in ROWS)]), newline="")
    assert "\x1b[2" not in CliRunner().invoke(main, ["cluster", "in.csv"], color=True).stdout
    cells = [cell for row in csv.reader(io.StringIO(files()["in_segments.csv"].decode())) for cell in row]
    assert sum(cell.startswith("'=") for cell in cells) == 121


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", "cluster bad.csv", "empty"),
        (bytes(range(256)) * 9, "cluster bad.csv", "binary"),
        (b"a,b\n1,2\n", "cluster bad.csv", "at least 4 rows, and the table has 1"),
        (b"PK\x03\x04 and no more", "cluster bad.csv", "workbook"),
        (b"a;b\n1.234;5\n2.345;6\n9.345;7\n4.100;9\n", "cluster bad.csv", "--decimal"),
        (b"", "cluster absent.csv", "No such file"),
        (b"", "cluster in.csv --ignore wage", "no column 'wage'"),
        (b"", "cluster in.csv -o out/", "names a folder"),
        (b"", "cluster in.csv -o in.csv", "over the input"),
        (b"", "cluster in.csv --report ./in.csv", "end in .html"),
        (b"", "cluster in.csv --model bad.csv", "end in .json"),
        (b"", "cluster in.csv -o out.parquet", "written as .csv"),
        (b"", "assign stored.json in.csv -o out.xls", "written as .csv"),
        (b"", "cluster in.csv -o same --model same", "a file of their own"),
        (b"", "cluster in.csv --report nowhere/report.html", "Cannot write nowhere/report.html"),
        (b"", "cluster in.csv -o nowhere/out.csv --report report.html", "Cannot write nowhere/out.csv"),
        (b"", "cluster in.csv --algorithm dbscan --model model.json", "hold your rows"),
        (b"", "cluster in.csv -k 30 --model model.json", "Will not save"),
        (b"income,plan\n1,a\n2,b\n", "assign stored.json bad.csv", "no column 'visits'"),
        (b"{", "assign bad.csv in.csv", "damaged"),
        (b"", "assign stored.json in.csv -o stored.json", "written as .csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_gets_one_line_and_changes_no_file(content, arguments, cause):
    Path("bad.csv").write_bytes(content)
    Path("stored.json").write_bytes(STORED.read_bytes())
    before = files()
    result = CliRunner().invoke(main, arguments.split())
    assert (result.exit_code, type(result.exception), result.output.count("\n")) == (1, SystemExit, 1)
    assert cause in result.stderr and files() == before


@pytest.mark.parametrize("name", ["in_segments.csv", "in_segments.html", "model.json"])
def test_a_file_that_is_not_ours_is_replaced_only_by_force(name):
    Path(name).write_text("{}")
    before = files()
    assert "--force" in CliRunner().invoke(main, ["cluster", "in.csv", "--model", "model.json"]).stderr
    assert files() == before
    run("cluster", "in.csv", "--model", "model.json", "--force")
    assert files()[name] != before[name]


@pytest.mark.parametrize("names", [["Thrifty, Rich,Keen"], ["Thrifty", "Rich", "Keen"], ["2=Rich,3=Keen"]])
def test_the_users_names_reach_the_table_the_report_and_next_month(names):
    run("cluster", "in.csv", "--model", "model.json", *(f"--names={name}" for name in names))
    assert "Keen" in run("assign", "model.json", "in.csv", "--report", "changes.html")
    assert all(b"Rich" in content for name, content in files().items() if name != "in.csv")


def test_orders_give_one_row_a_customer_and_next_month_shows_who_moved():
    orders = sample_orders(120)
    orders.to_csv("orders.csv", index=False)
    assert "in 120 customers" in run("cluster", "orders.csv", "--model", "model.json")
    assert len(read_table("orders_segments.csv").cells) == 120
    said = run(
        "assign", "model.json", "orders.csv", "--previous", "orders_segments.csv", "--report", "a.html"
    )
    assert "120 stayed in their segment and 0 moved" in said and "drifted" not in said
    cells = read_table("orders_assigned.csv").cells
    assert cells["previous_segment"].equals(cells["segment"])
    assert f"in {len(orders):,} rows" in run("cluster", "orders.csv", "--per", "row")


def test_progress_is_shown_only_on_request(capsys):
    for shown in (False, True):
        with step("Reading", shown):
            pass
        assert ("Reading" in capsys.readouterr().err) == shown


def test_a_page_that_the_user_did_not_name_is_not_written_over():
    Path("index.html").write_text("<h1>Our shop</h1>")
    before = files()
    assert "not twinclust's own" in CliRunner().invoke(main, ["cluster", "in.csv", "-o", "index.csv"]).stderr
    assert files() == before


def test_ctrl_c_leaves_the_earlier_files_and_no_others(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    Path("in_segments.csv").write_text("earlier,segment,segment_name,outlier\n")
    before = files()
    monkeypatch.setattr("twinclust.tables.io.writing._fields", interrupt)
    result = CliRunner().invoke(main, ["cluster", "in.csv", "--model", "model.json"])
    assert (result.exit_code, result.stderr.strip(), files()) == (1, "Aborted!", before)
