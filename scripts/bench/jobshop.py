"""The built-in solvers on a problem in Python, beside simanneal, DEAP and pymoo.

Every side calls the cost function of experiments/classes/jobshop.py.
"""

import contextlib
import csv
import random
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from runpy import run_path

import numpy as np
from numpy.typing import NDArray

from .harness import TRIALGRID, Lines, Sweep, measure
from .instances import SEEDS, Instances

CLASS_FILE = Path("experiments/classes/jobshop.py").absolute()
NAMES = ["abz5", "ft06", "ft10", "ft20", "la01", "la16", "la21", "la36", "orb01"]
# The CPU seconds of each trial in the comparison of gaps.
SECONDS = 2
# Each side's time for an evaluation is the median of so many rounds, of so many evaluations each.
ROUNDS, EVALUATIONS = 5, 200_000


class Spent(Exception):
    """A peer has used up its evaluations or its time."""


@dataclass
class PeerRun:
    best: float
    evaluations: int
    seconds: float


class Shop:
    """An instance whose cost function keeps the best value, and stops a peer at its limit."""

    def __init__(self, path: Path) -> None:
        problem = run_path(str(CLASS_FILE))["JobShop"](str(path))
        self.jobs: list[int] = problem.encoding["permutation"]
        self.cost: Callable[[list[int]], int] = problem.cost
        self.start(float("inf"), float("inf"))

    def start(self, evaluations: float, seconds: float) -> None:
        self.best, self.evaluations, self.most = float("inf"), 0, evaluations
        self.started = time.process_time()
        self.deadline = self.started + seconds

    def evaluate(self, order: list[int]) -> int:
        # Reading the clock in every call would slow the peer down.
        if self.evaluations % 100 == 0 and (
            self.evaluations >= self.most or time.process_time() > self.deadline
        ):
            raise Spent
        self.evaluations += 1
        cost = self.cost(order)
        if cost < self.best:
            self.best = cost
        return cost

    def evaluate_indices(self, indices: list[int]) -> int:
        """For the peers whose operators need a permutation without repeated items."""
        jobs = self.jobs
        return self.evaluate([jobs[index] for index in indices])


def simanneal(shop: Shop, seed: int, evaluations: float, seconds: float) -> None:
    """Swaps two places. Finding the automatic schedule is not counted against it."""
    from simanneal import Annealer

    class Peer(Annealer):  # type: ignore[misc]
        copy_strategy, updates = "slice", 0

        def move(self) -> None:
            state = self.state
            a, b = random.randrange(len(state)), random.randrange(len(state))
            state[a], state[b] = state[b], state[a]

        def energy(self) -> int:
            return shop.evaluate(self.state)

        def update(self, *_: object) -> None:
            """Prints no progress."""

    peer = Peer(random.sample(shop.jobs, len(shop.jobs)))
    schedule = peer.auto(minutes=min(seconds, 60) / 60)
    peer.set_schedule({**schedule, "updates": 0})
    peer.state = random.sample(shop.jobs, len(shop.jobs))
    # Its schedule is a number of steps, which it may finish even if they take a little longer.
    peer.steps = min(peer.steps, evaluations)
    shop.start(float("inf"), float("inf"))
    peer.anneal()


def deap(shop: Shop, seed: int, evaluations: float, seconds: float) -> None:
    """Has the operators and the parameters of DEAP's example for the TSP."""
    from deap import algorithms, base, creator, tools

    if not hasattr(creator, "Individual"):
        creator.create("Fitness", base.Fitness, weights=(-1.0,))
        creator.create("Individual", list, fitness=creator.Fitness)
    toolbox, length = base.Toolbox(), len(shop.jobs)
    toolbox.register("evaluate", lambda indices: (shop.evaluate_indices(indices),))
    toolbox.register("mate", tools.cxPartialyMatched)
    toolbox.register("mutate", tools.mutShuffleIndexes, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    shop.start(evaluations, seconds)
    population = [creator.Individual(random.sample(range(length), length)) for _ in range(300)]
    algorithms.eaSimple(population, toolbox, cxpb=0.7, mutpb=0.2, ngen=10**9, verbose=False)


def pymoo(shop: Shop, seed: int, evaluations: float, seconds: float) -> None:
    """Has the operators and the parameters of pymoo's example for the flow shop."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling
    from pymoo.optimize import minimize

    class Peer(ElementwiseProblem):  # type: ignore[misc]
        def _evaluate(
            self, indices: NDArray[np.int64], out: dict[str, int], *_: object, **__: object
        ) -> None:
            out["F"] = shop.evaluate_indices(indices.tolist())

    length = len(shop.jobs)
    algorithm = GA(
        pop_size=20,
        sampling=PermutationRandomSampling(),
        crossover=OrderCrossover(),
        mutation=InversionMutation(),
        eliminate_duplicates=True,
    )
    shop.start(evaluations, seconds)
    minimize(
        Peer(n_var=length, xl=0, xu=length - 1, vtype=int), algorithm, ("n_gen", 10**9), seed=seed
    )


Peer = Callable[[Shop, int, float, float], None]
PEERS: dict[str, Peer] = {"simanneal": simanneal, "DEAP": deap, "pymoo": pymoo}


def run_peer(name: str, path: Path, seed: int, evaluations: float, seconds: float) -> PeerRun:
    shop = Shop(path)
    random.seed(seed)
    with contextlib.suppress(Spent):
        PEERS[name](shop, seed, evaluations, seconds)
    return PeerRun(shop.best, shop.evaluations, time.process_time() - shop.started)


def sweep_of(paths: list[Path], solver: str, head: str) -> Sweep:
    problem = f"kind = 'python'\nclass = '{CLASS_FILE}:JobShop'\nfiles = {list(map(str, paths))}"
    return Sweep(f"{head}\n[problem]\n{problem}\n[solver]\nkind = '{solver}'")


def our_microseconds(path: Path, solver: str) -> float:
    """Counts the CPU time of all processes, from planning to the report."""
    sweep = sweep_of([path], solver, f"trials = 2\nbudget.evaluations = {EVALUATIONS // 2}")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    sweep.run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return 1e6 * seconds / sweep.total("trials.csv", "evaluations")


def times(path: Path) -> Lines:
    for solver, name in [("annealing", "simanneal"), ("ga", "DEAP")]:
        our_times, their_times = [], []
        for seed in range(ROUNDS):
            our_times.append(our_microseconds(path, solver))
            run = run_peer(name, path, seed, EVALUATIONS, float("inf"))
            their_times.append(1e6 * run.seconds / run.evaluations)
        ours, theirs = statistics.median(our_times), statistics.median(their_times)
        work = f"{solver}, CPU time for an evaluation, {path.stem}"
        yield (
            work,
            f"{ours:.1f} µs",
            f"{name}: {theirs:.1f} µs",
            f"{ours / theirs:.2f} times as long",
        )


@dataclass
class Result:
    instance: str
    gap: float
    seconds: float


Results = list[Result]


def our_results(paths: list[Path], solver: str, instances: Instances) -> Results:
    sweep = sweep_of(paths, solver, f"trials = {SEEDS}\nbudget.cpu_seconds = {SECONDS}")
    sweep.run(threads=2)
    results = []
    for row, timing in zip(sweep.rows("trials.csv"), sweep.rows("timings.csv"), strict=True):
        path = Path(row["instance"])
        gap = float(row["cost"]) / instances.value(path) - 1
        results.append(Result(path.stem, gap, float(timing["cpu_seconds"])))
    return results


def peer_results(paths: list[Path], name: str, instances: Instances) -> Results:
    trials = list(product(paths, range(1, SEEDS + 1)))
    with ProcessPoolExecutor(2) as pool:
        runs = [pool.submit(run_peer, name, *trial, float("inf"), SECONDS) for trial in trials]
    return [
        Result(path.stem, run.result().best / instances.value(path) - 1, run.result().seconds)
        for (path, _), run in zip(trials, runs, strict=True)
    ]


def verdict(ours: Results, theirs: Results) -> str:
    """Returns what `trialgrid compare` says of our side."""
    with tempfile.TemporaryDirectory(dir="target") as folder:
        with Path(folder, "gaps.csv").open("w") as file:
            writer = csv.writer(file)
            writer.writerow(["solver", "instance", "gap"])
            writer.writerows(("ours", result.instance, result.gap) for result in ours)
            writer.writerows(("theirs", result.instance, result.gap) for result in theirs)
        measure(
            TRIALGRID, "compare", f"{folder}/gaps.csv", "--lower", "gap", "--out", f"{folder}/out"
        )
        with Path(folder, "out/summary.csv").open() as file:
            winners = [row["solver"] for row in csv.DictReader(file) if row["winner"] == "true"]
    return {"ours": "better", "theirs": "worse"}.get("".join(winners), "undecided")


def shown(results: Results) -> str:
    gap = statistics.mean(result.gap for result in results)
    seconds = statistics.mean(result.seconds for result in results)
    return f"{gap:.2%} in {seconds:.2f} s"


def jobshop(instances: Instances) -> Lines:
    paths = [path for path in instances.choose(".txt", NAMES) if path.stem in instances.best_known]
    yield from times(next((path for path in paths if path.stem == "ft10"), paths[0]))
    peers = {name: peer_results(paths, name, instances) for name in PEERS}
    for solver in ["annealing", "ga"]:
        ours = our_results(paths, solver, instances)
        for name, theirs in peers.items():
            work = f"{solver}, mean gap on {len(paths)} job shops"
            yield work, shown(ours), f"{name}: {shown(theirs)}", verdict(ours, theirs)
