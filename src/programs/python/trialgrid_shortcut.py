"""The worker's end of the socket that supervisor/shortcut.rs describes."""

from __future__ import annotations

import functools
import json
import os
import select
import struct
import time
from array import array
from typing import Any

# In bytes: what every system lets a datagram hold, and what Linux does.
LONGEST = 60_000 if os.uname().sysname == "Linux" else 2_000
# Python gets so small a buffer quickly.
LONGEST_ANSWER = 400
# How often the worker looks for an answer before it goes to sleep.
LOOKS = range(60)
TAG = struct.Struct("Q").pack
COSTS = {ord(code): struct.Struct(f"={code}").unpack_from for code in "dq"}


@functools.cache
def code_of(dtype: Any) -> bytes | None:
    return {"float64": b"d", "int64": b"q"}.get(dtype.name) if dtype.isnative else None


def packed(solution: Any) -> bytes | None:
    """Whatever is not plainly a row of doubles or of whole numbers takes the usual way."""
    kind = type(solution)
    if kind.__name__ == "ndarray":
        code = code_of(solution.dtype)
        return code + solution.tobytes() if code and solution.ndim == 1 else None
    if kind is not list and kind is not tuple:
        return None
    types = set(map(type, solution))
    letter = "d" if types == {float} else "q" if types == {int} else None
    try:
        return letter.encode() + array(letter, solution).tobytes() if letter else None
    except OverflowError:
        return None


class Shortcut:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        self.look = poll.poll
        self.is_thread_awake = 1

    @staticmethod
    def inherited() -> Shortcut | None:
        """There is none if a wrapper around Python has closed it, or runs Python elsewhere."""
        try:
            descriptor, inode = map(int, os.environ.pop("TRIALGRID_SHORTCUT", "").split())
            if os.fstat(descriptor).st_ino != inode:
                return None
        except (OSError, ValueError):
            return None
        os.set_inheritable(descriptor, False)
        return Shortcut(descriptor)

    def ask(self, solution: object) -> Any:
        """The answer, or None if the question must go to the supervisor."""
        numbers = packed(solution)
        if numbers is None or len(numbers) > LONGEST:
            return None
        tag = TAG(time.monotonic_ns())
        os.write(self.descriptor, tag + numbers)
        if self.is_thread_awake:
            for _ in LOOKS:
                if self.look(0):
                    break
        # An exception may have left the answer to an earlier question behind.
        while (answer := os.read(self.descriptor, LONGEST_ANSWER))[:8] != tag:
            pass
        self.is_thread_awake, code = answer[8], answer[9]
        if code in COSTS:
            return {"cost": COSTS[code](answer, 10)[0]}
        return json.loads(answer[10:]) if code == ord("j") else None
