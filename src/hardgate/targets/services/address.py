"""Loopback ports, and how templates see them."""

import socket
import threading
from collections import deque

from hardgate.model.values import Json

HOST = "127.0.0.1"

_BACKLOG = 512
_recent: deque[int] = deque(maxlen=1024)
_lock = threading.Lock()


def listen() -> socket.socket:
    """On a port not used lately, so that one trial's late request cannot reach another's mock."""
    with _lock:
        rejected = []
        try:
            while True:
                listener = socket.create_server((HOST, 0), backlog=_BACKLOG)
                if port_of(listener) not in _recent:
                    _recent.append(port_of(listener))
                    return listener
                rejected.append(listener)
        finally:
            for unwanted in rejected:
                unwanted.close()


def port_of(listener: socket.socket) -> int:
    return int(listener.getsockname()[1])


def address_of(port: int) -> dict[str, Json]:
    return {"url": f"http://{HOST}:{port}", "host": HOST, "port": port}
