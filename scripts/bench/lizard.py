"""Solving, counting, annealing and evolving on the lizard puzzle."""

import csv
import subprocess
import time
from statistics import geometric_mean

import cp_sat

from .harness import TRIALGRID, Lines, Row, Sweep, measure, peer, rates

RING_48 = ("48", "5x9 7x7 9x6", "5x11 7x11 8x4")
PROBLEM_48 = "problem = {{ kind = 'lizard', ring = {}, left = '{}', right = '{}' }}".format(
    *RING_48
)
PEER_LIMIT = 10.0


def solving_seconds(ring: Row) -> float:
    flags = [f"--{key}={ring[key]}" for key in ("ring", "left", "right")]
    command = [TRIALGRID, "lizard", "solve", f"--seconds={PEER_LIMIT}", *flags]
    output = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not output.stdout.endswith("unsolvable\n")
    return float(output.stderr.split()[1])


def planted(sizes: str, families: str, instances: int) -> list[Row]:
    sweep = Sweep(f"""seed = 99
        trials = 1
        solver = {{ kind = 'annealing', budget.evaluations = 1 }}
        [problem]
        kind = 'lizard'
        generate = 'planted'
        ring = {sizes}
        family = {families}
        instances = {instances}""")
    sweep.run()
    keys = ("ring", "left", "right")
    return [{key: row[f"problem.{key}"] for key in keys} for row in sweep.rows("trials.csv")]


def solve() -> Lines:
    with open("experiments/rings.csv") as file:
        shipped = list(csv.DictReader(file))
    fresh = planted("[24, 48, 96, 192, 384]", "['short', 'wide', 'skewed']", 2)
    for name, rings in (("rings.csv", shipped), ("other planted rings", fresh)):
        ours, theirs, solved = [solving_seconds(ring) for ring in rings], [], 0
        for ring in rings:
            puzzle = cp_sat.Puzzle.parse(int(ring["ring"]), ring["left"], ring["right"], False)
            model = cp_sat.Model(puzzle)
            started = time.perf_counter()
            solved += model.solve(seed=1, seconds=PEER_LIMIT)["status"] == "solved"
            theirs.append(time.perf_counter() - started)
        ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
        yield (
            f"`lizard solve`, {name}, geometric mean",
            f"{len(rings)}/{len(rings)}, {1e3 * geometric_mean(ours):.2f} ms",
            f"CP-SAT: {solved}/{len(rings)}, {1e3 * geometric_mean(theirs):.0f} ms",
            f"{geometric_mean(ratios):,.0f} (least {min(ratios):.0f})",
        )
    slowest = max(map(solving_seconds, planted("10_000", "'wide'", 5)))
    yield "`lizard solve`, slowest of 5 `wide` rings of 10,000", f"{1e3 * slowest:.0f} ms", "", ""


def count() -> Lines:
    ours = min((measure(TRIALGRID, "lizard", "count") for _ in range(3)), key=lambda r: r.seconds)
    solutions, seconds = peer("backtracking", "22", "4x3 5x5 8x4", "5x4 6x3 8x3")
    assert int(ours.stdout) == solutions
    plain, ratio = f"plain backtracking: {seconds:.1f} s", f"{seconds / ours.seconds:.0f}"
    yield "`lizard count`, the game's puzzle", f"{ours.seconds:.2f} s", plain, ratio
    switches = " ".join(f"{step}x1" for step in range(1, 16))
    for memory in (1024, 16):
        flags = ["--ring=16", "--start-lit", f"--left={switches}", f"--memory={memory}"]
        run = measure(TRIALGRID, "lizard", "count", *flags)
        assert int(run.stdout) == 2_755_968
        figure = f"{run.seconds:.1f} s, {run.peak_mib:.0f} MiB"
        yield f"A141599 at n = 16, `--memory {memory}`", figure, "", ""


def search() -> Lines:
    annealer = "kind = 'annealing', schedule = 'constant', temperature = 0.2, window = 8"
    ga = (
        "kind = 'ga', population = 100, replacement = 'generational', tournament = 4, "
        "crossover = 'order', crossover_rate = 1, mutation = 'swap', window = 48, restart = 0"
    )
    for work, solver, trials, argument, name in (
        ("annealing moves a second, ring 48", annealer, 1000, "argmin", "argmin 0.11"),
        ("GA evaluations a second, ring 48", ga, 60, "genetic", "genetic_algorithm 0.28"),
    ):
        sweep = Sweep(f"trials = {trials}\n{PROBLEM_48}\nsolver = {{ {solver} }}")
        done, seconds = peer(argument, *RING_48)
        yield rates(work, sweep.evaluation_rate(), name, done / seconds)
