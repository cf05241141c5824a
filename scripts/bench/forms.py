"""`compare` on a million trials in each form, against the same trials in a plain CSV file."""

import json
import resource
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from .harness import TRIALGRID, Lines, measure

TRIALS = 1_000_000


@dataclass
class Form:
    name: str
    write: Callable[[pd.DataFrame, Path], object]


def trials(solvers: int, instances: int) -> pd.DataFrame:
    """A plain table, with as many seeds as make a million rows."""
    seeds = TRIALS // (solvers * instances)
    names = [[f"i{n}" for n in range(instances)], [f"s{n}" for n in range(solvers)], range(seeds)]
    index = pd.MultiIndex.from_product(names, names=["instance", "solver", "seed"])
    costs = np.random.default_rng(1).lognormal(size=len(index))
    return pd.DataFrame({"cost": costs}, index).reset_index()


def other_titles(table: pd.DataFrame, path: Path) -> None:
    table = table.set_axis(["dataset_name", "classifier_name", "iteration", "loss"], axis=1)
    table.assign(archive="UCR", host=table["iteration"] % 7).to_csv(path, index=False)


def arff(table: pd.DataFrame, path: Path) -> None:
    attributes = "".join(f"@ATTRIBUTE {title} STRING\n" for title in table)
    path.write_text(f"@RELATION r\n{attributes}@DATA\n{table.to_csv(index=False, header=False)}")


def workbook(table: pd.DataFrame, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(list(table))
    for row in table.itertuples(index=False):
        sheet.append(row)
    book.save(path)


def stacked(table: pd.DataFrame, path: Path) -> None:
    metrics = np.where(table["seed"] % 2, "HV", "IGD")
    table = table.assign(seed=table["seed"] // 2, IndicatorName=metrics)
    table.rename(columns={"seed": "ExecutionId", "cost": "Value"}).to_csv(path, index=False)


def automl(table: pd.DataFrame, path: Path) -> None:
    table = table.set_axis(["task", "framework", "fold", "result"], axis=1)
    table.assign(info="", auc=table["result"]).to_csv(path, index=False)


def wide(table: pd.DataFrame, path: Path) -> None:
    spread = table.pivot(index=["instance", "seed"], columns="solver", values="cost")
    spread.droplevel("seed").to_csv(path)


def with_spreads(table: pd.DataFrame, path: Path) -> None:
    wide(table.assign(cost=table["cost"].astype(str) + " ± 0.1"), path)


def transposed(table: pd.DataFrame, path: Path) -> None:
    table.pivot(index="solver", columns="instance", values="cost").to_csv(path)


def resamples(table: pd.DataFrame, path: Path) -> None:
    path.mkdir()
    for solver, trials in table.groupby("solver"):
        spread = trials.pivot(index="instance", columns="seed", values="cost")
        spread.to_csv(path / f"{solver}_loss.csv", index_label="Resamples:")


def scikit_learn(table: pd.DataFrame, path: Path) -> None:
    folds = table.pivot(index="solver", columns="seed", values="cost")
    folds.add_prefix("split").add_suffix("_test_score").to_csv(path, index_label="param_C")


def optuna(table: pd.DataFrame, path: Path) -> None:
    study = {"value": table["cost"], "params_x": table["solver"], "state": "COMPLETE"}
    pd.DataFrame(study).to_csv(path, index_label="number")


def hyperfine(table: pd.DataFrame, path: Path) -> None:
    results = [
        {"command": name, "times": list(trials["cost"])} for name, trials in table.groupby("solver")
    ]
    path.write_text(json.dumps({"results": results}, indent=2))


def ioh(table: pd.DataFrame, path: Path) -> None:
    """Writes the table as IOHprofiler files, with ten rows as the points of one run."""
    for solver, trials in table.groupby("solver"):
        folder = path / str(solver)
        folder.mkdir(parents=True)
        runs = -np.sort(-trials["cost"].to_numpy().reshape(-1, 10))
        points = ("".join(f"{1 + 9 * n} {y:.10f}\n" for n, y in enumerate(run)) for run in runs)
        (folder / "t.dat").write_text("".join(f"evaluations raw_y\n{run}" for run in points))
        outlines = [
            {"instance": 1, "evals": 100, "best": {"evals": 82, "y": y}} for y in runs[:, 9]
        ]
        description = {
            "function_id": 1,
            "function_name": "Sphere",
            "algorithm": {"name": solver},
            "scenarios": [{"dimension": 2, "path": "t.dat", "runs": outlines}],
        }
        (folder / "IOHprofiler_f1.json").write_text(json.dumps(description))


def json_lines(table: pd.DataFrame, path: Path) -> None:
    table.to_json(path, orient="records", lines=True, double_precision=15)


def json_array(table: pd.DataFrame, path: Path) -> None:
    table.to_json(path, orient="records", double_precision=15)


def designs() -> Iterator[tuple[pd.DataFrame, list[Form]]]:
    yield (
        trials(10, 1_000),
        [
            Form("other titles", other_titles),
            Form("a row for each value", stacked),
            Form("a column for each solver", wide),
            Form("the same with spreads", with_spreads),
            Form("a file for each solver", resamples),
            Form("AutoML Benchmark", automl),
            Form("ARFF", arff),
            Form("JSON Lines", json_lines),
            Form("JSON", json_array),
            Form("xlsx", workbook),
        ],
    )
    yield trials(50, 20_000), [Form("a row for each solver", transposed)]
    yield trials(10_000, 1), [Form("scikit-learn", scikit_learn), Form("Optuna", optuna)]
    yield trials(10, 1), [Form("hyperfine", hyperfine), Form("IOHprofiler", ioh)]


def cpu_seconds(path: Path, new: Path | None = None) -> float:
    """Times `compare` with all its files, or `diff` if `new` is given; the best of three runs."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        before = used()
        if new is None:
            measure(TRIALGRID, "compare", str(path), "--out", f"{path}.out")
        else:
            measure(TRIALGRID, "diff", str(path), str(new))
        return used() - before

    return min(once() for _ in range(3))


def forms() -> Lines:
    for table, own_forms in designs():
        with tempfile.TemporaryDirectory(dir="target") as scratch:
            table.to_csv(Path(scratch, "plain"), index=False)
            plain = cpu_seconds(Path(scratch, "plain"))
            for number, form in enumerate(own_forms):
                path = Path(scratch, str(number))
                form.write(table, path)
                ours = cpu_seconds(path)
                yield (
                    f"a million results: {form.name}",
                    f"{ours:.2f} s",
                    f"plain CSV: {plain:.2f} s",
                    f"{ours / plain:.2f} times as long",
                )


def sizes() -> Lines:
    """Ten times as many cells or metrics, against the smaller number."""
    generator = np.random.default_rng(1)

    def table(path: Path, solvers: int, metrics: int) -> Path:
        names = [[f"s{n}" for n in range(solvers)], range(10)]
        index = pd.MultiIndex.from_product(names, names=["solver", "seed"])
        values = generator.lognormal(size=(len(index), metrics))
        pd.DataFrame(values, index).add_prefix("loss_").to_csv(path)
        return path

    with tempfile.TemporaryDirectory(dir="target") as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        of_cells = [cpu_seconds(table(old, n, 1), table(new, n, 1)) for n in (3_000, 30_000)]
        of_metrics = [cpu_seconds(table(old, 3, n)) for n in (250, 2_500)]
    for work, (small, large) in [("diff of 30,000 cells", of_cells), ("2,500 metrics", of_metrics)]:
        yield (
            work,
            f"{large:.2f} s",
            f"a tenth: {small:.2f} s",
            f"{large / small:.1f} times as long",
        )
