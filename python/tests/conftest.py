"""Each test runs in an empty folder, with the package and the program that it finds."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import trialgrid


def assert_same_results(first, second):
    """Both directories must have the same reproducible files, with the same bytes."""

    def contents(folder):
        names = ["trials.csv", "summary.csv"]
        # A single configuration has no comparisons.
        if Path(folder, "comparisons.csv").exists():
            names.append("comparisons.csv")
        return {name: Path(folder, name).read_bytes() for name in names}

    assert contents(first) == contents(second)


class Project:
    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))

    def experiment(self, source=None, solver="", problem="kind = 'external'", trials=4):
        """Writes e.toml, whose solver is the function `f` of `source`."""
        if source is not None:
            self.write("s.py", source)
        function = "" if "function =" in solver.split("params")[0] else "function = 's.py:f'"
        head = f"trials = {trials}\n[[problem]]\n{problem}\n[[solver]]\nkind = 'python'"
        self.write("e.toml", f"{head}\n{function}\n{solver}\n")

    def run(self, *arguments, out="out", threads=1, **keywords):
        self.experiment(*arguments, **keywords)
        return trialgrid.run("e.toml", out, threads=threads)

    def class_experiment(self, source, solvers, problem="", evaluations=1000, trials=3):
        """Writes e.toml, whose problem is the class `P` of `source`.

        Each solver is a kind, or else a pair of a kind and the further lines of its table.
        """
        self.write("p.py", source)
        text = f"trials = {trials}\nbudget.evaluations = {evaluations}\n"
        text += f"[[problem]]\nkind = 'python'\nclass = 'p.py:P'\n{problem}\n"
        for solver in solvers:
            kind, lines = (solver, "") if isinstance(solver, str) else solver
            text += f"[[solver]]\nkind = '{kind}'\n{lines}\n"
        self.write("e.toml", text)

    def run_class(self, *arguments, **keywords):
        self.class_experiment(*arguments, **keywords)
        return trialgrid.run("e.toml", "out", threads=1)

    def python(self, *arguments, status=0, **options):
        """Returns all that it has printed."""
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def program(self, line, **options):
        return self.python("-m", "trialgrid", *line.split(), **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project()
