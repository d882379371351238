"""Tools for studying the pairs. Each is also a command of `twinclust`."""

from twinclust.study.pair import Pair, Size
from twinclust.study.pairs import all_pairs, find_pair

__all__ = [
    "Pair",
    "Size",
    "all_pairs",
    "find_pair",
]
