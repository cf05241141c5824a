"""Writes plain data, and the user's source, as Python code that holds no secret.

`_module_writer` puts this code into the module that it generates for a script's function. Each
string with a secret is replaced by an expression that reads an environment variable. Whether a
string is secret depends on the names that it stands under, such as the variable `API_KEY` or the
dict key `"password"`. They are passed around as `names`, one on each line, the outermost first.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from typing import Any

from ._secrets import Secrets, Text
from ._writes import name_of

# A longer value is pickled, and not written as a literal.
LONGEST_LITERAL = 2_000


def literal(value: Any, names: str, secrets: Secrets, depth: int = 0) -> str | None:
    """Writes plain data as source that is the same in every process. Other data gives None."""
    kind = type(value)
    if kind in (str, bytes):
        return secrets.expression(value, names) or repr(value)
    if kind in (int, bool, type(None)) or (kind is float and math.isfinite(value)):
        return repr(value)
    if kind not in (list, tuple, set, frozenset, dict) or depth > 8 or len(value) > LONGEST_LITERAL:
        return None
    if kind is dict:
        # A key and its value count as a pair, and so as one more level.
        parts = [
            literal(part, under, secrets, depth + 2)
            for key, item in value.items()
            for part, under in ((key, ""), (item, f"{names}\n{key}"))
        ]
        if None in parts or (depth == 8 and value):
            return None
        return f"{{{', '.join(f'{key}: {item}' for key, item in zip(parts[::2], parts[1::2]))}}}"
    items = sorted(value, key=repr) if kind in (set, frozenset) else value
    is_pair = kind is tuple and len(value) == 2 and type(value[0]) is str
    parts = [
        literal(item, f"{names}\n{value[0]}" if is_pair and place else names, secrets, depth + 1)
        for place, item in enumerate(items)
    ]
    texts = [part for part in parts if part is not None]
    if len(texts) < len(parts):
        return None
    listed = ", ".join(sorted(texts) if kind in (set, frozenset) else texts)
    if kind is tuple:
        return f"({listed},)" if texts else "()"
    return f"[{listed}]" if kind is list else f"{kind.__name__}([{listed}])"


def named_parts(node: ast.AST) -> Iterator[tuple[object, ast.AST | None]]:
    """Yields each name that `node` gives to an expression, with that expression.

    A name is an assignment's target, an argument, a dict key, or the key in `get(key, default)`.
    """
    if isinstance(node, ast.Assign):
        for target in node.targets:
            yield name_of(target), node.value
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                yield from zip(map(name_of, target.elts), node.value.elts)
    elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)):
        yield name_of(node.target), node.value
    elif isinstance(node, ast.keyword):
        yield node.arg, node.value
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values):
            yield getattr(key, "value", None), value
    elif isinstance(node, ast.arguments):
        positional = [*node.posonlyargs, *node.args]
        yield from zip((argument.arg for argument in reversed(positional)), reversed(node.defaults))
        yield from zip((argument.arg for argument in node.kwonlyargs), node.kw_defaults)
    elif isinstance(node, ast.Call) and name_of(node.func) in ("get", "getenv", "setdefault"):
        for key, default in zip(node.args, node.args[1:2]):
            yield getattr(key, "value", None), default


def texts_of(node: ast.AST | None) -> Iterator[ast.Constant]:
    """Yields the strings that can be the value of an expression, or items of that value."""
    if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)):
        yield node
    elif isinstance(node, ast.IfExp):
        yield from (*texts_of(node.body), *texts_of(node.orelse))
    elif isinstance(node, (ast.BoolOp, ast.Dict)):
        yield from (text for item in node.values for text in texts_of(item))
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        yield from (text for item in node.elts for text in texts_of(item))


def names_of_texts(tree: ast.AST) -> dict[Any, str]:
    """Maps the node of each string in the source to the names that it stands under."""
    found: dict[Any, str] = {}
    for node in ast.walk(tree):
        for name, part in named_parts(node):
            for text in texts_of(part) if isinstance(name, str) else ():
                found[text] = f"{found.get(text, '')}\n{name}"
    return found


def named_texts(tree: ast.AST) -> list[tuple[str, Text]]:
    """Lists each named string in the source as a pair of its names and its value."""
    return [(names, node.value) for node, names in names_of_texts(tree).items()]


class SecretRemover(ast.NodeTransformer):
    """Replaces each string that holds a secret with code that reads it from the environment."""

    def __init__(self, tree: ast.AST, secrets: Secrets) -> None:
        self.names, self.secrets = names_of_texts(tree), secrets
        self.has_replaced = False

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, (str, bytes)):
            return node
        code = self.secrets.expression(node.value, self.names.get(node, ""))
        self.has_replaced |= code is not None
        return node if code is None else ast.parse(code, mode="eval").body

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """Masks the secrets in a docstring, which must stay a plain string."""
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            return ast.Expr(ast.Constant(self.secrets.masked(node.value.value)))
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """Turns each replaced part of an f-string into a `{...}` field."""
        values: list[ast.expr] = []
        for part in map(self.visit, node.values):
            for term in terms_of(part):
                is_ready = isinstance(term, (ast.Constant, ast.FormattedValue))
                values.append(term if is_ready else ast.FormattedValue(term, -1, None))
        return ast.JoinedStr(values)


def terms_of(node: ast.expr) -> list[ast.expr]:
    """Splits `a + b + c` into its terms."""
    return [*terms_of(node.left), *terms_of(node.right)] if isinstance(node, ast.BinOp) else [node]


def without_secrets(source: str, secrets: Secrets) -> str:
    """Returns `source` unchanged if it holds no secret, and otherwise rewritten without them."""
    tree = ast.parse(source)
    remover = SecretRemover(tree, secrets)
    tree = remover.visit(tree)
    # `ast.unparse` drops the comments, which may hold a secret too.
    is_clean = not remover.has_replaced and secrets.masked(source) == source
    return source if is_clean else ast.unparse(tree)
