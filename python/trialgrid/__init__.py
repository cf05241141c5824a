"""Seeded sweeps of Python functions and other programs, with sound statistics.

>>> def fit(alpha: float, seed: int) -> float: ...
>>> results = trialgrid.run({
...     "problem": {"kind": "external"},
...     "solver": {"kind": "python", "function": fit, "params": {"alpha": [0.1, 0.5]}},
... })
>>> results.summary

This module only hands its arguments to the `trialgrid` program, and reads the files it writes.
"""

from ._commands import compare, diff, load, run, tune
from ._diff import Diff
from ._program import Error
from ._results import Results
from ._trial import Trial

__all__ = ["Diff", "Error", "Results", "Trial", "compare", "diff", "load", "run", "tune"]
