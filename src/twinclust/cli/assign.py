"""`twinclust assign`."""

from pathlib import Path

import click

from twinclust.cli.table_options import NEW_FILE, beside, on_a_terminal, read, reading_options, say, write
from twinclust.tables.segmenter import Segmenter
from twinclust.tables.wording import counted


@click.command("assign", context_settings={"show_default": True})
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=NEW_FILE, help="The labelled table.  [default: FILE_assigned, beside FILE]"
)
@reading_options
def command(
    model: Path,
    file: Path,
    output: Path | None,
    encoding: str | None,
    sheet: str | None,
    header: int | None,
    decimal: str | None,
    backend: str,
) -> None:
    """Put the rows of FILE in the segments of MODEL, from `twinclust cluster --model`.

    Columns are matched by name, in any order.
    """
    segmenter = Segmenter.load(model, decimal=decimal, backend=backend, verbose=on_a_terminal())
    table = read(file, encoding, sheet, header)
    output = output or beside(table, "assigned")
    columns, shares, notes = segmenter.assign(table)
    renamed = write(table, columns, output, model)

    say(f"{len(columns):,} rows of {file.name} in the segments of {model.name}\n", bold=True)
    say(f"{'':3} {'rows':>9} {'before':>7} {'now':>7} {'points':>7}")
    for segment, (name, before, now, rows) in shares.iterrows():
        say(f"{segment:>3} {rows:>9,} {before:>7.1%} {now:>7.1%} {100 * (now - before):>+z7.1f}  {name}")
    outliers, earlier = columns["outlier"], segmenter.model_.outliers / sum(segmenter.model_.sizes)
    say(f"\nFlagged {counted(outliers.sum(), 'outlier')}: {outliers.mean():.1%} now, {earlier:.1%} before.")
    for note in table.notes + notes + renamed:
        say(note)
    say(f"\nTable: {output}")
