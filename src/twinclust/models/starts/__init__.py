"""Where a fit starts, and how a start is improved."""

from twinclust.models.starts.kmeans import kmeans_plusplus

__all__ = ["kmeans_plusplus"]
