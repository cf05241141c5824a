"""Pickles the values that a script's function uses and that cannot be written as source: data,
lambdas, closures, and code that was typed at a prompt.

`_module_writer` stores these pickles beside the module that it generates. Their bytes are part of
the trials' ids, so they must be the same in every session, which cloudpickle's are not.
"""

from __future__ import annotations

import functools
import io
import sys
import types
from collections.abc import Callable
from typing import Any

import cloudpickle

from ._bytecode import meaning, names_in_texts

# Each worker has its own environment, and its own generators behind `random.gauss` and
# `numpy.random.rand`. A copy of those would escape the seeding of each trial.
PROCESS_GLOBALS = [("random", "_inst"), ("numpy.random.mtrand", "_rand"), ("os", "environ")]


def process_global(value: Any) -> tuple[types.ModuleType, str] | None:
    """Returns the module and name of `value` if it is one of `PROCESS_GLOBALS`."""
    for module, name in PROCESS_GLOBALS:
        if module in sys.modules and getattr(sys.modules[module], name) is value:
            return sys.modules[module], name
    return None


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A cloudpickle pickler whose bytes are the same in every session.

    `name_of` returns the global under which the generated module defines a function, class or text,
    or None. For such a value only the name is pickled.
    """

    def __init__(
        self, file: io.BytesIO, name_of: Callable[[Any], str | None], classes: list[type]
    ) -> None:
        super().__init__(file, protocol=4)
        self.name_of = name_of
        # The classes in all pickles of one generated module. Their positions give their ids.
        self.classes = classes
        self.has_code = False

    def persistent_id(self, value: Any) -> str | None:
        is_text = type(value) in (str, bytes)
        has_name = is_text or (callable(value) and hasattr(value, "__qualname__"))
        return self.name_of(value) if has_name else None

    def reducer_override(self, value: Any) -> Any:
        # A notebook cell's file name, and line numbers, change between sessions and with edits.
        if isinstance(value, types.CodeType):
            placeless = value.replace(co_filename="<function>", co_firstlineno=1)
            return self.dispatch_table[types.CodeType](placeless)
        if place := process_global(value):
            return getattr, place
        # A cached function would be pickled by its name in `__main__`, which a worker lacks.
        if isinstance(value, functools._lru_cache_wrapper) and value.__module__ == "__main__":
            settings = value.cache_parameters()
            # This lambda is pickled too, so its exact text, the names in it and the names of this
            # method, class and module are part of trials' ids. Do not rename or reformat it.
            return (lambda own: functools.lru_cache(**settings)(own)), (value.__wrapped__,)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            self.has_code = True
            return self.with_stable_id(value, reduced)
        if isinstance(value, types.FunctionType) and isinstance(reduced, tuple):
            self.has_code = True
            self.adjust_function(value, reduced)
        return reduced

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        """Adds the globals that the function names only in strings, which cloudpickle misses."""
        scope, (_, slots) = function.__globals__, reduced[2]
        for name in sorted(names_in_texts(function.__code__, scope)):
            slots["__globals__"][name] = scope[name]

    def with_stable_id(self, value: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        """Replaces the random id that cloudpickle gives a class with a stable one.

        Two pickles with the same id share one class when they are loaded.
        """
        if value not in self.classes:
            self.classes.append(value)
        make, (*arguments, _, extra), (attributes, slots), *rest = reduced
        attributes.pop("__firstlineno__", None)
        attributes.pop("__slotnames__", None)
        stable_id = f"trialgrid {self.classes.index(value)}"
        return make, (*arguments, stable_id, extra), (attributes, slots), *rest


class PathlessPickler(Pickler):
    """Leaves out the path of the script, which cloudpickle adds to each function."""

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        super().adjust_function(function, reduced)
        _, module_names, *_ = reduced[1]
        for name in ("__file__", "__path__"):
            module_names.pop(name, None)


class MeaningPickler(PathlessPickler):
    """Writes bytes that ignore comments and docstrings. They are compared, and never loaded."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            return tuple, (meaning(value),)
        return super().reducer_override(value)

    def adjust_function(self, function: types.FunctionType, reduced: tuple[Any, ...]) -> None:
        super().adjust_function(function, reduced)
        reduced[2][1].pop("__doc__", None)

    def with_stable_id(self, value: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        for part in (*reduced[1], *reduced[2]):
            if isinstance(part, dict):
                part.pop("__doc__", None)
        return super().with_stable_id(value, reduced)
