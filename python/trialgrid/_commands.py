"""The package's public functions: `sweep`, `run`, `tune`, `compare`, `diff` and `load`.

Each turns its arguments into a command line, calls the `trialgrid` program, and wraps the findings
that it prints and the files that it writes. `load` only opens an existing directory.
"""

from __future__ import annotations

import csv
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from ._dask import bridge_to
from ._diff import Diff
from ._directory_state import FINDINGS, stamp_of, state_of
from ._functions import refuse_changes
from ._one_line import experiment_of, name_of
from ._program import Error, call
from ._results import Results
from ._toml import Writer

if TYPE_CHECKING:
    import pandas

PathLike = Union[str, "os.PathLike[str]"]
# How often `load` tries to read a directory that keeps changing, before it gives up.
ATTEMPTS = 3


def flags(options: Mapping[str, Any], writer: Writer) -> list[str]:
    """Turns keyword arguments into flags of the program.

    `by_mean=["a", "b"]` becomes `--by-mean=a --by-mean=b`, and a dict gives `KEY=VALUE` pairs.
    """
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={writer.value(item, key)}" for key, item in value.items()]
        elif isinstance(value, (list, tuple)):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def sweep(function: Callable[..., Any], /, *, out: PathLike | None = None, **axes: Any) -> Results:
    """Calls `function` with each combination of values, as in `sweep(fit, lr=[0.1, 0.01]).best`.

    A list holds the values to try, and anything else is one value. They may be any objects. The
    lowest result is the best, unless `maximize` is `True` or names a key of the dict that the
    function returns. `trials`, `seed`, `minimize`, `metrics`, `deterministic`, `resources`,
    `retries`, `rate` and the keywords of `run` can be given too.
    `out` is `results/<function>-sweep` unless given.
    """
    experiment, options = experiment_of(function, axes)
    return _run_or_tune("run", experiment, out or f"results/{name_of(function)}-sweep", options)


def run(
    experiment: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    threads: int | None = None,
    set: Mapping[str, Any] | None = None,
    fresh: bool = False,
    retry_failed: bool = False,
    keep: bool = False,
    until_decided: bool | int = False,
    paper: PathLike | None = None,
    label_prefix: str | None = None,
    metric_name: Mapping[str, str] | None = None,
    table_columns: Mapping[str, Sequence[str]] | None = None,
    quiet: bool = False,
    details: bool = False,
    dask: Any = None,
) -> Results:
    """Runs an experiment, as `trialgrid run` does. Trials that `out` already has are reused.

    `experiment` is the path of a file, or a dict with the same keys. In a dict, `function` and
    `class` may be the objects themselves, and paths are relative to the working directory. `out` is
    `results/<file stem>` unless given, or `results/experiment` for a dict. `paper` is a directory
    for LaTeX tables and PDF figures, whose labels, names and columns the next three keywords
    choose, as in `metric_name={"cost": "tour length"}`. `until_decided` goes on until there is a
    winner; a number is the most trials of each cell. `dask` is a Dask `Client`, or the address of a
    scheduler, whose workers are to run the trials. With `details`, the findings have all tables and
    tests.

    Failed trials are rows of the results. Bad input raises `Error`. Ctrl-C keeps what is finished,
    and the same call goes on from there.
    """
    options = {
        "threads": threads,
        "set": set,
        "fresh": fresh,
        "retry_failed": retry_failed,
        "keep": keep,
        "until_decided": until_decided,
        "paper": paper,
        "label_prefix": label_prefix,
        "metric_name": metric_name,
        "table_columns": table_columns,
        "quiet": quiet,
        "details": details,
        "dask": dask,
    }
    return _run_or_tune("run", experiment, out, options)


def tune(
    experiment: PathLike | Mapping[str, Any] | Callable[..., Any],
    out: PathLike | None = None,
    *,
    budget: int | str | None = None,
    **options: Any,
) -> Results:
    """Searches for the best parameters, as `trialgrid tune` does, and returns the confirmation.

    `budget` is a number of trials, or a CPU time such as `"10m"`. `options` are the command's other
    flags. `out` is as for `run`, with `-tuned` after the name.

    With a function in place of the experiment, the keywords are those of `sweep`, and may have
    ranges: `tune(fit, lr={"from": 1e-4, "to": 1, "log": True}, budget=100).best`.
    """
    if callable(experiment):
        out = out or f"results/{name_of(experiment)}-tuned"
        experiment, options = experiment_of(experiment, options)
    return _run_or_tune("tune", experiment, out, {"budget": budget, **options})


def _run_or_tune(
    command: str,
    experiment: PathLike | Mapping[str, Any],
    out: PathLike | None,
    options: Mapping[str, Any],
) -> Results:
    """Calls `trialgrid run` or `trialgrid tune`. A dict goes to its standard input as TOML."""
    if "TRIALGRID_WORKER" in os.environ:
        raise Error(
            f"trialgrid.{command} was called within a sweep; in a file that holds a solver, "
            "put the call under `if __name__ == '__main__':`"
        )
    writer = Writer()
    if isinstance(experiment, Mapping):
        file, name, text = "-", "experiment", writer.document(experiment)
    else:
        refuse_changes(Path(experiment))
        file, name, text = os.fspath(experiment), Path(experiment).stem, ""
    ending = "-tuned" if command == "tune" else ""
    folder = Path("results", name + ending) if out is None else Path(out)
    with bridge_to(options.get("dask")) as (address, descriptors):
        words = flags({"out": folder, **options, "dask": address}, writer)
        findings = call([command, *words, "--", file], text, writer.variables, descriptors)
    return Results(folder, findings, objects=writer.objects)


def compare(
    data: pandas.DataFrame | PathLike | Sequence[PathLike],
    out: PathLike | None = None,
    **options: Any,
) -> Results:
    """Analyses results made elsewhere: a frame, files or directories.

    `options` are the flags of `trialgrid compare`, as in `solver="model", higher="accuracy"`.
    Without `out`, the files last as long as the `Results` do.
    """
    scratch = tempfile.TemporaryDirectory(prefix="trialgrid-")
    if isinstance(data, (str, os.PathLike)):
        sources = [os.fspath(data)]
    elif isinstance(data, Sequence):
        sources = [os.fspath(path) for path in data]
    else:
        sources = [_saved(data, Path(scratch.name, "frame.csv"))]
    folder = Path(scratch.name, "analysis") if out is None else Path(out)
    # Without `out`, the program need not announce the temporary folder.
    words = flags({"out": folder, "quiet": out is None, **options}, Writer())
    return Results(folder, call(["compare", *words, "--", *sources]), scratch)


def diff(
    old: pandas.DataFrame | Results | PathLike,
    new: pandas.DataFrame | Results | PathLike | None = None,
    **options: Any,
) -> Diff:
    """Compares the results of each solver in `new` with those of the same solver in `old`.

    `options` are the flags of `trialgrid diff`, as in `margin={"accuracy": 0.01}`. A regression
    raises no error: it makes `passed` false. Without `new`, two revisions in `old` are compared.
    """
    with tempfile.TemporaryDirectory(prefix="trialgrid-") as scratch:
        sources = []
        for name, side in (("old", old), ("new", new)):
            if isinstance(side, Results):
                sources.append(os.fspath(side.current_directory()))
            elif isinstance(side, (str, os.PathLike)):
                sources.append(os.fspath(side))
            elif side is not None:
                sources.append(_saved(side, Path(scratch, f"{name}.csv")))
        table = Path(options.pop("csv", None) or Path(scratch, "changes.csv"))
        findings = call(["diff", *flags({"csv": table, **options}, Writer()), "--", *sources])
        with table.open(encoding="utf-8", newline="") as file:
            passed = all(row["finding"] != "regression" for row in csv.DictReader(file))
        return Diff(findings.replace(scratch + os.sep, ""), table.read_text("utf-8"), passed)


def _saved(frame: pandas.DataFrame, path: Path) -> str:
    """Writes a frame as a CSV file for the program to read, and returns the path."""
    # An index that only numbers the rows is left out.
    has_labels = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    frame.to_csv(path, index=has_labels)
    return os.fspath(path)


def load(directory: PathLike) -> Results:
    """Opens a directory that `run` or `compare` has written. This changes nothing in it.

    Until a run ends, the findings and all frames are those of the trials that it has stored so far.
    """
    folder = Path(directory)
    for _ in range(ATTEMPTS):
        stamp = stamp_of(folder)
        try:
            if not state_of(folder).has_ended:
                return _snapshot(folder)
            results = Results(folder, _findings(folder))
        except Error:
            if stamp_of(folder) == stamp:
                raise
        else:
            if stamp_of(folder) == stamp:
                return results
    raise Error(f"{folder} keeps changing while it is read; load it when its run has ended")


def _snapshot(folder: Path) -> Results:
    """Has the program write all result files of the trials so far into a temporary folder."""
    scratch = tempfile.TemporaryDirectory(prefix="trialgrid-")
    files = Path(scratch.name)
    findings = call(["export", f"--snapshot={files}", "--findings", "--", os.fspath(folder)])
    return Results(folder, findings, scratch, snapshot=files)


def _findings(folder: Path) -> str:
    """Returns the findings that `compare` saved, or has them computed from the stored trials."""
    if (folder / FINDINGS).is_file():
        return (folder / FINDINGS).read_text(encoding="utf-8")
    return call(["export", "--findings", "--", os.fspath(folder)])
