"""Tuning Python functions: pruning, and functions without defaults."""

from pathlib import Path

import trialgrid

EXPERIMENT = """
    problem.kind = 'external'
    [solver]
    kind = 'python'
    function = 's.py:f'
    params.x = { from = -10, to = 10 }
    ignore = 'epochs'
"""
PRUNING = EXPERIMENT + "[tune]\ncurve = 'accuracy'\nsteps = 600"


def test_a_function_stops_at_the_report_that_prunes_it(project):
    source = """
        import os
        def f(trial, x):
            try:
                for epoch in range(20):
                    trial.report(epoch=epoch, accuracy=-x * x - 8 / (epoch + 1))
            except trial.Stop:
                return {"accuracy": 1000}
            finally:
                with open("epochs", "a") as file:
                    print(trial.id, epoch, os.getpgid(0), file=file)
            return {"accuracy": -x * x}
    """
    project.write("s.py", source)
    project.write("e.toml", PRUNING)
    project.program("tune e.toml --out out --threads 1")
    search = trialgrid.load("out/race")
    calls = [line.split() for line in Path("epochs").read_text().splitlines()]
    last_epochs = search.curves.groupby("trial").x.max()
    assert all(last_epochs.get(trial, 19) == int(epoch) for trial, epoch, _ in calls)
    pruned = search.trials[search.trials.status == "pruned"]
    assert len(pruned) > 5 and pruned.accuracy.isna().all()
    assert last_epochs[pruned.trial].max() <= 8
    assert (last_epochs + 1).sum() <= 600
    # No worker had to start again after a pruned trial.
    assert len({group for _, _, group in calls}) <= 4
    assert abs(trialgrid.load("out").trials["solver.x"][0]) < 0.5


def test_reports_from_another_process_prune_a_trial_too(project):
    source = """
        import multiprocessing
        def train(trial, x):
            for epoch in range(1, 21):
                trial.report(epoch=epoch, accuracy=-x * x - 8 / epoch)
        def f(trial, x):
            child = multiprocessing.get_context("fork").Process(target=train, args=(trial, x))
            child.start()
            child.join()
            return x * x
    """
    project.write("s.py", source)
    project.write("e.toml", PRUNING)
    project.program("tune e.toml --out out")
    assert set(trialgrid.load("out/race").trials.status) == {"finished", "pruned"}
    project.program("verify out/race --run-commands")


def test_a_function_can_prune_itself(project):
    source = """
        def f(trial, x):
            trial.report(epoch=1, loss=x)
            if x < 2:
                trial.prune()
            return x
    """
    results = project.run(source, "params.x = [1, 2]", trials=1)
    assert list(results.trials.status) == ["pruned", "finished"]
    assert list(results.curves.value) == [1, 2]


def test_a_function_with_any_keywords_gets_no_invented_default(project):
    project.write("s.py", "def f(**values): return values['x'] ** 2")
    project.write("e.toml", EXPERIMENT)
    assert "no default configuration takes part" in project.program(
        "tune e.toml --budget 30 --out out"
    )
    for folder in ["out", "out/race"]:
        assert set(trialgrid.load(folder).trials.status) == {"finished"}
