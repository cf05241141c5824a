"""What a script has changed in a class, a function or a module since that was defined."""

from __future__ import annotations

import abc
import ast
import inspect
import linecache
import site
import sys
import sysconfig
from typing import Any

from ._source import Definition, main_files, parsed

INSTALLED = (
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    site.getusersitepackages(),
)


def changed_attributes(value: Any, definition: Definition) -> dict[str, Any]:
    """The data of a class that its source may not give, as after `Config.rate = 0.5`."""
    # Another metaclass, as that of an Enum, has attributes of its own making.
    if type(value) not in (type, abc.ABCMeta):
        return {}
    written: dict[str, ast.expr | None] = {}
    for node in definition.tree.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            written |= {own.id: node.value for own in targets if isinstance(own, ast.Name)}
    return {
        name: own
        for name, own in vars(value).items()
        if not name.startswith("__")
        and (name in written or not name.startswith("_"))
        and not (hasattr(type(own), "__get__") or inspect.isclass(own) and name not in written)
        and not is_spelt(own, written.get(name))
    }


def is_spelt(value: Any, expression: ast.expr | None) -> bool:
    try:
        return expression is not None and repr(ast.literal_eval(expression)) == repr(value)
    except (ValueError, TypeError):
        return False


def assignments_to_modules() -> dict[tuple[str, str], Any]:
    """Such as `config.RATE = 0.5`, for the user's own modules and their classes.

    Returns the present values, by the module's name and the path within it.
    """
    scope, found = vars(sys.modules["__main__"]), {}
    for file in main_files():
        for node in parsed("".join(linecache.getlines(file))):
            if not (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)):
                continue
            owner = evaluated(node.value, scope)
            if inspect.ismodule(owner):
                module, path = owner.__name__, node.attr
            elif inspect.isclass(owner):
                module, path = owner.__module__, f"{owner.__qualname__}.{node.attr}"
            else:
                continue
            if is_own(module) and "<" not in path and node.attr in vars(owner):
                found[module, path] = vars(owner)[node.attr]
    return dict(sorted(found.items()))


def evaluated(node: ast.expr, scope: dict[str, Any]) -> Any:
    """The value of a name such as `a.b`, where `a` is a module or a class."""
    if isinstance(node, ast.Attribute):
        parent = evaluated(node.value, scope)
        has_names = inspect.ismodule(parent) or inspect.isclass(parent)
        return vars(parent).get(node.attr) if has_names else None
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def is_own(module: str) -> bool:
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    is_installed = path.startswith(INSTALLED) or "-packages/" in path
    return module != "__main__" and path != "" and not is_installed
