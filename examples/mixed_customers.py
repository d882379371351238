"""Customers described by numbers and categories, with gaps. Only the categories tell two groups apart."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from twinclust import KPrototypes, plots

rng = np.random.default_rng(0)
group = rng.integers(3, size=600)
numbers = rng.normal(np.array([(-1.0, -1.0), (1.0, 1.0), (1.0, 1.0)])[group], 0.6)  # age and spend, scaled
habits = np.array([("rents", "bus", "app"), ("owns", "car", "shop"), ("rents", "bike", "web")], object)
# One answer in ten is that of a random group, and one in twenty is missing.
answers = habits[
    np.where(rng.random((600, 3)) < 0.1, rng.integers(3, size=(600, 3)), group[:, None]), range(3)
]
answers[rng.random(answers.shape) < 0.05] = None
customers = np.hstack([numbers, answers])

panels = plots.panels(2)
for ax, gamma, title in zip(panels, (0, None), ("numbers alone", "numbers and categories"), strict=True):
    model = KPrototypes(3, gamma=gamma, random_state=0).fit(customers)
    plots.clusters(numbers, model.labels_, title=f"{title}, γ = {model.gamma_:.2g}", legend=False, ax=ax)
    ax.set(xlabel="age", ylabel="spend")
    print(f"{title}: adjusted Rand index {adjusted_rand_score(group, model.labels_):.2f}")
for age, spend, *modes in model.cluster_centers_:
    print(f"age {age:+.1f}, spend {spend:+.1f}:", *modes)
plots.save(panels, "mixed_customers.png")
