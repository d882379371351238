"""`make test-oldest` pins whatever pyproject.toml bounds from below."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_lower_bound_becomes_a_pin():
    text = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    pinned = runpy.run_path(str(ROOT / "tools" / "lower_bounds.py"))["pins"](text)
    declared = re.findall(r'"([A-Za-z][^"=]*)>=([\d.]+)', text)
    assert len(declared) > 15
    assert sorted(pin.partition(",<")[0] for pin in pinned) == sorted(map("==".join, declared))
