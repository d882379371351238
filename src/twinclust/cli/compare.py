"""`twinclust compare`."""

import click
import numpy as np

from twinclust.contract.results import plain
from twinclust.study import all_pairs, find_pair
from twinclust.study.awkward import groups


@click.command("compare")
@click.argument("algorithms", nargs=-1)
def command(algorithms: tuple[str, ...]) -> None:
    """Check that both twins return the same bits."""
    for pair in [find_pair(name) for name in algorithms] or all_pairs():
        rows = groups(np.random.default_rng(0), pair.small.n, pair.small.d)
        results = [pair.twin(name)(**pair.arguments(rows, pair.small.k)) for name in ("reference", "fast")]
        if plain(results[0]) != plain(results[1]):
            raise click.ClickException(f"the twins of {pair.name} differ")
        click.echo(f"{pair.name} identical: yes")
