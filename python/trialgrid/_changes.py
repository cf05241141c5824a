"""Finds what a script has changed in the user's modules, as with `config.RATE = 0.5`.

A worker (a process that runs trials) imports those modules from disk, and would miss such changes.
So `_functions` has a snapshot of this process compared with a snapshot of a fresh import, and
writes each difference into the module that it generates for the workers.

A `Place` is a path from a module to a value, and an `Entry` is a snapshot's description of the
value there. In this file, `here` is the entry in this process and `fresh` the entry after a fresh
import.
"""

from __future__ import annotations

import functools
import os
import struct
import sys
import types
from pathlib import Path
from typing import Any, NamedTuple

from . import _library_settings
from ._dependencies import Dependencies
from ._fresh_import import FreshImport, fresh_import, in_order
from ._program import Error
from ._snapshot import ALIAS, INNER, UNKNOWN, Entry, Place, Snapshot, home_of, is_named
from ._writes import Writes, written_by

# The spec of each module at an earlier call, with the time and size that its file had then.
FIRST_SEEN: dict[str, tuple[object, tuple[int, int]]] = {}


class Change(NamedTuple):
    """An assignment or a deletion that a worker must repeat."""

    place: Place
    value: Any = None
    is_deletion: bool = False
    # Another place that holds the same object, and from which the worker is to take it.
    alias_of: Place | None = None


def shown(place: Place) -> str:
    """Formats a place as the user would write it, such as `config.OPTIONS['rate']`."""
    forms = {"module": "{}", "item": "[{!r}]", "cell": ".__closure__[{}]"}
    return "".join(forms.get(form, ".{}").format(key) for form, key in place)


def is_edited(module: str) -> bool:
    """Whether a module's file has changed since this process imported it, as far as can be told."""
    names = vars(sys.modules[module]) if module in sys.modules else {}
    try:
        status = os.stat(names.get("__file__") or "")
    except OSError:
        return False
    now = (status.st_mtime_ns, status.st_size)
    spec, earlier = FIRST_SEEN.get(module, (None, now))
    if spec is not names.get("__spec__"):
        FIRST_SEEN[module] = (names.get("__spec__"), now)
    elif earlier != now:
        return True
    # The cache of bytecode records the file that was last imported.
    try:
        flags, *recorded = struct.unpack("<4x3I", Path(names["__cached__"]).read_bytes()[:16])
    except (OSError, KeyError, TypeError, struct.error):
        return False
    is_kept = flags == 0 and not sys.dont_write_bytecode
    is_writable = os.access(os.path.dirname(names["__cached__"]), os.W_OK)
    return is_kept and is_writable and recorded != [int(status.st_mtime), status.st_size]


class Changes:
    """What a worker must do so that a function finds the same state there as in this process.

    It must import the modules in `imports`, run the statements in `settings`, and then repeat the
    changes in `data`.
    """

    def __init__(self, dependencies: Dependencies) -> None:
        self.dependencies = dependencies
        self.fresh = (
            fresh_import(dependencies) if dependencies.modules else FreshImport({}, {}, [], False)
        )
        self.here = Snapshot(dependencies.modules, dependencies.wanted())
        self.edited = [module for module in self.fresh.loaded if is_edited(module)]
        self.data: list[Change] = []
        for module in sorted(dependencies.modules):
            self.compare((("module", module),))
        self.settings = _library_settings.changed(self.fresh.settings, dependencies.libraries)
        # Each module is imported before any is changed, as an import may copy another's value.
        self.imports = (
            in_order(dependencies.modules) if self.data or self.fresh.needs_imports else []
        )

    @functools.cached_property
    def later(self) -> dict[Place, Entry]:
        """A second fresh import, with a later clock. It shows which values vary by themselves."""
        try:
            return fresh_import(self.dependencies, is_later=True).entries
        # A module may refuse the other clock, and then one more ordinary import has to do.
        except Error:
            return fresh_import(self.dependencies).entries

    @functools.cached_property
    def writes(self) -> Writes:
        return Writes(self.fresh.loaded)

    def shared(self) -> dict[int, Place]:
        """Finds the modules' objects that the script writes to through one of its globals.

        Returns their places by their ids. They must not be copied: after `from config import
        OPTIONS`, the module must see what a trial stores in `OPTIONS`.
        """
        scope, places = vars(sys.modules["__main__"]), self.here.first_places
        names = [name for name in scope if id(scope[name]) in places]
        written = set(written_by(self.writes.script)) if names else set()
        found = {id(scope[name]): places[id(scope[name])] for name in names if name in written}
        return {
            key: place for key, place in found.items() if self.writes.is_read_by_module(place[1][1])
        }

    def compare(self, place: Place) -> None:
        """Adds the changes at `place` and below it to `data`."""
        here, fresh = self.here.entries.get(place), self.fresh.entries.get(place)
        # Where the entries cannot show whether a value has changed, the script's source decides.
        if (here or fresh) == Entry(INNER):
            if self.is_written(place):
                self.add(place)
        elif here is None or fresh is None:
            if not self.is_set_by_import(place, here):
                self.add(place)
        elif here.kind == ALIAS and here == fresh:
            if self.is_replaced(here.content):
                self.add(place)
        elif here == fresh and here.parts is None:
            if here.content == UNKNOWN and self.is_written(place):
                self.add(place)
        elif here != fresh and self.is_harmless(place, here, fresh):
            return
        elif here.parts is None or fresh.parts is None or here.kind != fresh.kind:
            self.add(place)
        else:
            self.compare_parts(place, here.parts, fresh.parts)

    def compare_parts(self, place: Place, here: Place, fresh: Place) -> None:
        """Compares a container or an object part by part. `here` and `fresh` list its parts."""
        start = len(self.data)
        for step in dict.fromkeys((*here, *fresh)):
            self.compare((*place, step))
        # No assignment to an item can change a tuple or a dict's order, so it is replaced whole.
        is_fixed = type(self.here.values.get(place)) is tuple and any(
            change.place[:-1] == place for change in self.data[start:]
        )
        keys = dict.fromkeys(step for step in here if step[0] == "item")
        order = dict.fromkeys(step for step in (*fresh, *here) if step in keys)
        if is_fixed or list(order) != list(keys):
            del self.data[start:]
            self.add(place)

    def is_set_by_import(self, place: Place, here: Entry | None) -> bool:
        """Whether `place` holds a submodule or a logger, which only one process may have made."""
        entry = here or self.fresh.entries[place]
        if entry.kind == "process":
            return place[-1][0] != "item"
        value = self.here.values.get(place)
        is_module = isinstance(value, types.ModuleType) and value.__name__ == shown(place)
        return is_module or (here is None and entry.kind == "builtins.module")

    def is_harmless(self, place: Place, here: Entry, fresh: Entry) -> bool:
        """Whether a difference is only a filled cache, or a value that differs with each import."""
        form, name = place[-1]
        if form == "module":
            return False
        is_lazy = fresh.is_empty and (fresh.parts is None or "dict" in fresh.kind.lower())
        if is_lazy and form in ("attribute", "field") and self.writes.is_cache(name):
            return True
        varies = here.kind == fresh.kind and self.later.get(place, fresh) != fresh
        return varies and not self.is_written(place)

    def is_written(self, place: Place) -> bool:
        """Whether the script's source suggests that it has written to `place`."""
        return place[-1][1] in self.writes.written_names

    def is_replaced(self, place: Place) -> bool:
        """Whether a change in `data` already assigns `place`, or something that contains it."""
        return any(place[: len(change.place)] == change.place for change in self.data)

    def add(self, place: Place) -> None:
        """Records the value at `place` as a change. Raises `Error` if no worker can repeat it."""
        if self.edited and not any(key in self.writes.written_names for _, key in place[1:]):
            module = self.edited[0]
            raise Error(
                f"the module `{module}` was edited after its import, and `{shown(place)}` is no "
                f"longer what its file gives; call `importlib.reload({module})`, or restart Python"
            )
        here, value = self.here.entries.get(place), self.here.values.get(place)
        if here is None:
            self.data.append(Change(place, is_deletion=True))
        elif is_named(value) and home_of(value) == place:
            raise Error(
                f"`{shown(place)}` was replaced by something of the same name, which cannot be "
                "sent to a worker; replace it inside the function, or in its module"
            )
        elif here.kind == ALIAS and (
            here.content in self.fresh.entries or self.is_replaced(here.content)
        ):
            self.data.append(Change(place, value, alias_of=here.content))
        else:
            self.data.append(Change(place, value))
