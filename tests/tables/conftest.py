import pytest

from twinclust.tables import trials


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    """Try 2 to 4 segments with few repeats. A test of the whole search calls `monkeypatch.undo()`."""
    monkeypatch.setattr(trials, "_COUNTS", range(2, 5))
    monkeypatch.setattr(trials, "_REPEATS", 2)
    monkeypatch.setattr(trials, "_MOST_REPEATS", 2)
