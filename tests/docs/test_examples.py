"""An example runs on its own, prints something, and saves its figures in the working directory.

`make figures` runs them all in docs/figures.
"""

import runpy
import sys

import pytest

from tests.docs.manual import EXAMPLES, FIGURES, PAGES

PICTURES = (".png", ".gif", ".svg")
LARGEST_FIGURE = 200_000  # bytes


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_prints_and_its_figures_are_in_the_docs(example, scratch, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example.name])
    runpy.run_path(str(scratch / "examples" / example.name), run_name="__main__")
    assert capsys.readouterr().out
    made = {file.name for file in scratch.iterdir() if file.suffix in PICTURES}
    assert made <= {figure.name for figure in FIGURES.iterdir()}, "run `make figures`"


@pytest.mark.parametrize("figure", sorted(FIGURES.iterdir()), ids=lambda figure: figure.name)
def test_a_figure_is_small_and_on_some_page(figure):
    assert figure.stat().st_size <= LARGEST_FIGURE
    assert any(f"figures/{figure.name}" in page.read_text(encoding="utf-8") for page in PAGES)
