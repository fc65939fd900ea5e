"""Turns Ctrl-C and the other signals that end a job into an orderly stop."""

import signal
import threading
from contextlib import ExitStack

from hardgate.clients.processes import Processes


class Signals:
    """Until there are `processes` to stop, and for a second signal, KeyboardInterrupt is raised."""

    def __init__(self, stack: ExitStack) -> None:
        self.processes: Processes | None = None
        self.received: int | None = None
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, self._stop))

    def _stop(self, number: int, _: object) -> None:
        if self.received or self.processes is None:
            raise KeyboardInterrupt
        self.received = number
        self.processes.stop()
