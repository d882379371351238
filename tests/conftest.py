import os
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "agg"  # no test opens a window

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Tests that need it skip where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the shared data is absent")
    return folder


@pytest.fixture(params=["reference", "fast"])
def backend(request):
    """Each backend's name in turn."""
    return request.param


@pytest.fixture
def twin(backend):
    """Each backend's module in turn."""
    return import_module(f"twinclust.{backend}")
