"""Gives a function a name under which a worker can import it.

One from a module has such a name. One from a script or a notebook is written to a module of its
own, with all that it uses and nothing else. So the script is not run again in each worker, and an
edit elsewhere in it, as to the grid, reruns no trial.
"""

from __future__ import annotations

import ast
import hashlib
import io
import math
import os
import pickle
import re
import sys
import types
from pathlib import Path
from typing import Any

from ._changes import assignments_to_modules, changed_attributes
from ._pickler import Pickler
from ._program import Error
from ._source import Definition, definition_of

# In the working directory. The names in it come from the content, and so are the same anywhere.
FOLDER = Path(".trialgrid")
# A longer value is pickled, and not spelt out.
LONGEST_LITERAL = 2_000
HEAD = '"""Written by trialgrid from a script or a notebook. Edit that, and not this."""\n'
LOADER = """

def _load(name):
    import os, pickle

    with open(os.path.join(os.path.dirname(__spec__.origin), name), "rb") as file:
        unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": globals().get})
        return unpickler(file).load()

"""


def reference(function: Any) -> str:
    """The value of the key `function`."""
    assignments = assignments_to_modules()
    if is_importable(function) and not assignments:
        return f"{function.__module__}:{function.__qualname__}"
    name = getattr(getattr(function, "func", function), "__name__", "")
    name = name if name.isidentifier() else "function"
    module = Module()
    if type(vars(sys.modules["__main__"]).get("annotations")).__module__ == "__future__":
        module.add("from __future__ import annotations")
    for (owner, path), value in assignments.items():
        module.assign(owner, path, value)
    defined = name if definition_of(function) else f"{name}_"
    module.define(defined, function)
    return f"{store(name, '.py', module.text().encode())}:{defined}"


def is_importable(value: Any) -> bool:
    module = sys.modules.get(getattr(value, "__module__", None) or "__main__")
    if module is None or module.__name__ == "__main__" or module.__spec__ is None:
        return False
    found: Any = module
    for name in getattr(value, "__qualname__", "<none>").split("."):
        found = getattr(found, name, None)
    return found is value


def store(stem: str, ending: str, content: bytes) -> Path:
    path = FOLDER / f"{stem}_{hashlib.sha256(content).hexdigest()[:12]}{ending}"
    # To write it again would stop a sweep that is using it.
    if not path.is_file() or path.read_bytes() != content:
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.draft")
        draft.write_bytes(content)
        draft.replace(path)
    return path


def literal(value: Any, depth: int = 0) -> str | None:
    """Plain data as source, the same in every process."""
    kind = type(value)
    if kind in (str, bytes, int, bool, type(None)) or (kind is float and math.isfinite(value)):
        return repr(value)
    if kind not in (list, tuple, set, frozenset, dict) or depth > 8 or len(value) > LONGEST_LITERAL:
        return None
    items = [literal(item, depth + 1) for item in (value.items() if kind is dict else value)]
    texts = [item for item in items if item is not None]
    if len(texts) < len(items):
        return None
    if kind is dict:
        pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    listed = ", ".join(sorted(texts) if kind in (set, frozenset) else texts)
    if kind is tuple:
        return f"({listed},)" if texts else "()"
    return f"[{listed}]" if kind is list else f"{kind.__name__}([{listed}])"


class Module:
    """The source of a module in the making. Each name comes after those that it needs."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        # Those that are defined, or about to be.
        self.values: dict[str, Any] = {}
        self.finished: set[str] = set()
        self.pickled_classes: list[type] = []

    def text(self) -> str:
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join([HEAD, *self.parts]).rstrip()) + "\n"

    def add(self, part: str) -> None:
        if part not in self.parts:
            self.parts.append(part)

    def define(self, name: str, value: Any) -> None:
        if name in self.values:
            return
        twin = next((other for other, own in self.values.items() if own is value), None)
        self.values[name] = value
        definition = definition_of(value)
        if isinstance(value, types.ModuleType):
            own = value.__name__
            self.add(f"import {own}" + ("" if own == name else f" as {name}"))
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
        elif twin is not None and isinstance(value, (list, dict, set)):
            self.add(f"{name} = {twin}")
        else:
            self.add(f"{name} = {self.expression(name, value)}")
        self.finished.add(name)

    def expression(self, name: str, value: Any) -> str:
        """One that makes `value`, which the user knows as `name`."""
        text = literal(value)
        if text is not None and len(text) <= LONGEST_LITERAL:
            return text
        file = store(name, ".pickle", self.pickled(name, value))
        self.add(LOADER)
        return f"_load({file.name!r})"

    def assign(self, module: str, path: str, value: Any) -> None:
        self.add(f"import {module} as _module\n_module.{path} = {self.expression(path, value)}")

    def add_changes(self, name: str, value: Any, definition: Definition) -> None:
        for attribute, own in changed_attributes(value, definition).items():
            self.add(f"{name}.{attribute} = {self.expression(f'{name}.{attribute}', own)}")
        # The cases of `functools.singledispatch`.
        if isinstance(getattr(value, "registry", None), types.MappingProxyType):
            cases = self.expression(name, [*value.registry.items()][1:])
            self.add(f"for _case in {cases}:\n    {name}.register(*_case)")

    def is_free(self, name: str, value: Any) -> bool:
        """Whether `name` means `value` to every other definition that may use it."""
        return vars(sys.modules["__main__"]).get(name) is value

    def add_definition(self, definition: Definition) -> None:
        for name in definition.global_names():
            if name in definition.scope:
                self.define(name, definition.scope[name])
        for node in ast.walk(definition.tree):
            self.import_submodule(node)
        self.add(f"\n\n{definition.source}\n\n")

    def import_submodule(self, node: ast.AST) -> Any:
        """`sklearn.svm.SVC` needs more than `import sklearn`. Returns the module that `node` is."""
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

    def pickled(self, name: str, value: Any) -> bytes:
        def name_of(part: Any) -> str | None:
            """What has source is defined in the module, and only named in the pickle."""
            definition = None if part is value else definition_of(part)
            if definition is None or not self.is_free(definition.name, part):
                return None
            self.define(definition.name, part)
            # If it uses the very value that is being pickled, it comes too late to be named.
            return definition.name if definition.name in self.finished else None

        file = io.BytesIO()
        try:
            Pickler(file, name_of, self.pickled_classes).dump(value)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise Error(
                f"`{name.rstrip('_')}` holds what cannot be sent to a worker ({error}); "
                "make that inside the function"
            ) from None
        return file.getvalue()
