"""The probe: tells trialgrid a function's arguments, its source files and its packages.

trialgrid runs this script while it plans an experiment with a Python solver, and reads one line of
JSON from it (see interpreter.rs). The arguments are checked against the solver's `params`, and the
digests of the files become part of the trials' ids.

The probe parses the source, because importing it can take seconds and would miss the imports inside
functions. The module is imported as well only where parsing leaves a doubt.
"""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from typing import Any

import trialgrid_checkout as checkout
import trialgrid_loader as loader

# Code with one of these may import what no `import` statement shows.
DYNAMIC = re.compile(rb"sys\.path|import_module|__import__|addsitedir|spec_from_file_location")


class Fault(Exception):
    """An error for the user. Its text says what is wrong, then `; `, then the fix."""


class Signature:
    """The arguments that can be passed by keyword. `takes_any` means that there is a `**`."""

    def __init__(self) -> None:
        self.arguments: list[str] = []
        self.required: list[str] = []
        self.takes_any = False

    def add(self, name: str, *, has_default: bool) -> None:
        self.arguments.append(name)
        self.required += [] if has_default else [name]

    @classmethod
    def written(cls, tree: ast.Module, name: str) -> Signature | None:
        """Reads the signature of a plain top-level `def`. Returns None if in doubt."""
        definitions = [n for n in ast.walk(tree) if getattr(n, "name", None) == name]
        stores = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name]
        if len(definitions) != 1 or any(isinstance(n.ctx, ast.Store) for n in stores):
            return None
        node = definitions[0]
        if not isinstance(node, ast.FunctionDef) or node not in tree.body:
            return None
        if node.decorator_list or node.args.posonlyargs:
            return None
        signature, given = cls(), node.args
        for place, argument in enumerate(given.args):
            signature.add(argument.arg, has_default=place >= len(given.args) - len(given.defaults))
        for place, argument in enumerate(given.kwonlyargs):
            signature.add(argument.arg, has_default=given.kw_defaults[place] is not None)
        signature.takes_any = given.kwarg is not None
        return signature

    @classmethod
    def of(cls, function: Any, name: str) -> Signature:
        """Inspects the signature of an imported `function`."""
        if not callable(function):
            raise Fault(f"`{name}` is no function but a {type(function).__name__}; name a function")
        signature = cls()
        try:
            parameters = parameters_of(function)
        except ValueError:
            raise Fault(f"`{name}` has no signature; call it from a function of yours") from None
        for arg in parameters:
            if arg.kind == arg.VAR_KEYWORD:
                signature.takes_any = True
            elif arg.kind == arg.POSITIONAL_ONLY and arg.default is arg.empty:
                raise Fault(f"its argument `{arg.name}` cannot be a keyword; remove the `/`")
            elif arg.kind in (arg.POSITIONAL_OR_KEYWORD, arg.KEYWORD_ONLY):
                signature.add(arg.name, has_default=arg.default is not arg.empty)
        if signature.takes_any and not signature.arguments:
            signature.arguments = names_behind(function)
        return signature


def parameters_of(function: Any) -> list[Any]:
    """Returns the parameters without evaluating annotations, which may name what is missing."""
    import inspect

    if sys.version_info < (3, 14):
        return list(inspect.signature(function).parameters.values())
    import annotationlib

    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    return list(signature.parameters.values())


def names_behind(wrapper: Any, depth: int = 0) -> list[str]:
    """Returns the arguments of a function that a decorator without `functools.wraps` hides."""
    import inspect

    if not inspect.isfunction(wrapper) or depth > 8:
        return []
    held = inspect.getclosurevars(wrapper).nonlocals.values()
    inner = [value for value in held if inspect.isfunction(value) and value is not wrapper]
    if len(inner) != 1:
        return []
    parameters = parameters_of(inner[0])
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return named or names_behind(inner[0], depth + 1)


def specs_along(name: str) -> Iterator[ModuleSpec]:
    """Yields the specs of `a`, `a.b` and `a.b.c`, as far as they exist, without importing them."""
    first, *rest = name.split(".")
    try:
        spec = importlib.util.find_spec(first)
    except (ImportError, ValueError):
        return
    while spec is not None:
        yield spec
        if not rest or spec.submodule_search_locations is None:
            return
        # Given its full dotted name, a namespace package would look for its imported parent.
        spec = importlib.machinery.PathFinder.find_spec(
            rest.pop(0), list(spec.submodule_search_locations)
        )


class Survey:
    """Follows imports through the user's own files, to collect those files and their packages."""

    def __init__(self) -> None:
        # The module name of each of the user's files, by path.
        self.files: dict[str, str] = {}
        self.trees: dict[str, ast.Module] = {}
        # The top-level names of the installed modules that those files import.
        self.installed: set[str] = set()
        self.is_in_doubt = False

    def add_module(self, name: str) -> bool:
        """Adds the module `name` and its parent packages. Returns whether the top one exists."""
        parts = name.split(".")
        specs = list(specs_along(name))
        for depth, spec in enumerate(specs, 1):
            if spec.has_location and loader.is_local(spec.origin or ""):
                self.add_file(spec.origin or "", ".".join(parts[:depth]))
            elif spec.has_location:
                self.installed.add(parts[0])
        return bool(specs)

    def add_file(self, path: str, module: str) -> None:
        path = os.path.abspath(path)
        if path in self.files:
            return
        self.files[path] = module
        if path.endswith((".so", ".pyc")):
            return
        with open(path, "rb") as file:
            source = file.read()
        try:
            tree = self.trees[path] = ast.parse(source, path)
        except (SyntaxError, ValueError):
            self.is_in_doubt = True
            return
        self.is_in_doubt |= DYNAMIC.search(source) is not None
        package = module if path.endswith("/__init__.py") else module.rpartition(".")[0]
        for node in ast.walk(tree):
            for name in imported_by(node, package, path):
                exists = self.add_module(name)
                # A module that is missing within `try` or `if` may well be optional.
                self.is_in_doubt |= not exists and node in tree.body

    def add_loaded(self) -> None:
        """Surveys again, with all loaded modules, since the import may have changed sys.path."""
        known, self.files = self.files, {}
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if isinstance(module, type(sys)) else None
            if isinstance(path, str) and loader.is_local(path):
                known.setdefault(path, name)
        for path, name in known.items():
            self.add_file(path, name)


def imported_by(node: ast.AST, package: str, path: str) -> list[str]:
    """Returns the modules that `node` may import. It is part of the file `path` in `package`."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    try:
        base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    except ImportError:
        return [f"no package around {path}"]
    # Each name may be a module of its own.
    return [base, *(f"{base}.{alias.name}" for alias in node.names)]


def versions(modules: set[str]) -> dict[str, str]:
    """Returns the versions of Python, of the packages that hold `modules`, and of their needs."""
    found = {"python": sys.version.split()[0]}
    modules = modules.difference(loader.STANDARD_MODULES)
    if not modules:
        return found
    import importlib.metadata

    def plain(name: str) -> str:
        return re.sub(r"[-_.]+", "-", name).lower()

    start = re.compile(rf"^({'|'.join(map(re.escape, modules))})[/.\n]", re.MULTILINE)
    holders = [
        distribution
        for distribution in importlib.metadata.distributions()
        if start.search(distribution.read_text("RECORD") or "")
        or start.search(distribution.read_text("top_level.txt") or "")
    ]
    for distribution in holders:
        metadata = distribution.metadata
        name = plain(metadata["Name"] or "")
        if not name or name in found:
            continue
        found[name] = metadata["Version"] or "unknown"
        for requirement in metadata.get_all("Requires-Dist") or []:
            needed = re.split(r"[^\w.-]", requirement)[0]
            if "extra" not in requirement.partition(";")[2] and plain(needed) not in found:
                holders += importlib.metadata.distributions(name=needed)
    return found


def imported(target: loader.Target) -> Signature:
    """Imports the user's module, and returns the signature of the function."""
    try:
        module = target.load_module()
    except ModuleNotFoundError as error:
        advice = "install it there, or name another interpreter with `python`"
        raise Fault(f"{sys.executable} has no module `{error.name}`; {advice}") from None
    except BaseException as error:
        advice = "fix that, or move what only a script should do under `if __name__ == ...`"
        advice = "fix that line" if isinstance(error, SyntaxError) else advice
        raise Fault(f"importing it fails\n{loader.traceback_of(error)}; {advice}") from None
    try:
        return Signature.of(target.find_in(module), target.attribute)
    except AttributeError:
        names = [
            k for k, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__
        ]
        advice = f"use one of: {', '.join(names[:30])}" if names else "define it there"
        raise Fault(f"the module has no `{target.attribute}`; {advice}") from None


def root_of(path: str, module: str) -> str | None:
    """Returns the folder from which the file `path` is imported as `module`, if there is one."""
    stem = path.removesuffix(".py").removesuffix("/__init__")
    ending = "/" + module.replace(".", "/")
    return stem.removesuffix(ending) if stem.endswith(ending) else None


def examine(spec: str) -> dict[str, Any]:
    """Returns what trialgrid stores about the function `spec`: the fields of `model::Function`."""
    target, survey = loader.Target(spec), Survey()
    main_file = target.file
    if main_file is not None and not os.path.isfile(main_file):
        advice = "paths are relative to the experiment file"
        raise Fault(f"there is no file {os.path.relpath(main_file)}; {advice}")
    if main_file is None or target.is_in_package:
        survey.add_module(target.module)
        specs = list(specs_along(target.module))
        if main_file is None and len(specs) == target.module.count(".") + 1:
            main_file = specs[-1].origin if specs[-1].has_location else None
    if main_file is not None:
        survey.add_file(main_file, target.module)
    # These include the folder of a package that `pip install -e` has installed, which is not
    # installed where a copy of the project runs.
    found_in = [root_of(path, module) for path, module in survey.files.items()]
    tree = survey.trees.get(os.path.abspath(main_file or ""))
    signature = Signature.written(tree, target.attribute) if tree else None
    if signature is None or survey.is_in_doubt:
        signature = imported(target)
        survey.add_loaded()
    # The files are sorted by module, so that the order is the same wherever they lie.
    files = sorted(survey.files, key=lambda path: (survey.files[path], path))
    roots = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]
    roots += [root for root in found_in if root and root not in target.roots]
    return {
        **vars(signature),
        "files": [loader.shown(path) for path in files],
        "roots": [
            loader.without_home(root)
            for root in dict.fromkeys(roots)
            if any(path.startswith(os.path.join(root, "")) for path in files)
        ],
        "executable": sys.executable,
        "packages": versions(survey.installed),
    }


def main(configuration: dict[str, Any]) -> None:
    output = loader.take_output()
    loader.read_local_source_afresh()
    checkout.prefer_own(loader.FOLDER, names_python=configuration["names_python"])
    try:
        finding: dict[str, Any] = {"found": examine(configuration["function"])}
    except Fault as fault:
        finding = {"fault": str(fault)}
    with open(output, "w") as file:
        file.write(f"\n{json.dumps(finding)}\n")
    # Threads that the user's module has started must not delay the exit.
    os._exit(0)
