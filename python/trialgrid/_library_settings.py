"""Carries the global settings of common libraries over to workers, the processes that run trials.

A script may call `numpy.seterr` or `torch.set_default_dtype`, which can alter a result, and which a
worker would not have done. `changed` gives the statements that repeat such settings. Each `of_`
function reads the options of one library.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# The name of an option, its value and its default.
Options = Iterator[tuple[str, Any, Any]]


class Setting(NamedTuple):
    """An option that does not have its default, with the statement that sets it."""

    library: str
    statement: str
    # The statement that gives it its default.
    default: str


def of_numpy(numpy: Any) -> Options:
    for name, value in numpy.geterr().items():
        yield name, value, "ignore" if name == "under" else "warn"


def of_sklearn(sklearn: Any) -> Options:
    for name, value in sklearn.get_config().items():
        if name not in ("display", "print_changed_only"):
            yield name, value, sklearn._config._global_config[name]


def of_pandas(pandas: Any) -> Options:
    config = pandas._config.config
    for name, option in config._registered_options.items():
        group, _, rest = name.partition(".")
        if group in ("mode", "compute", "future") and rest != "chained_assignment":
            # `get_option` would warn of each option that is deprecated.
            yield name, config._global_config[group].get(rest, option.defval), option.defval


def of_decimal(decimal: Any) -> Options:
    context, default = decimal.getcontext(), decimal.DefaultContext
    for name in ("prec", "rounding", "Emin", "Emax", "clamp"):
        yield name, getattr(context, name), getattr(default, name)
    for signal, is_trapped in context.traps.items():
        yield f"traps[_.{signal.__name__}]", is_trapped, default.traps[signal]


def of_mpmath(mpmath: Any) -> Options:
    yield "prec", mpmath.mp.prec, 53


def of_torch(torch: Any) -> Options:
    yield "default_dtype", str(torch.get_default_dtype()).removeprefix("torch."), "float32"


def of_jax(jax: Any) -> Options:
    yield "jax_enable_x64", jax.config.jax_enable_x64, False


# How to read each library's options, and how to set one if the library is imported as `_`.
LIBRARIES: dict[str, tuple[Callable[[Any], Options], str]] = {
    "numpy": (of_numpy, "_.seterr({}={!r})"),
    "sklearn": (of_sklearn, "_.set_config({}={!r})"),
    "pandas": (of_pandas, "_.set_option({!r}, {!r})"),
    "decimal": (of_decimal, "_.getcontext().{} = {!r}"),
    "mpmath": (of_mpmath, "_.mp.{} = {!r}"),
    "torch": (of_torch, "_.set_{}(_.{})"),
    "jax": (of_jax, "_.config.update({!r}, {!r})"),
}


def current() -> dict[str, Setting]:
    """Finds the settings of this process that differ from their defaults."""
    found = {}
    for library, (read, form) in LIBRARIES.items():
        try:
            options = list(read(sys.modules[library]))
        # It is not imported, or this version lacks the setting.
        except (KeyError, AttributeError):
            continue
        for name, value, default in options:
            if value != default:
                statements = (form.format(name, choice) for choice in (value, default))
                found[f"{library}.{name}"] = Setting(library, *statements)
    return found


def changed(fresh: dict[str, Setting], libraries: set[str]) -> list[str]:
    """Returns the statements that turn the `fresh` settings of a new process into this process's.

    Settings that cannot matter to code that uses `libraries` are left out.
    """
    here = current()
    wanted = {
        name: setting._replace(statement=setting.default) for name, setting in fresh.items()
    } | here
    # One package may use another, as scikit-learn uses NumPy.
    files = (getattr(sys.modules.get(name), "__file__", None) or "" for name in libraries)
    uses_packages = any("-packages/" in file for file in files)
    return [
        f"import {setting.library} as _\n{setting.statement}"
        for name, setting in sorted(wanted.items())
        if setting != fresh.get(name)
        and (setting.library in libraries or (uses_packages and setting.library != "decimal"))
    ]
