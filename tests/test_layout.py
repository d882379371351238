"""Imports point one way, and each backend loads no more than it promises."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import twinclust

PACKAGE = Path(twinclust.__file__).parent

# A part may import only those on lower levels.
LEVELS = [
    {"files"},
    {"contract", "pages"},
    {"reference", "fast"},
    {"distributed"},
    {"models"},
    {"scores"},
    {"plots"},
    {"selection"},
    {"tables"},
    {"study"},
    {"cli"},
    {"__main__"},
]
LEVEL = {part: level for level, parts in enumerate(LEVELS) for part in parts}


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_imports_point_down(part):
    sources = [path for path in (PACKAGE / part).rglob("*") if path.suffix in (".py", ".pyx", ".pxd")]
    for source in sources:
        text = source.read_text(encoding="utf-8")
        found = re.findall(r"^\s*(?:from|c?import) twinclust(?:\.| import )(\w+)", text, re.MULTILINE)
        assert not {other for other in found if other != part and LEVEL.get(other, -1) >= LEVEL[part]}, source


def third_party_modules(statement, *flags, cwd=None):
    script = f"import sys; before = set(sys.modules); {statement}; print(*set(sys.modules) - before)"
    done = subprocess.run([sys.executable, *flags, "-c", script], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    packages = {name.split(".")[0] for name in done.stdout.split()} - sys.stdlib_module_names
    return {name for name in packages if "cython" not in name}


@pytest.fixture
def uncompiled(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "twinclust", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    return tmp_path


def test_the_reference_needs_no_compiler_and_no_other_package(uncompiled):
    assert third_party_modules("import twinclust.reference", "-S", cwd=uncompiled) == {"twinclust"}


def test_the_fast_twin_loads_only_numpy():
    assert third_party_modules("import twinclust.fast") == {"twinclust", "numpy"}


def test_a_missing_extension_says_how_to_build_it(uncompiled):
    with pytest.raises(AssertionError, match=r"ImportError: .*make build"):
        third_party_modules("import twinclust.fast", cwd=uncompiled)
