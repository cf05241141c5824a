"""Checks the standard problems against public instances and their published values.

Usage: check_standard.py TRIALGRID FOLDER, where FOLDER has tsp, qap, sat, colouring and bbob
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

Row = dict[str, str]
# QAPLIB lists the inverse permutation for these.
INVERTED = {"kra30a", "kra30b", "tai60a", "tai80a", "tho30", "tho150"}
ANSWER = """
import json
from pathlib import Path

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())

def solution(instance):
    return {"solution": ANSWERS[instance]}

def values(trial, function, instance_number, dimension):
    points = ANSWERS.get(f"{function} {instance_number} {dimension}", [])
    costs = [trial.evaluate(point) for point in points]
    return {"status": "exhausted", "costs": ";".join(map(repr, costs)) + ";"}
"""


def read(path: Path) -> list[Row]:
    with path.open() as file:
        return list(csv.DictReader(file))


def run(problem: str, solver: str, answers: object = None) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "answer.py").write_text(ANSWER)
        (folder / "answers.json").write_text(json.dumps(answers))
        (folder / "e.toml").write_text(f"trials = 1\n[problem]\n{problem}\n[solver]\n{solver}")
        command = [sys.argv[1], "run", "-q", str(folder / "e.toml"), "--out", str(folder / "out")]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return read(folder / "out/trials.csv")


def check_solutions(kind: str, folder: Path, answers: dict[str, list[int]]) -> None:
    problem = f"kind = '{kind}'\nfiles = {json.dumps(list(answers))}"
    problem += f"\nbest_known = '{folder}/best-known.csv'"
    rows = run(problem, "kind = 'python'\nfunction = 'answer.py:solution'", answers)
    assert len(rows) == len(answers) > 0
    for row in rows:
        assert float(row["gap"]) == 0, (row["instance"], row["cost"])
    print(f"{kind}: {len(rows)} published solutions have their published values")


def check_tours(folder: Path) -> None:
    answers = {}
    for path in folder.glob("*.opt.tour"):
        words = path.read_text().partition("TOUR_SECTION")[2].split()
        answers[str(path).replace(".opt.tour", ".tsp")] = [
            int(word) for word in words if word.isdigit()
        ]
    check_solutions("tsp", folder, answers)


def check_assignments(folder: Path) -> None:
    answers = {}
    for path in folder.glob("*.sln"):
        numbers = list(map(int, path.read_text().replace(",", " ").split()[2:]))
        numbers = [number + 1 - min(numbers) for number in numbers]
        if path.stem in INVERTED:
            numbers = [numbers.index(place) + 1 for place in sorted(numbers)]
        answers[str(path.with_suffix(".dat"))] = numbers
    check_solutions("qap", folder, answers)


def check_functions(folder: Path) -> None:
    def key(function: str, instance: str, dimension: str) -> str:
        return f"{function} {instance} {dimension}"

    def key_of(row: Row) -> str:
        return key(row["function"], row["instance"], row["dimension"])

    optima = {key_of(row): float(row["value"]) for row in read(folder / "best-known.csv")}
    reference = read(folder / "reference.csv")
    cases: dict[str, list[Row]] = {}
    for row in reference:
        cases.setdefault(key_of(row), []).append(row)
    problem = (
        f"kind = 'bbob'\nfunction = {list(range(1, 25))}\ntarget = -1\n"
        f"dimension = {sorted({int(row['dimension']) for row in reference})}\n"
        f"instances = {max(int(row['instance']) for row in reference)}"
    )
    points = {name: [row["point"] for row in rows] for name, rows in cases.items()}
    errors = []
    for row in run(problem, "kind = 'python'\nfunction = 'answer.py:values'", points):
        name = key(
            *(row[f"problem.{axis}"] for axis in ["function", "instance_number", "dimension"])
        )
        costs = row["costs"].lstrip("'").strip(";").split(";")
        for case, cost in zip(cases.get(name, []), costs, strict=name in cases):
            value = float(case["value"])
            errors.append(abs(float(cost) + optima[name] - value) / max(abs(value), 1))
    assert len(errors) == len(reference) and max(errors) < 1e-9, max(errors)
    print(f"bbob: {len(errors)} values agree to {max(errors):.0e}")


def check_formulas(folder: Path) -> None:
    answers = {row["name"]: row["answer"] for row in read(folder / "answers.csv")}
    solvers = [
        "kind = 'backtracking'\nbudget.evaluations = 20_000",
        "kind = 'command'\nprotocol = 'dimacs'\ncommand = 'cadical {instance}'\nbudget.seconds = 1",
    ]
    for solver in solvers:
        rows = run(f"kind = 'sat'\nfiles = '{folder}'", solver)
        decided = [row for row in rows if row["status"] in ("solved", "unsolvable")]
        for row in decided:
            assert (row["status"] == "solved") == (answers[Path(row["instance"]).name] == "SAT"), (
                row
            )
        assert len(decided) > len(rows) / 3
        print(f"sat: {len(decided)} of {len(rows)} files are decided, all rightly")


def check_loading(data: Path) -> None:
    solver = "kind = 'annealing'\nbudget.evaluations = 1_000"
    tours = run(f"kind = 'tsp'\nfiles = ['{data}/tsp', '!linhp318.tsp']", solver)
    graphs = run(f"kind = 'colouring'\nfiles = '{data}/colouring'\ncolours = 5", solver)
    print(f"{len(tours)} TSPLIB files and {len(graphs)} graphs load")


if __name__ == "__main__":
    csv.field_size_limit(1 << 30)
    data = Path(sys.argv[2]).resolve()
    check_tours(data / "tsp")
    check_assignments(data / "qap")
    check_functions(data / "bbob")
    check_formulas(data / "sat")
    check_loading(data)
