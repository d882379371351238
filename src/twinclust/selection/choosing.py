"""How many clusters? Sweep over k once, let each method read the fits, and report what they say."""

import warnings
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from twinclust.contract import inputs, metrics
from twinclust.contract.storage import check_in_memory
from twinclust.models.base import as_array, as_rng, running, twin
from twinclust.models.hierarchies import Hierarchy
from twinclust.models.input.categorical import as_columns
from twinclust.models.input.duplicates import thinned
from twinclust.models.kernel_kmeans import KernelKMeans
from twinclust.models.prototypes import PrototypeModel
from twinclust.selection import auto
from twinclust.selection.choice import Choice
from twinclust.selection.methods import Method, has_rows, is_euclidean, methods_for
from twinclust.selection.rows import is_fine, row_notes, sample_numbers
from twinclust.selection.sweep import Curve, Sweep, count_parameter

FIRST_END, LATER_ENDS = 20, (40, 80)  # of the default range
MATRIX_ROWS = 3_000  # the default sample where a fit or a score holds a number for every pair of rows
PATIENCE = 2  # seconds before a progress bar appears unasked


def choose_k(
    X: Any,
    k_range: Any = None,
    method: Any = "auto",
    *,
    estimator: Any = None,
    sample_size: int | str | None = "auto",
    random_state: Any = None,
    verbose: bool | None = None,
    backend: str = "fast",
    n_jobs: int | None = None,
    **options: Any,
) -> Choice:
    """Find how many clusters the rows of X have. Print the result for a verdict.

    Parameters
    ----------
    X : table of rows
    k_range : values of k to try, such as `range(2, 16)`; or one number, the largest
        By default up to 20, and "auto" goes on to 40 or 80 if that looks too few. k = 1, meaning no
        clusters, is always considered.
    method : "auto", "all", a name or a list of names
        The names are "valleys", "silhouette", "hierarchical", "evolution", "elbow", "gap", "stability",
        "canopy", "aic", "bic" and "dic". "all" runs every one, and answers as "auto" does. A list answers
        with its commonest k, the earliest named winning a tie.
    estimator : a clusterer with `n_clusters` or `n_components`; by default `KMeans`
        "elbow", "silhouette", "stability" and "auto" serve any; "valleys", any Euclidean one.
        It is copied, not changed.
    sample_size : "auto", int or None
        The most rows to judge k on; None is all of them. The result's model is fitted to all of them.
    verbose : bool or None
        Whether to show a progress bar. None shows one once the call has taken two seconds.
    random_state, backend, n_jobs : as for `KMeans`
    options : `references`, `box` and `rule` for "gap"; `repeats` for "stability"; `t1` and `t2` for "canopy";
        `draws` for "dic"
    """
    if estimator is not None:
        count_parameter(estimator)
    method = method if isinstance(method, str) else inputs.as_list(method, "method")
    methods, seed = methods_for(method, estimator), int(as_rng(random_state).random() * 2**31)
    for option in options:
        if not any(each.takes(option) for each in methods.values()):
            raise TypeError(f"{option!r} is not an option of choose_k with method={method!r}")
    is_auto = method in ("auto", "all")
    with running(backend, n_jobs), progress(verbose) as bar:
        table = as_table(X, estimator, backend)
        rows = sample(table, rows_to_read(sample_size, methods, estimator) or len(table), estimator, seed)
        sampled, rows = len(rows), without_copies(rows, estimator)
        sweep = Sweep(rows, as_ks(k_range, rows), estimator, seed, backend, bar)
        curves = read(sweep, methods, options)
        for end in LATER_ENDS if is_auto and k_range is None else ():
            if auto.is_cramped(sweep, curves):
                sweep.ks = as_ks(None, rows, end)
                curves = read(sweep, methods, options)
        answers = (curve.k for curve in curves.values())
        k, notes = auto.combine(sweep, curves) if is_auto else (auto.most_named(answers), [])
        vouched = next((curve.estimator for curve in curves.values() if curve.k == k), None)
        model = sweep.estimator(k) if is_auto or vouched is None else clone(vouched)
        labels = np.asarray(model.fit_predict(X))
    notes += range_notes(k, sweep) + row_notes(rows, check_units=is_euclidean(estimator))
    if len(rows) < sampled:
        notes.append(f"Most rows have exact copies, so k was judged as if there were {len(rows):,} rows.")
    if k > 1 and is_euclidean(estimator) and not any(each.can_say_one for each in methods.values()):
        notes.append('This names some k even for noise. method="auto" can tell if there are no clusters.')
    return Choice(k, model, labels, curves, notes, sweep.ks, sampled, len(table))


def progress(verbose: bool | None) -> Any:
    """A count of steps, not a share: the range may grow, and steps differ a hundredfold in length."""
    delay, hidden = 0 if verbose else PATIENCE, verbose is not None and not verbose
    return tqdm(desc="choosing k", unit=" steps", delay=delay, disable=hidden, leave=False)


def read(sweep: Sweep, methods: dict[str, Method], options: dict[str, Any]) -> dict[str, Curve]:
    if sweep.ks == [1]:
        return dict.fromkeys(methods, Curve(1, "every row is the same", {}))
    # A sweep tries too many clusters on purpose, so a fit that says so is no news.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {
            name: method.run(sweep, **{key: value for key, value in options.items() if method.takes(key)})
            for name, method in methods.items()
        }


def as_table(X: Any, estimator: Any, backend: str) -> Any:
    """X, checked as a whole so that an error names the user's row and not a sample's."""
    twin(backend)
    check_in_memory(X, "X")
    if getattr(estimator, "kernel", None) == "precomputed":
        raise ValueError("choose_k needs the rows, and cannot use a precomputed kernel")
    if isinstance(estimator, PrototypeModel):
        as_columns(X)
        table = X if hasattr(X, "shape") else np.array(X, object)
    else:
        table = as_array(X)
    if is_euclidean(estimator):
        twin(backend).prepare(table, name="X")
    if not has_rows(estimator):
        metrics.check_square(*table.shape)
    if len(table) < 3:
        raise ValueError(f"choosing k takes at least 3 rows, and X has {len(table)}")
    return table


def rows_to_read(sample_size: Any, methods: dict[str, Method], estimator: Any) -> int | None:
    if sample_size == "auto":
        needs_matrix = isinstance(estimator, PrototypeModel | KernelKMeans | Hierarchy)
        return MATRIX_ROWS if needs_matrix else min(method.most_rows for method in methods.values())
    if sample_size is not None:
        inputs.check_count('sample_size, unless "auto" or None,', sample_size, least=3)
    return sample_size


def sample(table: Any, size: int, estimator: Any, seed: int) -> Any:
    if size >= len(table):
        return table
    numbers = sample_numbers(len(table), size, seed)
    rows = getattr(table, "iloc", table)[numbers]
    return rows if has_rows(estimator) else rows[:, numbers]


def without_copies(rows: Any, estimator: Any) -> Any:
    """Thin out repeats, unless the values are so coarse, as ratings are, that rows coincide by chance."""
    if not is_euclidean(estimator) or (kept := thinned(rows)) is None:
        return rows
    return rows[kept] if is_fine(rows[kept]) else rows


def as_ks(k_range: Any, rows: Any, default_end: int = FIRST_END) -> list[int]:
    """1 and the values asked for, in order. Any that the rows cannot fill become the most that they can."""
    if k_range is None or isinstance(k_range, Integral):
        end = min(default_end, max(len(rows) // 2, 2)) if k_range is None else k_range
        k_range = range(1, int(end) + 1)
    if isinstance(k_range, tuple) and len(k_range) == 2:
        raise ValueError(f"k_range={k_range} could be two values or two ends: pass a list or a range")
    values = list(islice(k_range, len(rows))) if isinstance(k_range, range) else k_range
    values = inputs.as_list(values, "k_range")
    for k in values:
        inputs.check_count("each value of k_range", k)
    if max(values, default=1) < 2:
        raise ValueError("k_range needs a value of at least 2")
    if (least := min(k for k in values if k > 1)) >= len(rows):
        raise ValueError(f"k_range starts at {least:,}, which is too many clusters for {len(rows):,} rows")
    most = min(distinct_rows(rows, max(values)), len(rows) - 1)
    return sorted({1, *(min(int(k), most) for k in values)})


def distinct_rows(rows: Any, enough: int) -> int:
    """How many rows differ, counting no further than `enough`."""
    seen: set[str] = set()
    for row in np.asarray(rows):
        seen.add(repr((row + 0.0 if row.dtype.kind == "f" else row).tolist()))  # −0.0 + 0.0 is 0.0
        if len(seen) == enough:
            break
    return len(seen)


def range_notes(k: int, sweep: Sweep) -> list[str]:
    if k == distinct_rows(sweep.rows, k + 1) < len(sweep.rows):
        return ["Each cluster is one distinct row." if k > 1 else "Every row is the same."]
    if k == sweep.ks[-1]:
        return [f"{k} is the end of the range, so there may be more: try a wider k_range."]
    if k == sweep.ks[1] > 2:
        return [f"{k} is the start of the range, so there may be fewer: try a wider k_range."]
    return []
