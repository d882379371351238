"""The knee of a curve. It is written in `models`, because `DBSCAN(eps="auto")` needs it too."""

from twinclust.models.knee import knee, sag

__all__ = ["knee", "sag"]
