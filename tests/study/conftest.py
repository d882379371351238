import shlex

import pytest
from click.testing import CliRunner

from twinclust.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a `twinclust` command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
