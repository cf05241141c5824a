"""Finds out before a sweep which move a class's `delta` is for, and checks it against the cost.

trialgrid_class_checks.py calls `moves_of_delta` for each instance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import trialgrid_encodings as encodings
import trialgrid_loader as loader
from trialgrid_encodings import Solution, brief
from trialgrid_problem import ClassError, Problem, agree

RANDOM_MOVES = 40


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
    pairs += [(rng.randint(0, last), rng.randint(0, last)) for _ in range(RANDOM_MOVES)]
    for i, j in pairs:
        # A random solution may well have an infinite cost, which shows nothing about the delta.
        solution = problem.operate("start") if "start" in problem.methods else encoding.random(rng)
        arguments = (i, j)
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
        if math.isinf(before):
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
    wrong = {
        kind: disagreements(problem, kind) for kind in kinds.get(problem.encoding.kind, ["reset"])
    }
    if agreeing := [kind for kind, found in wrong.items() if not found]:
        # If several agree, the samples have not shown which move it is for, and it goes unused.
        return [] if len(agreeing) > 1 else ["step", "reset"] if agreeing == ["reset"] else agreeing
    nearest = min(wrong.values(), key=len)
    fix = "return the cost after the move minus the cost before it"
    if len(wrong) > 1:
        fix += ", for one of the moves swap, reverse and insert"
    raise problem.error("delta", f"disagrees with `cost`: it {nearest[0]}", fix)
