"""Finds the source of a function or class of a script or a notebook."""

from __future__ import annotations

import ast
import dis
import functools
import inspect
import linecache
import sys
import textwrap
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass
class Definition:
    name: str
    source: str
    tree: ast.stmt
    # The globals in which it was made.
    scope: dict[str, Any]

    def global_names(self) -> list[str]:
        text = f"from __future__ import annotations\n{self.source}"
        names = set(names_loaded_by(compile(text, "<definition>", "exec", dont_inherit=True)))
        return sorted(names - {self.name, "__name__", "__annotations__"})


def names_loaded_by(code: types.CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_loaded_by(constant)


def definition_of(value: Any) -> Definition | None:
    """None unless running the source again, in a module of its own, would make the same thing."""
    if not callable(value) or getattr(value, "__module__", None) != "__main__":
        return None
    name = getattr(value, "__qualname__", "")
    if not name.isidentifier():
        return None
    return class_definition(value) if inspect.isclass(value) else function_definition(value)


@functools.lru_cache(maxsize=64)
def parsed(text: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []


def first_line(node: ast.FunctionDef | ast.ClassDef) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def cut_out(node: ast.FunctionDef | ast.ClassDef, lines: list[str]) -> str:
    source = "".join(lines[first_line(node) - 1 : node.end_lineno]).rstrip()
    if node.col_offset == 0:
        return source
    # To take the indentation away would change a string of several lines.
    dedented = textwrap.dedent(source)
    is_same = parsed(dedented)[1:2] and ast.dump(parsed(dedented)[1]) == ast.dump(node)
    return dedented if is_same else ast.unparse(node)


def function_definition(value: Any) -> Definition | None:
    inner = inspect.unwrap(value)
    if not isinstance(inner, types.FunctionType) or vars(inner):
        return None
    lines = linecache.getlines(inner.__code__.co_filename)
    for node in parsed("".join(lines)):
        if not isinstance(node, ast.FunctionDef) or node.name != value.__qualname__:
            continue
        # It may have been wrapped by a later statement, which this source lacks.
        is_whole = inner is value or node.decorator_list
        if first_line(node) == inner.__code__.co_firstlineno and is_whole:
            definition = Definition(node.name, cut_out(node, lines), node, inner.__globals__)
            return definition if has_fixed_defaults(node, inner) else None
    return None


def has_fixed_defaults(node: ast.FunctionDef, function: types.FunctionType) -> bool:
    """A default such as `k=k` took its value when the function was made, and may differ now."""
    written = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    taken = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for expression, value in zip(written, taken):
        names = [own for own in ast.walk(expression) if isinstance(own, ast.Name)]
        is_name = isinstance(expression, ast.Name)
        if names and not (is_name and function.__globals__.get(names[0].id) is value):
            return False
    return True


def class_definition(value: type) -> Definition | None:
    """A class knows no file. Its methods do; and else the latest cell with its name is taken."""
    scope = vars(sys.modules["__main__"])
    methods = [own for own in vars(value).values() if isinstance(own, types.FunctionType)]
    places = [(own.__code__.co_filename, own.__code__.co_firstlineno) for own in methods]
    cells = [
        name for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None
    ]
    places += [(name, 0) for name in [scope.get("__file__", ""), *reversed(cells)]]
    for file, line in places:
        lines = linecache.getlines(file)
        for node in reversed(parsed("".join(lines))):
            if not isinstance(node, ast.ClassDef) or node.name != value.__qualname__:
                continue
            if line == 0 or node.lineno <= line <= (node.end_lineno or 0):
                return Definition(node.name, cut_out(node, lines), node, scope)
    return None
