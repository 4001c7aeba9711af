"""Tests of executing two runs at a time."""

import threading
from functools import partial

import pytest

from harness.server import wait_until
from headscarp.progress import SILENT, Progress
from headscarp_worker.runtime.run_overlap import RunOverlap


def test_two_runs_overlap_and_only_the_older_one_reports_its_progress():
    reports, barrier = [], threading.Barrier(2, timeout=30)

    def execute_run(name, progress):
        barrier.wait()
        progress.begin_stage(0.5, 1, name)
        barrier.wait()
        return name

    with RunOverlap() as overlap:
        for name in ("first", "second"):
            assert overlap.wait_for_capacity(is_exclusive=False) == []
            overlap.start_run(partial(execute_run, name), Progress(lambda *report: reports.append(report)))
        assert sorted(overlap.wait_for_capacity(is_exclusive=True)) == ["first", "second"]
    assert sorted(reports) == [(0, ""), (0.5, "first")]


def test_exclusive_run_overlaps_neither_of_its_neighbors():
    with RunOverlap() as overlap:
        ended = []
        for position, is_exclusive in enumerate([False, True, False, False]):
            ended.append(overlap.wait_for_capacity(is_exclusive=is_exclusive))
            overlap.start_run(lambda _, position=position: position, SILENT)
    assert ended == [[], [0], [1], []]


def test_error_of_one_run_stops_the_other():
    stopped = threading.Event()

    def report_until_stopped(progress):
        try:
            wait_until(lambda: progress.report(0), "an error from the report")
        finally:
            stopped.set()

    def fail_run(_):
        raise OSError("An injected error")

    with pytest.raises(OSError, match="injected"), RunOverlap() as overlap:
        overlap.start_run(report_until_stopped, SILENT)
        overlap.start_run(fail_run, SILENT)
        overlap.wait_for_capacity(is_exclusive=False)
    assert stopped.is_set()
