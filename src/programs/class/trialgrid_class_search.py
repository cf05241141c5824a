"""Does the part of a search that needs the user's class, at the request of a solver in trialgrid.

Most methods of `Search` serve the request of their name, which calls.rs sends. Arguments and
results are lists. A solution travels as *genes* (see trialgrid_encodings.py), and every cost is
negated if the problem is maximised.

A solver follows the cost alone, which may lead it to solutions that the class does not allow. So
the trial's *answer* is picked here: it is the best allowed solution among all that are evaluated.

A request and its reply take about as long as a typical cost function. So one request evaluates
many solutions. It ends early at a new answer, which may end the trial, and after a few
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
# A sum of many deltas may be off by this share of the cost, or of the largest delta.
DRIFT = 1e-7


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
        # The answer's cost and genes, and whether trialgrid has yet to be sent them.
        self.lowest = math.inf
        self.answer: Genes = []
        self.is_answer_new = False
        # The state of an annealing run.
        self.current: Solution = []
        self.current_cost = math.inf
        self.waiting_moves: Iterator[tuple[int, int, Any, float]] = iter(())
        self.skipped = 0
        # The size of the largest delta so far, to which rounding errors are proportional.
        self.largest_delta = 0.0

    def genes_of(self, solution: Solution, method: str) -> Genes:
        """Converts a solution that `method` has made, and that may have been repaired since."""
        return self.problem.genes_of(solution, "repair" if self.has_repair else method)

    def consider(self, solution: Solution, cost: float, method: str = "cost") -> bool:
        """Makes `solution` the answer if it is allowed. Its cost must be below `self.lowest`.

        `method` is the one to blame if the solution is outside the encoding.
        """
        if self.problem.refusal(solution, cost):
            return False
        self.keep(solution, cost, method)
        return True

    def keep(self, solution: Solution, cost: float, method: str) -> None:
        self.lowest, self.answer, self.is_answer_new = cost, self.genes_of(solution, method), True

    def take_answer(self) -> list[Any]:
        """Returns the answer's genes and then its cost if it is new, and otherwise nothing."""
        is_new, self.is_answer_new = self.is_answer_new, False
        return [*self.answer, self.lowest] if is_new else []

    def answer_genes(self) -> list[list[Any]]:
        return [self.answer]

    def cost(self, genes: Genes) -> list[list[Any]]:
        solution = self.encoding.solution_of(genes)
        if (cost := self.problem.cost(solution)) < self.lowest:
            self.consider(solution, cost)
        return [[cost]]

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
            if (cost < self.lowest and self.consider(solution, cost)) or perf_counter() > deadline:
                break
        return [costs, repaired]

    def delta(self, solution: Solution, kind: int, place: int, other: Any) -> float:
        """Returns the class's `delta` for a move, or NaN if the move would change nothing."""
        name, method = MOVE_NAMES[kind], self.problem.methods["delta"]
        if name == "step":
            low, high = self.encoding.bounds[place]
            other = min(max(solution[place] + other, low), high)
        if name in ("step", "reset"):
            is_unchanged = solution[place] == other
        else:
            is_unchanged = name == "swap" and solution[place] == solution[other]
        if is_unchanged:
            return math.nan
        value = method(solution, place) if name == "flip" else method(solution, place, other)
        delta = self.problem.signed(value, "delta", solution)
        if self.largest_delta < abs(delta) < math.inf:
            self.largest_delta = abs(delta)
        return delta

    def confirmed(self, summed: float, solution: Solution) -> float:
        """Returns the true cost of `solution`, for which the deltas have added up to `summed`."""
        cost = self.problem.cost(solution)
        if not math.isclose(cost, summed, rel_tol=DRIFT, abs_tol=DRIFT * self.largest_delta):
            by_deltas, true = (f"{self.problem.sign * value:.12g}" for value in (summed, cost))
            what = f"leads to {by_deltas} for {brief(solution)}, which costs {true}"
            fix = "return the cost after the move minus the cost before it"
            raise self.problem.error("delta", what, fix)
        return cost

    def begin_run(self, genes: Genes) -> list[list[Any]]:
        """Starts an annealing run at this solution, and returns its cost."""
        self.current, self.skipped = self.encoding.solution_of(genes), 0
        [[self.current_cost]] = self.cost(genes)
        return [[self.current_cost]]

    def current_genes(self) -> list[list[Any]]:
        return [self.genes_of(self.current, self.own_move)]

    def anneal(self, most: list[int], *moves: list[Any]) -> list[list[Any]]:
        """Makes up to `most` moves of the annealing run.

        `moves` are four lists: kinds, places, second places or numbers, and the largest rise in
        cost at which each move is accepted. Without them, the moves of the last request go on.
        Returns the cost after each move, or NaN if it was skipped.
        """
        if moves:
            self.waiting_moves = zip(*moves)
        cost_of, apply, has_delta = self.problem.cost, self.moves, self.has_delta
        current, current_cost, left = self.current, self.current_cost, most[0]
        costs, deadline = [], perf_counter() + SLICE
        for kind, place, other, largest_rise in self.waiting_moves:
            moved, cost = current, math.nan
            if has_delta[kind] and current_cost < math.inf:
                cost = current_cost + self.delta(current, kind, place, other)
                # The move is made only if its result is needed.
                if cost <= current_cost + largest_rise or cost < self.lowest:
                    moved = apply[kind](current, place, other) or current
                    cost = self.confirmed(cost, moved) if cost < self.lowest else cost
            elif changed := apply[kind](current, place, other):
                moved = self.problem.repaired(changed) if self.has_repair else changed
                cost = cost_of(moved)
            if cost != cost:
                self.skipped += 1
                if self.skipped < MOST_SKIPPED:
                    costs.append(cost)
                    continue
                cost = current_cost
            self.skipped, left = 0, left - 1
            costs.append(cost)
            if cost <= current_cost + largest_rise:
                current, current_cost = moved, cost
            if cost < self.lowest and self.consider(moved, cost, self.maker_of(kind)):
                break
            if not left or perf_counter() > deadline:
                break
        self.current, self.current_cost = current, current_cost
        return [costs]

    def maker_of(self, kind: int) -> str:
        """Returns the method that alone can have put a move's result outside the encoding."""
        return self.own_move if MOVE_NAMES[kind] == "own" else "cost"

    def try_moves(self, genes: Genes, before: list[float], *moves: list[Any]) -> list[list[Any]]:
        """For tabu search: returns the cost after each move from a solution that costs `before`.

        The second list has the resulting genes, if trialgrid cannot work them out itself.
        """
        solution, costs, results = self.encoding.solution_of(genes), [], []
        for kind, place, other in zip(*moves):
            if self.has_delta[kind] and before[0] < math.inf:
                delta = self.delta(solution, kind, place, other)
                cost = before[0] if math.isnan(delta) else before[0] + delta
                if cost < self.lowest:
                    moved = self.moves[kind](solution, place, other) or solution
                    cost = self.confirmed(cost, moved)
            else:
                moved = self.problem.repaired(self.moves[kind](solution, place, other) or solution)
                if self.has_repair or MOVE_NAMES[kind] == "own":
                    results += self.genes_of(moved, self.own_move)
                cost = self.problem.cost(moved)
            costs.append(cost)
            if cost < self.lowest:
                self.consider(moved, cost)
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
            elif bound:
                bounds.append(problem.signed(bound(longer), "bound", longer))
            else:
                bounds.append(-math.inf)
        return [bounds]

    def leaf(self, genes: Genes, bounds: list[float], prunes: list[int]) -> list[list[Any]]:
        """Evaluates a whole solution for backtracking. Its cost is infinite if it is not allowed.

        `bounds` are those of its prefixes. If the search `prunes`, `feasible` has accepted those.
        """
        problem, solution = self.problem, self.encoding.solution_of(genes)
        if problem.has_only_repair():
            solution = problem.repaired(solution)
        elif not (prunes[0] or problem.is_wholly_feasible(solution)):
            return [[math.inf]]
        if not problem.passes_check(solution):
            return [[math.inf]]
        cost = problem.cost(solution[:])
        if solution == self.encoding.solution_of(genes):
            highest = max(bounds)
            problem.check_bound(highest, solution[: bounds.index(highest) + 1], cost, solution)
        if cost < self.lowest:
            self.keep(solution, cost, "cost")
        return [[cost]]
