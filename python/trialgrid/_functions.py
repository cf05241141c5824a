"""Gives a function a name under which a worker can import it.

One from a module has such a name. One from a script or a notebook is written to a module of its
own, with all that it uses and nothing else. So the script is not run again in each worker, and an
edit elsewhere in it, as to the grid, reruns no trial.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _folder
from ._changes import Changes, shown
from ._literals import named_texts
from ._module import Module, is_importable
from ._program import Error
from ._reach import Reach, is_own
from ._secrets import Secrets
from ._source import definition_of, main_trees


def reference(given: Any, listed: Iterable[str], variables: dict[str, str]) -> str:
    """The value of the key `function`, for a function or for a text that names one.

    `listed` holds the solver's `secrets`, and `variables` gets the secrets that workers need.
    """
    function = imported(given) if isinstance(given, str) else given
    if function is None:
        return str(given)
    _folder.remove_drafts()
    reach = Reach(function)
    changes = Changes(reach)
    if not changes.imports and not changes.settings:
        if isinstance(given, str):
            return given
        if is_importable(function):
            return f"{function.__module__}:{function.__qualname__}"
    secrets = secrets_around(reach, listed, variables)
    module = Module(secrets, reads_docstrings=reach.reads_docstrings())
    if type(vars(sys.modules["__main__"]).get("annotations")).__module__ == "__future__":
        module.add("from __future__ import annotations")
    for name in changes.imports:
        module.add(f"import {name} as _")
    for statement in changes.settings:
        module.add(statement)
    for change in changes.data:
        module.apply(change)
    module.shared = changes.shared()
    name = getattr(getattr(function, "func", function), "__name__", "")
    name = name if name.isidentifier() else "function"
    defined = name if definition_of(function) else f"{name}_"
    module.define(defined, function)
    source = module.text().encode()
    path = _folder.store_module(name, source, reads_docstrings=module.reads_docstrings)
    return f"{path}:{defined}"


def secrets_around(reach: Reach, listed: Iterable[str], variables: dict[str, str]) -> Secrets:
    """A secret that the function does not use by its name may still be part of another text."""
    secrets = Secrets(listed, variables)
    for module in ["__main__", *filter(is_own, sorted(sys.modules))]:
        names = vars(sys.modules[module]).items()
        secrets.learn(sorted(pair for pair in names if type(pair[1]) in (str, bytes)))
    secrets.learn(reach.texts)
    for tree in main_trees():
        secrets.learn(named_texts(tree))
    return secrets


def imported(spec: str, folder: Path = Path()) -> Any:
    """The function that `train.py:fit` or `train:fit` names, if the script has imported it."""
    place, _, attribute = spec.rpartition(":")
    for name in filter(is_own, list(sys.modules)):
        found = sys.modules[name]
        file = vars(found).get("__file__") or ""
        if name == place or (file and os.path.realpath(file) == os.path.realpath(folder / place)):
            for part in attribute.split("."):
                found = getattr(found, part, None)  # type: ignore[assignment]
            return found
    return None


def refuse_changes(experiment: Path) -> None:
    """The functions that a file names are imported by the workers as they are on the disk."""
    try:
        text = experiment.read_text("utf-8") if experiment.is_file() else ""
    except (OSError, ValueError):
        return
    keys = re.findall(r"""^[^#\n]*?\bfunction\s*=\s*(\[[^]]*]|"[^"]*"|'[^']*')""", text, re.M)
    for spec in (spec for key in keys for spec in re.findall(r"""["']([^"']+)["']""", key)):
        function = imported(spec, experiment.parent)
        if function is not None and (data := Changes(Reach(function)).data):
            raise Error(
                f"`{shown(data[0].place)}` has changed since its import, but {experiment} would "
                f"run `{spec}` without that change; pass the experiment as a dict, or make the "
                "change inside the function"
            )
