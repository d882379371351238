"""Sort made-up neighbourhoods into hot and cold property markets, and map them."""

import numpy as np
import pandas as pd

from twinclust import Segmenter, plots

rng = np.random.default_rng(0)
places = pd.DataFrame(rng.uniform(0, 20, (600, 2)), columns=["km east", "km north"])
spots = {(5, 14): 1, (15, 5): 0.9, (15, 16): -1}  # two sought-after districts and one in decline
heat = sum(
    pull * np.exp(-((((places - np.array(spot)) ** 2).sum(axis=1) / 16) ** 2)) for spot, pull in spots.items()
)
market = pd.DataFrame(
    {
        "price growth": rng.normal(2 + 8 * heat, 1),
        "days on market": rng.lognormal(3.8 - heat, 0.15),
        "offers per home": rng.lognormal(0.7 + heat, 0.15),
    }
)

# Only the market shapes the segments, so distant areas that behave alike share one.
segmenter = Segmenter(3).fit(market)
areas = segmenter.summary_.sort_values("price growth").assign(name=["cold", "steady", "hot"])
print(areas.round(1).to_string())

key = ", ".join(f"{segment} is {name}" for segment, name in areas["name"].sort_index().items())
plots.save(plots.clusters(places, segmenter.labels_, title=f"Property areas: {key}"), "property_areas.png")
