"""The manual reaches every page and every public name, and its links lead somewhere."""

import re
from importlib import import_module

import pytest

from tests.docs.manual import PAGES, ROOT


@pytest.mark.parametrize("module", ["", ".reference", ".fast", ".plots", ".study"])
def test_the_api_page_lists_every_public_name(module):
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in import_module(f"twinclust{module}").__all__ if f"`{name}`" not in text] == []


def test_the_readme_links_to_every_page():
    text = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
