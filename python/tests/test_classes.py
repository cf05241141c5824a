"""The built-in solvers on problems of kind `python`."""

import itertools
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import trialgrid

EXAMPLES = Path(__file__).parents[2] / "experiments/classes"
DISCRETE = ["backtracking", "annealing", "ga", "tabu"]
QUEENS = """
    class P:
        target = 0
        def __init__(self, n=8):
            self.encoding = {"permutation": n}
        def cost(self, rows):
            pairs = ((i, a, j, b) for i, a in enumerate(rows) for j, b in enumerate(rows[:i]))
            return sum(abs(a - b) == i - j for i, a, j, b in pairs)
        def feasible(self, prefix):
            return self.cost(prefix) == 0
"""


def numbers(solution):
    return [float(word) for word in solution.split()]


def rough(solution):
    """A cost without structure, which the classes below compute in the same way."""
    return random.Random(repr(solution)).randint(0, 1000)


@pytest.mark.parametrize(
    "encoding",
    [
        {"permutation": 4},
        {"permutation": ["a", "b", "a", "c"]},
        {"bits": 4},
        {"integers": [[-2, 1], [7, 7], [3, 6]]},
    ],
)
@pytest.mark.parametrize("maximize", [False, True])
def test_each_solver_finds_what_brute_force_does(project, encoding, maximize):
    source = f"""
        import random
        class P:
            encoding, maximize = {encoding}, {maximize}
            def cost(self, solution):
                return random.Random(repr(solution)).randint(0, 1000)
    """
    [(kind, declared)] = encoding.items()
    every = {
        "permutation": lambda: itertools.permutations(range(4) if declared == 4 else declared),
        "bits": lambda: itertools.product([0, 1], repeat=4),
        "integers": lambda: itertools.product(*(range(low, high + 1) for low, high in declared)),
    }[kind]()
    best = (max if maximize else min)(map(list, every), key=rough)
    solvers = [
        "backtracking",
        ("annealing", "temperature = 1e3\nschedule = 'constant'"),
        "ga",
        "tabu",
    ]
    trials = project.run_class(source, solvers).trials
    assert set(trials.cost) == {rough(best)}
    assert set(trials.solution) == {" ".join(map(str, best))}
    assert list(trials.proved_optimal == 1) == list(trials.solver == "backtracking")


def test_reals_are_searched_within_their_bounds(project):
    source = """
        class P:
            encoding = {"reals": [[-5, 5], [100, 200], [0, 0.01]]}
            def cost(self, x):
                assert -5 <= x[0] <= 5 and 100 <= x[1] <= 200 and 0 <= x[2] <= 0.01
                return (x[0] - 1) ** 2 + (x[1] - 250) ** 2 / 1e4 + (100 * x[2] - 0.5) ** 2
    """
    trials = project.run_class(source, ["annealing", "ga", "cmaes"], evaluations=4000).trials
    for solution in trials.solution:
        assert numbers(solution) == pytest.approx([1, 200, 0.005], rel=0.02)


def test_the_default_temperature_suits_any_scale_of_cost(project):
    source = """
        import math
        class P:
            encoding = {"permutation": 14}
            def __init__(self, scale):
                self.scale = scale
            def cost(self, tour):
                steps = (abs(a - b) for a, b in zip(tour, tour[1:] + tour[:1]))
                return self.scale * sum(2 * math.sin(math.pi * step / 14) for step in steps)
    """
    problem = "params.scale = [1e-12, 1.0, 1e15]"
    trials = project.run_class(source, ["annealing"], problem, evaluations=3000).trials
    # The points lie on a circle, so the best tour is the regular polygon.
    assert list(trials.cost / trials["problem.scale"]) == pytest.approx([6.230586] * 9)


@pytest.mark.parametrize("temperature", [0.5, 2])
def test_annealing_follows_the_metropolis_rule(project, temperature):
    source = """
        class P:
            encoding = {"bits": 1}
            def cost(self, bits):
                return bits[0]
    """
    solver = (
        "annealing",
        f"temperature = {temperature}\nrecord = true\nmoves = 'flip'\nschedule = 'constant'",
    )
    curves = project.run_class(source, [solver], evaluations=20_000).curves
    # With p = exp(-1 / T), the bit is set for a share p / (1 + p) of the time, and then flips.
    uphill = math.exp(-1 / temperature)
    rates = curves[curves.curve == "acceptance_rate"].value
    assert rates.mean() == pytest.approx(2 * uphill / (1 + uphill), abs=0.015)


@pytest.mark.parametrize("solver", ["annealing", "ga", "tabu"])
def test_the_class_is_called_no_more_often_than_the_budget_allows(project, solver):
    source = """
        class P:
            encoding, calls = {"permutation": 10}, 0
            def cost(self, order):
                self.calls += 1
                return sum(place * item for place, item in enumerate(order))
            def metrics(self, order):
                return {"calls": self.calls}
    """
    trials = project.run_class(source, [solver], evaluations=501).trials
    assert set(trials.evaluations) == {501}
    # The answer is evaluated again when it is checked.
    assert set(trials.calls) <= {502, 503}


def test_backtracking_claims_only_the_proofs_that_it_has(project):
    trials = project.run_class(QUEENS, ["backtracking"], "params.n = [3, 6]").trials
    assert list(trials.status) == ["unsolvable"] * 3 + ["solved"] * 3
    assert not trials.proved_optimal.any()
    # `feasible` speaks of the class's own target, so its failure says nothing about a looser one.
    trials = project.run_class(QUEENS, ["backtracking"], "params.n = 3\ntarget = 1").trials
    assert set(trials.status) <= {"exhausted", "solved"}
    trials = project.run_class(QUEENS, ["backtracking"], "params.n = 30", evaluations=9).trials
    assert set(trials.status) == {"exhausted"} and (trials.cost > 0).all()


KNAPSACK = """
    VALUES, WEIGHTS = [9, 7, 8, 4, 6, 3, 5, 2], [6, 5, 7, 3, 6, 2, 5, 1]
    def total(numbers, bits):
        return sum(number * bit for number, bit in zip(numbers, bits))
    class P:
        encoding, maximize = {"bits": 8}, True
        def cost(self, bits):
            return total(VALUES, bits)
"""
CONSTRAINTS = {
    "feasible": """
        def feasible(self, prefix):
            return total(WEIGHTS, prefix) <= 16
        def bound(self, prefix):
            return total(VALUES, prefix) + sum(VALUES[len(prefix):])
    """,
    "check": """
        def check(self, bits):
            return total(WEIGHTS, bits) <= 16
    """,
    "repair": """
        def repair(self, bits):
            while total(WEIGHTS, bits) > 16:
                bits[max(place for place, bit in enumerate(bits) if bit)] = 0
    """,
    "infinity": """
        def cost(self, bits):
            return total(VALUES, bits) if total(WEIGHTS, bits) <= 16 else -float("inf")
    """,
}


@pytest.mark.parametrize("way", CONSTRAINTS)
def test_no_answer_that_breaks_a_constraint_gets_a_cost(project, way):
    values, weights = [9, 7, 8, 4, 6, 3, 5, 2], [6, 5, 7, 3, 6, 2, 5, 1]

    def total(amounts, bits):
        return sum(amount * bit for amount, bit in zip(amounts, bits, strict=True))

    allowed = [bits for bits in itertools.product([0, 1], repeat=8) if total(weights, bits) <= 16]
    optimum = max(total(values, bits) for bits in allowed)
    results = project.run_class(KNAPSACK + CONSTRAINTS[way], DISCRETE, evaluations=2000)
    trials = results.trials
    assert trials.error.dropna().astype(str).str.contains("has allowed none").all()
    exact = trials[trials.solver == "backtracking"]
    assert set(exact.cost) == {optimum} and exact.proved_optimal.all()
    for solution in trials.solution[trials.cost.notna()]:
        assert tuple(numbers(solution)) in allowed
    assert results.trials.cost.notna().sum() > len(exact)
    assert results.traces.cost.max() == optimum


@pytest.mark.parametrize("target", ["", "target = 2", "target = 9"])
@pytest.mark.parametrize("refusal", ["check(self, x)", "feasible(self, x)"])
def test_the_answer_is_the_best_allowed_solution_that_was_evaluated(project, refusal, target):
    # The cost leads away from what is allowed, and `target = 9` is out of any solution's reach.
    source = f"""
        class P:
            encoding, maximize = {{"bits": 4}}, True
            def cost(self, x):
                return sum(x)
            def {refusal}:
                return sum(x) <= 2
    """
    solvers = ["backtracking", "ga", "tabu", ("annealing", "temperature = 100")]
    results = project.run_class(source, solvers, target)
    assert set(results.trials.cost) == {2} and "Contradiction" not in str(results)
    searches = results.trials[results.trials.solver != "backtracking"]
    if target == "target = 2":
        assert set(results.trials.status) == {"solved"}
    else:
        assert (searches.evaluations > 990).all()


def test_a_trial_without_an_allowed_solution_counts_as_the_worst(project):
    source = """
        class P:
            encoding = {"bits": 40}
            def cost(self, x):
                return sum(x)
            def feasible(self, prefix):
                return prefix[-1] == 1
    """
    results = project.run_class(source, ["annealing", "backtracking"], evaluations=100, trials=10)
    lost = results.trials[results.trials.solver == "annealing"]
    assert lost.error.str.contains("has allowed none of the solutions").all()
    assert list(results.summary.solver[results.summary.winner]) == ["backtracking"]


def test_a_proof_covers_what_a_cautious_repair_would_not_reach(project):
    source = """
        class P:
            encoding, maximize = {"bits": 4}, True
            def cost(self, x):
                return sum(x)
            def check(self, x):
                return sum(x) <= 2
            def repair(self, x):
                return [x[0], 0, 0, 0]
    """
    trials = project.run_class(source, ["backtracking"]).trials
    assert set(trials.cost) == {2} and trials.proved_optimal.all()


def test_too_few_colours_are_unsolvable_though_a_forbidden_colouring_has_few(project):
    source = """
        class P:
            encoding, target = {"integers": [[1, 3]] * 4}, 3
            def cost(self, x):
                return len(set(x))
            def feasible(self, prefix):
                return prefix[-1] not in prefix[:-1]
    """
    trials = project.run_class(source, ["backtracking"]).trials
    assert set(trials.status) == {"unsolvable"} and trials.cost.isna().all()


def test_a_class_that_allows_nothing_gives_trials_without_a_cost(project):
    source = """
        class P:
            def __init__(self, encoding):
                self.encoding = {encoding: [[0, 3]] * 2}
            def cost(self, solution):
                return float("inf")
    """
    searches = [("annealing", "record = true"), ("ga", "selection = 'roulette'")]
    for encoding, others in [("integers", ["tabu", "backtracking"]), ("reals", ["cmaes"])]:
        problem = f"params.encoding = '{encoding}'\ntarget = 0"
        trials = project.run_class(source, searches + others, problem, evaluations=200).trials
        assert trials.cost.isna().all() and trials.no_answer.notna().all()
        assert not trials.proved_optimal.any()


def test_own_operators_are_the_default_and_one_value_among_the_others(project):
    source = """
        import random
        class P:
            encoding = {"integers": [[0, 50]] * 4}
            def __init__(self):
                self.used = set()
            def cost(self, x):
                return sum(x)
            def start(self):
                return [50] * 4
            def neighbour(self, x, rng):
                self.used.add("neighbour")
                place = rng.randrange(4)
                return x[:place] + [max(x[place] - 1, 0)] + x[place + 1:]
            def mutate(self, x):
                self.used.add("mutate")
                x[random.randrange(4)] //= 2
            def crossover(self, first, second):
                self.used.add("crossover")
                return first[:2] + second[2:], second[:2] + first[2:]
            def metrics(self, x):
                return {"used": " ".join(sorted(self.used)) or "none"}
    """
    solvers = [
        ("annealing", "moves = ['auto', 'step']"),
        "tabu",
        ("ga", "mutation = ['own', 'reset']\ncrossover = ['auto', 'blend']"),
    ]
    results = project.run_class(source, solvers)
    assert dict(zip(results.trials.solver, results.trials.used, strict=True)) == {
        "annealing[moves=auto]": "neighbour",
        "annealing[moves=step]": "none",
        "tabu": "neighbour",
        "ga[crossover=auto,mutation=own]": "crossover mutate",
        "ga[crossover=auto,mutation=reset]": "crossover",
        "ga[crossover=blend,mutation=own]": "mutate",
        "ga[crossover=blend,mutation=reset]": "none",
    }
    assert set(results.traces.groupby("trial").cost.max()) == {200}


DELTAS = {
    "swap": ({"permutation": 9}, "i, j", "y[i], y[j] = y[j], y[i]"),
    "reverse": ({"permutation": 9}, "i, j", "y[i : j + 1] = y[i : j + 1][::-1]"),
    "insert": ({"permutation": 9}, "i, j", "y.insert(j, y.pop(i))"),
    "flip": ({"bits": 30}, "i", "y[i] = 1 - y[i]"),
    "mixed": ({"integers": [[0, 9]] * 8}, "i, value", "y[i] = value"),
}


@pytest.mark.parametrize("move", DELTAS)
def test_a_delta_spares_the_cost_and_changes_no_result(project, move):
    encoding, arguments, change = DELTAS[move]
    source = f"""
        def worth(x):
            return sum((7 * i + 3 * a * b + a) % 11 for i, (a, b) in enumerate(zip(x, x[1:])))
        class P:
            encoding, maximize, calls = {encoding}, True, 0
            def cost(self, x):
                self.calls += 1
                return worth(x)
            def metrics(self, x):
                return {{"calls": self.calls}}
    """
    delta = f"""
            def delta(self, x, {arguments}):
                y = x[:]
                {change}
                return worth(y) - worth(x)
    """
    named = [(kind, f"moves = '{move}'") for kind in ["annealing", "tabu"]]
    plain = project.run_class(source, named).trials
    quick = project.run_class(source + delta, ["annealing", "tabu"]).trials
    assert list(quick.solution) == list(plain.solution) and list(quick.cost) == list(plain.cost)
    assert quick.calls.max() < 0.2 * plain.calls.min()


def test_targets_best_known_values_and_sizes_work_when_maximising(project):
    source = """
        class P:
            maximize = True
            def __init__(self, instance):
                n = int(open(instance).read())
                self.encoding, self.size = {"bits": n}, 2 * n
            def cost(self, bits):
                return sum(bits)
    """
    project.write("a.txt", "10")
    project.write("b.txt", "20")
    project.write("best.csv", "name,value\na,10\nb,25\n")
    problem = "files = '*.txt'\nbest_known = 'best.csv'\ntarget = 'best-known'"
    solver = ("ga", "record = true")
    results = project.run_class(source, [solver], problem, evaluations="{ per_size = 50 }")
    small, large = (results.trials[results.trials.instance == name] for name in ["a.txt", "b.txt"])
    assert set(small.status) == {"solved"} and set(small.gap) == {0}
    assert set(large.status) == {"exhausted"} and set(large.gap) == {0.2}
    assert set(large.evaluations) == {2000}
    assert results.traces.groupby("trial").cost.is_monotonic_increasing.all()
    assert results.curves[results.curves.curve == "best_fitness"].value.max() == 20
    trials = project.run_class(source, ["annealing"], "files = 'b.txt'\ntarget = 17").trials
    assert set(trials.cost) == {17} and set(trials.status) == {"solved"}


def test_random_data_in_the_constructor_is_one_instance_for_all_trials(project):
    source = """
        import random
        class P:
            encoding = {"bits": 3}
            def __init__(self):
                self.best_known = self.offset = random.random()
            def cost(self, bits):
                return self.offset + sum(bits)
    """
    trials = project.run_class(source, ["annealing", "ga"]).trials
    assert len(set(trials.cost)) == 1 and set(trials.gap) == {0}
    # Another seed draws other instances only if the experiment asks for generated ones.
    assert set(trialgrid.run("e.toml", "other", set={"seed": 5}).trials.cost) == set(trials.cost)
    generated = project.run_class(source, ["annealing"], "instances = 4").trials
    assert generated.instance.nunique() == generated.cost.nunique() == 4
    other = trialgrid.run("e.toml", "other", set={"seed": 5}).trials
    assert set(other.cost).isdisjoint(generated.cost)
    assert set(other.instance).isdisjoint(generated.instance)


def test_a_description_keeps_secrets_out(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "sesame-0123456789")
    description = """
        def describe(self, rows):
            return __import__("os").environ["API_TOKEN"]
    """
    project.run_class(QUEENS + description, ["annealing"], "env.API_TOKEN = 'sesame-0123456789'")
    for file in filter(Path.is_file, Path("out").rglob("*")):
        assert b"sesame" not in file.read_bytes(), file


def test_a_delta_may_round_and_may_be_infinite(project):
    source = """
        import math
        def length(x):
            steps = [abs(a - b) for a, b in zip(x, x[1:])]
            return sum(0.1 * step if step < 4 else math.inf for step in steps) - 0.1 * 11
        class P:
            encoding = {"permutation": 12}
            def start(self):
                return list(range(12))
            def cost(self, x):
                return length(x)
            def delta(self, x, i, j):
                return length(x[:i] + x[i : j + 1][::-1] + x[j + 1 :]) - length(x)
    """
    trials = project.run_class(source, [("annealing", "temperature = 1"), "tabu"]).trials
    assert list(trials.cost) == pytest.approx([0] * 6)


RANDOM_OPERATORS = """
    import random, time
    class P:
        encoding = {"permutation": list("aabbccddee")}
        def cost(self, order):
            # The pauses make the worker's batches end in other places in each run.
            if time.time_ns() % 199 == 0:
                time.sleep(0.005)
            return sum(place * ord(item) % 7 for place, item in enumerate(order))
        def neighbour(self, order, rng):
            rng.shuffle(order)
        def repair(self, order):
            return order[::-1] if random.random() < 0.5 else order
"""


def test_the_bytes_are_the_same_on_any_threads_in_shards_and_after_kills(project):
    solvers = [("annealing", "moves = ['own', 'mixed']"), "tabu"]
    solvers += [("ga", "restart = 70\nreplacement = ['steady-state', 'generational']")]
    project.class_experiment(RANDOM_OPERATORS, solvers, evaluations=400, trials=6)
    project.program("run e.toml --threads 1 --out one")
    project.program("run e.toml --threads 3 --out three")
    for shard in "12":
        project.program(f"run e.toml --shard {shard}/2 --out shard{shard}")
    project.program("merge shard1 shard2 --out merged")
    for seconds in [0.5, 0.7, 0.9]:
        command = [sys.executable, "-m", "trialgrid", "run", "e.toml", "--out", "killed"]
        with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as run:
            time.sleep(seconds)
            os.killpg(run.pid, signal.SIGKILL)
    project.program("run e.toml --out killed")
    for folder in ["three", "merged", "killed"]:
        assert Path(folder, "trials.csv").read_bytes() == Path("one/trials.csv").read_bytes()
    assert "30 trials" in project.program("verify one --run-commands")


def test_an_edit_of_the_class_or_of_its_data_reruns_the_trials_with_their_seeds(project):
    source = """
        import helper
        class P:
            encoding = {"bits": 2}
            def __init__(self):
                self.offset = int(open("offset.txt").read())
            def cost(self, bits):
                return sum(bits) + self.offset + helper.OFFSET + 100
    """
    project.write("offset.txt", "1")
    project.write("helper.py", "OFFSET = 10")
    command = ("command", "command = '''echo '{\"solution\": \"0 0\"}' '''\nname = 'zeros'")
    first = project.run_class(source, ["annealing", command]).trials
    assert set(first.cost) == {111}
    project.class_experiment(source + "        # A comment.\n", ["annealing", command])
    assert "6 reused" in project.program("run e.toml --out out")
    edits = [("p.py", source.replace("100", "200"), 211), ("offset.txt", "2", 212)]
    for name, text, cost in [*edits, ("helper.py", "OFFSET = 20", 222)]:
        project.write(name, text)
        assert name in project.program("run e.toml --out out")
        trials = trialgrid.load("out").trials
        assert set(trials.cost) == {cost} and list(trials.seed) == list(first.seed)


def test_stored_results_open_without_running_the_class(project):
    drawing = """
        def describe(self, rows):
            return "<b>" + ",".join(map(str, rows))
        def draw(self, rows):
            return '<svg viewBox="0 0 1 1"><script>alert(1)</script></svg>'
    """
    results = project.run_class(QUEENS + drawing, ["annealing"], trials=5)
    assert results.trials.solution.str.startswith("<b>").all()
    assert not any("drawing" in column for column in results.trials)
    os.remove("p.py")
    os.remove("out/report.html")
    project.program("report out")
    page = Path("out/report.html").read_text()
    assert "data:image/svg+xml,%3Csvg%20xmlns" in page and "&lt;b&gt;" in page
    assert "<script" not in page
    assert "--run-commands" in project.program("verify out", status=1)


def test_a_limit_on_time_counts_the_class_and_stops_a_method_that_hangs(project):
    source = """
        import time
        class P:
            encoding, calls = {"bits": 40}, 0
            def __init__(self, hangs):
                self.hangs = hangs
                # Building the instance takes longer than a trial may, and does not count.
                time.sleep(1.3 * hangs)
            def cost(self, bits):
                self.calls += 1
                while self.hangs and self.calls > 1000:
                    pass
                return sum(sum(bits) for _ in range(100))
            def describe(self, bits):
                return f"{sum(bits)} ones"
    """
    solver = ("ga", "budget.cpu_seconds = 0.2")
    problem = "params.hangs = [false, true]"
    trials = project.run_class(source, [solver], problem, evaluations=10**9, trials=1).trials
    assert set(trials.status) == {"timeout"}
    assert list(trials.solution) == [f"{cost // 100} ones" for cost in trials.cost]
    # An evaluation takes over 5 µs of the class's time, and far less of trialgrid's.
    assert trials.evaluations[0] < 40_000 and trials.evaluations[1] <= 1001


def test_with_only_a_limit_on_time_each_run_goes_on_and_can_be_verified(project):
    source = """
        class P:
            encoding, starts = {"bits": 300}, 0
            def start(self):
                self.starts += 1
                return [1] * 300
            def cost(self, bits):
                return sum(bits)
            def metrics(self, bits):
                return {"starts": self.starts}
    """
    project.class_experiment(source, ["annealing"], trials=2)
    project.write("e.toml", Path("e.toml").read_text().replace("evaluations = 1000", "seconds = 1"))
    trials = trialgrid.run("e.toml", "out").trials
    assert set(trials.starts) == {1} and (trials.evaluations > 1000).all()
    assert "2 of 2 trials" in project.program("verify out --run-commands")


def test_tuning_finds_the_better_move(project):
    source = """
        class P:
            encoding = {"bits": 60}
            def cost(self, bits):
                return sum(bits)
    """
    solver = ("annealing", "moves = ['swap', 'flip']\ntemperature = [0.01, 100.0]\nname = 'sa'")
    project.class_experiment(source, [solver], evaluations=300, trials=10)
    project.program("tune e.toml --out tuned")
    tuned = Path("tuned/tuned.toml").read_text()
    assert '"flip"' in tuned and "0.01" in tuned


def test_a_class_from_a_script_runs_with_what_it_uses(project):
    script = """
        import math, sys, trialgrid
        SHIFT = float(sys.argv[1])
        class Base:
            def cost(self, x):
                return math.fabs(x[0] - SHIFT)
        class Line(Base):
            def __init__(self, high):
                self.encoding = {"integers": [[0, high]]}
        problem = {"kind": "python", "class": Line, "params": {"high": 9}}
        solver = {"kind": "backtracking"}
        trials = trialgrid.run({"trials": 2, "problem": problem, "solver": solver}).trials
        print("found", set(trials.solution.astype(int)), trials.seed.sum())
    """
    project.write("script.py", script)
    first, again, edited = (project.python("script.py", shift) for shift in ["3", "3", "7"])
    assert "found {3}" in first and "2 reused" in again
    assert first.split("found")[1].split("\n")[0].replace("{3}", "{7}") in edited


def test_the_starter_runs_all_three_methods(project):
    project.program("init --problem")
    project.program("run experiment.toml --set trials=2 --out out")
    assert set(trialgrid.load("out").trials.solver) == {"backtracking", "annealing", "ga"}


def test_the_examples_agree_with_the_built_in_puzzle_and_with_cp_sat(project):
    shutil.copytree(EXAMPLES, "examples")
    few = {"trials": 1}
    lizard = trialgrid.run("examples/lizard.toml", set=few).trials
    solved = lizard.solution[lizard.status == "solved"]
    assert len(solved) >= 3
    project.write("given.py", "def f(presses): return {'solution': presses}")
    solver = {"kind": "python", "function": "given.py:f", "params": {"presses": list(set(solved))}}
    built_in = trialgrid.run({"trials": 1, "problem": {"kind": "lizard"}, "solver": solver}).trials
    assert set(built_in.status) == {"solved"}

    one_shop = {**few, "problem.files": "shops/random-6x6.txt"}
    shop = trialgrid.run("examples/jobshop.toml", set=one_shop).trials
    assert shop.gap[shop.solver == "cp-sat"].item() == 0 and (shop.gap >= 0).all()
    knapsack = trialgrid.run("examples/knapsack.toml", set=few).trials
    small = knapsack[knapsack["problem.items"] == 30]
    assert small.cost[small.proved_optimal == 1].item() == small.cost.max()
    assert "solved" in set(trialgrid.run("examples/queens.toml", set=few).trials.status)
