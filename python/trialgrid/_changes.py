"""What a script has changed in the user's modules, found by comparing them with a fresh import."""

from __future__ import annotations

import functools
import os
import struct
import sys
import types
from pathlib import Path
from typing import Any, NamedTuple

from . import _settings
from ._fresh import Fresh, fresh_import, in_order
from ._program import Error
from ._reach import Reach
from ._snapshot import ALIAS, INNER, UNKNOWN, Entry, Place, Snapshot, home_of, is_named
from ._writes import Writes, written_by

# The spec of each module at an earlier call, with the time and size that its file had then.
FIRST_SEEN: dict[str, tuple[object, tuple[int, int]]] = {}


class Change(NamedTuple):
    place: Place
    value: Any = None
    is_deletion: bool = False
    # Another place that holds the same object.
    twin: Place | None = None


def shown(place: Place) -> str:
    """As the user would write it."""
    forms = {"module": "{}", "item": "[{!r}]", "cell": ".__closure__[{}]"}
    return "".join(forms.get(form, ".{}").format(key) for form, key in place)


def is_edited(module: str) -> bool:
    """Whether its file has changed since this process imported it, as far as can be told."""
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
    """All that a worker must do after its imports, for a function to find what it finds here."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.fresh = fresh_import(reach) if reach.modules else Fresh({}, {}, [], False)
        self.here = Snapshot(reach.modules, reach.wanted())
        self.edited = [module for module in self.fresh.loaded if is_edited(module)]
        self.data: list[Change] = []
        for module in sorted(reach.modules):
            self.compare((("module", module),))
        self.settings = _settings.changed(self.fresh.settings, reach.libraries)
        # Each module is imported before any is changed, as an import may copy another's value.
        self.imports = in_order(reach.modules) if self.data or self.fresh.needs_imports else []

    @functools.cached_property
    def later(self) -> dict[Place, Entry]:
        try:
            return fresh_import(self.reach, is_later=True).entries
        # A module may refuse the other clock, and then one more ordinary import has to do.
        except Error:
            return fresh_import(self.reach).entries

    @functools.cached_property
    def writes(self) -> Writes:
        return Writes(self.fresh.loaded)

    def shared(self) -> dict[int, Place]:
        """The modules' objects that the script writes to by a name of its own, by their ids.

        After `from config import OPTIONS`, the module must see what a trial stores in `OPTIONS`.
        """
        scope, places = vars(sys.modules["__main__"]), self.here.first_places
        names = [name for name in scope if id(scope[name]) in places]
        written = set(written_by(self.writes.script)) if names else set()
        found = {id(scope[name]): places[id(scope[name])] for name in names if name in written}
        return {key: own for key, own in found.items() if self.writes.is_read_by_module(own[1][1])}

    def compare(self, place: Place) -> None:
        own, fresh = self.here.entries.get(place), self.fresh.entries.get(place)
        if (own or fresh) == Entry(INNER):
            if self.is_written(place):
                self.add(place)
        elif own is None or fresh is None:
            if not self.is_set_by_import(place, own):
                self.add(place)
        elif own.kind == ALIAS and own == fresh:
            if self.is_replaced(own.content):
                self.add(place)
        elif own == fresh and own.parts is None:
            if own.content == UNKNOWN and self.is_written(place):
                self.add(place)
        elif own != fresh and self.is_harmless(place, own, fresh):
            return
        elif own.parts is None or fresh.parts is None or own.kind != fresh.kind:
            self.add(place)
        else:
            self.compare_parts(place, own.parts, fresh.parts)

    def compare_parts(self, place: Place, own: Place, fresh: Place) -> None:
        start = len(self.data)
        for step in dict.fromkeys((*own, *fresh)):
            self.compare((*place, step))
        # An item of a tuple cannot be assigned, and neither can the order of a dict.
        is_fixed = type(self.here.values.get(place)) is tuple and any(
            change.place[:-1] == place for change in self.data[start:]
        )
        keys = dict.fromkeys(step for step in own if step[0] == "item")
        order = dict.fromkeys(step for step in (*fresh, *own) if step in keys)
        if is_fixed or list(order) != list(keys):
            del self.data[start:]
            self.add(place)

    def is_set_by_import(self, place: Place, own: Entry | None) -> bool:
        """Whether it is a submodule or a logger, which one process may have and another not."""
        entry = own or self.fresh.entries[place]
        if entry.kind == "process":
            return place[-1][0] != "item"
        value = self.here.values.get(place)
        is_module = isinstance(value, types.ModuleType) and value.__name__ == shown(place)
        return is_module or (own is None and entry.kind == "builtins.module")

    def is_harmless(self, place: Place, own: Entry, fresh: Entry) -> bool:
        """Whether it is a cache, or differs only because each import gives another value."""
        form, name = place[-1]
        if form == "module":
            return False
        is_lazy = fresh.is_empty and (fresh.parts is None or "dict" in fresh.kind.lower())
        if is_lazy and form in ("attribute", "field") and self.writes.is_cache(name):
            return True
        varies = own.kind == fresh.kind and self.later.get(place, fresh) != fresh
        return varies and not self.is_written(place)

    def is_written(self, place: Place) -> bool:
        return place[-1][1] in self.writes.so_far

    def is_replaced(self, place: Place) -> bool:
        return any(place[: len(own.place)] == own.place for own in self.data)

    def add(self, place: Place) -> None:
        if self.edited and not any(key in self.writes.so_far for _, key in place[1:]):
            module = self.edited[0]
            raise Error(
                f"the module `{module}` was edited after its import, and `{shown(place)}` is no "
                f"longer what its file gives; call `importlib.reload({module})`, or restart Python"
            )
        own, value = self.here.entries.get(place), self.here.values.get(place)
        if own is None:
            self.data.append(Change(place, is_deletion=True))
        elif is_named(value) and home_of(value) == place:
            raise Error(
                f"`{shown(place)}` was replaced by something of the same name, which cannot be "
                "sent to a worker; replace it inside the function, or in its module"
            )
        elif own.kind == ALIAS and (
            own.content in self.fresh.entries or self.is_replaced(own.content)
        ):
            self.data.append(Change(place, value, twin=own.content))
        else:
            self.data.append(Change(place, value))
