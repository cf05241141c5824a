"""Makes an experiment import the code of its own git checkout.

`pip install -e` ties an environment to one checkout of a project. In a second one, such as the work
tree of an older revision, a function would import the first one's code, and a comparison of the two
revisions would find no difference. So trialgrid's probe and worker call `prefer_own` before they
look for the user's function.
"""

from __future__ import annotations

import os
import sys


def checkout_of(path: str) -> str | None:
    """Returns the nearest folder at or above `path` that has a `.git`."""
    while not os.path.exists(os.path.join(path, ".git")):
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def modules_in(folder: str) -> set[str]:
    """Returns the packages and modules in `folder`, except those that any project may have."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    packages = {name for name in names if os.path.isfile(f"{folder}/{name}/__init__.py")}
    modules = {name for name in names if name.endswith(".py")}
    return (packages | modules) - {"setup.py", "conftest.py", "noxfile.py", "tests", "test", "docs"}


def prefer_own(folder: str, *, names_python: bool) -> None:
    """Redirects editable installs of another checkout to the checkout that holds `folder`.

    `names_python` says that the experiment chose its interpreter with the `python` key.
    """
    checkout = checkout_of(folder)
    if checkout is None:
        return

    def counterpart(path: str) -> str:
        other = checkout_of(os.path.realpath(path))
        # An experiment that names the other checkout's interpreter wants that checkout's code.
        if (
            other is None
            or other == checkout
            or (names_python and checkout_of(sys.prefix) == other)
        ):
            return path
        return os.path.normpath(
            os.path.join(checkout, os.path.relpath(os.path.realpath(path), other))
        )

    asked_for = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":")]
    for place, path in enumerate(sys.path):
        is_editable = path not in asked_for and not path.startswith((sys.prefix, sys.base_prefix))
        local = counterpart(path) if is_editable else path
        # Two different projects may both have a `src`.
        if local != path and modules_in(path) & modules_in(local):
            sys.path[place] = local
    # An editable install by setuptools has a finder that maps each package to its folder.
    for name, module in list(sys.modules.items()):
        mapping = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
        for package, path in mapping.items():
            local = counterpart(path)
            mapping[package] = (
                local if os.path.exists(local) or os.path.exists(f"{local}.py") else path
            )
