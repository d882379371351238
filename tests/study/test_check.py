"""`twinclust compare --with`: a learner's own version."""

import json
from pathlib import Path

import numpy as np
import pytest

from twinclust import study
from twinclust.study import checking
from twinclust.study.pair import Size

TINY = {"rows": 12, "columns": 3, "k": 2, "repeats": 1}
NEAREST = """
def nearest(rows, middles):
    print("chatter")
    rows.append(rows.pop())  # only a list can do this
    squares = [[sum((x - y) * (x - y) for x, y in zip(a, b)) for b in middles] for a in rows]
    return [row.index(min(row)) for row in squares]
"""


@pytest.fixture(autouse=True)
def few_seeds(monkeypatch):
    monkeypatch.setattr(checking, "SEEDS", range(1))


def squares(points, centres):
    return ((points[:, None] - centres) ** 2).sum(axis=2)


@pytest.mark.parametrize("pair", study.all_pairs(), ids=lambda pair: pair.name)
def test_the_reference_as_a_learners_version_is_identical(pair, monkeypatch):
    monkeypatch.setattr(checking, "SIZES", [Size(5, 2, 2)])
    found = study.check(pair.name, pair.twin("reference"), **TINY)
    assert (found.verdict, found.example) == ("identical", None)
    assert len(found.trials) > 1 and found.timing.runs == 1


def test_a_plain_python_file_gets_lists_and_its_prints_stay_out_of_the_json(run):
    Path("mine.py").write_text(NEAREST)
    result = run("compare nearest_centres --with mine.py:nearest --rows 12 --repeats 1 --json")
    yours = json.loads(result.stdout)["yours"]
    assert (result.exit_code, yours["given"]) == (0, "lists")
    assert yours["verdict"] != "wrong"


def test_a_wrong_version_exits_with_1_and_shows_a_small_input(run):
    Path("mine.py").write_text(NEAREST.replace("min(row)", "max(row)"))
    result = run("compare nearest_centres --with mine.py:nearest --rows 12 --repeats 1")
    assert result.exit_code == 1
    assert "n = 3, d = 1, k = 2" in result.stdout and "points = [[" in result.stdout
    assert "result[0] is 1, where the reference has 0" in result.stdout


def test_another_order_of_addition_is_right_up_to_rounding():
    found = study.check("centre_distances", lambda a, b: np.sqrt(squares(a[:, ::-1], b[:, ::-1])), **TINY)
    assert found.verdict == "right up to rounding"
    assert "where the reference has" in found.example.difference


def test_float32_is_not_mere_rounding():
    found = study.check("centre_distances", lambda a, b: np.sqrt(squares(a, b)).astype("f4"), **TINY)
    assert found.verdict == "wrong"


def test_a_tie_given_to_the_last_centre_is_wrong(monkeypatch):
    monkeypatch.setattr(checking, "SEEDS", range(3))
    found = study.check("nearest_centres", lambda a, b: len(b) - 1 - squares(a, b[::-1]).argmin(1), **TINY)
    assert (found.verdict, found.example.kind) == ("wrong", "lattice")


def test_expanding_the_square_is_caught_on_awkward_inputs_and_still_races():
    found = study.check("nearest_centres", lambda a, b: ((b * b).sum(1) - 2 * a @ b.T).argmin(1), **TINY)
    assert found.verdict == "wrong" and not found.counts()["ordinary"]["wrong"]
    assert found.timing and "right on the small ordinary inputs" in str(found)


def test_leading_fields_alone_are_checked_and_the_input_may_be_overwritten():
    def first_two(points, centres):
        fit = study.find_pair("lloyd").twin("fast")(points, centres)
        points[:] = 0
        return fit[:2]

    found = study.check("lloyd", first_two, **TINY)
    assert (found.verdict, found.unchecked) == ("identical", ["inertia", "iterations"])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: 1 / 0, "raised ZeroDivisionError"),
        (lambda a, b: None, "result is None"),
        (lambda a, b: [0], "a sequence of length 1"),
        (lambda a, b: [float("nan")] * len(a), "is nan"),
        (lambda a, b: pytest.importorskip("pandas").DataFrame(a), "DataFrame"),
    ],
)
def test_an_error_or_a_misshapen_answer_is_wrong_and_does_not_race(function, message, monkeypatch):
    monkeypatch.setattr(checking, "SIZES", checking.SIZES[:1])
    found = study.check("nearest_centres", function, **TINY)
    assert (found.verdict, found.timing) == ("wrong", None)
    assert message in str(found)


def test_a_function_that_never_returns_is_stopped(monkeypatch):
    def forever(points, centres):
        while True:
            pass

    monkeypatch.setattr(checking, "PATIENCE", 0.01)
    [trial] = study.check("nearest_centres", forever, **TINY).trials
    assert "no answer" in trial.difference


@pytest.mark.parametrize(
    ("source", "address", "message"),
    [
        ("", "mine.py", "expected FILE.py:FUNCTION"),
        ("", "absent.py:f", "no file absent.py"),
        ("f = 1", "mine.py:f", "no function called f"),
        ("def f(:", "mine.py:f", "SyntaxError"),
        ("\nimport absent_module", "mine.py:f", "(line 2)"),
        ("raise SystemExit(0)", "mine.py:f", "cannot load"),
        ("def f(only): pass", "mine.py:f", "lloyd(points, centres)"),
    ],
)
def test_a_broken_file_gets_one_line(run, source, address, message):
    Path("mine.py").write_text(source)
    result = run(f"compare lloyd --with {address}")
    assert result.exit_code == 1
    assert message in result.output and len(result.output.splitlines()) == 1


def test_no_tie_excuses_an_answer_of_the_wrong_kind():
    checked = study.check("nearest_centres", lambda points, centres: None, **TINY)
    assert {trial.verdict for trial in checked.trials} == {"wrong"}
