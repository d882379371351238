"""What a run measured, and its JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.race import OURS


@dataclass(frozen=True)
class Timing:
    seconds: float  # the best of the runs, which every contender has equally many of
    runs: int
    megabytes: float | None  # None where the system cannot say
    quality: float
    iterations: int | None


@dataclass
class Result:
    """One race, run once. Each contender is in `timings` or in `failures`."""

    name: str
    goal: float
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: str | None = None
    aside: str = ""

    @property
    def fastest_peer(self) -> str | None:
        peers = [name for name in self.timings if name != OURS]
        return min(peers, key=lambda name: self.timings[name].seconds, default=None)

    @property
    def counts(self) -> bool:
        """Whether the race is part of the headline."""
        return self.ratio is not None and not self.aside

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours, if both ran."""
        if self.fastest_peer is None or OURS not in self.timings:
            return None
        return self.timings[self.fastest_peer].seconds / self.timings[OURS].seconds


def load(path: Path) -> dict[str, Result]:
    results = {}
    for saved in json.loads(path.read_text(encoding="utf-8")):
        timings = {name: Timing(**timing) for name, timing in saved.pop("timings").items()}
        results[saved["name"]] = Result(**saved, timings=timings)
    return results


def save(result: Result, path: Path) -> None:
    """Add a race to a file. It replaces its namesake whole, as times from different runs do not compare."""
    results = load(path) if path.exists() else {}
    if result.skipped and result.name in results:
        return
    results[result.name] = result
    lines = [json.dumps(asdict(results[name])) for name in sorted(results)]  # a race a line, for `git diff`
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
