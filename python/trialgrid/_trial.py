"""The type of a function's `trial` argument, for type checkers and editors.

The object itself is made by the worker process that calls the function, in src/programs/python.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, Protocol, SupportsFloat, SupportsInt


class Trial(Protocol):
    """One run of a function."""

    id: str
    """As in the column `trial` of trials.csv."""
    repetition: int
    seed: int
    slot: int
    """A number from 0 that no other running trial has, from which to derive a port, say."""
    dir: Path
    """An empty folder of the trial's own, which is kept with the results."""
    Stop: type[BaseException]
    """Raised when the trial is over. Catch it only to return the best answer so far."""

    def report(
        self,
        cost: SupportsFloat | None = None,
        evaluations: SupportsInt | None = None,
        **values: object,
    ) -> None:
        """Adds a point to the trace. Each of `values` is a point of a curve with that name.

        `epoch`, `step` or `generation` among them gives the x position of those points. If the
        trial runs out of time, the last `cost` and `solution` are its answer. Raises `Stop` if a
        tuning prunes the trial at this point.
        """

    def prune(self) -> NoReturn:
        """Ends the trial as hopeless, by raising `Stop`. It keeps its curves, and has no result."""

    def evaluate(self, solution: str | Sequence[object]) -> float:
        """The cost of a solution of a built-in problem. This spends one evaluation.

        Raises `Stop` once the problem is solved or the budget is spent, and `ValueError` for an
        invalid solution.
        """
