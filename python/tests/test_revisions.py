"""However a project is installed, each revision runs its own code."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import trialgrid

# This is what setuptools writes for a project whose packages it cannot put on a path.
FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {file!r}) if name == "pack" else None

sys.meta_path.append(Finder)
"""


def commit(project, value):
    project.write("src/pack/__init__.py", "from .values import VALUE")
    project.write("src/pack/values.py", f"VALUE = {value}")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "src"], ["commit", "--message=change"]):
        subprocess.run(["git", *identity, *words], check=True, capture_output=True)


@pytest.mark.parametrize("install", ["path", "finder", "copy", "PYTHONPATH"])
def test_each_revision_imports_its_own_package(project, monkeypatch, install):
    commit(project, 1)
    commit(project, 2)
    project.write("src/pack/values.py", "VALUE = 3")
    venv.create(".venv", symlinks=True)
    packages = Path(".venv/lib/python{}.{}/site-packages".format(*sys.version_info))
    source = Path("src").absolute()
    if install == "path":
        project.write(packages / "pack.pth", str(source))
    elif install == "finder":
        project.write(packages / "finder.py", FINDER.format(file=f"{source}/pack/__init__.py"))
        project.write(packages / "pack.pth", "import finder")
    elif install == "copy":
        shutil.copytree("src/pack", packages / "pack")
    else:
        monkeypatch.syspath_prepend(source)
    project.write("bench/script.py", "import pack\nprint(pack.VALUE)")
    project.write("bench/function.py", "import pack\ndef f(): return pack.VALUE")
    project.write(
        "bench/e.toml",
        """
        trials = 1
        [[solver]]
        kind = "command"
        command = "../.venv/bin/python script.py"
        revision = ["HEAD~1", "HEAD", "."]
        deterministic = true
        [[solver]]
        kind = "python"
        python = "../.venv/bin/python"
        function = "function.py:f"
        revision = ["HEAD~1", "HEAD", "."]
        deterministic = true
        """,
    )
    results = trialgrid.run("bench/e.toml")
    assert list(results.trials.cost) == [1, 2, 3, 1, 2, 3]
    assert len(trialgrid.diff(results, revisions=["HEAD~1", "HEAD"]).regressions) == 2


@pytest.mark.parametrize("install", ["path", "copy"])
@pytest.mark.parametrize("start", ["PYTHONPATH=lib .venv/bin/python", ".venv/bin/python -I"])
def test_a_python_that_imports_the_installed_package_stops_the_run(project, install, start):
    commit(project, 1)
    commit(project, 2)
    venv.create(".venv", symlinks=True)
    packages = Path(".venv/lib/python{}.{}/site-packages".format(*sys.version_info))
    if install == "path":
        project.write(packages / "pack.pth", str(Path("src").absolute()))
    else:
        shutil.copytree("src/pack", packages / "pack")
    start = start.replace(".venv", str(Path(".venv").absolute()))
    project.write("run.sh", f"{start} -c 'import pack; print(pack.VALUE)'")
    words = ["-m", "trialgrid", "sweep", "sh run.sh", "--revision", "HEAD~1,HEAD"]
    assert "values.py, and not its own version" in project.python(*words, status=2)
