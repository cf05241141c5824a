"""`Results` hold one state of a directory, whatever runs in it."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import pytest

import trialgrid
from trialgrid import _commands, _results

WAITING = """
import os, time
def f():
    open("began", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.02)
    return 2
"""


@contextlib.contextmanager
def second_run(project):
    project.experiment(WAITING)
    command = [sys.executable, "-m", "trialgrid", "run", "e.toml", "--out", "out"]
    with subprocess.Popen(command) as process:
        try:
            while not Path("began").exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield
        finally:
            Path("go").touch()


def test_a_run_that_has_not_ended_gives_its_own_trials_so_far(project):
    first = project.run("def f(): return 1")
    with second_run(project):
        during = trialgrid.load("out")
        with pytest.raises(trialgrid.Error, match="a later run in .* has not ended"):
            _ = first.traces
    # The frames are read only now, when the run has stored all its trials.
    assert "Partial results: 0 of" in during.findings
    assert during.trials.empty and during.curves.empty and during.report.is_file()
    assert set(first.trials.cost) == {1} and set(trialgrid.load("out").trials.cost) == {2}


def test_load_starts_again_after_a_run_between_findings_and_frames(project, monkeypatch):
    project.run("def f(): return 111")
    findings, sources = _commands._findings, ["def f(): return 222"]

    def followed_by_a_run(folder):
        text = findings(folder)
        if sources:
            project.run(sources.pop())
        return text

    monkeypatch.setattr(_commands, "_findings", followed_by_a_run)
    results = trialgrid.load("out")
    assert set(results.trials.cost) == {222} and "222" in results.findings


def test_late_frames_outlast_a_run_that_reuses_but_not_one_that_replaces(project, monkeypatch):
    monkeypatch.setattr(_results, "LARGEST_COPY", 0)
    first = project.run("def f(): return 1")
    trialgrid.run("e.toml", "out")
    assert len(first.trials) == 4
    trialgrid.run("e.toml", "out", fresh=True)
    with pytest.raises(trialgrid.Error, match="a later run has replaced"):
        _ = first.timings


def test_a_run_during_a_late_read_is_noticed(project, monkeypatch):
    first, call = project.run("def f(): return 1"), _results.call

    def after_a_run(arguments):
        project.run("def f(): return 22")
        return call(arguments)

    monkeypatch.setattr(_results, "call", after_a_run)
    with pytest.raises(trialgrid.Error, match="a later run has replaced"):
        _ = first.traces
