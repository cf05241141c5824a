"""Serves a user's problem class to trialgrid for the length of one trial.

The worker (trialgrid_worker.py) calls a `Server` as it would call a user's function. The server
builds the instance, and then answers requests on a socket that leads straight to a thread of
trialgrid, until that says `close`. wire.rs describes the messages, and session.rs is the other end.
"""

from __future__ import annotations

import math
import os
import resource
import struct
import time
from array import array
from typing import Any

import trialgrid_loader as loader
import trialgrid_worker as worker
from trialgrid_class_search import Search
from trialgrid_problem import ClassError, Problem, Refusal, agree

# Two numbers start each message: the bytes that follow, and the worker's CPU time in nanoseconds.
HEADER = struct.Struct("=QQ")
# Each list starts with its type and its length in bytes.
LIST_HEADER = struct.Struct("=QQ")
# The CPU time is read again only after this many nanoseconds, since reading it is slow.
CPU_PERIOD = 500_000


class Connection:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.cpu_time = self.cpu_read_at = 0

    def receive(self) -> list[Any]:
        """Returns the lists of the next request. The first is the request's name."""
        data = self.read(1 << 16)
        while len(data) < HEADER.size:
            data += self.read(1 << 16)
        end = HEADER.size + HEADER.unpack_from(data)[0]
        if len(data) < end:
            whole = bytearray(data)
            while len(whole) < end:
                whole += self.read(min(end - len(whole), 1 << 20))
            data = bytes(whole)
        lists: list[Any] = []
        view, start = memoryview(data), HEADER.size
        while start < end:
            code, length = LIST_HEADER.unpack_from(data, start)
            start += LIST_HEADER.size
            part: Any = view[start : start + length]
            lists.append(
                [str(part, "utf-8")] if code == ord("t") else part.cast(chr(code)).tolist()
            )
            start += length
        return lists

    def read(self, most: int) -> bytes:
        if data := os.read(self.descriptor, most):
            return data
        raise EOFError("trialgrid has closed the connection")

    def send(self, parts: list[bytes], *, is_timed: bool = False) -> None:
        now = time.monotonic_ns()
        if is_timed or now > self.cpu_read_at + CPU_PERIOD:
            children = resource.getrusage(resource.RUSAGE_CHILDREN)
            of_children = int(1e9 * (children.ru_utime + children.ru_stime))
            self.cpu_time, self.cpu_read_at = time.process_time_ns() + of_children, now
        body = b"".join([LIST_HEADER.pack(0, len(part)) + part for part in parts])
        message = HEADER.pack(len(body), self.cpu_time) + body
        while (written := os.write(self.descriptor, message)) < len(message):
            message = message[written:]


class Answers:
    """Reads and scores answers. `read` and the two `assess_` methods answer with JSON."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        # The cost of the best allowed solution that has been read.
        self.lowest = math.inf

    def read(self, text: list[str]) -> dict[str, Any]:
        """Returns the cost of a program's solution, or else why it has none."""
        try:
            solution = self.problem.read(text[0])
            cost = self.problem.cost_of_answer(solution)
            is_best = cost < self.lowest
            is_refused = cost == math.inf or (is_best and bool(self.refusal(solution, cost)))
        except Refusal as refusal:
            return {"refusal": str(refusal)}
        except ClassError:
            raise
        # The program may have sent what the class's author never thought of.
        except Exception as error:
            return {"refusal": f"makes the class fail\n{loader.traceback_of(error)}"}
        if is_best and not is_refused:
            self.lowest = cost
        # JSON has no infinity, so the cost travels as text.
        return {"cost": [repr(float(cost)), is_refused]}

    def refusal(self, solution: Any, cost: float) -> str | None:
        """Returns why a program's solution is not allowed. It has not been through `repair`."""
        problem = self.problem
        if problem.has_only_repair():
            repaired = problem.cost(problem.repaired(solution))
            if repaired > cost and not agree(repaired, cost):
                return "breaks a constraint, since `repair` makes it worse"
        return problem.refusal(solution, cost)

    def assess_text(self, text: list[str], cost: list[float], draws: list[int]) -> dict[str, Any]:
        """Assesses a program's solution, which `read` has given this cost."""
        solution = self.problem.read(text[0])
        refusal = self.refusal(solution, cost[0])
        return {"refusal": refusal} if refusal else self.assess(solution, cost, draws)

    def assess_genes(self, genes: list[Any], *further: list[Any]) -> dict[str, Any]:
        """Assesses a built-in solver's solution, and makes sure that its cost has not changed."""
        problem, (claimed,) = self.problem, further[0]
        solution = problem.encoding.solution_of(genes)
        if not agree(claimed, cost := problem.cost(solution[:])):
            raise problem.changing_cost(claimed, cost, solution)
        refusal = problem.refusal(solution, cost)
        return {"refusal": refusal} if refusal else self.assess(solution, *further)

    def assess(self, solution: Any, cost: list[float], draws: list[int]) -> dict[str, Any]:
        """Returns the fields of `Assessment` in assessment.rs."""
        problem = self.problem
        metrics = problem.metrics(solution, cost[0])
        found = {
            "description": problem.describe(solution),
            "metrics": metrics,
        }
        if draws[0] and "draw" in problem.methods:
            # A trial's result does not depend on its drawing, so a failure here loses nothing.
            try:
                found["drawing"] = problem.draw(solution)
            except Exception as error:
                found["drawing_error"] = text_of(error)
        return found


def text_of(error: BaseException) -> str:
    return str(error) if isinstance(error, ClassError) else loader.traceback_of(error)


class Server:
    def __init__(self, kind: Any, host: worker.Worker) -> None:
        assert host.channel.direct_socket, "a wrapper around Python has closed trialgrid's socket"
        self.kind, self.host = kind, host
        self.connection = Connection(host.channel.direct_socket.descriptor)

    def __call__(
        self, instance: dict[str, Any], moves_of_delta: list[str], target_of_feasible: float | None
    ) -> Any:
        """Serves one trial. An exception ends the trial, and the reply has its text."""
        try:
            problem = self.build(instance)
            if target_of_feasible is not None:
                problem.target_of_feasible = target_of_feasible
            self.serve(problem, moves_of_delta)
        except BaseException as error:
            if worker.is_stop(error):
                raise
            # An answer without lists tells trialgrid to wait for the reply.
            self.connection.send([])
            return worker.failure(text_of(error))
        return 0

    def build(self, instance: dict[str, Any]) -> Problem:
        """Seeds the constructor by the instance, so that all trials get the same random data."""
        seeder = self.host.seeder
        seed_of_trial = seeder.value
        seeder.seed(instance["seed"])
        built = self.kind(**instance["arguments"])
        seeder.seed(seed_of_trial)
        return Problem(built, instance["maximize"])

    def serve(self, problem: Problem, moves_of_delta: list[str]) -> None:
        answers = Answers(problem)
        search: Any = Search(problem, moves_of_delta) if problem.encoding else None
        connection = self.connection
        connection.send([b""], is_timed=True)
        while True:
            [name], *arguments = connection.receive()
            if name == "close":
                return
            if name == "mark":
                # The supervisor limits the time only between the two marks of a search.
                self.host.channel.send(f"{arguments[0][0]}\n".encode())
                connection.send([b""], is_timed=True)
            elif hasattr(answers, name):
                found = getattr(answers, name)(*arguments)
                connection.send([worker.encode(found)])
            else:
                lists = [*getattr(search, name)(*arguments), search.take_answer()]
                connection.send([array("d", numbers).tobytes() for numbers in lists])


def main(configuration: dict[str, Any]) -> None:
    host = worker.Worker(configuration)
    host.function = Server(host.function, host)
    host.run()
