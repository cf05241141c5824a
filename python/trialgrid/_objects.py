"""Values of parameters that TOML cannot hold, such as `None`, a tuple or an estimator.

Such a value is written as `{ "$object" = "file.py:name", label = "SVC(C=2)" }`. The worker imports
it, and the results show its label. Each value has a module of its own, so adding one to a list
reruns no trial of the others.
"""

from __future__ import annotations

import enum
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

LONGEST_LABEL = 60


@dataclass
class AsItIs:
    """Marks a value that the function is to get with its very type."""

    value: Any


def is_plain(value: Any) -> bool:
    """Whether a function gets an equal value of the same type back from TOML."""
    if type(value) is list:
        return all(map(is_plain, value))
    if type(value) is dict:
        is_range = "from" in value and "to" in value
        are_plain = (type(key) is str and is_plain(item) for key, item in value.items())
        return not is_range and all(are_plain)
    if type(value) is int:
        return abs(value) < 1 << 63
    return type(value) in (bool, str) or (type(value) is float and math.isfinite(value))


def can_be_written(value: Any) -> bool:
    """Whether TOML has a value like this one: a list for a tuple, say, or text for a path."""
    if isinstance(value, Mapping):
        return all(map(can_be_written, value.values()))
    if isinstance(value, (list, tuple)):
        return all(map(can_be_written, value))
    return isinstance(value, (int, float, str, range, os.PathLike)) or hasattr(value, "tolist")


def label_of(value: Any) -> str:
    """Returns a short text for `value` that is the same in every run."""
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(getattr(value, "__name__", None), str):
        return str(value.__name__).strip("<>")
    if getattr(value, "ndim", 0) and hasattr(value, "shape"):
        return f"{type(value).__name__} {'x'.join(map(str, value.shape))}"
    if re.fullmatch(r"<[\w.<>]+ object at 0x[0-9a-f]+>", repr(value)):
        return type(value).__name__
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)
    text = " ".join(re.sub(r" at 0x[0-9a-f]+", "", repr(value)).split())
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
