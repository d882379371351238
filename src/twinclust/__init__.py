"""Clustering written twice: `twinclust.reference` to read, `twinclust.fast` to run, the same bits from both.

The names here load on first use, so importing one backend does not import scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "AutoCluster": "selection.autocluster",
    "Birch": "models.birch",
    "MeanShift": "models.mean_shift",
    "estimate_bandwidth": "models.mean_shift",
    "OPTICS": "models.optics",
    "dbcv_score": "scores.dbcv",
    "Canopy": "models.canopy",
    "CanopyKMeans": "models.canopy",
    "GaussianMixture": "models.mixture",
    "AgglomerativeClustering": "models.hierarchies",
    "DivisiveClustering": "models.hierarchies",
    "cut_tree": "models.hierarchies",
    "linkage": "models.hierarchies",
    "DBSCAN": "models.dbscan",
    "Genie": "models.genie",
    "HDBSCAN": "models.hdbscan",
    "BisectingKMeans": "models.bisecting",
    "KMeans": "models.kmeans",
    "KMeansConstrained": "models.constrained",
    "MiniBatchKMeans": "models.mini_batch",
    "KMeansOutlierDetector": "models.outliers",
    "KernelKMeans": "models.kernel_kmeans",
    "KModes": "models.prototypes",
    "KNeighborsClassifier": "models.neighbours",
    "KNeighborsRegressor": "models.neighbours",
    "KPrototypes": "models.prototypes",
    "SpectralClustering": "models.spectral",
    "NearestNeighbors": "models.nearest",
    "KMedoids": "models.kmedoids",
    "AffinityPropagation": "models.affinity_propagation",
    "Segmenter": "tables.segmenter",
    "calinski_harabasz_score": "scores.dispersion",
    "davies_bouldin_score": "scores.dispersion",
    "choose_k": "selection.choosing",
    "k_distances": "models.eps",
    "kmeans_plusplus": "models.starts.kmeans",
    "kneighbors_graph": "models.nearest",
    "radius_neighbors_graph": "models.nearest",
    "silhouette_samples": "scores.silhouette",
    "silhouette_score": "scores.silhouette",
    "silhouette_scores": "scores.silhouette",
    "suggest_eps": "models.eps",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
