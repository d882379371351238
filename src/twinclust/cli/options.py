"""What `compare` and `profile` share: the options that choose their input, and how they print."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(dir_okay=False, path_type=Path)
PICTURES = (".png", ".svg", ".pdf", ".jpg")
OPTIONS = [
    click.option("--data", type=FILE, help="Use the numeric columns of this CSV, spreadsheet or .npy file."),
    click.option("--rows", type=int, help="Generate this many rows, or take this many from --data."),
    click.option("--columns", type=int, help="Generate this many columns, or take those that vary most."),
    click.option("-k", type=int, help="The number of clusters, or of neighbours."),
    click.option("--repeats", type=int, help="Timed runs of each call.  [default: more for quick calls]"),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
]


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def check_output(path: Path | None, data: Path | None) -> None:
    """Refuse a file that cannot be written before the timing starts, not after it."""
    if path and not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    if path and data and path.exists() and path.samefile(data):
        raise ValueError(f"{path} is the data: choose another file to write")


def check_picture(path: Path | None) -> None:
    if path and path.suffix.lower() not in PICTURES:
        raise ValueError(f"a picture's name must end in one of {', '.join(PICTURES)}, unlike {path.name}")


def echo(found: Any, as_json: bool) -> None:
    click.echo(json.dumps(found.to_json(), indent=2, default=repr) if as_json else str(found))
