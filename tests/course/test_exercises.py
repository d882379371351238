"""Every solution passes and every starter fails. Nothing here depends on a clock."""

import re
from dataclasses import replace

import pytest

from twinclust.course import all_exercises, find_exercise, mark, marking, race, speed
from twinclust.course.starters import starter
from twinclust.study.checker.submission import Call
from twinclust.study.pair import Size

each_exercise = pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.name)


@pytest.fixture
def marked(tmp_path):
    def marked(exercise, source, timed=False):
        (tmp_path / exercise.file.name).write_text(source, encoding="utf-8")
        return mark(exercise, tmp_path / exercise.file.name, timed)

    return marked


def solution(name):
    return find_exercise(name).solution_path.read_text(encoding="utf-8")


def lost(marks):
    return [each.rule for each in marks.marks if not each.earned]


def test_there_are_four_weeks_in_order_and_the_first_two_need_no_compiler():
    weeks = [each.week for each in all_exercises()]
    assert len(weeks) >= 20 and weeks == sorted(weeks) and set(weeks) == {1, 2, 3, 4}
    assert {each.file.suffix for each in all_exercises() if each.week <= 2} == {".py"}


@each_exercise
def test_the_solution_passes_and_stands_alone(exercise):
    marks = mark(exercise, exercise.solution_path, timed=False)
    assert marks.passed and len(marks.marks) > 5, str(marks)
    assert "twinclust" not in solution(exercise.name)


@each_exercise
def test_the_starter_runs_and_fails(exercise, marked):
    source = starter(exercise)
    assert source.count("TODO") == len(exercise.blank)
    marks = marked(exercise, source)
    assert marks.score == 0 and marks.details
    assert lost(marks) not in (["runs"], ["own work"], ["returns"]), str(marks)


def test_one_broken_rule_costs_one_mark(marked):
    marks = marked(find_exercise("dbscan"), solution("dbscan").replace("<= eps", "< eps"))
    assert lost(marks) == ["boundary"] and 0.8 < marks.score < 1


def test_a_convention_earns_the_mark_only_where_the_task_allows_it(marked):
    assert lost(marked(find_exercise("refill"), solution("lloyd"))) == ["empty clusters"]


def test_a_fault_is_explained_by_the_task_where_that_departs_from_the_reference(marked):
    source = solution("lloyd").replace("def means(", "def unused(") + (
        "def means(points, labels, centres):\n"
        "    groups = [[x for x, label in zip(points, labels) if label == c] for c in range(len(centres))]\n"
        "    return [[sum(x[c] for x in rows) / len(rows) for c in range(len(points[0]))] for rows in groups]"
    )
    said = str(marked(find_exercise("lloyd"), source))
    assert "ZeroDivisionError" in said and "centre where it is" in said and "farthest" not in said


def test_a_refill_must_not_split_copies(marked):
    source = solution("refill").replace("counts = [label for label, _ in distinct]", "counts = labels")
    assert lost(marked(find_exercise("refill"), source)) == ["empty clusters"]


def test_a_renamed_option_is_pointed_at(marked):
    assert "no `ws`" in str(marked(find_exercise("inertia"), solution("inertia").replace("weights", "ws")))


def test_an_exact_sum_must_not_just_keep_every_term(marked):
    source = solution("exact_sum").replace("two_sum(value, partial)", "value, partial")
    assert lost(marked(find_exercise("exact_sum"), source)) == ["technique"]


def test_a_starter_keeps_each_formula_on_one_line():
    assert "(b − a) / max(a," in starter(find_exercise("silhouette"))


def test_dropping_an_option_or_a_field_drops_no_rule(marked):
    without_option = (
        solution("lloyd").replace(", max_iter: int = 300", "").replace("range(max_iter)", "range(99)")
    )
    assert lost(marked(find_exercise("lloyd"), without_option)) == ["max_iter"]
    labels_alone = solution("lloyd").replace("return centres, labels", "return labels")
    assert lost(marked(find_exercise("lloyd"), labels_alone)) == ["returns"]


@pytest.mark.parametrize(
    ("line", "passes"),
    [("from twinclust import reference", False), ("import os, numpy", False), ("# import numpy", True)],
)
def test_the_plain_weeks_borrow_from_no_library(marked, line, passes):
    assert marked(find_exercise("nearest"), f"{solution('nearest')}\n{line}\n").passed == passes


def test_a_technique_must_be_in_the_code_and_not_in_a_comment(marked):
    exercise = replace(find_exercise("nearest"), uses={"`sorted`": r"sorted\("})
    assert lost(marked(exercise, solution("nearest") + "# sorted(points)")) == ["technique"]


@pytest.mark.parametrize(("seconds", "passes"), [(2.9, True), (3.1, False)])
def test_a_speed_goal_is_a_ratio_to_the_solution(marked, monkeypatch, seconds, passes):
    def clocked(submissions, arguments):
        results = [each.call(arguments).result for each in submissions]
        return [Call(result, time, time) for result, time in zip(results, [seconds * 7, 7], strict=True)]

    monkeypatch.setattr(marking, "best_calls", clocked)
    exercise = replace(find_exercise("numpy"), goal={"within": 3, "size": [50, 2, 3]})
    assert lost(marked(exercise, solution("numpy"), timed=True)) == ["speed"] * (not passes)


def test_speed_does_not_count_with_another_answer_on_the_large_input(marked):
    exercise = replace(find_exercise("numpy"), goal={"within": float("inf"), "size": [500, 2, 9]})
    lazy = solution("numpy").replace("range(max_iter)", "range(max_iter * (len(points) < 400))")
    assert lost(marked(exercise, lazy, timed=True)) == ["speed"]


def test_the_rungs_are_right_and_keep_the_bits_that_they_claim(run, monkeypatch):
    monkeypatch.setattr(speed, "ROUNDS", 1)
    monkeypatch.setattr(race, "SMALL", Size(20, 2, 2))
    monkeypatch.setattr(race, "LARGE", Size(40, 2, 2))
    result = run("learn rungs --explain")
    kept = dict(re.findall(r"^(kmeans_\S+) +yes +(yes|no)", result.output, re.MULTILINE))
    claimed = re.findall(r"^The bits: (\w+)", result.output, re.MULTILINE)
    assert result.exit_code == 0 and len(kept) == 8
    assert [each == "yes" for each in kept.values()] == [each != "lost" for each in claimed]
