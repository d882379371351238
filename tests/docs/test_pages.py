"""The manual's code runs. A page's blocks run in order, in one namespace and one scratch directory.

* A `python` block must not raise. A `pycon` block (>>>) must also print what it shows.
* In a `sh`, `bash` or `console` block, each `twinclust ...` line must exit with 0. Other lines are not run.
* `<!-- file: NAME -->` on the line above a block saves it as NAME, for later blocks to use.
* `<!-- not run: WHY -->` on the line above a block leaves it out.
"""

import doctest
import pkgutil
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.docs.manual import PAGES, blocks
from twinclust import reference

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
COMMAND = re.compile(r"^(?:\$ )?(?:\S*/)?twinclust (.*)", re.M)


def run_session(block, page, namespace):
    session = doctest.DocTestParser().get_doctest(block.code, {}, page.name, str(page), block.line)
    session.globs, report = namespace, []
    outcome = doctest.DocTestRunner(optionflags=FLAGS).run(session, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)


def run_commands(block):
    for line in COMMAND.findall(block.code.replace("\\\n", " ")):
        result = CliRunner().invoke(import_module("twinclust.cli").main, shlex.split(line, comments=True))
        assert result.exit_code == 0, f"twinclust {line}\n{result.output}{result.exception!r}"


def run_page(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block.mark.startswith("not run:"):
            continue
        if block.mark.startswith("file: "):
            Path(block.mark.removeprefix("file: ")).write_text(block.code, encoding="utf-8")
        elif block.language == "pycon" or block.code.startswith(">>>"):
            run_session(block, page, namespace)
        elif block.language in ("python", "py"):
            exec(compile("\n" * block.line + block.code, page, "exec"), namespace)
        elif block.language in ("sh", "bash", "shell", "console"):
            run_commands(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, scratch):
    run_page(page)


@pytest.mark.parametrize(
    "block", ["```python\nassert 1 == 2\n```", "```pycon\n>>> 1\n2\n```", "- a\n  ```py\n  assert 0\n  ```"]
)
def test_a_wrong_block_fails_unless_it_is_marked(block, scratch):
    page = scratch / "page.md"
    page.write_text(block)
    with pytest.raises(AssertionError):
        run_page(page)
    page.write_text(block.replace("```", "<!-- not run: wrong -->\n```", 1))
    run_page(page)


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(reference.__path__)])
def test_the_references_docstrings_print_what_they_show(name):
    assert not doctest.testmod(import_module(f"twinclust.reference.{name}"), optionflags=FLAGS).failed
