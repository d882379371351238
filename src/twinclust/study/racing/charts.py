"""The charts of `compare`. Imported on use, since matplotlib is slow to load."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator

from twinclust import plots
from twinclust.plots import style
from twinclust.study import text
from twinclust.study.racing.race import Race

# Each contender has a shape as well as a colour, and the twins always have the same.
TWINS = {"reference": ("#d55e00", "s"), "fast": ("#0072b2", "o")}
OTHERS = list(
    zip(("#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#999933", "#882255"), "^DvP<X>", strict=True)
)
GRID = "#ececec"
INCHES_A_ROW = 0.2


def looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    spare = cycle(OTHERS)
    pairs = {name: TWINS.get(name) or next(spare) for name in dict.fromkeys(names)}
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in pairs.items()}


def time_axis(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda seconds, _: text.duration(seconds, "{:.3g}".format)))


def log_log(ax: Axes, values: Sequence[int]) -> None:
    """Time against a size, with a tick at each size."""
    ax.set(xscale="log", yscale="log")
    ax.set_xticks(values, [f"{value:,}" for value in values])
    ax.minorticks_off()
    low, high = ax.get_ylim()
    if high < 300 * low:
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.set_ylim(min(low, (low * high / 20) ** 0.5), max(high, (low * high * 20) ** 0.5))  # room for a tick
    time_axis(ax.yaxis)
    ax.grid(color=GRID)


def draw(races: list[Race], data: str) -> Any:
    """A sweep's curves; or else one race's clusters beside the times of all."""
    if len({race.algorithm for race in races}) < len(races):
        return draw_sweep(races)
    drawn = next(
        (race for race in races if race.sample.pair.clusters and race.speed_up and not race.entries[2:]), None
    )
    size = (5.6, max(4.2, 1.2 + INCHES_A_ROW * len(races)))
    *left, right = plots.panels(2 if drawn else 1, size=size)
    if drawn and drawn.sample.pair.clusters:
        labels, centres = drawn.sample.pair.clusters(drawn.sample.arguments(), drawn.result)
        title = f"{drawn.algorithm} on {data}, {text.size(drawn.size)}"
        plots.clusters(drawn.sample.rows, labels, centres, title=title, ax=left[0])
    (draw_algorithms if races[1:] else draw_contenders)(right, races)
    right.set_xscale("log")
    right.set_xlim(right.get_xlim()[0] / 2, right.get_xlim()[1] * 5)
    right.minorticks_off()
    right.invert_yaxis()
    right.grid(axis="x", color=GRID)
    right.set_axisbelow(True)
    time_axis(right.xaxis)
    verdict = text.yes_or_no(all(race.identical for race in races))
    style.caption(right, f"Time of one call (twins identical: {verdict})", "median, on a log scale")
    return right.figure


def label_at(ax: Axes, words: str, x: float, y: float) -> None:
    ax.annotate(words, (x, y), (8, 0), textcoords="offset points", va="center", size=8, color=style.INK)


def draw_algorithms(ax: Axes, races: list[Race]) -> None:
    """A row for each algorithm. On a log scale, the length of the line between two dots is the speed-up."""
    styles = looks(entry.name for race in races for entry in race.entries)
    for place, race in enumerate(races):
        times = [entry.timing.seconds for entry in race.entries]
        ax.hlines(place, min(times), max(times), color=style.NOISE, zorder=1)
        label_at(ax, race.entries[-1].factor(race.entries[0]), max(times), place)
    for name, look in styles.items():
        dots = [(timing.seconds, at) for at, race in enumerate(races) if (timing := race.timing(name))]
        ax.plot(*zip(*dots, strict=True), linestyle="", label=name, **look)
    ax.set_yticks(range(len(races)), [f"{race.algorithm}, n = {race.size['n']:,}" for race in races])
    style.legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=3, handletextpad=0)


def draw_contenders(ax: Axes, races: list[Race]) -> None:
    """A row for each contender of one race, with a line from its quickest run to its slowest."""
    entries = sorted(races[0].entries, key=lambda entry: -entry.timing.seconds)
    styles = looks(entry.name for entry in races[0].entries)
    for place, entry in enumerate(entries):
        ax.hlines(place, entry.timing.fastest, entry.timing.slowest, color=styles[entry.name]["color"])
        ax.plot(entry.timing.seconds, place, **styles[entry.name])
        label_at(ax, entry.factor(races[0].entries[0]), entry.timing.slowest, place)
    ax.set_yticks(range(len(entries)), [entry.name for entry in entries], parse_math=False)
    ax.set_ylim(-0.6, len(entries) - 0.4)


def draw_sweep(races: list[Race]) -> Any:
    """Time against the size with most values. A panel's curves share inputs, so a gap is a speed-up."""
    letter = max("ndk", key=lambda each: len({race.size.get(each) for race in races}))
    groups: dict[str, list[Race]] = {}
    for race in races:
        held = text.size({other: value for other, value in race.size.items() if other != letter})
        groups.setdefault(f"{race.algorithm}, {held}", []).append(race)
    styles = looks(entry.name for race in races for entry in race.entries)
    panels = plots.panels(len(groups), size=(6.4, 4.2) if len(groups) == 1 else (4.4, 3.4))
    lines = {}
    for ax, (title, group) in zip(panels, groups.items(), strict=True):
        for name, look in styles.items():
            if points := [(race.size[letter], timing) for race in group if (timing := race.timing(name))]:
                xs, timings = zip(*points, strict=True)
                [lines[name]] = ax.plot(xs, [timing.seconds for timing in timings], markersize=5, **look)
                bounds = [timing.fastest for timing in timings], [timing.slowest for timing in timings]
                ax.fill_between(xs, *bounds, color=look["color"], alpha=0.18, linewidth=0)
        log_log(ax, [race.size[letter] for race in group])
        style.caption(ax, title, text.LETTERS[letter], "median; shaded from quickest to slowest")
    style.legend(panels[min(len(panels), 3) - 1], list(lines.values()), list(lines))
    return panels[0].figure
