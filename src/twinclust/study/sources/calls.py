"""Which definition a name stands for, found by following imports, `cimport`s and `#include`s."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache
from posixpath import splitext

from twinclust.study.sources.colouring import Line, Span
from twinclust.study.sources.definitions import Definition
from twinclust.study.sources.files import Source, c_files, module, source

# A name, with the dot or arrow before it and what that is taken from, and whether a bracket follows.
NAME = re.compile(r"(?:(?P<holder>\w*)(?P<dot>\.|->))?\b(?P<word>[A-Za-z_]\w*)(?![\w.]|->)(?=(?P<call>\()?)")


def anchor(definition: Definition) -> str:
    return f"{definition.file}:{definition.lines[0].number}"


def named(name: str, files: Iterable[Source]) -> Definition | None:
    return next((each for file in files for each in file.definitions if each.name == name), None)


def imported(file: Source, word: str) -> Definition | None:
    """What a name at the top level of a file stands for."""
    stem = splitext(file.name)[0]
    if word not in file.imports:
        return named(word, [file, *module(stem), *c_files(stem)])
    home, name = file.imports[word]
    return next((imported(part, name) for part in module(home)), None)


@cache
def members(file: Source) -> dict[str, Definition]:
    """By name, the methods that a file might call, and the C kernels that it might find in a table."""
    stems = dict.fromkeys([splitext(file.name)[0], *(home for home, _ in file.imports.values())])
    methods = [each for stem in stems for part in module(stem) for each in part.definitions if each.owner]
    kernels = [
        each for stem in stems for c in c_files(stem) if c.name.endswith(".c") for each in c.definitions
    ]
    return {each.word: each for each in reversed(methods + kernels)}


def meaning(use: re.Match[str], user: Definition, local: Container[str]) -> Definition | None:
    file, word, holder = source(user.file), use["word"], use["holder"]
    if not use["dot"]:
        return imported(file, word) if use["call"] or word not in local else None
    if holder in file.imports and (parts := module("/".join(file.imports[holder]))):
        return imported(parts[0], word)
    if holder == "self" and (own := named(f"{user.owner}.{word}", [file])):
        return own
    return members(file).get(word) if use["call"] and holder not in ("np", "math") else None


def local_names(user: Definition) -> set[str]:
    """Near enough, its parameters and variables, which hide any function of the same name."""
    code = "\n".join(line.code for line in user.lines)
    header = re.search(r"\((.*?)\)[^()]*[:{]$", code, re.DOTALL | re.MULTILINE)
    targets = re.findall(r"\bfor (.*?) in |([\w, ]+?) ?(?:=(?!=)|:=)", code)
    words = re.findall(r"\w+", " ".join([header[1] if header else "", *map(" ".join, targets)]))
    return {word for word in words if word.islower()}


@cache
def linked(user: Definition) -> tuple[list[Line], list[Definition]]:
    """A definition's lines, with a link on each name that stands for another; and those others, in order."""
    local, used = local_names(user), list[Definition]()

    def split(span: Span) -> Iterator[Span]:
        start = 0
        for use in NAME.finditer(span.text) if not span.kind else ():
            if (target := meaning(use, user, local)) and target is not user:
                used.append(target)
                yield from (
                    Span("", span.text[start : use.start("word")]),
                    Span("", use["word"], anchor(target)),
                )
                start = use.end()
        yield Span(span.kind, span.text[start:])

    lines = [Line(line.number, [part for span in line.spans for part in split(span)]) for line in user.lines]
    return lines, list(dict.fromkeys(used))


def with_its_class(definition: Definition) -> list[Definition]:
    """A class and its methods are read together."""
    whole = definition.owner or definition.name
    return [each for each in source(definition.file).definitions if whole in (each.name, each.owner)]


def reached_from(starts: Iterable[Definition], folders: tuple[str, ...] = ("",)) -> list[Definition]:
    """These and all that they use within some folders, directly or not, the nearest first."""
    reached = list(starts)
    seen = set(reached)
    for user in reached:  # the list grows as it is read
        for used in linked(user)[1]:
            if used not in seen and used.file.startswith(folders):
                fresh = [each for each in with_its_class(used) if each not in seen]
                reached += fresh
                seen.update(fresh)
    return reached
