"""The worker's end of the direct socket, a fast path for `trial.evaluate`.

A solution to evaluate normally goes as JSON to the supervisor (the helper process that started this
worker), which passes it on to a thread of trialgrid. A list of numbers can instead go straight to
that thread as one datagram. supervisor/direct_socket.rs describes the format.
"""

from __future__ import annotations

import functools
import json
import os
import select
import struct
import time
from array import array
from typing import Any

# The longest request in bytes. Linux allows long datagrams, and every system allows 2,000 bytes.
LONGEST = 60_000 if os.uname().sysname == "Linux" else 2_000
# The size of the buffer for an answer. Python allocates so small a buffer quickly.
LONGEST_ANSWER = 400
# How often the worker polls for an answer before it blocks.
POLLS = range(60)
TAG = struct.Struct("Q").pack
COSTS = {ord(code): struct.Struct(f"={code}").unpack_from for code in "dq"}


@functools.cache
def code_of(dtype: Any) -> bytes | None:
    return {"float64": b"d", "int64": b"q"}.get(dtype.name) if dtype.isnative else None


def packed(solution: Any) -> bytes | None:
    """Returns a type code and the raw numbers, or None unless all are floats or all are ints."""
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


class DirectSocket:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        self.poll = poll.poll
        self.is_thread_spinning = 1

    @staticmethod
    def inherited() -> DirectSocket | None:
        """Returns the inherited socket, or None if a wrapper closed it or runs Python elsewhere."""
        try:
            descriptor, inode = map(int, os.environ.pop("TRIALGRID_DIRECT_SOCKET", "").split())
            if os.fstat(descriptor).st_ino != inode:
                return None
        except (OSError, ValueError):
            return None
        os.set_inheritable(descriptor, False)
        return DirectSocket(descriptor)

    def ask(self, solution: object) -> Any:
        """Returns the evaluation of `solution`, or None if it must go through the supervisor."""
        numbers = packed(solution)
        if numbers is None or len(numbers) > LONGEST:
            return None
        tag = TAG(time.monotonic_ns())
        os.write(self.descriptor, tag + numbers)
        if self.is_thread_spinning:
            for _ in POLLS:
                if self.poll(0):
                    break
        # An exception may have left the answer to an earlier request unread.
        while (answer := os.read(self.descriptor, LONGEST_ANSWER))[:8] != tag:
            pass
        self.is_thread_spinning, code = answer[8], answer[9]
        if code in COSTS:
            return {"cost": COSTS[code](answer, 10)[0]}
        return json.loads(answer[10:]) if code == ord("j") else None
