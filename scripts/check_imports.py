"""Checks that no Rust source files import each other in a circle, and that each top-level module
imports only from those that come before it in `LAYERS`.

A name that is re-exported counts as imported from the file that defines it. A file may use what
the `mod.rs` files above it define, since those hold what their folder shares.

Usage: python scripts/check_imports.py
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
# The modules of one row do not import each other. docs/architecture.md describes them.
LAYERS = [
    ["archive", "error", "math", "clock", "git", "locking", "sorting", "testing"],
    ["rng", "signals", "text"],
    ["secrets", "stats", "older_formats"],
    ["model"],
    ["observed", "operators", "search"],
    ["problems", "solvers", "programs"],
    ["registry"],
    ["experiment"],
    ["store"],
    ["runner", "analysis"],
    ["import"],
    ["report"],
    ["sweep"],
    ["pack"],
    ["library", "cli"],
    ["fuzzing", "studies"],
]

RustPath = tuple[str, ...]


@dataclass
class Module:
    file: Path
    # The path that each imported name stands for, as it is written.
    imports: dict[str, RustPath] = field(default_factory=dict)
    # All paths that the code names, apart from those that it only re-exports.
    used_paths: list[RustPath] = field(default_factory=list)


def paths_in_use_tree(tree: str) -> Iterator[tuple[str, RustPath]]:
    """Yields each name that a `use` brings in, with its path."""
    prefix: list[str] = []
    outer_lengths: list[int] = [0]
    for token in re.findall(r"\w+ as \w+|[\w*]+|[{},]", tree + ","):
        if token == "{":
            outer_lengths.append(len(prefix))
        elif token in "},":
            if len(prefix) > outer_lengths[-1]:
                last, _, alias = prefix[-1].partition(" as ")
                path = tuple(prefix[:-1]) + (() if last == "self" else (last,))
                yield alias or path[-1], path
            if token == "}":
                outer_lengths.pop()
            del prefix[outer_lengths[-1] :]
        else:
            prefix.append(token)


def read_module(file: Path) -> Module:
    code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
    code = re.sub(r'//.*|"(?:\\.|\\\n|[^"\\])*"|\'\\?.\'', "", code)
    module = Module(file)
    statement = re.compile(r"^ *(pub\S* )?use ([^;]+);", re.MULTILINE)
    rest = statement.sub("", code)
    for visibility, tree in statement.findall(code):
        for name, path in paths_in_use_tree(tree):
            module.imports[name] = path
            if not visibility or re.search(rf"\b{re.escape(name)}\b", rest):
                module.used_paths.append(path)
    module.used_paths += [tuple(path.split("::")) for path in re.findall(r"\w+(?:::\w+)+", rest)]
    return module


def read_modules() -> dict[RustPath, Module]:
    modules = {}
    for file in sorted(SOURCES.rglob("*.rs")):
        parts = file.relative_to(SOURCES).with_suffix("").parts
        if parts[-1] not in ("main", "tests"):
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = read_module(file)
    return modules


def resolve(path: RustPath, start: RustPath, modules: dict[RustPath, Module]) -> RustPath:
    """Returns the module that defines what `path` means in the module `start`."""
    place = start
    for position, part in enumerate(path):
        imported = modules[place].imports.get(part)
        if part == "crate":
            place = ()
        elif part == "super":
            place = place[:-1]
        elif (*place, part) in modules and (position < len(path) - 1 or imported is None):
            place = (*place, part)
        elif imported and imported[0] != part:
            return resolve(imported + path[position + 1 :], place, modules)
        elif imported and (*place, part) in modules:
            return (*place, part)
        elif part != "self":
            break
    return place


def dependencies(modules: dict[RustPath, Module]) -> dict[RustPath, set[RustPath]]:
    graph = {}
    for name, module in modules.items():
        targets = {resolve(path, name, modules) for path in module.used_paths}
        graph[name] = {target for target in targets if target != name[: len(target)]}
    return graph


def faults() -> Iterator[str]:
    graph = dependencies(read_modules())
    layer = {name: number for number, row in enumerate(LAYERS) for name in row}
    for name, targets in graph.items():
        for target in sorted(targets):
            if name and name[0] != target[0] and layer[target[0]] >= layer[name[0]]:
                yield f"{'::'.join(name)} imports {'::'.join(target)}, which is in no lower layer"
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of imports: " + " -> ".join("::".join(name) for name in circle)
            graph[circle[0]].remove(circle[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
