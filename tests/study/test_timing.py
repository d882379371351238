"""Timings that can be trusted, and that say when they cannot."""

import time
from functools import partial

from twinclust.study.racing.race import Entry, Race, warnings_about
from twinclust.study.timing import Run, Timing, interleaved, timed, turn


def quiet(*seconds):
    return [Run(each, each) for each in seconds]


def test_one_stalled_run_moves_neither_the_time_nor_its_spread():
    timing = Timing.of(quiet(1.0, 2.0, 2.0, 3.0, 50.0))
    assert (timing.seconds, timing.spread, timing.slowest) == (2.0, 0.5, 50.0)
    assert timing.noisy and not timing.busy


def test_runs_that_were_kept_waiting_are_left_out_if_enough_remain():
    timing = Timing.of([*quiet(1.0, 1.0, 1.0), *[Run(3.0, 1.0)] * 4])
    assert (timing.seconds, timing.noisy) == (1.0, False)


def test_a_busy_machine_is_reported_and_its_figures_marked():
    entry = Entry("fast", Timing.of([Run(4.0, 1.0)] * 3), "", None, False)
    assert entry.times()[0] == "4.00 s?"
    assert "75% of their time waiting" in warnings_about([Race("", {}, [entry], None, None)])[0]


def test_many_threads_are_not_taken_for_a_busy_machine():
    assert not Timing.of([Run(1.0, 3.5)] * 3).noisy


def test_waiting_is_on_the_wall_clock_alone():
    run, _ = timed(partial(time.sleep, 0.02))
    assert run.wall >= 0.02 > run.working


def test_contenders_take_turns():
    order = []
    interleaved([lambda most, name=name: order.append(name) or [] for name in "ab"], 3, 0)
    assert "".join(order) == "ababab"


def test_each_run_has_its_own_arguments():
    rows = [1]
    assert turn(partial(list.pop, rows), 3) and rows == [1]
