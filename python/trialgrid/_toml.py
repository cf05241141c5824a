"""Writes an experiment that was given as a dict in TOML, for the program's standard input.

It does not validate the experiment; the program does. A Python function under the key `function`,
or a class under `class`, is replaced by a name under which workers can import it.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ._functions import Reference, reference
from ._objects import AsItIs, can_be_written, label_of
from ._program import Error


def key(name: object) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else quoted(str(name))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


class Writer:
    """Writes one experiment, and collects the secrets that its functions need."""

    def __init__(self) -> None:
        # The secrets that the functions use, which the program gets in its environment.
        self.variables: dict[str, str] = {}
        # The `secrets` of the table that is being written.
        self.listed: list[str] = []
        # What is known of that table's function, which its parameters may share definitions with.
        self.function: Reference | None = None
        # The values that were written as `$object`, by their parameter's name and their label.
        self.objects: dict[tuple[str, str], Any] = {}

    def document(self, experiment: Mapping[str, Any]) -> str:
        """Writes the whole file. Each key gets a line, for error messages to point at."""
        plain, tables = {}, []
        for name, value in experiment.items():
            if isinstance(value, Mapping):
                tables.append(f"\n[{key(name)}]\n{self.lines(value, name)}")
            elif (
                isinstance(value, (list, tuple))
                and value
                and all(isinstance(t, Mapping) for t in value)
            ):
                tables += [f"\n[[{key(name)}]]\n{self.lines(table, name)}" for table in value]
            else:
                plain[name] = value
        return self.lines(plain, "") + "".join(tables)

    def lines(self, table: Mapping[str, Any], place: str) -> str:
        """Writes the keys of the table at the path `place`. Keys with None are left out."""
        listed = table.get("secrets")
        self.listed = list(map(str, listed)) if isinstance(listed, (list, tuple)) else []
        self.function = None
        names = [name for name, value in table.items() if value is not None]
        # The function is written first, although it keeps its place.
        values = {
            name: self.value(table[name], f"{place}.{name}".lstrip("."))
            for name in sorted(names, key=lambda name: name != "function")
        }
        return "".join(f"{key(name)} = {values[name]}\n" for name in names)

    def parameter(self, values: Any, place: str) -> str:
        """Writes the value, or the list of values, of one of a function's `params`."""
        labels: list[str] = []

        def written(value: Any) -> str:
            if not isinstance(value, AsItIs) and can_be_written(value):
                return self.value(value, f"{place}.value")
            value = value.value if isinstance(value, AsItIs) else value
            label = label_of(value)
            labels.append(label)
            label += f" #{labels.count(label)}" if labels.count(label) > 1 else ""
            self.objects[place.partition(".params.")[2], label] = value
            base = self.function.module if self.function else None
            spec = "builtins:None"
            if value is not None:
                spec = reference(value, self.listed, self.variables, base).spec
            return f'{{ "$object" = {quoted(spec)}, label = {quoted(label)} }}'

        if isinstance(values, (list, tuple)):
            return f"[{', '.join(map(written, values))}]"
        return written(values)

    def value(self, value: Any, place: str) -> str:
        """Writes one value. `place` is the dotted path of its key."""
        if self.function and re.fullmatch(r"solver\.params\.[^.]+", place):
            return self.parameter(value, place)
        is_code = place.endswith((".function", "problem.class")) and ".params." not in place
        if is_code and (callable(value) or isinstance(value, str)):
            # Of several functions, the values can share definitions with none.
            is_first = self.function is None
            found = reference(value, self.listed, self.variables)
            self.function = found if is_first else Reference(found.spec)
            return quoted(found.spec)
        if is_code and not isinstance(value, (list, tuple)) and place.endswith("class"):
            kind = type(value).__name__
            raise Error(f"`class` is an object of {kind}; give the class itself, and its `params`")
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, (int, float)):
            return repr(int(value) if isinstance(value, int) else float(value))
        if isinstance(value, (str, os.PathLike)):
            return quoted(os.fspath(value))
        if isinstance(value, Mapping):
            pairs = (
                f"{key(name)} = {self.value(item, f'{place}.{name}')}"
                for name, item in value.items()
            )
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(value, (list, tuple, range)):
            return f"[{', '.join(self.value(item, place) for item in value)}]"
        raise Error(
            f"`{place}` cannot be {value!r}; use a number, True or False, or a word that the "
            "function turns into that value"
        )
