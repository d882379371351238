"""Check a learner's own version of an algorithm against the reference, rule by rule.

To run it:    submission → signatures, building (→ setup_submission), process (→ child)
To judge it:  examining → cases (→ options), judging, chance, shrinking, report
"""

from twinclust.study.checker.building import BuildError
from twinclust.study.checker.examining import examine
from twinclust.study.checker.judging import CONVENTION, IDENTICAL, ROUNDED, WRONG
from twinclust.study.checker.process import Failure
from twinclust.study.checker.report import Report
from twinclust.study.checker.submission import Submission

__all__ = [
    "CONVENTION",
    "IDENTICAL",
    "ROUNDED",
    "WRONG",
    "BuildError",
    "Failure",
    "Report",
    "Submission",
    "examine",
]
