"""SciPy's differential evolution and pycma on a built-in problem. `trial.evaluate` counts the
evaluations, keeps the trace, and ends the trial at its target or its budget."""

from typing import TYPE_CHECKING

import cma
import numpy as np
from scipy.optimize import differential_evolution

# The study runs without the Python package.
if TYPE_CHECKING:
    from trialgrid import Trial


def evolution(trial: "Trial", seed: int, dimension: int) -> None:
    """With SciPy's defaults, and a new start whenever its population has converged."""
    rng = np.random.default_rng(seed)
    while True:
        differential_evolution(trial.evaluate, [(-5, 5)] * dimension, rng=rng, tol=1e-10)


def pycma(trial: "Trial", seed: int, dimension: int) -> None:
    """With restarts that double the population (IPOP)."""
    rng = np.random.default_rng(seed)
    # pycma would take a seed of 0 from the clock.
    options = {"seed": seed + 1, "verbose": -9}
    cma.fmin2(trial.evaluate, lambda: rng.uniform(-4, 4, dimension), 2, options, restarts=20)
