"""Hot spots among GPS points: DBSCAN with distances along the Earth's surface."""

import numpy as np

from twinclust import DBSCAN, plots

EARTH_RADIUS_M = 6_371_000
REACH_M, LEAST_PICKUPS = 120, 25

# Invented taxi pickups at 60° north, where a degree of longitude is half as long as one of latitude.
rng = np.random.default_rng(0)
along = rng.random((900, 1))
north_and_east_m = np.vstack(
    [
        rng.normal((1200, -1800), 110, (700, 2)),  # a station
        rng.normal((-1300, 1900), 160, (600, 2)),  # a stadium
        rng.normal((1500, 1500), 70, (250, 2)),  # a hotel
        (-1500, -2200) + along * (1500, 2600) + rng.normal(0, 35, (900, 2)),  # a high street
        rng.uniform((-2200, -3000), (2200, 3000), (1200, 2)),  # anywhere
    ]
)
degrees = (60, 25) + np.degrees(north_and_east_m / EARTH_RADIUS_M) * (1, 2)  # latitude, longitude

model = DBSCAN(REACH_M / EARTH_RADIUS_M, min_samples=LEAST_PICKUPS, metric="haversine")
labels = model.fit_predict(np.radians(degrees))
for spot in range(labels.max() + 1):
    latitude, longitude = degrees[labels == spot].mean(axis=0)
    print(f"hot spot {spot}: {(labels == spot).sum()} pickups around {latitude:.4f}° N, {longitude:.4f}° E")
print(f"{(labels < 0).sum()} pickups are in no hot spot")

panels = plots.panels(1, size=(6.4, 4.4))
plots.clusters(degrees[:, ::-1], labels, title=f"{LEAST_PICKUPS} pickups within {REACH_M} m", ax=panels[0])
panels[0].set(xlabel="longitude", ylabel="latitude", aspect=2)
plots.save(panels, "gps_hot_spots.png")
