import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from twinclust import fast, plots

X = np.random.default_rng(0).uniform(size=(200, 2))
START = X[:5] / 10


def test_the_panels_run_from_the_start_to_lloyds_result(backend):
    result = fast.lloyd(X, START)
    first, *_, last = used = plots.iterations(X, START, backend=backend)
    assert len({ax.get_title("left") for ax in used}) == 6
    assert np.array_equal(first.collections[1].get_offsets(), START)
    assert np.array_equal(last.collections[1].get_offsets(), result.centres)
    assert last.get_title("left").startswith(f"iteration {result.iterations}, converged")


def test_the_axes_given_are_used_and_a_fit_cut_short_is_not_called_converged():
    _, given = plt.subplots(2, 2)
    used = plots.iterations(X, START, max_iter=2, ax=given)
    assert used == list(given.flat)[:3]
    assert used[-1].get_title("left").startswith("iteration 2:")


def test_the_gif_has_a_frame_for_each_step(tmp_path):
    plots.animate(X, START, tmp_path / "fit.gif", max_iter=2)
    with Image.open(tmp_path / "fit.gif") as gif:
        assert gif.n_frames == 3
    assert not plt.get_fignums()


def test_no_panels_is_refused():
    with pytest.raises(ValueError, match="panels must be"):
        plots.iterations(X, START, panels=0)


def test_without_a_path_the_animation_is_for_a_notebook():
    animation = plots.animate([[0, 0], [1, 1], [5, 5]], [[0, 0], [5, 5]], max_iter=1)
    assert animation.gif.startswith(b"GIF")
    assert animation._repr_html_().startswith('<img src="data:image/gif;base64,R0lG')
