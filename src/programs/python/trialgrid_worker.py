"""The worker: a process that stays alive, and calls the user's Python function for each trial.

It reads one JSON request per line from standard input, and writes one JSON reply per line to
standard output; docs/reference/programs.md has the protocol. The other end is the supervisor,
trialgrid's helper process that enforces the limits. interpreter.rs starts this script and calls
`main`.
"""

from __future__ import annotations

import copy
import faulthandler
import json
import math
import os
import signal
import sys
from threading import RLock
from typing import Any, NoReturn

import trialgrid_checkout as checkout
import trialgrid_forks as forks
import trialgrid_loader as loader
from trialgrid_direct_socket import DirectSocket
from trialgrid_seeds import Seeder

Message = dict[str, Any]
# The most characters of a traceback. A longer one keeps its start and its end.
LONGEST_ERROR = 8000
# The supervisor's line that asks for a new process, and the answer of that process.
RENEW = b"renew\n"
RENEWED = b'{"trial":"renew","cost":0}\n'
# The question to the supervisor after a report, in a trial that may be pruned.
IS_PRUNED = b"is the trial pruned?\n"


class Stop(BaseException):
    """The trial is over: it is solved or pruned, or its evaluations or its time are spent."""


def is_stop(error: BaseException) -> bool:
    """Whether `error` is `Stop`, or an exception group that holds nothing else."""
    inner = getattr(error, "exceptions", None)
    is_group = isinstance(inner, tuple) and len(inner) > 0
    return isinstance(error, Stop) or (is_group and all(map(is_stop, inner or ())))


def plain(value: Any) -> Any:
    """Converts a value from NumPy, pandas, PyTorch or the like to one that JSON can hold."""
    # A pandas frame keeps its labels, and so does a series unless they are integers.
    if hasattr(value, "columns") and hasattr(value, "items"):
        return {str(name): column for name, column in value.items()}
    if hasattr(value, "index") and hasattr(value, "items") and value.index.dtype.kind not in "iu":
        return {str(label): item for label, item in value.items()}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        listed = value.tolist()
        # `tolist` returns a long double unchanged.
        return float(listed) if type(listed) is type(value) else listed
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "__float__"):
        return float(value)
    raise TypeError(f"a {type(value).__name__} is no number, text, list or dict")


ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False, default=plain)


def with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): with_text_keys(item) for key, item in value.items()}
    return list(map(with_text_keys, value)) if isinstance(value, (list, tuple)) else value


def encode(message: Message) -> bytes:
    try:
        text = ENCODER.encode(message)
    except (TypeError, ValueError):
        # JSON has no NaN or infinity. They are sent as strings.
        lenient = json.dumps(with_text_keys(message), default=plain)
        text = json.dumps(json.loads(lenient, parse_constant=str))
    return f"{text}\n".encode()


class Channel:
    """The real standard streams, moved to where the function's reads and prints cannot reach."""

    def __init__(self) -> None:
        self.input = open(os.dup(0), "rb")  # noqa: SIM115
        self.output = loader.take_output()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        # The function may report or evaluate from several threads.
        self.lock = RLock()
        self.direct_socket = DirectSocket.inherited()

    def send(self, line: bytes) -> None:
        with self.lock:
            while (written := os.write(self.output, line)) < len(line):
                line = line[written:]

    def report_prunes(self, line: bytes) -> bool:
        """Sends a report, and returns whether it has pruned the trial."""
        with self.lock:
            self.send(line + IS_PRUNED)
            return bool(json.loads(self.input.readline()))

    def evaluate(self, solution: object, direct_socket: DirectSocket | None) -> Any:
        with self.lock:
            if direct_socket and (answer := direct_socket.ask(solution)):
                return answer
            self.send(encode({"evaluate": solution}))
            return json.loads(self.input.readline())


class Trial:
    """What a function gets as `trial`. The package `trialgrid` documents it."""

    Stop = Stop

    def __init__(self, channel: Channel, request: Message) -> None:
        from pathlib import Path

        self._channel = channel
        self.id: str = request["trial"]
        self.repetition: int = request["repetition"]
        self.seed: int = request["seed"]
        self.slot = int(os.environ["TRIALGRID_SLOT"])
        self.dir = Path(request["dir"])
        self._is_over = False
        self._may_be_pruned: bool = request.get("may_be_pruned", False)
        self._is_pruned = False
        # trialgrid listens on the direct socket only after a trial's first evaluation.
        self._direct_socket: DirectSocket | None = None
        self._process = os.getpid()

    def report(self, cost: object = None, evaluations: object = None, **values: object) -> None:
        given = {"cost": cost, "evaluations": evaluations, **values}
        if self._is_over:
            return
        if self._is_pruned:
            raise Stop
        report = {name: value for name, value in given.items() if value is not None}
        line = encode({"report": report})
        # Processes that share the channel would read each other's answers.
        if not self._may_be_pruned or os.getpid() != self._process:
            self._channel.send(line)
        elif self._channel.report_prunes(line):
            self.prune()

    def prune(self) -> NoReturn:
        self._is_pruned = True
        raise Stop

    def evaluate(self, solution: object) -> Any:
        if self._is_over:
            raise Stop
        if os.getpid() != self._process:
            # Processes that share the channel would read each other's answers.
            raise RuntimeError("trial.evaluate works only in the trial's own process; use threads")
        answer = self._channel.evaluate(solution, self._direct_socket)
        self._direct_socket = self._channel.direct_socket
        if "error" in answer:
            raise ValueError(answer["error"])
        if "stop" in answer:
            raise Stop
        return answer["cost"]


def failure(text: str) -> Message:
    if len(text) > LONGEST_ERROR:
        text = f"{text[: LONGEST_ERROR // 2]}\n[...]\n{text[-LONGEST_ERROR // 2 :]}"
    return {"status": "failed", "error": text.encode(errors="replace").decode()}


def as_reply(result: object) -> Message:
    """Converts what the function returned to the fields of a reply."""
    if result is None:
        return {}
    if hasattr(result, "items"):
        return dict(result.items())
    if hasattr(result, "__float__") and not isinstance(result, bool):
        return {"cost": result.item() if getattr(result, "size", 0) == 1 else result}  # type: ignore[attr-defined]
    advice = "return the cost, or a dict such as {'cost': 0.5} or {'solution': [2, 1]}"
    return failure(f"it returns a {type(result).__name__}; {advice}")


class Worker:
    """Imports the function once, and then runs trials. python/mod.rs writes the configuration."""

    def __init__(self, configuration: Message) -> None:
        self.channel, self.seeder = Channel(), Seeder()
        self.offered: list[str] = configuration["offered"]
        self.required: list[str] = configuration["required"]
        self.changes_folder: bool = configuration["in_dir"]
        self.is_terminated = False
        # The module and the value of each `$object` that a parameter has named so far.
        self.objects: dict[str, tuple[object, object]] = {}
        faulthandler.enable()
        loader.read_local_source_afresh()
        checkout.prefer_own(loader.FOLDER, names_python=configuration["names_python"])
        sys.path[:0] = [os.path.abspath(os.path.expanduser(p)) for p in configuration["roots"]]
        target = loader.Target(configuration["function"])
        self.seeder.install()
        self.seeder.begin_import()
        try:
            self.module = target.load_module()
            self.function = target.find_in(self.module)
        except BaseException as error:
            sys.exit(loader.traceback_of(error))
        self.seeder.end_import()
        # The import may have changed the working directory, and the trials then expect to be there.
        self.folder = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
        self.is_stray_fork = False
        os.register_at_fork(after_in_child=lambda: setattr(self, "is_stray_fork", True))
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self.terminate)
            forks.keep_from_forks(self.terminate)

    def terminate(self, *_: object) -> None:
        """Handles SIGTERM by raising `Stop`, so the function can clean up or return its best."""
        self.is_terminated = True
        raise Stop

    def object_for(self, spec: str) -> object:
        """Returns the value of a parameter that is written as `{"$object": "models.py:forest"}`.

        Each trial gets a copy, which it may fit or change. A global of the function's own module is
        passed as it is, since the function may compare it with that global.
        """
        if spec not in self.objects:
            os.fchdir(self.folder)
            target = loader.Target(spec)
            # The import must not depend on the trial that happens to be the first to need it.
            self.seeder.seed(0)
            self.seeder.begin_import()
            try:
                module = target.loaded_module() or target.load_module()
            finally:
                self.seeder.end_import()
            self.objects[spec] = (module, target.find_in(module))
        module_of_value, value = self.objects[spec]
        return value if module_of_value is self.module else copy.deepcopy(value)

    def answer(self, request: Message) -> bytes:
        """Runs one trial, and returns the line of its reply."""
        arguments, trial = request["params"], None
        for name in self.offered:
            if name == "trial" and name not in arguments:
                arguments[name] = trial = Trial(self.channel, request)
            elif name not in arguments and (name in request or name in self.required):
                arguments[name] = request.get(name)
        try:
            for name, value in arguments.items():
                if type(value) is dict and "$object" in value:
                    arguments[name] = self.object_for(value["$object"])
            if self.changes_folder:
                os.chdir(request["dir"])
            self.seeder.seed(request["seed"])
            result = self.function(**arguments)
            # A plain number bypasses the JSON encoder, as some trials last only microseconds.
            is_plain = type(result) is int or (type(result) is float and math.isfinite(result))
            reply = None if is_plain else as_reply(result)
        except BaseException as error:
            if not is_stop(error):
                reply = failure(loader.traceback_of(error))
                print(reply["error"], file=sys.stderr)
            elif self.is_terminated:
                raise Stop from None
            else:
                reply = {}
        if self.is_stray_fork:
            # The function has forked, and its child has returned too.
            os._exit(0)
        if trial is not None:
            trial._is_over = True
            if trial._is_pruned:
                reply = {"status": "pruned"}
        # Each trial starts in the same folder, wherever the last one went.
        os.fchdir(self.folder)
        if reply is None:
            return f'{{"trial":"{request["trial"]}","cost":{result}}}\n'.encode()
        return self.line_of(reply, request["trial"])

    def line_of(self, reply: Message, trial: str) -> bytes:
        if reply.get("trial", trial) != trial:
            reply["reported_trial"] = reply["trial"]
        reply["trial"] = trial
        # With only `trial` beside it, a key `report` or `evaluate` would not be read as a reply.
        reply.setdefault("status", None)
        try:
            return encode(reply)
        except (TypeError, ValueError, RecursionError) as error:
            return encode({**failure(f"its result cannot be stored: {error}"), "trial": trial})

    def serve(self) -> bool:
        """Runs trials. Returns True if a new process is asked for, and False if the input ends."""
        decode = json.JSONDecoder().raw_decode
        try:
            for line in self.channel.input:
                if line == RENEW:
                    return True
                self.channel.send(self.answer(decode(line.decode().lstrip())[0]))
                if self.is_terminated:
                    forks.die()
        except Stop:
            forks.die()
        return False

    def serve_in_fork(self, is_first: bool) -> bool:
        self.is_stray_fork = False
        if not is_first:
            self.channel.send(RENEWED)
        return self.serve()

    def run(self) -> None:
        if forks.is_safe():
            forks.serve_in_forks(self.serve_in_fork)
        else:
            # The supervisor starts the whole worker again when it wants a new process.
            self.serve()


def main(configuration: Message) -> None:
    Worker(configuration).run()
