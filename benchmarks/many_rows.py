"""`python -m benchmarks.many_rows`: HDBSCAN's time and peak memory up to ten million rows. Linux only."""

import resource
from time import perf_counter

from benchmarks.data import groups
from twinclust import HDBSCAN


def main() -> None:
    for rows in 100_000, 1_000_000, 10_000_000:
        points, start = groups(rows, 2), perf_counter()
        clusters = HDBSCAN(min_cluster_size=rows // 1000, min_samples=10).fit_predict(points).max() + 1
        seconds, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{rows:,} rows: {seconds:.2f} s, {clusters} clusters, a peak of {peak:,.0f} MiB in all",
            flush=True,
        )


if __name__ == "__main__":
    main()
