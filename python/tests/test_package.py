"""`trialgrid.run`, `compare` and `load`, from scripts and notebooks."""

import random
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import scipy.stats

import trialgrid

SWEEP = """
import trialgrid
solver = {"kind": "python", "function": f, "params": {"x": GRID}}
results = trialgrid.run({"trials": 2, "problem": {"kind": "external"}, "solver": solver}, "out")
print(sorted(set(results.trials.cost)), list(results.trials.error.dropna()))
"""
# Each makes an `f` that returns 10 + x.
DEFINITIONS = {
    "helpers": """
        import xml.dom.minidom
        import numpy as np
        from math import floor as down
        from local import ONE
        DATA, WORDS = np.arange(5), {"a", "b", "c"}
        def total(n=4): return total(n - 1) + DATA[n] if n else 0
        def f(x):
            xml.dom.minidom.parseString("<a/>")
            return down(total()) * ONE + x + len(WORDS) - 3
    """,
    "classes": """
        import dataclasses, functools
        @dataclasses.dataclass
        class Base:
            n: int
        class Model(Base):
            def fit(self, x): return self.n + x
        MODELS = [Model(10)]
        @functools.cache
        def f(x): return MODELS[0].fit(x) if isinstance(MODELS[0], Model) else 0
    """,
    "closure": """
        def make(n):
            def add(x): return n + x
            return add
        f = make(10)
    """,
    "lambda": "n = 10\nf = lambda x: n + x",
    "partial": "import functools\ndef add(n, x): return n + x\nf = functools.partial(add, 10)",
    "stale default": "n = 10\ndef f(x, n=n): return n + x\nn = 0",
    "changed class": """
        class Config:
            a, sizes = 0, [1]
            b = 0
        Config.b, Config.c = 3, 4
        Config.sizes.append(2)
        def f(x): return Config.b + Config.c + sum(Config.sizes) + x
    """,
    "stale class": """
        import dataclasses
        N = 5
        @dataclasses.dataclass
        class A:
            n: int = N
        class B:
            def get(self, n=N): return n
        N, FIRST = 0, A()
        def f(x): return A().n + B().get() + x if isinstance(FIRST, A) else 0
    """,
    "replaced method": """
        class A:
            def get(self): return 0
        A.get = lambda self: 10
        def f(x): return A().get() + x
    """,
    "changed module": "import local\nlocal.ONE = 10\ndef f(x): return local.ONE + x",
    "class variable": """
        import dataclasses, enum
        from typing import ClassVar, NamedTuple
        class Size(enum.IntEnum):
            SMALL = 2
        class Pair(NamedTuple):
            a: int = 1
        @dataclasses.dataclass
        class A:
            count: ClassVar[int] = 5
            n: int = 0
        def f(x): return A(7).n + Size.SMALL + Pair().a + x
    """,
    "registries": """
        STEPS, KINDS = [], {}
        def register(step):
            STEPS.append(step)
            return step
        @register
        def four(): return 4
        class Base:
            def __init_subclass__(cls): KINDS[cls.__name__] = cls
        class Six(Base):
            n = 6
        def f(x): return sum(step() for step in STEPS) + KINDS["Six"].n + x
    """,
    "dispatch": """
        import functools
        @functools.singledispatch
        def size(value): return 0
        @size.register
        def _(value: str): return len(value)
        def f(x): return size("0123456789") + x
    """,
    "estimator": """
        from sklearn.base import BaseEstimator, TransformerMixin, clone
        class Adder(TransformerMixin, BaseEstimator):
            def __init__(self, n=1): self.n = n
            def fit(self, X, y=None, weights=None): return self
            def transform(self, X): return X + self.n
        def f(x): return clone(Adder(10)).fit_transform(x)
    """,
    "under a guard": "if __name__ == '__main__':\n    def f(x): return len('''\n    12345''') + x",
}


def script(name, grid):
    return textwrap.dedent(DEFINITIONS[name]) + SWEEP.replace("GRID", grid)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_function_of_a_script_runs_and_survives_edits_around_it(project, name):
    project.write("code/local.py", "ONE = 1")
    project.write("code/sweep.py", script(name, "[1, 2]"))
    assert "[11, 12] []" in project.python("code/sweep.py")
    project.write("code/sweep.py", "# A comment.\n" + script(name, "range(1, 4)"))
    printed = project.python("code/sweep.py")
    assert "[11, 12, 13] []" in printed and "4 reused" in printed
    program = Path(sys.executable).with_name("trialgrid")
    subprocess.run([program, "verify", "out", "--run-commands"], check=True)


@pytest.mark.parametrize("name", sorted(DEFINITIONS.keys() - {"changed module", "dispatch"}))
def test_a_function_without_a_file_runs(project, name):
    project.write("local.py", "ONE = 1")
    assert "[11, 12] []" in project.python("-", input=script(name, "[1, 2]"))


@pytest.mark.parametrize(("old", "new"), [("arange(5)", "arange(1, 6)"), ("+ x", "+ x + 4")])
def test_an_edit_of_what_a_function_uses_reruns_it(project, old, new):
    project.write("local.py", "ONE = 1")
    project.write("sweep.py", script("helpers", "[1]"))
    project.python("sweep.py")
    project.write("sweep.py", script("helpers", "[1]").replace(old, new))
    assert "[15] []" in project.python("sweep.py")


def test_tune_returns_the_confirmation_against_the_signatures_default(tmp_path):
    (tmp_path / "f.py").write_text(
        "def f(kind='flat', x=0.0):\n    return 1.0 if kind == 'flat' else (x - 0.3) ** 2\n"
    )
    solver = {
        "kind": "python",
        "function": f"{tmp_path}/f.py:f",
        "params": {"kind": ["flat", "bowl"], "x": {"from": -1, "to": 1}},
        "only": {"x": {"kind": "bowl"}},
    }
    experiment = {"problem": {"kind": "external"}, "solver": solver}
    tuned = trialgrid.tune(experiment, tmp_path / "tuned", budget=120, quiet=True)
    costs = tuned.trials.groupby("solver").cost.mean()
    assert costs["python-default"] == 1 and costs.min() < 1e-4
    assert "beats its default" in str(tuned)

    solver |= {"samples": 50, "only": {}, "params": {"kind": "bowl", "x": {"from": 0, "to": 1}}}
    shares = trialgrid.run(experiment, tmp_path / "drawn", quiet=True).importance
    assert shares.set_index("parameter").share["x"] == pytest.approx(1)


def test_names_from_the_global_generators_are_seeded_for_each_trial(project):
    body = "from random import gauss\nfrom numpy.random import rand\n"
    body += "def f(x, seed): return {'cost': gauss(0, 1), 'other': rand()}"
    project.write("sweep.py", body + SWEEP.replace("GRID", "[1]"))
    project.python("sweep.py")
    assert "2 reused" in project.python("sweep.py")
    for row in trialgrid.load("out").trials.itertuples():
        assert row.cost == random.Random(row.seed).gauss(0, 1)
        assert row.other == np.random.RandomState(row.seed).rand()


def test_results_stay_those_of_their_own_run(project):
    first = project.run("def f(): return 1", trials=2)
    assert len(project.run(trials=3).trials) == 3
    assert len(first.trials) == 2
    with pytest.raises(trialgrid.Error, match="a later run has replaced"):
        len(first.traces)


def test_compare_says_what_to_do_with_trials_that_have_no_cost(project):
    trials = project.run("def f(x): return {'hits': x}", "params.x = [1, 2]").trials
    assert "--higher" in trialgrid.compare(trials).findings
    results = trialgrid.compare(trials, higher="hits")
    assert list(results.summary.hits) == [1, 2] and "lacks" not in results.findings
    titled = trialgrid.compare(trials.rename(columns={"hits": "accuracy"}))
    assert list(titled.summary["rank"]) == [2, 1]


def test_a_notebook_shows_findings_and_reuses_trials_after_a_restart(project):
    cells = [DEFINITIONS["classes"], SWEEP.replace("GRID", "[1, 2]"), "results"]
    for reused in ["0 reused", "4 reused"]:
        notebook = nbformat.v4.new_notebook()
        notebook.cells = [nbformat.v4.new_code_cell(textwrap.dedent(cell)) for cell in cells]
        nbclient.execute(notebook)
        printed = "".join(output.get("text", "") for output in notebook.cells[1].outputs)
        assert "[11, 12] []" in printed and reused in printed
        assert "python[x=1]" in notebook.cells[2].outputs[0].data["text/html"]


def test_ctrl_c_keeps_the_finished_trials(project):
    body = "import time\ndef f(x):\n open(f'began-{x}', 'w')\n time.sleep(60 * (x == 9))\n return x"
    project.write("sweep.py", body + SWEEP.replace("GRID", "[1, 9]"))
    with subprocess.Popen([sys.executable, "sweep.py"], stderr=subprocess.PIPE) as process:
        while not Path("began-9").exists():
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(1.5)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
    results = trialgrid.load("out")
    assert set(results.trials.cost) == {1} and "Partial results" in results.findings


def test_values_of_a_dict_arrive_as_they_are(project):
    project.write("s.py", "def f(**all): return {'cost': 1, 'got': repr(sorted(all.items()))}")
    params = {"a": np.float64(1), "b": np.arange(1, 2), "c": '="é"\n\\😀', "d e": 1e-20}
    solver = {"kind": "python", "function": "s.py:f", "name": "<b>", "params": params}
    experiment = {"problem": [{"kind": "external"}], "solver": [solver], "trials": 5}
    results = trialgrid.run(experiment, set={"trials": 1})
    expected = [("a", 1.0), ("b", 1), ("c", params["c"]), ("d e", 1e-20)]
    assert list(results.trials.got) == [repr(expected)]
    assert results.trials["solver.c"][0] == params["c"]
    assert "&lt;b&gt;" in results._repr_html_()
    assert trialgrid.load("results/experiment").findings == results.findings

    params["a"] = [1, None]
    got = trialgrid.run(experiment, set={"trials": 1}).trials.got
    assert list(got) == [repr([("a", value), *expected[1:]]) for value in (1, None)]


def test_compare_takes_a_frame_and_agrees_with_scipy(project):
    generator = np.random.default_rng(1)
    scores = {"a": generator.normal(1, 1, 15), "b": generator.normal(0, 1, 15)}
    frame = pd.DataFrame(scores).rename_axis("task").melt(var_name="model", ignore_index=False)
    results = trialgrid.compare(frame, "out", solver="model", higher="value")
    (comparison,) = results.comparisons.itertuples()
    assert comparison.p == pytest.approx(scipy.stats.wilcoxon(*scores.values()).pvalue)
    assert trialgrid.load("out").findings == results.findings
    assert len(trialgrid.compare(pd.DataFrame(scores), wide=True).summary) == 2
    with pytest.raises(trialgrid.Error, match="modle"):
        trialgrid.compare(frame, solver="modle")


def test_diff_holds_frames_and_results_against_their_earlier_selves(project):
    generator = np.random.default_rng(2)
    old = pd.DataFrame({"solver": "net", "seed": range(12), "loss": generator.normal(5, 0.1, 12)})
    new = old.assign(loss=old.loss + generator.normal(1, 0.1, 12))
    found = trialgrid.diff(old, new)
    (change,) = found.regressions.itertuples()
    interval = scipy.stats.ttest_rel(new.loss, old.loss).confidence_interval()
    assert (change.change_low, change.change_high) == pytest.approx(interval)
    assert not found.passed and "1 regression" in str(found)
    assert list(trialgrid.diff(old, new, margin={"loss": 2}).changes.finding) == ["worse"]
    assert trialgrid.diff(new, old).passed
    with pytest.raises(trialgrid.Error, match="in common"):
        trialgrid.diff(old, new.rename(columns={"loss": "error"}))

    first = project.run("def f(x): return x", "params.x = [1, 2]")
    assert set(trialgrid.diff(first, first.directory).changes.finding) == {"identical"}
    project.run("def f(x): return 2 * x", "params.x = [1, 2]")
    with pytest.raises(trialgrid.Error, match="later run"):
        trialgrid.diff(first, first.directory)


def test_a_run_goes_on_until_it_is_decided(tmp_path):
    solver = {"kind": "annealing", "temperature": [0.2, 0.5]}
    experiment = {"trials": 3, "budget": {"evaluations": 2000}, "solver": solver}
    experiment["problem"] = {"kind": "lizard"}
    assert not trialgrid.run(experiment, tmp_path, quiet=True).summary.winner.any()
    decided = trialgrid.run(experiment, tmp_path, until_decided=True, quiet=True)
    assert list(decided.summary.winner) == [True, False]


def test_targets_instances_and_times_are_frames(project):
    project.experiment("def f(trial):\n    return {'cost': trial.repetition, 'evaluations': 10}")
    with pytest.raises(trialgrid.Error, match="has no ecdf.csv, as the results have no targets"):
        _ = trialgrid.run("e.toml", "out").ecdf
    results = trialgrid.run("e.toml", "out", set={"analysis.targets": [2]}, paper="paper")
    assert results.targets[["target", "successes", "ert"]].values.tolist() == [[2, 2, 20]]
    assert results.ecdf.share.iloc[-1] == 0.5
    assert results.budgets.cost.iloc[-1] == results.instances.cost[0] == 2.5
    assert results.time_summary.trials.tolist() == [4]
    assert results.time_comparisons.empty
    assert Path("paper/setup.tex").is_file()


def test_the_choices_for_a_paper_reach_the_program(project):
    Path("runs.csv").write_text("solver,seed,cost\na,1,1\na,2,2\nb,1,3\nb,2,5\n")
    trialgrid.compare(
        "runs.csv",
        paper="paper",
        label_prefix="first",
        metric_name={"cost": 'the "length"'},
        table_columns={"ranking": ["cost", "trials"]},
    )
    header = Path("paper/table-all-ranking.csv").read_text().splitlines()[0]
    assert header == '#,solver,"the ""length""",trials'
    assert r"\label{tab:first:all-ranking}" in Path("paper/table-all-ranking.tex").read_text()
