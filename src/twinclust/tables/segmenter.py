"""Segments from a DataFrame, as `twinclust cluster` and `twinclust assign` make them from a file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.files import write_text
from twinclust.models.base import BACKENDS, Estimator, running
from twinclust.tables.algorithms import ALGORITHMS
from twinclust.tables.changes.assigning import Assignment, Comparison, added_columns, compare, place
from twinclust.tables.describing.naming import GivenNames, renamed
from twinclust.tables.describing.outcomes import Target, outcome_table
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.finding import Findings, Request, find_segments
from twinclust.tables.intake import Intake, as_list, take_in
from twinclust.tables.judging.borders import Border
from twinclust.tables.model import Model, read_model, to_json
from twinclust.tables.orders import OrderLog, find_orders
from twinclust.tables.parsing.customers import repeated_customers
from twinclust.tables.preparing import Columns, read_columns
from twinclust.tables.privacy import Gate
from twinclust.tables.progress import step
from twinclust.tables.report.segments import segments_page
from twinclust.tables.scaling import SCALINGS
from twinclust.tables.trials import MOST_SEGMENTS

OUTLIER_CHOICES = ("flag", "class")
_FEWEST_ROWS = 4


class Segmenter(ClusterMixin, Estimator):
    """Find, name and describe segments in a table of any kinds of column.

    Parameters
    ----------
    n_clusters : int or None
        The number of segments, from 2 to 30. None chooses one from 2 to 8.
    use : names of columns
        Only these shape the segments, even if they are categories. The others still describe them.
    ignore : names of columns
        These neither shape nor describe.
    outcome : names of columns
        Kept out of the fit, with any column that restates them, and measured in each segment.
        "Status=Lost" picks a category. By default, columns with names such as churn or claim.
    amount : a column's name
        Each segment's share of its total is shown. By default, one with a name such as spend or revenue.
        Where orders are rolled up, it is the column that their spend adds up.
    names : a list of names in order, or a dict of some by segment number
        These replace the names that the segments would get.
    per : a column's name, "auto", "row" or None
        The rows are orders, to be rolled up to the customers in this column. "auto" does so if the table is
        a list of orders, None only warns that it is, and "row" takes each row as it is.
    types : dict
        Declares columns, by name, a "number", "category", "date" or "rank", or bands by a list, lowest first.
    algorithm : "auto" or a key of `twinclust.tables.algorithms.ALGORITHMS`
        "auto" is k-means, or k-prototypes or k-modes where categories shape the segments.
    scale : "standard", "min-max", "robust" or "none"
        How numbers are made comparable. All but "none" first cap the extremes and shorten long tails.
    outliers : "flag" or "class"
        With "class", outliers are kept out of the fit and form segment 0.
    decimal : ".", "," or None
        How to read text such as `1,234` where the table does not say.
    dates : "dmy", "mdy" or None
        How to read dates such as `01/02/2024` where the table does not say.
    random_state : int
        The same seed and rows give the same segments, in any order of rows and on either backend.
    verbose, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's segment; 1 is the largest
    columns_ : DataFrame of `segment`, `segment_name` and `outlier`, with the table's index
    names_ : dict, each segment's name by its number
    customers_ : where orders were rolled up, a DataFrame with a row for each customer and its segment, which
        `labels_` and `columns_` repeat for each of its orders; otherwise None
    summary_ : DataFrame by segment, of its `name`, `rows`, `share`, its share of the amount and its medians
    outcomes_ : DataFrame by outcome and segment, of `rows`, `mean`, `low`, `high`, `lift` and `p_value`
    borders_ : DataFrame of each pair of segments, and whether a "gap", a "dip" or "none" lies between them
    verdict_ : `Verdict`, how real the segments are
    notes_ : list of str, on rows that were skipped, cells that could not be read and many gaps
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        use: Sequence[str] = (),
        ignore: Sequence[str] = (),
        outcome: str | Sequence[str] = (),
        amount: str | None = None,
        names: GivenNames | None = None,
        per: str | None = None,
        types: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
        scale: str = "standard",
        outliers: str = "flag",
        decimal: str | None = None,
        dates: str | None = None,
        random_state: int = 0,
        verbose: bool = False,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.use = use
        self.ignore = ignore
        self.outcome = outcome
        self.amount = amount
        self.names = names
        self.per = per
        self.types = types
        self.algorithm = algorithm
        self.scale = scale
        self.outliers = outliers
        self.decimal = decimal
        self.dates = dates
        self.random_state = random_state
        self.verbose = verbose
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Segment a data frame, a `Table` from `read_table`, or what makes a DataFrame. `y` is ignored."""
        request, rows = self._request(), take_in(X, self.decimal, self.dates)
        with step("Typing the columns", self.verbose):
            log = self._orders(rows)
            if log:
                rows = rows.rolled_up(log)
            elif self.per != "row":
                rows = rows._replace(notes=rows.notes + repeated_customers(rows.frame))
            columns, request = self._columns(rows, request._replace(orders=log))
        with running(self.backend, self.n_jobs):
            found = self.findings_ = find_segments(columns, request)

        added = added_columns(found.labels, found.names, found.outliers, rows.frame.index)
        self._source, self.notes_, self.verdict_ = rows.path, rows.notes + found.notes, found.verdict
        self.columns_, self.customers_ = rows.lined_up(added), rows.customers(added)
        self.labels_ = self.columns_["segment"].to_numpy(copy=True)
        self.names_ = {segment: found.names[segment] for segment in found.profile.segments}
        self.summary_ = _summary(found)
        self.outcomes_ = outcome_table(found.outcomes, found.profile.segments)
        self.borders_ = pd.DataFrame(found.standing.borders, columns=Border._fields)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The segment of each new row. Columns are matched by name."""
        model, rows = self._model(), self._new_rows(X)
        with running(self.backend, self.n_jobs):
            return rows.lined_up(place(model, rows, self.backend)[0])["segment"].to_numpy()

    def assign(self, X: Any) -> Assignment:
        """Put new rows in these segments, and compare the shares."""
        found = self.compare(X)
        return Assignment(found.columns, found.shares, found.notes)

    def compare(self, X: Any, previous: Any = None, *, key: str | None = None) -> Comparison:
        """As `assign`, with the outcomes, the columns that have drifted, who moved where and a report.

        Args:
            previous: an earlier table with the columns that these segments added to it.
            key: the column that identifies a customer in both; by default, an identifier that they share.
        """
        model, rows = self._model(), self._new_rows(X)
        earlier = None if previous is None else take_in(previous, None, None)
        with running(self.backend, self.n_jobs), step("Assigning", self.verbose):
            return compare(model, rows, self.backend, earlier, key)

    def report(self, path: str | Path | None = None, title: str | None = None, *, force: bool = False) -> str:
        """The report as one self-contained HTML page, written to `path` if that is given.

        Only twinclust's own earlier output is replaced, unless `force` is set.
        """
        check_is_fitted(self, "findings_", msg="A report needs the rows: call `fit` first.")
        page = segments_page(self.findings_, title or (self._source and self._source.name) or "", self.notes_)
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
        """A saved model, ready to `assign` and `predict`. The options are `names`, `decimal` and so on."""
        model = read_model(path)
        outliers = OUTLIER_CHOICES[model.outlier_class]
        stored = {"algorithm": model.algorithm, "scale": model.preparation.scaling, "outliers": outliers}
        loaded = cls(use=model.preparation.names).set_params(**stored | options)
        if loaded.names:
            model = replace(model, names=renamed(model.names, loaded.names))
        loaded.model_, loaded._source = model, None
        loaded.names_ = {
            i: name for i, name in enumerate(model.names) if model.sizes[i] or model.outlier_class
        }
        return loaded

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.findings_.model if hasattr(self, "findings_") else self.model_

    def _write(self, text: str, path: str | Path, force: bool) -> None:
        write_text(path, text, force=force, inputs=(self._source,) if self._source else ())

    def _columns(self, rows: Intake, request: Request) -> tuple[Columns, Request]:
        """The typed columns, and the request with the outcomes and the amount as the table spells them."""
        if (count := len(rows.frame)) < _FEWEST_ROWS:
            raise TableError(f"Segments need at least {_FEWEST_ROWS} rows, and the table has {count}.")
        log, types = request.orders, dict(self.types or {})
        outcomes = [_target(text, rows) for text in as_list(self.outcome)]
        use, ignore, amounts = (rows.columns(names) for names in (self.use, self.ignore, self.amount))
        measured = [*(outcome.name for outcome in outcomes), *amounts]
        types = dict(log.customer_types(types)) if log else types
        columns = read_columns(rows.frame, use, ignore, measured, types, self.scale, **rows.marks)
        if log:
            columns = columns._replace(gate=Gate([*columns.names, *log.per_order], columns.values))
            measures = [each for each in columns.candidates if each.name in log.measures]
            # In monthly snapshots all have the same dates, and the other columns must tell them apart.
            if len(measures) > 1 and not use:
                columns = columns._replace(candidates=measures)
        return columns, request._replace(outcomes=outcomes, amount=next(iter(amounts), None))

    def _orders(self, rows: Intake) -> OrderLog | None:
        def own(names: Any) -> list[str]:
            """An option may also name a column that only the table of customers will have."""
            return rows.columns(filter(rows.has, as_list(names)))

        options = {
            "ignore": own(self.ignore),
            "outcomes": own(str(text).partition("=")[0] for text in as_list(self.outcome)),
            "amount": "".join(own(self.amount)),
            "types": dict(self.types or {}),
            "dates": rows.marks["dates"],
        }
        if self.per is not None:
            return find_orders(rows.frame, None if self.per == "auto" else self.per, **options)
        try:
            log = find_orders(rows.frame, None, **options)
            column = log and repr(log.customer)
        except ColumnError:  # orders, though with a fault that matters only if they are rolled up
            column = "COLUMN"
        if column:
            warnings.warn(
                "The rows look like orders, and each is segmented as if it were a customer. "
                f"Pass per={column} to roll them up, or per='row' to keep them.",
                stacklevel=3,
            )
        return None

    def _new_rows(self, X: Any) -> Intake:
        rows, log = take_in(X, self.decimal, self.dates), self._model().orders
        if not len(rows.frame):
            raise TableError("The table has no rows.")
        return rows.rolled_up(log) if log and log.fits(rows.frame) else rows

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
        return Request(k, *chosen, self.backend, bool(self.verbose), names=self.names)


def _target(text: str, rows: Intake) -> Target:
    """A column, or "column=category"."""
    name, equals, level = str(text).rpartition("=")
    if not equals or rows.has(text):
        return Target(*rows.columns([text]))
    return Target(rows.columns([name])[0], level.strip())


def _summary(found: Findings) -> pd.DataFrame:
    sizes = found.profile.sizes
    medians = {measure.name: measure.medians for measure in found.profile.measures}
    parts = [
        pd.DataFrame({"name": found.names, "rows": sizes, "share": sizes / sizes.sum()}),
        pd.DataFrame({f"share of {each.name}": each.shares for each in [found.amount] if each}),
        pd.DataFrame({name: medians[name] for name in found.columns.scales}),
    ]
    return pd.concat(parts, axis=1).rename_axis("segment").loc[found.profile.segments]
