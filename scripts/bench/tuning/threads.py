"""How busy a search keeps its threads. Its trials sleep, so two cores can stand in for many."""

from ..harness import TRIALGRID, Lines, Sweep, measure

# Sleeps for an exponentially distributed time with a mean of 0.3 s, and prints a noisy cost.
SOLVER = """set -- $(awk -v seed=$1 -v x=$2 -v y=$3 'BEGIN {
    srand((seed + x * 1e6 + y * 1e8 + 2e8) % 2147483647)
    rand()
    print -0.3 * log(rand()), x * x + y * y + rand() / 3
}')
sleep $1
echo $2
"""
EXPERIMENT = """problem.kind = 'external'
    [solver]
    kind = 'command'
    command = 'sh solver.sh {seed} {x} {y}'
    params.x = { from = -1, to = 1 }
    params.y = { from = -1, to = 1 }"""


def busy_share(threads: int, round_size: int) -> float:
    sweep = Sweep(f"tune.round = {round_size}\n{EXPERIMENT}")
    (sweep.folder / "solver.sh").write_text(SOLVER)
    places = [str(sweep.folder / "e.toml"), f"--out={sweep.folder / 'out'}"]
    run = measure(TRIALGRID, "tune", *places, "--budget=1000", f"--threads={threads}")
    trials = sweep.rows("race/timings.csv") + sweep.rows("timings.csv")
    return sum(float(row["wall_seconds"]) for row in trials) / (threads * run.seconds)


def tuning_threads() -> Lines:
    for threads, round_size in [(8, 1), (16, 1), (16, 8), (32, 16)]:
        work = f"tuning on {threads} threads, round = {round_size}"
        yield work, f"{busy_share(threads, round_size):.0%} busy", "", ""
