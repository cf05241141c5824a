"""Finds the source of a function or class that was defined in a script or a notebook.

`_module_writer` copies that source into the module that workers import, if running it again makes
the same thing. That evaluates the defaults, the decorators and a class's body again. If those use
data, which may have changed since, `definition_of` returns None, and the function or class is
pickled as it is now.
"""

from __future__ import annotations

import abc
import ast
import functools
import inspect
import linecache
import sys
import textwrap
import types
from dataclasses import dataclass
from typing import Any

from ._bytecode import names_in_texts, names_loaded_by


@dataclass
class Definition:
    """The source of a function or class."""

    name: str
    source: str
    tree: ast.FunctionDef | ast.ClassDef
    # The globals in which it was made.
    scope: dict[str, Any]

    def global_names(self) -> list[str]:
        """Lists the other globals that the source uses."""
        code = compile(self.source, "<source>", "exec", dont_inherit=True)
        names = names_loaded_by(code) | names_in_texts(code, self.scope)
        return sorted(names - {self.name, "__name__", "__annotations__"})


def definition_of(value: Any) -> Definition | None:
    """Finds the source of `value`, or None unless running it in a module makes the same thing."""
    if not callable(value) or getattr(value, "__module__", None) != "__main__":
        return None
    name = getattr(value, "__qualname__", "")
    if not name.isidentifier():
        return None
    definition = class_definition(value) if inspect.isclass(value) else function_definition(value)
    return None if definition is None or has_hooks_with_data(value, definition) else definition


def is_data(value: Any) -> bool:
    """Whether `value` is anything but a module, a function or a class."""
    return not inspect.ismodule(value) and not (callable(value) and hasattr(value, "__name__"))


def values_named_in(node: ast.AST, scope: dict[str, Any]) -> list[Any]:
    names = (child.id for child in ast.walk(node) if isinstance(child, ast.Name))
    return [scope[name] for name in names if name in scope]


def has_hooks_with_data(value: Any, definition: Definition) -> bool:
    """Whether defining `value` runs code that uses the script's data, such as a registry.

    Such code is a decorator, a metaclass, or the `__init_subclass__` of a base.
    """
    decorators = definition.tree.decorator_list
    hooks = [named for node in decorators for named in values_named_in(node, definition.scope)]
    if inspect.isclass(value):
        hooks += [
            type(value),
            *(vars(base).get("__init_subclass__", id) for base in value.__mro__),
        ]
    seen: set[int] = set()
    for hook in hooks:
        hook = getattr(hook, "__func__", hook)
        if is_data(hook):
            return True
        if id(hook) in seen or getattr(hook, "__module__", None) != "__main__":
            continue
        seen.add(id(hook))
        if isinstance(hook, types.FunctionType):
            names = names_loaded_by(hook.__code__)
            hooks += [hook.__globals__[name] for name in names if name in hook.__globals__]
        elif inspect.isclass(hook):
            hooks += filter(inspect.isfunction, vars(hook).values())
    return False


@functools.lru_cache(maxsize=64)
def parsed(text: str) -> list[ast.AST]:
    """Returns all nodes of a source text with the root first, or none if it does not parse."""
    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []


def main_files() -> list[str]:
    """Lists the script, and a notebook's cells from the latest back, as `linecache` names them."""
    cached = linecache.cache.items()
    cells = [name for name, entry in cached if len(entry) == 4 and entry[1] is None]
    return [vars(sys.modules["__main__"]).get("__file__", ""), *reversed(cells)]


def main_trees() -> list[ast.AST]:
    return [tree for file in main_files() for tree in parsed("".join(linecache.getlines(file)))[:1]]


def first_line(node: ast.FunctionDef | ast.ClassDef) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def cut_out(node: ast.FunctionDef | ast.ClassDef, lines: list[str]) -> str:
    """Returns the source of a definition, with its decorators and without indentation."""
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
    """Whether the defaults would get the same values again.

    A default such as `k=k` took its value when the function was made, and may differ now.
    """
    written = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    taken = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for expression, value in zip(written, taken):
        names = [child for child in ast.walk(expression) if isinstance(child, ast.Name)]
        is_name = isinstance(expression, ast.Name)
        if names and not (is_name and function.__globals__.get(names[0].id) is value):
            return False
    return True


def has_fixed_body(node: ast.ClassDef, value: type, scope: dict[str, Any]) -> bool:
    """Whether the class's body would give the same methods, and the same dataclass defaults."""
    methods = {child.name: child for child in node.body if isinstance(child, ast.FunctionDef)}
    for name, attribute in vars(value).items():
        method = inspect.unwrap(getattr(attribute, "__func__", attribute))
        if not isinstance(method, types.FunctionType) or method.__module__ != "__main__":
            continue
        if name not in methods:
            # Unless a dataclass has made it, it was added later.
            if not name.startswith("__"):
                return False
        elif not method.__qualname__.endswith(f"{node.name}.{name}"):
            if not methods[name].decorator_list:
                return False
        elif not has_fixed_defaults(methods[name], method):
            return False
    others = [child for child in node.body if not isinstance(child, ast.FunctionDef)]
    # Of an annotated assignment, only the value matters.
    evaluated = [child.value if isinstance(child, ast.AnnAssign) else child for child in others]
    return not any(
        is_data(named) for part in filter(None, evaluated) for named in values_named_in(part, scope)
    )


def class_definition(value: type) -> Definition | None:
    """Finds the source of a class.

    A class does not record its file, but its methods do. Failing that, the script or the latest
    notebook cell with a class of this name is taken.
    """
    scope = vars(sys.modules["__main__"])
    methods = [method for method in vars(value).values() if isinstance(method, types.FunctionType)]
    places = [(method.__code__.co_filename, method.__code__.co_firstlineno) for method in methods]
    places += [(name, 0) for name in main_files()]
    for file, line in places:
        lines = linecache.getlines(file)
        for node in reversed(parsed("".join(lines))):
            if not isinstance(node, ast.ClassDef) or node.name != value.__qualname__:
                continue
            if line == 0 or node.lineno <= line <= (node.end_lineno or 0):
                definition = Definition(node.name, cut_out(node, lines), node, scope)
                return definition if has_fixed_body(node, value, scope) else None
    return None


def changed_attributes(value: Any, definition: Definition) -> dict[str, Any]:
    """Finds the data of a class that its source may not give, as after `Config.rate = 0.5`."""
    # Another metaclass, as that of an Enum, has attributes of its own making.
    if type(value) not in (type, abc.ABCMeta):
        return {}
    written: dict[str, ast.expr | None] = {}
    for node in definition.tree.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            written |= {target.id: node.value for target in targets if isinstance(target, ast.Name)}
    return {
        name: data
        for name, data in vars(value).items()
        if not name.startswith("__")
        and (name in written or not name.startswith("_"))
        and not (hasattr(type(data), "__get__") or inspect.isclass(data) and name not in written)
        and not is_literal_for(data, written.get(name))
    }


def is_literal_for(value: Any, expression: ast.expr | None) -> bool:
    """Whether `expression` is a literal that equals `value`."""
    try:
        return expression is not None and repr(ast.literal_eval(expression)) == repr(value)
    except (ValueError, TypeError):
        return False
