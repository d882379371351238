"""The charts of `profile`. Imported on use, since matplotlib is slow to load."""

from collections.abc import Mapping, Sequence
from typing import Any

from twinclust import plots
from twinclust.plots import style
from twinclust.study import text
from twinclust.study.profiling.growth import FITTED_POINTS, Curve
from twinclust.study.racing.charts import log_log, looks


def draw_growth(curves: Sequence[Curve], textbook: Mapping[str, float], time_name: str) -> Any:
    """A panel for each curve. They are taken at different sizes, so a gap between two would mean nothing."""
    panels = plots.panels(len(curves), columns=len(textbook), size=(3.6, 2.9))
    styles = looks(curve.backend for curve in curves)
    for ax, curve in zip(panels, curves, strict=True):
        held = f" at {text.size(curve.held)}" if curve.held else ""
        style.caption(ax, f"{curve.backend}{held}", text.LETTERS[curve.letter], time_name)
        if curve.exponent is None:
            ax.text(
                0.5, 0.5, "too few rows to vary this", ha="center", color=style.MUTED, transform=ax.transAxes
            )
            continue
        power, fitted = textbook[curve.letter], curve.values[-FITTED_POINTS:]
        ax.plot(
            curve.values, curve.seconds, markersize=4, label=f"slope {curve.slope}", **styles[curve.backend]
        )
        guide = [curve.seconds[-1] * (value / fitted[-1]) ** power for value in fitted]
        ax.plot(fitted, guide, color=style.INK, linestyle=":", linewidth=1, label=f"textbook: {power:g}")
        log_log(ax, curve.values)
        style.legend(ax, loc="upper left")
    return panels[0].figure
