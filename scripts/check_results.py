"""Checks that `compare` and `diff` read other tools' result files correctly.

    python scripts/check_results.py target/release/trialgrid [FOLDER]

scikit-learn, Optuna, IOHexperimenter, hyperfine and pandas are run to write such files, and the
figures that they report are the expected ones. FOLDER has published files in results/ and
benchmarks/, whose figures are known. The checks read the exit status and the CSV files.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import ioh
import numpy as np
import optuna
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC


@dataclass
class Compared:
    """What one call of `compare` gave."""

    # The printed findings with white space normalised, as their wrapping depends on the paths.
    text: str
    folder: Path

    def table(self, name: str, *keys: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv").set_index(list(keys or ["solver"]))


@dataclass
class Checker:
    binary: str
    scratch: Path

    def compare(self, source: Path, *flags: str) -> Compared:
        folder = self.scratch / "out"
        command = [self.binary, "compare", str(source), *flags, "--out", str(folder)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        expect(done.returncode == 0, f"{source}: {done.stderr}")
        text = " ".join(done.stdout.split())
        expect("Read" in text.split(), f"{source}: the findings do not say how it was read")
        return Compared(text, folder)


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")


def near(found: object, expected: object, what: str, within: float = 1e-9) -> None:
    a, b = np.asarray(found, dtype=float), np.asarray(expected, dtype=float)
    is_near = a.shape == b.shape and np.allclose(a, b, rtol=0, atol=within, equal_nan=True)
    expect(is_near, f"{what} is {found}, and not {expected}")


def scikit_learn(checker: Checker) -> None:
    grid = [{"C": [-1, 0.01, 1], "kernel": ["linear"]}, {"C": [0.01, 1], "gamma": [0.1, "auto"]}]
    search = GridSearchCV(SVC(), grid, scoring=["accuracy", "f1_macro"], refit=False, cv=6)
    with warnings.catch_warnings(action="ignore"):
        results = pd.DataFrame(search.fit(*load_iris(return_X_y=True)).cv_results_)
    results.to_csv(checker.scratch / "cv.csv")
    results.to_excel(checker.scratch / "cv.xlsx")
    results.to_json(checker.scratch / "cv.jsonl", orient="records", lines=True)
    results.to_json(checker.scratch / "cv.json")
    for ending in ("csv", "xlsx", "jsonl", "json"):
        summary = checker.compare(checker.scratch / f"cv.{ending}").table("summary")
        for scorer in ("accuracy", "f1_macro"):
            near(summary[scorer], results[f"mean_test_{scorer}"], f"{scorer} from {ending}")
        near(summary["failed"], [6] + [0] * 6, "the failed fits")


def optuna_study(checker: Checker) -> None:
    def objective(trial: optuna.Trial) -> float:
        x = trial.suggest_float("x", -1, 1)
        trial.report(-1, step=0)
        if trial.number % 5 == 1:
            raise optuna.TrialPruned
        return x * x if trial.number % 7 else float("nan")

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(1))
    study.optimize(objective, n_trials=30)
    trials = study.trials_dataframe()
    trials.to_csv(checker.scratch / "study.csv")
    found = checker.compare(checker.scratch / "study.csv", "--lower=value")
    summary = found.table("summary", "rank")
    near(summary.loc[1, ["value", "solver.x"]], [study.best_value, study.best_params["x"]], "best")
    near(summary["trials_pruned"], trials["state"] == "PRUNED", "the pruned trials")
    near(summary["failed"], trials["state"] == "FAIL", "the failed trials")


def iohexperimenter(checker: Checker) -> None:
    rng, spent, hits, best = np.random.default_rng(1), 0, 0, []
    logger = ioh.logger.Analyzer(root=str(checker.scratch / "ioh"), algorithm_name="random")
    for function in range(1, 25):
        problem = ioh.get_problem(function, instance=1, dimension=2)
        problem.attach_logger(logger)
        for _ in range(5):
            gaps = np.array([problem(x) for x in rng.uniform(-5, 5, (100, 2))]) - problem.optimum.y
            problem.reset()
            best.append(gaps.min())
            if function == 1:
                hits += best[-1] <= 1
                spent += int(np.argmax(gaps <= 1)) + 1 if best[-1] <= 1 else 100
    logger.close()
    found = checker.compare(checker.scratch / "ioh")
    near(found.table("summary")["cost"], np.reshape(best, (24, 5)).mean(axis=1), "costs", 1e-6)
    targets = found.table("targets", "problem", "target")
    expect(len(targets) == 24 * 51, "each function has COCO's targets")
    near(targets.loc[("f1_Sphere[dimension=2]", 1.0), "ert"], spent / hits, "the ERT")


def hyperfine(checker: Checker) -> None:
    path = checker.scratch / "times.json"
    command = ["hyperfine", "--runs=6", "-L", "pause", "0,0.05", "sleep {pause}", "--export-json"]
    subprocess.run([*command, str(path)], check=True, capture_output=True)
    means = [result["mean"] for result in json.loads(path.read_text())["results"]]
    near(checker.compare(path).table("time_summary")["mean_wall_seconds"], means, "the means")


def exact_mean_ranks(folder: Path) -> "pd.Series[float]":
    """Computes the mean ranks from exact fractions, as rounding would break a tie."""
    means = {}
    for path in sorted(folder.glob("*_accuracy.csv")):
        table = pd.read_csv(path, index_col=0, float_precision="round_trip")
        means[path.name.split("_")[0]] = table.apply(lambda row: sum(map(Fraction, row)), axis=1)
    return pd.DataFrame(means).dropna().astype(float).rank(axis=1, ascending=False).mean()


def published_ranks(checker: Checker, folder: Path) -> None:
    for name, expected in [
        ("cd-example.csv", {"clf3": 1.533, "clf5": 2, "clf4": 3.5, "clf2": 3.767, "clf1": 4.2}),
        ("results-uea.csv", {"resnet": 1.994, "fcn": 2.682, "encoder": 3.682}),
        ("tsml", exact_mean_ranks(folder / "tsml").to_dict()),
    ]:
        ranks = checker.compare(folder / name).table("ranks", "metric", "solver")
        ranks = ranks.loc["accuracy"]
        near(ranks.loc[list(expected), "mean_rank"], list(expected.values()), name, 5e-4)
        if name == "cd-example.csv":
            near(ranks["friedman_statistic"].iloc[0], 33.466, "Friedman's statistic", 5e-4)
    near(ranks["problems"], [112] * 3, "the shared data sets")

    found = checker.compare(folder / "results-uea-avg-std.csv", "--maximize")
    cells = pd.read_csv(folder / "results-uea-avg-std.csv", index_col=0).iloc[:-2]
    means = cells.map(lambda cell: float(cell.split("(")[0])).mean()
    near(found.table("summary").loc[means.index, "cost"], means, "the means beside spreads")
    expect("a mean and a spread" in found.text, "a note on the spreads")


def published_times(checker: Checker, folder: Path) -> None:
    times = checker.compare(folder / "SAT16-MAIN.arff", "--limit=5000").table("time_summary")
    columns = ["rank", "solved", "par2", "virtual_best_solved", "virtual_best_par2"]
    near(times.loc["MapleCOMSPS_LRB_DRUP", columns], [1, 156, 4713.38, 194, 3326.55], "SAT16", 5e-3)

    scores, kissat = folder / "sat20-par2scores.csv", "Kissat-sc2020-sat-default"
    summary = checker.compare(scores).table("summary")
    near(summary["instances"], [300] * 48, "the instances of SAT20")
    near(summary.loc[kissat, ["rank", "cost"]], [1, 4073.60], "SAT20", 5e-3)
    times = checker.compare(scores, "--limit=5000").table("time_summary")
    near(times.loc[kissat, ["rank", "par2"]], [1, 4073.60], "SAT20 with its limit", 5e-3)

    pairs = checker.compare(folder / "hyperfine.json").table("time_comparisons", "metric")
    near(pairs[["a_mean", "b_mean"]], [[11.61481411152, 11.55440516752]], "the two commands")


def published_tools(checker: Checker, folder: Path) -> None:
    found = checker.compare(folder / "QualityIndicatorSummary.csv")
    summary = found.table("summary", "problem", "solver")
    near(summary.loc[("DTLZ2", "NSGAII"), ["HV_median", "trials"]], [0.20932, 25], "jMetal", 5e-6)
    expect(len(found.table("ranks", "metric").index.unique()) == 7, "seven indicators")

    summary = checker.compare(folder / "amlb-medium-8c1h.csv").table("summary")
    near(summary.loc["oboe", ["failed", "trials", "rank"]], [145, 165, 5], "oboe")

    summary = checker.compare(folder / "scmamp-complete.out", "--maximize").table("summary")
    near(summary["instances"], [30] * 8, "the solvers and instances of scmamp")

    found = checker.compare(folder / "cv_results-svm.csv")
    search, summary = pd.read_csv(folder / "cv_results-svm.csv"), found.table("summary")
    near(summary[["score", "solver.C"]], search[["mean_test_score", "param_C"]], "the search")
    pairs = found.table("comparisons", "metric").loc["score"]
    expect(set(pairs["design"]) == {"5 trials paired by seed"}, "paired folds")
    expect(set(pairs["test"]) == {"corrected resampled t"}, "the test for overlapping folds")

    study = pd.read_csv(folder / "optuna_dataframe.csv")[["value", "params_learning_rate"]]
    summary = checker.compare(folder / "optuna_dataframe.csv").table("summary")
    near(summary[["value", "solver.learning_rate"]], study, "the study")

    found = checker.compare(folder / "ioh")
    targets = found.table("targets", "problem", "solver", "target")
    # The expected ERT comes from the traces of the five runs in algorithm_B.
    traces = (folder / "ioh/algorithm_B/data_f1_Sphere/IOHprofiler_f1_DIM2.dat").read_text()
    runs = [np.loadtxt(run.splitlines()) for run in traces.split("evaluations raw_y\n")[1:]]
    hits = [run[run[:, 1] <= 1, 0][:1] for run in runs]
    ert = sum(hit[0] if len(hit) else 100 for hit in hits) / sum(map(len, hits))
    near(targets.loc[("f1_Sphere[dimension=2]", "algorithm_B", 1.0), "ert"], ert, "the ERT")
    expect(found.table("summary")["trials"].sum() == 25 and len(found.table("ecdf")), "25 runs")


def published_benchmarks(checker: Checker, folder: Path) -> None:
    table = checker.scratch / "changes.csv"

    def diff(old: Path, new: Path, status: int) -> pd.DataFrame:
        command = [checker.binary, "diff", str(old), str(new), "--csv", str(table)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        expect(done.returncode == status, f"{old} against {new}: {done.stderr}")
        return pd.read_csv(table).set_index(["solver", "metric"])

    changes = diff(folder / "crc-old.txt", folder / "crc-new.txt", 0)
    # The medians that benchstat prints.
    for name, medians in [
        ("IEEE/size=15/align=0", [46.55, 44.40]),
        ("IEEE/size=1kB/align=0", [452.5, 94.90]),
        ("Koopman/size=40/align=1", [91.40, 87.65]),
    ]:
        near(changes.loc[(f"CRC32/poly={name}-8", "ns/op"), ["old", "new"]], medians, name)

    changes = diff(folder / "gbench1.json", folder / "gbench2.json", 0)
    near(changes.loc[("BM_2xSlower", "real_time"), "relative"], 1, "twice the time")
    near(changes.loc[("BM_DifferentTimeUnit", "cpu_time"), ["old", "new"]], [1e9, 1], "the units")

    scores = pd.read_csv(folder / "jmh_arraycopy.csv")
    scores.loc[0, ["Score", "Score Error (99.9%)"]] /= 2
    scores.to_csv(checker.scratch / "halved.csv", index=False)
    changes = diff(folder / "jmh_arraycopy.csv", checker.scratch / "halved.csv", 1)
    near(changes["finding"] == "regression", scores.index == 0, "the one halved throughput")

    runs = pd.read_csv(folder / "benchexec_big.csv", sep="\t", header=[0, 1, 2])
    statuses = runs.xs("status", axis=1, level=2)
    tasks = runs.iloc[:, 1].fillna("") + " " + runs.iloc[:, 0]
    expected = tasks.str.extract(r"^(\S*) .*_(true|false)-\1")[1]
    given = statuses.apply(lambda column: column.str.extract("^(true|false)")[0])
    answers = given.apply(lambda column: column == expected.fillna(column)).sum()
    times = checker.compare(folder / "benchexec_big.csv").table("time_summary")
    near(times["solved"], answers, "the right answers of CPAchecker")


def main(binary: str, *folders: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(binary, Path(scratch))
        for check in (scikit_learn, optuna_study, iohexperimenter, hyperfine):
            check(checker)
        for folder in folders:
            for published in (published_ranks, published_times, published_tools):
                published(checker, Path(folder, "results"))
            published_benchmarks(checker, Path(folder, "benchmarks"))
    print(f"compare agrees with four tools{' and the published files' if folders else ''}")


if __name__ == "__main__":
    main(*sys.argv[1:])
