"""`trialgrid time` beside hyperfine: its false verdicts, its power, and its own overhead."""

import contextlib
import csv
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .harness import TRIALGRID, Lines

# Does as many steps of work as its argument says.
PROGRAM = """
#include <stdlib.h>
int main(int count, char **arguments) {
    volatile unsigned long state = 1;
    for (long step = atol(arguments[1]); step > 0; step--) state = state * 6364136223846793005 + 1;
}
"""
TRIES_WITHOUT_DIFFERENCE = 200
TRIES_WITH_DIFFERENCE = 20


def hyperfine(folder: Path, *arguments: str) -> list[dict[str, float]]:
    """Returns the mean and the standard deviation of each command."""
    flags = ["--style=none", "--export-json=hyperfine.json"]
    subprocess.run(["hyperfine", *flags, *arguments], cwd=folder, check=True, capture_output=True)
    return list(json.loads((folder / "hyperfine.json").read_text())["results"])


def timed_rows(folder: Path, name: str, *arguments: str) -> list[dict[str, str]]:
    """Runs `trialgrid time`, and returns the rows of its file `name`."""
    command = [os.path.abspath(TRIALGRID), "time", "--out=out", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with (folder / "out" / name).open() as file:
        return list(csv.DictReader(file))


def our_winner(folder: Path, commands: list[str]) -> str | None:
    (comparison,) = timed_rows(folder, "time_comparisons.csv", *commands)
    return comparison.get(comparison["verdict"])


def hyperfines_winner(folder: Path, commands: list[str], *flags: str) -> str | None:
    """hyperfine gives no verdict. This takes its `1.05 ± 0.02 times faster` for one where the ratio
    lies further from 1 than the number after the sign."""
    results = hyperfine(folder, *flags, *commands)
    means = [result["mean"] for result in results]
    ratio = max(means) / min(means)
    spread = ratio * sum((result["stddev"] / result["mean"]) ** 2 for result in results) ** 0.5
    return commands[means.index(min(means))] if ratio - spread > 1 else None


@contextlib.contextmanager
def busy_machine() -> Iterator[None]:
    """Keeps one process more than there are cores busy, each in bursts of a random length."""
    bursts = (
        "import random, time\n"
        "while True:\n"
        "    end = time.time() + random.expovariate(3)\n"
        "    while time.time() < end: pass\n"
        "    time.sleep(random.expovariate(10))"
    )
    loads = [subprocess.Popen(["python3", "-c", bursts]) for _ in range((os.cpu_count() or 1) + 1)]
    try:
        yield
    finally:
        for load in loads:
            load.kill()
            load.wait()


@contextlib.contextmanager
def program_of_20_ms() -> Iterator[tuple[Path, int]]:
    """Gives a folder with one program under the names `a` and `b`, and its steps for 20 ms."""
    with tempfile.TemporaryDirectory(dir="target") as name:
        folder = Path(name)
        (folder / "work.c").write_text(PROGRAM)
        subprocess.run(["cc", "-O2", "-o", "a", "work.c"], cwd=folder, check=True)
        shutil.copy(folder / "a", folder / "b")
        (sample,) = hyperfine(folder, "-N", "--runs=20", "./a 20000000")
        yield folder, round(20_000_000 * 0.020 / sample["median"])


def timing() -> Lines:
    with program_of_20_ms() as (folder, steps):
        ours, theirs = [], []
        for _ in range(5):
            timings = timed_rows(folder, "timings.csv", "true")
            ours.append(1e3 * statistics.mean(float(row["wall_seconds"]) for row in timings))
            theirs.append(1e3 * hyperfine(folder, "-N", "true")[0]["mean"])
        our_mean, their_mean = statistics.median(ours), statistics.median(theirs)
        peer = f"hyperfine -N: {their_mean:.3f} ms"
        yield "the time of `true`", f"{our_mean:.3f} ms", peer, f"{our_mean / their_mean:.2f}"

        commands = [f"./a {round(1.05 * steps)}", f"./b {steps}"]
        for machine, load in (("idle", contextlib.nullcontext), ("busy", busy_machine)):
            found, seconds = [0, 0], [0.0, 0.0]
            with load():
                for side in [0, 1] * TRIES_WITH_DIFFERENCE:
                    started = time.perf_counter()
                    found[side] += (our_winner, hyperfines_winner)[side](
                        folder, commands
                    ) == commands[1]
                    seconds[side] += (time.perf_counter() - started) / TRIES_WITH_DIFFERENCE
            texts = [
                f"{count}/{TRIES_WITH_DIFFERENCE} in {mean:.1f} s"
                for count, mean in zip(found, seconds, strict=True)
            ]
            work = f"5% of 20 ms is found, {machine} machine"
            yield work, texts[0], f"hyperfine: {texts[1]}", f"{seconds[1] / seconds[0]:.1f}"


def false_verdicts() -> Lines:
    """This takes about three quarters of an hour, as each try runs to its limit."""
    with program_of_20_ms() as (folder, steps):
        commands = [f"./a {steps}", f"./b {steps}"]
        for machine, load in (("idle", contextlib.nullcontext), ("busy", busy_machine)):
            with load():
                winners = [our_winner(folder, commands) for _ in range(TRIES_WITHOUT_DIFFERENCE)]
            verdicts = f"{len(winners) - winners.count(None)}/{len(winners)}"
            yield f"verdicts on one program under two names, {machine} machine", verdicts, "", ""
