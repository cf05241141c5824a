"""What compiled code names, and what it does apart from its comments and docstrings."""

from __future__ import annotations

import dis
import re
import types
from collections.abc import Iterator
from typing import Any

WORD = r"[^\W\d]\w*"
GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")


def with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from with_inner(constant)


def instructions(code: types.CodeType) -> list[dis.Instruction]:
    """Without those that only mark a line or store the docstring of a class."""
    kept: list[dis.Instruction] = []
    for own in dis.get_instructions(code):
        if (own.opname, own.argval) == ("STORE_NAME", "__doc__") and "CONST" in kept[-1].opname:
            kept.pop()
        elif own.opname not in ("NOP", "EXTENDED_ARG"):
            kept.append(own)
    return kept


def names_loaded_by(code: types.CodeType) -> set[str]:
    steps = (step for own in with_inner(code) for step in dis.get_instructions(own))
    return {step.argval for step in steps if step.opname in GLOBAL_LOADS}


def texts_in(code: types.CodeType) -> list[str]:
    """Its strings, without docstrings."""
    steps = (step for own in with_inner(code) for step in instructions(own))
    constants = [step.argval for step in steps if step.opcode in dis.hasconst]
    for constant in constants:
        if isinstance(constant, (tuple, frozenset)):
            constants += constant
    return [constant for constant in constants if isinstance(constant, str)]


def names_in_texts(code: types.CodeType, scope: dict[str, Any]) -> set[str]:
    """The globals that it names in strings: for `eval`, in a query of pandas or in a formula."""
    loaded = names_loaded_by(code)
    texts = texts_in(code) + [scope[name] for name in loaded if type(scope.get(name)) is str]
    is_evaluating = not loaded.isdisjoint({"eval", "exec", "globals"})
    is_querying = any({"query", "eval"} & set(own.co_names) for own in with_inner(code))
    names: set[str] = set()
    for text in texts:
        if is_evaluating:
            names.update(re.findall(rf"(?<![.\w]){WORD}", text))
        if is_querying:
            names.update(re.findall(rf"(?<!\w)@({WORD})", text))
        if re.match(r"[\w.() ]*[\w)] *~", text):
            names.update(re.findall(rf"(?<![.\w])({WORD})[\w.]*\(", text))
    for own in with_inner(code):
        names.difference_update(own.co_varnames, own.co_cellvars, own.co_freevars)
    return {name for name in names if name in scope and not name.startswith("__")}


def imports_in(code: types.CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The module and the names of each import statement. A relative one starts with its dots."""
    for own in with_inner(code):
        steps = instructions(own)
        for level, names, step in zip(steps, steps[1:], steps[2:]):
            if step.opname == "IMPORT_NAME":
                yield "." * level.argval + step.argval, names.argval or ()


def meaning(code: types.CodeType) -> tuple[Any, ...]:
    """It is equal for code that differs only in its comments and docstrings."""
    steps = instructions(code)

    def argument(step: dis.Instruction) -> Any:
        if isinstance(step.argval, types.CodeType):
            return meaning(step.argval)
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            return sum(own.offset < step.argval for own in steps)
        if isinstance(step.argval, frozenset):
            return sorted(step.argval, key=repr)
        return step.argval

    counts = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount)
    # From Python 3.14, one of the higher flags says whether there is a docstring.
    flags = code.co_flags & 0xFFFF
    body = [(step.opname, argument(step)) for step in steps]
    return code.co_name, counts, flags, code.co_varnames, code.co_freevars, body
