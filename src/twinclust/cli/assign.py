"""`twinclust assign`."""

from pathlib import Path
from typing import Any

import click

from twinclust.cli.table_options import (
    NEW_FILE,
    beside,
    dates_option,
    force_option,
    on_a_terminal,
    read,
    reading_options,
    say,
)
from twinclust.cli.table_outputs import Outputs
from twinclust.tables.changes.assigning import Comparison
from twinclust.tables.segmenter import Segmenter
from twinclust.tables.wording import counted


@click.command("assign", context_settings={"show_default": True})
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=NEW_FILE, help="The labelled table.  [default: FILE_assigned, beside FILE]"
)
@click.option("--report", type=NEW_FILE, help="Write a page on shares, outcomes, drift and who moved where.")
@click.option(
    "--previous", type=click.Path(path_type=Path), help="Last time's labelled table, to see who moved where."
)
@click.option(
    "--id", "key", metavar="COLUMN", help="What identifies a customer in both tables.  [default: found]"
)
@reading_options
@dates_option
@force_option
def command(
    model: Path,
    file: Path,
    output: Path | None,
    report: Path | None,
    previous: Path | None,
    key: str | None,
    encoding: str | None,
    sheet: str | None,
    header: int | None,
    force: bool,
    **options: Any,
) -> None:
    """Put the rows of FILE in the segments of MODEL, from `twinclust cluster --model`.

    Columns are matched by name, in any order.
    """
    if key and not previous:
        raise click.ClickException("--id matches customers with those of --previous, so give that too.")
    segmenter = Segmenter.load(model, verbose=on_a_terminal(), **options)
    table = read(file, encoding, sheet, header)
    inputs = tuple(path for path in (file, model, previous) if path)
    outputs = Outputs(output or beside(table, "assigned"), report, None, force, inputs)
    outputs.check()

    found = segmenter.compare(table, previous and read(previous, None, None, None), key=key)
    page, earlier = found.report() if report else "", found.moves and found.moves.previous
    notes = outputs.write(table, found.added, found.customers, page, previous=earlier)
    summarise(found, f"{file.name} in the segments of {model.name}", notes)
    outputs.announce()


def summarise(found: Comparison, source: str, notes: list[str]) -> None:
    say(
        f"{counted(len(found.added), 'row' if found.customers is None else 'customer')} of {source}\n",
        bold=True,
    )
    say(f"{'':3} {'rows':>9} {'before':>7} {'now':>7} {'points':>7}")
    for segment, (name, before, now, rows) in found.shares.iterrows():
        say(f"{segment:>3} {rows:>9,} {before:>7.1%} {now:>7.1%} {100 * (now - before):>+z7.1f}  {name}")
    outliers, earlier = found.added["outlier"], found.model.outliers / sum(found.model.sizes)
    say(f"\nFlagged {counted(outliers.sum(), 'outlier')}: {outliers.mean():.1%} now, {earlier:.1%} before.")
    findings = [each.sentence() for each in (*found.measured, found.moves) if each]
    for sentence in findings + found.notes + notes:
        say(sentence)
