"""Builds the experiment for `sweep(fit, lr=[0.1, 0.01])`, and for `tune` with a function."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, KeysView, Mapping, ValuesView
from numbers import Integral
from typing import Any

from ._objects import AsItIs, is_plain
from ._program import Error

# The keywords that are flags of the program, and those that are keys at the top of the experiment.
FLAGS = {
    "threads",
    "set",
    "fresh",
    "retry_failed",
    "keep",
    "until_decided",
    "paper",
    "label_prefix",
    "metric_name",
    "table_columns",
    "quiet",
    "method",
    "dask",
}
KEYS = {"trials", "seed"}
SOLVER_KEYS = {"deterministic", "resources", "retries", "rate"}
ANALYSIS_KEYS = {"maximize", "minimize", "metrics"}


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return re.sub(r"\W", "", name) or "function"


def experiment_of(
    function: Callable[..., Any], keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the experiment and the flags. A keyword that the function names is its parameter."""
    arguments = set(inspect.signature(function).parameters) - {"seed"}
    experiment: dict[str, Any] = {}
    solver = {"name": name_of(function), "kind": "python", "function": function}
    flags, params = {}, {}
    for name, value in keywords.items():
        if name in arguments or name not in {*FLAGS, *KEYS, *ANALYSIS_KEYS, *SOLVER_KEYS}:
            params[name] = axis_of(value)
        elif name in FLAGS:
            flags[name] = value
        elif name == "seed" and not isinstance(value, Integral):
            raise Error("`seed` is one number, from which each trial gets its own; use `trials=N`")
        elif name in KEYS:
            experiment[name] = value
        elif name in SOLVER_KEYS:
            solver[name] = value
        elif value:
            metrics = ["cost"] if value is True else [value] if isinstance(value, str) else value
            # The direction of the cost is the problem's.
            if "cost" in metrics and name == "maximize":
                experiment["problem"] = [{"kind": "external", "maximize": True}]
            if others := [metric for metric in metrics if metric != "cost" or name == "metrics"]:
                experiment.setdefault("analysis", {})[name] = others
    return {**experiment, "solver": [{**solver, "params": params or None}]}, flags


def axis_of(given: Any) -> Any:
    """Converts the values to try, or the one value, of a parameter."""
    if isinstance(given, Mapping) and "from" in given and "to" in given:
        return given
    is_vector = getattr(given, "ndim", None) == 1 and hasattr(given, "tolist")
    if is_vector or isinstance(given, (list, tuple, range, Iterator, KeysView, ValuesView)):
        return [exact(value) for value in (given.tolist() if is_vector else given)]
    # A lone dict would be taken for a range.
    return AsItIs(given) if isinstance(given, dict) else exact(given)


def exact(value: Any) -> Any:
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()
    return value if is_plain(value) else AsItIs(value)
