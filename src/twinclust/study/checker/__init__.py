"""Check a learner's own version of an algorithm against the reference, rule by rule."""

from twinclust.study.checker.building import BuildError
from twinclust.study.checker.process import Failure
from twinclust.study.checker.submission import Submission

__all__ = ["BuildError", "Failure", "Submission"]
