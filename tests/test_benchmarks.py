"""The benchmark harness runs, and reports honestly. Nothing here depends on how long anything takes."""

import sys

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import page, report, results, runner
from benchmarks.__main__ import main
from benchmarks.race import OURS, discover
from benchmarks.races._kmeans import inertia
from benchmarks.results import Result, Timing

TOY_RACES = """
import os
import numpy as np
from benchmarks.race import OURS, Answer, Race

def ours(points):
    assert "OPENBLAS_CORETYPE" not in os.environ
    return lambda: Answer(points.sum() * np.ones(5_000_000)[0], 7)

def missing(points):
    import a_peer_that_is_not_installed

def broken(points):
    raise RuntimeError("no luck")

contenders = {OURS: ours, "missing": missing, "broken": broken}
idle = {OURS: ours, "idle": lambda points: lambda: Answer(0)}
RACES = [
    Race("idle", lambda: {"points": np.arange(4)}, idle, lambda total, points: total),
    Race("sum", lambda: {"points": np.arange(4)}, contenders, lambda total, points: total / len(points)),
    Race("absent", lambda: {"points": np.loadtxt("no such file")}, contenders, float),
]
"""


@pytest.fixture
def toys(tmp_path, monkeypatch):
    (tmp_path / "toy_races").mkdir()
    (tmp_path / "toy_races" / "__init__.py").touch()
    (tmp_path / "toy_races" / "toys.py").write_text(TOY_RACES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Haswell")
    yield discover("toy_races")
    del sys.modules["toy_races"], sys.modules["toy_races.toys"]


def made_up(name, **seconds):
    return Result(name, 2.0, {who: Timing(time, 1, 1.0, 1.0, None) for who, time in seconds.items()})


def test_every_contender_is_measured_or_shown_as_failed(toys):
    result = runner.run(toys["sum"], budget=0.01, package="toy_races")
    ours = result.timings[OURS]
    assert (ours.quality, ours.iterations) == (1.5, 7)
    assert ours.megabytes is None or 30 < ours.megabytes < 60
    assert result.failures["missing"].startswith("missing")
    assert result.failures["broken"] == "crashed: RuntimeError: no luck"
    assert "no luck" in report.as_text(result)
    assert "no peer timed" in report.as_text(result)


def test_contenders_are_judged_on_equally_many_runs(toys):
    timings = runner.run(toys["idle"], budget=0.02, package="toy_races").timings
    assert timings["idle"].runs == timings[OURS].runs >= 1


def test_the_page_leaves_unlike_work_out_of_the_headline():
    races = [
        made_up("a/1", twinclust=1, peer=8),
        made_up("a/2", twinclust=1, peer=2),
        made_up("b/1", twinclust=1, peer=99),
    ]
    races[2].aside = "it samples"
    blank = "".join(
        f"<!-- generated: {name} -->\n<!-- end -->" for name in ("headline", "shortfalls", "aside")
    )
    text = page.with_figures(blank, races)
    assert "Over 2 races, twinclust is **4.0×**" in text
    assert "| a/2 | 1.00 s | peer | 2.00× |" in text and "a/1" not in text and "it samples" in text


def test_a_race_without_its_data_is_shown_as_skipped(toys):
    assert "skipped" in report.as_text(runner.run(toys["absent"], package="toy_races"))


def test_ratios_are_against_the_fastest_peer():
    races = [made_up("a", twinclust=1, slow=90, quick=9), made_up("b", twinclust=1, quick=1)]
    assert [race.ratio for race in races] == [9, 1]
    assert "SHORT" in report.as_text(races[1])
    summary = report.summary([*races, made_up("alone", twinclust=1)])
    assert "3.00x" in summary and "1 of 2" in summary


def test_saved_results_merge_by_name_and_print_without_running(tmp_path):
    path = tmp_path / "results.json"
    latest = [made_up("a", twinclust=1, peer=4), made_up("b", twinclust=1)]
    for result in [made_up("a", twinclust=1, old=2), *latest, Result("b", 2.0, skipped="no data")]:
        results.save(result, path)
    assert list(results.load(path).values()) == latest
    printed = CliRunner().invoke(main, ["--load", str(path)]).stdout
    assert "a: 4.00x peer" in printed


def test_filters_pick_races_and_a_mistyped_one_is_refused():
    listed = CliRunner().invoke(main, ["--list", "lloyd/"]).stdout.splitlines()
    assert listed and all(line.startswith("lloyd/") and OURS in line for line in listed)
    assert "No race has 'loid'" in CliRunner().invoke(main, ["lloyd", "loid"]).stderr


def test_inertia_is_measured_from_the_nearest_centre():
    assert inertia([[0.0], [10.0]], np.array([[1.0], [8.0], [13.0]])) == 1 + 4 + 9
