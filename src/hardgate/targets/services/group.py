"""All the services of one suite, and each trial's view of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hardgate.clients.processes import Processes
from hardgate.model.ports import Lease, Services
from hardgate.model.values import Json
from hardgate.targets.services.address import address_of, listen, port_of
from hardgate.targets.services.mock import Mocks
from hardgate.targets.services.program import Program

Addresses = Mapping[str, Mapping[str, Json]]


def open_services(
    specs: Mapping[str, Json],
    *,
    render: Callable[[Json, Mapping[str, Json]], Json],
    folder: Path,
    env: Mapping[str, str],
    processes: Processes,
) -> Services:
    """Starts the programs in the order written. Raises InputError if one does not come up."""
    programs: dict[str, Program] = {}
    with ExitStack() as on_failure:
        for name, spec in specs.items():
            if "command" in spec:
                with listen() as free:
                    port = port_of(free)
                names = {"port": port, "services": _addresses(programs)}
                program = Program(name, render(spec, names), port, folder, env, processes)
                on_failure.callback(program.stop)
                program.ensure_running()
                programs[name] = program
        on_failure.pop_all()
    return _Group(programs, [name for name in specs if name not in programs])


def _addresses(programs: Mapping[str, Program]) -> Addresses:
    return {name: address_of(program.port) for name, program in programs.items()}


class _Group:
    def __init__(self, programs: Mapping[str, Program], mock_names: Sequence[str]) -> None:
        self._programs, self._mock_names = programs, mock_names

    @contextmanager
    def lease(self) -> Iterator[Lease]:
        for program in self._programs.values():
            program.ensure_running()
        mocks = Mocks(self._mock_names) if self._mock_names else None
        try:
            yield _Lease(_addresses(self._programs), mocks)
        finally:
            if mocks:
                mocks.close()

    def close(self) -> None:
        for program in reversed(list(self._programs.values())):
            program.stop()


class _Lease:
    def __init__(self, programs: Addresses, mocks: Mocks | None) -> None:
        self.addresses: Addresses = {**programs, **(mocks.addresses if mocks else {})}
        self._mocks = mocks

    def serve(self, routes: Mapping[str, Sequence[Json]]) -> None:
        if self._mocks:
            self._mocks.serve(routes)

    def requests(self) -> tuple[Json, ...] | None:
        return self._mocks.requests() if self._mocks else None
