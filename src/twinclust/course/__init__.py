"""A course of exercises, from the textbook's loop to a fast kernel. Its command is `twinclust learn`.

exercises.toml lists them. Their solutions are in solutions/ and rungs/, and import nothing of twinclust.
"""

from twinclust.course.exercises import Exercise, all_exercises, find_exercise
from twinclust.course.grading import grade
from twinclust.course.marking import mark
from twinclust.course.race import race_rungs
from twinclust.course.workspace import Workspace

__all__ = ["Exercise", "Workspace", "all_exercises", "find_exercise", "grade", "mark", "race_rungs"]
