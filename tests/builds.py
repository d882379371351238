"""A fixture for the tests that compile a learner's file."""

import pytest


@pytest.fixture(autouse=True)
def kept_builds(request, monkeypatch):
    """Keep the builds with pytest's own cache: out of the user's, and there for the next run."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(request.config.cache.mkdir("builds")))
