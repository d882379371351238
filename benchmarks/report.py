"""Results as text for the terminal and as a Markdown table."""

from statistics import geometric_mean

from benchmarks.race import OURS
from benchmarks.results import Result, Timing


def as_text(result: Result) -> str:
    """A race's verdict, then a line for each contender."""
    lines = [f"{result.name}: {verdict(result)}"]
    for name, timing in result.timings.items():
        iterations = "" if timing.iterations is None else f"  iterations {timing.iterations}"
        lines.append(
            f"  {name:<16}{duration(timing):>10}  best of {timing.runs:<6}{memory(timing):>9}"
            f"  quality {timing.quality:<13.7g}{iterations}".rstrip()
        )
    lines += [f"  {name:<16}{reason}" for name, reason in result.failures.items()]
    return "\n".join(lines)


def verdict(result: Result) -> str:
    if result.ratio is None:
        return why_no_ratio(result)
    shortfall = f", SHORT of {result.goal:g}x" if result.ratio < result.goal else ""
    return "; ".join([f"{result.ratio:.2f}x {result.fastest_peer}{shortfall}", *caveats(result)])


def why_no_ratio(result: Result) -> str:
    if result.skipped:
        return f"skipped, as {result.skipped}"
    return f"{OURS} failed" if OURS in result.failures else "no peer timed"


def caveats(result: Result) -> list[str]:
    """What a reader must know to trust the ratio."""
    notes = [f"{name} {reason.partition(':')[0]}" for name, reason in result.failures.items() if name != OURS]
    if OURS in result.timings and result.fastest_peer:
        ours, theirs = result.timings[OURS].iterations, result.timings[result.fastest_peer].iterations
        if ours and theirs and ours != theirs:
            notes.append(f"{ours} iterations against {theirs}")
    return notes + [result.aside] * bool(result.aside)


def summary(results: list[Result]) -> str:
    raced = [(result.ratio, result.goal) for result in results if result.ratio and result.counts]
    if not raced:
        return "No race has a ratio."
    mean = geometric_mean(ratio for ratio, _ in raced)
    met = sum(ratio >= goal for ratio, goal in raced)
    return f"Geometric mean: {mean:.2f}x the fastest peer. Goal met in {met} of {len(raced)} races."


def duration(timing: Timing | None) -> str:
    if timing is None:
        return ""
    return f"{timing.seconds:.2f} s" if timing.seconds >= 0.9995 else f"{timing.seconds * 1000:.3g} ms"


def memory(timing: Timing | None) -> str:
    return "" if timing is None or timing.megabytes is None else f"{timing.megabytes:.1f} MB"
