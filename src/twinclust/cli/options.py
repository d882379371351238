"""What the study commands share: the options that choose their input, and how they print and write."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from twinclust.study.checker import BuildError

FILE = click.Path(dir_okay=False, path_type=Path)
FORCE = click.option("--force", is_flag=True, help="Write over files that are not twinclust's own output.")


class Counts(click.ParamType):
    """Whole numbers with commas between them."""

    name = "N[,N...]"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[int]:
        parts = value.split(",")
        if any(len(part) > 1 and part.startswith("0") for part in parts):
            self.fail(f"commas part the sizes of a sweep, so write {value} without them", param, ctx)
        return [click.INT.convert(part, param, ctx) for part in parts]


def input_options(size: click.ParamType) -> Callable[[Callable[..., None]], Callable[..., None]]:
    options = [
        click.option(
            "--with",
            "yours",
            multiple=True,
            metavar="FILE:FUNCTION",
            help="Your own version, in a .py, .pyx or .c file. May be given more than once.",
        ),
        click.option(
            "--data", type=FILE, help="Use the numeric columns of this CSV, spreadsheet or .npy file."
        ),
        click.option("--rows", type=size, help="Generate this many rows, or take this many from --data."),
        click.option(
            "--columns", type=size, help="Generate this many columns, or take those that vary most."
        ),
        click.option("-k", type=size, help="The number of clusters, or of neighbours."),
        click.option("--repeats", type=int, help="Timed runs of each call.  [default: more for quick calls]"),
        click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def files_read(options: dict[str, Any]) -> list[str]:
    """The data and the learner's files, which nothing may be written over."""
    return [str(options["data"] or ""), *(address.rpartition(":")[0] for address in options["yours"])]


@contextmanager
def compiler_messages() -> Iterator[None]:
    """Other errors are joined into one line; a compiler's needs its lines."""
    try:
        yield
    except BuildError as error:
        raise click.ClickException(str(error)) from None


def echo(found: Any, as_json: bool) -> None:
    click.echo(json.dumps(found.to_json(), indent=2, default=repr) if as_json else str(found))


def write_all(writers: dict[Path | None, Callable[[Path, bool], Any]], force: bool, as_json: bool) -> None:
    for path, write in writers.items():
        if path:
            write(path, force)
            click.echo(f"Wrote {path}", err=as_json)
