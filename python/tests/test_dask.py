"""Runs on a real Dask cluster whose workers cannot see the client's folder."""

import csv
import glob
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import assert_same_results
from dask_cluster import Cluster, can_hide, wait_until

import trialgrid

BUILT_IN = """trials = 40
budget.evaluations = 3000
problem = { kind = 'tsp', files = 'cities.tsp' }
solver = [{ kind = 'annealing' }, { kind = 'ga', population = [10, 20] }]
"""
FUNCTION = """
    import random, time
    import helper

    def f(x, seed):
        time.sleep(helper.pause())
        return (x - 0.3) ** 2 + random.Random(seed).random() / 10
"""
QUEENS = """
    class P:
        target = 0
        encoding = {"permutation": 8}

        def cost(self, rows):
            pairs = ((i, a, j, b) for i, a in enumerate(rows) for j, b in enumerate(rows[:i]))
            return sum(abs(a - b) == i - j for i, a, j, b in pairs)
"""


@pytest.fixture(scope="module")
def hidden(tmp_path_factory):
    """The folder that holds those of all tests. A sandbox may not allow to hide it."""
    return tmp_path_factory.getbasetemp() if can_hide() else None


@pytest.fixture(scope="module")
def cluster(hidden):
    with Cluster(hidden) as cluster:
        cluster.add_workers("a", "b", "c", threads=2)
        yield cluster


@pytest.fixture
def empty_cluster(hidden):
    with Cluster(hidden) as cluster:
        yield cluster


def assert_as_local(project, cluster, line, **options):
    """Runs `line` on the cluster and here. Returns what the first has printed."""
    printed = project.program(f"{line} --out far --dask {cluster.address}", **options)
    project.program(f"{line} --out near", **options)
    assert_same_results("far", "near")
    return " ".join(printed.split())


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def command(project, line, keys="", trials=6):
    project.write(
        "e.toml", f"trials = {trials}\n[[solver]]\nkind = 'command'\ncommand = '{line}'\n{keys}"
    )


def write_function(project, pause, solver):
    project.write("helper.py", "def pause():\n    return float(open('pause.txt').read())")
    project.write("pause.txt", str(pause))
    project.experiment(FUNCTION, solver, trials=20)


def test_a_built_in_sweep_gives_the_local_bytes(project, cluster):
    shutil.copy(Path(__file__).parents[2] / "experiments/cities/uniform0020.tsp", "cities.tsp")
    project.write("e.toml", BUILT_IN)
    assert "6 threads of Dask's workers" in assert_as_local(project, cluster, "run e.toml")
    # A finished sweep needs no cluster.
    assert "120 reused" in project.program("run e.toml --out far --dask tcp://127.0.0.1:1")


def test_a_python_problem_gives_the_local_bytes(project, cluster):
    project.class_experiment(QUEENS, ["annealing", "ga"], evaluations=300, trials=8)
    assert_as_local(project, cluster, "run e.toml")


def test_a_tuning_gives_the_local_bytes(project, cluster):
    write_function(project, 0, "params.x = { from = 0.0, to = 1.0 }")
    assert_as_local(project, cluster, "tune e.toml --budget 60")
    assert_same_results("far/race", "near/race")


def test_a_stopping_rule_gives_the_local_bytes(project, cluster):
    write_function(project, 0, "params.x = [0.3, 0.45]\n[stop]\nwhen = 'winner'")
    assert_as_local(project, cluster, "run e.toml")


def test_trials_from_the_cluster_count_here_until_an_input_changes(project, cluster):
    write_function(project, 0, "params.x = [0.1, 0.2]")
    project.program(f"run e.toml --dask {cluster.address}")
    assert "40 reused" in project.program("run e.toml")
    project.program("verify results/e --run-commands")
    project.write("pause.txt", "0.0")
    assert "0 reused" in project.program(f"run e.toml --dask {cluster.address}")


def test_a_script_passes_its_client(project, cluster):
    script = """
        import sys, trialgrid
        from distributed import Client

        OFFSET = 3

        def f(x, seed):
            return x * OFFSET + seed % 7

        with Client(sys.argv[1]) as client:
            print(trialgrid.sweep(f, x=[1, 2], out="far", dask=client).best)
            assert client.submit(abs, -1).result() == 1
        trialgrid.sweep(f, x=[1, 2], out="near")
    """
    project.write("script.py", script)
    assert "{'x': 1}" in project.python("script.py", cluster.address)
    assert_same_results("far", "near")
    with pytest.raises(trialgrid.Error, match="takes a `distributed.Client`"):
        trialgrid.run("e.toml", dask=3)


def test_files_that_a_trial_turns_out_to_need_are_sent(project, cluster):
    script = """
        import glob, os, sys
        total = len(open("large.txt").read()) + len(glob.glob("parts/*.bin"))
        if os.path.exists("../shelf/bonus"):
            total += int(open("../shelf/bonus").read())
        print(total * int(os.environ.get("SCALE", 1)) + int(sys.argv[1]))
    """
    project.write("shelf/bonus", "5")
    project.write("study/solve.py", script)
    for name in ["large.txt", "parts/a.bin", "parts/b.bin", "unused.bin"]:
        project.write(f"study/{name}", "x" * 3_000_000)
    project.write("study/.env", "PASSWORD=not-for-workers")
    os.chdir("study")
    command(project, "python3 solve.py {seed}")
    variables = os.environ | {"SCALE": "2"}
    printed = assert_as_local(project, cluster, "run e.toml", env=variables)
    assert printed.count("large.txt") == 1 and "unused" not in printed
    assert "6 reused" in project.program("run e.toml --out far", env=variables)
    wait_until(lambda: not glob.glob(f"{cluster.folder}/**/trialgrid-*", recursive=True))


def test_a_pattern_finds_files_that_were_not_sent(project, cluster):
    script = "import glob, os\nprint(sum(map(os.path.getsize, glob.glob('*.npy'))))"
    project.write(
        "study/solve.py", f"{script}\nprint(len(glob.glob('../*.txt')) + len(os.listdir()))"
    )
    project.write("study/sizes.py", script)
    for name in ["study/a.npy", "study/b.npy", "above.txt"]:
        project.write(name, "x" * 3_000_000)
    for folder in ["far", "near"]:
        Path("study", folder).mkdir()
    os.chdir("study")
    for name in ["solve.py", "sizes.py"]:
        command(project, f"python3 {name}", trials=2)
        assert_as_local(project, cluster, "run e.toml")
    assert rows("far/trials.csv")[0]["cost"] == "6000000"


@pytest.mark.parametrize("look", ["os.path.exists", "lambda path: len(glob.glob(path + '/*'))"])
def test_a_worker_without_the_data_at_a_whole_path_is_named(project, cluster, hidden, look):
    if hidden is None:
        pytest.skip("the workers can see the folder")
    project.write("data/a", "")
    project.write("s.py", f"import glob, os\nprint(int(({look})({os.path.abspath('data')!r})))")
    command(project, "python3 s.py")
    printed = project.program(f"run e.toml --dask {cluster.address}", status=2)
    assert f"it lacks {os.path.abspath('data')}" in printed


def test_logs_and_folders_come_back(project, cluster):
    project.write(
        "s.sh", 'mkdir $1/sub; echo $2 > $1/sub/seed; echo > stray; echo "said $2"; echo 1'
    )
    command(project, "sh s.sh {dir} {seed}", "logs = 'all'", trials=12)
    assert "stray, which does not come back" in assert_as_local(project, cluster, "run e.toml")
    for row in rows("far/trials.csv"):
        folder = Path("far/trials", row["trial"])
        assert (folder / "sub/seed").read_text() == f"{row['seed']}\n"
        assert f"said {row['seed']}" in (folder / "trialgrid.log").read_text()


def test_a_file_of_secrets_stays_here_and_a_listed_variable_travels(project, cluster):
    project.write(".env", "SERVICE_TOKEN=abcdefgh12345678")
    project.write("s.sh", "if [ -f .env ]; then . ./.env; fi; echo ${#SERVICE_TOKEN}")
    command(project, "sh s.sh")
    line = f"run e.toml --dask {cluster.address}"
    assert "never sent to a worker" in project.program(line, status=2)
    command(project, "sh s.sh", "ignore = '.env'\nsecrets = ['SERVICE_TOKEN']")
    assert_as_local(project, cluster, "run e.toml")


def test_a_function_that_keeps_state_is_found_out(project, cluster):
    project.experiment(
        "seen = []\ndef f(seed):\n    seen.append(seed)\n    return len(seen)", trials=4000
    )
    project.program(f"run e.toml --dask {cluster.address}")
    assert {row["cost"] for row in rows("results/e/trials.csv")} == {"1"}


@pytest.mark.parametrize("line", ["run e.toml", "tune e.toml --budget 90 --method model"])
def test_nothing_is_lost_when_a_worker_and_then_the_client_are_killed(project, empty_cluster, line):
    cluster = empty_cluster
    write_function(project, 0.1, "params.x = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]")
    journal = Path("far", "race" if "tune" in line else "", "store/trials.journal")

    def wait_for_more_trials():
        size = journal.stat().st_size if journal.exists() else 0
        wait_until(lambda: journal.exists() and journal.stat().st_size > size + 600)

    words = ["trialgrid", *line.split(), "--out", "far", "--dask", cluster.address]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as client:
        while "waiting for Dask's workers" not in client.stderr.readline():
            assert client.poll() is None
        cluster.add_workers("a", "b", "c")
        wait_for_more_trials()
        cluster.kill("a")
        wait_for_more_trials()
        client.kill()
    before = journal.read_bytes().rpartition(b"\0")[0]
    printed = assert_as_local(project, cluster, f"{line} --threads 8")
    assert journal.read_bytes().startswith(before)
    assert int(re.search(r"(\d+) reused", printed)[1]) > 0
    assert "remove 0 trials" in project.program(f"prune {journal.parents[1]} --dry-run")


def test_a_result_that_a_signal_has_cut_short_is_not_stored(project, empty_cluster):
    cluster, gate = empty_cluster, empty_cluster.folder / "started"
    script = f"trap 'echo 999; exit' TERM\nif mkdir {gate}; then sleep 100 & wait; fi\necho 1"
    project.write("s.sh", script)
    command(project, "sh s.sh {seed}", trials=2)
    cluster.add_workers("a")
    with subprocess.Popen(["trialgrid", "run", "e.toml", "--dask", cluster.address]) as client:
        wait_until(gate.exists)
        cluster.kill("a", signal.SIGTERM)
        cluster.add_workers("b")
    assert client.returncode == 0
    assert [row["cost"] for row in rows("results/e/trials.csv")] == ["1", "1"]


def install(folder, version):
    """Makes a package `fitter` of this version, as pip would, and returns its folder."""
    site = folder / version / "site-packages"
    (site / f"fitter-{version}.dist-info").mkdir(parents=True)
    (site / "fitter.py").write_text(f"VALUE = {version}")
    (site / f"fitter-{version}.dist-info/METADATA").write_text(
        f"Name: fitter\nVersion: {version}\n"
    )
    (site / f"fitter-{version}.dist-info/RECORD").write_text("fitter.py,,\n")
    return str(site)


def test_a_worker_that_differs_is_named_and_spoils_nothing(project, empty_cluster):
    cluster = empty_cluster
    old, new = (install(cluster.folder, version) for version in ["1.0", "2.0"])
    tools = cluster.folder / "tools"
    tools.mkdir()
    (tools / "trialgrid").write_text('#!/bin/sh\n[ "$1" = --version ] && echo trialgrid 0.0.1')
    (tools / "trialgrid").chmod(0o755)
    cluster.add_workers("outdated", PYTHONPATH=old)
    cluster.add_workers("bare")
    variables = os.environ | {"PYTHONPATH": new}
    project.experiment("import fitter\ndef f(seed):\n    return fitter.VALUE", trials=30)
    printed = project.program(f"run e.toml --dask {cluster.address}", env=variables, status=2)
    assert re.search(r"outdated .* fitter 1.0 in place of 2.0", printed)
    assert re.search(r"bare .* no fitter", printed) and "none of Dask's workers" in printed

    cluster.add_workers("odd", PYTHONPATH=new, PATH=f"{tools}:{os.environ['PATH']}")
    printed = assert_as_local(project, cluster, "run e.toml", env=variables)
    assert re.search(r"odd .* has trialgrid 0.0.1 in place of", printed)
    # This import shows only as the trial runs.
    project.write("solve.py", "print(__import__('fit' + 'ter').VALUE)")
    command(project, "python3 solve.py {seed}", trials=30)
    assert_as_local(project, cluster, "run e.toml", env=variables)


def test_trials_get_the_gpus_that_the_workers_declare(project, empty_cluster):
    cluster, log = empty_cluster, empty_cluster.folder / "uses.log"
    cluster.add_workers("cpu", threads=2)
    cluster.add_workers("g1", "g2", threads=3, resources="GPU=1", CUDA_VISIBLE_DEVICES="4,6")
    use = f'echo "$1 $CUDA_VISIBLE_DEVICES $2" >> {log}'
    project.write("s.sh", f"use() {{ {use}; }}; use 1 $1; sleep 0.2; use -1 $1; echo 1")
    command(project, "sh s.sh {slot} {seed}", "resources.gpus = 0.5", trials=24)
    project.program(f"run e.toml --dask {cluster.address}")
    now, peak = {}, {}
    for change, gpu, slot in (line.split() for line in log.read_text().splitlines()):
        for thing in (f"gpu {gpu}", f"slot {slot}"):
            now[thing] = now.get(thing, 0) + int(change)
            peak[thing] = max(peak.get(thing, 0), now[thing])
    assert {thing: most for thing, most in peak.items() if "gpu" in thing} == {
        "gpu 4": 2,
        "gpu 6": 2,
    }
    assert [most for thing, most in peak.items() if "slot" in thing] == [1] * 4


def test_a_missing_dask_is_explained(project):
    command(project, "echo 1")
    project.write("blocked/distributed.py", "raise ImportError")
    variables = os.environ | {"PYTHONPATH": "blocked", "TRIALGRID_PYTHON": sys.executable}
    printed = project.program("run e.toml --dask tcp://127.0.0.1:1", env=variables, status=2)
    assert "pip install 'trialgrid[dask]'" in printed


def test_shards_from_two_clients_merge_to_a_local_run(project, cluster):
    command(project, "echo {seed}", trials=20)
    for number in (1, 2):
        project.program(f"run e.toml --shard {number}/2 --out s{number} --dask {cluster.address}")
    project.program("merge s1 s2 --out far")
    project.program("run e.toml --out near")
    assert_same_results("far", "near")


def test_a_listed_folder_has_its_hidden_names_too(project, cluster):
    for name in ("a.txt", ".DS_Store", ".ipynb_checkpoints/b.txt", ".git/HEAD"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text("1")
    command(project, 'sh -c "ls -A data | wc -l"')
    assert_as_local(project, cluster, "run e.toml")
    assert {row["cost"] for row in rows("far/trials.csv")} == {"4"}
