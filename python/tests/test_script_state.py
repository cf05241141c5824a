"""What a script has changed in its modules reaches the workers, or the call is refused."""

import textwrap
from pathlib import Path

import nbclient
import nbformat
import pytest

CONFIG = """
import dataclasses, datetime, functools, logging, os, random, sqlite3, threading, time, uuid
import numpy as np

RATE, OPTIONS, SIZES, WORDS = 1, {"k": 1, "began": time.time()}, [1], {"a"}
ARRAY, PAIR, ORDER, STEPS = np.ones(1), (1, [1]), {"a": 1, "b": 7}, []
SAME, SEED, GENERATOR = ARRAY, time.time_ns(), random.Random()
LOG, LOCK, ID, PROCESS = logging.getLogger("a"), threading.Lock(), uuid.uuid4(), os.getpid()
BEGAN, DAY, SECOND = time.time(), datetime.date.today(), datetime.datetime.now().strftime("%X")
_CACHE, _DATABASE, UNUSED = {}, None, []

class Model:
    depth = 1
    def __init__(self): self.width, self.lock = 1, threading.Lock()
    @functools.cached_property
    def made(self): return time.time()
    def size(self): return self.width * self.depth
@dataclasses.dataclass(frozen=True)
class Frozen:
    n: int = 1
MODEL, FROZEN = Model(), Frozen()

def load(rate):
    global RATE
    RATE = rate
def rate(): return RATE
def option(): return OPTIONS["k"]
def one(n=1): return n
def seven(): return 7
CHOSEN = one
def counter():
    n = 1
    def put(value):
        nonlocal n
        n = value
    return put, lambda: n
put, get = counter()
@functools.singledispatch
def kind(value): return 1
@functools.cache
def square(n): return n * n
def cube(n):
    if n not in _CACHE:
        _CACHE[n] = (time.time(), n ** 3)
    return _CACHE[n][1]
def database():
    global _DATABASE
    _DATABASE = _DATABASE or sqlite3.connect(":memory:")
    return _DATABASE
def work():
    with LOCK:
        LOG.info("%s", (MODEL.made, BEGAN, DAY, SECOND, ID, PROCESS, OPTIONS, GENERATOR))
        return square(2) + cube(1) + database().execute("select 2").fetchone()[0]
"""
SWEEP = """
import trialgrid
solver = {"kind": "python", "function": f}
results = trialgrid.run({"trials": 1, "problem": {"kind": "external"}, "solver": solver}, "out")
print("costs", list(results.trials.cost), list(results.trials.error.dropna()))
"""
# A change, and an expression that gives 7 only after it.
CHANGES = {
    "call": ("config.load(7)", "config.RATE"),
    "call, read by the module": ("config.load(7)", "config.rate()"),
    "setattr": ("setattr(config, 'RA' + 'TE', 7)", "getattr(config, 'RAT' + 'E'.upper())"),
    "dict": ("config.OPTIONS.update(k=7)", "config.option()"),
    "deleted key": ("del config.OPTIONS['k']", "config.OPTIONS.get('k', 7)"),
    "order": ("config.ORDER['a'] = config.ORDER.pop('a')", "[*config.ORDER.values()][0]"),
    "list": ("config.SIZES.append(6)", "sum(config.SIZES)"),
    "set": ("config.WORDS.update('bcdefg')", "len(config.WORDS)"),
    "tuple": ("config.PAIR[1].append(6)", "sum(config.PAIR[1])"),
    "array": ("config.ARRAY *= 7", "config.SAME[0] * (config.SAME is config.ARRAY)"),
    "object with a lock": ("config.MODEL.width = 7", "config.MODEL.size()"),
    "class": ("type(config.MODEL).depth = 7", "config.MODEL.size()"),
    "method": ("config.Model.size = lambda self: 7", "config.MODEL.size()"),
    "frozen": ("object.__setattr__(config.FROZEN, 'n', 7)", "config.FROZEN.n"),
    "choice of function": ("config.CHOSEN = config.seven", "config.CHOSEN()"),
    "default": ("config.one.__defaults__ = (7,)", "config.one()"),
    "closure": ("config.put(7)", "config.get()"),
    "dispatch": ("config.kind.register(str, len)", "config.kind('1234567')"),
    "plugin": ("import plugin", "sum(step() for step in config.STEPS)"),
    "copy made before": ("import user; config.load(6)", "config.RATE + user.RATE"),
    "copy made after": ("config.load(7); import user", "user.RATE"),
    "import in the function": ("config.load(7)", "__import__('config').RATE"),
    "value that was a time": ("config.SEED = 7", "config.SEED"),
    "generator": ("config.GENERATOR.seed(9)", "config.GENERATOR.randrange(9)"),
    "numpy": ("import numpy; numpy.seterr(all='raise')", "len(numpy.geterr()['over']) + 2"),
    "sklearn": (
        "import sklearn; sklearn.set_config(working_memory=7)",
        "sklearn.get_config()['working_memory']",
    ),
    "pandas": (
        "import pandas; pandas.set_option('compute.use_numexpr', False)",
        "7 - pandas.get_option('compute.use_numexpr')",
    ),
    "decimal": ("import decimal; decimal.getcontext().prec = 7", "decimal.getcontext().prec"),
    "eval": ("limit = 7", "eval('limit')"),
    "query": (
        "import pandas; limit = 7",
        "len(pandas.DataFrame({'a': range(9)}).query('a < @limit'))",
    ),
}


@pytest.fixture
def sweep(project):
    project.write("config.py", CONFIG)
    project.write("user.py", "from config import RATE")
    project.write("plugin.py", "import config\ndef step(): return 7\nconfig.STEPS.append(step)")

    def run(source, status=0):
        project.write("sweep.py", f"import config\n{textwrap.dedent(source)}\n{SWEEP}")
        return project.python("sweep.py", status=status).replace("7.0", "7")

    return run


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reaches_the_workers_and_a_second_run_reuses(sweep, name):
    source = "{}\ndef f(): return {}".format(*CHANGES[name])
    assert "costs [7] []" in sweep(source)
    assert "1 reused" in sweep(source)


@pytest.mark.parametrize("function", ["config.rate", "'config.py:rate'", "'config:rate'"])
def test_another_value_runs_the_function_of_a_module_again(sweep, function):
    for rate in (1, 50, 51):
        assert f"costs [{rate}] []" in sweep(f"config.load({rate})\nf = {function}")


def test_a_lambda_gets_a_name_that_stands_in_a_string(sweep):
    assert "costs [7] []" in sweep("limit = 7\nf = lambda: eval('limit')")


def test_a_module_sees_what_a_trial_stores_in_an_imported_dict(sweep):
    source = "from config import OPTIONS\ndef f():\n OPTIONS['k'] = 7\n return config.option()"
    assert "costs [7] []" in sweep(source)


def test_harmless_differences_leave_the_function_as_it_is(sweep):
    source = """
        import time
        config.LOG.setLevel(10)
        config.UNUSED.append(open(__file__))
        config.work()
        time.sleep(1)
        f = config.work
    """
    assert "costs [7] []" in sweep(source)
    assert '"config:work"' in Path("out/manifest.json").read_text()


def test_a_connection_that_the_script_has_used_is_no_change(sweep, project):
    project.write("db.py", "import sqlalchemy\nENGINE = sqlalchemy.create_engine('sqlite://')")
    source = """
        import db
        def f(): return db.ENGINE.connect().exec_driver_sql("select 7").scalar()
        f()
    """
    assert "costs [7] []" in sweep(source)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("config.load(n for n in [1])", "`config.RATE` holds what cannot be sent to a worker"),
        ("config.rate = config.functools.cache(config.rate)", "`config.rate` was replaced"),
        (
            "open('config.py', 'a').write('RATE = 22')",
            "`config.RATE` is no longer what its file gives; call `importlib.reload(config)`",
        ),
        ("open('config.py', 'a').write('1 / 0')", "`import config` raises ZeroDivisionError"),
    ],
)
def test_what_cannot_be_sent_is_refused_by_its_name(sweep, monkeypatch, change, message):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    assert message in sweep(f"{change}\ndef f(): return config.rate()", status=1)


def test_an_experiment_file_is_refused_after_a_change(sweep, project):
    project.experiment(solver="function = 'config.py:rate'")
    run = "import trialgrid\nprint(trialgrid.run('e.toml').trials.cost.sum(), 'in all')\nexit()"
    assert "4 in all" in sweep(run)
    assert "`config.RATE` has changed since its import" in sweep(f"config.load(7)\n{run}", status=1)


def test_a_notebook_sends_a_change_and_follows_a_reload(project):
    project.write("config.py", CONFIG)
    cells = ["import config, importlib\ndef f(): return config.RATE", "config.load(7)", SWEEP]
    cells += ["open('config.py', 'a').write('RATE = 22')\nimportlib.reload(config)", SWEEP]
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbclient.execute(notebook)
    for cell, cost in [(2, 7), (4, 22)]:
        # A slow run also shows its live view, which is an output without text.
        printed = "".join(output.get("text", "") for output in notebook.cells[cell].outputs)
        assert f"costs [{cost}] []" in printed
