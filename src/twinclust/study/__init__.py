"""Tools for studying the pairs. Each is also a command of `twinclust`; `check` is `compare --with`."""

from twinclust.study.pair import Pair, Size
from twinclust.study.pairs import all_pairs, find_pair
from twinclust.study.profiling.profiling import profile
from twinclust.study.racing.comparing import check, compare
from twinclust.study.sources.showing import show
from twinclust.study.tracing.tracing import trace

__all__ = [
    "Pair",
    "Size",
    "all_pairs",
    "check",
    "compare",
    "find_pair",
    "profile",
    "show",
    "trace",
]
