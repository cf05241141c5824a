"""`sweep` and `tune` with a function, and the view and the snapshots of a running sweep."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

import trialgrid
from trialgrid._view import TerminalView


def test_best_has_the_parameters_of_the_first_cell(project):
    def fit(lr, threads, seed):
        return (lr - 0.1) ** 2 + threads + seed % 5 / 1e3

    results = trialgrid.sweep(fit, lr=[0.3, 0.1, 0.01], threads=range(2), trials=3)
    assert results.best == {"lr": 0.1, "threads": 0} == trialgrid.load("results/fit-sweep").best
    assert len(results.trials) == 18
    highest = trialgrid.sweep(fit, lr=[0.3, 0.1], threads=4, trials=3, maximize=True)
    assert highest.best == {"lr": 0.3, "threads": 4} and results.best["lr"] == 0.1


def test_no_cell_is_best_by_a_result_without_a_direction(project):
    def fit(x):
        return {"cv": {"held out": {"fit": x}}}

    with pytest.raises(trialgrid.Error, match="higher or lower is better for cv_held out_fit"):
        _ = trialgrid.sweep(fit, x=[1, 2], trials=1).best
    assert trialgrid.sweep(fit, x=[1, 2], trials=1, maximize="cv_held out_fit").best == {"x": 2}


OBJECTS = """
    import enum, sys
    import numpy as np
    import trialgrid

    class Mode(enum.Enum):
        SLOW = 1
        FAST = 2

    class Model:
        def __init__(self, size):
            self.size, self.fits = size, 0

    def fit(model, mode, depth, shape, data):
        model.fits += 1
        assert isinstance(model, Model) and shape == (1, 2) and data.shape == (2, 2)
        return {"val": {"loss": model.size * model.fits - (mode is Mode.FAST) - (depth is None)}}

    models = [Model(int(size)) for size in sys.argv[1:]]
    axes = dict(mode=list(Mode), depth=[3, None], shape=[(1, 2)], data=np.eye(2))
    results = trialgrid.sweep(fit, model=models, **axes, trials=3, deterministic=True)
    best = results.best
    assert best["model"] is models[1] and best["mode"] is Mode.FAST and best["depth"] is None
    assert results.trials.val_loss.min() == 8 and set(results.trials.status) == {"finished"}
    assert set(results.trials["solver.depth"]) == {"3", "None"}
"""


def test_values_may_be_any_objects_and_a_new_one_reruns_no_other(project):
    project.write("s.py", OBJECTS)
    assert "0 reused, 24 to run" in project.python("s.py", "20", "10")
    assert "24 reused, 12 to run" in project.python("s.py", "20", "10", "30")
    assert "verified: 36" in project.program("verify results/fit-sweep --run-commands")


def test_tune_takes_a_function_with_ranges_and_objects(project):
    def fit(x, shift):
        return (x - 0.3) ** 2 + (1 if shift is None else shift[0])

    space = {"x": {"from": 0, "to": 1}, "shift": [None, (0,), (2,)]}
    best = trialgrid.tune(fit, **space, budget=60, deterministic=True).best
    assert best["shift"] == (0,) and abs(best["x"] - 0.3) < 0.1


WAITING = """
    import os, time

    def f(x, trial):
        trial.report(epoch=1, loss=x)
        while trial.repetition > 2 and not os.path.exists("go"):
            time.sleep(0.02)
        return x
"""


def test_load_gives_one_state_of_a_running_sweep(project):
    project.experiment(WAITING, "params.x = [2, 1]\nisolate = true")
    command = [sys.executable, "-m", "trialgrid", "run", "e.toml", "--out", "out"]
    with subprocess.Popen(command) as process:
        try:
            while not Path("out/manifest.json").exists() or len(trialgrid.load("out").trials) < 4:
                assert process.poll() is None
                time.sleep(0.1)
            during = trialgrid.load("out")
        finally:
            Path("go").touch()
    assert len(during.timings) == len(during.curves) == during.summary.trials.sum() == 4
    assert during.best == {"x": 1} and len(trialgrid.load("out").trials) == 8


def test_a_terminal_draws_each_view_over_the_last(capsys):
    view = TerminalView()
    view.draw(["a", "b"])
    view.draw(["c"])
    view.close()
    assert capsys.readouterr().err == "a\nb\n\x1b[2A\x1b[Jc\n\x1b[1A\x1b[J"


def test_best_goes_by_the_metric_that_the_call_names(project):
    def scores(k):
        return {"0": {"recall": -k}, "acc": k, "loss": k}

    assert trialgrid.sweep(scores, k=[1, 2], trials=2).best == {"k": 2}
    assert trialgrid.sweep(scores, k=[1, 2], trials=2, minimize="loss").best == {"k": 1}
    assert trialgrid.sweep(scores, k=[1, 2], trials=2, metrics="0_recall").best == {"k": 1}


def test_a_function_that_often_diverges_in_a_nested_result_does_not_win(project):
    project.write(
        "sweep.py",
        """
        import trialgrid

        def fit(lr, seed):
            has_diverged = lr == 2 and seed % 4 > 0
            loss = float("nan") if has_diverged else 10 - 4 * lr + seed % 3
            return {"val": {"loss": loss, "acc": 1}}

        print("swept", trialgrid.sweep(fit, lr=[1, 2], metrics="val_loss").best)
        print("tuned", trialgrid.tune(fit, lr=[1, 2], metrics="val_loss", budget=60).best)
        """,
    )
    printed = project.python("sweep.py")
    assert "swept {'lr': 1}" in printed and "tuned {'lr': 1}" in printed
