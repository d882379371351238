"""What the checker says of a function, and how it reads the answer."""

import json
import time
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from twinclust import reference
from twinclust.study import all_pairs, find_pair
from twinclust.study.answers import fields_of, read, renumbered
from twinclust.study.checker import Submission, examine
from twinclust.study.checker.examining import suite_for
from twinclust.study.checker.signatures import required_and_options
from twinclust.study.rulebook import Rule, Rulebook

each_pair = pytest.mark.parametrize("pair", all_pairs(), ids=lambda pair: pair.name)
FIT = fields_of(reference.lloyd([[0], [2], [10]], [[0], [10]]))


@each_pair
def test_the_reference_is_identical_on_every_rule(pair):
    report = examine(pair, pair.twin("reference"))
    assert {finding.status for finding in report.findings} == {"identical"}
    assert {rule.name for rule in pair.rulebook.rules} <= {finding.rule for finding in report.findings}


@each_pair
def test_every_option_is_varied(pair):
    """One whose default is None or a word needs its values in the pair's `Rulebook(options=...)`."""
    required, options = required_and_options(pair)
    cases = suite_for(pair, frozenset([*required, *options])).beyond_basics
    values = {name: {repr(case.in_full()[name]) for case in cases} for name in options}
    assert [name for name in options if len(values[name]) < 2] == []


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        (np.array([0, 0, 1]), ["labels"]),
        (([0, 0, 1], [[1.0], [10.0]]), ["centres", "labels"]),
        ([[[1.0], [10.0]], [0, 0, 1], 1], ["centres", "labels", "iterations"]),
        ({"centroids": [[1.0], [10.0]], "inertia": 2.0}, ["centres", "inertia"]),
    ],
)
def test_an_answer_may_hold_any_of_the_fields_in_any_order(answer, names):
    assert read(FIT, answer) == {name: FIT[name] for name in names}


def test_a_misshapen_part_does_not_take_the_field_of_a_sound_one():
    assert read(FIT, ([1.0, 10.0], [0, 0, 1])) == {"centres": [1.0, 10.0], "labels": [0, 0, 1]}


def test_a_fit_that_gives_up_early_breaks_convergence():
    assert examine("lloyd", lambda a, b: reference.lloyd(a, b, max_iter=20)).broken == ["convergence"]


def test_leaving_a_row_out_by_its_value_breaks_only_repeats():
    def dbscan(points, eps, min_samples):
        table = np.array(reference.pairwise_distances(points))
        table[table + np.eye(len(table)) == 0] = 2 * eps
        return reference.dbscan(table, eps, min_samples, metric="precomputed")

    assert examine("dbscan", dbscan).broken == ["repeats"]


def test_labels_under_other_numbers_must_still_index_their_centres():
    def is_right(labels, centres):
        return renumbered(FIT, {"centres": centres, "labels": labels}).items() <= FIT.items()

    assert is_right([1, 1, 0], [[10.0], [1.0]])
    assert not is_right([1, 1, 0], [[1.0], [10.0]])
    assert not is_right([1, 1, 2], [[1.0], [10.0]])


def test_noise_is_not_a_cluster_to_be_renumbered():
    assert renumbered({"labels": [0, 0, -1]}, {"labels": [7, 7, -1]}) == {"labels": [0, 0, -1]}
    assert renumbered({"labels": [0, 0, -1]}, {"labels": [-1, -1, 0]}) == {"labels": [-1, -1, 0]}


def test_a_function_with_no_method_is_held_to_the_one_asked_for_or_named_and_that_is_shown():
    def ward(points):
        return reference.linkage(points, "ward")

    for report in examine("ward", lambda points: ward(points)), examine("linkage", ward):
        assert report.verdict == "identical" and "method='ward'" in str(report)
    assert examine("average", ward).broken[0] == "basics"


def test_a_method_that_nothing_names_is_recognised():
    report = examine("linkage", lambda points: reference.linkage(points, "complete"))
    assert (report.verdict, report.options["method"]) == ("right by another convention", "complete")


@pytest.mark.parametrize(
    ("squares", "verdict", "broken"),
    [
        (lambda a, b: ((a[:, None] - b)[..., ::-1] ** 2).sum(axis=2), "right up to rounding", []),
        (lambda a, b: ((a[:, None] - b) ** 2).sum(axis=2).astype("f4"), "wrong", ["precision"]),
        (lambda a, b: abs((a * a).sum(1)[:, None] - 2 * a @ b.T + (b * b).sum(1)), "wrong", ["precision"]),
    ],
    ids=["another order", "float32", "expanded"],
)
def test_rounding_is_told_from_lost_digits(squares, verdict, broken):
    report = examine("centre_distances", lambda a, b: np.sqrt(squares(a, b)))
    assert (report.verdict, report.broken, report.can_race) == (verdict, broken, True)


@pytest.mark.parametrize("pair", ["nearest_centres", "lloyd"])
@pytest.mark.parametrize(
    "answer",
    [None, [0], 1.5, "labels", (), {}, {1, 2}, [float("nan")] * 3, [[0], [1, 2]], (None, None)],
    ids=repr,
)
def test_a_misshapen_answer_is_wrong_and_cannot_race(pair, answer):
    report = examine(pair, lambda points, centres: answer)
    assert report.broken == ["basics"] and not report.can_race and str(report)


def test_an_int_that_no_float_can_hold_is_wrong():
    assert examine("inertia", lambda points, centres: 10**400).broken == ["basics"]


def test_a_slow_first_call_is_over_before_any_timing():
    calls = []

    def slow_to_start(points, centres):
        time.sleep(0 if calls else 1.1)
        calls.append(None)
        return len(calls)

    with Submission(slow_to_start, find_pair("inertia")) as yours:
        assert yours.call({"points": [], "centres": []}).result == 2


def test_the_input_shown_is_small_and_can_be_pasted_into_python():
    def blind_to_the_last_column(points, centres):
        columns = len(points[0]) - (len(points[0]) > 2)
        return reference.nearest_centres(
            [row[:columns] for row in points], [row[:columns] for row in centres]
        )

    report = examine("nearest_centres", blind_to_the_last_column)
    [block] = [each for each in report.blocks() if str(each).startswith("    points =")]
    exec("if True:\n" + str(block), names := {})
    assert report.example.sample.size == {"n": 3, "d": 3, "k": 2}
    given = names["points"], names["centres"]
    assert blind_to_the_last_column(*given) != reference.nearest_centres(*given)
    assert json.loads(json.dumps(report.to_json()))["example"]["arguments"]["points"] == names["points"]


def test_a_fault_in_one_field_leaves_the_other_rules_to_be_judged():
    report = examine("lloyd", lambda points, centres: reference.lloyd(points, centres)._replace(inertia=-1.0))
    assert [each.rule for each in report.findings if not each.is_kept] == ["inertia"]


def test_a_seeding_with_its_own_draws_and_the_wrong_odds_is_wrong():
    def by_distance(points, k, rng):
        own, chosen = Random(rng.random()), [rng.randrange(len(points))]
        while len(chosen) < k:
            distances = reference.centre_distances(points, [points[row] for row in chosen])
            chosen += own.choices(range(len(points)), [min(row) + 1e-9 for row in distances])
        return chosen

    assert examine("kmeans_plusplus", by_distance).broken == ["basics"]


def test_one_line_declares_a_rule():
    rule = Rule("on a centre", "A row on a centre costs nothing.", [{"points": [[77]], "centres": [[77]]}])
    pair = replace(find_pair("inertia"), rulebook=Rulebook([rule]))
    assert examine(pair, lambda a, b: reference.inertia(a, b) + (a[0][0] == 77)).broken == ["on a centre"]


def test_a_fault_that_only_the_race_input_shows_is_found_there():
    def short_sighted(points, centres):
        return reference.nearest_centres(points[:400], centres)

    report = examine("nearest_centres", short_sighted)
    with Submission(short_sighted, report.pair) as yours:
        raced = report.including(yours, report.pair.arguments(np.arange(1000.0).reshape(-1, 2), 3), "a line")
    assert report.passed and raced.broken == ["race input"] and not raced.can_race


@pytest.mark.parametrize("field", ["labels", "medoids"])
def test_a_lone_field_is_known_where_another_has_its_shape(field):
    fit = fields_of(reference.kmedoids([[0], [5], [9]], [2, 0, 1]))
    assert fit["labels"] != fit["medoids"] and read(fit, fit[field]) == {field: fit[field]}


def test_one_that_is_wrong_from_the_start_is_told_what_the_reference_takes_and_returns():
    said = " ".join(str(examine("mean_shift", lambda points, bandwidth: [0] * len(points))).split())
    assert "`mean_shift(points, bandwidth)`" in said and "`(centres, sizes, iterations)`" in said
