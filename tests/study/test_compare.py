"""`twinclust compare`, and what all the commands share."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.test_layout import third_party_modules
from twinclust import fast, reference, study
from twinclust.cli import main
from twinclust.study import comparing, data
from twinclust.study.timing import Timing

TINY = "--rows 20 --columns 3 -k 2 --repeats 1"


def test_help_lists_the_commands_and_loads_only_click():
    assert {"compare", "profile", "show"} <= set(CliRunner().invoke(main, "--help").output.split())
    assert third_party_modules("import twinclust.cli") == {"twinclust", "click"}


def test_every_pair_races_and_is_identical(run):
    report = json.loads(run(f"compare {TINY} --json").stdout)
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
    monkeypatch.setattr(comparing, "all_pairs", lambda: [study.find_pair("nearest_centres")])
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
    monkeypatch.setattr(comparing, "all_pairs", lambda: pairs)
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


def test_rows_are_cut_to_the_time_by_the_textbooks_power(monkeypatch):
    monkeypatch.setattr(data, "timed", lambda _, make: (len(make()["points"]) / 1000, None))
    sample = data.Sample(study.find_pair("nearest_centres"), np.zeros((5000, 1)), 2)
    assert [len(sample.within(seconds, None).rows) for seconds in (1e-9, 2, 9)] == [16, 2000, 5000]


def test_one_stalled_run_moves_neither_the_time_nor_its_spread():
    timing = Timing.of([1.0, 2.0, 2.0, 3.0, 50.0])
    assert (timing.seconds, timing.spread, timing.slowest) == (2.0, 0.5, 50.0)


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
        ("compare --plot absent/p.png", "no folder"),
        ("compare --plot p.csv", "picture"),
        ("profile lloyd --data words.csv --report words.csv", "is the data"),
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
