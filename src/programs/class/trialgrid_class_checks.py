"""Builds the instances of a user's problem class before a sweep, and tries the class's methods.

trialgrid runs this script while it plans an experiment (see examine.rs). It reads the constructor's
arguments for each instance from standard input, and prints one line of JSON: the facts about each
instance, or the first mistake in the class.
"""

from __future__ import annotations

import contextlib
import difflib
import functools
import inspect
import json
import math
import numbers
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import trialgrid_checkout as checkout
import trialgrid_loader as loader
from trialgrid_delta_checks import moves_of_delta
from trialgrid_encodings import Solution, brief
from trialgrid_problem import METHODS, ClassError, Problem, Refusal, accepts, agree
from trialgrid_seeds import Seeder

# The methods are tried on this many of the first instances.
INSTANCES_TRIED = 3
# On each of those, a check takes this many samples, but no new one once this time has passed.
SAMPLES, SECONDS = 20, 0.2
# `feasible` is asked about the first values of a solution, if there are fewer than this.
FIRST_VALUES = 1_000
# An operator that has changed nothing in so many calls is taken to be wrong.
CALLS_FOR_A_CHANGE = 1_000
# So many feasible solutions are sought, each by trying a few values in each place.
FEASIBLE_SAMPLES, VALUES_TRIED = 3, 8
FOR_PREFIXES = "it gets the first values of a solution, so call it `check` if it needs them all"
# `bound` is tried on about this many prefixes of a solution.
PREFIXES = 20
# Python's own and NumPy's generators accept every seed up to this one.
SEED_OF_SAMPLES = 2**31 - 1


def check_signatures(problem: Problem) -> None:
    for name, method in problem.methods.items():
        arguments = METHODS[name] + ["rng"] * len(problem.further_arguments.get(name, ()))
        if name == "delta" and problem.encoding and problem.encoding.kind != "permutation":
            is_flip = problem.encoding.kind == "bits"
            arguments = ["solution", "i"] if is_flip else ["solution", "i", "value"]
        if not accepts(method, len(arguments)):
            fix = f"write `def {name}({', '.join(['self', *arguments])})`"
            raise problem.error(name, "has other arguments than trialgrid passes", fix)


def try_on_samples(problem: Problem, method: str, check: Callable[[], object]) -> None:
    """Calls `check` several times. An exception stops the sweep only if every call has one.

    A rarer exception fails only the trials that meet it.
    """
    deadline, errors = time.monotonic() + SECONDS, []
    for calls in range(1, SAMPLES + 1):
        try:
            check()
        except ClassError:
            raise
        except Exception as error:
            errors.append(error)
        if time.monotonic() > deadline and len(errors) < calls:
            return
    if len(errors) == SAMPLES:
        what = f"fails in each of {SAMPLES} tries\n{loader.traceback_of(errors[0])}"
        fix = FOR_PREFIXES if method == "feasible" else "fix the line that the traceback ends in"
        raise problem.error(method, what, fix)


def made_by(problem: Problem, method: str, *solutions: Solution) -> Solution:
    solution = problem.operate(method, *solutions)
    problem.genes_of(solution, method)
    return solution


def sample(problem: Problem) -> Solution:
    """Returns a solution such as a search starts from."""
    has = problem.methods.__contains__
    solution = made_by(problem, "start") if has("start") else problem.encoding.random(problem.rng)
    return made_by(problem, "repair", solution) if has("repair") else solution


def check_cost(problem: Problem) -> float:
    solution = sample(problem)
    copy = solution[:]
    first = problem.cost(copy)
    if copy != solution:
        raise problem.error("cost", "changes the solution that it is given", "work on a copy")
    if not agree(first, second := problem.cost(copy)):
        raise problem.changing_cost(first, second, solution)
    return first


def check_first_values(problem: Problem) -> None:
    """Finds a `feasible` that was written for whole solutions, and would cut the whole tree."""
    values = problem.encoding.next_values([], FIRST_VALUES, problem.rng)
    are_all = len(values) < FIRST_VALUES and problem.encoding.length > 1
    if not any(problem.is_feasible([value]) for value in values) and are_all:
        raise problem.error("feasible", "refuses every prefix of one value", FOR_PREFIXES)


def check_bounds(problem: Problem) -> None:
    """Checks that backtracking would not cut off an allowed solution by mistake."""
    solution = sample(problem)
    if problem.is_wholly_feasible(solution) and problem.passes_check(solution):
        cost = problem.cost(solution[:])
        for length in range(1, len(solution), 1 + len(solution) // PREFIXES):
            prefix = solution[:length]
            bound = problem.signed(problem.methods["bound"](prefix[:]), "bound", prefix)
            problem.check_bound(bound, prefix, cost, solution)


def check_change(problem: Problem, method: str) -> None:
    """Finds a `neighbour` or a `mutate` that changes a copy, and forgets to return it."""
    solution, call = sample(problem), problem.methods[method]
    for _ in range(CALLS_FOR_A_CHANGE):
        copy = solution[:]
        if call(copy, *problem.further_arguments[method]) is not None or copy != solution:
            return
        solution = problem.encoding.random(problem.rng)
    raise problem.error(method, "returns None and changes nothing", "return the new solution")


def worst_feasible_cost(problem: Problem) -> float | None:
    """Builds a few solutions that `feasible` accepts, if that is easy. Returns the worst cost."""
    if "feasible" not in problem.methods or "cost" not in problem.methods:
        return None
    costs = []
    for _ in range(FEASIBLE_SAMPLES):
        prefix: Solution = []
        # An exception here fails the trials that meet it, as any other does.
        with contextlib.suppress(Exception):
            while len(prefix) < problem.encoding.length:
                values = problem.encoding.next_values(prefix, VALUES_TRIED, problem.rng)
                prefix.append(next(v for v in values if problem.is_feasible([*prefix, v])))
            costs.append(problem.cost(prefix))
    return max(filter(math.isfinite, costs), default=None)


def check_answer(problem: Problem) -> None:
    solution = sample(problem)
    problem.describe(solution)
    try:
        problem.metrics(solution, problem.cost_of_answer(solution))
    except Refusal:
        return


def try_methods(problem: Problem) -> list[float]:
    """Returns the costs of the random solutions that it has tried."""
    costs: list[float] = []

    def operator(name: str) -> Callable[[], object]:
        return lambda: made_by(problem, name, *(sample(problem) for _ in METHODS[name]))

    checks: dict[str, Callable[[], object]] = {
        "start": operator("start"),
        "repair": lambda: sample(problem),
        "cost": lambda: costs.append(check_cost(problem)),
        **{name: operator(name) for name in ("neighbour", "mutate", "crossover")},
        "feasible": lambda: check_first_values(problem),
        "bound": lambda: check_bounds(problem),
        "describe": lambda: problem.describe(sample(problem)),
        "metrics": lambda: check_answer(problem),
    }
    if "cost" in problem.methods:
        checks["check"] = lambda: check_answer(problem)
    for name, check in checks.items():
        if name in problem.methods:
            try_on_samples(problem, name, check)
    for name in problem.methods.keys() & {"neighbour", "mutate"}:
        try_on_samples(problem, name, functools.partial(check_change, problem, name))
    return costs


def number_attribute(problem: Problem, name: str) -> float | None:
    value = problem.attribute(name)
    value = value() if callable(value) and accepts(value, 0) else value
    if value is None:
        return None
    is_number = isinstance(value, numbers.Real) and math.isfinite(value)
    if not is_number or (name == "size" and value <= 0):
        wanted = "a positive number" if name == "size" else "a finite number"
        fix = f"trialgrid reads that name, so make it {wanted} or rename it"
        raise problem.error("", f"has `{name}` = {brief(value)}", fix)
    return float(value)


def misspelt_methods(problem: Problem) -> list[str]:
    """Warns of each method that nothing calls, and whose name is nearly one of `METHODS`."""
    kind = type(problem.instance)
    try:
        source = inspect.getsource(sys.modules[kind.__module__])
    except (KeyError, OSError, TypeError):
        return []
    missing = [name for name in METHODS if name not in problem.methods]
    return [
        f"nothing calls the method `{name}` of {kind.__name__}; did you mean `{meant}`?"
        for name, method in vars(kind).items()
        if inspect.isfunction(method) and f".{name}" not in source and name not in METHODS
        for meant in difflib.get_close_matches(name, missing, 1, 0.7)
        if not name.startswith("_")
    ]


def easy_target(problem: Problem, target: float | None, costs: list[float]) -> list[str]:
    """Warns of a `target` that probably means something else, as in a subset sum problem."""
    can_refuse = problem.methods.keys() & {"check", "feasible"}
    if target is None or can_refuse or len(costs) < SAMPLES // 2:
        return []
    if sum(cost <= problem.sign * target for cost in costs) <= len(costs) / 2:
        return []
    return [
        f"most random solutions reach the class's `target` of {target:g}, which is the cost at "
        "which a trial stops as solved; if it means something else, rename it"
    ]


def examine(kind: Any, instance: dict[str, Any], seeder: Seeder, is_tried: bool) -> dict[str, Any]:
    """Returns the fields of `InstanceFacts` in examine.rs."""
    seeder.seed(instance["seed"])
    try:
        built = kind(**instance["arguments"])
    except (Exception, SystemExit) as error:
        file = instance["arguments"].get("instance")
        what = f"building `{kind.__name__}` fails{f' on {file}' if file else ''}"
        fix = "fix the constructor, or its `params`, where one list is written [[1, 2]]"
        raise ClassError(f"{what}\n{loader.traceback_of(error)}; {fix}") from None
    seeder.seed(SEED_OF_SAMPLES)
    problem = Problem(built, instance["maximize"])
    encoding = problem.encoding
    check_signatures(problem)
    costs = try_methods(problem) if encoding and is_tried else []
    target = number_attribute(problem, "target")
    warnings = misspelt_methods(problem) + easy_target(problem, target, costs) if is_tried else []
    # The checks above take as many samples as they have time for, which must not affect the facts.
    problem.rng.seed(SEED_OF_SAMPLES)
    seeder.seed(SEED_OF_SAMPLES)
    has_bound = "bound" in problem.methods
    return {
        "encoding": encoding and {encoding.kind: encoding.facts()},
        "methods": list(problem.methods),
        "moves_of_delta": moves_of_delta(problem) if encoding else [],
        "worst_feasible_cost": worst_feasible_cost(problem) if encoding and not has_bound else None,
        "maximize": problem.maximize,
        "target": target,
        "best_known": number_attribute(problem, "best_known"),
        "size": number_attribute(problem, "size") or (encoding and encoding.length),
        "warnings": warnings,
    }


def main(configuration: dict[str, Any]) -> None:
    output, instances = loader.take_output(), json.load(sys.stdin)
    seeder = Seeder()
    loader.read_local_source_afresh()
    checkout.prefer_own(loader.FOLDER, names_python=configuration["names_python"])
    sys.path[:0] = [os.path.abspath(os.path.expanduser(root)) for root in configuration["roots"]]
    target = loader.Target(configuration["function"])
    seeder.install()
    seeder.begin_import()
    kind = target.find_in(target.load_module())
    seeder.end_import()
    try:
        facts = [
            examine(kind, instance, seeder, number < INSTANCES_TRIED)
            for number, instance in enumerate(instances)
        ]
        finding: dict[str, Any] = {"found": facts}
    except ClassError as error:
        finding = {"fault": str(error)}
    except (Exception, SystemExit) as error:
        fix = "fix the line that the traceback ends in"
        finding = {"fault": f"the class fails\n{loader.traceback_of(error)}; {fix}"}
    with open(output, "w") as file:
        file.write(f"\n{json.dumps(finding)}\n")
    # Threads that the user's module has started must not delay the exit.
    os._exit(0)
