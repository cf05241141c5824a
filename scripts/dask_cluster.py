"""Starts a real Dask scheduler and its workers on this machine, for tests and benchmarks.

Every address is on loopback. A worker cannot see the hidden folder, as it runs in a mount namespace
with an empty file system over that. This needs `unshare`, and the right to make such a namespace.

Usage: python scripts/dask_cluster.py COMMAND...
runs the command with three workers that cannot see the working directory. It finds the address of
the scheduler in DASK_SCHEDULER_ADDRESS.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
HIDING = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
HIDING += ['mount -t tmpfs none "$0" && exec "$@"']


def can_hide() -> bool:
    try:
        return (
            subprocess.run([*HIDING, tempfile.gettempdir(), "true"], capture_output=True).returncode
            == 0
        )
    except OSError:
        return False


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("it has not happened in time")
        time.sleep(0.02)


class Cluster:
    def __init__(self, hidden: Path | None = None) -> None:
        self.hidden = hidden
        self.scratch = tempfile.TemporaryDirectory(
            prefix="dask-cluster-", ignore_cleanup_errors=True
        )
        self.folder = Path(self.scratch.name)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        file = self.folder / "scheduler.json"
        arguments = ["--port", "0", "--scheduler-file", str(file)]
        self.start("scheduler", [*self.command("scheduler"), *arguments], {})
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address: str = json.loads(file.read_text())["address"]

    def command(self, role: str) -> list[str]:
        return [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK]

    def start(self, name: str, command: Sequence[str], variables: dict[str, str]) -> None:
        with (self.folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def add_workers(
        self, *names: str, threads: int = 1, resources: str = "", **variables: str
    ) -> None:
        """Starts a worker of each name, with further environment `variables`."""
        for name in names:
            command = [*self.command("worker"), self.address, "--name", name, "--no-nanny"]
            command += ["--nthreads", str(threads), "--resources", resources]
            command += ["--local-directory", str(self.folder / name)]
            hiding = [*HIDING, str(self.hidden)] if self.hidden else []
            self.start(name, hiding + command, variables)
        logs = [self.folder / f"{name}.log" for name in names]
        wait_until(lambda: all("Registered to" in log.read_text() for log in logs))

    def kill(self, name: str, number: int = signal.SIGKILL) -> None:
        """Signals the process group of a worker or the scheduler, and waits for its end."""
        process = self.processes.pop(name)
        os.killpg(process.pid, number)
        process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self.processes)):
            self.kill(name)
        self.scratch.cleanup()


if __name__ == "__main__":
    with Cluster(hidden=Path.cwd()) as cluster:
        cluster.add_workers("first", "second", "third", threads=2)
        variables = os.environ | {"DASK_SCHEDULER_ADDRESS": cluster.address}
        sys.exit(subprocess.run(sys.argv[1:], env=variables).returncode)
