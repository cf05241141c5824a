"""Python functions on two threads, against joblib. Each side is timed as a whole process."""

import shutil
import statistics
import sys

from .harness import Lines, Sweep, measure, rates

# On a shared machine, single runs of the same work differ by a factor of two.
ROUNDS = 7
# To fill joblib's cache and delete it again takes most of a minute.
ROUNDS_WITH_CACHE = 3
ALPHAS = [1e-5, 1e-4, 1e-3, 1e-2]
FIT = """
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDClassifier

X, y = load_digits(return_X_y=True)

def work(x, seed):
    model = SGDClassifier(alpha=x, max_iter=20, tol=None, random_state=seed)
    return 1 - model.fit(X[:1400], y[:1400]).score(X[1400:], y[1400:])
"""
TRIVIAL = "def work(x, seed): return x * seed % 1000"
PEER = """
import sys, joblib
from work import work

values, trials, cache = eval(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
work = joblib.Memory(cache[0], verbose=0).cache(work) if cache else work
calls = (joblib.delayed(work)(x, seed) for x in values for seed in range(trials))
assert len(joblib.Parallel(n_jobs=2)(calls)) == len(values) * trials
"""


def both_sides(
    source: str, values: list[float], trials: int, *, cached: bool
) -> tuple[Sweep, list[str]]:
    """trialgrid's sweep, and the command that makes the same calls with joblib."""
    solver = f"kind = 'python'\nfunction = 'work.py:work'\npython = '{sys.executable}'"
    head = f"trials = {trials}\nproblem.kind = 'external'"
    sweep = Sweep(f"{head}\n[solver]\n{solver}\nparams.x = {values}")
    (sweep.folder / "work.py").write_text(source)
    (sweep.folder / "peer.py").write_text(PEER)
    peer = [sys.executable, str(sweep.folder / "peer.py"), str(values), str(trials)]
    return sweep, peer + ([str(sweep.folder / "cache")] if cached else [])


def seconds_of_rerun() -> list[float]:
    """The seconds to rerun a finished sweep of fits, and joblib with every call in its cache."""
    sweep, peer = both_sides(FIT, ALPHAS, 50, cached=True)
    rounds = [(sweep.run(threads=2).seconds, measure(*peer).seconds) for _ in range(1 + ROUNDS)]
    return [statistics.median(seconds[side] for seconds in rounds[1:]) for side in (0, 1)]


def both_rates(source: str, values: list[float], trials: int, *, cached: bool) -> list[float]:
    """The rates of trialgrid and of joblib, each the median of alternating runs."""
    sweep, peer = both_sides(source, values, trials, cached=cached)
    ours, theirs = [], []
    for _ in range(ROUNDS_WITH_CACHE if cached else ROUNDS):
        ours.append(sweep.run(threads=2).seconds)
        theirs.append(measure(*peer).seconds)
        for name in ["out", "cache"]:
            shutil.rmtree(sweep.folder / name, ignore_errors=True)
    return [len(values) * trials / statistics.median(seconds) for seconds in (ours, theirs)]


def python() -> Lines:
    ours, theirs = both_rates(FIT, ALPHAS, 50, cached=False)
    yield (
        "SGDClassifier fits a second, 200",
        f"{ours:.1f}",
        f"joblib: {theirs:.1f}",
        f"{ours / theirs:.2f}",
    )
    ours, theirs = seconds_of_rerun()
    yield (
        "running again when those fits are done",
        f"{ours:.2f} s",
        f"joblib: {theirs:.2f} s",
        f"{theirs / ours:.1f}",
    )
    ours, theirs = both_rates(TRIVIAL, [1, 2], 50_000, cached=True)
    yield rates("trivial Python calls a second, 100,000, stored", ours, "joblib", theirs)
