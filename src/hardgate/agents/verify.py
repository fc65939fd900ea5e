"""Runs the frozen answer in a folder of its own, apart from the agent."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hardgate.clients.environment import overlaid
from hardgate.clients.files import fresh_folder
from hardgate.clients.processes import Processes, encode
from hardgate.messages import Keyword, Message
from hardgate.model.errors import MessageError
from hardgate.model.limits import DEFAULT_TIMEOUT
from hardgate.model.observation import Observation
from hardgate.model.values import Json, as_text, digest

_QUOTED_CHARACTERS = 1000


def verify(
    observation: Observation,
    *,
    render: Callable[[Path | None], Mapping[str, Json]],
    suite_folder: Path,
    env: Mapping[str, str],
    processes: Processes,
) -> Observation:
    """`render` gives the settings, from the path of the artifact's copy."""
    artifact = observation.artifact
    with fresh_folder() as folder:
        settings = render(folder / artifact.file if artifact else None)
        files = dict(settings.get("files") or {})
        if artifact:
            files.setdefault(artifact.file, artifact.text)
        try:
            for file, text in files.items():
                _write(folder, file, as_text(text))
            named_file = artifact.file if artifact and artifact.name else None
            verification = _Verification(settings, folder, suite_folder, env, named_file)
            with _locked(settings.get("lock"), processes):
                outcome = verification.run(processes)
        except (MessageError, OSError, ValueError) as error:
            cause = error.message if isinstance(error, MessageError) else str(error)
            message = Message("agents.verify.not_started", cause=cause)
            outcome = Observation(fault="unavailable", error=message)
    return replace(observation, verify=_normalised(outcome, str(folder)))


class _Verification(Struct, frozen=True):
    settings: Mapping[str, Json]
    folder: Path
    suite_folder: Path
    env: Mapping[str, str]
    named_file: str | None
    """The artifact's file, where the answer had a say in its name."""

    def run(self, processes: Processes) -> Observation:
        # Resolved first, so that the answer cannot swap a script for a file of its own.
        before, command, after = map(self._commands, ("before", "command", "after"))
        # `after` must outlive an interruption, which ends all of the run's own processes.
        teardown = Processes()
        teardown.mark = processes.mark
        processes.raise_if_stopped()
        try:
            failures = (self._failure("before", argv, processes) for argv in before)
            outcome = next(filter(None, failures), None) or self._start(command[0], processes)
        finally:
            after_failures = [self._failure("after", argv, teardown) for argv in after]
        if outcome.fault == "not_started" and outcome.error:
            error = Message("agents.verify.not_started", cause=outcome.error)
            return replace(outcome, fault="unavailable", error=error)
        if outcome.exit_code == 0 and (failure := next(filter(None, after_failures), None)):
            return replace(outcome, fault="unavailable", error=failure.error)
        return outcome

    def _commands(self, key: str) -> list[list[str]]:
        given = self.settings.get(key) or []
        commands = given if all(isinstance(item, list) for item in given) else [given]
        return [
            [self._resolved(as_text(item), first=index == 0) for index, item in enumerate(argv)]
            for argv in commands
            if argv
        ]

    def _resolved(self, item: str, *, first: bool) -> str:
        """A file beside the suite, unless this folder has its own: the answer may share a name."""
        beside = self.suite_folder / item
        if os.path.normpath(item) == self.named_file and os.path.isfile(beside):
            raise MessageError(Message("agents.verify.ambiguous", file=item))
        if os.path.lexists(self.folder / item) or not os.path.isfile(beside):
            return item
        return item if first and "/" not in item and not os.access(beside, os.X_OK) else str(beside)

    def _start(self, argv: list[str], processes: Processes, least: float = 0) -> Observation:
        env = overlaid(self.env, self.settings.get("env") or {})
        timeout = max(least, float(self.settings.get("timeout") or DEFAULT_TIMEOUT))
        return processes.run(argv, cwd=self.folder, env=env, timeout=timeout)

    def _failure(self, key: str, argv: list[str], processes: Processes) -> Observation | None:
        # A tight limit is meant for the answer, and must not cut the cleaning short.
        done = self._start(argv, processes, least=DEFAULT_TIMEOUT)
        if done.exit_code == 0:
            return None
        cause = done.error or Message(
            "agents.verify.exited", code=done.exit_code or 0, stderr=_ending(done.stderr)
        )
        error = Message("agents.verify.step_failed", key=Keyword(key), cause=cause)
        return replace(done, fault="unavailable", error=error)


def _ending(stderr: str) -> str:
    """A long message is cut from its end, which is where the error is. Lines stay whole, since
    half a secret would not be masked."""
    text = stderr.strip()
    start = text.rfind("\n", 0, max(len(text) - _QUOTED_CHARACTERS, 0))
    return text if start < 0 else f"…{text[start:]}"


def _write(folder: Path, name: str, text: str) -> None:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder):
        raise MessageError(Message("agents.verify.outside", file=name))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(text))
    if text.startswith("#!"):
        path.chmod(0o755)


@contextmanager
def _locked(name: Json, processes: Processes) -> Iterator[None]:
    """Each holder opens the file anew, so `flock` parts threads as it does processes."""
    if name is None or name is False:
        yield
        return
    # Not TMPDIR, which may differ between two jobs that share a machine.
    home = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    path = f"{home}/hardgate-{digest(as_text(name))}.lock"
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o444)
    except FileExistsError:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        processes.wait_for_lock(descriptor)
        yield
    finally:
        os.close(descriptor)


def _normalised(outcome: Observation, folder: str) -> Observation:
    """Without the temporary folder's path, which differs in every run."""

    def stable(text: str) -> str:
        return type(text)(text.replace(folder, "<verify>"))

    error = outcome.error and outcome.error.map(stable)
    return replace(
        outcome, stdout=stable(outcome.stdout), stderr=stable(outcome.stderr), error=error
    )
