"""`twinclust learn`, as a student and an instructor use it."""

import csv
import shutil
from pathlib import Path

import pytest

from twinclust.course import find_exercise, workspace
from twinclust.course.exercises import exercises_of


def solve(folder, *names):
    for exercise in map(find_exercise, names):
        (folder / exercise.file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(exercise.solution_path, folder / exercise.file)


@pytest.fixture
def course(run, monkeypatch, tmp_path):
    assert run("learn start mine").exit_code == 0
    monkeypatch.chdir("mine")
    return tmp_path / "mine"


def test_check_goes_on_to_the_first_exercise_that_fails(run, course):
    first = run("learn check")
    assert first.exit_code == 1 and "ex01_distances.py" in first.output and "TODO" in first.output
    Path("week1/ex01_distances.py").write_text(run("learn solution").output, encoding="utf-8")
    second = run("learn check")
    assert second.exit_code == 1 and "Passed." in second.output and "1 of 26" in second.output
    assert "Exercise 2" in run("learn hint").output and "done  1 distances" in run("learn list").output


def test_check_exits_with_0_once_all_pass_and_reruns_only_what_changed(run, course, monkeypatch):
    solve(course, *(each.name for each in exercises_of([1])))
    monkeypatch.chdir("week2")
    assert run("learn check --week 1").exit_code == 0
    (course / "week1/ex03_inertia.py").write_text("def inertia(a, b): return 0")
    result = run("learn check --week 1")
    assert result.exit_code == 1 and "Exercise 3" in result.output and "Exercise 1" not in result.output


def test_start_again_restores_a_deleted_file_and_keeps_the_others(run, course):
    Path("week1/ex01_distances.py").write_text("my work")
    Path("week1/ex02_nearest.py").unlink()
    Path(workspace.RECORD).write_text("spoilt")
    assert "kept the 25" in run("learn start .").output
    assert Path("week1/ex01_distances.py").read_text() == "my work" and Path("week1/ex02_nearest.py").exists()


@pytest.mark.parametrize("name", ["dbscan", "9", "09", "week2/ex09_dbscan.py"])
def test_an_exercise_goes_by_its_name_number_or_file(run, name):
    assert "Exercise 9: DBSCAN" in run(f"learn hint {name}").output


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check", "twinclust learn start DIR"),
        ("hint dbscn", "did you mean dbscan"),
        ("grade nobody", "no folder"),
    ],
)
def test_a_mistake_gets_one_line(run, line, words):
    result = run(f"learn {line}")
    assert result.exit_code == 1 and words in result.output and len(result.output.splitlines()) == 1


def test_grade_gives_partial_credit_rule_by_rule_and_outlives_any_student(run, tmp_path):
    for student in ("ada", "=bob", "cy"):
        solve(tmp_path / student, "dbscan")
    file = find_exercise("dbscan").file
    (tmp_path / "=bob" / file).write_text((tmp_path / "ada" / file).read_text().replace("<= eps", "< eps"))
    (tmp_path / "cy" / file).write_text("import os; os.abort()")
    assert run("learn grade ada =bob cy --week 2 --csv marks.csv").exit_code == 0
    with open("marks.csv", encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    points = {
        name: sum(float(row["points"]) for row in rows if row["student"] == name)
        for name in ("ada", "'=bob", "cy")
    }
    lost = [
        row["rule"]
        for row in rows
        if (row["student"], row["exercise"], row["points"]) == ("'=bob", "dbscan", "0.0")
    ]
    assert points["ada"] == pytest.approx(1, abs=1e-4) and 0.8 < points["'=bob"] < 0.95 and points["cy"] == 0
    assert lost == ["boundary"]
    assert sum(float(row["out_of"]) for row in rows) == pytest.approx(3 * len(exercises_of([2])), abs=1e-3)


def test_grade_replaces_only_its_own_table(run):
    Path("ada").mkdir()
    Path("register.csv").write_text("name\nAda\n")
    assert run("learn grade ada --csv register.csv").exit_code == 1
    assert Path("register.csv").read_text() == "name\nAda\n"
    assert [run("learn grade ada --csv marks.csv").exit_code for _ in range(2)] == [0, 0]


def test_a_machine_with_no_compiler_refuses_to_grade_compiled_work(run, tmp_path, monkeypatch):
    from twinclust.course.marking import model

    solve(tmp_path / "ada", "extension")
    model.cache_clear()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-compiler")
    result = run("learn grade ada")
    assert result.exit_code == 1 and "No C compiler" in result.output
