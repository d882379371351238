"""Time `twinclust cluster` as tables grow wider: `python -m benchmarks.wide_tables`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.cluster_command import run


def main() -> None:
    """Each table is followed by one four times as wide, which should cost four times as much at most."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(100, 5000)).round(2))
    categories = pd.DataFrame(rng.integers(50, size=(3000, 200))).map("level {}".format)
    for kind, table in (("numbers", numbers), ("categories", categories)):
        for width in (table.shape[1] // 4, table.shape[1]):
            with TemporaryDirectory() as folder:
                table.iloc[:, :width].add_prefix("x").to_csv(path := Path(folder, "wide.csv"), index=False)
                seconds, megabytes = run("cluster", path)
            print(
                f"{len(table):>5,} rows by {width:>5,} {kind}: {seconds:5.1f} s, {megabytes:5.0f} MB at most"
            )


if __name__ == "__main__":
    main()
