"""The ways in which a program or a server fails to answer, and the words for each."""

import errno
import signal
from collections.abc import Sequence
from pathlib import Path

from hardgate.messages import Keyword, Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import Fault

_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)


class FaultError(MessageError):
    """No answer could be had. A target turns it into the `fault` of its observation."""

    def __init__(self, fault: Fault, message: Message) -> None:
        super().__init__(message)
        self.fault = fault


def timed_out(seconds: float) -> FaultError:
    return FaultError("timeout", Message("clients.timed_out", seconds=seconds))


def signal_name(number: int) -> Keyword | Message:
    try:
        return Keyword(signal.Signals(number).name)
    except ValueError:
        return Message("clients.process.signal", number=number)


def crashed(code: int) -> FaultError:
    """`code` is the negative return code of a process that a signal ended."""
    return FaultError("crash", Message("clients.process.crashed", signal=signal_name(-code)))


def not_started(error: OSError | ValueError, argv: Sequence[str], cwd: Path) -> FaultError:
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        # The machine is at fault, so the case is not judged.
        message = Message("clients.process.exhausted", cause=str(error.strerror))
        return FaultError("unavailable", message)
    return FaultError("not_started", _why_not_started(error, argv, cwd))


def _why_not_started(error: OSError | ValueError, argv: Sequence[str], cwd: Path) -> Message:
    if isinstance(error, ValueError):
        return Message("clients.process.nul")
    if error.errno == errno.E2BIG:
        return Message("clients.process.too_long")
    if not cwd.is_dir():
        return Message("clients.process.no_folder", folder=str(cwd))
    if error.errno == errno.ENOENT and " " in argv[0]:
        return Message("clients.process.not_split", program=argv[0])
    if error.errno == errno.ENOENT:
        return Message("clients.process.not_found", program=argv[0])
    if error.errno == errno.EACCES:
        return Message("clients.process.not_executable", program=argv[0])
    return Message("clients.process.not_started", program=argv[0], cause=str(error.strerror))
