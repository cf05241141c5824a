"""Reads Python's bytecode: which globals, strings and imports a piece of code uses.

The package uses this to find what a user's function depends on. `meaning` also tells whether an
edit has changed more than comments and docstrings, so that such an edit reruns no trial.
"""

from __future__ import annotations

import dis
import re
import types
from collections.abc import Iterator
from typing import Any

WORD = r"[^\W\d]\w*"
GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")


def with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    """Yields `code`, and the code of all functions, classes and comprehensions nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from with_inner(constant)


def instructions(code: types.CodeType) -> list[dis.Instruction]:
    """Lists the instructions, without those that only pad, mark a line or store a class's
    docstring.
    """
    kept: list[dis.Instruction] = []
    for step in dis.get_instructions(code):
        if (step.opname, step.argval) == ("STORE_NAME", "__doc__") and "CONST" in kept[-1].opname:
            kept.pop()
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            kept.append(step)
    return kept


def names_loaded_by(code: types.CodeType) -> set[str]:
    """Finds the global names that the code loads."""
    steps = (step for block in with_inner(code) for step in dis.get_instructions(block))
    return {step.argval for step in steps if step.opname in GLOBAL_LOADS}


def texts_in(code: types.CodeType) -> list[str]:
    """Lists the string constants of the code, without docstrings."""
    steps = (step for block in with_inner(code) for step in instructions(block))
    constants = [step.argval for step in steps if step.opcode in dis.hasconst]
    for constant in constants:
        if isinstance(constant, (tuple, frozenset)):
            constants += constant
    return [constant for constant in constants if isinstance(constant, str)]


def names_in_texts(code: types.CodeType, scope: dict[str, Any]) -> set[str]:
    """Finds the globals that the code names inside strings: for `eval`, as `@name` in a pandas
    query, or as a function in a formula such as `y ~ f(x)`.
    """
    loaded = names_loaded_by(code)
    texts = texts_in(code) + [scope[name] for name in loaded if type(scope.get(name)) is str]
    is_evaluating = not loaded.isdisjoint({"eval", "exec", "globals"})
    is_querying = any({"query", "eval"} & set(block.co_names) for block in with_inner(code))
    names: set[str] = set()
    for text in texts:
        if is_evaluating:
            names.update(re.findall(rf"(?<![.\w]){WORD}", text))
        if is_querying:
            names.update(re.findall(rf"(?<!\w)@({WORD})", text))
        if re.match(r"[\w.() ]*[\w)] *~", text):
            names.update(re.findall(rf"(?<![.\w])({WORD})[\w.]*\(", text))
    for block in with_inner(code):
        names.difference_update(block.co_varnames, block.co_cellvars, block.co_freevars)
    return {name for name in names if name in scope and not name.startswith("__")}


def imports_in(code: types.CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yields the module and the imported names of each import. A relative module keeps its dots."""
    for block in with_inner(code):
        steps = instructions(block)
        for level, names, step in zip(steps, steps[1:], steps[2:]):
            if step.opname == "IMPORT_NAME":
                yield "." * level.argval + step.argval, names.argval or ()


def meaning(code: types.CodeType) -> tuple[Any, ...]:
    """Returns a value that is equal for code that differs only in comments and docstrings."""
    steps = instructions(code)

    def argument(step: dis.Instruction) -> Any:
        if isinstance(step.argval, types.CodeType):
            return meaning(step.argval)
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            return sum(other.offset < step.argval for other in steps)
        if isinstance(step.argval, frozenset):
            return sorted(step.argval, key=repr)
        return step.argval

    counts = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount)
    # From Python 3.14, one of the higher flags says whether there is a docstring.
    flags = code.co_flags & 0xFFFF
    body = [(step.opname, argument(step)) for step in steps]
    return code.co_name, counts, flags, code.co_varnames, code.co_freevars, body
