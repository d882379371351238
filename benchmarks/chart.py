"""Every race's ratio in one picture, a line to each kind of work."""

from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.results import Result

GOAL = 3


def draw(results: list[Result], path: Path) -> None:
    from twinclust import plots

    kinds: dict[str, list[float]] = {}
    for result in results:
        if result.ratio is not None and result.counts:
            kinds.setdefault(result.name.partition("/")[0], []).append(result.ratio)
    names = sorted(kinds, key=lambda kind: geometric_mean(kinds[kind]))
    (ax,) = plots.panels(1, columns=1, size=(7.5, 1.2 + 0.24 * len(names)))
    for line, name in enumerate(names):
        ratios = np.array(kinds[name])
        colours = np.where(ratios >= GOAL, "#0072B2", "#D55E00")
        ax.scatter(ratios, np.full(len(ratios), line), c=colours, s=26, alpha=0.75, linewidths=0, zorder=3)
    ticks = [1, 3, 10, 30, 100]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    ax.set_xticks([], minor=True)
    ax.set_yticks(range(len(names)), names)
    ax.grid(axis="y", color="#eeeeee")
    ax.axvline(1, color="#444444", linewidth=1)
    ax.axvline(GOAL, color="#999999", linewidth=1, linestyle="--")
    ax.set_xlabel("The fastest peer's time over ours. A dot is a race; orange ones are under 3×.")
    plots.save(ax, path)
