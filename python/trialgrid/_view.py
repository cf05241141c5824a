"""Draws the view of a running sweep, which the program sends as a list of lines again and again."""

from __future__ import annotations

import html
import shutil
import sys
from typing import Any

NOTEBOOK_COLUMNS = 100


class TerminalView:
    def __init__(self) -> None:
        # A line that fills the last column or the last row may scroll the terminal.
        self.columns, self.rows = (size - 1 for size in shutil.get_terminal_size())
        self.height = 0

    def draw(self, lines: list[str]) -> None:
        lines = lines[: self.rows]
        # The codes move the cursor up, and erase all that is below it.
        erase = f"\x1b[{self.height}A\x1b[J" if self.height else ""
        sys.stderr.write(erase + "".join(f"{line}\n" for line in lines))
        sys.stderr.flush()
        self.height = len(lines)

    def make_way(self) -> None:
        """Prepares for a message that is to stay."""
        self.draw([])

    close = make_way


class NotebookView:
    columns = NOTEBOOK_COLUMNS

    def __init__(self) -> None:
        self.handle: Any = None

    def draw(self, lines: list[str]) -> None:
        # The program erases its view between the rounds of a run, which would only flicker here.
        if lines:
            text = "\n".join(lines)
            self.show({"text/plain": text, "text/html": f"<pre>{html.escape(text)}</pre>"})

    def show(self, forms: dict[str, str]) -> None:
        if self.handle is None:
            display = sys.modules["IPython.display"].display
            self.handle = display(forms, raw=True, display_id=True)
        else:
            self.handle.update(forms, raw=True)

    def make_way(self) -> None:
        """Messages have an output of their own."""

    def close(self) -> None:
        if self.handle is not None:
            self.show({"text/plain": "", "text/html": ""})


def view_here() -> TerminalView | NotebookView | None:
    """Returns None where nothing can be drawn over, as in a log."""
    if "ipykernel" in sys.modules and "IPython.display" in sys.modules:
        return NotebookView()
    return TerminalView() if sys.stderr is not None and sys.stderr.isatty() else None
