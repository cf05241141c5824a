"""CMA-ES on BBOB beside modcma and pycma, and pycma as a function of a user's."""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

from .harness import Lines, Sweep, rates
from .instances import run

TARGETS = [10 ** (2 - step / 5) for step in range(51)]
FUNCTIONS = range(1, 25)
PER_DIMENSION = 10_000
PYCMA_EVALUATIONS = 2_000
PYCMA = """
import cma

def minimise(function, dimension, seed, evaluations):
    options = {"seed": seed, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy([0] * dimension, 2, options)
    while strategy.countevals < evaluations:
        points = strategy.ask()
        strategy.tell(points, [function(point) for point in points])

def through_trialgrid(trial, dimension, seed, evaluations):
    minimise(trial.evaluate, dimension, seed, evaluations)

def through_ioh(function, dimension, seed, evaluations):
    import ioh
    minimise(ioh.get_problem(function, 1, dimension), dimension, seed, evaluations)
    return {"status": "exhausted"}
"""


def share(costs: list[float]) -> float:
    return statistics.mean(cost <= target for cost in costs for target in TARGETS)


def modular_cmaes(function: Callable[..., float], dimension: int, optimum: float) -> None:
    from modcma import c_maes

    modules = c_maes.parameters.Modules()
    modules.active = True
    modules.restart_strategy = c_maes.options.RestartStrategy.IPOP
    budget, target = PER_DIMENSION * dimension, optimum + TARGETS[-1]
    settings = c_maes.parameters.Settings(
        dimension, modules, sigma0=2.0, budget=budget, target=target
    )
    c_maes.ModularCMAES(c_maes.Parameters(settings)).run(function)


def modcma_results(dimension: int) -> tuple[float, float]:
    """The share of targets, and the evaluations a second, from one run on each instance."""
    import ioh
    from modcma import c_maes

    c_maes.utils.set_seed(1)
    costs, evaluations, started = [], 0, time.process_time()
    for function in FUNCTIONS:
        for instance in range(1, 6):
            problem = ioh.get_problem(function, instance, dimension)
            modular_cmaes(problem, dimension, problem.optimum.y)
            costs.append(problem.state.current_best.y - problem.optimum.y)
            evaluations += problem.state.evaluations
    return share(costs), evaluations / (time.process_time() - started)


def pycma_rate(dimension: int) -> float:
    import cma
    import ioh

    evaluations, started = 0, time.process_time()
    for function in FUNCTIONS:
        problem = ioh.get_problem(function, 1, dimension)
        options = {"seed": 1, "verbose": -9, "maxfevals": PYCMA_EVALUATIONS}
        cma.CMAEvolutionStrategy(np.zeros(dimension), 2, options).optimize(problem)
        evaluations += problem.state.evaluations
    return evaluations / (time.process_time() - started)


def bbob() -> Lines:
    for dimension in [5, 10]:
        problem = f"kind = 'bbob'\nfunction = {list(FUNCTIONS)}\ndimension = {dimension}"
        cmaes = run(problem, "kind = 'cmaes'", PER_DIMENSION * dimension)
        peer_share, peer_rate = modcma_results(dimension)
        work = f"BBOB in {dimension} dimensions, share of targets"
        yield work, f"{share(cmaes.costs):.3f}", f"modcma: {peer_share:.3f}", ""
    yield rates("CMA-ES evaluations a second, 10 dimensions", cmaes.rate, "modcma", peer_rate)
    yield rates("the same", cmaes.rate, "pycma", pycma_rate(10))


def pycma_seconds(way: str, threads: int) -> float:
    sweep = Sweep(
        f"trials = 10\nbudget.evaluations = {PYCMA_EVALUATIONS}\n"
        "problem = { kind = 'bbob', function = [3, 8, 10, 15, 19, 24], instances = 1 }\n"
        f"[solver]\nkind = 'python'\nfunction = 'own.py:through_{way}'\n"
        f"python = '{sys.executable}'"
    )
    (sweep.folder / "own.py").write_text(PYCMA)
    sweep.run(threads=threads)
    counts = {row["evaluations"] for row in sweep.rows("trials.csv")}
    assert way == "ioh" or counts == {str(PYCMA_EVALUATIONS)}, "a run has ended early"
    return sum(float(row["wall_seconds"]) for row in sweep.rows("timings.csv"))


def pycma() -> Lines:
    """Both sides are functions in a worker, so that only the way to the problem differs."""
    for threads, named in [(1, "one thread"), (2, "two threads")]:
        rounds = [[pycma_seconds(way, threads) for way in ["trialgrid", "ioh"]] for _ in range(3)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        work = f"pycma through `trial.evaluate`, 120,000 evaluations, {named}"
        yield (
            work,
            f"{ours:.1f} s",
            f"through ioh: {theirs:.1f} s",
            f"{ours / theirs:.2f} times as long",
        )
