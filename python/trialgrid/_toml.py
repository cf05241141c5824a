"""Writes a dict as an experiment file. Only the program checks what it says."""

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
    def __init__(self) -> None:
        # The secrets that the functions use, which the program gets in its environment.
        self.variables: dict[str, str] = {}
        # The `secrets` of the table that is being written.
        self.listed: list[str] = []

    def document(self, experiment: Mapping[str, Any]) -> str:
        """Each table gets a heading and each of its keys a line, for a message to point at."""
        plain, tables = {}, []
        for name, own in experiment.items():
            if isinstance(own, Mapping):
                tables.append(f"\n[{key(name)}]\n{self.lines(own, name)}")
            elif (
                isinstance(own, (list, tuple)) and own and all(isinstance(t, Mapping) for t in own)
            ):
                tables += [f"\n[[{key(name)}]]\n{self.lines(table, name)}" for table in own]
            else:
                plain[name] = own
        return self.lines(plain, "") + "".join(tables)

    def lines(self, table: Mapping[str, Any], place: str) -> str:
        """A key whose value is None is left out."""
        listed = table.get("secrets")
        self.listed = list(map(str, listed)) if isinstance(listed, (list, tuple)) else []
        return "".join(
            f"{key(name)} = {self.value(own, f'{place}.{name}'.lstrip('.'))}\n"
            for name, own in table.items()
            if own is not None
        )

    def value(self, own: Any, place: str) -> str:
        """`place` is the path of its key."""
        is_function = place.endswith(".function") and ".params." not in place
        if is_function and (callable(own) or isinstance(own, str)):
            return quoted(reference(own, self.listed, self.variables))
        if hasattr(own, "tolist"):
            own = own.tolist()
        if isinstance(own, bool):
            return str(own).lower()
        if isinstance(own, (int, float)):
            return repr(int(own) if isinstance(own, int) else float(own))
        if isinstance(own, (str, os.PathLike)):
            return quoted(os.fspath(own))
        if isinstance(own, Mapping):
            pairs = (
                f"{key(name)} = {self.value(item, f'{place}.{name}')}" for name, item in own.items()
            )
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(own, (list, tuple, range)):
            return f"[{', '.join(self.value(item, place) for item in own)}]"
        raise Error(
            f"`{place}` cannot be {own!r}; use a number, True or False, or a word that the "
            "function turns into that value"
        )
