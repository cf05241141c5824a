"""Tells whether a results directory has changed, so that `Results` never mixes two runs' files.

A *stamp* is cheap, and changes with any write; it is taken before and after reading. A `State`
changes only when the results themselves do.
"""

from __future__ import annotations

import contextlib
import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

# The file in which `compare --out` saves the findings that it prints.
FINDINGS = ".trialgrid-findings"


class State(NamedTuple):
    """What a directory holds. It changes with the experiment or any trial, but not when a run only
    reuses the stored trials.
    """

    # A directory that `compare` wrote has no manifest.json.
    has_manifest: bool
    # Whether the last run has finished writing, so that the result files match the manifest.
    has_ended: bool
    content: object


def versions(paths: Iterable[Path]) -> dict[str, tuple[int, int, int]]:
    """Maps the name of each existing file to its inode, time of modification and size."""
    found = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            found[path.name] = (status.st_ino, status.st_mtime_ns, status.st_size)
    return found


def stamp_of(directory: Path) -> object:
    """Returns a value that changes whenever a run starts or writes a result file."""
    return versions([directory / "manifest.json", directory / FINDINGS, *directory.glob("*.csv")])


def checksum(path: Path) -> int:
    total = 0
    with contextlib.suppress(OSError), path.open("rb") as file:
        while chunk := file.read(1 << 20):
            total = zlib.crc32(chunk, total)
    return total


def state_of(directory: Path) -> State:
    try:
        manifest = json.loads((directory / "manifest.json").read_bytes())
    except (OSError, ValueError):
        return State(False, True, stamp_of(directory))
    experiment = [manifest.get(key) for key in ("fingerprint", "stored", "experiment")]
    if not manifest.get("reported", True):
        return State(True, False, (experiment, versions(directory.glob("store/*"))))
    # A trial that has run again has other times, even if its result is the same.
    return State(True, True, (experiment, checksum(directory / "timings.csv")))


def status_of(directory: Path) -> dict[str, Any]:
    """Returns what the program has noted about its last run, which includes the best parameters."""
    try:
        return dict(json.loads((directory / "store" / "status.json").read_bytes()))
    except (OSError, ValueError):
        return {}
