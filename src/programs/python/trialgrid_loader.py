"""Finds and imports the user's function, and formats paths and tracebacks for messages.

Two of trialgrid's scripts share this: the probe, which examines the function while an experiment is
planned, and the worker, which calls it for each trial. Both start in the experiment's folder.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import site
import sys
import sysconfig
from types import CodeType, ModuleType
from typing import Any

# The experiment's folder. It is saved now, because a trial may change the working directory.
FOLDER = os.getcwd()
_paths = sysconfig.get_paths()
_installed = [_paths[key] for key in ("stdlib", "platstdlib", "purelib", "platlib")]
_installed += [*site.getsitepackages(), site.getusersitepackages()]
# Some systems name the interpreter's own prefix as a place for packages.
INSTALLED = tuple(os.path.join(path, "") for path in _installed if path != sys.prefix)
STANDARD_MODULES = getattr(sys, "stdlib_module_names", {"random"})


def is_local(path: str) -> bool:
    """Whether a file is the user's own, and not part of Python or of an installed package."""
    in_packages = "/site-packages/" in path or "/dist-packages/" in path
    return not in_packages and not path.startswith(INSTALLED) and os.path.isfile(path)


def shown(path: str) -> str:
    """Returns `path` as an experiment would write it: relative, if the file is the user's own."""
    is_near = is_local(path) or path.startswith(os.path.join(FOLDER, ""))
    return path if not is_near or without_home(path).startswith("~/") else without_home(path)


def without_home(folder: str) -> str:
    """Returns `folder` relative to the experiment's, or from `~` if only `folder` is in home."""
    home = os.path.join(os.path.expanduser("~"), "")
    leads_in = folder.startswith(home) and not os.path.join(FOLDER, "").startswith(home)
    return f"~/{folder[len(home) :]}" if leads_in else os.path.relpath(folder, FOLDER)


def take_output() -> int:
    """Redirects standard output to standard error, and returns a descriptor of the real one."""
    private = os.dup(1)
    os.dup2(2, 1)
    return private


def read_local_source_afresh() -> None:
    """Makes Python compile the user's own files from source, and ignore their cached bytecode.

    The cache misses an edit that keeps a file's size and comes within the same second.
    """
    loader = importlib.machinery.SourceFileLoader
    cached = loader.get_code

    def get_code(self: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
        path = self.get_filename(name)
        if not is_local(path):
            return cached(self, name)
        return compile(self.get_data(path), path, "exec", dont_inherit=True)

    loader.get_code = get_code  # type: ignore[assignment, method-assign]


class Target:
    """A solver's `function`, such as `train.py:fit`. Creating one adds its folders to sys.path."""

    def __init__(self, spec: str) -> None:
        place, _, self.attribute = spec.rpartition(":")
        self.module, self.file = place, None
        roots = [FOLDER]
        if place.endswith(".py") or "/" in place:
            self.file = os.path.abspath(place)
            root, name = os.path.split(os.path.splitext(self.file)[0])
            # A script must be able to import its neighbours, and a module the rest of its package.
            roots.insert(0, root)
            parts = [] if name == "__init__" else [name]
            while os.path.isfile(os.path.join(root, "__init__.py")) and root != "/":
                root, package = os.path.split(root)
                parts.insert(0, package)
            self.is_in_package = root != roots[0]
            roots += [root] if self.is_in_package else []
            self.module = ".".join(parts)
        self.roots = list(dict.fromkeys(roots))
        sys.path[:0] = self.roots

    def loaded_module(self) -> ModuleType | None:
        """Returns the module of a file that has been loaded already, under any name."""
        modules = list(sys.modules.values()) if self.file else []
        loaded = (module for module in modules if isinstance(module, ModuleType))
        return next((one for one in loaded if vars(one).get("__file__") == self.file), None)

    def load_module(self) -> ModuleType:
        if self.file is None or self.is_in_package:
            return importlib.import_module(self.module)
        # The file may be called `random.py`, or have a name that no import could spell.
        is_taken = self.module in (*sys.modules, *STANDARD_MODULES) or "." in self.module
        name = "trialgrid_function" if is_taken else self.module
        loader = importlib.machinery.SourceFileLoader(name, self.file)
        spec = importlib.util.spec_from_file_location(name, self.file, loader=loader)
        assert spec is not None, "a loader was given"
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        return module

    def find_in(self, module: ModuleType) -> Any:
        found: Any = module
        for name in self.attribute.split("."):
            found = getattr(found, name)
        return found


def traceback_of(error: BaseException) -> str:
    """Formats a traceback without trialgrid's frames, with paths relative to the experiment."""
    import traceback

    summary = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = summary
    while link is not None:
        hidden = ("<trialgrid>", "<frozen importlib", os.path.dirname(importlib.__file__))
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(hidden)]
        link = link.__cause__ or link.__context__
    text = "".join(summary.format()).strip()
    return text.replace('"' + os.path.join(FOLDER, ""), '"')
