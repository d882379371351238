"""The installed source files: which make a pair, which it builds on, and their lines as coloured spans."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

from twinclust.study.pairs import features, find_pair

PACKAGE = Path(__file__).resolve().parents[2]
LANGUAGES = {".py": "python", ".pyx": "cython", ".pxd": "cython", ".h": "c", ".c": "c"}
KINDS = {
    Token.Comment.Preproc: "keyword",
    Token.Comment: "comment",
    Token.String.Doc: "comment",
    Token.String: "literal",
    Token.Number: "literal",
    Token.Keyword.Type: "type",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
}

IMPORT = re.compile(r"^from twinclust\.([\w.]+) c?import (\([^)]*\)|.*)", re.MULTILINE)
EXTERN = re.compile(r'^cdef extern from "(.+?)".*\n((?:(?: .*)?\n)*)', re.MULTILINE)
INCLUDE = re.compile(r'^#include "(.+?)"', re.MULTILINE)


class Span(NamedTuple):
    kind: str  # a value of KINDS, or "" for plain text
    text: str


@cache
def kind_of(token: _TokenType) -> str:
    return next((kind for family, kind in KINDS.items() if token in family), "")


@dataclass(frozen=True)
class Source:
    """One file, named as in the repository: "reference/kmeans.py", "cext/screen/nearest_centre.c"."""

    name: str

    @property
    def path(self) -> Path:
        # A wheel has cext/ inside the package; a checkout has it beside src/.
        in_checkout = self.name.startswith("cext/") and not (PACKAGE / "cext").is_dir()
        return (PACKAGE.parents[1] if in_checkout else PACKAGE) / self.name

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @property
    def summary(self) -> str:
        """The first sentence of the file's opening comment, if it has one."""
        if self.path.suffix == ".pxd" and self.path.with_suffix(".pyx").is_file():
            return f"What other modules may use of {self.path.stem}.pyx."
        opening = re.match(r'(?:"""|/\* |# |// )(.*?)(?:\.\s|\.?"""|\.? \*/|\n\n)', self.text, re.DOTALL)
        sentence = re.sub(r"\s*\n[ *#]*", " ", opening[1]) if opening else ""
        return f"{sentence}." if sentence and not sentence.endswith("?") else sentence

    @cached_property
    def lines(self) -> list[list[Span]]:
        lexer = get_lexer_by_name(LANGUAGES[self.path.suffix], stripnl=False)
        lines: list[list[Span]] = [[]]
        for kind, tokens in groupby(lexer.get_tokens(self.text), key=lambda token: kind_of(token[0])):
            first, *others = "".join(text for _, text in tokens).split("\n")
            lines[-1].append(Span(kind, first))
            lines += [[Span(kind, text)] for text in others]
        return [[span for span in line if span.text] for line in lines[:-1]]


def existing(stem: str, suffixes: str) -> list[Source]:
    return [source for suffix in suffixes.split() if (source := Source(stem + suffix)).path.is_file()]


def sources_in(folder: str) -> list[Source]:
    """A folder's source files, each declaration (.h, .pxd) ahead of its definitions."""
    paths = [path for path in Source(f"{folder}/").path.iterdir() if path.suffix in LANGUAGES]
    paths.sort(key=lambda path: (path.stem, path.suffix not in (".h", ".pxd")))
    return [Source(f"{folder}/{path.name}") for path in paths if path.stem != "__init__"]


def twinned_modules(algorithm: str | None = None) -> list[str]:
    """The modules with two twins: all of them, or those that hold a feature, a pair or have that name."""
    homes = {
        feature: [pair.twin("reference").__module__.rpartition(".")[2] for pair in pairs]
        for feature, pairs in features().items()
    }
    stems = [source.path.stem for source in sources_in("reference")]
    known = [module for modules in homes.values() for module in modules] + stems
    if algorithm is None:
        chosen = known
    elif algorithm in homes:
        chosen = homes[algorithm]
    elif algorithm in stems:
        chosen = [algorithm]
    else:
        chosen = [find_pair(algorithm).twin("reference").__module__.rpartition(".")[2]]
    return [module for module in dict.fromkeys(chosen) if existing(f"fast/{module}", ".pyx")]


@cache
def used_by(source: Source) -> list[Source]:
    """The files that this one names. Of a .pxd's C headers, only those whose declarations it imports."""
    headers = INCLUDE.findall(source.text)
    used = existing(source.name.removesuffix(".pyx"), ".pxd")
    if source.path.suffix == ".pyx" or existing(source.name.removesuffix(".pxd"), ".pyx"):
        headers += [header for header, _ in EXTERN.findall(source.text)]
    for module, names in IMPORT.findall(source.text):
        stem, wanted = module.replace(".", "/"), set(re.findall(r"\w+", names))
        for place in [stem, *(f"{stem}/{name}" for name in sorted(wanted))]:
            used += existing(place, ".py .pxd .pyx")
        for declarations in existing(stem, ".pxd"):
            headers += declaring_headers(declarations, wanted)
    return used + [file for header in headers for file in existing(f"cext/{Path(header).stem}", ".h .c")]


def declaring_headers(declarations: Source, names: set[str]) -> list[str]:
    """For each name, the header of the first `cdef extern` block to mention it."""
    blocks = [(header, re.findall(r"\w+", block)) for header, block in EXTERN.findall(declarations.text)]
    firsts = (next((header for header, words in blocks if name in words), None) for name in sorted(names))
    return [header for header in firsts if header]


def reached_from(*starts: Source) -> set[Source]:
    """Every file that these use, directly or through others."""
    reached, waiting = set(starts), list(starts)
    while waiting:
        fresh = set(used_by(waiting.pop())) - reached
        reached |= fresh
        waiting += fresh
    return reached
