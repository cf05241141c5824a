"""Checks ERT, the ECDF, the fixed budgets and the anytime score against a function's own log of
every evaluation, and the first two against iohinspector as well.

Usage: check_anytime.py TRIALGRID
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import iohinspector
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

BUDGET = 3000
# COCO's 51 targets.
TARGETS = np.logspace(2, -8, 51)

# A solver that logs its costs. It stops before the budget ends, so its log has every value.
FUNCTION = """
import numpy as np

def search(trial, seed, dimension, function, evaluations):
    rng = np.random.default_rng(seed)
    best, step, costs = rng.uniform(-4, 4, dimension), 1.0, []
    while len(costs) < evaluations - 1 and step > 1e-7:
        point = best + step * rng.normal(size=dimension)
        costs.append(trial.evaluate(point))
        if costs[-1] == min(costs):
            best, step = point, step * 1.3
        else:
            step *= 0.95
    np.save(f"{__file__}-{function}-{seed}.npy", costs)
"""

EXPERIMENT = f"""
trials = 3
budget.evaluations = {BUDGET}
problem = {{ kind = "bbob", function = [1, 3, 8, 14], dimension = 4, target = -1 }}
solver = [{{ name = "own", kind = "python", function = "own.py:search" }}, {{ kind = "cmaes" }}]
"""


def hitting_times(costs: np.ndarray) -> np.ndarray:
    """For each target, the first evaluation that meets it, or infinity."""
    meets = costs[:, None] <= TARGETS
    return np.where(meets.any(axis=0), meets.argmax(axis=0) + 1, np.inf)


def check_against_log(logs: list[np.ndarray], files: dict[str, pd.DataFrame]) -> None:
    hits = np.array([hitting_times(costs) for costs in logs])
    spent = np.minimum(hits, [[len(costs)] for costs in logs])
    successes = np.isfinite(hits).sum(axis=0)
    assert_allclose(files["targets"].target, TARGETS)
    assert_allclose(files["targets"].successes, successes)
    with np.errstate(divide="ignore"):
        assert_allclose(files["targets"].ert, spent.sum(axis=0) / successes)
    shares = [(hits <= budget).mean() for budget in files["ecdf"].evaluations]
    assert_allclose(files["ecdf"].share, shares)
    budgets = files["budgets"].evaluations
    best = [np.mean([costs[:budget].min() for costs in logs]) for budget in budgets]
    assert_allclose(files["budgets"].cost, best)
    # The area under the steps of the attainment curve, one evaluation at a time.
    steps = np.arange(1, BUDGET + 1)
    attained = (hits.reshape(-1, 1) <= steps[:-1]).mean(axis=0)
    assert_allclose(files["summary"].anytime, attained @ np.diff(np.log(steps)) / np.log(BUDGET))


def check_against_peer(manager: iohinspector.DataManager, files: dict[str, pd.DataFrame]) -> None:
    """iohinspector charges a failed run the whole budget, which cmaes does spend."""
    runs = manager.load(monotonic=True, include_meta_data=True)
    # iohinspector takes 50 targets, and lists the hardest first.
    peer = iohinspector.metrics.aggregate_running_time(
        runs, f_min=TARGETS[49], f_max=TARGETS[0], eval_max=BUDGET
    )[::-1]
    assert_allclose(files["targets"].target[:50], peer.raw_y)
    assert_allclose(files["targets"].successes[:50], peer.success_count)
    assert_allclose(files["targets"].ert[:50], peer.ERT)
    # iohinspector's ECDF has no targets, so this one is made from its hitting times.
    aligned = iohinspector.align_data(
        runs, TARGETS[::-1], x_col="raw_y", y_col="evaluations", silence_warning=True
    )
    hits = aligned["evaluations"].to_numpy()
    assert len(hits) == manager.n_runs * len(TARGETS)
    shares = [(hits <= budget).mean() for budget in files["ecdf"].evaluations]
    assert_allclose(files["ecdf"].share, shares)


def main(binary: Path, scratch: Path) -> None:
    (scratch / "own.py").write_text(FUNCTION)
    (scratch / "e.toml").write_text(EXPERIMENT)
    for command in ("run e.toml --out out --quiet", "export out --ioh ioh"):
        subprocess.run([binary, *command.split()], cwd=scratch, check=True, capture_output=True)
    names = ["trials", "summary", "targets", "ecdf", "budgets"]
    frames = {name: pd.read_csv(scratch / f"out/{name}.csv") for name in names}
    manager = iohinspector.DataManager()
    manager.add_folder(str(scratch / "ioh"))
    cells = frames["trials"].groupby(["problem", "solver"])
    for (problem, solver), trials in cells:
        files = {
            name: frame[(frame.problem == problem) & (frame.solver == solver)]
            for name, frame in frames.items()
        }
        function = int(trials["problem.function"].iloc[0])
        if solver == "own":
            logs = [np.load(scratch / f"own.py-{function}-{seed}.npy") for seed in trials.seed]
            check_against_log(logs, files)
        else:
            check_against_peer(manager.select(function_ids=[function], algorithms=[solver]), files)
    print(f"{len(cells)} cells have the ERT and the ECDF of their logs, or of iohinspector")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
