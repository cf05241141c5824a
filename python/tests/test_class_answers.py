"""Commands and functions on problems of kind `python`, whose class checks their answers."""

import pytest

# Colours for a path of four vertices. Neighbours must differ, and fewer colours are better.
ONLY_CHECK = """
    class P:
        def __init__(self, n):
            self.n = n
        def check(self, colours):
            assert len(colours) == self.n, "each vertex needs a colour"
            if any(a == b for a, b in zip(colours, colours[1:])):
                raise ValueError("two neighbours have one colour")
            return {"cost": len(set(colours)), "first": colours[0]}
"""


def functions(project, **answers):
    project.write("s.py", "".join(f"def {name}(n): return {it}\n" for name, it in answers.items()))
    return [("python", f"function = 's.py:{name}'\nname = '{name}'") for name in answers]


def test_a_solver_that_ignores_the_constraints_cannot_win(project):
    solvers = functions(
        project,
        honest="{'solution': [place % 2 + 5 for place in range(n)], 'first': 99}",
        careless="{'solution': [0] * n}",
        short="{'solution': [0]}",
        boastful="{'solution': [0, 1, 2, 3], 'cost': 1}",
        silent="1",
    )
    solvers.append(
        ("command", "command = '''echo '{\"solution\": [7, 1, 2, {n}]}' '''\nname = 'echo'")
    )
    results = project.run_class(ONLY_CHECK, solvers, "params.n = 4", trials=8)
    trials = results.trials.groupby("solver").first()
    assert list(trials.cost[["honest", "echo"]]) == [2, 4]
    assert list(trials["first"][["honest", "echo"]]) == [5, 7]
    assert "refused by `check`: two neighbours have one colour" in trials.error["careless"]
    assert "each vertex needs a colour" in trials.error["short"]
    assert "claims a cost of 1, but its solution costs 4.0" in trials.error["boastful"]
    assert "gives no `solution`" in trials.error["silent"]
    assert list(results.summary.solver[results.summary.winner]) == ["honest"]


@pytest.mark.parametrize(
    ("constraint", "wanted"),
    [
        # It looks only at the newest value.
        ("def feasible(self, prefix): return prefix[-2:] != [1, 1]", "refused by `feasible`"),
        ("def check(self, x): return x[:2] != [1, 1]", "refused by `check`"),
        ("def repair(self, x): return [1, 0, *x[2:]] if x[:2] == [1, 1] else x", "`repair`"),
    ],
)
def test_each_way_to_state_a_constraint_is_enforced(project, constraint, wanted):
    source = f"""
        class P:
            maximize = True
            def __init__(self, n):
                self.encoding = {{"bits": n}}
            def cost(self, x):
                return sum(x)
            {constraint}
    """
    solvers = functions(
        project,
        good="{'solution': '10101', 'cost': 3}",
        bad="{'solution': [1, 1, 1, 0, 1]}",
        outside="{'solution': [9, 0, 0, 0, 0]}",
    )
    trials = project.run_class(source, solvers, "params.n = 5", trials=1).trials.set_index("solver")
    assert (trials.cost["good"], trials.solution["good"]) == (3, "1 0 1 0 1")
    assert wanted in trials.error["bad"]
    assert "has 9 at index 0, which is not a number from 0 to 1" in trials.error["outside"]


def test_items_may_have_spaces_or_be_tuples(project):
    source = """
        class P:
            def __init__(self, n):
                self.items = [["New York", "York", "Rome"], [(0, 1), (1, 0), (2, 2)]][n]
                self.encoding = {"permutation": self.items}
            def cost(self, order):
                return order.index(self.items[0])
    """
    answer = "{'solution': [['Rome', 'York', 'New York'], [(2, 2), (1, 0), (0, 1)]][n]}"
    trials = project.run_class(source, functions(project, f=answer), "params.n = [0, 1]").trials
    assert set(trials.cost) == {2}


def test_a_function_can_have_the_class_evaluate_and_count(project):
    source = """
        class P:
            encoding, maximize, target = {"integers": [[0, 100]]}, True, 14
            def cost(self, x):
                return 2 * x[0]
    """
    climb = """
        def f(trial):
            for value in range(100):
                assert trial.evaluate([value]) == 2 * value
    """
    project.write("s.py", climb)
    results = project.run_class(source, [("python", "function = 's.py:f'")], trials=1)
    trial = results.trials.iloc[0]
    assert (trial.status, trial.evaluations, trial.cost) == ("solved", 8, 14)
    assert list(results.traces.cost) == list(range(0, 15, 2))


def test_the_time_of_the_class_counts_against_a_function_that_asks_it(project):
    source = """
        import time
        class P:
            encoding = {"integers": [[0, 10**6]]}
            def cost(self, x):
                until = time.process_time() + 0.01
                while time.process_time() < until:
                    pass
                return -x[0]
    """
    project.write("s.py", "def f(trial):\n    for value in range(300): trial.evaluate([value])")
    solver = ("python", "function = 's.py:f'\nbudget.cpu_seconds = 0.3")
    results = project.run_class(source, [solver], trials=1)
    trial = results.trials.iloc[0]
    assert trial.status == "timeout" and trial.evaluations < 100
    assert results.timings.cpu_seconds[0] >= 0.3


def test_a_refused_solution_that_a_function_has_evaluated_is_not_its_answer(project):
    source = """
        class P:
            encoding, maximize, target = {"bits": 3}, True, 2
            def cost(self, x):
                return sum(x)
            def check(self, x):
                return sum(x) <= 1
    """
    program = """
        def some(trial):
            for solution in [[1, 1, 1], [0, 1, 0], [1, 1, 0]]:
                trial.evaluate(solution)
        def none(trial):
            trial.evaluate([1, 1, 1])
    """
    project.write("s.py", program)
    solvers = [("python", "function = ['s.py:some', 's.py:none']")]
    trials = project.run_class(source, solvers, trials=1).trials
    assert list(trials.status) == ["exhausted", "failed"]
    assert (trials.solution[0], trials.evaluations[0]) == ("0 1 0", 3)


def test_a_check_that_forgets_to_return_accepts_nothing(project):
    source = """
        class P:
            def __init__(self, n):
                pass
            def check(self, x):
                pass
    """
    trials = project.run_class(source, functions(project, f="{'solution': [1]}"), "params.n = 1")
    assert trials.trials.error.str.contains("`check` returns None").all()


def test_a_function_can_rebuild_a_random_instance_from_its_seed(project):
    source = """
        import random
        class P:
            encoding = {"integers": [[0, 999]]}
            def __init__(self, seed):
                self.wanted = random.Random(seed).randrange(1000)
            def cost(self, x):
                return abs(x[0] - self.wanted)
    """
    project.write(
        "s.py", "from p import P\ndef f(instance): return {'solution': [P(instance).wanted]}"
    )
    trials = project.run_class(source, [("python", "function = 's.py:f'")], "instances = 3").trials
    assert set(trials.cost) == {0} and trials.solution.nunique() == 3
