"""Gives each tuner the same trials on each scenario, and lets trialgrid judge the winners."""

import csv
import json
import statistics
import subprocess
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..harness import TRIALGRID, Lines, Sweep, measure
from ..instances import Instances
from . import peers
from .scenarios import Noisy, Scenario, all_scenarios
from .space import Configuration

BUDGET = 1000
SEEDS = range(1, 21)
# The peers take over an hour, so their winners are kept. Delete the folder to run them again.
KEPT = Path("target/peers/tuning")
# Optuna leaves it to its user how many trials judge one configuration. It gets the number that
# turns out best on each scenario.
TRIALS_EACH = {"TPE": (1, 5, 10), "random": (5, 10)}

Tuner = Callable[[Scenario, int, int], Configuration]


def tune(scenario: Scenario, budget: int, seed: int) -> Configuration:
    """Runs `tune`. Its budget includes the confirmation, which is no help in choosing."""
    sweep = Sweep(f"seed = {seed}\n{scenario.experiment()}")
    out = sweep.folder / "out"
    measure(TRIALGRID, "tune", str(sweep.folder / "e.toml"), f"--out={out}", f"--budget={budget}")
    winner = tomllib.loads((out / "tuned.toml").read_text())["solver"][0]
    values = winner.get("params", winner)
    names = [parameter.name for parameter in scenario.space if parameter.name in values]
    # A tuned value is written as a list of one.
    return {n: values[n][0] if isinstance(values[n], list) else values[n] for n in names}


def kept_winner(name: str, tuner: Tuner, scenario: Scenario, seed: int) -> Configuration:
    path = KEPT / f"{scenario.name}, {name}, {seed}.json"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(tuner(scenario, BUDGET, seed)))
    winner: Configuration = json.loads(path.read_text())
    return winner


def peer_scores(name: str, tuner: Tuner, scenario: Scenario) -> list[float]:
    return scenario.scores([kept_winner(name, tuner, scenario, seed) for seed in SEEDS])


def all_scores(scenario: Scenario) -> dict[str, list[float]]:
    scores = {
        "tune": scenario.scores([tune(scenario, BUDGET, seed) for seed in SEEDS]),
        "irace": peer_scores("irace", peers.irace, scenario),
    }
    for name, tuner in (("TPE", peers.tpe), ("random", peers.random_search)):
        variants = [
            peer_scores(f"{name}, {each} each", partial(tuner, each=each), scenario)
            for each in TRIALS_EACH[name]
        ]
        scores[name] = min(variants, key=statistics.median)
    return scores


def judge(scores: dict[str, dict[str, list[float]]]) -> tuple[list[dict[str, str]], ...]:
    """The rows of comparisons.csv and of ranks.csv, with `tune` as the baseline."""
    sweep = Sweep("")
    table, out = sweep.folder / "scores.csv", sweep.folder / "out"
    with table.open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["problem", "solver", "seed", "loss"])
        for scenario, by_tuner in scores.items():
            for tuner, losses in by_tuner.items():
                writer.writerows(
                    [scenario, tuner, *pair] for pair in zip(SEEDS, losses, strict=True)
                )
    flags = ["--lower=loss", "--baseline=tune", f"--out={out}", "-q"]
    subprocess.run([TRIALGRID, "compare", table, *flags], stdout=subprocess.DEVNULL, check=True)
    return sweep.rows("comparisons.csv"), sweep.rows("ranks.csv")


def tuning(instances: Instances) -> Lines:
    scenarios = all_scenarios(instances)
    scores = {scenario.name: all_scores(scenario) for scenario in scenarios}
    comparisons, ranks = judge(scores)
    for row in comparisons:
        peer, our_side = (row["b"], "a") if row["a"] == "tune" else (row["a"], "b")
        ours, theirs = (statistics.median(scores[row["problem"]][n]) for n in ("tune", peer))
        verdict = {"a": "worse", "b": "worse", our_side: "better"}.get(
            row["verdict"], row["verdict"]
        )
        yield f"{row['problem']}, median loss", f"{ours:.4g}", f"{peer}: {theirs:.4g}", verdict
    for row in ranks:
        yield f"mean rank of {row['solver']}", f"{float(row['mean_rank']):.2f}", "", ""
    for scenario in scenarios:
        half = scenario.scores([tune(scenario, BUDGET // 2, seed) for seed in SEEDS])
        ours, theirs = statistics.median(half), statistics.median(scores[scenario.name]["irace"])
        outcome = "reached" if ours <= theirs else "not reached"
        yield f"{scenario.name}, half the budget", f"{ours:.4g}", f"irace: {theirs:.4g}", outcome


def tuning_cost() -> Lines:
    """On the noisy function, which takes 0.03 ms. All that `tune` does counts: starting Python,
    storing each trial, the confirmation and the report. The peers keep their trials in memory."""
    scenario = Noisy()

    def ours(budget: int) -> float:
        sweep = Sweep(scenario.experiment())
        command = [TRIALGRID, "tune", str(sweep.folder / "e.toml"), f"--budget={budget}"]
        runs = [measure(*command, f"--out={sweep.folder}/{turn}", "--threads=1") for turn in "abc"]
        return 1000 * min(run.seconds for run in runs) / budget

    def theirs(tuner: Callable[[], object]) -> float:
        started = time.perf_counter()
        tuner()
        return 1000 * (time.perf_counter() - started) / BUDGET

    small, large = ours(BUDGET), ours(10 * BUDGET)
    by_peer = {
        "Rustuna": min(theirs(partial(peers.rustuna_tpe, scenario, BUDGET, 1)) for _ in range(3)),
        "Optuna's TPE": theirs(partial(peers.tpe, scenario, BUDGET, seed=1, each=1)),
    }
    work = "tuning, time for each of"
    for name, time_of_peer in by_peer.items():
        figures = f"{small:.2f} ms", f"{name}: {time_of_peer:.2f} ms"
        yield f"{work} 1,000 trials", *figures, f"{time_of_peer / small:.1f}"
    yield f"{work} 10,000", f"{large:.2f} ms", f"1,000: {small:.2f} ms", f"{large / small:.2f}"
