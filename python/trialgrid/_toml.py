"""Writes a dict as an experiment file. Only the program checks what it says."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ._functions import reference
from ._program import Error


def document(experiment: Mapping[str, Any]) -> str:
    """Each table gets a heading and each of its keys a line, so that a message can point at it."""
    plain, tables = {}, []
    for name, own in experiment.items():
        if isinstance(own, Mapping):
            tables.append(f"\n[{key(name)}]\n{lines(own, name)}")
        elif isinstance(own, (list, tuple)) and own and all(isinstance(t, Mapping) for t in own):
            tables += [f"\n[[{key(name)}]]\n{lines(table, name)}" for table in own]
        else:
            plain[name] = own
    return lines(plain, "") + "".join(tables)


def lines(table: Mapping[str, Any], place: str) -> str:
    """A key whose value is None is left out."""
    return "".join(
        f"{key(name)} = {value(own, f'{place}.{name}'.lstrip('.'))}\n"
        for name, own in table.items()
        if own is not None
    )


def key(name: object) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else quoted(str(name))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def value(own: Any, place: str) -> str:
    """`place` is the path of its key."""
    if hasattr(own, "tolist"):
        own = own.tolist()
    if isinstance(own, bool):
        return str(own).lower()
    if isinstance(own, (int, float)):
        return repr(int(own) if isinstance(own, int) else float(own))
    if isinstance(own, (str, os.PathLike)):
        return quoted(os.fspath(own))
    if isinstance(own, Mapping):
        pairs = (f"{key(name)} = {value(item, f'{place}.{name}')}" for name, item in own.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(own, (list, tuple, range)):
        return f"[{', '.join(value(item, place) for item in own)}]"
    if callable(own) and place.endswith(".function") and ".params." not in place:
        return quoted(reference(own))
    raise Error(
        f"`{place}` cannot be {own!r}; use a number, True or False, or a word that the function "
        "turns into that value"
    )
