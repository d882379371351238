"""The installed source files, and which others each one can see."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from posixpath import dirname, normpath, splitext

from twinclust.study.sources.colouring import Line, coloured
from twinclust.study.sources.definitions import Definition, definitions

PACKAGE = Path(__file__).resolve().parents[2]
IMPORT = re.compile(r"^\s*from twinclust\.([\w.]+) c?import (\([^)]*\)|.*)", re.MULTILINE)
HEADER = re.compile(r'^(?:cdef extern from|#include) "(.+?)"', re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """One file, named as in the repository: "reference/kmeans.py", "cext/simd/vector.h"."""

    name: str

    @property
    def path(self) -> Path:
        # A wheel has cext/ inside the package; a checkout has it beside src/.
        in_checkout = self.name.startswith("cext/") and not (PACKAGE / "cext").is_dir()
        return (PACKAGE.parents[1] if in_checkout else PACKAGE) / self.name

    @property
    def folder(self) -> str:
        return dirname(self.name)

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def lines(self) -> list[Line]:
        return coloured(self.text, self.path.suffix)

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions(self.lines, self.name)

    @property
    def summary(self) -> str:
        """The first sentence of the file's opening comment, if it has one."""
        if self.path.suffix == ".pxd" and self.path.with_suffix(".pyx").is_file():
            return f"What other modules may use of {self.path.stem}.pyx."
        opening = re.match(r'(?:"""|/\* |# |// )(.*?)(?:\.\s|\.?"""|\.? \*/|\n\n)', self.text, re.DOTALL)
        sentence = re.sub(r"\s*\n[ *#]*", " ", opening[1]) if opening else ""
        return f"{sentence}." if sentence and not sentence.endswith("?") else sentence

    @cached_property
    def imports(self) -> dict[str, tuple[str, str]]:
        """For each name that the module imports from twinclust, the stem of its home and its name there."""
        found = {}
        for part in module(splitext(self.name)[0]):
            for home, names in IMPORT.findall(part.text):
                for name, alias in re.findall(r"(\w+)(?: as (\w+))?", re.sub(r"#.*", "", names)):
                    found[alias or name] = home.replace(".", "/"), name
        return found


@cache
def source(name: str) -> Source:
    """The one `Source` of that name, so that no file is read twice."""
    return Source(name)


@cache
def module(stem: str) -> list[Source]:
    """The files that make one module, definitions ahead of declarations."""
    files = (source(stem + suffix) for suffix in (".py", ".pyx", ".pxd", ".c", ".h"))
    return [file for file in files if file.path.is_file()]


def modules_in(folder: str) -> list[str]:
    """The names of a folder's Python modules."""
    return sorted(path.stem for path in (PACKAGE / folder).glob("*.py") if path.stem != "__init__")


def headers_named(file: Source) -> Iterator[Source]:
    for name in HEADER.findall(file.text):
        places = source(f"cext/{name}"), source(normpath(f"{file.folder}/{name}"))
        yield from [place for place in places if place.path.is_file()][:1]


@cache
def c_files(stem: str) -> list[Source]:
    """The C that a module declares or includes, the nearest first. A header brings the .c of its name."""
    headers = [header for file in module(stem) for header in headers_named(file)]
    for header in headers:  # the list grows as it is read
        headers += [other for other in headers_named(header) if other not in headers]
    return [file for header in dict.fromkeys(headers) for file in module(splitext(header.name)[0])]
