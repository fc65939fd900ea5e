"""Opens the targets, services and judges that a command needs, and closes them all."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

from hardgate.app.loading import Workspace, masked
from hardgate.model.errors import InputError, refuse
from hardgate.model.observation import Call
from hardgate.model.ports import Answer, Judge, Question, Recording, Services, Target
from hardgate.model.suite import Suite
from hardgate.model.values import Json, clip
from hardgate.runner.bench import Bench
from hardgate.runner.calls import Calls
from hardgate.runner.grader import Grader
from hardgate.runner.pool import default_jobs
from hardgate.system.environment import inherited
from hardgate.system.masking import Masker
from hardgate.system.processes import Processes
from hardgate.system.scope import ROOT
from hardgate.system.templates import compile_value
from hardgate.targets.kinds import open_target

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SETUP_LINES = 15


class Session:
    def __init__(self, workspace: Workspace, stack: ExitStack, jobs: int | None) -> None:
        self.workspace, self.stack, self._jobs = workspace, stack, jobs or default_jobs()
        self.processes = stack.enter_context(closing(Processes()))
        self.masker = Masker(())
        self.signal: int | None = None
        """The one that stopped it."""
        self._paths = {str(workspace.root): ROOT}
        self._redirects: dict[Path, Callable[[Call], Call]] = {}
        self._set_up: set[tuple[Path, tuple[str, ...]]] = set()
        self._graders: dict[tuple[Path, str], Grader] = {}
        self._recordings: dict[Path, Recording] = {}

    def add_tree(self, root: Path, redirect: Callable[[Call], Call]) -> None:
        """Another tree than the user's, whose calls must be kept on its own code."""
        self._paths[str(root)], self._redirects[root] = ROOT, redirect

    def jobs(self, code: Suite) -> int:
        return min(self._jobs, int(code.target.get("jobs", self._jobs)))

    def grader(self, suite: Suite) -> Grader:
        key = (suite.path, suite.version)
        if key not in self._graders:
            self._graders[key] = Grader(suite, self._judge(suite))
        return self._graders[key]

    @contextmanager
    def bench(
        self, suite: Suite, code: Suite | None = None, *, run_folder: Path | None = None
    ) -> Iterator[Bench]:
        """`suite` gives the cases and checks; `code` the target and tree, by default its own."""
        code = code or suite
        calls = Calls(suite, code)
        self.set_up(code)
        with ExitStack() as stack:
            if code.kind == "recorded":
                target: Target = self.recording(code)
            else:
                target = stack.enter_context(closing(open_target(code.kind, self.processes)))
            services = (
                stack.enter_context(closing(self._services(calls))) if suite.services else None
            )
            yield self._bench(calls, target, services, run_folder)

    def idle_bench(self, suite: Suite) -> Bench:
        """For grading alone: nothing is set up or started."""
        return self._bench(Calls(suite, suite), open_target("command", self.processes), None, None)

    def recording(self, code: Suite) -> Recording:
        """Made and read once, however many versions of the cases are graded on it."""
        from hardgate.targets.recorded import open_recording

        if code.path not in self._recordings:
            self.set_up(code)
            call = self._redirected(Calls(code, code).recording_call())
            try:
                self._recordings[code.path] = open_recording(
                    call, self.processes, as_cases=code.finds_cases
                )
            except InputError as error:
                cut = " Its last lines" if code.store == "status" else "\0"
                found = (m._replace(remedy=m.remedy.partition(cut)[0]) for m in error.mistakes)
                raise InputError(found).at(code.place("target")) from None
        return self._recordings[code.path]

    def set_up(self, code: Suite) -> None:
        for call in Calls(code, code).setup_calls() if "setup" in code.target else ():
            if (call.cwd, call.argv) in self._set_up:
                continue
            real = self._redirected(call)
            seen = self.processes.run(real.argv, cwd=real.cwd, env=real.env, timeout=real.timeout)
            if seen.fault or seen.exit_code:
                said = (
                    self.masker.text(seen.stdout + seen.stderr).strip().split("\n")[-_SETUP_LINES:]
                )
                tail = (
                    f" Its last lines:\n{clip(chr(10).join(said), 2000)}"
                    if any(said) and code.store == "all"
                    else ""
                )
                message = (
                    f"The setup command `{' '.join(call.argv)}` failed: "
                    f"{seen.error or f'exit code {seen.exit_code}'}."
                )
                raise refuse(
                    "setup_failed",
                    message,
                    f"Mend it, or `target.setup`.{tail}",
                    code.place("target"),
                )
            self._set_up.add((call.cwd, call.argv))

    def _bench(
        self, calls: Calls, target: Target, services: Services | None, run_folder: Path | None
    ) -> Bench:
        return Bench(
            calls=calls,
            grader=self.grader(calls.suite),
            target=target,
            services=services,
            processes=self.processes,
            masker=self.masker,
            paths={**self._paths, self.processes.mark: "<run>"},
            redirect=self._redirects.get(calls.code.root),
            run_folder=run_folder,
        )

    def _redirected(self, call: Call) -> Call:
        return self._redirects[call.root](call) if call.root in self._redirects else call

    def _judge(self, suite: Suite) -> Judge:
        lock = threading.Lock()

        @cache
        def opened() -> Judge:
            from hardgate.judges.panel import open_judge

            env = inherited(suite.target.get("pass_env", ()))
            # A model's key is read by name from here; scripts get only what a target gets.
            if suite.judge and "command" not in suite.judge:
                name = (
                    suite.judge.get("api_key_env")
                    or f"{suite.judge.get('provider', 'openai').upper()}_API_KEY"
                )
                env = {**env, **({name: os.environ[name]} if name in os.environ else {})}
            return open_judge(suite, env=env, processes=self.processes, root=self.workspace.root)

        def judge(question: Question) -> Answer:
            with lock:
                panel = opened()
            return panel(question)

        return judge

    def _services(self, calls: Calls) -> Services:
        from hardgate.targets.services import open_services

        suite = calls.suite

        def render(value: Json, extra: Mapping[str, Json]) -> Json:
            return compile_value(value, suite.place("services")).render(
                {**calls.scope(None), **extra}
            )

        try:
            return open_services(
                suite.services,
                render=render,
                folder=suite.folder,
                env=calls.inherited,
                processes=self.processes,
            )
        except InputError as error:
            raise error.at(suite.place("services")) from None


@contextmanager
def open_session(workspace: Workspace, jobs: int | None = None) -> Iterator[Session]:
    """A signal stops the session's processes, and its work then raises StoppedError."""
    with ExitStack() as stack:
        # A plug-in runs in this process, and must not print into a JSON report.
        stack.enter_context(redirect_stdout(sys.stderr))
        session = Session(workspace, stack, jobs)

        def stop(number: int, _: object) -> None:
            if session.signal:
                raise KeyboardInterrupt
            session.signal = number
            session.processes.stop()

        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield session
        except InputError as error:
            raise masked(error, session.masker) from None
