"""Builds the instances of a user's problem class before a sweep, and tries the class's methods.

trialgrid runs this script while it plans an experiment (see examine.rs). It reads the constructor's
arguments for each instance from standard input, and prints one line of JSON: the facts about each
instance, or the first mistake in the class.
"""

from __future__ import annotations

import difflib
import inspect
import json
import math
import numbers
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import trialgrid_checkout as checkout
import trialgrid_encodings as encodings
import trialgrid_loader as loader
from trialgrid_encodings import Solution, brief
from trialgrid_problem import METHODS, ClassError, Problem, Refusal, accepts, agree
from trialgrid_seeds import Seeder

# The methods are tried on this many of the first instances.
INSTANCES_TRIED = 3
# On each of those, a check takes this many samples, but no new one once this time has passed.
SAMPLES, SECONDS = 20, 0.2
# `feasible` and `bound` are tried on about this many prefixes of a solution.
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
        what = f"fails on each of {SAMPLES} random solutions\n{loader.traceback_of(errors[0])}"
        raise problem.error(method, what, "fix the line that the traceback ends in")


def made_by(problem: Problem, method: str, *solutions: Solution) -> Solution:
    solution = problem.operate(method, *solutions)
    problem.genes_of(solution, method)
    return solution


def sample(problem: Problem) -> Solution:
    """Returns a solution such as a search starts from."""
    has = problem.methods.__contains__
    solution = made_by(problem, "start") if has("start") else problem.encoding.random(problem.rng)
    return made_by(problem, "repair", solution) if has("repair") else solution


def check_cost(problem: Problem) -> None:
    solution = sample(problem)
    copy = solution[:]
    first = problem.cost(copy)
    if copy != solution:
        raise problem.error("cost", "changes the solution that it is given", "work on a copy")
    if not agree(first, second := problem.cost(copy)):
        raise problem.changing_cost(first, second, solution)


def check_prefixes(problem: Problem) -> None:
    """Checks that backtracking would not cut off a feasible solution by mistake."""
    solution = sample(problem)
    lengths = range(1, len(solution), 1 + len(solution) // PREFIXES)
    accepted = [solution[:length] for length in lengths if problem.is_feasible(solution[:length])]
    if len(lengths) > 2 and not accepted and problem.is_feasible(solution):
        what = f"accepts {brief(solution)}, but none of its prefixes"
        raise problem.error("feasible", what, "refuse only a prefix that cannot be completed")
    if "bound" in problem.methods and len(accepted) == len(lengths):
        is_allowed = problem.is_wholly_feasible(solution) and problem.passes_check(solution)
        cost = problem.cost(solution[:]) if is_allowed else math.inf
        for prefix in accepted:
            bound = problem.signed(problem.methods["bound"](prefix[:]), "bound", prefix)
            problem.check_bound(bound, prefix, cost, solution)


def check_answer(problem: Problem) -> None:
    solution = sample(problem)
    problem.describe(solution)
    try:
        problem.metrics(solution, problem.cost_of_answer(solution))
    except Refusal:
        return


def try_methods(problem: Problem) -> None:
    def operator(name: str) -> Callable[[], object]:
        return lambda: made_by(problem, name, *(sample(problem) for _ in METHODS[name]))

    checks: dict[str, Callable[[], object]] = {
        "start": operator("start"),
        "repair": lambda: sample(problem),
        "cost": lambda: check_cost(problem),
        **{name: operator(name) for name in ("neighbour", "mutate", "crossover")},
        "feasible": lambda: check_prefixes(problem),
        "bound": lambda: check_prefixes(problem),
        "describe": lambda: problem.describe(sample(problem)),
        "metrics": lambda: check_answer(problem),
    }
    if "cost" in problem.methods:
        checks["check"] = lambda: check_answer(problem)
    for name, check in checks.items():
        if name in problem.methods:
            try_on_samples(problem, name, check)


def sample_moves(problem: Problem, kind: str) -> Iterator[tuple[Solution, Any, Solution]]:
    """Yields a solution, the further arguments of `delta` for a move, and the move's result."""
    encoding, rng = problem.encoding, problem.rng
    last = encoding.length - 1
    # A delta is most often wrong for places that are next to each other or at an end.
    pairs = [
        (0, 1),
        (last - 1, last),
        (0, last),
        (1, last),
        (0, last - 1),
        (last // 2, last // 2 + 1),
    ]
    pairs += [(rng.randint(0, last), rng.randint(0, last)) for _ in range(2 * SAMPLES)]
    for i, j in pairs:
        solution, arguments = encoding.random(rng), (i, j)
        if not 0 <= min(i, j) <= max(i, j) <= last:
            continue
        if kind == "flip":
            changed, arguments = encodings.flip(solution, i, None), (i,)  # type: ignore[assignment]
        elif kind == "reset":
            arguments = (i, encoding.random(rng)[i])
            changed = encodings.reset(solution, *arguments)
        elif kind == "reverse" and abs(i - j) == last:
            # trialgrid never reverses a whole solution.
            continue
        else:
            arguments = arguments if kind == "insert" else (min(i, j), max(i, j))
            changed = getattr(encodings, kind)(solution, *arguments)
        if changed is not None:
            yield solution, arguments, changed


def disagreements(problem: Problem, kind: str) -> list[str]:
    """Describes each sample move of this kind on which `delta` is not the change in cost."""
    found, errors, tried = [], [], 0
    for solution, arguments, changed in sample_moves(problem, kind):
        try:
            before, after = problem.cost(solution[:]), problem.cost(changed)
        except ClassError:
            raise
        except Exception:
            continue
        if math.isinf(before) or math.isinf(after):
            continue
        copy, tried = solution[:], tried + 1
        try:
            delta = problem.signed(problem.methods["delta"](copy, *arguments), "delta", solution)
        except ClassError:
            raise
        except Exception as error:
            errors.append(loader.traceback_of(error))
            continue
        if copy != solution:
            raise problem.error(
                "delta", "changes the solution that it is given", "leave it as it is"
            )
        if not agree(before + delta, after):
            call = ", ".join(map(brief, (solution, *arguments)))
            change = f"{problem.sign * (after - before) + 0.0:.12g}"
            returned = f"{problem.sign * delta + 0.0:.12g}"
            found.append(f"returns {returned} for ({call}), but that {kind} changes it by {change}")
    if errors and len(errors) == tried:
        raise problem.error(
            "delta", f"fails\n{errors[0]}", "fix the line that the traceback ends in"
        )
    return found


def moves_of_delta(problem: Problem) -> list[str]:
    """Returns the moves whose change in cost `delta` gives. For a permutation it finds out."""
    if "delta" not in problem.methods or "cost" not in problem.methods:
        return []
    kinds = {"permutation": ["swap", "reverse", "insert"], "bits": ["flip"]}
    wrong = {}
    for kind in kinds.get(problem.encoding.kind, ["reset"]):
        wrong[kind] = disagreements(problem, kind)
        if not wrong[kind]:
            return ["step", "reset"] if kind == "reset" else [kind]
    nearest = min(wrong.values(), key=len)
    fix = "return the cost after the move minus the cost before it"
    if len(wrong) > 1:
        fix += ", for one of the moves swap, reverse and insert"
    raise problem.error("delta", f"disagrees with `cost`: it {nearest[0]}", fix)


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


def examine(kind: Any, instance: dict[str, Any], seeder: Seeder, is_tried: bool) -> dict[str, Any]:
    """Returns the fields of `InstanceFacts` in examine.rs."""
    seeder.seed(instance["seed"])
    try:
        built = kind(**instance["arguments"])
    except (Exception, SystemExit) as error:
        file = instance["arguments"].get("instance")
        what = f"building `{kind.__name__}` fails{f' on {file}' if file else ''}"
        fix = "fix the constructor, or what the experiment gives it"
        raise ClassError(f"{what}\n{loader.traceback_of(error)}; {fix}") from None
    seeder.seed(SEED_OF_SAMPLES)
    problem = Problem(built, instance["maximize"])
    encoding = problem.encoding
    check_signatures(problem)
    if encoding and is_tried:
        try_methods(problem)
    # The checks above take as many samples as they have time for, which must not affect the facts.
    problem.rng.seed(SEED_OF_SAMPLES)
    return {
        "encoding": encoding and {encoding.kind: encoding.facts()},
        "methods": list(problem.methods),
        "moves_of_delta": moves_of_delta(problem) if encoding else [],
        "maximize": problem.maximize,
        "target": number_attribute(problem, "target"),
        "best_known": number_attribute(problem, "best_known"),
        "size": number_attribute(problem, "size") or (encoding and encoding.length),
        "warnings": misspelt_methods(problem) if is_tried else [],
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
