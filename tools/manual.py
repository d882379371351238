"""Build the manual as a site in build/site: `make docs`.

It gathers docs/, the README, the API, a page for each main algorithm and the sources that any page links to,
and hands them to Sphinx. A warning or a dead link fails the build.
"""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from importlib import import_module
from inspect import isclass
from os.path import relpath
from pathlib import Path
from posixpath import dirname

from sphinx.cmd.build import build_main

from twinclust import study
from twinclust.study.pairs import main_pairs
from twinclust.study.sources.reading import readings
from twinclust.study.sources.showing import Sources

Pages = Iterator[tuple[str, str]]

# A page stands at the longest pattern that it matches, so a new chapter needs no line here.
PARTS = {
    "Use": "segments reading-tables which-method examples choosing-k algorithms beyond-memory api changelog",
    "Learn": "start course* study checking cython-tutorial pairs",
    "Internals": "architecture same-bits internals glossary adding-a-pair benchmarks platforms",
}
# Pages that list others: each one's title, and its patterns. One that is not in docs/ is only that list.
LISTS = {
    "algorithms": ("The algorithms", "kmeans starts *"),
    "api": ("From the docstrings", "api/*"),
    "pairs": ("Watch and read each algorithm", "pairs/*"),
    "internals": ("How the parts work", "internals/*"),
}

ROOT = Path(__file__).resolve().parents[1]
DOCS, GATHERED, SITE = ROOT / "docs", ROOT / "build/manual", ROOT / "build/site"
MOVED = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
MODULES = ("twinclust", "twinclust.reference", "twinclust.plots", "twinclust.study")
# Code, which is left as it is; or the address of a link to a file, or of a picture.
LINK = re.compile(r'```.*?```|`[^`\n]*`|(?:(?<=\]\()|(?<=src="))(?!\w+:|#)(?P<address>[^)#"\s]+)', re.DOTALL)
LANGUAGES = {".py": "python", ".pyx": "cython", ".pxd": "cython", ".c": "c", ".h": "c", ".toml": "toml"}
ASIDE = "---\norphan: true\nno-search: true\n---\n"
FRAME = '<iframe src="{}" title="{}" loading="lazy"></iframe>'


def main() -> int:
    for folder in (GATHERED, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(DOCS, GATHERED)
    written = {path: name_of(path) for path in DOCS.rglob("*.md")}
    pages = dict([*chapters(written | MOVED), *api(), *pairs()])
    add_navigation(pages)
    for name, text in pages.items():
        (GATHERED / name).parent.mkdir(parents=True, exist_ok=True)
        (GATHERED / name).write_text(text, encoding="utf-8")
    return build_main(["--quiet", "--fail-on-warning", str(GATHERED), str(SITE)])


def chapters(names: dict[Path, str]) -> Pages:
    """Each page with its links fitted to the site, and a page for each source file that one links to."""
    linked = set[Path]()
    for path, name in sorted(names.items()):

        def fitted(link: re.Match[str], path: Path = path, name: str = name) -> str:
            target = (path.parent / (link["address"] or "")).resolve()
            if not link["address"] or not target.exists():
                return link[0]  # Sphinx reports a dead link
            if target not in MOVED and not target.is_relative_to(DOCS):
                linked.add(target)
            return link_to(target, name)

        yield name, LINK.sub(fitted, path.read_text(encoding="utf-8"))
    for path in sorted(linked):
        yield from source_pages(path)


def name_of(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return MOVED.get(path) or f"source/{path.relative_to(ROOT).as_posix().replace('/.', '/').lstrip('.')}.md"


def link_to(path: Path, page: str) -> str:
    return Path(relpath(name_of(path), dirname(page) or ".")).as_posix()


def source_pages(path: Path) -> Pages:
    """A file as a listing; or a folder as links to its source files, and those."""
    if path.is_dir():
        inside = sorted(each for each in path.rglob("*") if each.suffix in LANGUAGES)
        body = "\n".join(f"- [`{each.relative_to(path)}`]({link_to(each, name_of(path))})" for each in inside)
        yield from (page for each in inside for page in source_pages(each))
    else:
        body = f"`````{LANGUAGES.get(path.suffix, 'text')}\n{path.read_text(encoding='utf-8')}\n`````"
    yield name_of(path), f"{ASIDE}# `{path.relative_to(ROOT).as_posix()}`\n\n{body}\n"


def api() -> Pages:
    for name in MODULES:
        module, entries = import_module(name), []
        for each in sorted(module.__all__, key=str.lower):
            if callable(member := getattr(module, each)):
                entries.append(f".. auto{'class' if isclass(member) else 'function'}:: {name}.{each}")
        yield (
            f"api/{name}.md",
            "\n\n".join([f"# {name}", module.__doc__ or "", "```{eval-rst}", *entries, "```"]),
        )


def pairs() -> Pages:
    for pair in main_pairs():
        views = {
            "Watch it run": study.trace(pair.name),
            "Read both twins": Sources(pair.name, readings(pair.name)),
        }
        parts = [f"# {pair.name}", pair.summary]
        for heading, view in views.items():
            file = f"{pair.name}-{heading.split()[0].lower()}.html"
            yield f"extra/pairs/{file}", view.page()
            parts += [
                f"## {heading}",
                FRAME.format(file, heading),
                f'<a href="{file}">Open this on its own</a>',
            ]
        yield f"pairs/{pair.name}.md", "\n\n".join(parts)


def add_navigation(pages: dict[str, str]) -> None:
    for name, (title, _) in LISTS.items():
        pages.setdefault(f"{name}.md", f"# {title}\n")
    names = [
        "start",
        *(name.removesuffix(".md") for name in pages if not re.match("index|source/|extra/", name)),
    ]
    patterns = " ".join([*PARTS.values(), *(each for _, each in LISTS.values())]).split()
    places = {name: max((each for each in patterns if fnmatch(name, each)), key=len) for name in names}

    def contents(own: str, options: Iterable[str]) -> str:
        listed = [name for pattern in own.split() for name in names if places[name] == pattern]
        return "\n".join(["\n\n```{toctree}", *options, ":maxdepth: 1", *listed, "```\n"])

    for name, (_, own) in LISTS.items():
        pages[f"{name}.md"] += contents(own, [])
    for caption, own in PARTS.items():
        pages["index.md"] += contents(own, [":hidden:", f":caption: {caption}"])


if __name__ == "__main__":
    sys.exit(main())
