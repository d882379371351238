"""`twinclust profile`."""

import json
import linecache
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.study.learners import NEAREST, UNTYPED_CYTHON
from twinclust import fast, study
from twinclust.fast.engine.runtime.settings import Settings, current
from twinclust.study.data import Sample, generated
from twinclust.study.pair import Size
from twinclust.study.pairs import main_pairs
from twinclust.study.profiling import compiled_lines, growth
from twinclust.study.profiling.hotspots import hotspots
from twinclust.study.profiling.ladder import Ladder, climb
from twinclust.study.racing.contenders import REFERENCE, rungs
from twinclust.study.racing.race import Entry, Race
from twinclust.study.timing import Run, Timing

TINY = "--rows 12 --columns 2 -k 2 --repeats 1"


@pytest.fixture(autouse=True)
def short_curves(monkeypatch):
    monkeypatch.setattr(growth, "POINTS", 2)


def sample(name, *size):
    return Sample(study.find_pair(name), generated(Size(*size)), size[2])


def remarks(listing):
    return {each.line.text.strip(): each.remark for each in listing.lines if each.remark}


@pytest.mark.parametrize("pair", main_pairs(), ids=lambda pair: pair.name)
def test_every_main_algorithm_has_a_whole_profile(pair, run):
    found = json.loads(run(f"profile {pair.name} {TINY} --json").stdout)
    assert found["identical"] and found["lines"]
    assert sum(spot["share"] for spot in found["hotspots"]) == pytest.approx(1)
    assert [curve["letter"] for curve in found["curves"]] == list(found["textbook"]) * 2
    assert all(curve["exponent"] is not None for curve in found["curves"])
    assert len(found["ladders"][0]["rungs"]) == 2 + len(pair.techniques)


@pytest.mark.parametrize("pair", study.all_pairs(), ids=lambda pair: pair.name)
def test_the_top_rung_is_the_default_and_each_rung_differs(pair):
    found = [Settings(**rung.settings) for rung in rungs(pair).values()]
    assert len(set(found)) == len(found)
    assert found[-1] == Settings() or not pair.techniques


def test_calls_are_counted_with_comprehensions_inside_their_function(monkeypatch):
    monkeypatch.setattr("twinclust.study.profiling.hotspots.MOST_LISTED", 99)
    calls = {
        spot.function: spot.calls for spot in REFERENCE.apply(hotspots, sample("nearest_centres", 30, 2, 4))
    }
    assert (calls["squared_distance"], calls["nearest"]) == (120, 30)


def test_the_screen_avoids_distances_and_pruning_avoids_estimates():
    plain, simd, screen, pruning, _ = climb(sample("lloyd", 8000, 8, 32), False, repeats=1).rows()
    assert plain["avoided"] == simd["avoided"] == 0
    assert screen["avoided"] > 0.9
    assert pruning["estimated"] < 0.9 * screen["estimated"]


def test_a_python_function_has_its_inner_loop_pointed_at_and_a_place_on_the_ladder(tmp_path):
    (tmp_path / "mine.py").write_text(NEAREST)
    found = study.profile(
        "nearest_centres", f"{tmp_path}/mine.py:nearest", rows=40, columns=30, k=2, repeats=1
    )
    [inside] = found.yours
    hits = {row["code"].strip(): row["runs"] for row in inside.rows()}
    assert hits["total += (x - y) * (x - y)"] == "2,400"
    [(line, remark)] = remarks(inside.listings[0]).items()
    assert line.startswith(("total +=", "for x, y")) and "Python object" in remark
    assert "nearest" in [row["name"] for row in found.rows()]
    assert "Python object" in found.page()


def test_a_function_from_a_notebooks_cell_has_its_lines_too(monkeypatch):
    cell, namespace = "/kernel/cell.py", {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, cell, (len(NEAREST), None, NEAREST.splitlines(True), cell))
    exec(compile(NEAREST, cell, "exec"), namespace)
    [inside] = study.profile(
        "nearest_centres", namespace["nearest"], rows=12, columns=2, k=2, repeats=1
    ).yours
    assert {listing.title for listing in inside.listings} == {"nearest", "square"}


def test_a_missing_line_profiler_is_named_in_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "line_profiler", None)
    found = study.profile("inertia", rows=12, columns=2, k=2, repeats=1)
    assert found.hotspots and "needs line_profiler: pip install 'twinclust[learn]'" in str(found)


def test_cythons_python_objects_are_pointed_at_only_in_inner_loops(tmp_path):
    (source := tmp_path / "mine.pyx").write_text(UNTYPED_CYTHON)
    subprocess.run([sys.executable, "-m", "cython", "-3", "-a", source], check=True)
    found = remarks(compiled_lines.listing(source, source.with_suffix(".html")))
    assert "No C type: `found`, `best`" in found["if found < best:"]
    assert "indexes a Python object" in found["labels[i] = c"]
    assert "return type" in found["return total"]  # its caller's loops count
    assert "boundscheck=False" in found["total += (a[i, j] - b[c, j]) * (a[i, j] - b[c, j])"]
    assert not any("np." in line for line in found)


def test_a_c_files_python_objects_are_pointed_at_too(tmp_path):
    lines = [
        "static PyObject *f(PyObject *self, PyObject *rows)\n{",
        "    Py_ssize_t n = PyList_Size(rows);",
        "    for (int i = 0; i < n; i++) {",
        "        for (int j = 0; j < n; j++)",
        "            sum += PyFloat_AsDouble(PyList_GetItem(rows, j));",
        "    }\n    return PyFloat_FromDouble(sum);\n}\n",
    ]
    (source := tmp_path / "mine.c").write_text("\n".join(lines))
    assert list(remarks(compiled_lines.listing(source, None))) == [lines[4].strip()]


@pytest.mark.parametrize(("seconds", "place"), [(200, 0), (100, 1), (30, 1), (10.1, 2), (0.5, 3)])
def test_a_function_stands_above_every_rung_that_is_not_clearly_quicker(seconds, place):
    times = {"plain Python": 100, "plain Cython loop": 10, "+ SIMD": 1, "mine": seconds}
    entries = [Entry(name, Timing.of([Run(t, t)] * 3), "", None, name == "mine") for name, t in times.items()]
    assert [each.name for each in Ladder(Race("", {}, entries, None, None)).in_order()].index("mine") == place


def test_a_rung_that_changes_the_result_fails(run, monkeypatch):
    twin = fast.centre_distances

    def careless(**arguments):
        return np.nextafter(twin(**arguments), 9e9) if current().threads is None else twin(**arguments)

    monkeypatch.setattr(fast, "centre_distances", careless)
    result = run(f"profile centre_distances {TINY}")
    assert result.exit_code == 1
    assert "+ threads: result[0][0] is" in result.output and "+ SIMD:" not in result.output


def test_an_exponent_ignores_the_flat_start_of_a_curve():
    assert growth.fit([1, 2, 4, 8, 16], [9, 9, 16, 64, 256], [0] * 5) == pytest.approx((2, 0))
    assert growth.fit([1], [9], [0]) == (None, None)


@pytest.mark.parametrize(
    ("seconds", "spread"), [([1, 2, 82], 0), ([1, 2, 4], 0.3)], ids=["a bend", "scatter"]
)
def test_a_slope_that_cannot_be_trusted_says_so(seconds, spread):
    values, spreads = [1, 2, 4], [spread] * 3
    assert (
        growth.Curve("d", "", {}, values, seconds, spreads, *growth.fit(values, seconds, spreads)).slope[-1]
        == "?"
    )


def test_the_fewest_rows_still_give_a_plot_with_no_two_curves_on_one_panel():
    found = study.profile("nearest_centres", rows=2, columns=1, repeats=1)
    panels = found.plot().draw().axes
    assert len(panels) == len(found.curves) == 6
    assert all(sum(line.get_linestyle() == "-" for line in panel.lines) <= 1 for panel in panels)


def test_the_report_needs_no_other_file_and_keeps_a_files_name_as_text(run):
    np.save("<i>rows.npy", generated(Size(12, 2, 2)))
    assert run("profile kmeans --data '<i>rows.npy' --repeats 1 --report page.html").exit_code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;rows.npy" in page and "<i>rows" not in page
    assert page.count("<img") == 6 and "+ pruning" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
