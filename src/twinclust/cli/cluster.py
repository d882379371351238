"""`twinclust cluster`."""

import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from twinclust.cli.table_options import NEW_FILE, beside, on_a_terminal, read, reading_options, say, write
from twinclust.files import whole_file
from twinclust.pages import PAGE_ENDINGS
from twinclust.tables import Table, TableError, read_table
from twinclust.tables.algorithms import ALGORITHMS, AUTO
from twinclust.tables.finding import needs_rows
from twinclust.tables.samples import sample_customers
from twinclust.tables.scaling import SCALINGS
from twinclust.tables.segmenter import OUTLIER_CHOICES, Segmenter
from twinclust.tables.trials import MOST_SEGMENTS
from twinclust.tables.wording import VERDICTS, counted, percent
from twinclust.tables.writing import check_format

SAMPLE = Path("twinclust_sample.csv")


@click.command("cluster", context_settings={"show_default": True})
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=NEW_FILE, help="The labelled table.  [default: FILE_segments, beside FILE]"
)
@click.option("--report", type=NEW_FILE, help="The report.  [default: as the table, ending in .html]")
@click.option("--model", type=NEW_FILE, help="Save the segments as JSON, for `twinclust assign`.")
@click.option("-k", "n_clusters", type=click.IntRange(2, MOST_SEGMENTS), help="How many segments to make.")
@click.option(
    "--use", multiple=True, metavar="COLUMNS", help="Only these shape the segments: --use Age,Income"
)
@click.option("--ignore", multiple=True, metavar="COLUMNS", help="Leave these out.")
@click.option("--algorithm", type=click.Choice(["auto", *ALGORITHMS]), default="auto")
@click.option(
    "--scale", type=click.Choice(SCALINGS), default="standard", help="How to make numbers comparable."
)
@click.option(
    "--outliers",
    type=click.Choice(OUTLIER_CHOICES),
    default="flag",
    help="Flag them in their nearest segment, or put them in a class of their own, segment 0.",
)
@click.option("--seed", "random_state", type=click.IntRange(0), default=0)
@reading_options
def command(
    file: Path | None,
    output: Path | None,
    report: Path | None,
    model: Path | None,
    encoding: str | None,
    sheet: str | None,
    header: int | None,
    **options: Any,
) -> None:
    """Find segments in a CSV, TSV or Excel FILE; write the table with their labels, and a report.

    With no FILE, try it on made-up customers.
    """
    if model and not ALGORITHMS.get(options["algorithm"], AUTO).saved:
        raise TableError(needs_rows(options["algorithm"]))
    table = read(file, encoding, sheet, header) if file else sample_table()
    output = output or beside(table, "segments")
    report = report or output.with_suffix(".html")
    check_outputs(output, report, model)
    for name in ("use", "ignore"):
        options[name] = column_names(options[name], table)

    # The report and the model take their places only once the table has.
    with ExitStack() as stack:
        scratch = {
            path: stack.enter_context(whole_file(path, inputs=(table.path,)))
            for path in (report, model)
            if path
        }
        segmenter = Segmenter(verbose=on_a_terminal(), **options).fit(table)
        if model:
            segmenter.save(scratch[model])
        segmenter.report(scratch[report], title=None if file else "a generated sample of made-up customers")
        renamed = write(table, segmenter.columns_, output)
    summarise(segmenter, table.path.name if file else "a generated sample (made-up customers)", renamed)
    for what, path in (("Table: ", output), ("Report:", report), ("Model: ", model)):
        if path:
            say(f"{what} {path}")


def check_outputs(output: Path, report: Path, model: Path | None) -> None:
    """Refuse a slip in the names before the long steps, and before it can cost another file."""
    paths = [os.path.realpath(path) for path in (output, report, model) if path]
    if len(set(paths)) < len(paths):
        raise TableError("The table, the report and the model each need a file of their own.")
    check_format(output)
    for option, path, endings in (("--report", report, PAGE_ENDINGS), ("--model", model, (".json",))):
        if path and path.suffix.lower() not in endings:
            raise TableError(f"The name for {option} must end in {endings[0]}, unlike {path}.")


def sample_table() -> Table:
    with TemporaryDirectory() as folder:
        sample_customers().to_csv(Path(folder) / SAMPLE, index=False, float_format="%.10g")
        table = read_table(Path(folder) / SAMPLE)
    table.path = SAMPLE
    return table


def column_names(given: tuple[str, ...], table: Table) -> list[str]:
    """Split lists at their commas, unless the whole is a column's name."""
    parts = (part for text in given for part in ([text] if text in table.cells else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


def summarise(segmenter: Segmenter, source: str, renamed: list[str]) -> None:
    found = segmenter.findings_
    say(f"{counted(len(found.segments), 'segment')} in {len(found.labels):,} rows of {source}\n", bold=True)
    for segment, (name, rows, share) in segmenter.summary_.iloc[:, :3].iterrows():
        say(f"{segment:>3} {rows:>{len(f'{len(found.labels):,}') + 1},} {percent(share):>4}  {name}")
    say(f"\n{VERDICTS[found.verdict.kind][0]}")
    shaping = found.preparation.names
    describing = [name for name in found.columns.readings if name not in shaping]
    for role, names in (("Shaped", shaping), ("Also described", describing)):
        if names:
            say(f"{role} by {', '.join(names[:8])}{f' and {len(names) - 8} more' * (len(names) > 8)}.")
    left_out = [f"{name} {why}" for name, why in found.columns.left_out.items()]
    if left_out:
        say(f"Left out: {'; '.join(left_out[:5])}{f'; and {len(left_out) - 5} more' * (len(left_out) > 5)}.")
    if found.outliers.any():
        say(f"Flagged {counted(found.outliers.sum(), 'outlier')}.")
    for note in segmenter.notes_ + renamed:
        say(note)
    say("")
