import numpy as np
import pytest
from twinclust.fast.engine.runtime.executor import Executor
from twinclust.fast.engine.spatial.kdtree import Tree

from tests.awkward import MAKERS
from twinclust import fast


def leaves_in_order(points, rows):
    """Split the widest column by rank, filling the left child first."""
    if len(rows) <= 32:
        return rows.tolist()
    half = 32 << (((len(rows) - 1) // 32).bit_length() - 1)
    ranked = rows[np.argsort(points[rows, np.ptp(points[rows], axis=0).argmax()], kind="stable")]
    return leaves_in_order(points, np.sort(ranked[:half])) + leaves_in_order(points, np.sort(ranked[half:]))


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize(("n", "d"), [(1, 1), (33, 2), (64, 1), (700, 3), (4200, 9)])
def test_the_tree_is_the_same_on_every_target_and_thread_count(maker, n, d):
    points = maker(np.random.default_rng(n), n, d)
    expected = leaves_in_order(points, np.arange(n))
    for target in fast.TARGETS:
        for threads in (1, 3):
            with fast.settings(target=target, threads=threads, grain=1):
                assert Tree(Executor(1e9), fast.prepare(points)).order.tolist() == expected
