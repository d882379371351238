"""Viewers' film ratings: Euclidean distance groups them by how much they rate, and cosine by what."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from twinclust import KMeans, plots

VIEWERS, FILMS, GENRES = 450, 150, 3

rng = np.random.default_rng(0)
taste = rng.integers(GENRES, size=VIEWERS)
liked = taste[:, None] == np.arange(FILMS) % GENRES
appetite = np.exp(rng.uniform(np.log(0.15), np.log(2), (VIEWERS, 1)))
seen = rng.random(liked.shape) < appetite * np.where(liked, 0.8, 0.25)
ratings = seen * np.clip(np.round(rng.normal(np.where(liked, 4.3, 2.8))), 1, 5)  # 0 means not rated

panels = plots.panels(2)
for ax, metric in zip(panels, ("euclidean", "cosine"), strict=True):
    labels = KMeans(GENRES, metric=metric, random_state=0).fit_predict(ratings)
    shares = ratings.reshape(VIEWERS, -1, GENRES).sum(axis=1) / ratings.sum(axis=1, keepdims=True)
    view = np.column_stack([seen.sum(axis=1), shares[:, 0] - shares[:, 1]])
    plots.clusters(view, labels, title=metric, legend=False, ax=ax)
    ax.set(xlabel="films rated", ylabel="share of stars: genre 1 − genre 2")
    films = sorted(round(seen[labels == cluster].sum(axis=1).mean()) for cluster in range(GENRES))
    agreement = adjusted_rand_score(taste, labels)
    print(f"{metric}: adjusted Rand index with taste {agreement:.2f}, mean films rated {films}")
plots.save(panels, "ratings.png")
