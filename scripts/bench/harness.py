"""Runs trialgrid and the Rust peers, and measures them."""

import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TRIALGRID = "target/release/trialgrid"
csv.field_size_limit(1 << 30)

# The work, trialgrid's figure, the peer's, and their ratio.
Line = tuple[str, str, str, str]
Lines = Iterator[Line]
Row = dict[str, str]


@dataclass
class Finished:
    stdout: str
    seconds: float
    peak_mib: float


def measure(*command: str, vector: str = "") -> Finished:
    # A child of Python would inherit Python's peak memory, so GNU time stands between.
    timed = ["/usr/bin/time", "--format=%M", *command]
    environment = os.environ | {"TRIALGRID_VECTOR": vector}
    started = time.perf_counter()
    output = subprocess.run(timed, capture_output=True, text=True, env=environment)
    seconds = time.perf_counter() - started
    if output.returncode != 0:
        raise RuntimeError(f"`{' '.join(command)}` has failed:\n{output.stderr}")
    return Finished(output.stdout, seconds, int(output.stderr.split()[-1]) / 1024)


def peer(*arguments: str) -> tuple[int, float]:
    """The work that a Rust peer did, and its seconds."""
    work, seconds = measure("target/peers/release/peers", *arguments).stdout.split()
    return int(work), float(seconds)


class Sweep:
    """An experiment in a scratch folder on the same disk as the build."""

    def __init__(self, text: str) -> None:
        self.scratch = tempfile.TemporaryDirectory(dir="target")
        self.folder = Path(self.scratch.name)
        (self.folder / "e.toml").write_text(text)

    def run(self, *flags: str, threads: int = 1, vector: str = "") -> Finished:
        places = [str(self.folder / "e.toml"), "--out", str(self.folder / "out")]
        return measure(
            TRIALGRID, "run", *places, "-q", f"--threads={threads}", *flags, vector=vector
        )

    def rows(self, name: str) -> list[Row]:
        with (self.folder / "out" / name).open() as file:
            return list(csv.DictReader(file))

    def total(self, name: str, column: str) -> float:
        return sum(float(row[column]) for row in self.rows(name))

    def evaluation_rate(self) -> float:
        """Runs afresh, and returns the evaluations for each second in trials."""
        self.run("--fresh")
        return self.total("trials.csv", "evaluations") / self.total("timings.csv", "wall_seconds")

    def scoring_rate(self, vector: str = "") -> float:
        """Runs afresh, and returns the hands scored for each second of the whole process. A trial's
        own time leaves its scoring out."""
        seconds = self.run("--fresh", vector=vector).seconds
        return self.total("trials.csv", "problem.hands") / seconds


def rates(work: str, ours: float, name: str, theirs: float) -> Line:
    def show(rate: float) -> str:
        return f"{rate / 1e6:.1f}M" if rate >= 1e6 else f"{rate:,.0f}"

    return work, show(ours), f"{name}: {show(theirs)}", f"{ours / theirs:,.1f}"
