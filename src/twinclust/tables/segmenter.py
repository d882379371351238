"""Segments from a DataFrame, as `twinclust cluster` and `twinclust assign` make them from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.storage import check_in_memory
from twinclust.files import write_text
from twinclust.models.base import BACKENDS, running
from twinclust.tables.algorithms import ALGORITHMS
from twinclust.tables.assigning import Assignment, added_columns, assign
from twinclust.tables.errors import TableError
from twinclust.tables.finding import Findings, Request, find_segments
from twinclust.tables.model import Model, read_model, to_json
from twinclust.tables.preparing import read_columns
from twinclust.tables.privacy import Note
from twinclust.tables.progress import step
from twinclust.tables.reading import Table
from twinclust.tables.report import report_page
from twinclust.tables.scaling import SCALINGS
from twinclust.tables.trials import MOST_SEGMENTS
from twinclust.tables.wording import gap_notes

OUTLIER_CHOICES = ("flag", "class")
_FEWEST_ROWS = 4


class Segmenter(ClusterMixin, BaseEstimator):
    """Find, name and describe segments in a table of any kinds of column.

    Parameters
    ----------
    n_clusters : int or None
        The number of segments, from 2 to 30. None chooses one from 2 to 8.
    use : names of columns
        Only these shape the segments, even if they are categories. The others still describe them.
    ignore : names of columns
        These neither shape nor describe.
    algorithm : "auto" or a key of `twinclust.tables.algorithms.ALGORITHMS`
        "auto" is k-means, or k-prototypes or k-modes where categories shape the segments.
    scale : "standard", "min-max", "robust" or "none"
        How numbers are made comparable. All but "none" first cap the extremes and shorten long tails.
    outliers : "flag" or "class"
        With "class", outliers are kept out of the fit and form segment 0.
    decimal : ".", "," or None
        How to read text such as `1,234` where the table does not say.
    random_state : int
        The same seed and rows give the same segments, in any order of rows and on either backend.
    verbose, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's segment; 1 is the largest
    columns_ : DataFrame of `segment`, `segment_name` and `outlier`, with the table's index
    names_ : dict, each segment's name by its number
    summary_ : DataFrame by segment, of its `name`, `rows`, `share` and its medians
    verdict_ : `Verdict`, how real the segments are
    notes_ : list of str, on rows that were skipped, cells that could not be read and many gaps
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        use: Sequence[str] = (),
        ignore: Sequence[str] = (),
        algorithm: str = "auto",
        scale: str = "standard",
        outliers: str = "flag",
        decimal: str | None = None,
        random_state: int = 0,
        verbose: bool = False,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.use = use
        self.ignore = ignore
        self.algorithm = algorithm
        self.scale = scale
        self.outliers = outliers
        self.decimal = decimal
        self.random_state = random_state
        self.verbose = verbose
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Segment a DataFrame, a `Table` from `read_table`, or whatever makes a DataFrame. `y` is ignored."""
        request, (frame, marks) = self._request(), self._frame(X)
        if len(frame) < _FEWEST_ROWS:
            raise TableError(f"Segments need at least {_FEWEST_ROWS} rows, and the table has {len(frame)}.")
        with step("Typing the columns", self.verbose):
            columns = read_columns(frame, _names(self.use), _names(self.ignore), self.scale, **marks)
        with running(self.backend, self.n_jobs):
            found = self.findings_ = find_segments(columns, request)
        self._source = X.path if isinstance(X, Table) else None
        self.labels_, self.verdict_ = found.labels, found.verdict
        self.columns_ = added_columns(found.labels, found.names, found.outliers, frame.index)
        self.names_ = {segment: found.names[segment] for segment in found.profile.segments}
        self.summary_ = _summary(found)
        self.notes_ = (X.notes if isinstance(X, Table) else []) + list(columns.notes)
        self.notes_ += gap_notes(columns.values[[reading.name for reading in found.preparation.numbers]])
        if blank := int(((found.labels == 0) & ~found.outliers).sum()):
            self.notes_.append(
                Note("Segment 0 holds {:row} with no usable value in any shaping column.", blank)
            )
        return self

    def assign(self, X: Any) -> Assignment:
        """Put new rows in these segments, matching columns by name, and compare the shares."""
        model, (frame, marks) = self._model(), self._frame(X)
        with running(self.backend, self.n_jobs), step("Assigning", self.verbose):
            return assign(model, frame, self.backend, **marks)

    def predict(self, X: Any) -> np.ndarray:
        """The segment of each new row."""
        return self.assign(X).columns["segment"].to_numpy()

    def report(self, path: str | Path | None = None, title: str | None = None, *, force: bool = False) -> str:
        """The report as one self-contained HTML page, written to `path` if that is given."""
        check_is_fitted(self, "findings_", msg="A report needs the rows: call `fit` first.")
        page = report_page(self.findings_, title or (self._source and self._source.name) or "", self.notes_)
        if path is not None:
            self._write(page, path, force)
        return page

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model as JSON. Refused if it would hold rows, or averages of only a few."""
        self._write(self.to_json(), path, force)

    def to_json(self) -> str:
        """The text that `save` writes."""
        model = self._model()
        if hasattr(self, "findings_"):
            self.findings_.check_anonymous()
        return to_json(model)

    @classmethod
    def load(cls, path: str | Path, **options: Any) -> Self:
        """A saved model, ready to `assign` and `predict`. The options are `decimal`, `backend` and so on."""
        model = read_model(path)
        outliers = OUTLIER_CHOICES[model.outlier_class]
        stored = {"algorithm": model.algorithm, "scale": model.preparation.scaling, "outliers": outliers}
        loaded = cls(use=model.preparation.names).set_params(**stored | options)
        loaded.model_, loaded._source = model, None
        loaded.names_ = {
            i: name for i, name in enumerate(model.names) if model.sizes[i] or model.outlier_class
        }
        return loaded

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.findings_.model() if hasattr(self, "findings_") else self.model_

    def _write(self, text: str, path: str | Path, force: bool) -> None:
        write_text(path, text, force=force, inputs=(self._source,) if self._source else ())

    def _frame(self, X: Any) -> tuple[pd.DataFrame, dict[str, str | None]]:
        if isinstance(X, Table):
            return X.cells, {"decimal": self.decimal, "usual_decimal": X.usual_decimal}
        if isinstance(X, str | Path):
            raise TypeError("X is a path: read it first with twinclust.tables.read_table")
        check_in_memory(X, "X")
        return pd.DataFrame(X), {"decimal": self.decimal}

    def _request(self) -> Request:
        inputs.check_choice("algorithm", self.algorithm, ("auto", *ALGORITHMS))
        inputs.check_choice("scale", self.scale, SCALINGS)
        inputs.check_choice("outliers", self.outliers, OUTLIER_CHOICES)
        inputs.check_choice("backend", self.backend, BACKENDS)
        inputs.check_count("random_state", self.random_state, least=0)
        if (k := self.n_clusters) is not None:
            inputs.check_count("n_clusters", k, least=2)
            if k > MOST_SEGMENTS:
                raise ValueError(f"There can be at most {MOST_SEGMENTS} segments, not {k}.")
            if self.algorithm != "auto" and not ALGORITHMS[self.algorithm].takes_k:
                raise ValueError(f"{self.algorithm} finds the number of segments itself; do not give one.")
        chosen = (self.algorithm, self.scale, self.outliers == "class", self.random_state % 2**32)
        return Request(k, *chosen, self.backend, bool(self.verbose))


def _names(columns: Any) -> list[str]:
    return [columns] if isinstance(columns, str) else [] if columns is None else list(columns)


def _summary(found: Findings) -> pd.DataFrame:
    sizes = found.profile.sizes
    medians = {measure.name: measure.medians for measure in found.profile.measures}
    parts = [
        pd.DataFrame({"name": found.names, "rows": sizes, "share": sizes / sizes.sum()}),
        pd.DataFrame({name: medians[name] for name in found.columns.scales}),
    ]
    return pd.concat(parts, axis=1).rename_axis("segment").loc[found.profile.segments]
