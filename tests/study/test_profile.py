"""`twinclust profile`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from twinclust import fast, study
from twinclust.fast.engine.runtime.settings import Settings, current
from twinclust.study import scaling
from twinclust.study.data import Sample, generated
from twinclust.study.hotspots import hotspots
from twinclust.study.ladder import climb, compiled_rungs
from twinclust.study.pair import Size

TINY = "--rows 12 --columns 2 -k 2 --repeats 1"
each_pair = pytest.mark.parametrize("pair", study.all_pairs(), ids=lambda pair: pair.name)


@pytest.fixture(autouse=True)
def short_curves(monkeypatch):
    monkeypatch.setattr(scaling, "values_of", lambda letter, *_: [6, 12] if letter == "n" else [2, 3])


def sample(name, *size):
    return Sample(study.find_pair(name), generated(Size(*size)), size[2])


@each_pair
def test_every_pair_has_a_whole_profile(pair, run):
    found = json.loads(run(f"profile {pair.name} {TINY} --json").stdout)
    assert found["identical"]
    assert sum(spot["share"] for spot in found["hotspots"]) == pytest.approx(1)
    assert [curve["letter"] for curve in found["curves"]][::2] == list(found["textbook"])
    assert all(curve["exponent"] is not None for curve in found["curves"])
    assert len(found["ladders"][0]["rungs"]) == 2 + len(pair.techniques)


@each_pair
def test_the_top_rung_is_the_default_and_each_rung_differs(pair):
    rungs = [Settings(**switches) for _, switches in compiled_rungs(pair)]
    assert len(set(rungs)) == len(rungs)
    assert rungs[-1] == Settings() or not pair.techniques


def test_calls_are_counted_with_comprehensions_inside_their_function(monkeypatch):
    monkeypatch.setattr("twinclust.study.hotspots.MOST_LISTED", 99)
    calls = {spot.function: spot.calls for spot in hotspots(sample("nearest_centres", 30, 2, 4))}
    assert (calls["squared_distance"], calls["nearest"]) == (120, 30)


def test_the_screen_avoids_distances_and_pruning_avoids_estimates():
    plain, simd, screen, pruning, _ = climb(sample("lloyd", 8000, 8, 32), False, repeats=1).rungs
    assert plain.avoided == simd.avoided == 0
    assert screen.avoided > 0.9
    assert pruning.estimated < 0.9 * screen.estimated


def test_a_rung_that_changes_the_result_fails(run, monkeypatch):
    twin = fast.centre_distances

    def careless(**arguments):
        return np.nextafter(twin(**arguments), 9e9) if current().threads is None else twin(**arguments)

    monkeypatch.setattr(fast, "centre_distances", careless)
    result = run(f"profile centre_distances {TINY}")
    assert result.exit_code == 1
    assert "+ threads: result[0][0] is" in result.output and "+ SIMD:" not in result.output


def test_an_exponent_ignores_the_flat_start_of_a_curve():
    assert scaling.fitted_exponent([1, 2, 4, 8, 16], [9, 9, 16, 64, 256]) == pytest.approx(2)
    assert scaling.fitted_exponent([1], [9]) is None


def test_the_fewest_rows_still_give_a_report(tmp_path, monkeypatch):
    monkeypatch.undo()
    found = study.profile("nearest_centres", rows=2, columns=1, repeats=1)
    found.plot(tmp_path / "plot.png")
    assert {curve.letter: curve.values for curve in found.curves} == {
        "n": [2, 4, 8],
        "d": [2, 4, 8, 16],
        "k": [],
    }


def test_the_report_needs_no_other_file_and_keeps_a_files_name_as_text(run):
    np.save("<i>rows.npy", generated(Size(12, 2, 2)))
    assert run("profile kmeans --data '<i>rows.npy' --repeats 1 --report page.html").exit_code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;rows.npy" in page and "<i>rows" not in page
    assert page.count("<img") == 3 and "+ pruning" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
