"""The algorithms as a student might write them from a textbook, in plain Python, with its conventions."""

import math
from collections import Counter, deque


def kmeans(data, centroids, max_iterations=100):
    for _ in range(max_iterations):
        labels = [min(range(len(centroids)), key=lambda j: math.dist(x, centroids[j])) for x in data]
        moved = []
        for j, old in enumerate(centroids):
            members = [x for x, label in zip(data, labels, strict=True) if label == j]
            moved.append([sum(c) / len(members) for c in zip(*members, strict=True)] if members else old)
        if moved == centroids:
            break
        centroids = moved
    return labels, centroids


def seeding(data, k, rng):
    centres = [rng.choice(data)]
    while len(centres) < k:
        odds = [min(math.dist(x, c) ** 2 for c in centres) for x in data]
        centres += rng.choices(data, odds if any(odds) else None)
    return centres


def dbscan(data, eps, minPts):
    """After the 1996 paper: clusters count from 1."""

    def region(p):
        return [q for q in range(len(data)) if math.dist(data[p], data[q]) <= eps]

    labels, cluster = [None] * len(data), 0
    for p in range(len(data)):
        if labels[p] is not None:
            continue
        if len(region(p)) < minPts:
            labels[p] = -1
            continue
        cluster += 1
        seeds = deque([p])
        while seeds:
            q = seeds.popleft()
            if labels[q] in (None, -1):
                labels[q] = cluster
                if len(near := region(q)) >= minPts:
                    seeds.extend(near)
    return labels


def dbscan_with_noise_0(data, eps, min_pts):
    return [max(label, 0) for label in dbscan(data, eps, min_pts)]


def agglomerate(data, linkage="single"):
    rules = {"single": min, "complete": max, "average": lambda values: sum(values) / len(values)}
    clusters, merges = {i: [x] for i, x in enumerate(data)}, []
    combine = rules[linkage]
    while len(clusters) > 1:
        height, a, b = min(
            (combine([math.dist(x, y) for x in clusters[a] for y in clusters[b]]), a, b)
            for a in clusters
            for b in clusters
            if b < a
        )
        merged = clusters[len(data) + len(merges)] = clusters.pop(a) + clusters.pop(b)
        merges.append((a, b, height, len(merged)))
    return merges


def silhouette(data, labels):
    scores = []
    for i, x in enumerate(data):
        groups = {}
        for j, y in enumerate(data):
            if i != j:
                groups.setdefault(labels[j], []).append(math.dist(x, y))
        means = {label: sum(values) / len(values) for label, values in groups.items()}
        a, b = means.pop(labels[i], None), min(means.values())
        scores.append(0 if a is None or a == b else (b - a) / max(a, b))
    return scores


def kmodes(rows, modes):
    labels = None
    while True:
        costs = [[sum(a != b for a, b in zip(row, mode, strict=True)) for mode in modes] for row in rows]
        labels, old = [cost.index(min(cost)) for cost in costs], labels
        if labels == old:
            return modes, labels
        for j in set(labels):
            members = [row for row, label in zip(rows, labels, strict=True) if label == j]
            modes[j] = [Counter(column).most_common(1)[0][0] for column in zip(*members, strict=True)]
