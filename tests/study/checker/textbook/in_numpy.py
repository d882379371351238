"""The algorithms as a student might write them with NumPy, and as other libraries have them."""

import numpy as np


def distances(a, b):
    return np.linalg.norm(a[:, None] - b, axis=2)


def kmeans(X, centers, max_iter=100):
    for iteration in range(1, max_iter + 1):  # noqa: B007
        labels = distances(X, centers).argmin(axis=1)
        new = np.array([X[labels == j].mean(axis=0) if j in labels else c for j, c in enumerate(centers)])
        if np.allclose(new, centers):
            break
        centers = new
    return centers, labels, iteration


def seeding(X, k, rng):
    chosen = [int(rng.random() * len(X))]
    while len(chosen) < k:
        odds = distances(X, X[chosen]).min(axis=1) ** 2
        running = np.cumsum(odds if odds.any() else odds + 1)
        chosen.append(np.searchsorted(running, rng.random() * running[-1], side="right"))
    return chosen


def dbscan(X, eps, min_samples=5, sample_weight=None):
    near = distances(X, X) <= eps
    core = near @ (np.ones(len(X)) if sample_weight is None else sample_weight) >= min_samples
    labels = np.full(len(X), -1)
    for seed in np.flatnonzero(core):
        if labels[seed] == -1:
            reached = near[seed]
            while (grown := near[reached & core].any(axis=0)).sum() > reached.sum():
                reached = grown
            labels[reached & (labels == -1)] = 100 - seed
    return labels, core


def ward(X):
    """The height is the rise in the sum of squares, as in Ward's paper."""
    clusters, merges = {i: [i] for i in range(len(X))}, []
    while len(clusters) > 1:
        names = list(clusters)
        sizes = np.array([len(rows) for rows in clusters.values()])
        means = np.array([X[rows].mean(axis=0) for rows in clusters.values()])
        rise = np.outer(sizes, sizes) / np.add.outer(sizes, sizes) * distances(means, means) ** 2
        np.fill_diagonal(rise, np.inf)
        a, b = np.unravel_index(rise.argmin(), rise.shape)
        clusters[len(X) + len(merges)] = clusters.pop(names[a]) + clusters.pop(names[b])
        merges.append([names[a], names[b], rise[a, b], sizes[a] + sizes[b]])
    return np.array(merges)


def gmm(X, means, n_iter=100):
    k, d = means.shape
    weights, covariances = np.full(k, 1 / k), np.array([np.eye(d)] * k)
    for _ in range(n_iter):
        logs = np.log(weights) - np.linalg.slogdet(covariances)[1] / 2
        squares = [
            ((X - m) @ np.linalg.inv(c) * (X - m)).sum(1) for m, c in zip(means, covariances, strict=True)
        ]
        logs = logs - np.transpose(squares) / 2
        r = np.exp(logs - logs.max(axis=1, keepdims=True))
        r /= r.sum(axis=1, keepdims=True)
        weights, means = r.mean(axis=0), r.T @ X / r.sum(axis=0)[:, None]
        scatters = [(r[:, j] * (X - means[j]).T) @ (X - means[j]) / r[:, j].sum() for j in range(k)]
        covariances = np.array(scatters) + 1e-6 * np.eye(d)
    return weights, means, covariances


def knn(X, k, queries=None):
    table = distances(X if queries is None else queries, X)
    if queries is None:
        np.fill_diagonal(table, np.inf)
    indices = len(X) - 1 - np.argsort(table[:, ::-1], axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(table, indices, axis=1)


def kernel_kmeans(K, labels, max_iter=100):
    for _ in range(max_iter + 1):
        used = np.unique(labels)
        costs = [
            K[np.ix_(labels == c, labels == c)].mean() - 2 * K[:, labels == c].mean(axis=1) for c in used
        ]
        labels, old = used[np.argmin(costs, axis=0)], labels
        if (labels == old).all():
            break
    return labels


def scipys_linkage(X, method="single"):
    from scipy.cluster.hierarchy import linkage

    return linkage(X, method) if len(X) > 1 else []


def pam(X, medoids, max_iter=100):
    D, medoids = np.linalg.norm(X[:, None] - X, axis=2), list(medoids)
    for _ in range(max_iter):
        swaps = [[*medoids[:i], row, *medoids[i + 1 :]] for i in range(len(medoids)) for row in range(len(X))]
        best = min([medoids, *swaps], key=lambda each: D[:, each].min(axis=1).sum())
        if best == medoids:
            break
        medoids = best
    return medoids, D[:, medoids].argmin(axis=1)


def scikit_learns_hdbscan(X, min_cluster_size=5):
    from sklearn.cluster import HDBSCAN

    return HDBSCAN(min_cluster_size=min_cluster_size).fit_predict(X)
