"""What a wrong problem class gets: a message before the sweep, or failed trials in it."""

from pathlib import Path

import pytest

import trialgrid

# The first line of each case below is line 6 of the file.
GOOD = """
    class P:
        encoding = {"permutation": 6}
        def cost(self, x):
            return sum(place * item for place, item in enumerate(x))
"""


def with_lines(lines):
    return GOOD + "".join(f"        {line}\n" for line in lines.split("\n"))


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("def cost(self, x): return float('nan')", "p.py, line 6: `cost` returns nan for ["),
        ("def cost(self, x): pass", "p.py, line 6: `cost` returns None"),
        ("def cost(self, x): return (sum(x),)", "`cost` returns (15,)"),
        ("def cost(self, x): return '3'", "`cost` returns '3'"),
        ("def cost(self, x): return -float('inf')", "`cost` returns -inf"),
        ("def cost(self, x): return __import__('random').random()", " and then "),
        ("def cost(self, x): x.sort(); return 1", "`cost` changes the solution"),
        ("def cost(self, x): return x[9]", 'File "p.py", line 6, in cost'),
        ("def cost(x): return 1", "write `def cost(self, solution)`"),
        ("cost = None", "p.py, line 2: `P` has no method `cost`"),
        ("def neighbour(self, x): return x[1:]", "line 6: `neighbour` gives ["),
        ("def neighbor(self, x): x[0] = x[1]", "has 2 of the item"),
        ("def mutate(self, x, rng): return [*x[1:], 6]", "has 6, which is not an item"),
        ("def crossover(self, a, b): return a[:3] + b[3:]", "`crossover` gives"),
        ("def mutate(self, x): y = x[::-1]", "`mutate` returns None and changes nothing"),
        ("def check(self, x): return False, 'bad'", "False or the reason as a text"),
        ("def feasible(self, x): return x[5] > 0", "call it `check`"),
        ("maximize = 'False'", "write True or False"),
        ("minimize = False", "write `maximize = True`"),
        ("def __init__(self): self.cost = [[1]]", "rename `self.cost`"),
        ("def start(self): return 5", "`start` returns a solution that is 5"),
        ("def repair(self, x): return []", "has 0 values, and not 6"),
        ("def delta(self, x, i, j): return 1", "line 6: `delta` disagrees with `cost`"),
        ("def delta(self, x, i, j): return (j - i > 1) * (x[i] - x[j]) * (j - i)", "that swap"),
        ("def delta(self, x): return 1", "write `def delta(self, solution, i, j)`"),
        ("def bound(self, prefix): return 1000", "line 6: `bound` returns 1000"),
        ("def feasible(self, prefix): pass", "`feasible` returns None"),
        (
            "def feasible(self, prefix): return len(prefix) == 6",
            "refuses every prefix of one value",
        ),
        ("def check(self, x): return 0", "`check` returns the cost 0 where `cost` returns"),
        ("def metrics(self, x): return 3", "`metrics` returns 3"),
        ("def describe(self, x): return x", "`describe` returns ["),
        ("target = [1, 2]", "`P` has `target` = [1, 2]"),
        ("encoding = {'permutations': 3}", "has an `encoding` that is {'permutations': 3}"),
        ("encoding = {'integers': [0, 5]}", "has 0 where a pair [low, high] belongs"),
        ("encoding = {'reals': [[1, 0]]}", "no finite interval"),
        ("encoding = {'bits': 10**12}", "not from 1 to 1,000,000"),
        ("encoding = None", "`P` has no `encoding`"),
        ("def __init__(self): 1 / 0", 'File "p.py", line 6, in __init__'),
        ("def __init__(self, n): pass", "nothing fills the argument `n`"),
    ],
)
def test_a_mistake_is_reported_before_the_sweep(project, lines, wanted):
    with pytest.raises(trialgrid.Error) as error:
        project.run_class(with_lines(lines), ["annealing"])
    assert wanted in " ".join(str(error.value).split())
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("solver", "wanted"),
    [
        ("cmaes", "it needs reals, and `P` has a permutation"),
        (("annealing", "moves = 'flip'"), "use one of: mixed, swap, insert, reverse"),
        (("ga", "crossover = 'uniform'"), "use one of: mapped, order, subset"),
        (("ga", "mutation = 'own'"), "add `def mutate(self, solution, rng)`"),
    ],
)
def test_a_solver_that_does_not_suit_the_class_is_refused(project, solver, wanted):
    with pytest.raises(trialgrid.Error) as error:
        project.run_class(GOOD, [solver])
    assert wanted in str(error.value)


def test_a_misspelt_method_gets_a_warning(project):
    project.class_experiment(with_lines("def mutation(self, x): pass"), ["ga"])
    assert "`mutation` of P; did you mean `mutate`?" in project.program("plan e.toml")


def test_a_target_that_means_something_else_gets_a_warning(project):
    project.class_experiment(with_lines("target = 100"), ["ga"])
    assert "most random solutions reach" in project.program("plan e.toml")


@pytest.mark.parametrize(
    ("fault", "wanted"),
    [
        ("raise KeyError('late')", "KeyError: 'late'"),
        ("return float('nan')", "`cost` returns nan"),
        ("os._exit(3)", "exit status: 3"),
        ("os.kill(os.getpid(), 11)", "SIGSEGV"),
    ],
)
def test_a_rare_fault_fails_only_the_trials_that_meet_it(project, fault, wanted):
    source = f"""
        import os, random
        class P:
            encoding, calls = {{"bits": 20}}, 0
            def cost(self, x):
                self.calls += 1
                if self.calls == 300 and random.random() < 0.5:
                    {fault}
                return sum(x)
    """
    trials = project.run_class(source, ["annealing", "ga"], trials=8).trials
    failed = trials.status == "failed"
    assert 0 < failed.sum() < 16 and trials.cost[~failed].notna().all()
    assert trials.error[failed].str.contains(wanted, regex=False).all()


@pytest.mark.parametrize(
    ("lines", "solver", "wanted"),
    [
        ("def cost(self, x): return sum(x) - self.late()", "ga", " and then "),
        ("def delta(self, x, i): return 1 - 2 * x[i] - self.late()", "annealing", "`delta` leads"),
        ("def delta(self, x, i): return 1 - 2 * x[i] - self.late()", "tabu", "`delta` leads"),
        ("def neighbour(self, x): x[0] = -self.late()", "annealing", "`neighbour` gives"),
        (
            "def bound(self, x): return -self.late() * (len(x) < 99) + 9 * (len(x) == 12)",
            "backtracking",
            "`bound` returns 9",
        ),
    ],
)
def test_a_mistake_that_shows_only_in_a_search_gives_no_result(project, lines, solver, wanted):
    source = f"""
        class P:
            encoding, calls = {{"bits": 12}}, 0
            def late(self):
                self.calls += 1
                return max(self.calls - 200, 0)
            def cost(self, x):
                return sum(x)
            {lines}
    """
    trials = project.run_class(source, [solver]).trials
    assert trials.error.str.contains(wanted, regex=False).all()


def test_a_failing_drawing_loses_no_result(project):
    project.class_experiment(with_lines("def draw(self, x): return 1 / 0"), ["annealing"])
    assert "`draw` fails" in project.program("run e.toml --out out")
    assert set(trialgrid.load("out").trials.cost) == {20}
