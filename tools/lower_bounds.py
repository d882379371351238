"""Print every lower bound in pyproject.toml as an exact pin, one a line: the build's and the extras' too."""

import sys
import tomllib
from pathlib import Path


def pins(pyproject: str) -> list[str]:
    """`numpy>=1.26` becomes `numpy==1.26`, which is 1.26.0. An upper bound or a marker stays as it is."""
    declared = tomllib.loads(pyproject)
    project = declared["project"]
    groups = declared["build-system"]["requires"], project["dependencies"]
    requirements = [each for group in (*groups, *project["optional-dependencies"].values()) for each in group]
    return [each.replace(">=", "==", 1) for each in requirements if ">=" in each.partition(";")[0]]


if __name__ == "__main__":
    print(*pins(Path(sys.argv[1]).read_text(encoding="utf-8")), sep="\n")
