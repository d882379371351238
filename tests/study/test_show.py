"""`twinclust show`."""

import re
from html import unescape
from pathlib import Path

import pytest

from twinclust import study
from twinclust.study.sources.matching import twins
from twinclust.study.sources.files import Source, twinned_modules
from twinclust.study.sources.showing import side_by_side


@pytest.mark.parametrize("pair", study.all_pairs(), ids=lambda pair: pair.name)
def test_each_pairs_function_stands_beside_its_twin(pair):
    [match, *_] = [
        match
        for module in twinned_modules(pair.name)
        for match in twins(module).matches
        if match.name == pair.name
    ]
    for side in (match.reference, match.fast):
        assert any(f" {pair.name}(" in line.text for line in side)


@pytest.mark.parametrize("module", twinned_modules())
def test_no_line_is_lost_or_shown_twice(module):
    found = twins(module)
    for backend in ("reference", "fast"):
        shown = sorted(line for match in found.matches for line in getattr(match, backend))
        written = getattr(found, backend).text.splitlines()
        assert [line.text for line in shown if line.text] == [line for line in written if line]


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_text_fits_its_width(width):
    assert max(map(len, side_by_side("seeding", width).splitlines())) == width


def test_the_command_and_the_function_print_the_same_with_no_colour_in_a_pipe(run, capsys):
    study.show("lloyd", width=200)
    text = capsys.readouterr().out
    assert run("show lloyd --width 200").output.strip() == text.strip()
    assert re.search(r"def lloyd\(.* = .*def lloyd\(", text) and "\x1b" not in text


def test_the_page_has_every_pair_and_the_kernels_whole_and_no_broken_link(run):
    assert run("show --html page.html").exit_code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    names = re.findall(r' id="(.+?)"', page)
    assert {*twinned_modules(), *re.findall(r'href="#(.+?)"', page)} <= set(names)
    assert not re.search(r'(?:src|href)="(?!#|data:)', page)
    kernel = re.search(r'<pre id="cext/metric/to_centres.c">(.*?)</pre>', page, re.DOTALL)[1]
    assert unescape(re.sub("<.*?>", "", kernel)) == Source("cext/metric/to_centres.c").text


def test_a_page_never_takes_the_place_of_a_source_file(tmp_path):
    (mine := tmp_path / "mine.py").write_text("kept")
    with pytest.raises(ValueError, match="must end in"):
        study.show("lloyd", html=mine)
    assert mine.read_text() == "kept"
