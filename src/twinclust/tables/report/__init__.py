"""The two pages: the segments of a table, and what has changed in a later one. Templates are in `pages`."""

import re
from typing import Any

from markupsafe import Markup

from twinclust.pages import render
from twinclust.tables.wording import counted, listed, percent, rate


def render_report(template: str, **values: Any) -> str:
    return render(
        template, counted=counted, listed=listed, percent=percent, rate=rate, breakable=_breakable, **values
    )


def _breakable(name: str) -> Markup:
    """A name, escaped, that may wrap between the words of NumWebVisits or WEB_VISITS."""
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", name))
