"""`twinclust trace`: the recording. test_browser.py drives the page."""

import re
import sys
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from twinclust import study
from twinclust.contract.results import plain
from twinclust.study.pairs import main_pairs
from twinclust.study.players import declared
from twinclust.study.tracing import marks, recording
from twinclust.study.tracing.scope import Watch, brief

each_player = pytest.mark.parametrize("name", sorted({*(pair.name for pair in main_pairs()), *declared()}))
traced = cache(study.trace)


def last_value(found, *kinds):
    values = [
        value for mark, value in zip(found.marks, found.steps[-1].scene, strict=True) if mark.kind in kinds
    ]
    return values[-1] if values else None


def partition(labels):
    return {frozenset(np.flatnonzero(np.equal(labels, label)).tolist()) for label in set(labels)}


@each_player
def test_a_trace_ends_in_the_references_answer(name):
    found = traced(name)
    expected = found.pair.twin("reference")(**deepcopy(found.arguments))
    assert repr(found.result) == repr(expected)
    assert found.steps[-1].stack == (name,) and (f"{name}()", brief(expected)) in found.steps[-1].variables
    if found.pair.clusters and (labels := last_value(found, "labels")):
        assert partition(labels) == partition(plain(found.pair.clusters(found.arguments, expected)[0]))


@each_player
def test_every_mark_finds_its_variable_and_the_picture_moves(name):
    found = traced(name)
    for place, mark in enumerate(found.marks if name in declared() else ()):
        assert any(step.scene[place] for step in found.steps), (
            f"name the variable for {mark.meaning!r} in players/"
        )
    assert len({repr(step.scene) for step in found.steps}) > 3, "give it a player in study/players/"
    assert len(found.steps) < recording.MOST_STEPS


def test_k_means_ends_on_its_centres_and_a_hierarchy_on_its_heights():
    means, ward, diana = map(traced, ("lloyd", "linkage", "diana"))
    assert np.allclose(last_value(means, "centres"), means.result.centres)
    for found in (ward, diana):
        heights = sorted(height for *_, height in last_value(found, "merges", "splits"))
        assert heights == pytest.approx([row[2] for row in found.result])


def test_a_mark_follows_whichever_variable_changed_last():
    watch, outer = Watch(marks.labels("", "labels"), [[0, 0], [1, 1]]), {"labels": [0, 0]}
    assert watch.update({1: outer, 2: {"labels": "of another shape"}}) == [0, 0]
    assert watch.update({1: outer, 3: {"labels": [1]}}) == [1, -1]
    assert watch.update({1: outer}) == [1, -1]


def test_a_long_run_jumps_to_its_end_and_leaves_no_tracer_behind(monkeypatch):
    monkeypatch.setattr(recording, "MOST_STEPS", 10)
    before, found = sys.gettrace(), study.trace("dbscan")
    assert len(found.steps) == 11 and last_value(found, "labels") == found.result.labels
    assert sys.gettrace() is before


def test_a_users_rows_are_thinned_and_their_name_stays_text(run):
    np.save("<i>rows.npy", np.random.default_rng(0).normal(size=(400, 3)) * [1, 0.01, 1] + 1e9)
    result = run("trace dbscan --data '<i>rows.npy' --set eps=0.25 --html page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "150 rows" in result.output and "eps=0.25" in page
    assert "&lt;i&gt;rows.npy" in page and set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trace kmeans --rows 5000", "room for 150"),
        ("trace kmeans --rows 4 -k 5", "only 4 rows"),
        ("trace kmeans --set speed=9", "an option of lloyd"),
        ("trace kmeans --set speed", "NAME=VALUE"),
        ("trace dbscan --set eps=wide", "eps"),
        ("trace kmeans --data thin.npy", "two columns"),
        ("trace kmeans --html mine.py", "must end in .html"),
    ],
)
def test_bad_input_gets_one_line(run, line, message):
    np.save("thin.npy", np.ones((5, 1)))
    result = run(line)
    assert result.exit_code == 1 and message in result.output and len(result.output.splitlines()) == 1
