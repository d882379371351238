"""Mark a class: each student's folder, on every exercise."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from os.path import commonpath
from pathlib import Path
from typing import Any

from tqdm import tqdm

from twinclust.course.exercises import exercises_of
from twinclust.course.marking import Marks, mark, model
from twinclust.files import FilePath, write_text
from twinclust.study.results import Result, Table

COLUMNS = ["student", "exercise", "week", "rule", "points", "out_of", "remark"]
# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass(frozen=True, repr=False)
class Grades(Result):
    """Each student's marks. An exercise is worth one point, shared equally among its marks."""

    students: dict[str, list[Marks]]

    def summary(self) -> str:
        return f"{len(self.students)} students"

    def blocks(self) -> list[Any]:
        exercises = [marks.exercise for marks in next(iter(self.students.values()))]
        weeks = sorted({each.week for each in exercises})
        rows = [["student", *(f"week {week}" for week in weeks), "passed", f"points of {len(exercises)}"]]
        for student, marks in self.students.items():
            by_week = [sum(each.score for each in marks if each.exercise.week == week) for week in weeks]
            passed = str(sum(each.passed for each in marks))
            rows.append([student, *(f"{points:.2f}" for points in by_week), passed, f"{sum(by_week):.2f}"])
        return [Table(rows)]

    def rows(self) -> list[dict[str, Any]]:
        marked = ((student, each) for student, marks in self.students.items() for each in marks)
        return [{"student": student} | row for student, marks in marked for row in marks.rows()]

    def to_csv(self, path: FilePath, force: bool = False) -> None:
        """A row for each student, exercise and rule."""
        table = io.StringIO()
        csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [COLUMNS, *([cell(row[name]) for name in COLUMNS] for row in self.rows())]
        )
        write_text(path, "\N{BYTE ORDER MARK}" + table.getvalue(), force=force, is_ours=is_gradebook)


def cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value


def is_gradebook(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return next(csv.reader([file.readline(200)])) == COLUMNS


def grade(
    folders: Iterable[FilePath], weeks: Sequence[int] = (), timed: bool = True, progress: bool = False
) -> Grades:
    """Run each folder's files afresh, whatever its own record says. A student is named by the folder."""
    paths = list(dict.fromkeys(Path(folder).resolve() for folder in folders))
    if absent := [path for path in paths if not path.is_dir()]:
        raise ValueError(f"there is no folder {absent[0]}")
    exercises, root = exercises_of(weeks), commonpath([path.parent for path in paths])
    for exercise in exercises:
        if any((path / exercise.file).is_file() for path in paths):
            model(exercise)  # if this machine has no compiler, that must not cost a student the marks
    students: dict[str, list[Marks]] = {}
    for path, exercise in tqdm(
        list(product(paths, exercises)), leave=False, disable=None if progress else True
    ):
        students.setdefault(str(path.relative_to(root)), []).append(
            mark(exercise, path / exercise.file, timed)
        )
    return Grades(students)
