"""The twins to read: plain Python, standard library only. They define the answer."""

from twinclust.reference.affinity_propagation import affinity_propagation
from twinclust.reference.birch import birch
from twinclust.reference.canopy import canopy_centres, canopy_lloyd, canopy_members, nearest_in_canopies
from twinclust.reference.category_codes import encode
from twinclust.reference.condensed_tree import condense, stable_clusters
from twinclust.reference.connected_linkage import connected_linkage
from twinclust.reference.constrained import constrained_kmeans
from twinclust.reference.dbcv import density_validities
from twinclust.reference.dbscan import dbscan, dbscan_predict
from twinclust.reference.dendrogram import cut_tree
from twinclust.reference.density_along_line import count_along
from twinclust.reference.dispersion import calinski_harabasz, davies_bouldin
from twinclust.reference.distance import centre_distances, prepare, prepare_any, prepare_weights
from twinclust.reference.divisive import diana
from twinclust.reference.farthest_first import far_random, farthest_first
from twinclust.reference.gaussians import (
    likeliest_components,
    log_densities,
    prepare_mixture,
    responsibilities,
)
from twinclust.reference.genie import genie
from twinclust.reference.gibbs import draw_labels, pooled_log_likelihood
from twinclust.reference.gram import kernel_matrix
from twinclust.reference.hdbscan import density_hierarchy, hdbscan
from twinclust.reference.kernel_kmeans import kernel_kmeans, nearest_kernel_centres
from twinclust.reference.kmeans import Lloyd, inertia, lloyd, nearest_centres
from twinclust.reference.kmedoids import kmedoids
from twinclust.reference.linkage import linkage
from twinclust.reference.mean_shift import mean_shift
from twinclust.reference.metrics import pairwise_distances
from twinclust.reference.mini_batch import mini_batch_kmeans, mini_batch_step
from twinclust.reference.mixed_distance import densities, prepare_mixed, prototype_distances
from twinclust.reference.mixture import EM, em
from twinclust.reference.natural_breaks import natural_breaks
from twinclust.reference.neighbours import k_distances, nearest_neighbors, radius_neighbors
from twinclust.reference.optics import optics
from twinclust.reference.prototypes import Prototypes, kmodes, kprototypes, nearest_prototypes
from twinclust.reference.refinement import RefinableLloyd, join_cheapest, mergers
from twinclust.reference.seeding import kmeans_plusplus
from twinclust.reference.silhouette import silhouette_samples, silhouettes
from twinclust.reference.spectral import neighbour_graph

__all__ = [
    "EM",
    "Lloyd",
    "Prototypes",
    "RefinableLloyd",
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
    "silhouette_samples",
    "silhouettes",
    "stable_clusters",
]
