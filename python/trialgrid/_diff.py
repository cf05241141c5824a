"""The object that `trialgrid.diff` returns, made from the text and the CSV table of the program."""

from __future__ import annotations

import html
import io
from functools import cached_property
from typing import TYPE_CHECKING

from ._results import read

if TYPE_CHECKING:
    import pandas


class Diff:
    """The comparison of new results with old ones. Printed, or in a notebook, it shows the
    findings.
    """

    def __init__(self, findings: str, table: str, passed: bool) -> None:
        self.findings = findings
        """What the program prints."""
        self.passed = passed
        """Whether no regression is shown."""
        self._table = table

    @cached_property
    def changes(self) -> pandas.DataFrame:
        """A row for each problem, solver and metric. See docs/reference/result-files.md."""
        return read(io.StringIO(self._table))

    @property
    def regressions(self) -> pandas.DataFrame:
        """The rows of `changes` that fail the check."""
        return self.changes[self.changes["finding"] == "regression"]

    def __bool__(self) -> bool:
        raise TypeError("a diff is neither true nor false; use its `passed`")

    def __repr__(self) -> str:
        return self.findings

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.findings)}</pre>"
