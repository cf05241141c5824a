"""Breaks three sweeps in every way that an accident can, resumes them each time, and compares their
results with those of unbroken runs.

In each round a run is started, and at a seeded moment it is killed, its whole job is signalled or
suspended, or an input is edited and the edit undone. Some inputs are named by the experiment, and
the others are only observed. `report` and `prune` run in between, and
beside it. The number of finished trials must never fall.

Usage: kill_and_resume.py TRIALGRID [ROUNDS]
"""

import collections
import contextlib
import difflib
import filecmp
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FILES = ["trials.csv", "summary.csv", "comparisons.csv"]

BUILT_IN = """
problem = { kind = "lizard", generate = "planted", ring = 40, instances = 3 }
solver = [{ kind = "annealing", temperature = [0.2, 0.3] }, { kind = "backtracking" }]
"""
COMMANDS = """
problem = { kind = "external", files = "*.instance", params.table = "table.txt" }
solver = { kind = "command", command = "sh s.sh {seed} {instance} {table} {m}", params.m = [7, 9] }
"""
# An anytime solver: at a signal it prints a poor answer, and exits as if it were done.
SCRIPT = """give_up() { echo 999; exit 0; }
trap give_up TERM HUP INT
read -r instance < "$2"
sleep 0.02 & wait $! || give_up
read -r table < "$3"
. ./helper.sh
echo $(($1 % $4 + instance + table + $(cat "$2.dat") + offset + 100))
"""
INPUTS = {
    "s.sh": SCRIPT,
    "a.instance": "100\n",
    "b.instance": "1000\n",
    "table.txt": "10000\n",
    "helper.sh": "offset=100000\n",
    "a.instance.dat": "1000000\n",
    "b.instance.dat": "10000000\n",
}
FUNCTIONS = """
problem = { kind = "external", params.table = "table.txt" }
solver = { kind = "python", function = "f.py:solve", params.m = [7, 9] }
"""
# Its first trials get forks, and most later ones run in batches. It, too, gives up at a signal.
FUNCTION = """import functools, random, time
OFFSET = int(open("at-import.txt").read())
load = functools.cache(lambda: int(open("in-trial.txt").read()))
def solve(m, table, trial):
    try:
        time.sleep(0.02 if random.random() < 0.05 else 0)
        trial.report(random.random() + 100, evaluations=1)
        read = int(open(table).read()) + load() + OFFSET
        return {"cost": random.randrange(m) + read + 100, "word": trial.id}
    except trial.Stop:
        return 999
"""
FUNCTION_INPUTS = {
    "f.py": FUNCTION,
    "table.txt": "10000\n",
    "at-import.txt": "100000\n",
    "in-trial.txt": "1000000\n",
}


@dataclass
class Sweep:
    binary: str
    folder: Path
    experiment: str
    inputs: dict[str, str]
    # How many repetitions are added whenever it is finished, which puts accidents in every phase.
    growth: int
    trials: int = 0

    def grow(self) -> None:
        self.trials += self.growth
        (self.folder / "e.toml").write_text(f"trials = {self.trials}{self.experiment}")

    def start(self) -> subprocess.Popen[bytes]:
        command = [self.binary, "run", "e.toml", "--out", "broken", "--threads", "2"]
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, cwd=self.folder, stdout=quiet, stderr=quiet)

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self.binary, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def done(self) -> int:
        plan = self.call("plan", "e.toml", "--out", "broken")
        found = re.search(r"(\d+) done in", plan.stdout)
        if found is None or plan.stderr:
            sys.exit(f"`plan` finds fault with the directory: {plan.stderr}")
        return int(found[1])


def job_of(root: int) -> list[int]:
    """A process and its descendants, parents first."""
    children = collections.defaultdict(list)
    # Any process may end during the walk, at which a glob would raise an error.
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            stat = Path("/proc", name, "stat").read_text(errors="replace")
            parent = int(stat.rsplit(") ", 1)[1].split()[1])
            children[parent].append(int(name))
    job = [root]
    for pid in job:
        job += children[pid]
    return job


def send(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def have_accident(sweep: Sweep, run: subprocess.Popen[bytes], chance: random.Random) -> str:
    """Returns what happened."""
    kinds = ["kill", "signal the job", "signal the job", "suspend the job", "report or prune"]
    kind = chance.choice(kinds + ["edit an input"] * (3 if sweep.inputs else 0))
    if kind == "signal the job":
        job = job_of(run.pid)
        number = chance.choice([signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL])
        send(job[:: chance.choice([1, -1])], number)
        run.wait()
    elif kind == "suspend the job":
        job = job_of(run.pid)
        send(job, signal.SIGSTOP)
        time.sleep(chance.uniform(0, 0.3))
        send(job, signal.SIGCONT)
    elif kind == "report or prune":
        sweep.call(chance.choice(["report", "prune"]), "broken")
    elif kind == "edit an input":
        name, text = chance.choice(list(sweep.inputs.items()))
        (sweep.folder / name).write_text(text.replace("100", "200"))
        time.sleep(chance.choice([0.002, 0.01, 0.1]))
        (sweep.folder / name).write_text(text)
    if kind != "kill":
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(chance.uniform(0, 0.2))
    run.kill()
    run.wait()
    return kind


def tidy_up(sweep: Sweep, chance: random.Random) -> None:
    command = chance.choice(["report", "prune", None])
    if command is None or not (sweep.folder / "broken" / "manifest.json").exists():
        return
    before = sweep.done()
    finished = sweep.call(command, "broken")
    if finished.returncode != 0:
        sys.exit(f"`{command}` failed: {finished.stderr}")
    # A run that was planned during an edit has made the edited experiment the directory's.
    if command == "prune" and sweep.done() < before:
        sweep.call("restore", "broken")


def differing_trials(broken: Path, unbroken: Path) -> str:
    """The first rows of trials.csv that differ. A failure may not repeat, so they are shown."""
    wanted, found = (
        (folder / "trials.csv").read_text().splitlines() for folder in (unbroken, broken)
    )
    lines = difflib.unified_diff(wanted, found, "unbroken", "broken", n=0, lineterm="")
    return "\n".join(list(lines)[:40])


def check(sweep: Sweep, rounds: int, chance: random.Random) -> str:
    for name, text in sweep.inputs.items():
        (sweep.folder / name).write_text(text)
    sweep.grow()
    accidents: collections.Counter[str] = collections.Counter()
    done = 0
    # The trials of commands and functions are held back for 0.3 s before they are stored.
    longest_life = 0.6 if sweep.inputs else 0.3
    while accidents.total() < rounds:
        run = sweep.start()
        try:
            if run.wait(timeout=chance.uniform(0, longest_life)) != 0:
                sys.exit("a resumed run failed")
            sweep.grow()
        except subprocess.TimeoutExpired:
            accidents[have_accident(sweep, run, chance)] += 1
        tidy_up(sweep, chance)
        done, before = sweep.done(), done
        if done < before:
            sys.exit(f"{before} trials were done, and now only {done}")
    for out in ("broken", "unbroken"):
        finished = sweep.call("run", "e.toml", "--out", out, "--threads", "8")
        if finished.returncode != 0:
            sys.exit(f"the last run failed: {finished.stderr}")
    folders = sweep.folder / "broken", sweep.folder / "unbroken"
    same, _, _ = filecmp.cmpfiles(*folders, FILES, shallow=False)
    if same != FILES:
        sys.exit(f"these differ: {set(FILES) - set(same)}\n{differing_trials(*folders)}")
    counts = ", ".join(f"{kind} {count}" for kind, count in accidents.most_common())
    return f"{done} trials, {rounds} accidents ({counts}): {', '.join(FILES)} are identical"


def main(binary: str, rounds: int) -> None:
    chance = random.Random(2011)
    cases = [
        ("built-in solvers", BUILT_IN, {}, 30),
        ("commands", COMMANDS, INPUTS, 20),
        ("functions", FUNCTIONS, FUNCTION_INPUTS, 1000),
    ]
    for name, experiment, inputs, growth in cases:
        with tempfile.TemporaryDirectory() as scratch:
            sweep = Sweep(str(Path(binary).resolve()), Path(scratch), experiment, inputs, growth)
            print(f"{name}: {check(sweep, rounds, chance)}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200)
