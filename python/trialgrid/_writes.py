"""Guesses from the source which names a script has written to.

`_changes` normally finds a script's changes by comparing the user's modules with a fresh import.
That cannot judge values that differ with each import, values that cannot be pickled, or caches. For
those it asks this module, which goes by names alone.
"""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator

from ._source import main_trees, parsed

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# A method whose name starts with one of these is taken to change its object.
MUTATING_METHODS = (
    *("add", "append", "clear", "extend", "fill", "fit", "insert", "load", "manual_seed", "pop"),
    *("remove", "reset", "reverse", "seed", "set", "shuffle", "sort", "update"),
)


def name_of(node: ast.AST | None) -> object:
    """Returns the last name or key of an expression such as `a.b` or `a["b"]`."""
    if isinstance(node, ast.Subscript):
        return name_of(node.slice)
    if isinstance(node, ast.Constant):
        return node.value
    return getattr(node, "id", None) or getattr(node, "attr", None)


def written_by(nodes: Iterable[ast.AST]) -> Iterator[object]:
    """Yields the attributes, keys and globals that are assigned, and objects changed in place."""
    for node in nodes:
        if isinstance(node, ast.Global):
            yield from node.names
        elif isinstance(node, ast.AugAssign):
            yield name_of(node.target)
        elif isinstance(node, (ast.Attribute, ast.Subscript)) and type(node.ctx) is not ast.Load:
            yield from (name_of(node), name_of(node.value))
        elif isinstance(node, ast.Dict):
            yield from map(name_of, node.keys)
        elif isinstance(node, ast.Call) and name_of(node.func) == "setattr":
            yield from map(name_of, node.args[:2])
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "").startswith(
            MUTATING_METHODS
        ):
            yield name_of(getattr(node.func, "value", None))
            yield from (keyword.arg for keyword in node.keywords)


def outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (*FUNCTIONS, ast.Lambda)):
            yield child
            yield from outside_functions(child)


class Writes:
    """The parsed source of the script and of the user's `modules`."""

    def __init__(self, modules: Iterable[str]) -> None:
        self.script = [node for tree in main_trees() for node in ast.walk(tree)]
        files = (vars(sys.modules[name]).get("__file__") or "" for name in modules)
        nodes = [node for file in files for node in parsed("".join(linecache.getlines(file)))]
        self.module_functions = [node for node in nodes if isinstance(node, FUNCTIONS)]
        self.functions = [
            node for node in self.script if isinstance(node, FUNCTIONS)
        ] + self.module_functions
        # Start with the top level of the script, and add the body of each function that it calls.
        run = [node for tree in main_trees() for node in outside_functions(tree)]
        called: set[object] = set()
        for node in run:
            if isinstance(node, ast.Call) and (name := name_of(node.func)) not in called:
                called.add(name)
                run += [
                    part
                    for function in self.functions
                    if function.name == name
                    for part in ast.walk(function)
                ]
        # What the script's statements, and the functions that they call, may have written.
        self.written_names = set(written_by(run)) - {None}

    def is_read_by_module(self, name: str) -> bool:
        """Whether any function of the user's modules mentions `name`."""
        return any(name in map(name_of, ast.walk(function)) for function in self.module_functions)

    def is_cache(self, name: str) -> bool:
        """Whether one function alone fills and reads `name`, as it would in a worker too."""
        users = [
            function for function in self.functions if name in map(name_of, ast.walk(function))
        ]
        if len(users) != 1:
            return False
        inside = set(ast.walk(users[0]))
        if any(name_of(node) == name for node in self.script if node not in inside):
            return False
        arguments = {node.arg for node in ast.walk(users[0].args) if isinstance(node, ast.arg)}
        return arguments <= {"self", "cls"} or "cache" in name.lower() or "memo" in name.lower()
