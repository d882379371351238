"""Two scores of any labels that need only the clusters' centroids, so their time is linear in the rows."""

from typing import Any

from twinclust.models.base import as_array, running, twin
from twinclust.scores.silhouette import cluster_numbers


def calinski_harabasz_score(
    X: Any, labels: Any, *, noise_label: Any = None, backend: str = "fast", n_jobs: int | None = None
) -> float:
    """The variance between the clusters over the variance within them. Higher is better.

    Labels may be of any type. Rows with `noise_label`, such as DBSCAN's −1, are left out.
    """
    with running(backend, n_jobs):
        return twin(backend).calinski_harabasz(*labelled_rows(backend, X, labels, noise_label))


def davies_bouldin_score(
    X: Any, labels: Any, *, noise_label: Any = None, backend: str = "fast", n_jobs: int | None = None
) -> float:
    """The mean similarity of each cluster to the one most like it. Lower is better, and 0 is the least.

    Labels may be of any type. Rows with `noise_label`, such as DBSCAN's −1, are left out.
    """
    with running(backend, n_jobs):
        return twin(backend).davies_bouldin(*labelled_rows(backend, X, labels, noise_label))


def labelled_rows(backend: str, X: Any, labels: Any, noise_label: Any) -> tuple[Any, Any]:
    rows = as_array(X)
    return twin(backend).prepare(rows, name="X"), cluster_numbers(labels, len(rows), noise_label)
