"""The other tuners. Each returns its winner."""

import subprocess
from pathlib import Path

import optuna
import rustuna

from .scenarios import Scenario
from .space import Configuration, Parameter, default_of

# Each of the tuners' seeds has this many draws to itself.
DRAWS = 2000


def irace(scenario: Scenario, budget: int, seed: int) -> Configuration:
    space, default = scenario.space, default_of(scenario.space)
    parameters = "\n".join(parameter.for_irace() for parameter in space)
    names = " ".join(parameter.name for parameter in space)
    values = " ".join(str(default.get(parameter.name, "NA")) for parameter in space)
    script = str(Path(__file__).with_name("irace.R"))
    command = ["Rscript", script, parameters, f"{names}\n{values}", str(budget), str(seed)]

    def parse(words: list[str]) -> Configuration:
        pairs = zip(space, words, strict=True)
        return {parameter.name: parameter.parse(word) for parameter, word in pairs if word != "NA"}

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:
        assert r.stdin and r.stdout
        for line in r.stdout:
            match line.split():
                case ["run", draw, count]:
                    step = [parse(r.stdout.readline().split()) for _ in range(int(count))]
                    losses = scenario.losses(step, seed * DRAWS + int(draw), 1)
                    print(*losses, file=r.stdin, flush=True)
                case ["winner", *words]:
                    return parse(words)
    raise RuntimeError("irace has named no winner")


def suggest(trial: optuna.Trial, space: list[Parameter]) -> Configuration:
    values: Configuration = {}
    for parameter in space:
        if not parameter.is_used_in(values):
            continue
        if parameter.choices:
            values[parameter.name] = trial.suggest_categorical(
                parameter.name, list(parameter.choices)
            )
        elif parameter.is_whole:
            values[parameter.name] = trial.suggest_int(
                parameter.name, int(parameter.low), int(parameter.high), log=parameter.log
            )
        else:
            values[parameter.name] = trial.suggest_float(
                parameter.name, parameter.low, parameter.high, log=parameter.log
            )
    return values


def with_optuna(
    sampler: optuna.samplers.BaseSampler, scenario: Scenario, budget: int, seed: int, each: int
) -> Configuration:
    """Optuna does not race, so every configuration gets the same `each` trials."""

    def mean_loss(trial: optuna.Trial) -> float:
        return scenario.losses([suggest(trial, scenario.space)], seed * DRAWS + seed, each)[0]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial(default_of(scenario.space))
    study.optimize(mean_loss, n_trials=budget // each)
    return study.best_params


def tpe(scenario: Scenario, budget: int, seed: int, each: int) -> Configuration:
    return with_optuna(optuna.samplers.TPESampler(seed=seed), scenario, budget, seed, each)


def rustuna_tpe(scenario: Scenario, budget: int, seed: int) -> None:
    """It is only timed, so it has one trial for each configuration and names no winner."""

    def loss(trial: optuna.Trial) -> float:
        return scenario.losses([suggest(trial, scenario.space)], seed * DRAWS + seed, 1)[0]

    study = rustuna.create_study(sampler=rustuna.samplers.TPESampler(seed=seed))
    study.optimize(loss, n_trials=budget)


def random_search(scenario: Scenario, budget: int, seed: int, each: int) -> Configuration:
    return with_optuna(optuna.samplers.RandomSampler(seed=seed), scenario, budget, seed, each)
