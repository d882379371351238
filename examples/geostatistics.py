"""Classify the patterns of a training image, so that a simulation need search only one class.

    python examples/geostatistics.py [IMAGE]

IMAGE is a picture, a .npy array, or a square one-variable GSLIB grid. Without it, channels are generated.
"""

import sys
from pathlib import Path
from timeit import repeat

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from twinclust import KMeans, fast, plots

TEMPLATE, CLASSES, QUERIES = 8, 10, 20_000
rng = np.random.default_rng(0)


def channels(size: int = 250, count: int = 11) -> np.ndarray:
    """Winding channels of sand (1) in mud (0)."""
    y, x = np.ogrid[:size, :size]
    sand = np.zeros((size, size), bool)
    for middle in np.linspace(0, size, count):
        waves = (
            height * np.sin(x / rng.uniform(0.8, 1.4) / height + rng.uniform(0, 7)) for height in (6, 14)
        )
        sand |= abs(y - middle - sum(waves)) < rng.uniform(3, 5)
    return sand.astype(float)


def read(path: Path) -> np.ndarray:
    if path.suffix in (".gslib", ".sgems"):
        cells = np.loadtxt(path, skiprows=3)
        return cells.reshape(round(len(cells) ** 0.5), -1)
    return np.load(path) if path.suffix == ".npy" else np.asarray(Image.open(path).convert("F"))


image = read(Path(sys.argv[1])) if sys.argv[1:] else channels()
windows = sliding_window_view(image, (TEMPLATE, TEMPLATE)).reshape(-1, TEMPLATE**2)
patterns, counts = np.unique(windows.astype(np.float32), axis=0, return_counts=True)
model = KMeans(CLASSES, random_state=0).fit(patterns, sample_weight=counts)
members = [np.flatnonzero(model.labels_ == label) for label in range(CLASSES)]
print(f"{len(windows):,} windows, {len(patterns):,} distinct patterns, {CLASSES} classes")

# A query is a pattern that is not quite in the image: one cell in ten comes from somewhere else in it.
queries = patterns[rng.integers(len(patterns), size=QUERIES)]
queries = np.where(rng.random(queries.shape) < 0.1, rng.choice(patterns.ravel(), queries.shape), queries)


def full_search() -> np.ndarray:
    return fast.nearest_centres(queries, patterns)


def search_by_class() -> np.ndarray:
    labels, found = model.predict(queries), np.empty(QUERIES, int)
    for label in np.unique(labels):
        asked, rows = labels == label, members[label]
        found[asked] = rows[fast.nearest_centres(queries[asked], patterns[rows])]
    return found


searches = full_search, search_by_class
best, found = (np.square(queries - patterns[search()]).sum(axis=1) for search in searches)
slow, quick = (min(repeat(search, number=1, repeat=2)) for search in searches)
compared = CLASSES + np.bincount(model.labels_)[model.predict(queries)].mean()
print(f"by class: {len(patterns) / compared:.1f}x fewer comparisons, {slow / quick:.1f}x faster")
print(f"it finds a pattern as near as the full search's for {np.mean(found == best):.1%} of the queries")

panels = plots.panels(1 + CLASSES + 1, columns=6, size=(1.4, 1.6))
shares = np.bincount(model.labels_, counts) / len(windows)
pictures = [("training image", image), ("a corner of it", image[: 5 * TEMPLATE, : 5 * TEMPLATE])]
for label in np.argsort(-shares):
    pictures.append((f"class: {shares[label]:.0%}", model.cluster_centers_[label].reshape(TEMPLATE, -1)))
for ax, (title, picture) in zip(panels, pictures, strict=True):
    ax.imshow(picture, cmap="cividis", vmin=image.min(), vmax=image.max())
    ax.set_title(title, fontsize=9)
    ax.set_axis_off()
plots.save(panels, "geostatistics.png")
