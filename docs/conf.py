"""Sphinx's settings. tools/manual.py gathers the pages and runs it."""

import re
from typing import Any

project = html_title = "twinclust"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_extra_path, exclude_patterns = ["extra"], ["extra"]
html_static_path, html_css_files = ["site.css"], ["site.css"]
html_show_copyright = html_copy_source = False
highlight_language = "text"
suppress_warnings = ["misc.highlighting_failure"]  # Pygments does not know all of Cython
myst_heading_anchors, myst_enable_extensions = 4, ["html_image"]

default_role = "literal"
autodoc_default_options = {"members": True, "inherited-members": "tuple, object", "member-order": "bysource"}
autodoc_typehints = "none"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

# The notebook is kept without its outputs, so it is run for the site.
nb_execution_mode, nb_execution_timeout = "force", 300
nb_execution_in_temp = nb_execution_raise_on_error = True

# Code, which is left as it is; or what reStructuredText would read as a link or as emphasis.
MARKUP = re.compile(r"`[^`]*`|(?P<sign>(?<=\w)(?<!\\)_\b|(?<![\\*])\*(?![\s*])|\|)")


def as_plain_text(app: Any, what: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """The docstrings are written for `help()`, where `labels_` and |x| mean just that."""
    for place, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[place] = MARKUP.sub(lambda found: f"\\{found[0]}" if found["sign"] else found[0], line)


def is_borrowed(app: Any, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """What scikit-learn adds to every estimator is in its own manual."""
    return skip or not str(getattr(getattr(member, "fget", member), "__module__", "")).startswith("twinclust")


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", as_plain_text, priority=600)  # after napoleon
    app.connect("autodoc-skip-member", is_borrowed, priority=400)
