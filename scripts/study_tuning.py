"""Measures `trialgrid tune` against the truth, and against irace if Rscript is named.

Usage: study_tuning.py TRIALGRID [RSCRIPT]     (conda-forge has r-irace)
"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, stdev

SEEDS = 30
GRID = """seed = {seed}
trials = 1
budget.evaluations = 4000
problem = {{ kind = "lizard", generate = "planted", ring = 24, instances = {instances} }}
analysis.metrics = ["success"]
[solver]
kind = "annealing"
schedule = "constant"
temperature = {{ from = 0.05, to = 0.5, step = 0.05 }}
window = [2, 3, 4, 5, 6, 8, 10, 13, 18, 24]
# This keeps the model to the grid, as the default takes part in its search.
default = {{ temperature = 0.5, window = 8 }}
"""
# Every cell succeeds half the time, by a hash of the seed and the cell.
EQUAL = """seed = {seed}
trials = 100
problem = {{ kind = "external", target = 0 }}
[solver]
kind = "command"
command = "sh -c 'x=$(($0 % 99991 + $1 * 7654321)); echo $((x * x % 999983 % 2))' {{seed}} {{cell}}"
params.cell = {{ from = 1, to = 100, step = 1 }}
"""
Row = dict[str, str]


def trialgrid(command: str, text: str, out: Path, *flags: str) -> None:
    out.with_suffix(".toml").write_text(text)
    arguments = [sys.argv[1], command, "-q", str(out.with_suffix(".toml")), "--out", str(out)]
    subprocess.run([*arguments, *flags], stdout=subprocess.DEVNULL, check=True)


def rows(path: Path) -> list[Row]:
    with path.open() as file:
        return list(csv.DictReader(file))


def report(name: str, picks: list[str], truth: dict[str, float]) -> None:
    gaps = [100 * (max(truth.values()) - truth[pick]) for pick in picks]
    near = sum(gap <= 2 for gap in gaps)
    gap = f"{mean(gaps):.2f} ± {stdev(gaps) / len(gaps) ** 0.5:.2f}"
    print(f"{name}: within 2 points in {near}/{len(gaps)}, mean gap {gap} points")


def real_grid(scratch: Path) -> None:
    trialgrid("run", GRID.format(seed=0, instances=10_000), scratch / "truth")
    summary = rows(scratch / "truth/summary.csv")
    truth = {row["solver"]: float(row["success_rate"]) for row in summary}
    best = max(truth.values())
    near = sum(rate >= best - 0.02 for rate in truth.values())
    print(f"best rate {best:.3f}; {near} cells within 2 points")
    for method in ("halving", "model"):
        picks, out = [], scratch / "tuned"
        for seed in range(1, SEEDS + 1):
            text = GRID.format(seed=seed, instances=2000)
            trialgrid("tune", text, out, f"--method={method}", "--budget=20000")
            picks.append(rows(out / "race/summary.csv")[0]["solver"])
            shutil.rmtree(out)
        report(f"{method}, 20,000 trials", picks, truth)
    if len(sys.argv) > 2:
        trialgrid("run", GRID.format(seed=999, instances=10_000), scratch / "pool")
        script, pool = Path(__file__).with_name("irace.R"), scratch / "pool/trials.csv"
        command = [sys.argv[2], str(script), str(pool), str(SEEDS)]
        picked = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
        report("irace, 20,000 trials", picked.stdout.split(), truth)


def equal_cells(scratch: Path) -> None:
    naive, confirmed = [], []
    for seed in range(SEEDS):
        out = scratch / f"equal-{seed}"
        trialgrid("tune", EQUAL.format(seed=seed), out, "--method=halving")
        winner = rows(out / "summary.csv")[0]
        raced = [row for row in rows(out / "race/trials.csv") if row["solver"] == winner["solver"]]
        naive.append(mean(row["status"] == "solved" for row in raced))
        confirmed.append(float(winner["success_rate"]))
    for name, rates in (("in the race", naive), ("confirmed", confirmed)):
        error = stdev(rates) / SEEDS**0.5
        print(f"100 equal cells, the winner {name}: {mean(rates):.3f} ± {error:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        equal_cells(Path(folder))
        real_grid(Path(folder))
