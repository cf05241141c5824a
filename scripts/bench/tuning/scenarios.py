"""The four scenarios. Each gives every tuner the same space, default and trials."""

import csv
import json
import statistics
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from ..harness import TRIALGRID
from ..instances import Instances, stem
from . import classifier, noisy
from .space import Configuration, Parameter, toml_of

# The peers call trialgrid thousands of times, and have no use for its files.
SCRATCH = "/dev/shm"
# No tuner has met the seeds from here on.
FRESH = 900_000_000


class Scenario(ABC):
    name: str
    space: list[Parameter]
    # The trials that score a winner.
    scoring_trials: int

    @abstractmethod
    def experiment(self) -> str:
        """The experiment file for `tune`, without a seed."""

    @abstractmethod
    def losses(self, configurations: list[Configuration], draw: int, trials: int) -> list[float]:
        """Each configuration's mean loss. `draw` picks the common seeds and training instances."""

    def scores(self, configurations: list[Configuration]) -> list[float]:
        """Each configuration's mean loss on fresh seeds and held-out instances."""
        return self.losses(configurations, FRESH, self.scoring_trials)


def run_built_in(head: str, kind: str, configurations: list[Configuration]) -> list[float]:
    """Each configuration's mean gap, or else mean cost. `head` is the file without its solvers."""
    tables = [
        "\n".join(f"{key} = {json.dumps(value)}" for key, value in configuration.items())
        for configuration in configurations
    ]
    names = {table: f"s{number}" for number, table in enumerate(tables)}
    text = head + "".join(
        f"\n[[solver]]\nkind = '{kind}'\nname = '{name}'\n{table}" for table, name in names.items()
    )
    with tempfile.TemporaryDirectory(dir=SCRATCH) as out:
        command = [TRIALGRID, "run", "-", "--out", out, "-q", "--threads=1"]
        subprocess.run(command, input=text, text=True, stdout=subprocess.DEVNULL, check=True)
        losses: dict[str, list[float]] = {name: [] for name in names.values()}
        with Path(out, "trials.csv").open() as file:
            for row in csv.DictReader(file):
                losses[row["solver"]].append(float(row.get("gap", row["cost"])))
    return [statistics.fmean(losses[names[table]]) for table in tables]


class Rings(Scenario):
    name = "GA on planted rings"
    scoring_trials = 400
    space = [
        Parameter("replacement", "steady-state", ("generational", "steady-state")),
        Parameter("population", 16, low=4, high=400, log=True),
        Parameter("selection", "tournament", ("tournament", "rank", "roulette")),
        Parameter(
            "tournament", 2, low=1, high=10, parent="selection", parent_values=("tournament",)
        ),
        Parameter("crossover", "pmx", ("pmx", "order")),
        Parameter("crossover_rate", 0.5),
        Parameter("mutation", "mixed", ("mixed", "swap", "reverse", "rotate")),
        Parameter("mutation_rate", 1.0),
        Parameter("window", 6, low=2, high=48, log=True),
    ]

    def head(self, instances: int) -> str:
        return f"""trials = 1
            budget.evaluations = 5000
            analysis.metrics = ['cost']
            problem.kind = 'lizard'
            problem.generate = 'planted'
            problem.ring = 48
            problem.instances = {instances}
            """

    def experiment(self) -> str:
        return f"{self.head(1000)}[solver]\nkind = 'ga'\n{toml_of(self.space, '')}"

    def losses(self, configurations: list[Configuration], draw: int, trials: int) -> list[float]:
        return run_built_in(f"seed = {draw}\n{self.head(trials)}", "ga", configurations)


class Qap(Scenario):
    name = "annealing on QAPLIB"
    scoring_trials = 440
    NAMES = """bur26a chr25a els19 esc32a had20 kra30a kra30b kra32 lipa20a nug20 nug30 rou20 scr20
        sko42 ste36a ste36c tai20a tai20b tai30a tai40a tho30 tho40"""
    space = [
        Parameter("moves", "in-turn", ("in-turn", "random")),
        Parameter("temperature", 1.6, low=0.01, high=100, log=True),
        Parameter("schedule", "geometric", ("geometric", "linear", "constant")),
        Parameter(
            "cooling", 0.978, low=0.7, high=0.999, parent="schedule", parent_values=("geometric",)
        ),
        Parameter(
            "stages",
            100,
            low=5,
            high=500,
            log=True,
            parent="schedule",
            parent_values=("geometric", "linear"),
        ),
        Parameter("rounds", 1500, low=2, high=2000, log=True),
    ]

    def __init__(self, instances: Instances) -> None:
        files = instances.choose(".dat", self.NAMES.split())
        self.training, self.testing = files[::2], files[1::2]
        self.table = Path(instances.unpacked.name, "qap.csv").absolute()
        rows = "".join(f"{stem(path)},{instances.value(path)}\n" for path in files)
        self.table.write_text("name,value\n" + rows)

    def head(self, files: list[Path]) -> str:
        return f"""budget.evaluations = 20000
            analysis.metrics = ['gap']
            problem.kind = 'qap'
            problem.files = {json.dumps(list(map(str, files)))}
            problem.best_known = {json.dumps(str(self.table))}
            """

    def experiment(self) -> str:
        return f"""{self.head(self.training + self.testing)}
            tune.test = {json.dumps([path.name for path in self.testing])}
            [solver]\nkind = 'annealing'\n{toml_of(self.space, "")}"""

    def losses(self, configurations: list[Configuration], draw: int, trials: int) -> list[float]:
        files = [self.training[(draw + turn) % len(self.training)] for turn in range(trials)]
        head = f"seed = {draw}\ntrials = 1\n{self.head(files)}"
        return run_built_in(head, "annealing", configurations)

    def scores(self, configurations: list[Configuration]) -> list[float]:
        repetitions = self.scoring_trials // len(self.testing)
        head = f"seed = {FRESH}\ntrials = {repetitions}\n{self.head(self.testing)}"
        return run_built_in(head, "annealing", configurations)


class PythonFunction(Scenario):
    function: Callable[..., float]

    def experiment(self) -> str:
        place = json.dumps(f"{self.function.__code__.co_filename}:{self.function.__name__}")
        solver = f"kind = 'python'\nfunction = {place}\n{toml_of(self.space, 'params.')}"
        return f"problem.kind = 'external'\n[solver]\n{solver}"

    def losses(self, configurations: list[Configuration], draw: int, trials: int) -> list[float]:
        seeds = range(draw * 10_000, draw * 10_000 + trials)
        return [
            statistics.fmean(self.function(seed, **configuration) for seed in seeds)
            for configuration in configurations
        ]


class Classifier(PythonFunction):
    name = "SVM on digits"
    function = staticmethod(classifier.error)
    scoring_trials = 100
    space = [
        Parameter("kernel", "rbf", ("rbf", "poly", "sigmoid")),
        Parameter("penalty", 1.0, low=0.01, high=1000, log=True),
        Parameter("gamma", 0.01, low=0.0001, high=10, log=True),
        Parameter("degree", 3, low=1, high=6, parent="kernel", parent_values=("poly",)),
        Parameter(
            "offset", 0.0, low=-2, high=2, parent="kernel", parent_values=("poly", "sigmoid")
        ),
        Parameter("power", 1.0, low=0.1, high=10, log=True),
        Parameter("scaling", "standard", ("none", "centred", "standard")),
    ]


class Noisy(PythonFunction):
    name = "noisy function"
    function = staticmethod(noisy.loss)
    scoring_trials = 4000
    space = [
        Parameter("x", 0.0, low=-2, high=2),
        Parameter("y", 0.0, low=-2, high=2),
        Parameter("rate", 0.1, low=0.0001, high=1, log=True),
        Parameter("size", 10, low=2, high=500, log=True),
        Parameter("mode", "plain", ("plain", "momentum", "decay")),
        Parameter("momentum", 0.5, parent="mode", parent_values=("momentum",)),
        Parameter(
            "decay", 0.01, low=0.0001, high=0.1, log=True, parent="mode", parent_values=("decay",)
        ),
        Parameter("idle_real", 0.5),
        Parameter("idle_whole", 5, low=1, high=20),
        Parameter("idle_choice", "a", ("a", "b", "c", "d")),
    ]


def all_scenarios(instances: Instances) -> list[Scenario]:
    return [Rings(), Qap(instances), Classifier(), Noisy()]
