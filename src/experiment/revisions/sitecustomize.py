"""Makes Python import a project's modules from the checkout of the revision that is being run.

`pip install -e`, `pip install .` and PYTHONPATH all tie an environment to one copy of a project.
Every revision would then run that copy, and a comparison would find no difference. trialgrid puts
this file's folder on PYTHONPATH for a solver with a `revision`, so each Python that the solver
starts runs it first.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

HERE = os.path.dirname(__file__)
# Each of these paths ends with a slash.
CHECKOUTS = os.path.realpath(os.path.dirname(HERE)) + "/"
CHECKOUT = os.path.realpath(os.environ.get("TRIALGRID_CHECKOUT", "/")) + "/"
WORKING_TREE = os.path.realpath(os.environ.get("TRIALGRID_WORKING_TREE", "/")) + "/"
OF_PYTHON = (os.path.realpath(os.path.dirname(os.__file__)) + "/", CHECKOUTS + "python/")
resolved_folders: "dict[str, str]" = {}


def counterpart(path: str) -> "str | None":
    """Returns the file that takes the place of the module at `path`, or None if that stays."""
    environment, is_installed, inner = path.rpartition("/site-packages/")
    if is_installed:
        # A build may have made an environment for this revision alone.
        if environment.startswith(CHECKOUT) and CHECKOUT != WORKING_TREE:
            return None
        # Only a package is taken to be the project's, as a script may be named like a module.
        # The rest of it is then found beside its `__init__.py`.
        is_package = inner.partition("/")[2] == "__init__.py" and not inner.startswith("test")
        copies = [CHECKOUT + folder + inner for folder in ("src/", "")]
        return next(filter(os.path.exists, copies), None) if is_package else None
    if path.startswith(OF_PYTHON):
        return None
    if path.startswith(CHECKOUTS):
        return CHECKOUT + path[len(CHECKOUTS) :].partition("/")[2]
    return CHECKOUT + path[len(WORKING_TREE) :] if path.startswith(WORKING_TREE) else None


class RevisionFinder:
    """Lets the other finders find a module, and then takes its counterpart in the checkout."""

    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        others = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (
            other.find_spec(name, path, target) for other in others if hasattr(other, "find_spec")
        )
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        origin = resolved(spec.origin)
        local = counterpart(origin)
        if local is None or local == origin:
            return spec
        if not os.path.exists(local):
            raise ModuleNotFoundError(
                f"No module named {name!r} in this revision. If all revisions are to share it, "
                "list its file under `files`.",
                name=name,
            )
        return spec_from_file_location(name, local)


def resolved(path: str) -> str:
    """Resolves the links in the folder of `path`."""
    folder, name = os.path.split(path)
    if folder not in resolved_folders:
        resolved_folders[folder] = os.path.realpath(folder)
    return os.path.join(resolved_folders[folder], name)


def run_hidden_module() -> None:
    """Runs the environment's own `sitecustomize`, which this file hides."""
    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != HERE])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


run_hidden_module()
if "TRIALGRID_CHECKOUT" in os.environ:
    sys.meta_path.insert(0, RevisionFinder)
