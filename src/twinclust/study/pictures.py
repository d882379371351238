"""The pictures of `compare` and `profile`. Imported on use, since matplotlib is slow to load."""

from collections.abc import Mapping
from os import PathLike
from typing import BinaryIO

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from twinclust import plots
from twinclust.plots import style
from twinclust.study import text
from twinclust.study.comparing import Comparison, Race
from twinclust.study.scaling import Curve

# Each twin has a shape as well as a colour.
LOOKS = {"reference": ("#d55e00", "s"), "fast": ("#0072b2", "o")}
GRID = "#ececec"
INCHES_A_RACE = 0.17


def draw_comparison(comparison: Comparison, path: str | PathLike[str]) -> None:
    """The clusters of the first race that has any, beside the times of all."""
    races = comparison.races
    drawn = next((race for race in races if race.sample.pair.clusters), None)
    size = (6.2, max(4.6, 1.2 + INCHES_A_RACE * len(races)))
    *left, right = plots.panels(2 if drawn else 1, size=size)
    if drawn and drawn.sample.pair.clusters:
        labels, centres = drawn.sample.pair.clusters(drawn.sample.arguments(), drawn.result)
        title = f"{drawn.algorithm} on {comparison.data}, {text.size(drawn.size)}"
        plots.clusters(drawn.sample.rows, labels, centres, title=title, ax=left[0])
    draw_times(right, races)
    verdict = text.yes_or_no(comparison.identical)
    style.caption(right, f"Time of one call (identical: {verdict})", "seconds")
    plots.save(right, path)


def draw_times(ax: Axes, races: list[Race]) -> None:
    """A dot for each twin. On a log scale, the length of the line between them is the speed-up."""
    places = range(len(races))
    times = {backend: [getattr(race, backend).seconds for race in races] for backend in LOOKS}
    ax.hlines(places, times["fast"], times["reference"], color=style.NOISE, zorder=1)
    for backend, (colour, marker) in reversed(LOOKS.items()):
        ax.scatter(times[backend], places, color=colour, marker=marker, label=backend, zorder=2)
    for place, race in enumerate(races):
        end = max(race.reference.seconds, race.fast.seconds), place
        label = text.factor(race.speed_up)
        ax.annotate(label, end, (8, 0), textcoords="offset points", va="center", size=8, color=style.INK)
    ax.set(xscale="log", ylim=(len(races) - 0.4, -0.6))
    ax.set_xlim(right=ax.get_xlim()[1] * 3)
    ax.set_yticks(places, [f"{race.algorithm}, n = {race.size['n']:,}" for race in races])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="x", color=GRID)
    ax.set_axisbelow(True)
    style.legend(ax, loc="lower right", bbox_to_anchor=(1, 0.99), ncols=2, borderaxespad=0, handletextpad=0)


def draw_growth(
    curves: list[Curve],
    textbook: Mapping[str, float],
    time_name: str,
    file: str | PathLike[str] | BinaryIO,
    file_format: str | None = None,
) -> None:
    """A log-log panel for each letter of `textbook`."""
    panels = plots.panels(len(textbook), size=(3.7, 3.7))
    for ax, (letter, power) in zip(panels, textbook.items(), strict=True):
        draw_curves(ax, [curve for curve in curves if curve.letter == letter and curve.values], power)
        style.caption(ax, f"Time against {letter}", text.LETTERS[letter], time_name)
    plt.savefig(file, format=file_format, dpi=style.DOTS_PER_INCH)
    plt.close()


def draw_curves(ax: Axes, curves: list[Curve], power: float) -> None:
    """Each twin's times, and the textbook's slope through its last point."""
    guides = []
    for curve in curves:
        colour, marker = LOOKS[curve.backend]
        slope = "" if curve.exponent is None else f": slope {curve.exponent:.2f}"
        label = f"{curve.backend}{slope}" + (f" ({text.size(curve.held)})" if curve.held else "")
        ax.plot(curve.values, curve.seconds, color=colour, marker=marker, markersize=4, label=label)
        near = curve.values[-5:]
        line = [curve.seconds[-1] * (value / near[-1]) ** power for value in near]
        guides += ax.plot(near, line, color=style.MUTED, linestyle=":", linewidth=1, zorder=1)
    if not guides:
        ax.text(0.5, 0.5, "too few rows to vary this", ha="center", color=style.MUTED, transform=ax.transAxes)
        return
    guides[-1].set_label(f"textbook: slope {power:g}")
    ax.set_yscale("log")
    ax.set_xscale("log", base=10 if max(curves[-1].values) > 1000 else 2)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    ax.minorticks_off()
    ax.grid(color=GRID)
    style.legend(ax, loc="upper left", bbox_to_anchor=(-0.05, -0.2), borderaxespad=0)
