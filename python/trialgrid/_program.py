"""Calls the `trialgrid` program, and passes on its progress and messages."""

from __future__ import annotations

import codecs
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

INTERRUPTED = 130
# How the program starts the message with which it gives up.
ERROR = "error: "


class Error(Exception):
    """The input is wrong, or the work could not be done. The text names the place and the fix."""


@functools.cache
def path() -> str:
    """The program that was installed with this module, or else the one on PATH."""
    try:
        files = importlib.metadata.files("trialgrid") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    own = (str(file.locate()) for file in files if file.parts[-2:] == ("bin", "trialgrid"))
    found = next(filter(os.path.isfile, own), None) or shutil.which("trialgrid")
    if found is None:
        raise Error("the program `trialgrid` is missing; install the package again")
    return found


def environment() -> dict[str, str]:
    """Functions run on this very Python, and find the modules that it finds."""
    variables = {**os.environ, "TRIALGRID_PYTHON": sys.executable}
    standard = sysconfig.get_path("stdlib")
    own = [standard, *site.getsitepackages(), site.getusersitepackages()]
    added = [
        place
        for place in sys.path
        if os.path.isdir(place) and place not in own and os.path.dirname(place) != standard
    ]
    if added:
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, added))
    return variables


def can_redraw() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Messages:
    """Writes the program's messages to `sys.stderr`, which a notebook shows; but for an error."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        # From a line that starts like an error. A failed trial's output may have one too.
        self.held = ""

    def pass_on(self) -> None:
        """Returns when the program has ended."""
        while chunk := os.read(self.stream.fileno(), 1 << 16):
            for line in self.decoder.decode(chunk).splitlines(keepends=True):
                if line.startswith((ERROR, "failed: ", "\r")):
                    self.release()
                if self.held or line.startswith(ERROR):
                    self.held += line
                else:
                    self.write(line)

    def release(self) -> None:
        self.write(self.held)
        self.held = ""

    def write(self, text: str) -> None:
        if text and sys.stderr is not None:
            sys.stderr.write(text)
            sys.stderr.flush()


def call(arguments: Sequence[str], given: str = "", secrets: dict[str, str] | None = None) -> str:
    """Runs the program with `given` as its input, and returns its output."""
    variables = (
        environment() | (secrets or {}) | ({"TRIALGRID_REDRAW": "1"} if can_redraw() else {})
    )
    # With files for these two, only the messages need to be read while it runs.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(given.encode())
        stdin.seek(0)
        with subprocess.Popen(
            [path(), *arguments], stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=variables
        ) as process:
            assert process.stderr is not None
            messages = Messages(process.stderr)
            try:
                messages.pass_on()
            except BaseException:
                # It may have got the Ctrl-C as well, and a second would end it before it has saved.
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
