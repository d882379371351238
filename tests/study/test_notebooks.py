"""What every result can do in a notebook, and what works with no compiler."""

import shutil
import subprocess
import sys

import pytest

from tests.study.learners import NEAREST
from twinclust import study
from twinclust.study.sources.files import PACKAGE, Source
from twinclust.study.sources.reading import readings
from twinclust.study.sources.showing import Sources

TINY = {"rows": 12, "columns": 2, "k": 2, "repeats": 1}
RESULTS = {
    "compare": lambda: study.compare("lloyd", "dbscan", **TINY),
    "race": lambda: study.compare("lloyd", **TINY).races[0],
    "check": lambda: study.check("inertia", lambda a, b: ((a[:, None] - b) ** 2).sum(2).min(1).sum(), **TINY),
    "profile": lambda: study.profile("cut_tree", **TINY),
    "show": lambda: Sources("ward", readings("ward")),
    "trace": lambda: study.trace("kmeans", rows=12),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_a_short_repr_a_form_in_html_and_a_frame(name):
    found = RESULTS[name]()
    assert len(repr(found)) < 160 and "\n" not in repr(found)
    assert any(tag in found._repr_html_() for tag in ("<table>", "<iframe"))
    assert len(found.to_frame()) > 1


def test_a_plot_with_no_path_appears_inline():
    assert RESULTS["compare"]().plot()._repr_png_().startswith(b"\x89PNG")


def test_a_missing_pandas_is_named_in_one_line(monkeypatch):
    found = RESULTS["race"]()
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"^to_frame\(\) needs pandas: pip install 'twinclust\[learn\]'$"):
        found.to_frame()


WITHOUT_A_COMPILER = """
from twinclust import study
tiny = {"rows": 12, "columns": 2, "k": 2, "repeats": 1}
study.show("ward", "ward.html")
study.trace("em", "em.html", rows=12)
checked = study.check("nearest_centres", "mine.py:nearest", **tiny)
checked.report("check.html")
print(checked, study.profile("nearest_centres", "mine.py:nearest", **tiny))
study.compare("lloyd")
"""


def test_with_no_compiler_all_but_the_fast_twin_works(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "twinclust", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    shutil.copytree(Source("cext/").path, tmp_path / "twinclust/cext", dirs_exist_ok=True)
    (tmp_path / "mine.py").write_text(NEAREST)
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_COMPILER], cwd=tmp_path, capture_output=True, text=True
    )
    assert "verdict: identical" in done.stdout and "Python object" in done.stdout, done.stderr
    assert "not compiled" in done.stdout and "make build" in done.stderr.splitlines()[-1]
