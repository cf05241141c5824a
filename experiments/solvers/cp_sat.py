"""Solves a lizard puzzle with OR-Tools CP-SAT (pip install ortools).

Usage: cp_sat.py RING LEFT RIGHT START_LIT SEED. The last line of output is JSON for trialgrid.
"""

import json
import sys
from dataclasses import dataclass

from ortools.sat.python import cp_model


@dataclass
class Puzzle:
    steps: int
    start_lit: bool
    # The name, the counter-clockwise shift and the uses of each switch.
    switches: list[tuple[str, int, int]]

    @staticmethod
    def parse(steps: int, left: str, right: str, start_lit: bool) -> "Puzzle":
        switches = []
        for letter, sign, side in (("l", 1, left), ("r", -1, right)):
            for number, word in enumerate(side.split(), 1):
                step, uses = map(int, word.split("x"))
                switches.append((f"{letter}{number}", sign * step % steps, uses))
        return Puzzle(steps, start_lit, switches)


class Model:
    """One circuit through all steps, with a count for each switch.

    The last step is known and has no press, so its node departs from the start instead.
    """

    def __init__(self, puzzle: Puzzle) -> None:
        self.model = cp_model.CpModel()
        self.last = sum(shift * uses for _, shift, uses in puzzle.switches) % puzzle.steps
        nodes = range(puzzle.start_lit, puzzle.steps)
        self.arcs = []
        for name, shift, uses in puzzle.switches:
            chosen = []
            for node in nodes:
                target = ((0 if node == self.last else node) + shift) % puzzle.steps
                if target in nodes and target != node:
                    chosen.append(self.model.new_bool_var(""))
                    self.arcs.append((node, target, chosen[-1], name))
            self.model.add(sum(chosen) == uses)
        self.model.add_circuit([arc[:3] for arc in self.arcs])
        self.model.add(self.last in nodes)

    def solve(self, seed: int, seconds: float = 1e9) -> dict[str, str]:
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.random_seed = seed
        solver.parameters.max_time_in_seconds = seconds
        status = solver.solve(self.model)
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return {"status": "unsolvable" if status == cp_model.INFEASIBLE else "timeout"}
        taken = {node: (target, name) for node, target, on, name in self.arcs if solver.value(on)}
        node, presses = self.last, []
        for _ in taken:
            node, name = taken[node]
            presses.append(name)
        return {"status": "solved", "solution": " ".join(presses)}


if __name__ == "__main__":
    ring, left, right, start_lit, seed = sys.argv[1:]
    print(
        json.dumps(
            Model(Puzzle.parse(int(ring), left, right, start_lit == "true")).solve(int(seed))
        )
    )
