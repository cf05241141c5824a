"""Seeded sweeps of Python functions and other programs, with sound statistics.

>>> def fit(alpha: float, seed: int) -> float: ...
>>> results = trialgrid.sweep(fit, alpha=[0.1, 0.5])
>>> results.best, results.summary

This package only hands its arguments to the `trialgrid` program, and reads the files it writes.
"""

# The package calls the program, and is not an extension module. One wheel thus serves every version
# of Python, and a sweep never forks a process that holds the user's threads.
#
# Read `_commands` first. It writes a dict as an experiment file (`_toml`), calls the program
# (`_program`), and wraps the outcome (`_results`, `_diff`, `_directory_state`). `_trial` is a type.
# `_one_line` and `_objects` serve `sweep`, and `_view` draws a run while it goes on.
#
# All other modules get a function from a script or a notebook to the workers, the Python processes
# in which the program runs trials. `_functions` leads that work and says how they fit together.

from ._commands import compare, diff, load, run, sweep, tune
from ._diff import Diff
from ._program import Error
from ._results import Results
from ._trial import Trial

__all__ = ["Diff", "Error", "Results", "Trial", "compare", "diff", "load", "run", "sweep", "tune"]
