"""The class `Results`, which gives the CSV files of a results directory as pandas frames.

A later run may replace those files. So `Results` copies the small ones at once, and raises `Error`
rather than read a large one that no longer belongs to its findings.
"""

from __future__ import annotations

import contextlib
import html
import io
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._directory_state import stamp_of, state_of, status_of
from ._program import Error, call

if TYPE_CHECKING:
    import pandas

# These columns hold text, even where every row looks like a number.
LABELS = ["trial", "problem", "instance", "solver", "solution", "error", "a", "b", "curve", "axis"]
# A file of up to this many bytes is copied at once, as a later run may replace it.
LARGEST_COPY = 16 << 20
# The program writes no file that would have no rows. Its frame is empty, with these columns.
COMPARISON_COLUMNS = """
    problem metric a b estimate low high test p p_adjusted verdict effect effect_low effect_high
    effect_measure design note more_needed a_mean b_mean cap scale relative relative_low
    relative_high probability_of_improvement probability_of_improvement_low
    probability_of_improvement_high"""
COLUMNS_WITHOUT_ROWS = {
    "comparisons.csv": COMPARISON_COLUMNS,
    "time_comparisons.csv": COMPARISON_COLUMNS,
    "effects.csv": """
        problem solver parameter metric value cells mean variance_share axis_of difference
        difference_low difference_high design""",
    "importance.csv": "problem solver metric parameter kind share share_low share_high total",
    "ranks.csv": """
        metric solver mean_rank problems friedman_p friedman_p_adjusted critical_difference rank
        missing friedman_statistic""",
    "rank_comparisons.csv": "metric a b estimate test p p_adjusted verdict problems wins losses",
    "instances.csv": "problem instance solver trials",
    "targets.csv": """
        problem solver target trials successes ert ert_low ert_high success_rate success_low
        success_high metric""",
    "time_summary.csv": "problem solver",
}


def read(source: Path | io.StringIO | io.BytesIO) -> pandas.DataFrame:
    """Reads a CSV file of the program's as a frame, with exact floats and the original texts."""
    import pandas

    # From version 3.1 pandas reads every float exactly, and no longer wants to be told.
    version = tuple(map(int, pandas.__version__.split(".")[:2]))
    precision = {"float_precision": "round_trip"} if version < (3, 1) else {}
    frame = pandas.read_csv(
        source,
        dtype=dict.fromkeys(LABELS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **precision,
    )
    # The files put a quote before text that a spreadsheet would run as a formula.
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        escaped = frame[column].astype(str).str.match(r"'+[-=+@\t\r]", na=False)
        if escaped.any():
            frame.loc[escaped, column] = frame.loc[escaped, column].str[1:]
    return frame


class Results:
    """What `sweep`, `run`, `compare` and `load` return. Each frame is read when it is first used.

    docs/reference/result-files.md has the columns. Printed, or shown in a notebook, it gives the
    findings.
    """

    def __init__(
        self,
        directory: Path,
        findings: str,
        scratch: object = None,
        *,
        snapshot: Path | None = None,
        objects: Mapping[tuple[str, str], Any] | None = None,
    ) -> None:
        self.directory = directory.absolute()
        self.findings = findings
        """The ranked tables and the verdicts, as the program prints them."""
        # A temporary folder lasts as long as something refers to it.
        self._scratch = scratch
        # For a run that has not ended, this folder has all files of its trials so far.
        self._snapshot = snapshot
        # The values of parameters that TOML cannot hold, by their names and labels.
        self._objects = objects or {}
        stamp = stamp_of(directory)
        self._state = state_of(directory)
        self._status = status_of(snapshot or directory)
        self._copies: dict[str, bytes] = {}
        if snapshot:
            return
        for path in directory.glob("*.csv"):
            with contextlib.suppress(FileNotFoundError):
                if path.stem in vars(Results) and path.stat().st_size <= LARGEST_COPY:
                    self._copies[path.name] = path.read_bytes()
        if stamp_of(directory) != stamp or not self._state.has_ended:
            raise Error(f"another run is writing to {directory}; give each run its own `out`")

    def current_directory(self) -> Path:
        """Returns the directory, or raises `Error` if a later run has replaced these results."""
        self._refuse_if_replaced()
        return self.directory

    def _refuse_if_replaced(self) -> None:
        state = state_of(self.directory)
        if state == self._state:
            return
        if not self._state.has_ended:
            raise Error(
                f"the run in {self.directory} has gone on since it was loaded; load it again"
            )
        if not state.has_ended:
            raise Error(
                f"a later run in {self.directory} has not ended, and may replace these results; "
                "wait for it, or give each run its own `out`"
            )
        raise Error(
            f"a later run has replaced these results in {self.directory}; run this experiment "
            "again, which reuses its trials, or give each its own `out`"
        )

    @contextlib.contextmanager
    def _unchanged(self) -> Iterator[None]:
        """Raises `Error` unless what the `with` block reads belongs to these results."""
        stamp = stamp_of(self.directory)
        self._refuse_if_replaced()
        try:
            yield
        finally:
            self._refuse_if_replaced()
        if stamp_of(self.directory) != stamp:
            raise Error(f"another run wrote to {self.directory} while it was read; try again")

    def _frame(self, name: str, why_absent: str = "") -> pandas.DataFrame:
        """Reads the CSV file `name`. `why_absent` ends the error message if it is missing."""
        if name in self._copies:
            return read(io.BytesIO(self._copies[name]))
        folder = self._snapshot or self.directory
        with contextlib.nullcontext() if self._snapshot else self._unchanged():
            if (folder / name).is_file():
                return read(folder / name)
        # The first release lacked some of these files, even where there are rows for them.
        is_up_to_date = "best" in self._status or not self._state.has_manifest
        if name in COLUMNS_WITHOUT_ROWS and (
            is_up_to_date or (folder / "time_summary.csv").exists()
        ):
            return read(io.StringIO(",".join(COLUMNS_WITHOUT_ROWS[name].split())))
        if not self._state.has_manifest:
            why = "`compare` writes none"
        else:
            why = why_absent or "an earlier release wrote it; `trialgrid report` adds the file"
        raise Error(f"{self.directory} has no {name}, as {why}")

    def _exported(self, name: str, *flags: str) -> pandas.DataFrame:
        """Reads the table that `trialgrid export` prints with the flag `name`."""
        if self._snapshot:
            return self._frame(f"{name}.csv")
        with self._unchanged():
            words = ["export", f"--{name}=-", *flags, "--", os.fspath(self.directory)]
            return read(io.StringIO(call(words)))

    @property
    def best(self) -> dict[str, Any]:
        """The parameters of the cell that stands first. The findings say whether it has won."""
        if not self._state.has_manifest:
            raise Error("`compare` knows no parameters; take the first row of `summary`")
        if self._status.get("best") is None:
            lack = f"`trialgrid report {self.directory}` has to bring these results up to date"
            raise Error(f"there is no best cell: {self._status.get('why_no_best') or lack}")

        def value_of(name: str, value: Any) -> Any:
            if not (isinstance(value, dict) and "$object" in value):
                return value
            # After `load`, only its label is known of any object but None.
            label = str(value.get("label", value["$object"]))
            is_none = value["$object"] == "builtins:None"
            return None if is_none else self._objects.get((name, label), label)

        return {name: value_of(name, value) for name, value in self._status["best"].items()}

    @cached_property
    def trials(self) -> pandas.DataFrame:
        """A row for each trial."""
        return self._frame("trials.csv")

    @cached_property
    def summary(self) -> pandas.DataFrame:
        """A row for each problem and solver."""
        return self._frame("summary.csv")

    @cached_property
    def comparisons(self) -> pandas.DataFrame:
        """A row for each pair of solvers and each metric, with its verdict."""
        return self._frame("comparisons.csv")

    @cached_property
    def effects(self) -> pandas.DataFrame:
        """The mean of each metric at each value of each swept parameter."""
        return self._frame("effects.csv")

    @cached_property
    def importance(self) -> pandas.DataFrame:
        """The share of the variance that each parameter, each pair and noise explain."""
        return self._frame("importance.csv")

    @cached_property
    def front(self) -> pandas.DataFrame:
        """Each solver's estimates of the metrics of `front`, and whether it is on that front."""
        return self._frame("front.csv", "the results have no `front`")

    @cached_property
    def ranks(self) -> pandas.DataFrame:
        """Mean ranks across problems."""
        return self._frame("ranks.csv")

    @cached_property
    def rank_comparisons(self) -> pandas.DataFrame:
        """The tests of the mean ranks across problems."""
        return self._frame("rank_comparisons.csv")

    @cached_property
    def instances(self) -> pandas.DataFrame:
        """A row for each problem, instance and solver."""
        return self._frame("instances.csv")

    @cached_property
    def targets(self) -> pandas.DataFrame:
        """The successes and the ERT of each solver at each target."""
        return self._frame("targets.csv")

    @cached_property
    def ecdf(self) -> pandas.DataFrame:
        """The share of the targets that each solver has hit within each budget."""
        return self._frame("ecdf.csv", "the results have no targets")

    @cached_property
    def budgets(self) -> pandas.DataFrame:
        """Each solver's best cost within each fixed budget."""
        return self._frame("budgets.csv", "the results have neither targets nor budgets")

    @cached_property
    def timings(self) -> pandas.DataFrame:
        """Each trial's CPU and wall seconds."""
        return self._frame("timings.csv")

    @cached_property
    def time_summary(self) -> pandas.DataFrame:
        """The solved trials, PAR2 and PAR10 of each problem and solver."""
        return self._frame("time_summary.csv")

    @cached_property
    def time_comparisons(self) -> pandas.DataFrame:
        """The verdicts on times."""
        return self._frame("time_comparisons.csv")

    @cached_property
    def traces(self) -> pandas.DataFrame:
        """The `trial`, `evaluations`, `cost` and `seconds` of each point of each trace."""
        return self._exported("traces", "--times")

    @cached_property
    def curves(self) -> pandas.DataFrame:
        """The `trial`, `curve`, `axis`, `x` and `value` of each point of each named curve."""
        return self._exported("curves")

    @property
    def report(self) -> Path:
        """The page with all plots."""
        return (self._snapshot or self.directory) / "report.html"

    def __repr__(self) -> str:
        return self.findings.rstrip()

    def _repr_html_(self) -> str:
        style = "white-space: pre; overflow-x: auto"
        return f'<pre style="{style}">{html.escape(self.findings)}</pre>'
