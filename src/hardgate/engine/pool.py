"""Works through items on a few threads, in order, until the first fault."""

import threading
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import TypeVar

from hardgate.clients.processes import Processes
from hardgate.model.errors import InputError, MessageError, StoppedError

Item = TypeVar("Item")
_WAKE_SECONDS = 0.1
_GRACE_SECONDS = 10.0


def do_all(
    items: Sequence[Item], work: Callable[[Item], None], threads: int, processes: Processes
) -> None:
    """Raises StoppedError where the run was interrupted, or the first exception of the work."""
    waiting, faults = iter(items), list[BaseException]()

    def serve() -> None:
        try:
            for item in takewhile(lambda _: not faults, waiting):
                processes.raise_if_stopped()
                work(item)
        except StoppedError:
            pass
        except (InputError, MessageError) as fault:
            # It may be the baseline's alone, and then the other suites must still be run.
            faults.append(fault)
        except BaseException as fault:
            faults.append(fault)
            processes.stop()

    workers = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(items)))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive() and not processes.stopped.is_set():
                worker.join(_WAKE_SECONDS)
    except BaseException:
        processes.stop()
        raise
    finally:
        # A stopped trial still cleans up; one stuck in a request is left behind.
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(_GRACE_SECONDS / len(workers))
    if faults:
        raise faults[0]
    processes.raise_if_stopped()
