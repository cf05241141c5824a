"""Imports the user's modules in a new process, to learn what a worker would find in them.

A worker is a process that runs trials. `_changes` calls `fresh_import`, and compares the snapshot
that it returns with this process. The new process runs `answer`, and sends back a pickle.
"""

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

from . import _library_settings
from ._dependencies import Dependencies, is_user_module
from ._program import Error
from ._snapshot import Entry, Place, Snapshot

# The program that the new process runs.
START = """
import pickle, sys
sys.path[:], request = pickle.load(sys.stdin.buffer)
from trialgrid._fresh_import import answer
answer(*request)
"""
# This marks the start of the answer. A `sitecustomize` module may print something before it.
MARK = b"trialgrid answer\n"
# With this many seconds added, a time differs in its year, month, day, hour, minute and second.
LATER = ((400 * 24 + 1) * 60 + 7) * 60 + 31


class FreshImport(NamedTuple):
    """The state of the user's modules, and of libraries' settings, right after the imports."""

    entries: dict[Place, Entry]
    settings: dict[str, _library_settings.Setting]
    # All of the user's modules that were loaded.
    loaded: list[str]
    # Whether the function needs a module that nothing it uses imports, as for a registry's entry.
    needs_imports: bool


def in_order(modules: set[str]) -> list[str]:
    """Lists `modules` in the order in which the script imported them."""
    return [name for name in list(sys.modules) if name in modules]


def fresh_import(dependencies: Dependencies, *, is_later: bool = False) -> FreshImport:
    """Imports the modules that a function depends on in a new process, and describes them.

    With `is_later`, that process gets a later clock and another hash seed. Comparing two imports
    then shows which values depend on the time or on the order of sets.
    """
    request = (
        in_order(dependencies.modules),
        dependencies.imported,
        dependencies.wanted(),
        is_later,
    )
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
    return FreshImport(*pickle.loads(done.stdout.partition(MARK)[2]))


def answer(modules: list[str], imported: set[str], wanted: set[str] | None, is_later: bool) -> None:
    """Runs in the new process: imports `modules`, and writes their state to standard output."""
    # What the modules print goes to standard error, so that it stays out of the answer.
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
    loaded = list(filter(is_user_module, list(sys.modules)))
    with open(output, "wb") as file:
        file.write(
            MARK + pickle.dumps((entries, _library_settings.current(), loaded, needs_imports))
        )
    # A normal exit would wait for any thread that a module has started.
    os._exit(0)


def advance_clock() -> None:
    """Makes `time` and `datetime` run `LATER` seconds ahead for the user's modules.

    Libraries keep the real modules, as they rely on the real classes.
    """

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
        if not is_clock or not is_user_module((scope or {}).get("__name__")):
            return module
        copy = types.ModuleType(name)
        vars(copy).update(vars(module) | replacements[module.__name__])
        return copy

    builtins.__import__ = load  # type: ignore[assignment]
