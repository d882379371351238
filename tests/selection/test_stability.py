import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering

from twinclust import KMeans
from twinclust.selection.stability import agreements, stability

RNG = np.random.default_rng(0)
THREE_GROUPS = np.vstack([RNG.normal(centre, 0.3, (30, 2)) for centre in [(0, 0), (9, 0), (4, 8)]])
BALL = RNG.normal(size=(200, 8))


def test_real_groups_always_come_back_and_cuts_through_a_ball_do_not():
    assert stability(KMeans(3), THREE_GROUPS, random_state=0) == 1
    assert stability(KMeans(4), BALL, random_state=0) < 0.6


def test_a_seed_gives_the_same_scores_on_both_backends_and_for_any_kind_of_table():
    expected = agreements(KMeans(4), THREE_GROUPS, repeats=3, random_state=1)
    assert len(expected) == 3 and min(expected) < 1
    assert agreements(KMeans(4, backend="reference"), THREE_GROUPS, repeats=3, random_state=1) == expected
    for table in (THREE_GROUPS.tolist(), pd.DataFrame(THREE_GROUPS, index=range(90, 0, -1))):
        assert agreements(KMeans(4), table, repeats=3, random_state=1) == expected


def test_any_estimator_serves_and_is_left_unfitted():
    estimator = AgglomerativeClustering(3)
    assert stability(estimator, THREE_GROUPS, repeats=2) == 1
    assert not hasattr(estimator, "labels_")


def test_no_repeats_is_refused():
    with pytest.raises(ValueError, match="repeats"):
        stability(KMeans(2), BALL, repeats=0)
