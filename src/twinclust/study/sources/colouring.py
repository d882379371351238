"""Source text as lines of coloured spans."""

from functools import cache
from itertools import groupby
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

LANGUAGES = {".py": "python", ".pyx": "cython", ".pxd": "cython", ".pxi": "cython", ".h": "c", ".c": "c"}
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


class Span(NamedTuple):
    kind: str  # a value of KINDS, or "" for plain text
    text: str
    link: str = ""  # the definition that it names


class Line(NamedTuple):
    number: int
    spans: list[Span]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def code(self) -> str:
        """The text less its comments and literals."""
        return "".join(span.text for span in self.spans if span.kind not in ("comment", "literal"))

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())


@cache
def kind_of(token: _TokenType) -> str:
    return next((kind for family, kind in KINDS.items() if token in family), "")


def coloured(text: str, suffix: str) -> list[Line]:
    """Every line of a file whose name has that ending."""
    lexer = get_lexer_by_name(LANGUAGES.get(suffix, "python"), stripnl=False)
    lines: list[list[Span]] = [[]]
    for kind, tokens in groupby(lexer.get_tokens(text), key=lambda token: kind_of(token[0])):
        first, *others = "".join(words for _, words in tokens).split("\n")
        lines[-1].append(Span(kind, first))
        lines += [[Span(kind, words)] for words in others]
    return [Line(at, [span for span in spans if span.text]) for at, spans in enumerate(lines[:-1], start=1)]
