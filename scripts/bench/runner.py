"""What the runner itself costs."""

import subprocess
import tempfile
import time

import joblib
import optuna
from optuna.storages.journal import JournalFileBackend

from .harness import Lines, Sweep, rates


def trivial(trials: int) -> Sweep:
    problem = "problem = { kind = 'lizard', ring = 4, left = '1x4' }"
    solver = "solver = { kind = 'backtracking', pruning = [true, false] }"
    return Sweep(f"trials = {trials // 2}\n{problem}\n{solver}")


def square(number: int) -> int:
    return number * number


def joblib_rate(trials: int) -> float:
    with tempfile.TemporaryDirectory(dir="target") as folder:
        cached = joblib.Memory(folder, verbose=0).cache(square)
        started = time.perf_counter()
        joblib.Parallel(n_jobs=1)(joblib.delayed(cached)(number) for number in range(trials))
        return trials / (time.perf_counter() - started)


def optuna_rate(trials: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory(dir="target") as folder:
        backend = JournalFileBackend(f"{folder}/journal")
        storage = optuna.storages.JournalStorage(backend)
        study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(1))
        started = time.perf_counter()
        study.optimize(lambda trial: trial.suggest_int("x", 0, 9), n_trials=trials)
        return trials / (time.perf_counter() - started)


def overhead() -> Lines:
    million, theirs = trivial(1_000_000), joblib_rate(10_000)
    ours = 1e6 / million.run().seconds
    yield rates("trivial trials a second, 1 million, report included", ours, "joblib", theirs)
    yield rates("the same", ours, "Optuna", optuna_rate(500))
    yield "running again when that million is done", f"{million.run().seconds:.1f} s", "", ""
    large = trivial(10_000_000).run()
    yield rates("trivial trials a second, 10 million", 1e7 / large.seconds, "joblib", theirs)
    yield "peak memory of those 10 million", f"{large.peak_mib:.0f} MiB", "", ""


def threads() -> Lines:
    sweep = Sweep("""trials = 12
        problem = { kind = 'lizard', generate = 'planted', ring = [12, 48, 200], instances = 5 }
        solver = { kind = 'annealing', budget.evaluations = [100, 1_500_000] }""")
    one, two = (min(sweep.run("--fresh", threads=n).seconds for _ in range(2)) for n in (1, 2))
    yield (
        "two threads, unequal trials",
        f"{two:.1f} s",
        f"one thread: {one:.1f} s",
        f"{one / two:.2f}",
    )


def commands() -> Lines:
    count = 5000
    solver = "solver = { kind = 'command', command = 'echo {seed}' }"
    sweep = Sweep(f"trials = {count}\nproblem.kind = 'external'\n{solver}")
    seeds = "\n".join(map(str, range(count))).encode()
    ours, theirs = [], []
    for _ in range(7):
        ours.append(sweep.run("--fresh", threads=2).seconds)
        started = time.perf_counter()
        subprocess.run(
            ["xargs", "-P2", "-n1", "echo"], input=seeds, capture_output=True, check=True
        )
        theirs.append(time.perf_counter() - started)
    yield rates("commands a second, two threads", count / min(ours), "xargs", count / min(theirs))
