"""`twinclust compare`, and what all the commands share."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.study.learners import NEAREST
from tests.test_layout import third_party_modules
from twinclust import fast, reference, study
from twinclust.cli import main
from twinclust.study import data
from twinclust.study.pairs import main_pairs
from twinclust.study.racing import comparing
from twinclust.study.racing.contenders import Twin

TINY = "--rows 20 --columns 3 -k 2 --repeats 1"


def test_help_lists_the_commands_and_loads_only_click():
    assert {"compare", "profile", "show"} <= set(CliRunner().invoke(main, "--help").output.split())
    assert third_party_modules("import twinclust.cli") == {"twinclust", "click"}


def test_every_pair_races_and_is_identical(run):
    report = json.loads(run(f"compare --all {TINY} --json").stdout)
    assert [race["algorithm"] for race in report["races"]] == [pair.name for pair in study.all_pairs()]
    assert report["identical"]
    assert {(race["n"], race["d"], race["fast"]["runs"]) for race in report["races"]} == {(20, 3, 1)}


@pytest.mark.parametrize("pair", [pair for pair in study.all_pairs() if pair.clusters], ids=lambda p: p.name)
def test_every_pair_with_clusters_has_a_label_for_each_row_of_the_digits(pair):
    sample = data.digits().sample(pair, pair.small).thinned(40)
    labels, centres = pair.clusters(sample.arguments(), pair.twin("fast")(**sample.arguments()))
    assert np.shape(labels) == (40,)
    assert centres is None or np.shape(centres)[1] == sample.rows.shape[1]


def test_with_no_arguments_it_runs_on_the_digits_and_draws_them(run, monkeypatch):
    monkeypatch.setattr(comparing, "main_pairs", lambda: [study.find_pair("nearest_centres")])
    monkeypatch.setattr(comparing, "ALL_CALLS", 1e-4)
    result = run("compare")
    assert result.exit_code == 0
    assert "on digits" in result.output and "identical: yes" in result.output
    assert "as many rows as the reference has time for" in result.output
    assert Image.open("twinclust-compare.png").format == "PNG"


def test_a_last_bit_of_difference_is_reported_and_fails(run, monkeypatch):
    def off_by_a_bit(points, centres):
        distances = np.array(reference.centre_distances(points, centres))
        distances[3, 1] = np.nextafter(distances[3, 1], np.inf)
        return distances

    monkeypatch.setattr(fast, "centre_distances", off_by_a_bit)
    result = run(f"compare centre_distances {TINY}")
    assert result.exit_code == 1
    assert "result[3][1] is" in result.output and "identical: NO" in result.output
    assert not list(Path().iterdir())


def test_a_pair_that_refuses_the_input_stops_the_race_only_if_it_was_named(monkeypatch):
    pairs = [study.find_pair("lloyd"), study.find_pair("centre_distances")]
    monkeypatch.setattr(comparing, "main_pairs", lambda: pairs)
    vanishing = np.arange(8.0).reshape(4, 2) * 1e-200
    found = study.compare(data=vanishing, repeats=1)
    assert [race.algorithm for race in found.races] == ["centre_distances"]
    assert "lloyd refuses" in found.notes[0]
    with pytest.raises(ValueError, match="lloyd refuses"):
        study.compare("lloyd", "centre_distances", data=vanishing)


def test_a_users_table_gives_its_complete_numeric_rows(run):
    lines = [f"town {i % 3};{i * 7 % 11},5;{'' if i == 4 else f'{i * i % 13},25'}" for i in range(30)]
    Path("towns.csv").write_text("\n".join(["town;area;rent", *lines]))
    report = json.loads(run("compare lloyd --data towns.csv -k 3 --repeats 1 --json --plot p.png").stdout)
    assert [report["races"][0][letter] for letter in "ndk"] == [29, 2, 3]
    assert "'town'" in " ".join(report["notes"]) and "missing value: 1" in " ".join(report["notes"])
    assert Path("p.png").exists()


def test_an_array_file_can_be_thinned_and_narrowed(tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(40)[:, None] * [1, 100, 0])
    [race] = study.compare("lloyd", data=tmp_path / "rows.npy", rows=4, columns=1, repeats=1).races
    assert race.sample.rows.tolist() == [[0], [1000], [2000], [3000]]


def test_a_slow_reference_is_traced_only_on_request(monkeypatch):
    monkeypatch.setattr(comparing, "TRACED_OVERRUN", 0)
    options = {"rows": 100, "columns": 10, "k": 2, "repeats": 1}
    assert "--memory" in str(study.compare("nearest_centres", **options))
    [race] = study.compare("nearest_centres", memory=True, **options).races
    assert race.reference.peak_bytes > 100 * 10 * 24  # a Python float for each value


def test_rows_are_cut_to_the_time_by_the_textbooks_power():
    def clock(sample):
        return len(sample.rows) / 1000

    sample = data.Sample(study.find_pair("nearest_centres"), np.zeros((5000, 1)), 2)
    assert [len(sample.within(seconds, clock).rows) for seconds in (1e-9, 2, 9)] == [16, 2000, 5000]


def test_without_all_only_the_main_algorithms_race():
    found = study.compare(rows=20, columns=3, k=2, repeats=1)
    assert [race.algorithm for race in found.races] == [pair.name for pair in main_pairs()]


def test_a_sweep_races_every_contender_at_every_size_and_writes_each_form(run):
    Path("mine.py").write_text(NEAREST)
    Path("other.py").write_text(NEAREST)
    sizes = "--rows 30,10 --columns 2,3 -k 2 --repeats 2"
    yours = "--with mine.py:nearest --with other.py:nearest --rungs plain,simd"
    result = run(f"compare nearest_centres {sizes} {yours} --json --csv s.csv --plot s.svg --report s.html")
    assert result.exit_code == 0
    races = json.loads(result.stdout)["races"]
    assert [(race["n"], race["d"]) for race in races] == [(10, 2), (30, 2), (10, 3), (30, 3)]
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    names = ["reference", "plain Cython loop", "with SIMD", "fast", "nearest (mine.py)", "nearest (other.py)"]
    assert [row["contender"] for row in rows] == names * 4
    assert {row["answer"] for row in rows} == {"", "identical"}
    assert float(rows[3]["seconds"]) == races[0]["fast"]["seconds"]
    assert "nearest (other.py)" in Path("s.html").read_text(encoding="utf-8") and Path("s.svg").exists()


def test_in_a_sweep_a_slow_contender_sits_out_and_the_rows_are_kept(monkeypatch):
    monkeypatch.setattr(
        Twin, "seconds", lambda twin, sample: len(sample.rows) * (twin.backend == "reference")
    )
    found = study.compare("nearest_centres", rows=[8, 100], k=2, repeats=1)
    assert [(race.size["n"], race.reference is None) for race in found.races] == [(8, False), (100, True)]
    assert "reference sits out n = 100" in str(found)


def test_a_wrong_function_exits_with_1_and_is_not_raced(run):
    Path("mine.py").write_text(NEAREST.replace("min(row)", "max(row)"))
    result = run(f"compare nearest_centres --with mine.py:nearest {TINY} --json")
    yours = json.loads(result.stdout)["yours"]
    assert (result.exit_code, yours["verdict"], yours["timing"]) == (1, "wrong", None)


@pytest.mark.parametrize(
    "option", ["--csv a.csv", "--plot a.png", "--plot a.jpg", "--plot a.pdf", "--report a.html"]
)
def test_only_our_own_output_is_replaced_without_force(run, option):
    line, file = f"compare inertia {TINY} {option}", Path(option.split()[1])
    file.write_text("mine")
    assert "--force" in run(line).output and file.read_text() == "mine"
    assert run(f"{line} --force").exit_code == run(line).exit_code == 0


def test_a_first_run_leaves_another_picture_of_its_name_alone(run, monkeypatch):
    monkeypatch.setattr(comparing, "main_pairs", lambda: [study.find_pair("inertia")])
    monkeypatch.setattr(comparing, "ALL_CALLS", 1e-4)
    Path("twinclust-compare.png").write_text("mine")
    assert "Wrote twinclust-compare-2.png" in run("compare").output
    assert Path("twinclust-compare.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare loyd", "did you mean lloyd"),
        ("profile loyd", "did you mean lloyd"),
        ("show loyd", "did you mean lloyd"),
        ("compare --rows 0", "rows must"),
        ("compare -k 0", "k must"),
        ("compare --repeats 0", "repeats must"),
        ("compare --rows 3 -k 4", "only 3 rows"),
        ("compare --rows 9999999999", "past the limit"),
        ("compare --data absent.csv", "absent.csv"),
        ("compare --data words.csv", "no column of measurements"),
        ("compare --data words.npy", "not a .npy file"),
        ("compare --data nan.npy", "NaN"),
        ("compare --plot absent/p.png", "no such folder"),
        ("compare --plot p.csv", "picture"),
        ("compare lloyd --data words.csv --csv words.csv --force", "over the input"),
        ("compare --csv times.xlsx", "must end in .csv"),
        ("compare --rows 10,0", "rows must"),
        ("compare --rungs warp", "a rung must"),
        ("compare --with f.py:f", "exactly one algorithm"),
        ("show --width 3", "width must"),
    ],
)
def test_bad_input_gets_one_line(run, line, message):
    for name in ("words.csv", "words.npy"):
        Path(name).write_text("a,b\nx,y\nz,w\n")
    np.save("nan.npy", [[1.0], [np.nan]])
    result = run(line)
    assert result.exit_code == 1
    assert message in result.output and len(result.output.splitlines()) == 1


def test_lloyd_on_the_digits_always_has_its_peak(monkeypatch):
    monkeypatch.setattr(comparing, "TRACED_OVERRUN", 0)
    monkeypatch.setattr(comparing, "digits", lambda k: data.Source("digits", np.arange(80.0).reshape(-1, 2)))
    found, [traced] = study.compare("lloyd"), study.compare("lloyd", memory=True).races
    assert 0.5 < found.races[0].reference.peak_bytes / traced.reference.peak_bytes < 2
    assert "one iteration" in str(found)


def test_a_csv_without_the_tables_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.delattr("twinclust.tables", raising=False)
    monkeypatch.setitem(sys.modules, "twinclust.tables", None)
    with pytest.raises(ImportError, match=r"rows.csv needs the tables extra.*make run.*pip install"):
        study.compare("lloyd", data="rows.csv")
