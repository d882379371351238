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
    {"course"},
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


FAST, CEXT = PACKAGE / "fast", Path(__file__).parents[1] / "cext"
ENGINE = {folder.name for folder in (FAST / "engine").iterdir()} | {"simd"}


def sources_in(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".py", ".pyx", ".pxd", ".c", ".h")]


def folders_used(source):
    """The folders of fast/ that a file imports or cimports, and of cext/ that it includes."""
    text = source.read_text(encoding="utf-8")
    modules = re.findall(r"^\s*(?:from|c?import) twinclust\.fast\b\.?([\w.]*)", text, re.MULTILINE)
    headers = re.findall(r'^(?:#include|cdef extern from) "(\w+)/', text, re.MULTILINE)
    return {name.split(".")[1] if "." in name else "a twin" for name in modules} | set(headers)


@pytest.mark.parametrize(
    "folder", [*FAST.glob("[ae]*/[a-z]*/"), *CEXT.glob("*/")], ids=lambda path: path.name
)
def test_below_the_twins_a_folder_uses_only_itself_and_the_engine(folder):
    for source in sources_in(folder):
        assert folders_used(source) <= ENGINE | {folder.name}, source
    assert len({source.stem for source in sources_in(folder)} - {"__init__"}) <= 15


def test_every_reference_file_has_a_fast_twin_of_its_name():
    references = {path.stem for path in (PACKAGE / "reference").glob("[a-z]*.py")}
    references.remove("metric_formulas")  # its twin is cext/metric/metric.h
    assert {path.stem for path in FAST.glob("*.pyx")} == references


def test_the_twins_are_ordinary_cython():
    for source in FAST.glob("*.p[xy][dx]"):
        assert not re.findall(r"void ?\*|data_ptr|cdef extern", source.read_text(encoding="utf-8")), source


def third_party_modules(statement, *flags, cwd=None):
    script = f"import sys; before = set(sys.modules); {statement}; print(*set(sys.modules) - before)"
    done = subprocess.run([sys.executable, *flags, "-c", script], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    packages = {name.split(".")[0] for name in done.stdout.split()} - sys.stdlib_module_names
    return {name for name in packages if not name.lstrip("_").startswith("cy")}  # Cython's own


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
