"""Lets the `trialgrid` program use a Dask `Client` of this process.

The program talks to Dask through a bridge, whose source it sends over a socket (see
src/runner/dask/bridge.rs). Here that bridge runs in a thread. So it works with whatever the client
does, such as TLS, a gateway, or a cluster that lives in this process.
"""

from __future__ import annotations

import contextlib
import json
import socket
import threading
from collections.abc import Iterator
from typing import Any

from ._program import Error


@contextlib.contextmanager
def bridge_to(dask: Any) -> Iterator[tuple[str | None, list[int]]]:
    """Yields the value of `--dask`, and the descriptors that the program has to inherit.

    `dask` is a `Client`, a cluster, the address of a scheduler, or None.
    """
    if dask is None or isinstance(dask, str):
        yield dask, []
        return
    client = dask.get_client() if hasattr(dask, "get_client") else dask
    if not hasattr(client, "scheduler_info") or client.asynchronous:
        raise Error("`dask` takes a `distributed.Client` that is not asynchronous, or an address")
    own_end, other_end = socket.socketpair()
    thread = threading.Thread(target=_serve, args=(own_end, client), daemon=True)
    thread.start()
    with other_end:
        yield f"fd:{other_end.fileno()}", [other_end.fileno()]


def _serve(connection: socket.socket, client: Any) -> None:
    with connection, connection.makefile("rb") as messages:
        # The program sends nothing if it has no trial to run.
        if source := messages.readline():
            bridge: dict[str, Any] = {"__name__": "trialgrid_bridge"}
            exec(json.loads(source), bridge)
            bridge["serve"](connection, messages, client)
