"""The bridge between trialgrid and a Dask client. bridge.rs starts it, and has its messages.

It submits trialgrid's tasks and returns their replies. It also watches the workers, and prepares
each one: it opens a session there (see trialgrid_session.py), sees to it that the worker has the
right trialgrid, and sends it each part of the user's files once.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import io
import json
import math
import os
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

# The scheduler is asked for its workers at most this often.
WATCH_SECONDS = 0.25
# Each session hears from the bridge at least this often.
CONTACT_SECONDS = 20
CONNECTION_SECONDS = 10
# Files are sent in pieces of this many bytes.
CHUNK_BYTES = 16 << 20
REPLIES_AT_ONCE = 16
# The names, in any case, under which a worker may declare its resources.
GPU_NAMES = ("gpu", "gpus")
CORE_NAMES = ("cores", "cpu", "cpus")


class Worker:
    """What is known of one of Dask's workers."""

    def __init__(self, address: str, facts: dict[str, Any]) -> None:
        self.address, self.host, self.threads = address, facts["host"], facts["nthreads"]
        self.resources: dict[str, float] = facts.get("resources") or {}
        self.shown = address if facts["name"] == address else f"{facts['name']} ({address})"
        self.is_excluded = False
        # The numbers that it has of each thing which the workers of a machine divide among them.
        self.numbers: dict[str, range] = {}
        self.preparing = threading.Lock()

    def declared(self, names: Iterable[str]) -> str | None:
        return next((name for name in self.resources if name.lower() in names), None)

    def gpus(self) -> float:
        return self.resources.get(self.declared(GPU_NAMES) or "", 0)


class Bridge:
    def __init__(self, client: Any, send: Callable[..., None], setup: dict[str, Any]) -> None:
        self.client, self.send = client, send
        self.program, self.build = setup["program"], setup["build"]
        # No worker can import a module of this name, so its functions are pickled by value.
        self.session: dict[str, Any] = {"__name__": "trialgrid_session"}
        exec(setup["session_source"], self.session)
        self.token = uuid.uuid4().hex
        # The path of each part, with the environment variables that hold from then on.
        self.parts: list[tuple[str, dict[str, Any]]] = []
        self.workers: dict[str, Worker] = {}
        # The future of each task that has not returned, and the workers to which it is restricted.
        self.tasks: dict[int, tuple[Any, list[str] | None]] = {}
        # The tasks whose replies are ready.
        self.ended: collections.deque[int] = collections.deque()
        self.lock = threading.RLock()
        self.has_ended = threading.Event()
        self.preparers, self.collectors = ThreadPoolExecutor(16), ThreadPoolExecutor(2)

    def watch(self) -> None:
        """Follows the workers as they join and leave."""
        last_contact = -math.inf
        while not self.has_ended.is_set():
            started = time.monotonic()
            try:
                found = self.client.scheduler_info(n_workers=-1).get("workers")
                if found is None or self.client.status != "running":
                    raise OSError("the connection is lost")
            except Exception as error:
                advice = "the same command goes on from here, on any cluster"
                return self.send(
                    "failed", why=f"Dask's scheduler does not answer ({error}); {advice}"
                )
            if found.keys() != self.workers.keys() or started - last_contact > CONTACT_SECONDS:
                with self.lock:
                    known, last_contact = self.workers, started
                    self.workers = {at: known.get(at) or Worker(at, found[at]) for at in found}
                self.note_change()
                self.prepare_all()
            self.has_ended.wait(max(WATCH_SECONDS, 20 * (time.monotonic() - started)))

    def usable(self) -> list[Worker]:
        return [worker for worker in self.workers.values() if not worker.is_excluded]

    def note_change(self) -> None:
        with self.lock:
            usable = self.usable()
            self.send(
                "cluster",
                threads=sum(worker.threads for worker in usable),
                most_gpus=max((worker.gpus() for worker in usable), default=0),
                excluded=len(self.workers) - len(usable),
            )
            # Dask would keep a task for ever if all workers that may run it have left.
            addresses = {worker.address for worker in usable}
            for task, (_, allowed) in list(self.tasks.items()):
                if allowed is not None and addresses.isdisjoint(allowed):
                    self.tasks.pop(task)[0].cancel()
                    self.send("returned", task=task, worker="")

    def call(self, worker: Worker, method: str, *arguments: Any) -> Any:
        return self.run_on(worker, "call", method, arguments)

    def run_on(self, worker: Worker, function: str, *arguments: Any) -> Any:
        at = worker.address
        return self.client.run(self.session[function], self.token, *arguments, workers=[at])[at]

    def prepare_all(self) -> None:
        for worker in self.usable():
            self.preparers.submit(self.prepare, worker)

    def prepare(self, worker: Worker) -> None:
        """Brings the worker's session up to date, or else excludes the worker."""
        with worker.preparing:
            try:
                why = None if worker.is_excluded or self.has_ended.is_set() else self.update(worker)
            except Exception as error:
                # A worker that has died is gone from the list a moment later.
                self.has_ended.wait(2)
                why = f"it cannot be prepared ({error!r})"
            if why is not None:
                self.exclude(worker.address, why)

    def update(self, worker: Worker) -> str | None:
        """Returns why the worker cannot run the trials, if it cannot."""
        installed, visible_gpus = self.run_on(worker, "open_session")
        usable = self.usable()
        self.call(worker, "set_turn", (usable.index(worker) + 1, len(usable)))
        if installed == 0 and self.parts and (why := self.provide_program(worker)):
            return why
        gpus = math.ceil(worker.gpus())
        share = [
            f"--first-slot={self.first_number(worker, 'slots', worker.threads)}",
            f"--first-gpu={self.first_number(worker, f'GPUs of {visible_gpus}', gpus)}",
            f"--gpus={gpus}",
        ]
        for path, variables in self.parts[installed:]:
            refusal: str | None = self.call(
                worker, "install", self.copy(path, worker), variables, share
            )
            if refusal is not None:
                return refusal
        return None

    def provide_program(self, worker: Worker) -> str | None:
        name = os.path.basename(self.program)
        found = self.call(worker, "use_own_program", name, self.build)
        if found == self.build:
            return None
        has = f"has {name} {found} in place of {self.build}" if found else f"has no {name}"
        if not self.call(
            worker, "use_copy_of_program", self.copy(self.program, worker), self.build
        ):
            return f"it {has}, and a copy of this one does not run there; install the same"
        if found:
            self.send("note", text=f"the worker {worker.shown} {has}, and uses a copy of this one")
        return None

    def copy(self, path: str, worker: Worker) -> str:
        """Copies a file into the session's directory, and returns its name there."""
        name = os.path.basename(path)
        with open(path, "rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                self.call(worker, "append", name, chunk)
        return name

    def first_number(self, worker: Worker, thing: str, count: int) -> int:
        """Gives the worker the lowest `count` numbers that no other worker of its machine has."""
        with self.lock:
            if thing not in worker.numbers:
                neighbours = (other for other in self.workers.values() if other.host == worker.host)
                taken = {number for other in neighbours for number in other.numbers.get(thing, ())}
                first = 0
                while not taken.isdisjoint(range(first, first + count)):
                    first += 1
                worker.numbers[thing] = range(first, first + count)
            return worker.numbers[thing].start

    def exclude(self, address: str, why: str) -> None:
        with self.lock:
            worker = self.workers.get(address)
            if worker is None or worker.is_excluded or self.has_ended.is_set():
                return
            worker.is_excluded = True
            self.send("excluded", worker=worker.shown, why=why)
            self.note_change()
        self.preparers.submit(self.call, worker, "exclude")

    def resources_for(self, gpus: float, cores: int) -> dict[str, float]:
        usable, resources = self.usable(), {}
        if gpus > 0:
            names = filter(None, (worker.declared(GPU_NAMES) for worker in usable))
            resources[next(names, "GPU")] = gpus
        # Unless all workers declare their cores, a trial waits for them on its worker.
        core_names = {worker.declared(CORE_NAMES) for worker in usable}
        if len(core_names) == 1 and (name := core_names.pop()):
            resources[name] = min(cores, max(worker.resources[name] for worker in usable))
        return resources

    def submit(self, tasks: list[dict[str, Any]], requests: bytes) -> None:
        """Submits tasks with equal resources together, which costs Dask less."""
        stream = io.BytesIO(requests)
        by_resources: dict[tuple[float, int], dict[int, bytes]] = collections.defaultdict(dict)
        for task in tasks:
            by_resources[task["gpus"], task["cores"]][task["number"]] = stream.read(task["size"])
        for (gpus, cores), group in by_resources.items():
            with self.lock:
                usable = [worker.address for worker in self.usable()]
                allowed = usable if 0 < len(usable) < len(self.workers) else None
                futures = self.client.map(
                    self.session["run_task"],
                    [self.token] * len(group),
                    [len(self.parts)] * len(group),
                    list(group.values()),
                    key=[f"trialgrid-{self.token}-{number}" for number in group],
                    resources=self.resources_for(gpus, cores) or None,
                    workers=allowed,
                )
                for number, future in zip(group, futures):
                    self.tasks[number] = future, allowed
                    future.add_done_callback(functools.partial(self.note_end, number))

    def note_end(self, task: int, _: object) -> None:
        self.ended.append(task)
        self.collectors.submit(self.collect)

    def collect(self) -> None:
        """Fetches the replies of some tasks that have ended, unless another thread has."""
        with self.lock:
            count = min(len(self.ended), REPLIES_AT_ONCE)
            numbers = [self.ended.popleft() for _ in range(count)]
            futures = {task: self.tasks.pop(task)[0] for task in numbers if task in self.tasks}
        try:
            replies = self.client.gather(futures) if futures else {}
        except BaseException:
            replies = {}
        for task, future in futures.items():
            try:
                address, reply = replies.get(task) or future.result()
            except BaseException as error:
                self.send("lost", task=task, why=str(error) or repr(error))
                continue
            if reply is None and (worker := self.workers.get(address)):
                self.preparers.submit(self.prepare, worker)
            self.send("returned", reply or b"", task=task, worker=address)

    def cancel_all(self) -> None:
        with self.lock:
            futures = [future for future, _ in self.tasks.values()]
            self.tasks.clear()
        self.client.cancel(futures)

    def close(self) -> None:
        self.has_ended.set()
        with contextlib.suppress(Exception):
            self.cancel_all()
            self.client.run(self.session["call"], self.token, "close", (), on_error="ignore")
        for threads in (self.preparers, self.collectors):
            threads.shutdown(wait=False, cancel_futures=True)

    def carry_out(self, order: dict[str, Any], body: bytes) -> None:
        if order["order"] == "submit":
            self.submit(order["tasks"], body)
        elif order["order"] == "ship":
            self.parts.append((order["path"], order["variables"]))
            self.prepare_all()
        elif order["order"] == "exclude":
            self.exclude(order["worker"], order["why"])
        else:
            self.cancel_all()


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        advice = "install it with `pip install 'trialgrid[dask]'`"
        raise OSError(f"--dask needs Dask, which {sys.executable} lacks; {advice}") from None
    place = {"scheduler_file" if os.path.isfile(address) else "address": address}
    try:
        return Client(**place, timeout=CONNECTION_SECONDS, name="trialgrid", set_as_default=False)
    except Exception as error:
        advice = "give its address, as in tcp://host:8786, or the path of its scheduler file"
        raise OSError(f"no Dask scheduler answers at {address} ({error}); {advice}") from None


def serve(connection: socket.socket, messages: IO[bytes], client: Any) -> None:
    """Carries out the orders in `messages` until they end. Without a `client`, this makes one."""
    sending = threading.Lock()

    def send(event: str, body: bytes = b"", **fields: Any) -> None:
        header = json.dumps({"event": event, "size": len(body), **fields})
        with sending, contextlib.suppress(OSError):
            connection.sendall(f"{header}\n".encode())
            connection.sendall(body)

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(connection.close)
        cleanup.callback(messages.close)
        try:
            setup = json.loads(messages.readline())
            bridge = Bridge(client or cleanup.enter_context(connect(setup["address"])), send, setup)
            cleanup.callback(bridge.close)
            threading.Thread(target=bridge.watch, daemon=True).start()
            for line in messages:
                order = json.loads(line)
                bridge.carry_out(order, messages.read(order["size"]))
        except Exception as error:
            send("failed", why=str(error))
