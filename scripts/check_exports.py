"""Check that pandas reads trialgrid's CSV files and iohinspector reads `export --ioh`.

Usage: python scripts/check_exports.py target/release/trialgrid
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import iohinspector
import pandas as pd

EXPERIMENT = """
seed = 1
trials = 5

[budget]
evaluations = 400

[[problem]]
name = "planted"
kind = "lizard"
generate = "planted"
ring = [12, 24, 48]
instances = 3

[[solver]]
kind = "backtracking"

[[solver]]
kind = "annealing"
temperature = [0.15, 0.3]

[[solver]]
kind = "ga"
"""

# This command reports no trace, so its exported runs have no cost before their last evaluation.
COMMAND = """
trials = 3
problem.kind = "external"
solver.kind = "command"
solver.command = '''echo '{"cost": {seed}, "evaluations": 500}' '''
"""

# For each file, the columns that pandas must read with each NumPy `dtype.kind`: "i" is integer,
# "f" float, "if" either of those, "b" boolean and "O" text.
TYPES = {
    "trials.csv": {
        "i": "repetition seed evaluations problem.ring",
        "if": "cost solver.temperature",
        "O": "trial problem instance solver status solution",
    },
    "summary.csv": {
        "i": "trials successes instances rank",
        "f": "success_rate success_low success_high ert cost cost_median",
        "b": "chosen_best",
        "O": "problem solver unit",
    },
    "comparisons.csv": {"f": "estimate low high p p_adjusted", "O": "metric a b test verdict"},
    "effects.csv": {"i": "cells", "f": "mean variance_share", "O": "solver parameter"},
    "ranks.csv": {"i": "problems", "f": "mean_rank critical_difference", "O": "metric solver"},
    "rank_comparisons.csv": {"f": "estimate p p_adjusted", "O": "a b verdict"},
    "timings.csv": {"O": "trial"},
}


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"failed: {complaint}")


def check_types(results: Path) -> None:
    for name, kinds in TYPES.items():
        frame = pd.read_csv(results / name)
        require(len(frame) > 0, f"{name} has no rows")
        require(isinstance(frame.index, pd.RangeIndex), f"{name} has more cells than headers")
        for kind, columns in kinds.items():
            for column in columns.split():
                found = frame[column].dtype
                require(found.kind in kind, f"{name}: pandas reads `{column}` as {found}")


def check_ioh(folder: Path, trials: pd.DataFrame) -> None:
    """Checks that each trial is one run, whose data ends at the trial's evaluations and cost."""
    manager = iohinspector.DataManager()
    manager.add_folder(str(folder))
    require(manager.n_runs == len(trials), f"{manager.n_runs} runs for {len(trials)} trials")
    loaded = manager.load(monotonic=False, include_meta_data=True)
    points = pd.DataFrame(loaded.to_dict(as_series=False))
    ends = points.sort_values("evaluations").groupby("data_id").last()
    found = ends[["function_name", "algorithm_name", "evaluations", "raw_y"]]
    expected = trials[["problem", "solver", "evaluations", "cost"]]
    # The format has no evaluation 0.
    expected = expected.assign(evaluations=expected["evaluations"].clip(lower=1))
    require(
        sorted(found.values.tolist()) == sorted(expected.values.tolist()),
        "the runs do not end where the trials do",
    )


def run_and_export(binary: Path, experiment: str, folder: Path) -> pd.DataFrame:
    """Runs `experiment` in `folder`, exports it to `folder/ioh`, and returns its trials.csv."""
    folder.mkdir()
    (folder / "e.toml").write_text(experiment)
    for command in ("run e.toml --out results", "export results --ioh ioh"):
        subprocess.run(
            [binary, *command.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
    return pd.read_csv(folder / "results" / "trials.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the trialgrid program")
    binary = parser.parse_args().binary.resolve()
    runs = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, experiment in (("built-in", EXPERIMENT), ("command", COMMAND)):
            trials = run_and_export(binary, experiment, Path(scratch) / name)
            check_ioh(Path(scratch) / name / "ioh", trials)
            runs += len(trials)
        check_types(Path(scratch) / "built-in" / "results")
    print(f"pandas reads {len(TYPES)} files, and iohinspector all {runs} runs")


if __name__ == "__main__":
    main()
