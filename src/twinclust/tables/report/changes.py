"""The page that shows how a later table differs from the one that the segments came from."""

import pandas as pd

from twinclust.tables.changes.drift import Drift
from twinclust.tables.changes.moves import Moves
from twinclust.tables.describing.outcomes import Amount, Outcome
from twinclust.tables.model import Model
from twinclust.tables.report import render_report
from twinclust.tables.report.cards import result


def changes_page(
    model: Model,
    shares: pd.DataFrame,
    outcomes: list[Outcome],
    amount: Amount | None,
    drifts: list[Drift],
    moves: Moves | None,
    source: str,
    notes: list[str],
) -> str:
    """The only categories named are the model's, which have passed the gate; so must the `notes` have."""
    segments, earlier = shares.index.tolist(), {each.target: each for each in model.baseline.outcomes}
    return render_report(
        "report_changes.html",
        source=source,
        notes=notes,
        noun="customer" if model.orders else "row",
        rows=int(shares["rows"].sum()),
        rows_before=sum(model.sizes),
        segments=segments,
        names=dict(enumerate(model.names)) | shares["name"].to_dict(),
        sizes=shares["rows"].to_dict(),
        shares=list(shares.itertuples()),
        amounts=(model.baseline.amount, amount) if amount else None,
        outcomes=[
            (now, [(result(earlier[now.target], each), result(now, each)) for each in segments])
            for now in outcomes
        ],
        drifted=[drift for drift in drifts if drift.change],
        unchanged=[drift for drift in drifts if not drift.change],
        shaping=set(model.preparation.names),
        moves=moves,
    )
