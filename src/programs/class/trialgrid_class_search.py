"""Does the part of a search that needs the user's class, at the request of a solver in trialgrid.

Each public method of `Search` answers one kind of request, and calls.rs sends them. Arguments and
results are lists. A solution travels as *genes* (see trialgrid_encodings.py), and every cost is
negated if the problem is maximised.

A request and its answer take about as long as a typical cost function. So one request evaluates
many solutions. It ends early at a new best cost, which may end the trial, and after a few
milliseconds, so that trialgrid can watch the time. No result depends on where a request ends.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import trialgrid_encodings as encodings
from trialgrid_encodings import Move, Solution, brief
from trialgrid_problem import Problem

Genes = list[Any]
# The kinds of move, in the order of their numbers in moves.rs.
MOVE_NAMES = ["swap", "insert", "reverse", "flip", "step", "reset", "own"]
# The seconds after which a request starts no further evaluation.
SLICE = 0.004
# A move that changes nothing is skipped. After this many in a row one counts, since the encoding
# may have only one solution.
MOST_SKIPPED = 50


class Search:
    def __init__(self, problem: Problem, moves_of_delta: list[str]) -> None:
        self.problem, self.encoding = problem, problem.encoding
        self.has_repair = "repair" in problem.methods
        # The method that the move `own` calls.
        self.own_move = "neighbour" if "neighbour" in problem.methods else "mutate"
        self.moves: list[Move] = [
            encodings.swap,
            encodings.insert,
            encodings.reverse,
            encodings.flip,
            self.encoding.step,
            encodings.reset,
            lambda solution, _, __: problem.operate(self.own_move, solution),
        ]
        # A delta does not know what a repair would change.
        self.has_delta = [name in moves_of_delta and not self.has_repair for name in MOVE_NAMES]
        self.lowest = math.inf
        # The state of an annealing run.
        self.current: Solution = []
        self.current_cost = math.inf
        self.waiting_moves: Iterator[tuple[int, int, Any, float]] = iter(())
        self.skipped = 0
        # The size of the cost at its start, to which rounding errors are proportional.
        self.first_magnitude = 1.0

    def genes_of(self, solution: Solution, method: str) -> Genes:
        """Converts a solution that `method` has made, and that may have been repaired since."""
        return self.problem.genes_of(solution, "repair" if self.has_repair else method)

    def cost(self, genes: Genes) -> list[list[Any]]:
        return [[self.problem.cost(self.encoding.solution_of(genes))]]

    def operate(self, method: list[str], *parents: Genes) -> list[list[Any]]:
        """Calls `start`, `mutate`, `neighbour`, `crossover` or `repair`."""
        solution = self.problem.operate(method[0], *map(self.encoding.solution_of, parents))
        return [self.problem.genes_of(solution, method[0])]

    def evaluate(self, genomes: Genes) -> list[list[Any]]:
        """Returns the costs of the first few genomes, and their genes if they are repaired."""
        length, solution_of, cost_of = (
            self.encoding.length,
            self.encoding.solution_of,
            self.problem.cost,
        )
        costs, repaired, deadline = [], [], perf_counter() + SLICE
        for start in range(0, len(genomes), length):
            solution = solution_of(genomes[start : start + length])
            if self.has_repair:
                solution = self.problem.repaired(solution)
                repaired += self.genes_of(solution, "repair")
            costs.append(cost := cost_of(solution))
            if cost < self.lowest:
                self.lowest = cost
                break
            if perf_counter() > deadline:
                break
        return [costs, repaired]

    def delta(self, solution: Solution, kind: int, place: int, other: Any) -> float | None:
        """Returns the class's `delta` for a move, or None if the move would change nothing."""
        name, delta = MOVE_NAMES[kind], self.problem.methods["delta"]
        if name == "flip":
            return self.problem.signed(delta(solution, place), "delta", solution)
        if name == "step":
            low, high = self.encoding.bounds[place]
            other = min(max(solution[place] + other, low), high)
        if name in ("step", "reset"):
            is_unchanged = solution[place] == other
        else:
            is_unchanged = place == other or (name == "swap" and solution[place] == solution[other])
        if is_unchanged:
            return None
        return self.problem.signed(delta(solution, place, other), "delta", solution)

    def confirmed(self, summed: float, solution: Solution) -> float:
        """Returns the true cost of `solution`, for which the deltas have added up to `summed`."""
        cost = self.problem.cost(solution)
        if not math.isclose(cost, summed, rel_tol=1e-9, abs_tol=1e-9 * self.first_magnitude):
            by_deltas, true = (f"{self.problem.sign * value:.12g}" for value in (summed, cost))
            what = f"leads to {by_deltas} for {brief(solution)}, which costs {true}"
            fix = "return the cost after the move minus the cost before it"
            raise self.problem.error("delta", what, fix)
        return cost

    def begin_run(self, genes: Genes) -> list[list[Any]]:
        """Starts an annealing run at this solution, and returns its cost."""
        self.current = self.encoding.solution_of(genes)
        self.lowest = self.current_cost = self.problem.cost(self.current)
        self.first_magnitude = abs(self.lowest) if math.isfinite(self.lowest) else 1.0
        self.skipped = 0
        return [[self.current_cost]]

    def anneal(self, most: list[int], *moves: list[Any]) -> list[list[Any]]:
        """Makes up to `most` moves of the annealing run.

        `moves` are four lists: kinds, places, second places or numbers, and the largest rise in
        cost at which each move is accepted. Without them, the moves of the last request go on.
        Returns the cost after each move, or NaN if it was skipped, and the genes of a new best.
        """
        if moves:
            self.waiting_moves = zip(*moves)  # noqa: B905
        cost_of, apply, has_delta = self.problem.cost, self.moves, self.has_delta
        current, current_cost, left = self.current, self.current_cost, most[0]
        costs, best, deadline = [], [], perf_counter() + SLICE
        for kind, place, other, largest_rise in self.waiting_moves:
            if has_delta[kind] and current_cost < math.inf:
                delta = self.delta(current, kind, place, other)
                cost = math.nan if delta is None else current_cost + delta
                moved = current
                if cost <= current_cost + largest_rise:
                    moved = apply[kind](current, place, other) or current
                    cost = self.confirmed(cost, moved) if cost < self.lowest else cost
            elif changed := apply[kind](current, place, other):
                moved = self.problem.repaired(changed) if self.has_repair else changed
                cost = cost_of(moved)
            else:
                cost = math.nan
            if cost != cost:
                self.skipped += 1
                if self.skipped < MOST_SKIPPED:
                    costs.append(cost)
                    continue
                moved, cost = current, current_cost
            self.skipped, left = 0, left - 1
            costs.append(cost)
            if cost <= current_cost + largest_rise:
                current, current_cost = moved, cost
                if cost < self.lowest:
                    self.lowest = cost
                    is_own = self.has_repair or MOVE_NAMES[kind] == "own"
                    best = self.genes_of(current, self.own_move if is_own else "cost")
                    break
            if not left or perf_counter() > deadline:
                break
        self.current, self.current_cost = current, current_cost
        return [costs, best]

    def try_moves(self, genes: Genes, cost: list[float], *moves: list[Any]) -> list[list[Any]]:
        """For tabu search: returns the cost after each move from a solution of this `cost`.

        The second list has the resulting genes, if trialgrid cannot work them out itself.
        """
        solution, [before] = self.encoding.solution_of(genes), cost
        costs, results = [], []
        self.first_magnitude = max(self.first_magnitude, abs(before) if before < math.inf else 0)
        for kind, place, other in zip(*moves):  # noqa: B905
            if self.has_delta[kind] and before < math.inf:
                costs.append(before + (self.delta(solution, kind, place, other) or 0))
                continue
            moved = self.problem.repaired(self.moves[kind](solution, place, other) or solution)
            if self.has_repair or MOVE_NAMES[kind] == "own":
                results += self.genes_of(moved, self.own_move)
            costs.append(self.problem.cost(moved))
        return [costs, results]

    def confirm_move(self, genes: Genes, summed: list[float]) -> list[list[Any]]:
        """Returns the true cost of a solution to which `try_moves` has given one by a delta."""
        return [[self.confirmed(summed[0], self.encoding.solution_of(genes))]]

    def extend(self, prefix: Genes, candidates: Genes) -> list[list[Any]]:
        """Returns the bound of the prefix with each candidate after it, or NaN if not feasible."""
        problem, start, bounds = self.problem, self.encoding.solution_of(prefix), []
        bound = problem.methods.get("bound")
        for value in self.encoding.solution_of(candidates):
            longer = [*start, value]
            if not problem.is_feasible(longer):
                bounds.append(math.nan)
            else:
                bounds.append(
                    problem.signed(bound(longer), "bound", longer) if bound else -math.inf
                )
        return [bounds]

    def leaf(self, genes: Genes, bounds: list[float], was_pruned: list[int]) -> list[list[Any]]:
        """Evaluates a whole solution for backtracking. `bounds` are those of its prefixes.

        Returns its cost and its repaired genes, or two empty lists if it is not allowed.
        """
        problem, reached = self.problem, self.encoding.solution_of(genes)
        solution = problem.repaired(reached)
        is_known_feasible = was_pruned[0] and solution == reached
        is_feasible = is_known_feasible or problem.is_wholly_feasible(solution)
        if not is_feasible or not problem.passes_check(solution):
            return [[], []]
        cost = problem.cost(solution[:])
        if solution == reached:
            highest = max(bounds)
            problem.check_bound(highest, solution[: bounds.index(highest) + 1], cost, solution)
        return [[cost], self.genes_of(solution, "cost") if self.has_repair else genes]
