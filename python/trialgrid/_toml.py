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

from ._functions import reference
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
        return "".join(
            f"{key(name)} = {self.value(value, f'{place}.{name}'.lstrip('.'))}\n"
            for name, value in table.items()
            if value is not None
        )

    def value(self, value: Any, place: str) -> str:
        """Writes one value. `place` is the dotted path of its key."""
        is_code = place.endswith((".function", "problem.class")) and ".params." not in place
        if is_code and (callable(value) or isinstance(value, str)):
            return quoted(reference(value, self.listed, self.variables))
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
