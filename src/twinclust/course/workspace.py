"""A student's folder: the starters, and a record of which files have passed."""

import json
from hashlib import sha256
from pathlib import Path

from twinclust.course.exercises import WEEKS, Exercise, all_exercises
from twinclust.course.marking import Marks, mark
from twinclust.course.starters import starter
from twinclust.files import write_text

RECORD = ".twinclust-course.json"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def around(cls, folder: Path) -> "Workspace":
        """The course that this folder is, or is inside."""
        for each in (folder.resolve(), *folder.resolve().parents):
            if (each / RECORD).is_file() or any(
                (each / exercise.file).is_file() for exercise in all_exercises()
            ):
                return cls(each)
        raise ValueError(
            "this folder holds no course: `cd` into one, or make one with `twinclust learn start DIR`"
        )

    def start(self) -> list[Exercise]:
        """Write each starter that is missing, and never over a file."""
        for week in WEEKS:
            (self.folder / f"week{week}").mkdir(parents=True, exist_ok=True)
        missing = [each for each in all_exercises() if not (self.folder / each.file).exists()]
        for exercise in missing:
            write_text(self.folder / exercise.file, starter(exercise))
        self.save(self.record())
        return missing

    def check(self, exercise: Exercise) -> Marks:
        digest, marks = self.digest(exercise), mark(exercise, self.folder / exercise.file)
        self.save(self.record() | {exercise.name: digest if marks.passed else None})
        return marks

    def is_done(self, exercise: Exercise) -> bool:
        """Whether its file has passed, and has not changed since."""
        digest = self.digest(exercise)
        return digest is not None and self.record().get(exercise.name) == digest

    def digest(self, exercise: Exercise) -> str | None:
        path = self.folder / exercise.file
        return sha256(path.read_bytes()).hexdigest() if path.is_file() else None

    def record(self) -> dict[str, str | None]:
        """It only saves time, so one that is missing or spoilt is an empty one."""
        try:
            return dict(json.loads((self.folder / RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def save(self, record: dict[str, str | None]) -> None:
        write_text(self.folder / RECORD, json.dumps(record, indent=1), force=True)
