"""Finds all that a function can use: the user's modules, the names in them, and libraries.

It goes by names, and so may find more than a call really uses.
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

from ._code import WORD, imports_in, names_in_texts, names_loaded_by, texts_in, with_inner

STANDARD = sysconfig.get_path("stdlib")
INSTALLED = (STANDARD, sysconfig.get_path("purelib"), site.getusersitepackages())
# Code with one of these may read a name that it does not spell.
COMPUTING = {"getattr", "vars", "globals", "eval", "exec", "__dict__", "getmembers", "attrgetter"}
NUMBERS = (int, float, bool)
IMPORTING = {"import_module", "__import__"}
# Objects from these modules belong to one process, and hold nothing that decides a result.
PROCESS_MODULES = {
    *("logging", "loguru", "structlog", "rich", "tqdm", "ipykernel", "IPython"),
    *("_thread", "threading", "multiprocessing", "concurrent", "asyncio"),
    *("weakref", "_weakrefset", "_abc", "cachetools"),
}
# These are from such modules too, but hold data.
SHARED_DATA = ("_local", "Synchronized", "Proxy", "Queue", "Future", "SharedMemory")


def is_own(module: str | None) -> bool:
    """Whether a module is the user's, and neither the script nor an installed one."""
    found = sys.modules.get(module or "")
    if not isinstance(found, types.ModuleType) or found is sys.modules["__main__"]:
        return False
    names = vars(found)
    path = names.get("__file__") or next(iter(names.get("__path__", ())), "")
    is_installed = path.startswith(INSTALLED) or "-packages/" in path
    return path != "" and not is_installed and names.get("__package__") != __package__


def belongs_to_process(value: Any) -> bool:
    """Whether it is a logger, a lock, a pool, a stream for output or the like."""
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
    """An object's `__dict__`, found without running any code of its class."""
    # These make theirs when it is first asked for, and have another pickle from then on.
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
    """The place and the value of each variable of its closure that has a value."""
    for place, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            yield place, cell.cell_contents


def parts_of(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """What an object holds, each with its name. An item of a list has the name of the list."""
    kind = type(value)
    if kind is types.FunctionType:
        code, defaults = value.__code__, value.__defaults__ or ()
        yield from zip(reversed(code.co_varnames[: code.co_argcount]), reversed(defaults))
        yield from (value.__kwdefaults__ or {}).items()
        yield from ((code.co_freevars[place], own) for place, own in cells(value))
        yield from vars(value).items()
        return
    if issubclass(kind, dict):
        for key, own in list(dict.items(value)):
            if type(key) is not str:
                yield from (("", key), (name, own))
            elif type(own) not in NUMBERS:
                yield f"{name}\n{key}", own
        if kind is dict:
            return
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        yield from zip(kind._fields, value)
    elif kind in (list, tuple, set, frozenset):
        is_pair = kind is tuple and len(value) == 2 and type(value[0]) is str
        # A header or an option is often a pair of a name and a value.
        yield from ((name, own) for own in value if type(own) not in NUMBERS)
        yield from [(value[0], value[1])] if is_pair else []
        return
    attributes = fields(value)
    # An object with one attribute only wraps it, as pydantic's `SecretStr` does.
    outer = name if len(attributes) == 1 else ""
    yield from ((f"{outer}\n{key}", own) for key, own in list(attributes.items()))
    for base in kind.__mro__:
        for key, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    yield key, slot.__get__(value)
    yield from (("", own) for own in gc.get_referents(value) if own is not attributes)
    yield "", kind
    # The garbage collector does not know what an array of NumPy holds.
    if kind.__name__ == "ndarray" and value.dtype == object:
        yield from ((name, own) for own in value.flat)


class Reach:
    def __init__(self, function: Any) -> None:
        # The user's modules, and those of them that a worker imports without being told to.
        self.modules: set[str] = set()
        self.imported: set[str] = set()
        # The first part of the name of each installed module.
        self.libraries: set[str] = set()
        # The names that the user's code spells.
        self.words = {"__getattr__"}
        # Each name, or a line for each of several nested names, with a text that stands under it.
        self.texts: list[tuple[str, str | bytes]] = []
        self.seen: dict[int, Any] = {}
        self.waiting = [("", function)]
        self.follow()
        self.imported |= self.modules
        followed: set[tuple[str, str]] = set()
        while fresh := sorted(set(self.names()) - followed):
            followed.update(fresh)
            self.waiting += [(name, vars(sys.modules[module])[name]) for module, name in fresh]
            self.follow()

    def wanted(self) -> set[str] | None:
        """The names in its modules that it can read, or None for all of them."""
        return self.words if self.words.isdisjoint(COMPUTING) else None

    def names(self) -> Iterator[tuple[str, str]]:
        for module in self.modules:
            yield from ((module, name) for name in names_in(module, self.wanted()))

    def reads_docstrings(self) -> bool:
        return not self.words.isdisjoint({"__doc__", "getdoc", "getsource"})

    def follow(self) -> None:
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
                self.waiting += [("", own) for own in (kind, *value.__bases__)]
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
        """Adds the place where a function or class was defined, and says if it is the user's."""
        self.add_module(module)
        if is_own(module):
            self.words.add(value.__qualname__.partition(".")[0])
        return module == "__main__" or is_own(module)

    def add_module(self, module: str | None) -> None:
        if isinstance(module, str) and is_own(module):
            self.modules.add(module)
        elif isinstance(module, str) and module != "__main__":
            self.libraries.add(module.partition(".")[0])

    def add_code(self, code: types.CodeType, scope: dict[str, Any]) -> None:
        for own in with_inner(code):
            # The body of a class stores `__doc__`, which is no sign that anything reads it.
            is_function = own.co_flags & inspect.CO_NEWLOCALS
            self.words.update(name for name in own.co_names if is_function or name != "__doc__")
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
        if any(IMPORTING.intersection(own.co_names) for own in with_inner(code)):
            imported += filter(is_own, texts)
        for module in imported:
            self.add_module(module)
        self.imported.update(filter(is_own, imported))


def names_in(module: str, wanted: set[str] | None) -> list[str]:
    """Those of a module's names that are wanted, without the ones that Python itself sets."""
    return sorted(
        name
        for name in vars(sys.modules[module])
        if name.isidentifier()
        and (not name.startswith("__") or name in ("__getattr__", "__version__"))
        and (wanted is None or name in wanted)
    )
