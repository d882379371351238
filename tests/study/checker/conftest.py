from tests.builds import kept_builds  # noqa: F401
