"""`twinclust show`."""

import re
from html import unescape
from pathlib import Path

import pytest
from click.testing import CliRunner

from twinclust import study
from twinclust.cli import main
from twinclust.study.pairs import main_pairs
from twinclust.study.sources.calls import linked
from twinclust.study.sources.colouring import coloured
from twinclust.study.sources.definitions import definitions
from twinclust.study.sources.files import PACKAGE, source
from twinclust.study.sources.reading import readings
from twinclust.study.sources.showing import Sources


def text_of(name, width=200):
    return Sources(name, readings(name)).text(width)


@pytest.mark.parametrize("pair", study.all_pairs(), ids=lambda pair: pair.name)
def test_each_pair_opens_on_its_function_beside_its_twin(pair):
    first = readings(pair.name)[0].matches[0]
    assert first.reference.name == first.fast.name == pair.name


def test_ward_shows_its_formula_and_not_single_linkages_tree():
    [reading] = readings("ward")
    code = [line for each in reading.matches if each.reference for line in each.reference.lines]
    assert any('"ward"' in line.text or "def ward" in line.text for line in code)
    assert len(code) < 300 and not any(line.text.startswith(("import ", "from ")) for line in code)
    assert "spanning_tree" not in [each.name for each in reading.matches]


def test_what_only_the_distances_call_is_folded_away():
    files = {each.file for pair in main_pairs() for each in readings(pair.name)[0].definitions()}
    assert "reference/optics.py" in files and not files & {"reference/sparse.py", "reference/sparse_space.py"}


def test_no_line_of_any_source_is_lost_or_shown_twice():
    for path in PACKAGE.glob("[rf]*/*.py*"):
        file = source(path.relative_to(PACKAGE).as_posix())
        shown = [line.text for each in file.definitions for line in linked(each)[0] if line.text]
        assert shown == [line for line in file.text.splitlines() if line], file


@pytest.mark.parametrize(
    ("file", "text", "names"),
    [
        (
            "a.py",
            "import x\nTOP = 1\n@cache\ndef f(\n    a,\n):\n    pass\nclass C:\n    def m(self): ...\n",
            "TOP f C C.m",
        ),
        (
            "a.pyx",
            "cdef inline double* f(int a) noexcept nogil:\n    pass\ncdef class C:\n    cdef int n\n",
            "f C",
        ),
        (
            "a.h",
            "#define N 4\ntypedef struct {\n    int a;\n} Box;\nstatic void *f(int a) {\n#define M\n}\n",
            "N Box f",
        ),
    ],
)
def test_each_language_is_cut_into_its_definitions(file, text, names):
    found = definitions(coloured(text, Path(file).suffix), file)
    assert [each.name for each in found if each.name] == names.split()


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_text_fits_its_width(width):
    assert max(map(len, text_of("seeding", width).splitlines())) == width


def test_the_command_and_the_function_print_the_same_with_no_colour_in_a_pipe(run, capsys):
    study.show("lloyd", width=200)
    text = capsys.readouterr().out
    assert run("show lloyd --width 200").output.strip() == text.strip()
    assert re.search(r"def lloyd\(.* [=│] .*def lloyd\(", text) and "\x1b" not in text


@pytest.mark.parametrize("name", ["", "kmeans"])
def test_on_the_page_calls_are_links_down_to_the_kernels_and_none_is_broken(run, name):
    assert run(f"show {name} --html page.html").exit_code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    names, links = re.findall(r' id="(.+?)"', page), re.findall(r'href="#(.+?)"', page)
    assert set(links) <= set(names) and len(set(names)) == len(names)
    assert not re.search(r'(?:src|href)="(?!#|data:)', page) and "<details open" not in page
    assert re.search(r'<a href="#reference/\w+\.py:\d+">squared_distance</a>', page)
    assert any(re.match(r"cext/.*\.c:", link) for link in links)
    file, kernel = re.search(
        r'<details id="(cext/[^"]*\.c)">.*?</summary>(.*?)</details>', page, re.DOTALL
    ).groups()
    assert unescape(re.sub("<.*?>", "", kernel)).split() == source(file).text.split()


def test_a_page_never_takes_the_place_of_a_source_file(tmp_path):
    (mine := tmp_path / "mine.py").write_text("kept")
    with pytest.raises(ValueError, match="must end in"):
        study.show("lloyd", html=mine)
    assert mine.read_text() == "kept"


def test_piped_text_is_whole_whatever_the_code_page():
    done = CliRunner(charset="cp1252").invoke(main, "show kmeans --width 200", catch_exceptions=False)
    assert not text_of("kmeans").isascii()
    assert done.stdout_bytes.decode().split() == text_of("kmeans").split()
