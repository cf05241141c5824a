"""Gives a user's function a name under which a worker (a process that runs trials) can import it.

`_toml` calls `reference` for the key `function`, and for a problem's `class`, which is treated
alike. A function from an unchanged module has such a name already.
One from a script or a notebook is written to a generated module, with all that it
uses and nothing else. So the script is not run again in each worker, and an edit elsewhere in the
script, such as to the parameter grid, reruns no trial. The steps are:

- `_dependencies` finds what the function can use, with the help of `_bytecode`.
- `_changes` finds what the script has changed in the user's modules and in libraries' settings. It
  uses `_snapshot`, `_fresh_import`, `_writes` and `_library_settings`.
- `_module_writer` writes the module from source (`_source`), literals (`_literals`) and pickles
  (`_pickler`). `_secrets` and `_mentions` keep secrets out of it.
- `_generated_files` stores the module and its pickles in `.trialgrid/`.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from . import _generated_files
from ._changes import Changes, shown
from ._dependencies import Dependencies, is_user_module
from ._literals import named_texts
from ._module_writer import GeneratedModule, ModuleWriter, is_importable
from ._program import Error
from ._secrets import Secrets
from ._source import definition_of, main_trees


class Reference(NamedTuple):
    # Such as `train.py:fit`.
    spec: str
    # The module that was generated for it, if any was.
    module: GeneratedModule | None = None


def reference(
    given: Any,
    listed: Iterable[str],
    variables: dict[str, str],
    base: GeneratedModule | None = None,
) -> Reference:
    """Returns the name for a function, for a text that names one, or for a parameter's value.

    `listed` holds the names in the solver's key `secrets`. The secrets that the function needs are
    added to `variables`, the environment variables for the workers. For a value, `base` is the
    module of the function that gets it. What that defines is not defined a second time, or an enum
    of the script would not equal itself.
    """
    function = imported(given) if isinstance(given, str) else given
    if function is None:
        return Reference(str(given))
    if base is not None and (name_in_base := base.name_of(function)):
        return Reference(f"{base.path}:{name_in_base}")
    _generated_files.remove_drafts()
    dependencies = Dependencies(function)
    changes = Changes(dependencies)
    if not changes.imports and not changes.settings:
        if isinstance(given, str):
            return Reference(given)
        if is_importable(function):
            return Reference(f"{function.__module__}:{function.__qualname__}")
    secrets = collect_secrets(dependencies, listed, variables)
    module = ModuleWriter(secrets, base, reads_docstrings=dependencies.reads_docstrings())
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
    name = name if name.isidentifier() else "function" if callable(function) else "value"
    defined = name if definition_of(function) else f"{name}_"
    module.define(defined, function)
    source = module.text().encode()
    path = _generated_files.store_module(name, source, reads_docstrings=module.reads_docstrings)
    return Reference(f"{path}:{defined}", GeneratedModule(path, module.values))


def collect_secrets(
    dependencies: Dependencies, listed: Iterable[str], variables: dict[str, str]
) -> Secrets:
    """Collects the secrets in the whole script and in all of the user's modules.

    A secret that the function does not use by its name may still be part of a text that it uses.
    """
    secrets = Secrets(listed, variables)
    for module in ["__main__", *filter(is_user_module, sorted(sys.modules))]:
        names = vars(sys.modules[module]).items()
        secrets.learn(sorted(pair for pair in names if type(pair[1]) in (str, bytes)))
    secrets.learn(dependencies.texts)
    for tree in main_trees():
        secrets.learn(named_texts(tree))
    return secrets


def imported(spec: str, folder: Path = Path()) -> Any:
    """Finds the function that `train.py:fit` or `train:fit` names, if the script imported it."""
    place, _, attribute = spec.rpartition(":")
    for name in filter(is_user_module, list(sys.modules)):
        found = sys.modules[name]
        file = vars(found).get("__file__") or ""
        if name == place or (file and os.path.realpath(file) == os.path.realpath(folder / place)):
            for part in attribute.split("."):
                found = getattr(found, part, None)  # type: ignore[assignment]
            return found
    return None


def refuse_changes(experiment: Path) -> None:
    """Raises `Error` if the script has changed a module that a function in an experiment file uses.

    Workers import the functions that a file names as they are on disk, and would miss the change.
    """
    try:
        text = experiment.read_text("utf-8") if experiment.is_file() else ""
    except (OSError, ValueError):
        return
    keys = re.findall(
        r"""^[^#\n]*?\b(?:function|class)\s*=\s*(\[[^]]*]|"[^"]*"|'[^']*')""", text, re.M
    )
    for spec in (spec for key in keys for spec in re.findall(r"""["']([^"']+)["']""", key)):
        function = imported(spec, experiment.parent)
        if function is not None and (data := Changes(Dependencies(function)).data):
            raise Error(
                f"`{shown(data[0].place)}` has changed since its import, but {experiment} would "
                f"run `{spec}` without that change; pass the experiment as a dict, or make the "
                "change inside the function"
            )
