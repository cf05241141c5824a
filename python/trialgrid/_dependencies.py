"""Finds all that a function can use: the user's modules, the names in them, and libraries.

`_functions` needs this to decide which state a worker process must be given. The search walks the
objects that the function refers to, and follows each name of a user's module that appears anywhere
in the code that it meets. It may therefore find more than a call really uses.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib.util
import inspect
import io
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

from ._bytecode import WORD, imports_in, names_in_texts, names_loaded_by, texts_in, with_inner

STANDARD = sysconfig.get_path("stdlib")
INSTALLED = (STANDARD, sysconfig.get_path("purelib"), site.getusersitepackages())
# Code that uses one of these may read a name that does not appear in it.
DYNAMIC_LOOKUPS = {
    "getattr",
    "vars",
    "globals",
    "eval",
    "exec",
    "__dict__",
    "getmembers",
    "attrgetter",
}
NUMBERS = (int, float, bool)
IMPORTING = {"import_module", "__import__"}
# Objects from these modules belong to one process, and hold nothing that decides a result.
PROCESS_MODULES = {
    *("logging", "loguru", "structlog", "rich", "tqdm", "ipykernel", "IPython"),
    *("_thread", "threading", "multiprocessing", "concurrent", "asyncio"),
    *("weakref", "_weakrefset", "_abc", "cachetools"),
}
# Classes with one of these in their name are from such modules too, but do hold data.
SHARED_DATA = ("_local", "Synchronized", "Proxy", "Queue", "Future", "SharedMemory")


def is_user_module(module: str | None) -> bool:
    """Whether a module is the user's, and neither the script nor an installed one."""
    found = sys.modules.get(module or "")
    if not isinstance(found, types.ModuleType) or found is sys.modules["__main__"]:
        return False
    names = vars(found)
    path = names.get("__file__") or next(iter(names.get("__path__", ())), "")
    is_installed = path.startswith(INSTALLED) or "-packages/" in path
    return path != "" and not is_installed and names.get("__package__") != __package__


def belongs_to_process(value: Any) -> bool:
    """Whether `value` is a logger, a lock, a pool, an output stream or the like."""
    if issubclass(type(value), io.IOBase):
        with contextlib.suppress(ValueError):
            return not value.readable()
    return is_process_type(type(value))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=1024)
def is_process_type(kind: type) -> bool:
    return any(
        str(base.__module__).partition(".")[0] in PROCESS_MODULES for base in kind.__mro__
    ) and not any(word in base.__name__ for base in kind.__mro__ for word in SHARED_DATA)


def fields(value: Any) -> dict[Any, Any]:
    """Returns an object's `__dict__`, without running any code of its class."""
    # Partials and exceptions create their `__dict__` on first access, which changes their pickle.
    if issubclass(type(value), functools.partial):
        state: Any = functools.partial.__reduce__(value)[2]
        return state[3] or {}
    if issubclass(type(value), BaseException) and len(BaseException.__reduce__(value)) < 3:
        return {}
    try:
        found = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return found if isinstance(found, dict) else {}


def cells(function: types.FunctionType) -> Iterator[tuple[int, Any]]:
    """Yields the position and the value of each closure variable that has a value."""
    for place, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            yield place, cell.cell_contents


def parts_of(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yields the objects that `value` holds, each with its name. `value` itself is called `name`.

    An item of a list has the name of the list. Nested names are joined by line breaks. The names
    serve to recognise secrets, as in `{"password": ...}`.
    """
    kind = type(value)
    if kind is types.FunctionType:
        code, defaults = value.__code__, value.__defaults__ or ()
        yield from zip(reversed(code.co_varnames[: code.co_argcount]), reversed(defaults))
        yield from (value.__kwdefaults__ or {}).items()
        yield from ((code.co_freevars[place], content) for place, content in cells(value))
        yield from vars(value).items()
        return
    if issubclass(kind, dict):
        for key, item in list(dict.items(value)):
            if type(key) is not str:
                yield from (("", key), (name, item))
            elif type(item) not in NUMBERS:
                yield f"{name}\n{key}", item
        if kind is dict:
            return
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        yield from zip(kind._fields, value)
    elif kind in (list, tuple, set, frozenset):
        is_pair = kind is tuple and len(value) == 2 and type(value[0]) is str
        # A header or an option is often a pair of a name and a value.
        yield from ((name, item) for item in value if type(item) not in NUMBERS)
        yield from [(value[0], value[1])] if is_pair else []
        return
    attributes = fields(value)
    # An object with one attribute only wraps it, as pydantic's `SecretStr` does.
    outer = name if len(attributes) == 1 else ""
    yield from ((f"{outer}\n{key}", attribute) for key, attribute in list(attributes.items()))
    for base in kind.__mro__:
        for key, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    yield key, slot.__get__(value)
    yield from (
        ("", referent) for referent in gc.get_referents(value) if referent is not attributes
    )
    yield "", kind
    # The garbage collector does not know what an array of NumPy holds.
    if kind.__name__ == "ndarray" and value.dtype == object:
        yield from ((name, item) for item in value.flat)


class Dependencies:
    """All that `function` can use. The constructor does the whole search."""

    def __init__(self, function: Any) -> None:
        # The user's modules, and those of them that a worker imports without being told to.
        self.modules: set[str] = set()
        self.imported: set[str] = set()
        # The first part of the name of each installed module.
        self.libraries: set[str] = set()
        # The names that appear in the user's code, and the words in its strings.
        self.words = {"__getattr__"}
        # Each string that was found, after the names that it stands under (one on each line).
        self.texts: list[tuple[str, str | bytes]] = []
        self.seen: dict[int, Any] = {}
        self.waiting = [("", function)]
        self.follow()
        self.imported |= self.modules
        # New code can name further globals of the modules, so repeat until none is new.
        followed: set[tuple[str, str]] = set()
        while new := sorted(set(self.names()) - followed):
            followed.update(new)
            self.waiting += [(name, vars(sys.modules[module])[name]) for module, name in new]
            self.follow()

    def wanted(self) -> set[str] | None:
        """Returns the names that the function can read in the user's modules, or None for all."""
        return self.words if self.words.isdisjoint(DYNAMIC_LOOKUPS) else None

    def names(self) -> Iterator[tuple[str, str]]:
        """Yields each module of the user's with each name in it that the function can read."""
        for module in self.modules:
            yield from ((module, name) for name in names_in(module, self.wanted()))

    def reads_docstrings(self) -> bool:
        return not self.words.isdisjoint({"__doc__", "getdoc", "getsource"})

    def follow(self) -> None:
        """Visits the objects in `waiting`, and all that they lead to."""
        while self.waiting:
            name, value = self.waiting.pop()
            kind = type(value)
            if kind in (str, bytes):
                if name:
                    self.texts.append((name, value))
            elif kind is not types.FrameType and id(value) not in self.seen:
                self.seen[id(value)] = value
                self.visit(name, value)

    def visit(self, name: str, value: Any) -> None:
        """Notes the module that `value` comes from, and queues the objects that it holds."""
        kind = type(value)
        if kind in (dict, list, tuple):
            # The globals of a module are followed by name only.
            if kind is not dict or "__builtins__" not in value:
                self.waiting += parts_of(value, name)
        elif issubclass(kind, types.ModuleType):
            self.add_module(vars(value).get("__name__"))
        elif issubclass(kind, type):
            if self.add_home(value, value.__module__):
                self.waiting += [pair for pair in vars(value).items() if pair[0] != "__doc__"]
                self.waiting += [("", related) for related in (kind, *value.__bases__)]
        elif kind is types.FunctionType:
            if self.add_home(value, value.__globals__.get("__name__")):
                self.add_code(value.__code__, value.__globals__)
            self.add_home(value, value.__module__)
            self.waiting += parts_of(value, name)
        elif kind is types.BuiltinFunctionType:
            self.add_module(value.__module__)
            self.waiting.append(("", value.__self__))
        elif not belongs_to_process(value):
            self.waiting += parts_of(value, name)

    def add_home(self, value: Any, module: str | None) -> bool:
        """Adds the module that defined a function or class. Returns whether it is the user's."""
        self.add_module(module)
        if is_user_module(module):
            self.words.add(value.__qualname__.partition(".")[0])
        return module == "__main__" or is_user_module(module)

    def add_module(self, module: str | None) -> None:
        if isinstance(module, str) and is_user_module(module):
            self.modules.add(module)
        elif isinstance(module, str) and module != "__main__":
            self.libraries.add(module.partition(".")[0])

    def add_code(self, code: types.CodeType, scope: dict[str, Any]) -> None:
        """Adds the names, globals and imports that a function with the globals `scope` uses."""
        for block in with_inner(code):
            # The body of a class stores `__doc__`, which is no sign that anything reads it.
            is_function = block.co_flags & inspect.CO_NEWLOCALS
            self.words.update(name for name in block.co_names if is_function or name != "__doc__")
        texts = texts_in(code)
        self.words.update(word for text in texts for word in re.findall(WORD, text))
        if scope.get("__name__") == "__main__":
            names = sorted(names_loaded_by(code) | names_in_texts(code, scope))
            self.waiting += [(name, scope[name]) for name in names if name in scope]
        imported = []
        for module, members in imports_in(code):
            with contextlib.suppress(ImportError, ValueError):
                module = importlib.util.resolve_name(module, scope.get("__package__"))
                imported += [module, module.partition(".")[0]]
                imported += [f"{module}.{member}" for member in members]
        if any(IMPORTING.intersection(block.co_names) for block in with_inner(code)):
            imported += filter(is_user_module, texts)
        for module in imported:
            self.add_module(module)
        self.imported.update(filter(is_user_module, imported))


def names_in(module: str, wanted: set[str] | None) -> list[str]:
    """Lists the names of a module that are in `wanted`, without those that Python itself sets."""
    return sorted(
        name
        for name in vars(sys.modules[module])
        if name.isidentifier()
        and (not name.startswith("__") or name in ("__getattr__", "__version__"))
        and (wanted is None or name in wanted)
    )
