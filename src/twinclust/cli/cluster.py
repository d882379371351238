"""`twinclust cluster`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from twinclust.cli.table_options import (
    NEW_FILE,
    beside,
    dates_option,
    force_option,
    on_a_terminal,
    per_option,
    read,
    reading_options,
    say,
    types_option,
)
from twinclust.cli.table_outputs import Outputs
from twinclust.tables import Table, TableError, read_table
from twinclust.tables.algorithms import ALGORITHMS, AUTO
from twinclust.tables.describing.naming import GivenNames
from twinclust.tables.finding import needs_rows
from twinclust.tables.report import advice
from twinclust.tables.samples import sample_customers
from twinclust.tables.scaling import SCALINGS
from twinclust.tables.segmenter import OUTLIER_CHOICES, Segmenter
from twinclust.tables.trials import MOST_SEGMENTS
from twinclust.tables.wording import brief, counted, listed, percent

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
@click.option(
    "--outcome",
    multiple=True,
    metavar="COLUMN",
    help="Keep it out of the fit and show it for each segment: --outcome Churn, --outcome Status=Lost",
)
@click.option(
    "--amount", metavar="COLUMN", help="Show each segment's share of its total.  [default: spend or the like]"
)
@click.option(
    "--names", multiple=True, metavar="NAMES", help="Your own: --names Loyal,New,Lapsed or --names 3=Lapsed"
)
@per_option
@types_option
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
@dates_option
@force_option
def command(
    file: Path | None,
    output: Path | None,
    report: Path | None,
    model: Path | None,
    encoding: str | None,
    sheet: str | None,
    header: int | None,
    force: bool,
    **options: Any,
) -> None:
    """Find segments in a CSV, TSV or Excel FILE; write the table with their labels, and a report.

    With no FILE, try it on made-up customers.
    """
    if model and not ALGORITHMS.get(options["algorithm"], AUTO).saved:
        raise TableError(needs_rows(options["algorithm"]))
    table = read(file, encoding, sheet, header) if file else sample_table()
    output = output or beside(table, "segments")
    outputs = Outputs(output, report or output.with_suffix(".html"), model, force, (table.path,))
    outputs.check()
    for name in ("use", "ignore", "outcome"):
        options[name] = column_names(options[name], table)
    options |= {"names": segment_names(options["names"]), "per": options["per"] or "auto"}

    segmenter = Segmenter(verbose=on_a_terminal(), **options).fit(table)
    page = segmenter.report(title=None if file else "a generated sample of made-up customers")
    stored = segmenter.to_json() if model else ""
    notes = outputs.write(table, segmenter.columns_, segmenter.customers_, page, stored)
    summarise(segmenter, table.path.name if file else "a generated sample (made-up customers)", notes)
    outputs.announce()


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


def segment_names(given: tuple[str, ...]) -> GivenNames:
    """Names in order, or by number. Commas part them, unless each has an option to itself."""
    if given and all(re.match(r"\s*\d+\s*=", text) for text in given):
        parts = (part.split("=", 1) for text in given for part in re.split(r",(?=\s*\d+\s*=)", text))
        return {int(number): name for number, name in parts}
    return given[0].split(",") if len(given) == 1 else given


def summarise(segmenter: Segmenter, source: str, notes: list[str]) -> None:
    found = segmenter.findings_
    count, width = len(found.labels), len(f"{len(found.labels):,}") + 1
    say(f"{counted(len(found.segments), 'segment')} in {counted(count, found.noun)} of {source}\n", bold=True)
    for segment, (name, rows, share) in segmenter.summary_.iloc[:, :3].iterrows():
        worth = f"  ({percent(found.amount.shares[segment])} of {found.amount.name})" if found.amount else ""
        say(f"{segment:>3} {rows:>{width},} {percent(share):>4}  {name}{worth}")
    say(f"\n{advice.headline(found)}")
    if found.verdict.kind == "partial" or not advice.is_steady(found):
        say(advice.explanation(found))
    for outcome in found.outcomes:
        say(outcome.sentence())

    shaping = set(found.preparation.names)
    for role, shapes in (("Shaped", True), ("Also described", False)):
        if names := [brief(name) for name in found.columns.readings if (name in shaping) == shapes]:
            say(f"{role} by {listed(names)}.")
    kept_out = [why.removesuffix(".") for why in found.kept_out.values()]
    left_out = [f"{brief(name)} {why}" for name, why in found.columns.left_out.items()]
    for role, reasons in (("Kept out of the fit", kept_out), ("Left out", left_out)):
        if reasons:
            say(f"{role}: {'; '.join(reasons[:5])}{f'; and {len(reasons) - 5} more' * (len(reasons) > 5)}.")
    if found.outliers.any():
        say(f"Flagged {counted(found.outliers.sum(), 'outlier')}.")
    for note in segmenter.notes_ + notes:
        say(note)
