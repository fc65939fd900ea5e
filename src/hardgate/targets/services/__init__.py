"""What a target talks to during a suite: programs on loopback ports, and mock back ends."""

import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from hardgate.clients.processes import Processes
from hardgate.messages import Name
from hardgate.model.ports import Lease
from hardgate.model.values import Json
from hardgate.targets.services.program import HOST, Program

_BACKLOG = 512
_recent_ports: deque[int] = deque(maxlen=1024)
_lock = threading.Lock()


def open_services(
    specs: Mapping[str, Json],
    *,
    render: Callable[[Json, Mapping[str, Json]], Json],
    folder: Path,
    env: Mapping[str, str],
    processes: Processes,
) -> "Services":
    """Starts the programs in the order written. Raises InputError if one does not come up."""
    services = Services({}, [name for name, spec in specs.items() if "command" not in spec])
    with ExitStack() as on_failure:
        on_failure.callback(services.close)
        for name, spec in specs.items():
            if "command" in spec:
                with _listen() as free:
                    port = _port_of(free)
                spec = render(spec, {"port": port, "services": services.addresses()})
                services.programs[name] = Program(Name(name), spec, port, folder, env, processes)
                services.programs[name].ensure_running()
        on_failure.pop_all()
    return services


@dataclass(frozen=True)
class Services:
    programs: dict[str, Program]
    mock_names: Sequence[str]

    def addresses(self) -> dict[str, dict[str, Json]]:
        return {name: _address(program.port) for name, program in self.programs.items()}

    @contextmanager
    def lease(self) -> Iterator[Lease]:
        from hardgate.targets.services.mock import Mocks  # Its http.client is slow to import.

        for program in self.programs.values():
            program.ensure_running()
        listeners = {name: _listen() for name in self.mock_names}
        mocked = {name: _address(_port_of(listener)) for name, listener in listeners.items()}
        with closing(Mocks(listeners, self.addresses() | mocked)) as mocks:
            yield mocks

    def close(self) -> None:
        for program in reversed(self.programs.values()):
            program.stop()


def _listen() -> socket.socket:
    """On a port not used lately, so that one trial's late request cannot reach another's mock."""
    with _lock, ExitStack() as rejected:
        while True:
            listener = socket.create_server((HOST, 0), backlog=_BACKLOG)
            if _port_of(listener) not in _recent_ports:
                _recent_ports.append(_port_of(listener))
                return listener
            rejected.enter_context(listener)


def _port_of(listener: socket.socket) -> int:
    return int(listener.getsockname()[1])


def _address(port: int) -> dict[str, Json]:
    return {"url": f"http://{HOST}:{port}", "host": HOST, "port": port}
