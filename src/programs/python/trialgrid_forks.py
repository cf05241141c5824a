"""Gives trials fresh processes cheaply, by forking after the function's imports are done.

This is part of trialgrid's Python worker (trialgrid_worker.py). Where forking is safe, the worker's
first process runs no trial: it forks, and waits. When the supervisor (the trialgrid process that
started the worker) asks for a new process, the fork exits and the worker forks again.
"""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import gc
import glob
import io
import os
import signal
import stat
import sys
import threading
from collections.abc import Callable
from pathlib import Path

# The exit code of a fork that is to be replaced.
REPLACE_ME = 75
# Threads that only free memory, so that a fork works without them.
HARMLESS_THREADS = ("jemalloc_bg_thd", "polars-ooc-clea")


def die(number: int = signal.SIGTERM) -> None:
    """Ends this process by the signal `number`, so that its parent sees that signal."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def keep_from_forks(handler: Callable[..., None]) -> None:
    """Lets the processes that a function forks end at SIGTERM, despite the worker's `handler`.

    A handler in Python misses a signal that comes just after a fork, or just before a wait for a
    lock. A pool that terminates its processes would then wait for ever.
    """
    masks = {}

    def block() -> None:
        masks[threading.get_ident()] = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def unblock() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, masks.pop(threading.get_ident()))

    def reset() -> None:
        if signal.getsignal(signal.SIGTERM) == handler:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        unblock()

    os.register_at_fork(before=block, after_in_parent=unblock, after_in_child=reset)


def is_safe() -> bool:
    """Whether a fork would work as this process does.

    A fork has none of the threads that the imports have started, and would share their connections
    and child processes with all other forks. On macOS the system's own libraries forbid it.
    """
    if sys.platform == "darwin" or threading.active_count() > 1:
        return False
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False
    # OpenBLAS ends its threads at a fork, and starts them again when it needs them.
    if count_threads() > 1:
        child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
    files = [os.fstat(fd) for fd in open_descriptors() if not os.get_inheritable(fd)]
    # One socket is the worker's direct socket to trialgrid.
    sockets = sum(stat.S_ISSOCK(file.st_mode) for file in files)
    return count_threads() <= 1 and sockets <= 1


def count_threads() -> int:
    names = []
    for path in glob.glob("/proc/self/task/*/comm"):
        with contextlib.suppress(OSError):
            names.append(Path(path).read_text(errors="replace").strip())
    return sum(name not in HARMLESS_THREADS for name in names)


def open_descriptors() -> list[int]:
    listed = [int(os.path.basename(path)) for path in glob.glob("/proc/self/fd/*")]
    found = []
    for descriptor in listed or range(256):
        with contextlib.suppress(OSError):
            os.fstat(descriptor)
            found.append(descriptor)
    return found


def reading_positions() -> dict[int, int]:
    """Returns the offset in each file that the imports left open for reading.

    `numpy.load` leaves such files. Forks share the offset, so each new fork must restore it.
    """
    return {
        descriptor: os.lseek(descriptor, 0, os.SEEK_CUR)
        for descriptor in open_descriptors()
        if stat.S_ISREG(os.fstat(descriptor).st_mode)
        and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    }


def buffered_files() -> list[io.IOBase]:
    """Returns the buffered files, except those that `gc.freeze` has hidden from the collector."""
    kinds = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    return [item for item in gc.get_objects() if type(item) in kinds]


def flush(files: list[io.IOBase]) -> None:
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            file.flush()


def serve_in_forks(serve: Callable[[bool], bool]) -> None:
    """Calls `serve` in one fork after another, for as long as it returns True.

    Its argument says whether the fork is the first.
    """
    files, positions = buffered_files(), reading_positions()
    flush(files)
    # A garbage collection in a fork would touch every object, and so copy all memory.
    gc.freeze()
    # At a time limit the fork gets SIGTERM too, and the parent must live until it has answered.
    usual = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    is_first, code = True, REPLACE_ME
    while code == REPLACE_ME:
        child = os.fork()
        if child == 0:
            try:
                signal.signal(signal.SIGTERM, usual)
                for descriptor, position in positions.items():
                    os.lseek(descriptor, position, os.SEEK_SET)
                # The exit handlers of the imports run only once, when the parent ends.
                atexit._clear()
                code = REPLACE_ME if serve(is_first) else 0
                clean_up(files)
                os._exit(code)
            finally:
                os._exit(1)
        is_first, code = False, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code != 0:
        # The parent ends in the same way as its fork, and trialgrid reports that.
        die(-code) if code < 0 else os._exit(code)


def clean_up(inherited: list[io.IOBase]) -> None:
    """Does for a fork what Python does for a program that ends, without freeing its objects."""
    pools = sys.modules.get("joblib.externals.loky.reusable_executor")
    if getattr(pools, "_executor", None) is not None:
        pools._executor.shutdown(kill_workers=True)  # type: ignore[union-attr]
    atexit._run_exitfuncs()
    getattr(sys.modules.get("multiprocessing.util"), "_run_finalizers", lambda: None)()
    flush(inherited + buffered_files())
