from tests.builds import kept_builds  # noqa: F401
from tests.study.conftest import run  # noqa: F401
