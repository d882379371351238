"""Sparse tables that are hard on exact sums and screens, and the routes that sparse rows have."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from tests import routes

ROUTES = [route for route in routes.ROUTES if route.get("screen") != "int8" and route.get("threads") != 7]

KINDS = {
    "positive": lambda rng, shape: rng.random(shape),
    "signed float32": lambda rng, shape: rng.normal(size=shape).astype(np.float32),
    "counts": lambda rng, shape: rng.integers(1, 3, shape),  # many ties
    "tenths": lambda rng, shape: rng.integers(1, 4, shape) / 10,  # many near ties
    "any size": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-60, 60, shape),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-95,
    "one far column": lambda rng, shape: rng.random(shape) + np.eye(1, shape[1]) * 1e9,
}


def table(kind, n, d, empty_rows=True, seed=0):
    """Its last two rows are copies of earlier ones."""
    rng = np.random.default_rng(seed)
    is_stored = rng.random((n, d)) < 0.25
    is_stored[:, 0] |= kind == "one far column" or ~is_stored.any(axis=1)
    is_stored[5:7] &= not empty_rows
    dense = KINDS[kind](rng, (n, d)) * is_stored
    dense[-2:] = dense[3:5]
    return sparse.csr_array(dense)


def documents(n, words, length=40, topics=6):
    """TF-IDF rows, and their topics. Each topic ranks the words in its own order."""
    rng = np.random.default_rng(0)
    topic = rng.integers(topics, size=n)
    columns = (rng.zipf(1.3, (n, length)) + topic[:, None] * (words // topics)) % words
    counts = sparse.csr_array(
        (np.ones(n * length), (np.arange(n).repeat(length), columns.ravel())), (n, words)
    )
    X = TfidfTransformer().fit_transform(counts)
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape), topic
