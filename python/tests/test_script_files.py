"""What the package writes to `.trialgrid/`: no secret, no home directory, no needless new name."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from trialgrid._secrets import Secrets

SWEEP = """
import trialgrid
solver = {"kind": "python", "function": f}
results = trialgrid.run({"trials": 1, "problem": {"kind": "external"}, "solver": solver}, "out")
print("costs", list(results.trials.cost), list(results.trials.error.dropna()))
"""
# Each makes an `f` that returns the length of VALUE.
HOLDERS = {
    "variable": "KEY = os.environ['SERVICE_TOKEN']\ndef f(): return len(KEY)",
    "part": "H = {'h': 'Bearer ' + os.environ['SERVICE_TOKEN']}\ndef f(): return len(H['h']) - 7",
    "bytes": "RAW = os.environb[b'SERVICE_TOKEN']\ndef f(): return len(RAW)",
    "environ": "from os import environ\ndef f(): return len(environ['SERVICE_' + 'TOKEN'.upper()])",
    "global": "apiKey = 'VALUE'\ndef f(): return len(apiKey)",
    "derived": "PASSWORD = 'VALUE'\nURL = f'db://{PASSWORD}'\ndef f(): return len(URL) - 5",
    "dict": "C = {'db': {'password': 'VALUE'}}\ndef f(): return len(C['db']['password'])",
    "default": "def f(*, api_key='VALUE'): return len(api_key)",
    "closure": "def make(secret): return lambda: len(secret)\nf = make('VALUE')",
    "partial": "def g(token): return len(token)\nf = functools.partial(g, token='VALUE')",
    "lambda": "f = lambda: len(dict(api_key='VALUE')['api_key'])",
    "client": """
        class Client:
            def __init__(self, key): self.api_key, self.header = key, f"Key {key}"
        CLIENT = Client("VALUE")
        def f(): return len(CLIENT.header) - 4
    """,
    "class": "class C:\n    access_token = 'VALUE'\ndef f(): return len(C.access_token)",
    "source": '''
        def f():
            """It uses VALUE."""
            password = "VALUE"  # This is VALUE.
            return len(f"{len(password) > 0}: VALUE") - 6
    ''',
    "module": "import local\nlocal.API_KEY = 'VALUE'\ndef f(): return len(local.API_KEY)",
}


def files_with(text):
    files = [path for folder in (".trialgrid", "out") for path in Path(folder).rglob("*")]
    assert files
    return [path for path in files if path.is_file() and text.encode() in path.read_bytes()]


def sweep(project, source, **variables):
    project.write("sweep.py", f"import functools, os\n{textwrap.dedent(source)}\n{SWEEP}")
    return project.python("sweep.py", env=os.environ | variables)


@pytest.mark.parametrize("name", HOLDERS)
def test_a_secret_reaches_the_worker_and_no_file(project, name):
    project.write("local.py", "API_KEY = None")
    for value, reused in [("sk-4fA9c1D2e3B4", 0), ("sk-77Zq81Xw02Lm55", 1)]:
        variables = {"SERVICE_TOKEN": value} if "SERVICE_" in HOLDERS[name] else {}
        printed = sweep(project, HOLDERS[name].replace("VALUE", value), **variables)
        assert "costs [15] []" in printed and f"{reused} reused" in printed
        assert files_with(value) == []


TEXTS_WITH_SECRET = [
    "postgresql://me:VALUE@db.example/x",
    "redis://:VALUE@db.example",
    "Server=a;Uid=me;Pwd=VALUE;Port=1",
    "https://h.example/v1?n=3&api_key=VALUE&m=4",
    "tool -v --api-key VALUE --n 3",
    'tool --password="VALUE" --n 3',
    "curl -s -u me:VALUE host",
]


@pytest.mark.parametrize(
    "holder",
    [
        "T = TEXTS\ndef f(): return sum(map(len, T))",
        "T = [text.encode() for text in TEXTS]\ndef f(): return sum(map(len, T))",
        "import types\nT = types.SimpleNamespace(all=TEXTS)\ndef f(): return sum(map(len, T.all))",
        "def f(): return sum(map(len, TEXTS))",
    ],
)
def test_a_secret_inside_a_text_reaches_the_worker_and_no_file(project, holder):
    source = holder.replace("TEXTS", repr(TEXTS_WITH_SECRET))
    cost = len("".join(TEXTS_WITH_SECRET).replace("VALUE", "zq7xw2"))
    for value, reused in [("zq7xw2", 0), ("zq7xw2-and-longer", 1)]:
        printed = sweep(project, source.replace("VALUE", value))
        assert f"costs [{cost}] []" in printed and f"{reused} reused" in printed
        assert files_with("zq7xw2") == []


@pytest.mark.parametrize("note", ["# db://me:zq7xw2@host", "'''It reads db://me:zq7xw2@host.'''"])
def test_a_secret_that_is_only_in_a_comment_or_docstring_reaches_no_file(project, note):
    assert "costs [7]" in sweep(project, f"def f():\n    {note}\n    return 7")
    assert files_with("zq7xw2") == []


@pytest.mark.parametrize(
    "text",
    [
        "db://{user}:{password}@host",
        "tool --api-key $KEY --password=%s --max-tokens 100 --sort-key size",
        "https://h.example:8080/a@b?key=size",
        "PWD=/data docker run -u 1000:1000 image",
        "passwd = getpass.getpass()",
        "give --api-key first, or log in",
    ],
)
def test_a_template_or_a_parameter_inside_a_text_is_no_secret(text):
    assert Secrets([], {}).expression(text, "") is None


def test_verify_takes_a_secret_from_its_variable_or_names_it(project):
    sweep(project, HOLDERS["global"].replace("VALUE", "abc"))
    verify = [sys.executable, "-m", "trialgrid", "verify", "out", "--run-commands"]
    without = subprocess.run(verify, capture_output=True, text=True)
    assert without.returncode != 0
    assert "set the variable APIKEY" in without.stdout + without.stderr
    assert subprocess.run(verify, env=os.environ | {"APIKEY": "xyz"}).returncode == 0


def test_listed_names_and_two_secrets_of_one_name_get_variables(project):
    source = """
        import runpy, os
        from trialgrid._toml import Writer
        PIN, A, B = "1234", {"password": "first"}, {"password": "second"}
        def f(): return PIN, A["password"], B["password"]
        writer = Writer()
        path = writer.document({"solver": {"function": f, "secrets": ["pin"]}}).split('"')[1]
        print(sorted(writer.variables))
        os.environ.update(writer.variables)
        print(runpy.run_path(path.split(":")[0])["f"]())
    """
    project.write("sweep.py", source)
    names = [f"TRIALGRID_SECRET_{name}" for name in ("PASSWORD", "PASSWORD_2", "PIN")]
    assert project.python("sweep.py") == f"{names}\n('1234', 'first', 'second')\n"
    assert files_with("'1234'") == files_with("second") == []


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("OPENAI_API_KEY", "x", True),
        ("dbPassword", "x", True),
        ("x-auth-token", "word", True),
        ("KEY", "9f86d081884c7d659a2feaa0c55ad015", True),
        ("token", "ghp_16C7e42F292c", True),
        ("AMBIENT_TOKEN", "FAKEAMBIENT111", True),
        ("max_tokens", "100", False),
        ("sort_key", "size", False),
        ("eos_token", "</s>", False),
        ("KEY", "validation_accuracy_top5", False),
        ("model_key", "gpt-4o-mini-2024-07-18", False),
        ("model_key", "ResNet50V2Imagenet1k", False),
        ("s3_key", "data/train-00001.parquet", False),
        ("monkey", "9f86d081884c7d659a2f", False),
        ("password", "", False),
    ],
)
def test_a_credential_is_told_from_a_parameter(name, value, is_secret):
    assert (Secrets([], {}).name_of(name, value) is not None) == is_secret


def test_a_value_that_is_no_secret_runs_its_trials_again(project):
    source = "sort_key = '{}'\ndef f(): return len(sort_key)"
    assert "costs [4]" in sweep(project, source.format("size"))
    assert "costs [6]" in sweep(project, source.format("weight"))


# NOTE stands where a comment and a docstring can be added.
COMMENTED = {
    "function": "def f():\n    NOTE\n    return 7",
    "class": "class A:\n    NOTE\n    def get(self):\n        return 7\ndef f(): return A().get()",
    "closure": """
        def make(n):
            def f():
                NOTE
                return n if n > 0 else None
            return f
        f = make(7)
    """,
    "pickled class": """
        N = 7
        class A:
            NOTE
            n = N
        def f(): return A.n
    """,
}


@pytest.mark.parametrize("name", COMMENTED)
def test_comments_and_docstrings_rerun_nothing(project, name):
    for count, note in enumerate(["", "# A comment.\n", '"""A docstring."""']):
        printed = sweep(project, textwrap.dedent(COMMENTED[name]).replace("NOTE", note))
        assert "costs [7] []" in printed and f"{min(count, 1)} reused" in printed
    assert "costs [8] []" in sweep(project, COMMENTED[name].replace("NOTE", "").replace("7", "8"))
    inside = [path for path in files_with(os.getcwd()) if path.parts[0] == ".trialgrid"]
    assert inside == []


def test_a_docstring_that_is_read_counts(project):
    source = "def f():\n    '{}'\n    return len(f.__doc__)"
    assert "costs [1]" in sweep(project, source.format("a"))
    assert "costs [2]" in sweep(project, source.format("ab"))


def test_a_plain_script_keeps_the_name_that_its_stored_trials_have(project):
    project.write("local.py", "ONE = 1")
    sweep(project, "import local\nC = {'a': [1, {2}]}\ndef f(): return local.ONE + len(C)")
    assert [path.name for path in Path(".trialgrid").iterdir()] == ["f_e2f3e4ddfbe0.py"]


def test_a_pickled_function_keeps_the_name_that_its_stored_trials_have(project):
    sweep(project, "def add(n, x=0): return n + x\nf = functools.partial(add, 10)")
    assert [path.name for path in Path(".trialgrid").glob("*.pickle")] == [
        "add__0c8f8746f991.pickle"
    ]


def test_a_draft_of_a_killed_script_is_removed(project):
    project.write(".trialgrid/f_0123456789ab.77.draft", "def")
    sweep(project, "def f(): return 1")
    assert list(Path(".trialgrid").glob("*.draft")) == []


@pytest.mark.parametrize(
    ("name", "value", "listed", "is_secret"),
    [
        ("DB_PASS", "hunter2hunter", [], True),
        ("GITHUB_PAT", "hunter2hunter", [], True),
        ("PGPASSWORD", "hunter2hunter", [], True),
        ("API_KEYS", "hunter2hunter", [], True),
        ("SECRET_KEY_BASE", "hunter2hunter", [], True),
        ("OPT_PASS", "mem2reg", [], False),
        ("MODEL_KEY", "x7k2m9q4z1w8b5n3", [], False),
        ("use_auth_token", "yes", [], False),
        ("secret", "cranberry", ["!secret"], False),
    ],
)
def test_a_script_and_an_experiment_file_have_the_same_secrets(
    project, name, value, listed, is_secret
):
    listing = f"secrets = {listed}" if listed else ""
    project.experiment("def f(): return 1", f"env.{name} = '{value}'\n{listing}")
    assert ("secrets, which" in project.program("plan e.toml")) == is_secret
    assert (Secrets(listed, {}).expression(value, name) is not None) == is_secret


def test_a_global_that_is_exempted_reruns_its_trials(project):
    listing = SWEEP.replace('"function": f', '"function": f, "secrets": ["!secret"]')
    for word in ["crane", "cranberry"]:
        project.write("sweep.py", f"secret = '{word}'\ndef f(): return len(secret)\n{listing}")
        assert f"costs [{len(word)}]" in project.python("sweep.py")
