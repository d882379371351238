"""Self-contained HTML pages. Each template here extends base.html, and every value is escaped."""

from base64 import b64encode
from functools import cache
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from twinclust.files import write_text

PAGE_ENDINGS = (".html", ".htm")


def as_page_path(path: str | PathLike[str]) -> Path:
    """Refuse any other ending, so that a slip cannot put a page in place of code or data."""
    if Path(path).suffix.lower() not in PAGE_ENDINGS:
        raise ValueError(f"a page's name must end in .html, unlike {Path(path).name}")
    return Path(path)


def data_url(content: bytes, media_type: str) -> str:
    """A picture as an address that holds it, so that the page needs no other file."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"


@cache
def environment() -> Environment:
    return Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, /, **values: Any) -> str:
    """Fill a template of this folder."""
    return environment().get_template(template).render(values)


def write_page(path: str | PathLike[str], page: str, force: bool = False) -> None:
    write_text(as_page_path(path), page, force=force)


def framed(page: str, title: str, height: int) -> str:
    """A whole page as a fragment for a notebook. In a frame, its styles and scripts stay its own."""
    looks = f"width: 100%; height: {height}px; border: 1px solid #8884; border-radius: .4rem"
    return f'<iframe title="{escape(title)}" style="{looks}" srcdoc="{escape(page)}"></iframe>'
