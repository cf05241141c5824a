"""How time grows with the size of an experiment. The peer is the case at a tenth of its size."""

import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from .harness import TRIALGRID, Lines, Sweep

EXTERNAL = "trials = 2\nproblem.kind = 'external'\n"


@dataclass
class Case:
    name: str
    command: str
    small: int
    make: Callable[[int], Sweep]


def planted_ring(steps: int) -> Sweep:
    problem = f"kind = 'lizard', generate = 'planted', ring = {steps}, switches = 32, instances = 1"
    return Sweep(f"problem = {{ {problem} }}\nsolver.kind = 'annealing'")


def many_solvers(count: int) -> Sweep:
    solvers = [
        f"{{ kind = 'annealing', name = 's{n}', temperature = [{0.1 + n / 1e4}, {0.3 + n / 1e4}] }}"
        for n in range(count)
    ]
    problem = "problem = { kind = 'lizard', ring = 4, left = '1x4' }"
    return Sweep(f"trials = 2000\n{problem}\nsolver = [{', '.join(solvers)}]")


def exclusions(count: int) -> Sweep:
    entries = ", ".join(f"{{ x = {n} }}" for n in range(1, count + 1))
    return Sweep(f"""{EXTERNAL}[[solver]]
        kind = 'command'
        command = 'echo {{x}}'
        params.x = {{ from = 1, to = {2 * count}, step = 1 }}
        exclude = [{entries}]""")


def listed_files(count: int) -> Sweep:
    sweep = Sweep(f"""{EXTERNAL}[[solver]]
        kind = 'command'
        command = 'echo {{x}}'
        params.x = {{ from = 1, to = {count}, step = 1 }}
        files = 'lib/*.txt'""")
    (sweep.folder / "lib").mkdir()
    for number in range(count):
        (sweep.folder / "lib" / f"{number}.txt").write_text(str(number))
    return sweep


def own_metrics(count: int) -> Sweep:
    return Sweep(f"""{EXTERNAL}[[solver]]
        kind = 'command'
        command = '''echo '{{"cost": {{seed}}, "m{{x}}": 1}}' '''
        params.x = {{ from = 1, to = {count}, step = 1 }}""")


CASES = [
    Case("a planted ring of n steps", "plan", 30_000, planted_ring),
    Case("n solvers of 2 cells", "tune", 10, many_solvers),
    Case("n `exclude` entries on 2n cells", "plan", 500, exclusions),
    Case("n `files` and n cells", "plan", 300, listed_files),
    Case("n cells, each with a metric of its own", "run", 100, own_metrics),
]


def best_seconds(case: Case, size: int) -> float:
    sweep, times = case.make(size), []
    out = sweep.folder / "out"
    for _ in range(3):
        shutil.rmtree(out, ignore_errors=True)
        command = [TRIALGRID, case.command, str(sweep.folder / "e.toml"), "--out", str(out), "-q"]
        started = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return min(times)


def growth() -> Lines:
    for case in CASES:
        small, large = (best_seconds(case, size) for size in (case.small, 10 * case.small))
        yield (
            f"`{case.command}`, {case.name}, n = {10 * case.small:,}",
            f"{large:.3f} s",
            f"n = {case.small:,}: {small:.3f} s",
            f"{large / small:.1f}",
        )
