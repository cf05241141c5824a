"""Solvers of kind `python`."""

import csv
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import assert_same_results

import trialgrid


def test_arguments_come_by_name_with_their_types(project):
    project.write("a.txt", "")
    source = """
        def f(seed, instance, share, count, word, flag, size, seconds, evaluations=5):
            got = [instance, share, count, word, flag, size, seconds, evaluations]
            return {"cost": seed, "got": repr(got)}
    """
    params = "params = { share = 1.0, count = 1, word = '1', flag = true }"
    problem = "kind = 'external'\nfiles = 'a.txt'\nparams = { size = 1e3, unused = 1 }"
    trials = project.run(source, params, problem).trials
    assert set(trials.got) == {"['a.txt', 1.0, 1, '1', True, 1000.0, None, 5]"}
    assert (trials.cost == trials.seed).all()


@pytest.mark.parametrize("place", ["top", "inside"])
@pytest.mark.parametrize("isolate", ["true", "false"])
def test_the_global_generators_are_seeded_for_each_trial(project, place, isolate):
    imports = "import random, numpy as np"
    source = f"""
        {imports if place == "top" else ""}
        def f():
            {imports if place == "inside" else ""}
            return {{"cost": random.random(), "numpy": np.random.rand()}}
    """
    trials = project.run(source, f"isolate = {isolate}").trials
    assert list(trials.cost) == [random.Random(seed).random() for seed in trials.seed]
    assert list(trials.numpy) == [np.random.RandomState(seed).rand() for seed in trials.seed]


@pytest.mark.parametrize(("env", "threads"), [("", 1), ("env.OMP_NUM_THREADS = 2", 2)])
def test_blas_has_one_thread_unless_env_says_otherwise(project, env, threads):
    source = """
        import numpy, threadpoolctl
        def f(): return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    """
    assert set(project.run(source, env).trials.cost) == {min(threads, os.cpu_count())}


def test_what_it_prints_or_reads_cannot_disturb_the_protocol(project):
    source = """
        import os, sys
        print('{"trial": "at import"}')
        def f(seed):
            print(5)
            os.write(1, b'{"cost": 1}')
            os.system("echo 7")
            assert sys.stdin.read() == ""
            return seed
    """
    trials = project.run(source, "logs = 'all'").trials
    assert (trials.cost == trials.seed).all()
    for trial in trials.trial:
        assert Path("out/trials", trial, "trialgrid.log").read_text() == '5\n{"cost": 1}7\n'


def test_numpy_values_are_numbers_and_curves(project):
    source = """
        import numpy as np
        def f(trial):
            if trial.repetition == 1: return np.float32(0.5)
            return {"cost": np.array(2), "ok": np.bool_(True), "n": np.int64(3),
                    "loss": np.array([2.0, 1.0]), "solution": np.arange(3)}
    """
    results = project.run(source, trials=2)
    assert list(results.trials.cost) == [0.5, 2]
    assert list(results.trials.iloc[1][["ok", "n", "solution"]]) == [1, 3, "0 1 2"]
    assert list(results.curves.value) == [2, 1]


@pytest.mark.parametrize("isolate", ["true", "false"])
@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("raise KeyError(object())", 'File "s.py", line 4, in f\n'),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(3)", "exit status: 3"),
        ("ctypes.string_at(0)", "SIGSEGV"),
        ("return float('nan')", "no finite number"),
        ("return 1, 2", "returns a tuple"),
        ("return None", "no status, cost or metric"),
        ("return {'cost': 1, 'model': object()}", "cannot be stored"),
    ],
)
def test_a_failure_costs_its_trial_alone_and_has_the_same_bytes(project, statement, error, isolate):
    source = f"""
        import ctypes, os, sys
        def f(trial):
            if trial.repetition == 2: {statement}
            return 1
    """
    trials = project.run(source, f"isolate = {isolate}").trials
    assert list(trials.status) == ["finished", "failed", "finished", "finished"]
    assert error in trials.error[1]
    project.run(source, f"isolate = {isolate}", out="again", threads=4)
    assert_same_results("out", "again")


@pytest.mark.parametrize("isolate", ["true", "false"])
def test_a_stopped_function_keeps_its_best(project, isolate):
    source = """
        import time
        def f(trial):
            trial.report(9, evaluations=1)
            try:
                time.sleep(60 if trial.repetition < 3 else 0)
            except trial.Stop:
                if trial.repetition == 2: return 4
                raise
    """
    trials = project.run(source, f"budget.seconds = 1\nisolate = {isolate}", trials=3).trials
    assert list(trials.status) == ["timeout", "timeout", "finished"]
    assert list(trials.cost) == [9, 4, 9]


def test_a_python_command_loses_no_output_in_a_buffer(project):
    project.write("s.py", "import time\nprint(7)\ntime.sleep(60)")
    solver = {"kind": "command", "command": f"{sys.executable} s.py", "budget": {"seconds": 2}}
    results = trialgrid.run({"trials": 1, "problem": {"kind": "external"}, "solver": solver})
    assert list(results.trials.cost) == [7]


def test_cpu_time_is_the_trials_own(project):
    source = """
        import subprocess, sys, time
        BURN = "import time\\nwhile time.process_time() < 0.4: pass"
        exec(BURN)
        def f(trial):
            if trial.repetition == 2: subprocess.run([sys.executable, "-c", BURN])
            return 1
    """
    cpu = project.run(source, trials=3).timings.cpu_seconds
    assert cpu[0] < 0.1 and cpu[1] > 0.35 and cpu[2] < 0.1


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        ("from helper import N\ndef f(): return N", "helper.py"),
        ("def f():\n import pkg.deep as deep\n return deep.N", "pkg/deep.py"),
        ("from pkg import N\ndef f(): return N", "pkg/deep.py"),
        ("import sys\nsys.path.append('lib')\nfrom far import N\ndef f(): return N", "lib/far.py"),
    ],
)
def test_an_edit_of_a_local_module_reruns_the_trials(project, source, helper):
    project.write("pkg/__init__.py", "from .deep import N")
    project.write("pkg/deep.py", "N = 0")
    for value in [1, 2]:
        project.write(helper, f"N = {value}")
        # Python's own cache would take this for the same file.
        os.utime(helper, (0, 0))
        assert set(project.run(source).trials.cost) == {value}
    project.write("other.py", "")
    assert "4 reused" in project.program("run e.toml --out out")


@pytest.mark.parametrize(
    "function", ["pkg.inner:f", "pkg/inner.py:f", "pkg.inner:Model.fit", "random.py:f", "a-b.py:g"]
)
def test_a_function_may_lie_anywhere(project, function):
    project.write("pkg/__init__.py", "N = 3")
    project.write(
        "pkg/inner.py",
        "from . import N\ndef f(x): return N + x\nclass Model: fit = staticmethod(f)",
    )
    project.write("random.py", "def f(x): return 3 + x")
    project.write("a-b.py", "import functools\ng = functools.partial(lambda n, x: n + x, 3)")
    assert set(project.run(None, f"function = '{function}'\nparams.x = 1").trials.cost) == {4}


@pytest.mark.parametrize(
    ("source", "solver", "advice"),
    [
        ("def f(alpha): ...", "params.alpah = 1", "did you mean `alpha`?"),
        ("def f(alpha): ...", "", "nothing fills the argument `alpha`"),
        ("def g(): ...", "", "use one of: g"),
        ("import nowhere\ndef f(): ...", "", "has no module `nowhere`"),
        ("def f(:", "", "SyntaxError"),
        ("1 / 0\ndef f(): ...", "", "ZeroDivisionError"),
        ("", "function = 'gone.py:f'", "there is no file gone.py"),
        ("", "function = 's.py'", "names no function"),
        ("def f(): ...", "python = 'no/python'", "cannot start"),
        ("import trialgrid\ndef f(): ...\ntrialgrid.run('e.toml')", "", "__name__"),
    ],
)
def test_a_mistake_is_one_error_that_names_its_fix(project, source, solver, advice):
    with pytest.raises(trialgrid.Error) as caught:
        project.run(source, solver)
    assert advice in str(caught.value)


def test_the_manifest_has_the_versions_of_packages(project):
    project.write("site-packages/tool.py", "")
    project.write("site-packages/a.dist-info/RECORD", "tool.py,,")
    project.write("site-packages/a.dist-info/METADATA", "Name: a-tool\nVersion: 1.0")
    project.run("import tool, scipy\ndef f(): return 1", "env.PYTHONPATH = 'site-packages'")
    packages = json.loads(Path("out/manifest.json").read_text())["packages"]
    assert (packages["a-tool"], packages["numpy"]) == ("1.0", np.__version__)


def test_opening_a_directory_runs_no_python(project):
    project.run("import functools\nopen('ran', 'w')\nf = functools.partial(int)\nf = lambda: 1")
    os.remove("ran")
    for command, status in [("verify out", 1), ("report out", 0), ("export out --findings", 0)]:
        project.program(command, status=status)
    assert not Path("ran").exists()


def test_on_the_lizard_puzzle_trialgrid_counts_and_checks(project):
    source = """
        import random
        def f(instance, trial, mode):
            presses = instance["presses"]
            if mode == "lies": return {"solution": presses, "cost": 0}
            while True:
                random.shuffle(presses)
                step, lit = 0, {0} if instance["start_lit"] else set()
                for press in presses:
                    step = (step + instance["moves"][press]) % instance["ring"]
                    lit.add(step)
                assert trial.evaluate(presses) == instance["ring"] - len(lit)
    """
    solver = "params.mode = ['lies', 'asks']\nbudget.evaluations = 50"
    results = project.run(source, solver, "kind = 'lizard'")
    lies, asks = results.trials[:4], results.trials[4:]
    assert set(lies.status) == {"failed"} and set(asks.status) == {"exhausted"}
    assert set(asks.evaluations) == {50}
    best = results.traces.groupby("trial").cost.min()
    assert list(best[asks.trial]) == list(asks.cost)
    project.program("verify out --run-commands")


def test_a_blackjack_table_scores_as_the_same_built_in_one_does(project):
    source = """
        def f(instance):
            return {"solution": ["S" * len(instance["rows"])] * len(instance["columns"])}
    """
    solver = "[[solver]]\nkind = 'strategy'\nstrategy = 'always-stand'"
    trials = project.run(source, solver, "kind = 'blackjack'\nhands = 2000").trials
    assert list(trials.ev[:4]) == list(trials.ev[4:])


def test_the_same_bytes_on_any_threads_and_after_kills(project):
    source = """
        import random, time
        import numpy as np
        def f(noise, trial):
            time.sleep(0.02 if random.random() < 0.1 else 0)
            (trial.dir / "seed").write_text(str(trial.seed))
            order = "".join({"a", "b", "c", "d", "e"})
            return {"cost": noise * np.random.rand() + random.random(), "order": order}
    """
    project.run(source, "params.noise = [1, 2]", trials=600, out="one")
    trialgrid.run("e.toml", "eight", threads=8)
    assert_same_results("one", "eight")
    journal, kills = Path("killed/store/trials.journal"), 0
    for number in [signal.SIGKILL, signal.SIGTERM] * 2:
        size = journal.stat().st_size if journal.exists() else 100
        command = [
            sys.executable,
            "-m",
            "trialgrid",
            "run",
            "e.toml",
            "--out=killed",
            "--threads=1",
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not (
                journal.exists() and journal.stat().st_size > size
            ):
                time.sleep(0.01)
            process.send_signal(number)
        kills += process.returncode != 0
    trials = trialgrid.run("e.toml", "killed").trials
    assert kills > 0
    assert_same_results("one", "killed")
    for trial, seed in trials[["trial", "seed"]].values:
        assert Path("killed/trials", trial, "seed").read_text() == str(seed)


def test_the_starter_works(project):
    project.program("init --python")
    assert "Convergence" in trialgrid.run("experiment.toml").report.read_text()


def test_text_stays_text_and_labels_stay_with_their_values(project):
    source = """
        import datetime, numpy, pandas
        def f():
            return {
                "cost": 1, "digest": "12e4567", "version": "1.10", "day": datetime.date(2020, 1, 2),
                "weights": pandas.Series({"age": 0.5}), "counts": {numpy.int64(3): 4},
                "report": {"a": 1},
            }
    """
    project.run(source, trials=1)
    (row,) = csv.DictReader(Path("out/trials.csv").read_text().splitlines())
    found = [row[name] for name in ["digest", "version", "day", "weights", "counts", "report"]]
    assert found == ["12e4567", "1.10", "2020-01-02", '{"age":0.5}', '{"3":4}', '{"a":1}']


def test_a_decorator_does_not_hide_the_seed(project):
    source = """
        def timed(function):
            def wrapper(*arguments, **keywords): return function(*arguments, **keywords)
            return wrapper
        @timed
        def f(seed=0): return seed
    """
    trials = project.run(source).trials
    assert list(trials.cost) == list(trials.seed)


def test_a_fork_may_not_evaluate(project):
    source = """
        import multiprocessing
        def ask(presses): return TRIAL.evaluate(presses)
        def f(instance, trial):
            global TRIAL
            TRIAL = trial
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.map(ask, [instance["presses"]])
    """
    trials = project.run(source, problem="kind = 'lizard'", trials=1).trials
    assert "only in the trial's own process" in trials.error[0]


def test_a_range_gives_whole_numbers_only_if_all_are(project):
    solver = "params.a = { from = 10, to = 1000, count = 3, log = true }\n"
    solver += "params.b = { from = 0, to = 1, count = 3 }\nzip = ['a', 'b']"
    trials = project.run("def f(a, b): return {'cost': 1, 'got': repr((a, b))}", solver, trials=1)
    assert list(trials.trials.got) == ["(10, 0.0)", "(100, 0.5)", "(1000, 1.0)"]


def test_a_value_can_be_a_list_or_a_table(project):
    source = "def f(layers, more): return {'cost': sum(layers), 'got': repr((layers, more))}"
    solver = "params = { layers = [[64, 32], [8], [1]], more = [{ b = 1.0, a = ['x'] }] }\n"
    trials = project.run(source, solver + "exclude = [{ layers = [[1]] }]", trials=1).trials
    more = "{'a': ['x'], 'b': 1.0}"
    assert list(trials.got) == [f"([64, 32], {more})", f"([8], {more})"]
    assert list(trials["solver.layers"]) == ["[64,32]", "[8]"]
    project.program("tune e.toml --out tuned --set trials=20")
    assert set(trialgrid.load("tuned").trials.got) == {f"([8], {more})"}


def test_every_way_to_pass_numbers_gets_the_same_answers(project):
    source = """
        import numpy as np, pytest, time
        def f(trial, dimension, form):
            as_form = {"array": np.array, "list": list, "text": lambda x: " ".join(map(repr, x))}
            total = 0
            for step in range(300):
                point = np.random.normal(size=dimension).tolist()
                if step % 3 == 0:
                    point = [round(x) for x in point]
                total += trial.evaluate(as_form[form](point))
                if step % 100 == 50:
                    time.sleep(0.05)
                    with pytest.raises(ValueError, match="has a length of 2, and not 3"):
                        trial.evaluate(as_form[form](point[1:]))
            return {"total": total}
    """
    problem = "kind = 'bbob'\nfunction = 10\ndimension = 3\ninstances = 2"
    trials = project.run(source, "params.form = ['array', 'list', 'text']", problem, 2).trials
    assert set(trials.evaluations) == {300}
    assert (trials.groupby("seed")[["cost", "total", "solution"]].nunique() == 1).all().all()
    assert trials.total.nunique() == 4


def test_a_function_reads_a_generated_file_and_is_held_to_its_limits(project):
    source = """
        import random
        def f(instance, size, trial):
            assert f"DIMENSION: {size}" in open(instance).read()
            while True:
                trial.evaluate(random.sample(range(1, size + 1), size))
    """
    problem = "kind = 'tsp'\ngenerate = 'uniform'\nsize = 30\ninstances = 1"
    trials = project.run(source, "budget.evaluations.per_size = 10", problem, 2).trials
    assert list(trials.evaluations) == [300, 300] and set(trials.status) == {"finished"}
    trials = project.run(source, "budget.seconds = 0.3", problem, 2).trials
    assert set(trials.status) == {"timeout"} and trials.cost.notna().all()


def evolve(trial):
    for generation in (0, 10, 20):
        trial.report(100 - generation, generation=generation, spread=generation / 10)
    edges = [[0, 1], [2, 3]] if trial.repetition == 1 else [[2, 3], [0, 1]]
    return {"cost": 80, "edges": edges}


def test_generations_are_an_axis_and_pairs_are_a_curve_in_any_order(tmp_path):
    results = trialgrid.sweep(evolve, trials=2, out=tmp_path / "out")
    spread = results.curves[results.curves.curve == "spread"]
    assert set(spread.axis) == {"generation"} and list(spread.x) == [0, 10, 20] * 2
    assert list(results.traces.cost) == [100, 90, 80] * 2
    assert (results.curves.curve == "edges").sum() == 4 and "edges" not in results.trials


def test_a_file_without_rows_gives_an_empty_frame_with_its_columns(tmp_path):
    one = trialgrid.sweep(evolve, trials=2, out=tmp_path / "one")
    assert not (one.directory / "comparisons.csv").exists()
    many = trialgrid.run(
        {
            "trials": 30,
            "analysis": {"targets": [1], "metrics": ["cost", "cpu_seconds"]},
            "problem": {"kind": "lizard", "generate": "planted", "ring": [9, 11], "instances": 2},
            "solver": {"kind": "annealing", "temperature": [0.2, 50], "cooling": [0.98, 0.99]},
            "budget": {"evaluations": 300},
        },
        tmp_path / "many",
    )
    for name in ["comparisons", "effects", "importance", "ranks", "rank_comparisons", "targets"]:
        assert len(getattr(many, name)) > 0
        assert list(getattr(one, name).columns) == list(getattr(many, name).columns)
