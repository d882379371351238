"""Fit k-means on a cluster of two worker processes, and check that memory gives the very same bits."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from twinclust import KMeans

if __name__ == "__main__":
    # For a real cluster, Client("tcp://your-scheduler:8786") is the only change.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        rng = da.random.default_rng(0)
        X = rng.normal(size=(200_000, 8), chunks=(50_000, 8)) + 6 * rng.integers(3, size=(200_000, 1))
        spread_out = KMeans(3, refine=False, random_state=0).fit(X)
        print("rows in each cluster:", da.bincount(spread_out.labels_).compute())
        in_memory = KMeans(3, refine=False, random_state=0).fit(X.compute())

    assert np.array_equal(spread_out.cluster_centers_, in_memory.cluster_centers_)
    assert spread_out.inertia_ == in_memory.inertia_
    print(f"inertia {spread_out.inertia_!r} on the cluster and in memory")
