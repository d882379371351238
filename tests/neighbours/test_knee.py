import numpy as np
import pytest

from twinclust.models.knee import knee, sag


def test_the_knee_of_a_hyperbola_is_where_its_slope_is_the_chords():
    x = np.linspace(1, 100, 991)
    assert x[knee(1 / x, x)] == pytest.approx(10)
    assert x[::-1][knee(1 / x[::-1])] == pytest.approx(10)


def test_units_do_not_move_it():
    assert knee(np.array([100, 40, 10, 8, 7, 6]) * 1e-30 + 1e-25, np.arange(6) * 1e9) == 2


def test_positions_count():
    assert (knee([10, 4, 1, 0]), knee([10, 4, 1, 0], [0, 1, 2, 20])) == (1, 2)


@pytest.mark.parametrize("values", [[3], [3, 1], [2, 2, 2], np.arange(50) * 0.1, [0, 9, 10]])
def test_a_curve_that_does_not_sag_gives_its_first_point(values):
    assert knee(values) == 0


def test_the_sag_is_a_share_of_the_height():
    assert sag([8, 0, 0]).tolist() == [0, 0.5, 0]


@pytest.mark.parametrize("curve", [([],), ([1, np.nan],), ([1, 2], [1]), ([1, 2], [2, 1]), ([[1, 2]],)])
def test_bad_curves_are_refused(curve):
    with pytest.raises(ValueError, match="a curve needs"):
        knee(*curve)
