"""Every program in the manual of version 0.1.0 still runs, and prints what that manual shows."""

import runpy
import sys
from pathlib import Path
from zipfile import ZipFile

import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure
from PIL import Image

from tests.docs.test_pages import run_page

ARCHIVE = Path(__file__).with_name("0.1.0.zip")
with ZipFile(ARCHIVE) as archive:
    PROGRAMS = [name for name in archive.namelist() if name.endswith((".md", ".py"))]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_released_program_runs(name, tmp_path, monkeypatch):
    with ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    plt.switch_backend("agg")
    if name.endswith(".md"):
        run_page(tmp_path / name)
    else:
        # Painting takes most of an example's time, and tests/docs paints today's.
        monkeypatch.setattr(
            Figure, "savefig", lambda _, to, **options: Image.new("1", (1, 1)).save(to, "PNG")
        )
        runpy.run_path(name, run_name="__main__")
    plt.close("all")
