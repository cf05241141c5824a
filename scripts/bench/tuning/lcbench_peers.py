"""The other tuners on lcbench. Each has its default settings, and returns the configurations that
it recommends: one winner, or its front if there are two goals."""

import logging
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import optuna
import rustuna
from ConfigSpace import Configuration as SmacConfiguration
from ConfigSpace import ConfigurationSpace, Float, Integer
from smac import HyperparameterOptimizationFacade, MultiFidelityFacade, Scenario
from smac.runhistory import TrialValue

from . import lcbench
from .lcbench_client import EPOCHS
from .peers import suggest
from .space import Configuration, Parameter

SPACE = [
    Parameter("batch_size", 91, low=16, high=512, log=True),
    Parameter("learning_rate", 0.003, low=0.0001, high=0.1, log=True),
    Parameter("momentum", 0.5, low=0.1, high=0.99),
    Parameter("weight_decay", 0.05, low=0.00001, high=0.1),
    Parameter("num_layers", 3, low=1, high=5),
    Parameter("max_units", 256, low=64, high=1024, log=True),
    Parameter("max_dropout", 0.5, low=0, high=1),
]
# The budget of early stopping pays for 40 whole trainings.
STEPS = 40 * EPOCHS

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore")


@dataclass(frozen=True)
class Task:
    folder: str
    number: int

    def error(self, configuration: Configuration, epoch: int = EPOCHS) -> float:
        return lcbench.predict(self.folder, self.number, [epoch], configuration)[0][0]

    def error_and_time(self, configuration: Configuration) -> tuple[float, float]:
        error, seconds = lcbench.predict(self.folder, self.number, [EPOCHS], configuration)[0]
        return error, seconds


def best_of(study: optuna.Study, task: Task, trials: int) -> list[Configuration]:
    """Runs a study of Optuna or of Rustuna, which share their interface."""
    tried: list[Configuration] = []

    def error(trial: optuna.Trial) -> float:
        tried.append(suggest(trial, SPACE))
        return task.error(tried[-1])

    study.optimize(error, n_trials=trials)
    return [min(tried, key=task.error)]


def tpe(task: Task, seed: int, trials: int) -> list[Configuration]:
    return best_of(optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), task, trials)


def gaussian_process(task: Task, seed: int, trials: int) -> list[Configuration]:
    return best_of(optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed)), task, trials)


def with_rustuna(task: Task, seed: int, trials: int) -> list[Configuration]:
    sampler = rustuna.samplers.TPESampler(seed=seed)
    return best_of(rustuna.create_study(sampler=sampler), task, trials)


def smac_scenario(seed: int, folder: str, **settings: int) -> Scenario:
    logging.disable(logging.WARNING)
    space = ConfigurationSpace(seed=seed)
    for parameter in SPACE:
        kind = Integer if parameter.is_whole else Float
        space.add(kind(parameter.name, (parameter.low, parameter.high), log=parameter.log))
    return Scenario(space, deterministic=True, seed=seed, output_directory=Path(folder), **settings)


def plain(configuration: SmacConfiguration) -> Configuration:
    return {
        parameter.name: parameter.parse(str(configuration[parameter.name])) for parameter in SPACE
    }


def with_smac(task: Task, seed: int, trials: int) -> list[Configuration]:
    def error(config: SmacConfiguration, seed: int = 0) -> float:
        return task.error(plain(config))

    with tempfile.TemporaryDirectory() as folder:
        scenario = smac_scenario(seed, folder, n_trials=trials)
        smac = HyperparameterOptimizationFacade(scenario, error, logging_level=False)
        return [plain(smac.optimize())]


def smac_multi_fidelity(task: Task, seed: int) -> list[Configuration]:
    """A configuration that is promoted goes on with its training, and pays only for new epochs."""

    def unused(config: SmacConfiguration, budget: float, seed: int = 0) -> float:
        raise NotImplementedError("the loop below runs the trials")

    trained: dict[SmacConfiguration, int] = {}
    with tempfile.TemporaryDirectory() as folder:
        # SMAC3 sizes its initial design by this guess of the number of trials.
        scenario = smac_scenario(seed, folder, n_trials=200, min_budget=1, max_budget=EPOCHS)
        smac = MultiFidelityFacade(scenario, unused, logging_level=False)
        while sum(trained.values()) < STEPS:
            asked = smac.ask()
            epoch = round(asked.budget)
            trained[asked.config] = max(epoch, trained.get(asked.config, 0))
            smac.tell(asked, TrialValue(task.error(plain(asked.config), epoch)), save=False)
    return [min((plain(one) for one in trained if trained[one] == EPOCHS), key=task.error)]


def tpe_with_hyperband(task: Task, seed: int) -> list[Configuration]:
    pruner = optuna.pruners.HyperbandPruner(min_resource=1, max_resource=EPOCHS)
    sampler = optuna.samplers.TPESampler(seed=seed)
    # The study's name decides which bracket a trial falls into.
    study = optuna.create_study(sampler=sampler, pruner=pruner, study_name=str(seed))
    spent = 0

    def error(trial: optuna.Trial) -> float:
        nonlocal spent
        configuration = suggest(trial, SPACE)
        for epoch in range(1, EPOCHS + 1):
            spent += 1
            trial.report(task.error(configuration, epoch), epoch)
            if epoch < EPOCHS and trial.should_prune():
                raise optuna.TrialPruned
        return task.error(configuration)

    while spent < STEPS:
        study.optimize(error, n_trials=1)
    return [study.best_params]


def two_goals(sampler: optuna.samplers.BaseSampler, task: Task, trials: int) -> list[Configuration]:
    study = optuna.create_study(sampler=sampler, directions=["minimize", "minimize"])
    study.optimize(lambda trial: task.error_and_time(suggest(trial, SPACE)), n_trials=trials)
    return [trial.params for trial in study.best_trials]


def tpe_front(task: Task, seed: int, trials: int) -> list[Configuration]:
    return two_goals(optuna.samplers.TPESampler(seed=seed), task, trials)


def nsga2_front(task: Task, seed: int, trials: int) -> list[Configuration]:
    return two_goals(optuna.samplers.NSGAIISampler(seed=seed), task, trials)
