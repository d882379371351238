"""What `choose_k` returns: the answer, the evidence, and a verdict in plain words."""

from dataclasses import dataclass
from html import escape
from math import isnan, nan
from textwrap import fill
from typing import Any

import numpy as np

from twinclust.selection.sweep import Curve

WIDTH = 100  # of the verdict, in characters


class Table(dict[str, list[float]]):
    """Columns by name, with NaN where a method has no score. `pandas.DataFrame(table)` takes it as it is."""

    def __repr__(self) -> str:
        columns = [[name, *("" if isnan(x) else f"{x:.6g}" for x in values)] for name, values in self.items()]
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        return "\n".join("  ".join(line) for line in zip(*aligned, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The number of clusters, and how it was reached. Printed, it is a short verdict.

    Attributes
    ----------
    k : int, the answer; 1 means no cluster structure
    model : the estimator with k clusters, fitted to every row; `labels` are its clusters
    curves : dict, each method's scores and pick
    notes : list of str, reasons for care with the answer
    k_range : list of int, the values tried
    sample_size, n_rows : int, how many rows k was judged on, and how many there are
    """

    k: int
    model: Any
    labels: np.ndarray
    curves: dict[str, Curve]
    notes: list[str]
    k_range: list[int]
    sample_size: int
    n_rows: int

    @property
    def answers(self) -> dict[str, int]:
        """Each method's own k."""
        return {name: curve.k for name, curve in self.curves.items()}

    @property
    def agreement(self) -> float:
        """The share of the methods whose own k is the answer."""
        return list(self.answers.values()).count(self.k) / len(self.answers)

    @property
    def table(self) -> Table:
        """Every score at every k, with its standard error where it has one."""
        table = Table(k=list(self.k_range))
        for name, curve in self.curves.items():
            table[name] = [curve.scores.get(k, nan) for k in self.k_range]
            if curve.errors is not None:
                table[f"{name}_error"] = [curve.errors.get(k, nan) for k in self.k_range]
        return table

    def to_frame(self) -> Any:
        """`table` as a pandas DataFrame, indexed by k."""
        from pandas import DataFrame

        return DataFrame(self.table).set_index("k")

    def plot(self, ax: Any = None) -> list[Any]:
        """Draw each method's curve and pick, on a new figure or on `ax`: one axes for each. Returns them."""
        from twinclust import plots

        axes = plots.panels(len(self.curves)) if ax is None else list(np.ravel(ax))
        if len(axes) < len(self.curves):
            raise ValueError(f"there are {len(self.curves)} curves to draw, and only {len(axes)} axes")
        for panel, (name, curve) in zip(axes, self.curves.items(), strict=False):
            plots.k_curve(name, curve, chosen=self.k, ax=panel)
        return axes

    def __repr__(self) -> str:
        sizes = np.unique(self.labels, return_counts=True)[1]
        span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
        headline = f"k = {self.k}: clusters of {span} rows."
        lines = ["k = 1, no cluster structure." if self.k == 1 else headline, self._votes(), *self.notes]
        lines += [note for curve in self.curves.values() if curve.k == self.k for note in curve.notes]
        if self.k == 1 < self.answers.get("silhouette", 1):
            lines.append(f"If you must divide the rows anyway, k = {self.answers['silhouette']} cuts best.")
        if self.sample_size < self.n_rows:
            lines.append(
                f"Judged on a random sample of {self.sample_size:,} of the {self.n_rows:,} rows, which can "
                "miss a very small cluster. The model is fitted to all of them."
            )
        return "\n".join(fill(line, WIDTH) for line in lines)

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p><pre>{escape(repr(self.table))}</pre>"

    def _votes(self) -> str:
        names = [name for name, k in self.answers.items() if k == self.k]
        others = ", ".join(f"{name} says {k}" for name, k in self.answers.items() if k != self.k)
        if not others:
            return f"All methods agree: {', '.join(names)}." if names[1:] else f"The method is {names[0]}."
        backers = f" ({', '.join(names)})" if names else ""
        votes = f"The methods disagree: {len(names)} of {len(self.answers)} say {self.k}{backers}; {others}."
        return votes + " Most methods name some k even for noise." * (self.k == 1)
