"""The code that runs in each of Dask's workers. The bridge sends it there, so none is installed.

A `Session` belongs to one run of trialgrid. It keeps the user's files in a directory of the worker,
and starts `trialgrid dask-worker serve` there (see worker/mod.rs), with a socket for each of the
worker's threads. A task passes its bytes through one of those sockets, and waits for the answer.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

# A session ends if it hears nothing from the bridge for this many seconds, as when that was killed.
SECONDS_UNTIL_ABANDONED = 120
# A task waits this long for the bridge to notice a new worker.
SECONDS_FOR_SESSION = 2
# A waiting task checks this often whether it was cancelled.
POLL_SECONDS = 0.2


def sessions_of(worker: Any) -> dict[str, Any]:
    sessions: dict[str, Any] = vars(worker).setdefault("trialgrid_sessions", {})
    return sessions


async def open_session(token: str, dask_worker: Any) -> tuple[int, str]:
    """Returns how many parts of the files the worker has, and what decides which GPUs it sees."""
    sessions = sessions_of(dask_worker)
    if token not in sessions or sessions[token].is_closed:
        sessions[token] = Session(dask_worker, token)
    return sessions[token].parts, os.environ.get("CUDA_VISIBLE_DEVICES", "all")


async def call(token: str, method: str, arguments: tuple[Any, ...], dask_worker: Any) -> Any:
    """Calls a method of the session, without holding up the worker's event loop."""
    session = sessions_of(dask_worker)[token]
    session.last_contact = time.monotonic()
    return await asyncio.to_thread(getattr(session, method), *arguments)


def run_task(token: str, parts: int, request: bytes) -> tuple[str, bytes | None]:
    """Returns the worker's address and the reply. That is None if the worker has no session."""
    from distributed import get_worker

    worker = get_worker()
    key, started = worker.get_current_task(), time.monotonic()

    def is_cancelled() -> bool:
        state = getattr(worker.state.tasks.get(key), "state", "cancelled")
        return state == "cancelled" or worker.status.name in ("closing", "closed")

    while token not in sessions_of(worker):
        if time.monotonic() - started > SECONDS_FOR_SESSION:
            return worker.address, None
        time.sleep(0.01)
    return worker.address, sessions_of(worker)[token].run(parts, request, is_cancelled)


def output_of(*command: str) -> str | None:
    with contextlib.suppress(OSError):
        ended = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        return ended.stdout.strip() if ended.returncode == 0 else None
    return None


class Session:
    def __init__(self, worker: Any, token: str) -> None:
        self.worker, self.token = worker, token
        directory = tempfile.mkdtemp(prefix="trialgrid-", dir=worker.local_directory)
        self.directory = os.path.realpath(directory)
        self.program = ""
        # How many parts of the user's files are installed.
        self.parts = 0
        self.environment = dict(os.environ)
        # The arguments that say what this worker has of its machine.
        self.share: list[str] = []
        self.turn = (1, 1)
        self.server: Server | None = None
        self.is_excluded = self.is_closed = False
        self.changed = threading.Condition()
        self.last_contact = time.monotonic()
        threading.Thread(target=self.close_if_abandoned, daemon=True).start()

    def close_if_abandoned(self) -> None:
        while not self.is_closed:
            time.sleep(1)
            if time.monotonic() - self.last_contact > SECONDS_UNTIL_ABANDONED:
                self.close()

    def close(self) -> None:
        with self.changed:
            self.is_closed = True
            self.stop_server()
            self.changed.notify_all()
        shutil.rmtree(self.directory, ignore_errors=True)
        if sessions_of(self.worker).get(self.token) is self:
            del sessions_of(self.worker)[self.token]

    def exclude(self) -> None:
        with self.changed:
            self.is_excluded = True
            self.changed.notify_all()

    def stop_server(self) -> None:
        if self.server is not None:
            self.server.stop()
        self.server = None

    def set_turn(self, turn: tuple[int, int]) -> None:
        self.turn = turn

    def use_own_program(self, name: str, build: str) -> str | None:
        """Uses the worker's own program if it is the client's `build`. Returns the build it has."""
        search_path = [os.environ.get("PATH", ""), os.path.dirname(sys.executable)]
        program = shutil.which(name, path=os.pathsep.join(search_path))
        if program is None:
            return None
        found = output_of(program, "dask-worker", "build")
        if found == build:
            self.program = program
        return found or (output_of(program, "--version") or "unknown").removeprefix(f"{name} ")

    def append(self, name: str, chunk: bytes) -> None:
        with open(os.path.join(self.directory, name), "ab") as file:
            file.write(chunk)

    def use_copy_of_program(self, name: str, build: str) -> bool:
        """Uses the client's program, which has arrived as `name`. Returns whether it runs here."""
        self.program = os.path.join(self.directory, name)
        os.chmod(self.program, 0o700)
        return output_of(self.program, "dask-worker", "build") == build

    def install(self, name: str, variables: dict[str, Any], share: list[str]) -> str | None:
        """Unpacks the part `name`. Returns why this worker cannot run its trials, if it cannot."""
        path, environment = os.path.join(self.directory, name), self.environment_with(variables)
        command = [self.program, "dask-worker", "install", self.directory, path]
        ended = subprocess.run(command, env=environment, capture_output=True, text=True)
        os.remove(path)
        if ended.returncode != 0:
            return ended.stderr.strip().removeprefix("error: ")
        with self.changed:
            if environment != self.environment:
                self.stop_server()
            self.environment, self.share, self.parts = environment, share, self.parts + 1
            self.changed.notify_all()
        return None

    def environment_with(self, variables: dict[str, Any]) -> dict[str, str]:
        """Applies the rules of environment.rs to the worker's own variables."""
        environment = {**os.environ, "TRIALGRID_PYTHON": sys.executable}
        # A command's `python` is to be the worker's, even if its environment was not activated.
        own_folder, search_path = os.path.dirname(sys.executable), os.environ.get("PATH", "")
        if own_folder not in search_path.split(os.pathsep):
            environment["PATH"] = f"{own_folder}{os.pathsep}{search_path}"
        for name, variable in variables.items():
            rule, value, own = variable["rule"], variable.get("value"), environment.get(name, "")
            if rule == "set":
                environment[name] = value
            elif rule == "default":
                environment.setdefault(name, value)
            elif rule == "unset" and not own.startswith("/"):
                environment.pop(name, None)
            elif rule == "folders" and value:
                folders = [os.path.join(self.directory, folder) for folder in value]
                folders += [own] if own and name.endswith("PATH") else []
                environment[name] = os.pathsep.join(folders)
        return environment

    def run(self, parts: int, request: bytes, is_cancelled: Callable[[], bool]) -> bytes:
        """Returns the reply to `request`, which needs so many `parts`. It is empty if none ran."""
        with self.changed:
            while self.parts < parts or self.is_excluded or self.is_closed:
                if self.is_excluded or self.is_closed or is_cancelled():
                    return b""
                self.changed.wait(POLL_SECONDS)
            if self.server is None or self.server.process.poll() is not None:
                self.stop_server()
                self.server = Server(self)
            server, header = self.server, {"parts": self.parts, "turn": self.turn}
        return server.ask(header, request, is_cancelled)


class Server:
    """The process `trialgrid dask-worker serve`."""

    def __init__(self, session: Session) -> None:
        pairs = [socket.socketpair() for _ in range(session.worker.state.nthreads)]
        numbers = [other_end.fileno() for _, other_end in pairs]
        self.process = subprocess.Popen(
            [session.program, "dask-worker", "serve", session.directory, *session.share]
            + [f"--socket={number}" for number in numbers],
            stdin=subprocess.PIPE,
            bufsize=0,
            pass_fds=numbers,
            env=session.environment,
            cwd=session.directory,
        )
        for _, other_end in pairs:
            other_end.close()
        self.sockets = [own_end for own_end, _ in pairs]
        self.idle = set(range(len(pairs)))
        self.has_idle = threading.Condition()
        self.is_stopped = False

    def stop(self) -> None:
        self.is_stopped = True
        assert self.process.stdin is not None
        self.process.stdin.close()
        self.process.wait()

    def ask(
        self, header: dict[str, Any], request: bytes, is_cancelled: Callable[[], bool]
    ) -> bytes:
        # Low numbers come first, so that few programs are started, and each keeps its GPU.
        with self.has_idle:
            self.has_idle.wait_for(lambda: self.idle)
            number = min(self.idle)
            self.idle.remove(number)
        try:
            return self.ask_thread(number, header, request, is_cancelled)
        except (OSError, ValueError):
            if self.is_stopped:
                return b""
            raise RuntimeError(f"trialgrid has ended with status {self.process.wait()}") from None
        finally:
            with self.has_idle:
                self.idle.add(number)
                self.has_idle.notify()

    def ask_thread(
        self, number: int, header: dict[str, Any], request: bytes, is_cancelled: Callable[[], bool]
    ) -> bytes:
        connection = self.sockets[number]
        connection.sendall(f"{json.dumps({**header, 'size': len(request)})}\n".encode() + request)
        readable = select.poll()
        readable.register(connection, select.POLLIN)
        while not readable.poll(1000 * POLL_SECONDS):
            if is_cancelled() and self.process.stdin is not None:
                self.process.stdin.write(f"{number}\n".encode())
        with connection.makefile("rb") as answer:
            size = json.loads(answer.readline())["size"]
            reply = answer.read(size)
        if len(reply) < size:
            raise ValueError("the reply is cut short")
        return reply
