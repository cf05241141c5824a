"""Describes the data of the user's modules, in a form that two processes can compare.

`_changes` compares a `Snapshot` of the script's process with one of a fresh import, to learn what
the script has changed. A snapshot maps each `Place`, a path from a module to a value, to an
`Entry`. Containers and objects are described part by part, and other values by a digest.
"""

from __future__ import annotations

import abc
import functools
import hashlib
import io
import sys
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

import cloudpickle

from ._bytecode import meaning
from ._dependencies import belongs_to_process, cells, fields, is_user_module, names_in
from ._pickler import process_global

# How to get from a value to one of its parts: "module", "attribute", "field", "item" or "cell",
# with a name, a key or a number. A field is an entry of an object's `__dict__`.
Step = tuple[str, Any]
Place = tuple[Step, ...]

ATOMS = (str, bytes, int, float, bool, type(None))
# A container with more parts, or at a greater depth, is compared as a whole.
MOST_PARTS, DEEPEST = 1_000, 12
# ALIAS is the kind of an entry for an object that is already described at another place. UNKNOWN is
# the content of an entry for a value that cannot be pickled.
ALIAS, UNKNOWN = "alias", "unknown"
# The kind of an entry for a field that its object fills by itself, such as a cached property.
INNER = "inner"


class Entry(NamedTuple):
    """The description of one value, which has either `content` or `parts`, or only a `kind`."""

    kind: str
    # A digest, or for an alias the place where the object was first found.
    content: Any = None
    parts: tuple[Step, ...] | None = None
    is_empty: bool = False


class Plain:
    """A class to compare sizes with: instances that are larger hold data outside `__dict__`."""


def is_named(value: Any) -> bool:
    """Whether `value` is a function or class that a module (not the script) holds by name."""
    if not issubclass(type(value), (type, types.FunctionType)) and "__wrapped__" not in fields(
        value
    ):
        return False
    module = getattr(value, "__module__", None)
    found: Any = sys.modules.get(module or "")
    for name in getattr(value, "__qualname__", "<none>").split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return module != "__main__" and found is value


def home_of(value: Any) -> Place:
    """Returns the place where a function or class was defined."""
    names = value.__qualname__.split(".")
    return (("module", value.__module__), *(("attribute", name) for name in names))


def full_name(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}"


class Digester(cloudpickle.Pickler):  # type: ignore[misc]
    """Hashes a pickle that is the same for equal values in any process, and is never loaded."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        super().__init__(types.SimpleNamespace(write=self.hash.update), protocol=5)

    def persistent_id(self, value: Any) -> bytes | None:
        kind = type(value)
        # Whether two equal strings are one object, and the order of a set, differ by process.
        if kind is str:
            return b"text " + bytes(value, "utf-8", "surrogatepass")
        if kind in (set, frozenset):
            return f"set {sorted(map(digest, value))}".encode()
        return None

    def reducer_override(self, value: Any) -> Any:
        if value is str:
            return NotImplemented
        if issubclass(type(value), types.ModuleType):
            return str, (value.__name__,)
        if issubclass(type(value), type) or is_named(value):
            return str, (full_name(value),)
        if type(value) is types.FunctionType:
            held = (list(cells(value)), value.__defaults__, value.__kwdefaults__)
            return str, (full_name(value),), (meaning(value.__code__), held)
        if process_global(value) or belongs_to_process(value):
            return str, ()
        return NotImplemented


def digest(value: Any) -> str:
    """Returns a digest of `value`, the name of an open file, or `UNKNOWN` if pickling fails."""
    if issubclass(type(value), io.IOBase) and isinstance(getattr(value, "name", None), str):
        return str(value.name)
    digester = Digester()
    try:
        digester.dump(value)
    # An object's own `__reduce__` may raise anything.
    except Exception:
        return UNKNOWN
    return digester.hash.hexdigest()


def keeps_all_in_fields(kind: type) -> bool:
    """Whether the whole state of this class's instances is in their `__dict__`."""
    hooks = ("__reduce__", "__reduce_ex__", "__getstate__")
    return kind is types.SimpleNamespace or (
        kind.__dictoffset__ != 0
        and kind.__basicsize__ <= Plain.__basicsize__
        and kind.__itemsize__ == 0
        and not any(vars(base).get("__slots__") for base in kind.__mro__)
        and all(getattr(kind, hook, None) is getattr(object, hook, None) for hook in hooks)
    )


def attributes_of(kind: type) -> dict[Step, Any]:
    """Returns a class's attributes, without those that Python or a metaclass keeps for itself."""
    hidden = "__" if type(kind) in (type, abc.ABCMeta) else "_"
    return {
        ("attribute", name): attribute
        for name, attribute in vars(kind).items()
        if name.isidentifier()
        and (not name.startswith(hidden) or type(attribute) is types.FunctionType)
    }


def split_into_parts(value: Any) -> dict[Step, Any] | None:
    """Returns the parts that can be changed one by one, or None if `value` must be taken whole."""
    kind = type(value)
    if issubclass(kind, type):
        return attributes_of(value) if is_user_module(value.__module__) else None
    held: dict[Step, Any] = {("field", name): part for name, part in fields(value).items()}
    if kind is types.FunctionType:
        held |= {("cell", place): part for place, part in cells(value)}
        names = ("__defaults__", "__kwdefaults__")
        return held | {("attribute", name): getattr(value, name) for name in names}
    if issubclass(kind, dict):
        if len(value) > MOST_PARTS or any(type(key) not in (str, int) for key in value):
            return None
        return held | {("item", key): part for key, part in value.items()}
    if kind in (list, tuple):
        is_flat = len(value) > MOST_PARTS or all(type(part) in ATOMS for part in value)
        return None if is_flat else {("item", place): part for place, part in enumerate(value)}
    return held if keeps_all_in_fields(kind) or is_named(value) else None


def inner_fields(value: Any) -> set[Step]:
    """Finds the fields that an object fills by itself as it is used.

    They are its cached properties, and the objects within a library's connection or client.
    """
    kind, held = type(value), fields(value)
    names = {
        name
        for name in held
        if any(isinstance(vars(base).get(name), functools.cached_property) for base in kind.__mro__)
    }
    is_library = kind.__module__ not in ("builtins", "types", "argparse", "functools", "__main__")
    if held and is_library and not is_user_module(kind.__module__) and digest(value) == UNKNOWN:
        names.update(name for name in held if type(held[name]) not in (*ATOMS, dict, list, tuple))
    return {("field", name) for name in names}


class Snapshot:
    """The description of `modules`. `wanted` holds the names to describe, or is None for all."""

    def __init__(self, modules: Iterable[str], wanted: set[str] | None) -> None:
        self.entries: dict[Place, Entry] = {}
        self.values: dict[Place, Any] = {}
        # The place at which each mutable object was first found, by its id.
        self.first_places: dict[int, Place] = {}
        for module in sorted(modules):
            names = vars(sys.modules[module])
            parts = {("attribute", name): names[name] for name in names_in(module, wanted)}
            self.add_parts((("module", module),), "module", parts, set())

    def add_parts(self, place: Place, kind: str, parts: dict[Step, Any], inner: set[Step]) -> None:
        """Describes a value by its parts. Of the parts in `inner`, only the presence is noted."""
        self.entries[place] = Entry(kind, parts=tuple(parts), is_empty=not parts)
        for step, part in parts.items():
            if step in inner:
                self.values[(*place, step)], self.entries[(*place, step)] = part, Entry(INNER)
            else:
                self.add((*place, step), part)

    def add(self, place: Place, value: Any) -> None:
        """Describes the value at `place`, and all that it holds."""
        self.values[place] = value
        kind = full_name(type(value))
        if belongs_to_process(value) or process_global(value):
            self.entries[place] = Entry("process")
            return
        # A function or class is described where it was defined, and only named elsewhere.
        is_at_home = is_named(value) and home_of(value) == place
        is_module = issubclass(type(value), types.ModuleType)
        if type(value) in ATOMS or is_module or (is_named(value) and not is_at_home):
            self.entries[place] = Entry(kind, digest(value), is_empty=value is None)
            return
        # Only for what can be changed in place does it matter that two names share it.
        hashing: object = type(value).__hash__
        if hashing is None or hashing is object.__hash__:
            first = self.first_places.setdefault(id(value), place)
            if first != place:
                self.entries[place] = Entry(ALIAS, first)
                return
        parts = split_into_parts(value) if len(place) < DEEPEST else None
        if parts is None:
            self.entries[place] = Entry(kind, digest(value))
            return
        if type(value) is types.FunctionType:
            # The code under a name comes from the file, which the program tracks.
            code = value.__code__.co_name if is_at_home else digest(meaning(value.__code__))
            kind = f"function {value.__globals__.get('__name__')} {code}"
        elif issubclass(type(value), type):
            kind = f"class {full_name(value)}"
        elif type(value) in (list, tuple):
            kind = f"{kind} of {len(value)}"
        self.add_parts(place, kind, parts, inner_fields(value))
