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

# The generators behind `random.gauss` and `numpy.random.rand`, by module and name.
GLOBAL_GENERATORS = [("random", "_inst"), ("numpy.random.mtrand", "_rand")]


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`name_of` gives the name under which a function or class will already exist, if it will."""

    def __init__(
        self, file: io.BytesIO, name_of: Callable[[Any], str | None], classes: list[type]
    ) -> None:
        super().__init__(file, protocol=4)
        self.name_of = name_of
        # Those that any pickle of this module holds.
        self.classes = classes

    def persistent_id(self, value: Any) -> str | None:
        return self.name_of(value) if callable(value) and hasattr(value, "__qualname__") else None

    def reducer_override(self, value: Any) -> Any:
        # A cell's file name and a line's number change from one session or edit to the next.
        if isinstance(value, types.CodeType):
            placeless = value.replace(co_filename="<function>", co_firstlineno=1)
            return self.dispatch_table[types.CodeType](placeless)
        # A copy would escape the seeding of each trial.
        for module, name in GLOBAL_GENERATORS:
            if module in sys.modules and getattr(sys.modules[module], name) is value:
                return getattr, (sys.modules[module], name)
        # It would be pickled by its name in `__main__`, which a worker does not have.
        if isinstance(value, functools._lru_cache_wrapper) and value.__module__ == "__main__":
            settings = value.cache_parameters()
            return (lambda own: functools.lru_cache(**settings)(own)), (value.__wrapped__,)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return self.with_lasting_id(value, reduced)
        return reduced

    def with_lasting_id(self, value: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        """cloudpickle gives a class a random id, by which two pickles come to share it."""
        if value not in self.classes:
            self.classes.append(value)
        make, (*arguments, _, extra), (attributes, slots), *rest = reduced
        attributes.pop("__firstlineno__", None)
        attributes.pop("__slotnames__", None)
        lasting_id = f"trialgrid {self.classes.index(value)}"
        return make, (*arguments, lasting_id, extra), (attributes, slots), *rest
