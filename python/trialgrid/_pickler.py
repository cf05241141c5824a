"""Pickles data, and code that has no plain source: lambdas, closures, what was typed in.

The bytes name a trial, so they must be the same in every session.
"""

from __future__ import annotations

import functools
import io
import sys
import types
from collections.abc import Callable
from typing import Any

import cloudpickle

from ._code import meaning, names_in_texts

# Each worker has its own environment, and its own generators behind `random.gauss` and
# `numpy.random.rand`. A copy of those would escape the seeding of each trial.
PROCESS_GLOBALS = [("random", "_inst"), ("numpy.random.mtrand", "_rand"), ("os", "environ")]


def process_global(value: Any) -> tuple[types.ModuleType, str] | None:
    for module, name in PROCESS_GLOBALS:
        if module in sys.modules and getattr(sys.modules[module], name) is value:
            return sys.modules[module], name
    return None


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`name_of` gives the name under which a function, class or text will exist, if it will."""

    def __init__(
        self, file: io.BytesIO, name_of: Callable[[Any], str | None], classes: list[type]
    ) -> None:
        super().__init__(file, protocol=4)
        self.name_of = name_of
        # Those that any pickle of this module holds.
        self.classes = classes
        self.has_code = False

    def persistent_id(self, value: Any) -> str | None:
        is_text = type(value) in (str, bytes)
        has_name = is_text or (callable(value) and hasattr(value, "__qualname__"))
        return self.name_of(value) if has_name else None

    def reducer_override(self, value: Any) -> Any:
        # A cell's file name and a line's number change from one session or edit to the next.
        if isinstance(value, types.CodeType):
            placeless = value.replace(co_filename="<function>", co_firstlineno=1)
            return self.dispatch_table[types.CodeType](placeless)
        if place := process_global(value):
            return getattr, place
        # It would be pickled by its name in `__main__`, which a worker does not have.
        if isinstance(value, functools._lru_cache_wrapper) and value.__module__ == "__main__":
            settings = value.cache_parameters()
            return (lambda own: functools.lru_cache(**settings)(own)), (value.__wrapped__,)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            self.has_code = True
            return self.with_lasting_id(value, reduced)
        if isinstance(value, types.FunctionType) and isinstance(reduced, tuple):
            self.has_code = True
            self.adjust_function(value, reduced)
        return reduced

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        scope, (_, slots) = function.__globals__, reduced[2]
        for name in sorted(names_in_texts(function.__code__, scope)):
            slots["__globals__"][name] = scope[name]

    def with_lasting_id(self, value: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        """cloudpickle gives a class a random id, by which two pickles come to share it."""
        if value not in self.classes:
            self.classes.append(value)
        make, (*arguments, _, extra), (attributes, slots), *rest = reduced
        attributes.pop("__firstlineno__", None)
        attributes.pop("__slotnames__", None)
        lasting_id = f"trialgrid {self.classes.index(value)}"
        return make, (*arguments, lasting_id, extra), (attributes, slots), *rest


class PathlessPickler(Pickler):
    """Leaves out the path of the script, which cloudpickle adds to each function."""

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        super().adjust_function(function, reduced)
        _, module_names, *_ = reduced[1]
        for name in ("__file__", "__path__"):
            module_names.pop(name, None)


class MeaningPickler(PathlessPickler):
    """Its bytes do not change with comments and docstrings. They cannot be loaded."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            return tuple, (meaning(value),)
        return super().reducer_override(value)

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        super().adjust_function(function, reduced)
        reduced[2][1].pop("__doc__", None)

    def with_lasting_id(self, value: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        for part in (*reduced[1], *reduced[2]):
            if isinstance(part, dict):
                part.pop("__doc__", None)
        return super().with_lasting_id(value, reduced)
