"""The twins to read: plain Python, standard library only. They define the answer."""

from twinclust.reference.distance import centre_distances, prepare, prepare_weights
from twinclust.reference.kmeans import Lloyd, lloyd, nearest_centres
from twinclust.reference.metrics import pairwise_distances
from twinclust.reference.seeding import kmeans_plusplus

__all__ = [
    "Lloyd",
    "centre_distances",
    "kmeans_plusplus",
    "lloyd",
    "nearest_centres",
    "pairwise_distances",
    "prepare",
    "prepare_weights",
]
