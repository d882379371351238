"""Independent versions are accepted, or told exactly which convention differs."""

from pathlib import Path

import pytest

from twinclust.study.checker import CONVENTION, examine

HERE = Path(__file__).with_name("textbook")
STAYS = {"empty clusters": "leaves an empty cluster's centre where it is"}
STALE = {"max_iter": "labels from before the last move"}
EARLY = {"near ties": "barely move"}

VERSIONS = [
    ("kmeans", "in_python.py:kmeans", STAYS | STALE),
    ("k-means++", "in_python.py:seeding", {"basics": "one candidate for each centre"}),
    ("dbscan", "in_python.py:dbscan", {}),
    ("dbscan", "in_python.py:dbscan_with_noise_0", {"basics": "marks noise with 0"}),
    ("linkage", "in_python.py:agglomerate", {}),
    ("silhouette", "in_python.py:silhouette", {"noise": "as one more cluster"}),
    ("kmodes", "in_python.py:kmodes", STAYS | {"tied modes": "equally common", "missing values": "missing"}),
    ("kmeans", "in_numpy.py:kmeans", STAYS | STALE | EARLY | {"iterations": "also counts the last pass"}),
    ("k-means++", "in_numpy.py:seeding", {"basics": "one candidate for each centre"}),
    ("dbscan", "in_numpy.py:dbscan", {}),
    ("linkage", "in_numpy.py:ward", {"heights": "half the square of SciPy's"}),
    ("linkage", "in_numpy.py:scipys_linkage", {}),
    ("gmm", "in_numpy.py:gmm", {"basics": "unit covariances, and adds 1e-06 to each variance"}),
    ("knn", "in_numpy.py:knn", {"ties": "in another order"}),
    ("kernel_kmeans", "in_numpy.py:kernel_kmeans", {"empty clusters": "lets an empty cluster go"}),
    ("pam", "in_numpy.py:pam", {"basics": "swaps in another order", "max_iter": "counts swaps"}),
    ("hdbscan", "in_numpy.py:scikit_learns_hdbscan", {"ties": "one at a time"}),
    ("kmeans", "in_cython.pyx:kmeans", STAYS),
    ("dbscan", "in_cython.pyx:dbscan", {}),
]


@pytest.mark.parametrize(("algorithm", "address", "conventions"), VERSIONS, ids=[row[1] for row in VERSIONS])
def test_a_textbook_version_passes_and_its_conventions_are_named(algorithm, address, conventions):
    report = examine(algorithm, str(HERE / address))
    named = {each.rule: " ".join(each.conventions) for each in report.findings if each.status == CONVENTION}
    assert report.passed, str(report)
    assert named.keys() == conventions.keys()
    assert all(words in named[rule] for rule, words in conventions.items())


def test_what_passed_is_said_before_the_cluster_that_went_empty():
    said = " ".join(str(examine("lloyd", str(HERE / "in_cython.pyx:kmeans"))).split())
    assert said.index("passes on everything but") < said.index(
        "cluster 2 went empty; the reference refills it"
    )


def test_a_method_that_it_lacks_is_not_offered_and_the_others_are_checked():
    statuses = {
        row["rule"]: row["status"]
        for row in examine("linkage", str(HERE / "in_python.py:agglomerate")).rows()
    }
    assert (statuses["method=ward"], statuses["method=average"]) == ("not offered", "right up to rounding")


@pytest.mark.parametrize(
    ("name", "words"), [("one_centre_too_many", "Out of bounds"), ("behind_a_pointer", "outside its arrays")]
)
def test_cython_that_steps_outside_an_array_is_wrong_whatever_its_directives(name, words):
    report = examine("nearest_centres", str(HERE / f"in_cython.pyx:{name}"))
    assert report.broken == ["basics"] and words in report.example.difference
    assert "points = [[" in str(report)
