"""The figures of docs/benchmarks.md, made from the committed results: `python -m benchmarks.page`."""

import re
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from benchmarks import chart, results
from benchmarks.race import OURS
from benchmarks.report import caveats, duration
from benchmarks.results import Result

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def ratios(races: list[Result]) -> list[float]:
    return [race.ratio for race in races if race.ratio and race.counts]


def headline(races: list[Result]) -> str:
    found = ratios(races)
    return (
        f"Over {len(found)} races, twinclust is **{geometric_mean(found):.1f}×** as fast as the fastest peer "
        f"(geometric mean). It is at least 3× in {sum(ratio >= 3 for ratio in found)}, "
        f"and behind in {sum(ratio < 1 for ratio in found)}.\n"
    )


def table(header: str, rows: list[list[str]]) -> str:
    names = header.split(", ")
    return "".join(f"| {' | '.join(row)} |\n" for row in [names, ["---"] * len(names), *rows])


def summary(races: list[Result]) -> str:
    rows = []
    for kind, group in groupby(races, key=lambda race: race.name.partition("/")[0]):
        if found := ratios(list(group)):
            figures = (geometric_mean(found), min(found), max(found))
            rows.append([kind, str(len(found)), *(f"{figure:.1f}×" for figure in figures)])
    return table("Work, Races, Geometric mean, Worst, Best", rows)


def listed(races: list[Result]) -> str:
    rows = []
    for race in races:
        time, notes = duration(race.timings[OURS]), "; ".join(caveats(race))
        rows.append([race.name, time, str(race.fastest_peer), f"{race.ratio:.2f}×", notes])
    return table("Race, twinclust, Fastest peer, Ratio, Notes", rows)


def with_figures(text: str, races: list[Result]) -> str:
    sections = {
        "headline": headline(races),
        "summary": summary(races),
        "shortfalls": listed([race for race in races if race.counts and (race.ratio or 0) < 3]),
        "aside": listed([race for race in races if race.ratio and race.aside]),
    }
    return GENERATED.sub(lambda found: found[1] + sections[found[2]] + found[3], text)


if __name__ == "__main__":
    committed = list(results.load(RESULTS).values())
    PAGE.write_text(with_figures(PAGE.read_text(encoding="utf-8"), committed), encoding="utf-8")
    chart.draw(committed, PAGE.with_name("figures") / "benchmarks.png")
