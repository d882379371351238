"""What every estimator needs: a base class, its twin, threads, rows, random draws and a progress bar."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from inspect import signature
from numbers import Integral
from random import Random
from types import ModuleType
from typing import Any, ClassVar

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.metrics import ALIASES, METRICS
from twinclust.contract.sparse import SPARSE_METRICS, as_csr, is_sparse
from twinclust.contract.storage import check_in_memory

BACKENDS = ("fast", "reference")
CORES = os.cpu_count() or 1
UNLIMITED = nullcontext()
PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")
TWINS_NAME_FOR_X = re.compile(r"^(points|queries)(?= (contains|is) )|(?<= of )points(?= is )")

# The twins check the values, as they read them; float32 stays as it is, so that it is read in place.
ARRAY_RULES: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class Estimator(BaseEstimator):
    """The base of every estimator here. It lets a pickle outlive the version that made it."""

    _renamed: ClassVar[dict[str, str]] = {}  # an attribute's name in older pickles, and its name now

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A parameter that is newer than the pickle takes its default."""
        parameters = signature(type(self)).parameters.values()
        defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        stored = {self._renamed.get(name, name): value for name, value in state.items()}
        super().__setstate__(defaults | stored)

    def __sklearn_tags__(self) -> Tags:
        """Tell scikit-learn what input the parameters call for, so that cross-validation cuts it up right."""
        tags, metric = super().__sklearn_tags__(), getattr(self, "metric", None)
        name, takes = ALIASES.get(metric, metric) if isinstance(metric, str) else None, tags.input_tags
        takes.pairwise, takes.positive_only = is_pairwise(self), name == "precomputed"
        takes.allow_nan = name in METRICS and METRICS[name].allows_gaps
        takes.sparse = takes_sparse(self) and name in (None, *SPARSE_METRICS, "minkowski", "precomputed")
        return tags


class TakesSparse:
    """Marks the estimators that take their rows as one of SciPy's sparse matrices or arrays."""


class TakesGraph(TakesSparse):
    """Marks those whose precomputed matrix may be sparse too. A pair that it leaves out has no link."""


def is_pairwise(estimator: BaseEstimator) -> bool:
    """Whether X is a precomputed matrix, with a column for each fitted row."""
    return any(getattr(estimator, name, None) in PRECOMPUTED for name in ("metric", "affinity", "kernel"))


def takes_sparse(estimator: BaseEstimator) -> bool:
    return isinstance(estimator, TakesGraph if is_pairwise(estimator) else TakesSparse)


def twin(backend: str) -> ModuleType:
    """`twinclust.fast` or `twinclust.reference`."""
    inputs.check_choice("backend", backend, BACKENDS)
    return load(backend)


@cache
def load(backend: str) -> ModuleType:
    return import_module(f"twinclust.{backend}")


@contextmanager
def running(backend: str, n_jobs: int | None) -> Iterator[None]:
    """Around calls to a twin: limit its threads, and have its errors call the rows X, as the user does."""
    try:
        with thread_limit(backend, n_jobs):
            yield
    except (TypeError, ValueError) as error:
        if TWINS_NAME_FOR_X.search(str(error)):
            error.args = (TWINS_NAME_FOR_X.sub("X", str(error)),)
        raise


def thread_limit(backend: str, n_jobs: int | None) -> AbstractContextManager[Any]:
    """Limit the fast twin's threads: None is all that we may use, and so is −1; −2 is all but one."""
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if backend != "fast" or (n_jobs is None and allowed_threads() >= CORES):
        return UNLIMITED
    from twinclust.fast.engine.runtime.settings import current, settings

    if n_jobs is not None and n_jobs > 0:
        return settings(threads=n_jobs)
    usable = current().threads or min(current().thread_count(), allowed_threads())
    return settings(threads=max(1, usable + 1 + (n_jobs or -1)))


def allowed_threads() -> int:
    """The cores that a container's quota pays for, or fewer inside `threadpoolctl.threadpool_limits`."""
    return min([cores_in_quota(), *(runtime.num_threads for runtime in openmp_runtimes())])


cores_in_quota = cache(joblib.cpu_count)


@cache
def openmp_runtimes() -> list[Any]:
    """Our threads are not OpenMP's, but threadpoolctl leaves its limit in scikit-learn's runtime."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers


def as_rng(random_state: Any) -> Chance:
    """A source of draws from a seed, a generator, or None for NumPy's global generator."""
    if isinstance(random_state, Integral):
        inputs.check_count("random_state", random_state, least=0)
        return Random(int(random_state))
    if isinstance(random_state, Random | np.random.Generator):
        return random_state
    return check_random_state(random_state)


def numpy_rng(rng: Chance) -> np.random.RandomState:
    """A NumPy generator seeded by one draw. This kind gives the same numbers in every NumPy version."""
    return np.random.RandomState(int(rng.random() * 2**32))


def as_array(X: Any, name: str = "X") -> np.ndarray:
    """Any table as a 2-D array of numbers. scikit-learn's slower check sees only what needs converting."""
    check_in_memory(X, name)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        array = np.array(inputs.as_rows(X, name))  # raises, naming the ragged row
    if array.ndim == 2 and array.size and array.dtype.kind in "fiub":
        return array
    check_no_times(X if hasattr(X, "iloc") else array, name)
    if array.ndim == 0 or (isinstance(X, list | tuple) and not array.size):
        inputs.as_rows(X, name)  # raises, saying that it is sparse, empty or no table
    try:
        return check_array(X, input_name=name, **ARRAY_RULES)
    except ValueError as error:
        if "could not convert" not in str(error) and "Cannot cast" not in str(error):
            raise
        raise ValueError(f"{text_place(X, array, name)} holds text, not numbers: {error}") from None


def as_table(X: Any, estimator: BaseEstimator | None = None) -> Any:
    """`as_array`, except that sparse rows stay sparse, unless the estimator takes none."""
    if not is_sparse(X):
        return as_array(X)
    if estimator is not None and not takes_sparse(estimator):
        raise TypeError(f"X is sparse, but {type(estimator).__name__} needs dense rows: pass X.toarray()")
    return as_csr(X, "X")


def check_no_times(table: Any, name: str) -> None:
    """As a number, a missing time would be −9e18."""
    types = table.dtypes.items() if hasattr(table, "columns") else [(None, table.dtype)]
    for column, dtype in types:
        if dtype.kind in "mM":
            place = name if column is None else f"column {column!r} of {name}"
            raise ValueError(f"{place} holds times: make them numbers in a unit of your choice")


def text_place(X: Any, cells: np.ndarray, name: str) -> str:
    """The first column that is not all numbers, by its name if it has one."""
    for place, column in enumerate(cells.T if cells.ndim == 2 else ()):
        try:
            np.array([cell for cell in column.tolist() if isinstance(cell, str)], float)
        except ValueError:
            return f"column {getattr(X, 'columns', range(place + 1))[place]!r} of {name}"
    return name


def in_column_order(table: Any, X: Any) -> Any:
    """A DataFrame that has the columns of X, in their order. Anything else is left as it is."""
    has_names = hasattr(table, "columns") and hasattr(X, "columns") and len(set(X.columns)) == len(X.columns)
    return table[list(X.columns)] if has_names and set(table.columns) == set(X.columns) else table


def fitting_rows(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """The rows to fit on. Notes their columns on the estimator."""
    array = as_table(X, estimator)
    if array is X and not hasattr(estimator, "feature_names_in_"):
        estimator.n_features_in_ = array.shape[1]
    else:
        validate_data(estimator, X, skip_check_array=True)
    return array


def new_rows(estimator: BaseEstimator, X: Any, fitted: str) -> np.ndarray:
    """Rows for an estimator that has the attribute `fitted`, checked against the columns it was fitted on."""
    if not hasattr(estimator, fitted):
        check_is_fitted(estimator, fitted)
    array = as_table(X, estimator)
    if (
        array is not X
        or array.shape[1] != getattr(estimator, "n_features_in_", None)
        or hasattr(estimator, "feature_names_in_")
    ):
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return array


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")


def progress_bar(verbose: Any, description: str, unit: str, total: int | None = None) -> Any:
    """A `with` block's tqdm bar on standard error, or None unless `verbose`."""
    return tqdm(desc=description, unit=f" {unit}", total=total) if verbose else nullcontext()
