"""Judge a function that draws its random numbers in its own way, by how often it gives each answer."""

from collections import Counter
from dataclasses import replace
from random import Random

from twinclust.study.answers import read
from twinclust.study.checker.cases import Case
from twinclust.study.checker.judging import CONVENTION, WRONG, Trial, tidied
from twinclust.study.checker.process import Failure
from twinclust.study.checker.submission import Submission

DRAWS = 600
# A right function is called wrong about this often. The seeds are fixed, so its verdict never changes.
SIGNIFICANCE = 1e-5
# More rows than this have too many answers to count.
MOST_ROWS = 5
OWN_DRAWS = "It uses the random numbers in its own way, but gives each answer as often as the reference does."


def can_be_counted(case: Case) -> bool:
    return "rng" in case.given and 3 < case.size["n"] <= MOST_ROWS


def by_frequency(yours: Submission, case: Case, seconds: float) -> Trial:
    """Pearson's χ² test of whether the two sets of answers could come from one distribution."""
    from scipy.stats import chi2_contingency

    ours, theirs = Counter[str](), Counter[str]()
    for seed in range(DRAWS):
        drawn = replace(case, given=case.given | {"rng": Random(seed)})
        try:
            answer = yours.call(drawn.given, seconds).result
        except Failure as failure:
            return Trial(case.rules[0], drawn, WRONG, str(failure), failure=failure)
        sides = tidied(drawn, drawn.expected, read(drawn.expected, answer))
        for counts, fields in zip((ours, theirs), sides, strict=True):
            counts[", ".join(map(str, fields.values()))] += 1
    answers = sorted(ours | theirs)
    if chi2_contingency([[ours[each], theirs[each]] for each in answers]).pvalue > SIGNIFICANCE:
        return Trial(case.rules[0], case, CONVENTION, convention=OWN_DRAWS)
    worst = max(answers, key=lambda each: (ours[each] - theirs[each]) ** 2 / (ours[each] + theirs[each]))
    counts_text = f"{theirs[worst]} times, where the reference gives it {ours[worst]} times"
    return Trial(case.rules[0], case, WRONG, f"over {DRAWS} seeds it gives {worst:.60} {counts_text}")
