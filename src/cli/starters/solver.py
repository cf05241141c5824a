"""A solver for trialgrid. Put your own work in the place of this hill climber."""

import random
from typing import Any


def solve(step: float, dimension: int, evaluations: int, trial: Any) -> dict[str, float]:
    """Gets its `params`, and those of seed, instance, evaluations, seconds and trial that it names.

    `random` and NumPy's global generator are seeded for each trial.
    """
    point = [random.uniform(-5, 5) for _ in range(dimension)]
    cost = sum(x * x for x in point)
    trial.report(cost, evaluations=1)
    for count in range(2, evaluations + 1):
        other = [x + random.gauss(0, step) for x in point]
        other_cost = sum(x * x for x in other)
        if other_cost < cost:
            point, cost = other, other_cost
            trial.report(cost, evaluations=count)  # a point of the convergence plot
    return {"cost": cost, "evaluations": evaluations}  # a plain number is the cost
