"""Imports the user's modules in a new process, to learn what a worker would find in them."""

from __future__ import annotations

import builtins
import datetime
import importlib
import os
import pickle
import subprocess
import sys
import time
import traceback
import types
from typing import Any, NamedTuple

from . import _settings
from ._program import Error
from ._reach import Reach, is_own
from ._snapshot import Entry, Place, Snapshot

START = """
import pickle, sys
sys.path[:], request = pickle.load(sys.stdin.buffer)
from trialgrid._fresh import answer
answer(*request)
"""
# Python itself may print something before the answer, as from a `sitecustomize` module.
MARK = b"trialgrid answer\n"
# With this many seconds added, a time differs in its year, month, day, hour, minute and second.
LATER = ((400 * 24 + 1) * 60 + 7) * 60 + 31


class Fresh(NamedTuple):
    entries: dict[Place, Entry]
    settings: dict[str, _settings.Setting]
    # All of the user's modules that were loaded.
    loaded: list[str]
    # Whether the function needs a module that nothing it uses imports, as for a registry's entry.
    needs_imports: bool


def in_order(modules: set[str]) -> list[str]:
    """In the order in which the script has imported them."""
    return [name for name in list(sys.modules) if name in modules]


def fresh_import(reach: Reach, *, is_later: bool = False) -> Fresh:
    """A later one has another clock and order of sets, and so shows which values depend on them."""
    request = (in_order(reach.modules), reach.imported, reach.wanted(), is_later)
    variables = {"TRIALGRID_WORKER": "1", "PYTHONHASHSEED": str(int(is_later))}
    path = [*sys.path, os.path.dirname(os.path.dirname(__file__))]
    done = subprocess.run(
        [sys.executable, "-B", "-c", START],
        input=pickle.dumps((path, request)),
        capture_output=True,
        env=os.environ | variables,
    )
    if done.returncode != 0 or not done.stdout:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Error(
            f"a new process cannot import the modules that the function uses ({last}); each worker "
            "has to, so move what only the script can do under `if __name__ == '__main__':`"
        )
    return Fresh(*pickle.loads(done.stdout.partition(MARK)[2]))


def answer(modules: list[str], imported: set[str], wanted: set[str] | None, is_later: bool) -> None:
    """This runs in the new process."""
    output = os.dup(1)
    os.dup2(2, 1)
    if is_later:
        advance_clock()
    needs_imports = False
    for name in sorted(modules, key=lambda name: name not in imported):
        needs_imports |= name not in imported and name not in sys.modules
        try:
            importlib.import_module(name)
        except BaseException as error:
            reason = traceback.format_exception_only(type(error), error)[-1]
            print(f"\n`import {name}` raises", *reason.split(), file=sys.stderr, flush=True)
            os._exit(1)
    entries = Snapshot(modules, wanted).entries
    loaded = list(filter(is_own, list(sys.modules)))
    with open(output, "wb") as file:
        file.write(MARK + pickle.dumps((entries, _settings.current(), loaded, needs_imports)))
    # A thread that a module has started must not hold this up.
    os._exit(0)


def advance_clock() -> None:
    """Only the user's modules get the other clock, as libraries rely on the real classes."""

    def now() -> float:
        return time.time() + LATER

    class Later(datetime.datetime):
        def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
            return datetime.datetime(*arguments, **keywords)

        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return cls.fromtimestamp(now(), tz)

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

        today = now

    class LaterDate(datetime.date):
        def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
            return datetime.date(*arguments, **keywords)

        @classmethod
        def today(cls) -> Any:
            return cls.fromtimestamp(now())

    replacements: dict[str, dict[str, Any]] = {
        "datetime": {"datetime": Later, "date": LaterDate},
        "time": {
            "time": now,
            "ctime": lambda at=None: time.ctime(now() if at is None else at),
            "gmtime": lambda at=None: time.gmtime(now() if at is None else at),
            "localtime": lambda at=None: time.localtime(now() if at is None else at),
            "strftime": lambda form, at=None: time.strftime(form, at or time.localtime(now())),
        },
    }
    usual = builtins.__import__

    def load(name: str, scope: Any = None, *arguments: Any, **keywords: Any) -> Any:
        module = usual(name, scope, *arguments, **keywords)
        is_clock = module is time or module is datetime
        if not is_clock or not is_own((scope or {}).get("__name__")):
            return module
        copy = types.ModuleType(name)
        vars(copy).update(vars(module) | replacements[module.__name__])
        return copy

    builtins.__import__ = load  # type: ignore[assignment]
