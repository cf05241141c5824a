"""Finds and calls the `trialgrid` program.

`call` returns the program's standard output, passes its progress and warnings on to `sys.stderr`,
and turns its final error message into the exception `Error`.
"""

from __future__ import annotations

import functools
import importlib.metadata
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from typing import IO

from ._view import NotebookView, TerminalView, view_here

# The program's exit status after Ctrl-C.
INTERRUPTED = 130
# How the program starts the message with which it gives up.
ERROR = "error: "
# A message that starts with this is the view of the run, with this before each of its lines.
VIEW_LINE = "\x1f"


class Error(Exception):
    """The input is wrong, or the work could not be done. The text names the place and the fix."""


@functools.cache
def path() -> str:
    """Finds the program that was installed with this package, or else the one on PATH."""
    try:
        files = importlib.metadata.files("trialgrid") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    installed = (str(file.locate()) for file in files if file.parts[-2:] == ("bin", "trialgrid"))
    found = next(filter(os.path.isfile, installed), None) or shutil.which("trialgrid")
    if found is None:
        raise Error("the program `trialgrid` is missing; install the package again")
    return found


def environment() -> dict[str, str]:
    """Returns variables that make workers run this Python, and find the modules that it finds."""
    variables = {**os.environ, "TRIALGRID_PYTHON": sys.executable}
    standard = sysconfig.get_path("stdlib")
    usual = [standard, *site.getsitepackages(), site.getusersitepackages()]
    added = [
        place
        for place in sys.path
        if os.path.isdir(place) and place not in usual and os.path.dirname(place) != standard
    ]
    if added:
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, added))
    return variables


class Messages:
    """Copies the program's messages to `sys.stderr`, which a notebook shows.

    An error message is held back, so that it can become the text of an exception.
    """

    def __init__(self, stream: IO[bytes], view: TerminalView | NotebookView | None) -> None:
        self.stream, self.view = stream, view
        # The text since a line that starts like an error. A failed trial may print such a line too.
        self.held = ""

    def pass_on(self) -> None:
        """Copies messages until the program has ended."""
        for line in (raw.decode(errors="replace") for raw in self.stream):
            if line.startswith((ERROR, "failed: ", VIEW_LINE)):
                self.release()
            if self.view and line.startswith(VIEW_LINE):
                self.view.draw(list(filter(None, line.rstrip("\n").split(VIEW_LINE))))
            elif self.held or line.startswith(ERROR):
                self.held += line
            else:
                self.write(line)
        if self.view:
            self.view.close()

    def release(self) -> None:
        """Writes the text that was held back, which has turned out not to be the final error."""
        self.write(self.held)
        self.held = ""

    def write(self, text: str) -> None:
        if text and sys.stderr is not None:
            if self.view:
                self.view.make_way()
            sys.stderr.write(text)
            sys.stderr.flush()


def call(
    arguments: Sequence[str],
    given: str = "",
    secrets: dict[str, str] | None = None,
    descriptors: Sequence[int] = (),
) -> str:
    """Runs the program with `given` as its input, and returns its output.

    `secrets` holds further environment variables. The program inherits the open `descriptors`.
    """
    view, variables = view_here(), environment() | (secrets or {})
    if view:
        variables["TRIALGRID_REDRAW"] = str(view.columns)
    # Input and output go through files, so only one pipe must be read while the program runs.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(given.encode())
        stdin.seek(0)
        with subprocess.Popen(
            [path(), *arguments],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=variables,
            pass_fds=descriptors,
        ) as process:
            assert process.stderr is not None
            messages = Messages(process.stderr, view)
            try:
                messages.pass_on()
            except BaseException:
                # Send SIGTERM, not SIGINT: the program may have got the Ctrl-C as well, and a
                # second one would end it before it has saved its trials.
                process.terminate()
                messages.pass_on()
                raise
        stdout.seek(0)
        output = stdout.read().decode(errors="replace")
    if process.returncode == INTERRUPTED:
        raise KeyboardInterrupt
    if process.returncode < 0:
        raise Error(f"trialgrid was ended by signal {-process.returncode}")
    # Failed trials give status 1 too, but they are results.
    has_results = process.returncode == 0 or (process.returncode == 1 and output != "")
    if not has_results:
        raise Error(messages.held.removeprefix(ERROR).rstrip() or "trialgrid failed; see above")
    messages.release()
    return output
