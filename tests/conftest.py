from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Tests that need it skip where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the shared data is absent")
    return folder
