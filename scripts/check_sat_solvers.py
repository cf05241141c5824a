"""Runs real SAT solvers without a wrapper, and checks their answers by brute force.

Usage: check_sat_solvers.py TRIALGRID
"""

import csv
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path

VARIABLES = 10
SOLVERS = ["cadical", "minisat", "picosat", "cryptominisat5", "clasp"]
# These reach a limit of their own, and exit with 15 and with 1.
GIVING_UP = ["cryptominisat5 --maxconfl 100", "clasp --time-limit=1"]
Formula = list[list[int]]


def satisfies(model: set[int], formula: Formula) -> bool:
    return all(model.intersection(clause) for clause in formula)


def is_satisfiable(formula: Formula) -> bool:
    choices = [(variable, -variable) for variable in range(1, VARIABLES + 1)]
    return any(satisfies(set(model), formula) for model in itertools.product(*choices))


def random_formula(generator: random.Random) -> Formula:
    """Makes a 3-SAT formula. About half of them are satisfiable."""
    clauses = [generator.sample(range(1, VARIABLES + 1), 3) for _ in range(5 * VARIABLES)]
    return [[generator.choice([variable, -variable]) for variable in clause] for clause in clauses]


def main(binary: str, scratch: Path, kind: str) -> None:
    generator = random.Random(1)
    formulas = {f"{number}.cnf": random_formula(generator) for number in range(20)}
    for name, formula in formulas.items():
        lines = "".join(f"{' '.join(map(str, clause))} 0\n" for clause in formula)
        # The end of SATLIB's files stops all three, so `sat` must hand them a copy without it.
        end = "%\n0\n" if kind == "sat" else ""
        (scratch / name).write_text(f"p cnf {VARIABLES} {len(formula)}\n{lines}{end}")
    text = f"trials = 1\nproblem = {{ kind = '{kind}', files = '*.cnf' }}\n"
    for name in SOLVERS:
        text += f"[[solver]]\nname = '{name}'\nkind = 'command'\nprotocol = 'dimacs'\n"
        # MiniSat writes its model only to a file.
        model = " /dev/stdout" if name == "minisat" else ""
        text += f"command = '{name} {{instance}}{model}'\n"
    (scratch / "e.toml").write_text(text)
    command = [binary, "run", "-q", str(scratch / "e.toml"), "--out", str(scratch / "out")]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    with (scratch / "out/trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(SOLVERS) * len(formulas)
    assert {row["status"] for row in rows} == {"solved", "unsolvable"}
    for row in rows:
        formula = formulas[row["instance"]]
        assert (row["status"] == "solved") == is_satisfiable(formula), row
        if row["status"] == "solved":
            assert satisfies(set(map(int, row["solution"].lstrip("'").split())), formula), row
    print(f"{kind}: {len(rows)} answers of SAT solvers agree with brute force")


def check_giving_up(binary: str, scratch: Path) -> None:
    """No such solver shows in time that 14 pigeons do not fit into 13 holes."""
    holes = [[13 * pigeon + hole + 1 for hole in range(13)] for pigeon in range(14)]
    pairs = itertools.combinations(holes, 2)
    formula = holes + [
        [-a, -b] for first, second in pairs for a, b in zip(first, second, strict=True)
    ]
    lines = "".join(f"{' '.join(map(str, clause))} 0\n" for clause in formula)
    (scratch / "pigeons.cnf").write_text(f"p cnf {13 * 14} {len(formula)}\n{lines}")
    for solver in GIVING_UP:
        command = [binary, "sweep", f"{solver} pigeons.cnf", "--set=solver.protocol=dimacs"]
        flags = ["--trials=1", "--out=out", "-q"]
        subprocess.run([*command, *flags], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        with (scratch / "out/trials.csv").open() as file:
            assert [row["status"] for row in csv.DictReader(file)] == ["exhausted"], solver


if __name__ == "__main__":
    for kind in ["external", "sat"]:
        with tempfile.TemporaryDirectory() as folder:
            main(sys.argv[1], Path(folder), kind)
    with tempfile.TemporaryDirectory() as folder:
        check_giving_up(str(Path(sys.argv[1]).absolute()), Path(folder))
