"""Targets and ECDFs from stored traces."""

import statistics
import time

import iohinspector

from .harness import TRIALGRID, Finished, Lines, Sweep, measure

BUDGET = 1000


def traced(trials: int) -> Sweep:
    """Two solvers on five BBOB functions, stored."""
    sweep = Sweep(f"""trials = {trials // 50}
        budget.evaluations = {BUDGET}
        problem = {{ kind = 'bbob', function = [1, 3, 8, 15, 21], dimension = 5, instances = 5 }}
        solver = [{{ kind = 'cmaes' }}, {{ kind = 'annealing' }}]""")
    sweep.run(threads=2)
    return sweep


def report(sweep: Sweep) -> Finished:
    """Reads the store, and writes all result files. The median of three runs on one thread."""
    command = [TRIALGRID, "report", str(sweep.folder / "out"), "-q", "--threads=1"]
    return sorted((measure(*command) for _ in range(3)), key=lambda run: run.seconds)[1]


def peer_seconds(folder: str) -> float:
    started = time.perf_counter()
    manager = iohinspector.DataManager()
    manager.add_folder(folder)
    runs = manager.load(monotonic=True, include_meta_data=True)
    options = {"free_vars": ["algorithm_name", "function_id"], "f_min": 1e-8, "f_max": 1e2}
    iohinspector.metrics.aggregate_running_time(runs, **options)
    # It averages every further column, and fails on those of text.
    needed = runs.select("data_id", "algorithm_name", "function_id", "evaluations", "raw_y")
    iohinspector.metrics.get_data_ecdf(needed, turbo=True, **options)
    return time.perf_counter() - started


def targets() -> Lines:
    sweep = traced(10_000)
    folder = str(sweep.folder / "ioh")
    measure(TRIALGRID, "export", str(sweep.folder / "out"), "--ioh", folder)
    ours, theirs = report(sweep), statistics.median(peer_seconds(folder) for _ in range(3))
    yield (
        "ERT and ECDF of 10,000 traced trials",
        f"{ours.seconds:.2f} s",
        f"iohinspector: {theirs:.1f} s",
        f"{theirs / ours.seconds:.1f}",
    )
    previous = ours
    for trials in (100_000, 1_000_000):
        larger = report(traced(trials))
        yield (
            f"the same of {trials:,}",
            f"{larger.seconds:.1f} s, {larger.peak_mib:.0f} MiB",
            f"a tenth as many: {previous.seconds:.2f} s",
            f"{larger.seconds / previous.seconds:.1f} times as long",
        )
        previous = larger
