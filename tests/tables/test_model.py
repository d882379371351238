import gzip
import json
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests.tables.test_segmenter import KINDS, THREE
from twinclust import Segmenter
from twinclust.tables import TableError
from twinclust.tables.algorithms import ALGORITHMS
from twinclust.tables.samples import sample_customers

STORED = Path(__file__).parent / "files" / "model-version-1.json"
NEW = pd.DataFrame(
    {"plan": ["gold", "BASIC", "family"], "visits": [12, None, 41], "income": [61e3, 19e3, 4e4]}
)


def leaves(stored, path=()):
    """Every value in some JSON, with the keys that lead to it."""
    if isinstance(stored, dict | list):
        for key, value in stored.items() if isinstance(stored, dict) else enumerate(stored):
            yield from leaves(value, (*path, key))
    else:
        yield path, stored


@pytest.mark.parametrize(
    "options",
    [{"algorithm": name} for name, each in ALGORITHMS.items() if each.saved]
    + [{"scale": "none", "outliers": "class"}, {"scale": "robust"}],
    ids=str,
)
def test_a_saved_model_gives_the_original_labels(tmp_path, options):
    table = sample_customers(200)
    fitted = Segmenter(**options).fit(table)
    fitted.save(tmp_path / "model.json")
    loaded = Segmenter.load(tmp_path / "model.json")
    columns, shares, _ = loaded.assign(table[table.columns[::-1]])
    assert columns.equals(fitted.columns_) and shares["now"].equals(shares["before"])
    assert loaded.predict(table.iloc[[7]]) == fitted.labels_[7]
    assert loaded.to_json() == fitted.to_json()


def test_a_stored_version_1_model_still_assigns():
    model = Segmenter.load(STORED)
    assert model.predict(NEW).tolist() == [2, 1, 3]
    assert model.predict(THREE).tolist() == (KINDS + 1).tolist()


def test_a_version_1_model_saved_again_is_version_2_and_still_fills_gaps_with_the_median(tmp_path):
    gappy = THREE.mask(np.random.default_rng(0).random(THREE.shape) < 0.5)
    old = Segmenter.load(STORED)
    old.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["version"] == 2
    filled = gappy.fillna({each["name"]: each["fill"] for each in json.loads(STORED.read_text())["numbers"]})
    assert Segmenter.load(tmp_path / "model.json").predict(gappy).tolist() == old.predict(filled).tolist()


def test_segmenters_pickled_by_the_first_release_predict_as_they_did_and_still_report():
    pytest.importorskip("pandas", "3.0", "the pickle holds frames of pandas 3")
    stored = pickle.loads(gzip.decompress(STORED.with_name("segmenters-released.pickle.gz").read_bytes()))
    for segmenter, table, labels in stored:
        assert segmenter.predict(table).tolist() == labels
        assert clone(segmenter).get_params() == segmenter.get_params()
        assert json.loads(segmenter.to_json())["version"] == 2
    for segmenter, _, _ in stored[:2]:
        page = segmenter.report()
        assert segmenter.names_[1] in page and "Atlantis" not in page


@pytest.mark.parametrize("scale", ["standard", "min-max", "robust", "none"])
@pytest.mark.parametrize("count", [31, 101])
def test_a_model_holds_nobodys_number_and_no_rare_category(scale, count):
    rng = np.random.default_rng(0)
    jobs = ["astronaut"] * 4 + ["clerk", "nurse"] * count
    table = pd.DataFrame(
        {"pay": rng.lognormal(9, 0.6, count), "debt": rng.random(count), "job": jobs[:count]}
    )
    table["email"] = [f"person{i}@example.org" for i in range(count)]
    text = Segmenter(2, use=["pay", "debt", "job"], scale=scale).fit(table).to_json()
    assert "astronaut" not in text and "person" not in text and "clerk" in text
    numbers = [value for _, value in leaves(json.loads(text)) if isinstance(value, float)]
    assert not np.isclose(table[["pay", "debt"]].to_numpy().reshape(-1, 1), numbers, 1e-9, 0).any()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (THREE.assign(income=[9e9, *THREE["income"][1:]]), {"scale": "none", "n_clusters": 3}, "has 1 row"),
        (THREE[::8], {}, "has 15 values"),
        (THREE, {"algorithm": "agglomerative"}, "would have to hold your rows"),
    ],
)
def test_a_model_that_could_give_rows_away_is_not_saved(tmp_path, table, options, cause):
    fitted = Segmenter(**options).fit(table)
    with pytest.raises(TableError, match=cause):
        fitted.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm", "bisecting", "canopy"])
def test_no_centre_is_a_row(algorithm):
    stored = json.loads(Segmenter(algorithm=algorithm, scale="none").fit(THREE).to_json())
    assert not np.isin([each["centre"] for each in stored["segments"]], THREE[["income", "visits"]]).any()


def test_a_column_that_only_a_few_rows_fill_with_more_than_zero_stays_out_of_the_model():
    assert "bonus" not in Segmenter().fit(THREE.assign(bonus=[700, 900, 800] + [0] * 117)).to_json()


def test_what_has_changed_in_a_new_table_is_noted():
    table = THREE.assign(income=THREE["income"] * 100, plan=["platinum", *THREE["plan"][1:]]).astype(str)
    table.loc[0, "visits"] = "many"
    notes = " ".join(Segmenter.load(STORED).assign(table).notes)
    assert "'income' is far from what it was" in notes and "'platinum'" in notes and "'many'" in notes


@pytest.mark.parametrize("damage", [None, "x", -1, 1e300, [], {}, True, 2.5])
def test_damage_anywhere_in_a_model_is_refused_or_harmless(tmp_path, damage):
    places = {path[:depth] for path, _ in leaves(json.loads(STORED.read_text())) for depth in (1, 2, 3, 4)}
    for *parents, key in sorted(places, key=str):
        stored = part = json.loads(STORED.read_text())
        for parent in parents:
            part = part[parent]
        part[key] = damage
        (tmp_path / "model.json").write_text(json.dumps(stored))
        with suppress(TableError):
            assert set(Segmenter.load(tmp_path / "model.json").predict(NEW)) <= {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STORED.read_text()[:500], "not valid JSON"),
        ("[1, 2]", "not a model"),
        (STORED.read_text().replace('"version": 1', '"version": 3'), "format version 3"),
        (STORED.read_text().replace('"centre"', '"center"'), "damaged: 'centre' is missing"),
        (STORED.read_text().replace('"segment": 2', '"segment": 1'), "damaged"),
    ],
    ids=["cut", "other", "newer", "renamed", "repeated"],
)
def test_a_damaged_model_is_named_as_such(tmp_path, text, cause):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(TableError, match=cause):
        Segmenter.load(tmp_path / "model.json")
