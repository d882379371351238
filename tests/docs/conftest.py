import shutil

import matplotlib.pyplot as plt
import pytest

from tests.docs.manual import ROOT


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory but for a copy of examples/, so that nothing is written to the checkout."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield tmp_path
    plt.close("all")
