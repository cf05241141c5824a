"""Each result of a function is that of a new process, and depends on its seed alone."""

import random
import sys
from pathlib import Path

import numpy as np
import pytest

LEAKS = {
    "array": "X = np.ones(3)\ndef f(x):\n global X\n X /= 2\n return X.sum()",
    "library": "def f(x): return 1.5 if np.seterr(over='raise')['over'] == 'warn' else 0",
    "other cell": "S = set()\ndef f(x):\n S.add(x)\n return 1.5 + (x == 2 and 1 in S)",
    "late": "L = []\ndef f(x):\n L.append(1)\n return 1.5 + (len(L) > 300)",
    "open file": "F = open('s.py', 'rb', 0)\ndef f(x): return 1.5 + (F.read(1) != b'i')",
}


# So many trials are too short for a fork each, and start out in a shared process.
@pytest.mark.parametrize("trials", [4, 1000])
@pytest.mark.parametrize("leak", LEAKS)
def test_no_trial_sees_what_another_has_left(project, leak, trials):
    source = f"import numpy as np\n{LEAKS[leak]}"
    results = project.run(source, "params.x = [1, 2]", trials=trials, threads=2)
    assert list(results.trials.cost) == [1.5] * 2 * trials


def test_short_trials_that_keep_no_state_share_a_process(project):
    source = "import os\ndef f():\n open('pids', 'a').write(f'{os.getpid()}\\n')\n return 1"
    project.run(source, trials=5000)
    assert len(set(Path("pids").read_text().split())) < 20


def test_a_module_with_a_thread_is_imported_again_and_not_forked(project):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        POOL, CALLS = ThreadPoolExecutor(1), []
        POOL.submit(int).result()
        def f():
            CALLS.append(1)
            return POOL.submit(len, CALLS).result(timeout=20)
    """
    assert set(project.run(source).trials.cost) == {1}


def test_what_a_trial_writes_to_a_file_of_its_module_arrives_once(project):
    source = (
        "LOG = open('log', 'a')\nLOG.write('start\\n')\ndef f(seed): return LOG.write(f'{seed}\\n')"
    )
    seeds = project.run(source).trials.seed
    lines = Path("log").read_text().split()
    assert lines.count("start") == 1 and set(lines) == {"start", *map(str, seeds)}


def test_a_fork_that_is_terminated_at_once_ends(project):
    source = """
        import os, signal, time
        def f():
            ended = 0
            for _ in range(50):
                if (child := os.fork()) == 0:
                    time.sleep(0.2)
                    os._exit(0)
                os.kill(child, signal.SIGTERM)
                ended += os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGTERM
            return ended
    """
    assert list(project.run(source, trials=1).trials.cost) == [50]


DRAWS = {
    "default_rng": "np.random.default_rng().random()",
    "RandomState": "np.random.RandomState().rand()",
    "Random": "random.Random().random()",
    "module's generator": "RNG.random()",
    "module's Random": "DICE.random()",
    "Pool": "in_pool(multiprocessing.Pool(2))",
    "spawned Pool": "in_pool(multiprocessing.get_context('spawn').Pool(2))",
    "executor": "in_pool(concurrent.futures.ProcessPoolExecutor(2))",
    "joblib": "total(joblib.Parallel(2)(joblib.delayed(draw)(n) for n in range(6)))",
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_generator_without_a_seed_gets_that_of_the_trial(project, name):
    source = f"""
        import concurrent.futures, multiprocessing, random
        import joblib, numpy as np
        if multiprocessing.current_process().name == "MainProcess":
            open("imports", "a").write("x")
        RNG, DICE = np.random.default_rng(), random.Random()
        def draw(_): return random.random() + np.random.rand() + np.random.default_rng().random()
        def total(draws):
            assert len(set(draws)) == len(draws)
            return sum(draws)
        def in_pool(pool):
            with pool: return total(list(pool.map(draw, range(6))))
        def f(): return {DRAWS[name]}
    """
    first = project.run(source, trials=3)
    assert Path("imports").read_text() == "x", "the worker is not started again"
    second = project.run(source, trials=3, out="again", threads=2)
    assert set(first.trials.status) == {"finished"} and first.trials.cost.nunique() == 3
    assert list(first.trials.cost) == list(second.trials.cost)


def test_a_seed_of_the_users_own_holds(project):
    source = """
        import multiprocessing, random, numpy as np
        RNG, DICE = np.random.default_rng(5), random.Random()
        DICE.seed(5)
        def start(): np.random.seed(5)
        def draw(_): return np.random.rand()
        def f():
            with multiprocessing.Pool(1, start) as pool:
                return {"cost": pool.map(draw, [0])[0], "rng": RNG.random(), "dice": DICE.random()}
    """
    trials = project.run(source).trials
    assert set(trials.cost) == {np.random.RandomState(5).rand()}
    assert set(trials.rng) == {np.random.default_rng(5).random()}
    assert set(trials.dice) == {random.Random(5).random()}


@pytest.mark.parametrize(
    ("result", "varies"),
    [
        ("int.from_bytes(os.urandom(4), 'big')", True),
        ("{'cost': 1, 'seconds': time.time()}", False),
    ],
)
def test_code_that_differs_between_two_runs_is_named(project, result, varies):
    findings = project.run(f"import os, time\ndef f(): return {result}").findings
    assert ("cannot be reproduced" in " ".join(findings.split())) == varies


def test_polars_and_joblib_get_one_core(project):
    source = """
        import joblib, polars
        def f(): return {"cost": polars.thread_pool_size(), "jobs": joblib.effective_n_jobs(-1)}
    """
    assert np.all(project.run(source, trials=2).trials[["cost", "jobs"]] == 1)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="TaskGroup is new in Python 3.11")
def test_stop_inside_a_task_group_ends_the_trial_as_usual(project):
    source = """
        import asyncio
        def f(instance, trial):
            async def search():
                while True: trial.evaluate(instance["presses"])
            async def main():
                async with asyncio.TaskGroup() as group: group.create_task(search())
            asyncio.run(main())
    """
    trials = project.run(source, "budget.evaluations = 5", "kind = 'lizard'").trials
    assert set(trials.status) == {"exhausted"}
