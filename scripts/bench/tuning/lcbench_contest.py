"""`tune` against other tuners on lcbench: with few trials, with early stopping, and with two
goals. `trialgrid compare` judges each pair, with the tasks as instances."""

import csv
import functools
import json
import math
import random
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..harness import TRIALGRID, Lines, Sweep, measure
from ..instances import Instances
from . import lcbench, lcbench_client
from . import lcbench_peers as peers
from .lcbench_peers import SPACE, STEPS, Task
from .space import Configuration

# The search was developed on these tasks, so they are reported apart.
DEVELOPMENT_TASKS = (3945, 167168, 167200, 168908, 189873, 189906)
SEEDS = 20
# The peers take hours, so their answers are kept. Delete the folder to run them again.
KEPT = Path("target/peers/lcbench")
# This many random configurations show a task's range of errors and of times.
RANDOM_SAMPLE = 4000

# It gets a task and a seed, and returns its winner or its front.
Tuner = Callable[[Task, int], list[Configuration]]
# The loss of a tuner on each task and seed.
Losses = dict[tuple[int, int], float]


@dataclass(frozen=True)
class Peer:
    name: str
    tuner: Tuner
    # A slow peer gets fewer seeds on each task, unless it is close to `tune`.
    seeds: int = SEEDS


@dataclass(frozen=True)
class Contest:
    name: str
    # The function in lcbench_client.py, and the further lines of the experiment file.
    function: str
    settings: str
    peers: tuple[Peer, ...]

    def tune(self, task: Task, seed: int) -> list[Configuration]:
        """Returns the cells of the confirmation, whose trials are part of the budget."""
        ranges = [f"params.{parameter.name} = {parameter.for_trialgrid()}" for parameter in SPACE]
        server = json.dumps(lcbench.serve(task.folder))
        sweep = Sweep(f"""seed = {seed}
            {self.settings}
            problem.kind = 'external'
            problem.params = {{ server = {server}, task = {task.number} }}
            [solver]
            kind = 'python'
            function = {json.dumps(f"{lcbench_client.__file__}:{self.function}")}
            {chr(10).join(ranges)}""")
        places = [str(sweep.folder / "e.toml"), f"--out={sweep.folder / 'out'}"]
        measure(TRIALGRID, "tune", *places, "--threads=1")
        rows = sweep.rows("summary.csv")
        return [{one.name: one.parse(row[f"solver.{one.name}"]) for one in SPACE} for row in rows]

    def loss(self, task: Task, answer: list[Configuration]) -> float:
        return -hypervolume(task, answer) if self is TWO_GOALS else task.error(answer[0])


FEW_TRIALS = Contest(
    "40 trials",
    "error",
    "tune.budget = 40",
    (
        Peer("TPE", partial(peers.tpe, trials=40)),
        Peer("Rustuna", partial(peers.with_rustuna, trials=40)),
        Peer("SMAC3", partial(peers.with_smac, trials=40), seeds=3),
        Peer("GP", partial(peers.gaussian_process, trials=40)),
    ),
)
MORE_TRIALS = Contest(
    "200 trials",
    "error",
    "tune.budget = 200",
    (
        Peer("TPE", partial(peers.tpe, trials=200), seeds=3),
        Peer("Rustuna", partial(peers.with_rustuna, trials=200)),
    ),
)
EARLY_STOPPING = Contest(
    "2,080 epochs",
    "error_with_curve",
    f"tune = {{ curve = 'error', steps = {STEPS} }}",
    (
        Peer("TPE with Hyperband", peers.tpe_with_hyperband, seeds=3),
        Peer("SMAC3", peers.smac_multi_fidelity, seeds=3),
    ),
)
TWO_GOALS = Contest(
    "two goals",
    "accuracy_and_time",
    "tune.budget = 200\nanalysis.front = ['accuracy', 'training_time']",
    (
        Peer("TPE", partial(peers.tpe_front, trials=200), seeds=3),
        Peer("NSGA-II", partial(peers.nsga2_front, trials=200)),
    ),
)


@functools.cache
def ranges_of(task: Task) -> list[tuple[float, float]]:
    """The least and the median error of random configurations, and the same of their times."""
    rng = random.Random(0)

    def draw() -> Configuration:
        values: Configuration = {}
        for one in SPACE:
            low, high = (math.log(one.low), math.log(one.high)) if one.log else (one.low, one.high)
            drawn = rng.uniform(low, high)
            values[one.name] = one.parse(str(math.exp(drawn) if one.log else drawn))
        return values

    goals = zip(*(task.error_and_time(draw()) for _ in range(RANDOM_SAMPLE)), strict=True)
    return [(min(values), statistics.median(values)) for values in goals]


def hypervolume(task: Task, front: list[Configuration]) -> float:
    """The area that `front` dominates, up to the median random configuration. The best error and
    the best time of the random ones together would give 1."""
    (best_error, usual_error), (best_time, usual_time) = ranges_of(task)
    area, slowest = 0.0, usual_time
    for error, seconds in sorted(map(task.error_and_time, front)):
        if error < usual_error and seconds < slowest:
            area += (usual_error - error) * (slowest - seconds)
            slowest = seconds
    return area / ((usual_error - best_error) * (usual_time - best_time))


def kept_answer(contest: Contest, peer: Peer, task: Task, seed: int) -> list[Configuration]:
    path = KEPT / f"{contest.name}, {peer.name}, {task.number}, {seed}.json"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(peer.tuner(task, seed)))
    answer: list[Configuration] = json.loads(path.read_text())
    return answer


def seeds_of(task: Task, count: int) -> range:
    """Each task has seeds of its own. A tuner's first trials depend on its seed alone, so the luck
    of a shared seed would count once for each task."""
    first = task.number * SEEDS
    return range(first, first + count)


def losses_of(contest: Contest, tuner: Tuner, tasks: list[Task], seeds: int) -> Losses:
    runs = [(task, seed) for task in tasks for seed in seeds_of(task, seeds)]
    return {(task.number, seed): contest.loss(task, tuner(task, seed)) for task, seed in runs}


def verdict(ours: Losses, theirs: Losses) -> str:
    """What `compare` says of `tune`, on the runs that both have."""
    sweep = Sweep("")
    table, out = sweep.folder / "losses.csv", sweep.folder / "out"
    with table.open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["solver", "instance", "seed", "loss"])
        for name, losses in (("tune", ours), ("peer", theirs)):
            writer.writerows([name, *run, losses[run]] for run in theirs)
    flags = ["--lower=loss", "--baseline=peer", f"--out={out}", "-q"]
    subprocess.run([TRIALGRID, "compare", table, *flags], stdout=subprocess.DEVNULL, check=True)
    word = sweep.rows("comparisons.csv")[0]["verdict"]
    return {"a": "better", "b": "worse"}.get(word, word)


def against(work: str, ours: Losses, name: str, theirs: Losses) -> tuple[str, str, str, str]:
    our_mean, their_mean = (
        abs(statistics.fmean(one[run] for run in theirs)) for one in (ours, theirs)
    )
    figures = f"{our_mean:.4g}", f"{name}: {their_mean:.4g}"
    return f"{work}, {len(theirs)} seeds", *figures, verdict(ours, theirs)


def yahpo(instances: Instances) -> Lines:
    folder = next(instances.folder.absolute().rglob("lcbench/model.onnx")).parent
    space = json.loads((folder / "config_space.json").read_text())["hyperparameters"]
    tasks = [Task(str(folder), int(number)) for number in space[0]["choices"]]
    reported = [task for task in tasks if task.number not in DEVELOPMENT_TASKS]
    development = [task for task in tasks if task.number in DEVELOPMENT_TASKS]
    ours: dict[str, Losses] = {}
    for contest in (FEW_TRIALS, EARLY_STOPPING, TWO_GOALS, MORE_TRIALS):
        ours[contest.name] = losses_of(contest, contest.tune, reported, SEEDS)
        for peer in contest.peers:
            theirs = losses_of(contest, partial(kept_answer, contest, peer), reported, peer.seeds)
            yield against(contest.name, ours[contest.name], peer.name, theirs)
        if contest is EARLY_STOPPING:
            yield against(contest.name, ours[contest.name], "40 trials", ours[FEW_TRIALS.name])
        if contest is not TWO_GOALS:
            mean = statistics.fmean(losses_of(contest, contest.tune, development, SEEDS).values())
            yield f"{contest.name}, the tasks of development", f"{mean:.4g}", "", ""
