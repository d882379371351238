"""Data to race on. Well-separated blobs flatter pruning, so there are none."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


class Dataset(NamedTuple):
    """A recipe for a table of numbers. It prints as, say, `groups-200kx32-f32`."""

    make: Callable[[int, int], np.ndarray]
    rows: int
    columns: int
    bits: int = 64

    def __str__(self) -> str:
        rows = str(self.rows)
        for size, suffix in ((1_000, "k"), (1_000_000, "M")):
            if self.rows % size == 0:
                rows = f"{self.rows // size}{suffix}"
        return f"{self.make.__name__}-{rows}x{self.columns}-f{self.bits}"

    def load(self) -> np.ndarray:
        table = self.make(self.rows, self.columns)
        if table.shape != (self.rows, self.columns):
            raise ValueError(f"{self} has the shape {table.shape}")
        return np.ascontiguousarray(table, dtype=f"float{self.bits}")


def groups(rows: int, columns: int, count: int = 40) -> np.ndarray:
    """Overlapping Gaussian groups of unequal size and width."""
    rng = np.random.default_rng(0)
    # Gaps grow with √columns, so the means are drawn closer to keep the groups touching.
    means = rng.normal(scale=4 / columns**0.25, size=(count, columns))
    widths = rng.uniform(0.5, 2.0, size=(count, 1))
    group = rng.choice(count, size=rows, p=rng.dirichlet(np.full(count, 1.5)))
    return means[group] + widths[group] * rng.normal(size=(rows, columns))


def uniform(rows: int, columns: int) -> np.ndarray:
    """No structure at all."""
    return np.random.default_rng(0).random((rows, columns))


def embeddings(rows: int, columns: int) -> np.ndarray:
    """Like a language model's vectors: unit length, off centre, loose topics and a slowly fading spectrum."""
    rng = np.random.default_rng(0)
    rotation, _ = np.linalg.qr(rng.normal(size=(columns, columns)))
    spectrum = np.arange(1, columns + 1) ** -0.5
    vectors = (groups(rows, columns, count=200) * spectrum) @ rotation + rng.normal(scale=0.1, size=columns)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def digits(rows: int, columns: int) -> np.ndarray:
    """scikit-learn's 1,797 handwritten digits, of 64 pixels each."""
    from sklearn.datasets import load_digits

    return load_digits().data[:rows, :columns]


def pixels(rows: int, columns: int) -> np.ndarray:
    """The 273,280 colours of scikit-learn's sample photograph."""
    from sklearn.datasets import load_sample_image

    return load_sample_image("china.jpg").reshape(-1, 3)[:rows, :columns] / 255


def birch1(rows: int, columns: int) -> np.ndarray:
    """100,000 points in a 10 by 10 grid of groups (Zhang et al. 1997)."""
    return np.loadtxt(SHARED / "shapes" / "birch1.data.gz")[:rows, :columns]


def housing(rows: int, columns: int) -> np.ndarray:
    """The 20,433 complete Californian districts (Pace and Barry 1997), standardised."""
    table = np.genfromtxt(
        SHARED / "tables" / "housing.csv", delimiter=",", skip_header=1, usecols=range(columns)
    )
    table = table[~np.isnan(table).any(axis=1)][:rows]
    return (table - table.mean(axis=0)) / table.std(axis=0)
