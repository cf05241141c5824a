"""A study of Python code, packed and used elsewhere, and the resources of a function's trials."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import trialgrid

SCRIPT = """
    import numpy, trialgrid
    import helpers

    API_KEY = "sk-abcdefghijklmnopqrstuvwxyz"

    def f(x, seed):
        return helpers.offset() + x * numpy.random.default_rng(seed).random()

    trialgrid.sweep(f, x=[1, 2], trials=3, out="out")
"""


@pytest.fixture
def script_study(project):
    """The results of a script whose modules lie beside it, and not in the working directory."""
    project.write(
        "original/code/helpers.py", "def offset():\n    return float(open('offset.txt').read())"
    )
    project.write("original/offset.txt", "0.5")
    project.write("original/code/script.py", SCRIPT)
    project.python("code/script.py", cwd="original")
    return Path("original/out/trials.csv").read_bytes()


def test_the_report_of_a_script_has_commands_that_work(project, script_study):
    report = Path("original/out/report.html").read_text()
    commands = re.findall(
        r"^trialgrid ([^<\n]+)", report.split("In the folder of this report")[1], re.M
    )
    assert len(commands) == 3
    for line in commands:
        project.program(line, cwd="original/out")
    assert Path("original/out/repeated/trials.csv").read_bytes() == script_study


def test_a_scripts_study_runs_from_its_archive_with_other_packages(project, script_study):
    project.program("pack original/out study.zip")
    shutil.rmtree("original")
    with zipfile.ZipFile("study.zip") as archive:
        assert re.search(rb"^numpy==\d", archive.read("study/requirements.txt"), re.M)
        assert not any(b"sk-abc" in archive.read(name) for name in archive.namelist())
    assert "note" not in project.program("verify study.zip --run-commands")
    project.program("run study.zip --run-commands --out again")
    assert Path("again/trials.csv").read_bytes() == script_study
    project.write("site-packages/numpy-0.1.dist-info/METADATA", "Name: numpy\nVersion: 0.1\n")
    variables = os.environ | {"PYTHONPATH": os.path.abspath("site-packages")}
    printed = project.program("verify study.zip --run-commands", env=variables)
    assert "numpy 0.1 in place of" in printed and "verified: 6 of 6" in printed
    assert "requirements.txt" in printed


def test_the_packages_of_a_command_are_recorded(project):
    import numpy

    project.write("solve.py", "import numpy\nprint(numpy.pi)")
    project.write(
        "e.toml",
        f"trials = 1\nsolver = {{ kind = 'command', command = '{sys.executable} solve.py' }}",
    )
    project.program("run e.toml")
    assert f"numpy {numpy.__version__}" in project.program("pack results/e study.zip")


def test_a_function_gets_its_resources_and_is_called_once(project, monkeypatch):
    source = """
        import os
        def f(trial):
            print(trial.id, file=open("calls.log", "a"))
            gpu, threads = os.environ["CUDA_VISIBLE_DEVICES"], os.environ["MKL_NUM_THREADS"]
            return {"cost": trial.slot, "gpu": int(gpu), "threads": int(threads)}
    """
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,7")
    needs = "resources = { gpus = 1, cores = 3 }\nretries = 1"
    trials = project.run(source, needs, trials=20, threads=12).trials
    assert set(zip(trials.cost, trials.gpu, trials.threads, strict=True)) <= {(0, 2, 3), (1, 7, 3)}
    assert sorted(Path("calls.log").read_text().split()) == sorted(trials.trial)


def test_retries_keep_passing_errors_from_deciding_the_ranking(project):
    source = """
        import os
        def f(model, seed):
            # The service of the better model fails at first for about 15% of the trials.
            if model == 0.95 and seed % 7 == 0 and not os.path.isdir(f"tried-{seed}"):
                os.mkdir(f"tried-{seed}")
                raise ConnectionError
            return {"accuracy": model + seed % 100 / 10_000}
    """
    project.write("service.py", source)
    sys.path.insert(0, os.getcwd())
    try:
        results = trialgrid.sweep(__import__("service").f, model=[0.8, 0.95], retries=2, threads=8)
    finally:
        sys.path.pop(0)
        del sys.modules["service"]
    assert results.best == {"model": 0.95} and set(results.trials.status) == {"finished"}
    assert (results.timings.attempts == 2).sum() == len(list(Path().glob("tried-*"))) > 0


def test_a_command_imports_the_archives_package_and_not_the_installed_one(project):
    project.write("original/src/fitter/__init__.py", "")
    project.write("original/src/fitter/main.py", "print(5)")
    project.write("original/pyproject.toml", "")
    solver = "kind = 'command', command = 'python3 -m fitter.main'"
    project.write("original/runs/e.toml", f"trials = 2\nsolver = {{ {solver} }}")
    # A virtual environment beside the project, with the project installed as by `pip install -e`.
    project.python("-m", "venv", "--without-pip", "env")
    site = next(Path("env/lib").glob("*/site-packages"))
    (site / "fitter.pth").write_text(os.path.abspath("original/src"))
    variables = os.environ | {"PATH": f"{os.path.abspath('env/bin')}:{os.environ['PATH']}"}

    def program(line, folder="."):
        words = ["trialgrid", *line.split()]
        done = subprocess.run(words, env=variables, cwd=folder, capture_output=True, check=True)
        return (done.stdout + done.stderr).decode()

    program("run original/runs/e.toml --out out")
    assert "pyproject.toml" in program("pack out study.zip")
    project.write("original/src/fitter/main.py", "print(9)")
    Path("far/away").mkdir(parents=True)
    archive = "../../study.zip --run-commands"
    assert "note" not in program(f"verify {archive}", "far/away")
    assert "2 reused" in program(f"run {archive}", "far/away")
    assert "averages 5" in program(f"run {archive} --fresh", "far/away")
