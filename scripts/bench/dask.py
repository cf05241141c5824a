"""trialgrid on a Dask cluster of this machine, against Dask's own `client.map`."""

import time

from dask_cluster import Cluster
from distributed import Client

from .harness import Lines, Sweep, rates
from .runner import trivial

WORKERS, THREADS = 4, 8
PAUSE = 0.1


def function_sweep(body: str, trials: int) -> Sweep:
    sweep = Sweep(f"trials = {trials}\nsolver = {{ kind = 'python', function = 'f.py:f' }}")
    (sweep.folder / "f.py").write_text(f"import time\ndef f(seed):\n    {body}\n    return seed\n")
    return sweep


def seconds_of_map(address: str, pause: float, calls: int) -> float:
    """The time of `client.map`, once the client is connected."""

    def call(number: int) -> int:
        if pause:
            time.sleep(pause)
        return number

    with Client(address) as client:
        started = time.perf_counter()
        client.gather(client.map(call, range(calls)))
        return time.perf_counter() - started


def dask() -> Lines:
    """trialgrid's times are those of the whole command, with its start and its report."""
    with Cluster() as cluster:
        cluster.add_workers(*(f"worker-{number}" for number in range(WORKERS)), threads=THREADS)
        flag, calls = f"--dask={cluster.address}", 19_200
        ideal = calls * PAUSE / (WORKERS * THREADS)
        theirs = ideal / seconds_of_map(cluster.address, PAUSE, calls)
        solver = f"kind = 'command', command = 'sleep {PAUSE}', protocol = 'none'"
        for kind, sweep in [
            ("functions", function_sweep(f"time.sleep({PAUSE})", calls)),
            ("commands", Sweep(f"trials = {calls}\nsolver = {{ {solver} }}")),
        ]:
            ours = ideal / sweep.run(flag).seconds
            work = f"{WORKERS * THREADS} threads kept busy by {calls:,} {kind} that sleep {PAUSE} s"
            yield work, f"{ours:.0%}", f"client.map: {theirs:.0%}", f"{ours / theirs:.2f}"
        rate = 10_000 / seconds_of_map(cluster.address, 0, 10_000)
        ours = 200_000 / function_sweep("pass", 200_000).run(flag).seconds
        yield rates("trivial Python functions a second, 200,000", ours, "client.map", rate)
        ours = 1_000_000 / trivial(1_000_000).run(flag).seconds
        yield rates("trivial built-in trials a second, 1 million", ours, "client.map", rate)
        # Trials with unlike resources never share a task, and these two solvers take turns.
        solver = "kind = 'command', command = 'echo {p}'"
        singles = Sweep(f"""trials = 16
            problem = {{ kind = 'external', params.p = {{ from = 1, to = 100, step = 1 }} }}
            solver = [{{ {solver}, name = 'a' }},
                {{ {solver}, name = 'b', env.B = 1, resources.cores = 1 }}]""")
        ours = 3200 / singles.run(flag).seconds
        yield rates("tasks a second, with one trivial command in each", ours, "client.map", rate)
