"""The Gaussian mixture, and its three ways of judging new rows."""

import numpy as np

from twinclust.contract.mixture import Mixture
from twinclust.study.arguments import spaced_rows
from twinclust.study.extras import quickest_backend
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.mixture import EM


def points_and_mixture(rows: np.ndarray, k: int) -> Arguments:
    """Equally likely round Gaussians on k of the rows, written out as full matrices."""
    identities = np.tile(np.eye(rows.shape[1]), (k, 1, 1))
    return {
        "points": rows,
        "mixture": Mixture(np.full(k, 1 / k), spaced_rows(rows, k), identities, identities),
    }


def judging(name: str) -> Pair:
    return Pair(
        name,
        arguments=points_and_mixture,
        cost="O(n·d²·k)",
        exponents={"n": 1, "d": 2, "k": 1},
        small=Size(n=1200, d=16, k=8),
        large=Size(n=100_000, d=32, k=8),
        techniques=("simd", "threads"),
    )


PAIRS = [
    Pair(
        "em",
        arguments=lambda rows, k: {"points": rows, "centres": spaced_rows(rows, k), "max_iter": 10},
        cost="O(n·d²·k) an iteration",
        exponents={"n": 1, "d": 2, "k": 1},
        small=Size(n=400, d=8, k=4),
        large=Size(n=15_000, d=16, k=8),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (
            quickest_backend().likeliest_components(arguments["points"], fit.mixture),
            fit.mixture.means,
        ),
        main=True,
        aliases={"gmm": {}, "gaussian_mixture": {}},
        rulebook=EM,
    ),
    *map(judging, ("log_densities", "responsibilities", "likeliest_components")),
]
