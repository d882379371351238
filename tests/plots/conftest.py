import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def no_figures():
    """Start and end with no figure open."""
    plt.close("all")
    yield
    plt.close("all")
