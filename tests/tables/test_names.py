"""Names and pictures must agree with the cards."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.test_segmenter import KINDS, THREE
from twinclust import Segmenter
from twinclust.tables import TableError
from twinclust.tables.describing.phrases import subjects
from twinclust.tables.report.charts import bubble_map
from twinclust.tables.samples import sample_customers

TWO = np.repeat([0, 1], [70, 50])
LEVELS = np.random.default_rng(0).normal(20 + 60 * TWO, 5).round()


@pytest.mark.parametrize(
    ("column", "values", "types", "names"),
    [
        ("Recency", LEVELS, {}, ["More recently active", "Less recently active"]),
        ("Recency", LEVELS // 20 + 1, {}, ["Low recency score", "High recency score"]),
        ("Price", LEVELS // 15, {"Price": "rank"}, ["Better rank for price", "Worse rank for price"]),
        (
            "Signup",
            pd.Timestamp("2024-01-01") + pd.to_timedelta(LEVELS, "D"),
            {},
            ["Earlier signup", "Later signup"],
        ),
        (
            "Overall, how satisfied are you with the speed of delivery?",
            LEVELS,
            {},
            ["Low on “speed of delivery”", "High on “speed of delivery”"],
        ),
    ],
    ids=["recency", "score", "rank", "date", "question"],
)
def test_a_name_says_what_high_and_low_mean(column, values, types, names):
    assert list(Segmenter(2, types=types).fit(pd.DataFrame({column: values})).names_.values()) == names


def test_segments_that_differ_in_degree_are_named_so():
    kinds = np.repeat([0, 1, 2], [200, 60, 40])
    sizes = np.array([1, 5, 15])[kinds, None] * np.random.default_rng(0).lognormal(0, 0.1, (300, 2))
    names = Segmenter(3).fit(pd.DataFrame(sizes * [2, 30], columns=["orders", "spend"])).names_
    assert set(names[2].lower().split(", ")) == {"more orders", "high spend"}
    assert set(names[3].lower().split(", ")) == {"far more orders", "very high spend"}


def test_names_are_distinct_even_along_one_column():
    names = Segmenter(9).fit(pd.DataFrame({"spend": np.linspace(0, 1, 200) ** 1.1})).names_
    assert len(set(names.values())) == 9 and not any("(" in name for name in names.values())


def test_questions_that_end_alike_get_different_words_and_keep_their_negation():
    questions = [
        "How important is the price?",
        "How satisfied are you with the price?",
        "I do not like to shop",
    ]
    assert list(subjects(questions).values()) == [
        "price (important is)",
        "price (satisfied are…)",
        "not like to shop",
    ]


@pytest.mark.parametrize("names", [["a", "b"], {4: "d"}, ["a", "A", "b"], ["a", " ", "b"]])
def test_names_that_do_not_fit_the_segments_are_refused(names):
    with pytest.raises(TableError, match="segment"):
        Segmenter(names=names).fit(THREE)


@pytest.mark.parametrize("k", [2, 5])
def test_the_map_puts_segments_in_the_order_of_their_medians(k):
    fitted = Segmenter(k).fit(sample_customers(200))
    x, y, marks = bubble_map(fitted.findings_)
    for axis, places in zip((x, y), np.array(marks).T[1:3], strict=True):
        assert pd.Series(places).rank().tolist() == fitted.summary_[axis.name].rank().tolist()


def test_bands_are_listed_in_their_order():
    bands = np.array(["45 - 60", "> 60", "18 - 29"])[KINDS]
    page = Segmenter().fit(THREE.assign(age=bands)).report().partition("Categories, side by side")[2]
    assert page.index("18 - 29") < page.index("45 - 60") < page.index("&gt; 60")
