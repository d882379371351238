"""`python -m benchmarks.capped`: fit a 2 GB file of float32 with the heap capped at 500 MB. Linux only."""

import resource
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.data import groups
from twinclust import GaussianMixture, KMeans

ROWS, COLUMNS, PIECE = 1 << 22, 128, 1 << 14
CAP = 500_000_000


def write_rows(path: Path) -> np.memmap:
    piece, rng = groups(PIECE, COLUMNS).astype(np.float32), np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(ROWS // PIECE):
            (piece + rng.standard_normal(piece.shape, np.float32)).tofile(file)
    return np.memmap(path, np.float32, "r", shape=(ROWS, COLUMNS))


def main() -> None:
    warnings.simplefilter("ignore")  # the mixture is stopped early
    model = KMeans(40, random_state=0)
    mixture = GaussianMixture(8, covariance_type="diag", max_iter=5, init_params="k-means++", random_state=0)
    steps: dict[str, Callable[[Any], Any]] = {
        "KMeans(40).fit": model.fit,
        "KMeans(40).predict": model.predict,
        "KMeans(8, cosine, 5 plain iterations).fit": KMeans(8, metric="cosine", refine=False, max_iter=5).fit,
        "GaussianMixture(8, diag, 5 iterations).fit": mixture.fit,
    }
    with TemporaryDirectory(prefix="twinclust-capped-") as folder:
        rows = write_rows(Path(folder, "rows.f32"))
        # This limit counts every writable private page, the interpreter's and its libraries' included.
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
        for name, step in steps.items():
            start = perf_counter()
            step(rows)
            print(f"{name}: {perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
