import numpy as np
import pandas as pd
import pytest

from benchmarks import verdicts
from twinclust import Segmenter
from twinclust.tables import read_table

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", verdicts.KINDS)
def test_the_verdict_is_right_on_generated_tables(kind, seed, monkeypatch):
    if kind is verdicts.real_groups:
        monkeypatch.undo()
    verdict, right = verdicts.judged(kind, seed, sizes=(250, 400))
    assert right, verdict


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (RNG.random((400, 1)), "slices"),
        (RNG.integers(1, 4, (400, 2)), "slices"),
        (RNG.choice(list("abc"), (400, 3)), "slices"),
        (RNG.normal(size=(60, 40)), "slices"),
        (RNG.normal(RNG.choice([0, 10, 20], (400, 1))), "distinct"),
        (RNG.random((400, 4)).argsort() + 1, "slices"),
    ],
    ids=["even line", "ratings", "categories", "wide noise", "groups in one column", "random rankings"],
)
def test_steps_and_width_are_not_taken_for_groups(rows, kind):
    assert Segmenter().fit(rows).verdict_.kind == kind


def test_a_clump_does_not_make_the_halves_of_a_cloud_distinct():
    cloud = np.random.default_rng(1).normal(size=(300, 2)) @ [[1, 0.8], [0, 0.6]]
    fitted = Segmenter(3).fit(np.vstack([cloud, cloud[:250] / 10 + [4, -4]]))
    assert fitted.verdict_.kind == "partial"
    assert fitted.borders_["kind"].tolist() == ["gap", "gap", "none"]
    assert "Segment 1 stands apart. Segments 2 and 3 run together" in fitted.report()


def test_cdnows_customers_are_not_called_distinct_groups(shared):
    fitted = Segmenter(3, per="auto").fit(read_table(shared / "tables" / "cdnow_orders.txt"))
    assert len(fitted.customers_) == 23_570 and fitted.verdict_.kind != "distinct"
    rfm = fitted.customers_[["Days since last order", "Orders", "Total spend"]]
    assert Segmenter(3).fit(rfm).verdict_.kind in ("partial", "overlapping")


def test_a_near_copy_counts_once_and_is_no_pattern_even_if_the_user_names_it():
    table = pd.DataFrame(np.random.default_rng(2).normal(50, 9, (400, 3)), columns=["a", "b", "price"])
    taxed = table.assign(taxed_price=(1.2 * table["price"]).round())
    fitted = Segmenter().fit(taxed)
    assert fitted.labels_.tolist() == Segmenter().fit(table).labels_.tolist()
    assert "taxed_price&#39; nearly repeats &#39;price" in fitted.report()
    assert Segmenter(use=list(taxed)).fit(taxed).verdict_.kind == "slices"


def test_segments_that_do_not_come_back_are_not_recommended():
    fitted = Segmenter(4).fit(np.random.default_rng(3).normal(size=(300, 10)))
    page = fitted.report()
    assert fitted.verdict_.stability < 0.5 and "do not plan around them" in page
    assert "guide a campaign" not in page and "Plan around" not in page
