"""The pages of the manual and their fenced blocks."""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
FIGURES = ROOT / "docs" / "figures"

FENCE = re.compile(
    r"^(?: *<!-- (?P<mark>[^\n]*?) -->\n+)? *```(?P<language>[\w-]*)\n(?P<code>.*?)^ *```$", re.M | re.S
)


class Block(NamedTuple):
    language: str
    code: str
    line: int  # how many lines of the page come before the code
    mark: str  # the HTML comment just above the block, which readers do not see


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for found in FENCE.finditer(text):
        line = text.count("\n", 0, found.start("code"))
        yield Block(found["language"], dedent(found["code"]), line, found["mark"] or "")
