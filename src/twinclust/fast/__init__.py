"""The twins to run: Cython over SIMD kernels in C. They return the reference's bits, as NumPy arrays."""

try:
    from twinclust.fast.affinity_propagation import affinity_propagation
    from twinclust.fast.birch import birch
    from twinclust.fast.canopy import canopy_centres, canopy_lloyd, canopy_members, nearest_in_canopies
    from twinclust.fast.category_codes import encode
    from twinclust.fast.condensed_tree import condense, stable_clusters
    from twinclust.fast.connected_linkage import connected_linkage
    from twinclust.fast.constrained import constrained_kmeans
    from twinclust.fast.dbcv import density_validities
    from twinclust.fast.dbscan import dbscan, dbscan_predict
    from twinclust.fast.dendrogram import cut_tree
    from twinclust.fast.density_along_line import count_along
    from twinclust.fast.dispersion import calinski_harabasz, davies_bouldin
    from twinclust.fast.distance import centre_distances, prepare, prepare_any, prepare_weights
    from twinclust.fast.divisive import diana
    from twinclust.fast.engine.runtime.settings import TARGETS, Tally, settings
    from twinclust.fast.farthest_first import far_random, farthest_first
    from twinclust.fast.gaussians import (
        likeliest_components,
        log_densities,
        prepare_mixture,
        responsibilities,
    )
    from twinclust.fast.genie import genie
    from twinclust.fast.gibbs import draw_labels, pooled_log_likelihood
    from twinclust.fast.gram import kernel_matrix
    from twinclust.fast.hdbscan import density_hierarchy, hdbscan
    from twinclust.fast.kernel_kmeans import kernel_kmeans, nearest_kernel_centres
    from twinclust.fast.kmeans import Lloyd, inertia, lloyd, nearest_centres
    from twinclust.fast.kmedoids import kmedoids
    from twinclust.fast.linkage import linkage
    from twinclust.fast.mean_shift import mean_shift
    from twinclust.fast.metrics import pairwise_distances
    from twinclust.fast.mini_batch import mini_batch_kmeans, mini_batch_step
    from twinclust.fast.mixed_distance import densities, prepare_mixed, prototype_distances
    from twinclust.fast.mixture import EM, em
    from twinclust.fast.natural_breaks import natural_breaks
    from twinclust.fast.neighbours import k_distances, nearest_neighbors, radius_neighbors
    from twinclust.fast.optics import optics
    from twinclust.fast.prototypes import Prototypes, kmodes, kprototypes, nearest_prototypes
    from twinclust.fast.refinement import RefinableLloyd, join_cheapest, mergers
    from twinclust.fast.seeding import kmeans_plusplus
    from twinclust.fast.silhouette import silhouette_samples, silhouettes
    from twinclust.fast.spectral import neighbour_graph
except ModuleNotFoundError as error:
    if not str(error.name).startswith(__name__):
        raise
    raise ImportError(
        "twinclust.fast is not compiled: run `make build` or `pip install .` in the checkout. "
        "twinclust.reference needs no compiler."
    ) from error

__all__ = [
    "EM",
    "TARGETS",
    "Lloyd",
    "Prototypes",
    "RefinableLloyd",
    "Tally",
    "affinity_propagation",
    "birch",
    "calinski_harabasz",
    "canopy_centres",
    "canopy_lloyd",
    "canopy_members",
    "centre_distances",
    "condense",
    "connected_linkage",
    "constrained_kmeans",
    "count_along",
    "cut_tree",
    "davies_bouldin",
    "dbscan",
    "dbscan_predict",
    "densities",
    "density_hierarchy",
    "density_validities",
    "diana",
    "draw_labels",
    "em",
    "encode",
    "far_random",
    "farthest_first",
    "genie",
    "hdbscan",
    "inertia",
    "join_cheapest",
    "k_distances",
    "kernel_kmeans",
    "kernel_matrix",
    "kmeans_plusplus",
    "kmedoids",
    "kmodes",
    "kprototypes",
    "likeliest_components",
    "linkage",
    "lloyd",
    "log_densities",
    "mean_shift",
    "mergers",
    "mini_batch_kmeans",
    "mini_batch_step",
    "natural_breaks",
    "nearest_centres",
    "nearest_in_canopies",
    "nearest_kernel_centres",
    "nearest_neighbors",
    "nearest_prototypes",
    "neighbour_graph",
    "optics",
    "pairwise_distances",
    "pooled_log_likelihood",
    "prepare",
    "prepare_any",
    "prepare_mixed",
    "prepare_mixture",
    "prepare_weights",
    "prototype_distances",
    "radius_neighbors",
    "responsibilities",
    "settings",
    "silhouette_samples",
    "silhouettes",
    "stable_clusters",
]
