"""Makes an experiment import the code of its own checkout.

`pip install -e` ties an environment to one checkout of a project. In a second one, such as the work
tree of an older revision, a function would import the first one's code, and a comparison of the two
revisions would find no difference.
"""

from __future__ import annotations

import os
import sys


def checkout_of(path: str) -> str | None:
    """The nearest folder above `path`, or `path` itself, that has a `.git`."""
    while not os.path.exists(os.path.join(path, ".git")):
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def modules_in(folder: str) -> set[str]:
    """The packages and the modules there. Every project has a `setup.py` or `tests`."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    packages = {name for name in names if os.path.isfile(f"{folder}/{name}/__init__.py")}
    modules = {name for name in names if name.endswith(".py")}
    return (packages | modules) - {"setup.py", "conftest.py", "noxfile.py", "tests", "test", "docs"}


def prefer_own(folder: str, *, names_python: bool) -> None:
    """Points what is installed from another checkout to the same place in that of `folder`."""
    own = checkout_of(folder)
    if own is None:
        return

    def counterpart(path: str) -> str:
        other = checkout_of(os.path.realpath(path))
        # An experiment that names the interpreter of the other checkout asks for that one's code.
        if other is None or other == own or (names_python and checkout_of(sys.prefix) == other):
            return path
        return os.path.normpath(os.path.join(own, os.path.relpath(os.path.realpath(path), other)))

    asked_for = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":")]
    for place, path in enumerate(sys.path):
        is_editable = path not in asked_for and not path.startswith((sys.prefix, sys.base_prefix))
        mine = counterpart(path) if is_editable else path
        # Two different projects may both have a `src`.
        if mine != path and modules_in(path) & modules_in(mine):
            sys.path[place] = mine
    # setuptools maps each package to its folder.
    for name, module in list(sys.modules.items()):
        mapping = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
        for package, path in mapping.items():
            mine = counterpart(path)
            mapping[package] = (
                mine if os.path.exists(mine) or os.path.exists(f"{mine}.py") else path
            )
