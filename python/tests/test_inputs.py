"""A function's stored trials are reused only while what they have read is unchanged."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import trialgrid

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux observes inputs")


def test_only_the_cells_that_read_a_changed_file_run_again(project):
    source = "def f(name): return float(open(f'{name}.dat').read())"
    for value in [1, 2]:
        project.write("b.dat", str(value))
        if value == 1:
            project.write("a.dat", "7")
        project.experiment(source, "params.name = ['a', 'b']")
        messages = project.program("run e.toml --out out")
    assert "last run: b.dat" in messages and "4 reused, 4 to run" in messages


def test_all_trials_depend_on_a_file_that_a_shared_process_has_read_once(project):
    source = """
        import functools, time
        @functools.cache
        def load():
            time.sleep(0.3)
            return float(open("data").read())
        def f():
            open("loads", "a").write("x" * (load.cache_info().currsize == 0))
            return load()
    """
    for value in [1, 2]:
        project.write("data", str(value))
        assert set(project.run(source, trials=100).trials.cost) == {value}
    assert len(Path("loads").read_text()) < 20, "the slow start is not paid for each trial"


@pytest.mark.parametrize("module", ["late.py", "site-packages/late.py"])
def test_a_module_that_is_imported_by_a_computed_name_or_installed_is_an_input(project, module):
    source = "import importlib\ndef f(): return importlib.import_module('la' + 'te').N"
    for value in [1, 22]:
        project.write(module, f"N = {value}")
        assert set(project.run(source, "env.PYTHONPATH = 'site-packages'").trials.cost) == {value}
    project.write("site-packages/other.py", "")
    project.write("plot.py", "")
    assert "4 reused" in project.program("run e.toml --out out")


def test_a_module_counts_although_python_opens_only_its_bytecode(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    project.write("main.py", "import helper\nprint(helper.N)")
    project.write("helper.py", "N = 1")
    project.python("main.py")
    solver = f"solver = {{ kind = 'command', command = '{sys.executable} main.py' }}"
    project.write("e.toml", f"trials = 2\nproblem.kind = 'external'\n{solver}")
    project.program("run e.toml")
    project.write("other.py", "")
    assert "2 reused" in project.program("run e.toml")
    project.write("helper.py", "N = 22")
    assert "last run: helper.py" in project.program("run e.toml")
    # Python has looked for a package of that name first.
    project.write("helper/__init__.py", "N = 3")
    assert "last run: helper/__init__.py" in project.program("run e.toml")


def test_a_variable_that_the_function_names_is_an_input(project, monkeypatch):
    source = "import os\ndef f(): return float(os.environ.get('MODE', 0))"
    for value in [3, 4]:
        monkeypatch.setenv("MODE", str(value))
        assert set(project.run(source).trials.cost) == {value}


def test_another_environment_is_a_change(project):
    project.experiment("import lib\ndef f(): return lib.N")
    for number in [1, 2]:
        project.python("-m", "venv", "--without-pip", f"v{number}")
        project.write(f"{next(Path(f'v{number}').glob('lib/*/site-packages'))}/lib.py", "N = 1")
        python = os.path.abspath(f"v{number}/bin/python")
        done = subprocess.run(
            [trialgrid._program.path(), "run", "e.toml"],
            env={**os.environ, "TRIALGRID_PYTHON": python},
            capture_output=True,
            text=True,
            check=True,
        )
    assert "the Python environment" in done.stderr and " 0 reused" in done.stderr


def test_a_work_tree_imports_its_own_code_and_not_the_one_that_is_installed(project):
    project.python("-m", "venv", "--without-pip", "v")
    packages = next(Path("v").glob("lib/*/site-packages"))
    project.write(f"{packages}/lib.pth", os.path.abspath("new/src"))
    for checkout, value in [("new", 2), ("old", 1)]:
        project.write(f"{checkout}/.git", "")
        project.write(f"{checkout}/src/lib/__init__.py", f"N = {value}")
        project.experiment("import lib\ndef f(): return lib.N", "python = '../v/bin/python'")
        for name in ["e.toml", "s.py"]:
            os.rename(name, f"{checkout}/{name}")
        assert f"python averages {value}" in project.program(f"run {checkout}/e.toml --out out")


def test_a_wrapper_that_is_named_as_the_interpreter_runs_the_trials(project, monkeypatch):
    project.write("bin/wrapped", f'#!/bin/sh\nwrapped=5 exec {sys.executable} "$@"')
    subprocess.run(["chmod", "+x", "bin/wrapped"], check=True)
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    source = "import os\ndef f(): return int(os.environ['wrapped'])"
    assert set(project.run(source, "python = 'wrapped'").trials.cost) == {5}


def test_a_search_runs_again_after_an_edit_of_its_data(project):
    source = "def f(x): return abs(x - float(open('best').read()))"
    project.experiment(source, "samples = 4\nparams.x = { from = 0.0, to = 1.0 }")
    for best in [0.2, 0.8]:
        project.write("best", str(best))
        trials = trialgrid.tune("e.toml", "out", budget=100).trials
        assert list(trials.cost) == pytest.approx(list(abs(trials["solver.x"] - best)))
        assert trials.cost.min() < 0.1
    assert " 0 to run" in project.program("tune e.toml --out out --budget 100")


def test_a_function_that_is_installed_in_the_home_directory_does_not_name_it(project):
    home = Path("ada").absolute()
    project.write("ada/site-packages/tool.py", "def f(): return 1 / 0")
    project.experiment(None, "function = 'tool:f'")
    project.write("p/e.toml", Path("e.toml").read_text())
    variables = {**os.environ, "HOME": str(home)}
    variables["PYTHONPATH"] = str(home / "site-packages")
    call = [trialgrid._program.path(), "run", "p/e.toml", "--out", "out"]
    assert subprocess.run(call, env=variables, check=False).returncode == 1
    verify = [call[0], "verify", "out", "--run-commands"]
    subprocess.run(verify, env=variables, check=True)
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert [path for path in files if b"ada/" in path.read_bytes()] == []


def test_installing_another_script_beside_a_console_script_reruns_nothing(project):
    project.write("env/bin/train", f"#!{sys.executable}\nimport json\nprint(json.dumps(1))")
    Path("env/bin/train").chmod(0o755)
    line = "sweep env/bin/train --trials 2"
    project.program(line)
    project.write("env/bin/other", "")
    assert "2 reused" in project.program(line)
