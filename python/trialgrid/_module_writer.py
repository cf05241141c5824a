"""Generates the source of a module that recreates a script's function, with all that it uses.

Workers (the processes that run trials) import that module in place of the script. `_functions`
creates a `ModuleWriter`, has it repeat the script's changes to the user's modules (`apply`), and
has it define the function (`define`). Functions and classes are copied as source where possible,
plain data becomes a literal, and anything else goes into a pickle beside the module.

The generated text is part of the trials' ids. Any change to it, even to `HEAD` or `LOADER`, can
make users' stored trials run again.
"""

from __future__ import annotations

import ast
import io
import pickle
import re
import sys
import types
from pathlib import Path
from typing import Any, NamedTuple

from . import _generated_files
from ._changes import Change, shown
from ._literals import LONGEST_LITERAL, literal, without_secrets
from ._pickler import MeaningPickler, PathlessPickler, Pickler
from ._program import Error
from ._secrets import READER, Secrets
from ._snapshot import Place
from ._source import Definition, changed_attributes, definition_of

# The code for each kind of step on the path from a module to a value.
STEPS = {
    "module": "_modules[{}]",
    "attribute": ".{}",
    "field": ".__dict__[{}]",
    "item": "[{}]",
    "cell": ".__closure__[{}].cell_contents",
}
HEAD = '"""Written by trialgrid from a script or a notebook. Edit that, and not this."""\n'
LOADER = """

def _load(name):
    import os, pickle

    with open(os.path.join(os.path.dirname(__spec__.origin), name), "rb") as file:
        unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": globals().get})
        return unpickler(file).load()

"""


def is_importable(value: Any) -> bool:
    """Whether a worker can import `value` by its module and qualified name."""
    module = sys.modules.get(getattr(value, "__module__", None) or "__main__")
    if module is None or module.__name__ == "__main__" or module.__spec__ is None:
        return False
    found: Any = module
    for name in getattr(value, "__qualname__", "<none>").split("."):
        found = getattr(found, name, None)
    return found is value


class GeneratedModule(NamedTuple):
    path: Path
    # Its globals, as the script has them.
    values: dict[str, Any]

    def name_of(self, value: Any) -> str | None:
        return next((name for name, defined in self.values.items() if defined is value), None)


class ModuleWriter:
    """Builds the source of one module. Each name is defined after the names that it needs."""

    def __init__(
        self, secrets: Secrets, base: GeneratedModule | None, *, reads_docstrings: bool
    ) -> None:
        # A module that the worker has imported already, and whose definitions this one shares.
        self.base = base
        self.secrets, self.reads_docstrings = secrets, reads_docstrings
        # The objects that must not be copied: their places in the user's modules, by their ids.
        self.shared: dict[int, Place] = {}
        # The global for each pickled text that holds a secret, by the code that makes the text.
        self.secret_texts: dict[str, str] = {}
        self.parts: list[str] = []
        # The globals that are defined or being defined. `finished` has those that are complete.
        self.values: dict[str, Any] = {}
        self.finished: set[str] = set()
        self.pickled_classes: list[type] = []

    def text(self) -> str:
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join([HEAD, *self.parts]).rstrip()) + "\n"

    def add(self, part: str) -> None:
        """Appends a piece of source, unless the module has it already."""
        if "_given_secrets." in part and READER not in self.parts:
            self.parts.append(READER)
        if part not in self.parts:
            self.parts.append(part)

    def define(self, name: str, value: Any) -> None:
        """Adds the code that binds the global `name` to `value`, after all that `value` needs."""
        if name in self.values:
            return
        alias_of = next((other for other, defined in self.values.items() if defined is value), None)
        self.values[name] = value
        definition = definition_of(value)
        if isinstance(value, types.ModuleType):
            module = value.__name__
            self.add(f"import {module}" + ("" if module == name else f" as {name}"))
        elif definition is not None and self.base and (shared := self.base.name_of(value)):
            self.add(f"from {self.base.path.stem} import {shared} as {name}")
        elif definition is not None and definition.name == name:
            self.add_definition(definition)
            self.finished.add(name)
            self.add_changes(name, value, definition)
        elif definition is not None and self.is_free(definition.name, value):
            self.define(definition.name, value)
            self.add(f"{name} = {definition.name}")
        elif is_importable(value) and "." not in value.__qualname__:
            alias = "" if value.__qualname__ == name else f" as {name}"
            self.add(f"from {value.__module__} import {value.__qualname__}{alias}")
        elif id(value) in self.shared:
            self.add(f"{name} = {self.code_for(self.shared[id(value)])}")
        elif alias_of is not None and isinstance(value, (list, dict, set)):
            self.add(f"{name} = {alias_of}")
        else:
            self.add(f"{name} = {self.expression(name, value)}")
        self.finished.add(name)

    def expression(self, name: str, value: Any, names: str | None = None) -> str:
        """Returns an expression that makes `value`: a literal, or a call that loads a pickle.

        The user knows the value as `name`. `names` has a line for each name that it stands under,
        by which secrets are recognised.
        """
        text = literal(value, names or name.replace(".", "\n"), self.secrets)
        if text is not None and len(text) <= LONGEST_LITERAL:
            return text
        file = self.store_pickle(name, value)
        self.add(LOADER)
        return f"_load({file.name!r})"

    def code_for(self, place: Place) -> str:
        """Returns the expression for a place, which is a path to a value in a user's module."""
        self.add(f"from sys import modules as _modules\nimport {place[0][1]} as _")
        return "".join(
            STEPS[form].format(key if form == "attribute" else literal(key, "", self.secrets))
            for form, key in place
        )

    def apply(self, change: Change) -> None:
        """Repeats what the script has done to one of the user's modules."""
        target = self.code_for(change.place)
        if change.is_deletion:
            self.add(f"del {target}")
        elif change.alias_of is not None:
            self.add(f"{target} = {self.code_for(change.alias_of)}")
        else:
            name = self.secrets.masked(shown(change.place))
            names = "\n".join(["", *(str(key) for _, key in change.place[1:])])
            self.add(f"{target} = {self.expression(name, change.value, names)}")

    def add_changes(self, name: str, value: Any, definition: Definition) -> None:
        """Repeats what the script has done to a class or function since its definition."""
        for attribute, data in changed_attributes(value, definition).items():
            self.add(f"{name}.{attribute} = {self.expression(f'{name}.{attribute}', data)}")
        # The cases of `functools.singledispatch`.
        if isinstance(getattr(value, "registry", None), types.MappingProxyType):
            cases = self.expression(name, [*value.registry.items()][1:])
            self.add(f"for _case in {cases}:\n    {name}.register(*_case)")

    def is_free(self, name: str, value: Any) -> bool:
        """Whether `name` means `value` to every other definition that may use it."""
        return vars(sys.modules["__main__"]).get(name) is value

    def add_definition(self, definition: Definition) -> None:
        """Copies the source of a function or class, after defining the globals that it uses."""
        for name in definition.global_names():
            if name in definition.scope:
                self.define(name, definition.scope[name])
        for node in ast.walk(definition.tree):
            self.import_submodule(node)
        self.add(f"\n\n{without_secrets(definition.source, self.secrets)}\n\n")

    def import_submodule(self, node: ast.AST) -> Any:
        """Imports the submodule that `node` names, as `sklearn.svm` needs more than `import
        sklearn`.

        Returns the value of `node` if it is a defined name or an attribute of a module.
        """
        if isinstance(node, ast.Name):
            return self.values.get(node.id)
        if not isinstance(node, ast.Attribute):
            return None
        parent = self.import_submodule(node.value)
        child = getattr(parent, node.attr, None) if isinstance(parent, types.ModuleType) else None
        if (
            isinstance(child, types.ModuleType)
            and child.__name__ == f"{parent.__name__}.{node.attr}"
        ):
            self.add(f"import {child.__name__} as _")
        return child

    def store_pickle(self, name: str, value: Any) -> Path:
        """Pickles `value` into a file beside the module, and returns its path."""
        content, has_code = self.pickled(name, value, Pickler)
        path = _generated_files.path_for(re.sub(r"[^\w.]+", "_", name)[:100], ".pickle", content)
        if not has_code:
            return _generated_files.write(path, content)
        content, _ = self.pickled(name, value, PathlessPickler)
        meaning = content if self.reads_docstrings else self.pickled(name, value, MeaningPickler)[0]
        return _generated_files.store_pickled_code(path, content, meaning)

    def name_of_text(self, text: str | bytes) -> str | None:
        """Defines a global for a text that holds a secret, and returns its name, or else None.

        A pickle then holds only that name.
        """
        code = self.secrets.expression(text, None)
        if code is None:
            return None
        name = self.secret_texts.setdefault(code, f"_text_{len(self.secret_texts) + 1}")
        self.add(f"{name} = {code}")
        return name

    def pickled(self, name: str, value: Any, kind: type[Pickler]) -> tuple[bytes, bool]:
        """Pickles `value` with the pickler class `kind`. Also returns whether it holds code."""

        def name_of(part: Any) -> str | None:
            """Defines `part` in the module if possible, and returns the name to pickle for it."""
            if type(part) in (str, bytes):
                return self.name_of_text(part)
            definition = None if part is value else definition_of(part)
            if definition is None or not self.is_free(definition.name, part):
                return None
            self.define(definition.name, part)
            # If it uses the very value that is being pickled, it comes too late to be named.
            return definition.name if definition.name in self.finished else None

        file = io.BytesIO()
        pickler = kind(file, name_of, self.pickled_classes)
        try:
            pickler.dump(value)
        except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
            raise Error(
                f"`{name.rstrip('_')}` holds what cannot be sent to a worker ({error}); "
                "make that inside the function"
            ) from None
        return file.getvalue(), pickler.has_code
