"""Cut a file of Python, Cython or C into its definitions. Python's `ast` could read only the first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from twinclust.study.sources.colouring import Line

CLASS = re.compile(r"(?:cdef |ctypedef )?(?:class|struct|enum) (\w+)")
FUNCTION = re.compile(r"\s*(?:def|cp?def) (?:[^=#]*?[ *])??(\w+)\(")
CONSTANT = re.compile(r"(?:cdef [\w *]*?)?\b(\w+)(?:: [^=]+)? = ")
# A macro, a function, and the last line of a typedef.
C_NAMES = re.compile(r"#define (\w+)"), re.compile(r"\w[^(=]*[ *](\w+) ?\("), re.compile(r"}\s*(\w+);")


@dataclass(eq=False)
class Definition:
    """A function, class, method ("Lloyd.assign") or constant. Imports and the like have no name."""

    name: str
    lines: list[Line] = field(default_factory=list, repr=False)
    file: str = ""

    @property
    def word(self) -> str:
        """What a caller writes."""
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """A method's class."""
        return self.name.rpartition(".")[0]


def statements(lines: list[Line]) -> Iterator[list[Line]]:
    """The lines in groups, each of which ends where its brackets close."""
    group, depth = [], 0
    for line in lines:
        group.append(line)
        depth += sum(map(line.code.count, "([{")) - sum(map(line.code.count, ")]}"))
        if (depth <= 0 or line.code.rstrip() == "}") and not line.text.endswith("\\"):
            yield group
            group, depth = [], 0
    if group:
        yield group


def name_of(statement: list[Line], is_c: bool) -> str:
    first, last = statement[0].code, statement[-1].code
    if is_c:
        found = [pattern.match(text) for pattern, text in zip(C_NAMES, (first, first, last), strict=True)]
    else:
        found = [pattern.match(first) for pattern in (CLASS, FUNCTION, CONSTANT)]
    return next((match[1] for match in found if match), "")


def definitions(lines: list[Line], file: str) -> list[Definition]:
    """The whole file, in order. Comments and decorators go with what follows them."""
    found, waiting, owner = [Definition("", file=file)], list[Line](), ""
    for statement in statements(lines):
        first, name = statement[0], None
        if not first.code.strip() or first.code.lstrip().startswith("@"):
            waiting += statement
            continue
        if first.indent == 0 and not first.code.startswith("{"):
            name = name_of(statement, file.endswith((".c", ".h")))
            owner = name if CLASS.match(first.code) else ""
        elif owner and first.indent == 4 and (method := FUNCTION.match(first.code)):
            name = f"{owner}.{method[1]}"
        if name is not None:
            gap = max((at + 1 for at, line in enumerate(waiting) if not line.spans), default=0)
            found[-1].lines += waiting[:gap]
            found.append(Definition(name, file=file))
            waiting = waiting[gap:]
        found[-1].lines += waiting + statement
        waiting = []
    found[-1].lines += waiting
    for definition in found:
        while definition.lines and not definition.lines[-1].spans:
            definition.lines.pop()
    return [definition for definition in found if definition.lines]
