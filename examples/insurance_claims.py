"""Find the groups of made-up drivers that claim most. Claims describe the groups but do not shape them."""

import numpy as np
import pandas as pd

from twinclust import Segmenter

rng = np.random.default_rng(0)
# Each kind's age, miles a year and engine power.
kinds = np.array([(45, 7_000, 110), (70, 3_000, 90), (22, 9_000, 210), (40, 28_000, 140)])
age, miles, power = (
    kinds[rng.choice(4, 2000, p=[0.45, 0.25, 0.12, 0.18])] * rng.lognormal(0, 0.12, (2000, 3))
).T
risk = 0.05 * (miles / 7_000) ** 0.6 * (power / 110) * np.where(age < 27, 2, 1)
claims = rng.poisson(risk) * rng.lognormal(7.8, 0.5, 2000)
drivers = pd.DataFrame({"age": age, "mileage": miles, "engine power": power, "claimed": claims}).round()

segmenter = Segmenter(outcome="claimed", amount="claimed").fit(drivers)
costs = segmenter.summary_[["name", "share", "share of claimed"]].join(
    segmenter.outcomes_.droplevel("outcome")
)
print(costs.drop(columns="p_value").sort_values("mean", ascending=False).round(2).to_string())
