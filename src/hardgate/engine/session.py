"""Opens the targets, services and judges that a command needs, and closes them all."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

from hardgate.clients.environment import inherited
from hardgate.clients.processes import Processes
from hardgate.engine.calls import Calls
from hardgate.engine.grader import Grader
from hardgate.engine.load import Workspace
from hardgate.engine.options import Options
from hardgate.engine.pool import default_jobs
from hardgate.engine.trial import TrialRunner
from hardgate.model.errors import Diagnostic, InputError, ProgramError
from hardgate.model.observation import Call
from hardgate.model.ports import Answer, Judge, Question, Recording, Services, Target
from hardgate.model.suite import Suite
from hardgate.model.values import Json
from hardgate.redaction.masking import Masker
from hardgate.redaction.quoting import with_last_lines
from hardgate.redaction.redact import Redaction, redact
from hardgate.targets.kinds import open_target
from hardgate.templates.compiler import compile_value
from hardgate.templates.context import ROOT

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Session:
    def __init__(self, workspace: Workspace, stack: ExitStack, options: Options) -> None:
        self.workspace, self.stack, self._jobs = workspace, stack, options.jobs or default_jobs()
        self._is_ready = not options.setup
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
    ) -> Iterator[TrialRunner]:
        """`suite` gives the cases and checks; `code` the target and tree, by default its own."""
        code = code or suite
        calls = Calls(suite, code)
        self.set_up(code)
        with ExitStack() as stack:
            if code.kind == "recorded":
                target: Target = self.recording(code)
            else:
                target = stack.enter_context(closing(open_target(code.kind, self.processes)))
            # Around the trials too, as a service that died is started again.
            stack.enter_context(self._quoting(suite, "services"))
            services = (
                stack.enter_context(closing(self._services(calls))) if suite.services else None
            )
            yield self._bench(calls, target, services, run_folder)

    def idle_bench(self, suite: Suite) -> TrialRunner:
        """For grading alone: nothing is set up or started."""
        return self._bench(Calls(suite, suite), open_target("command", self.processes), None, None)

    def recording(self, code: Suite) -> Recording:
        """Made and read once, however many versions of the cases are graded on it."""
        from hardgate.targets.recorded import open_recording

        if code.path not in self._recordings:
            self.set_up(code)
            call = self._redirected(Calls(code, code).recording_call())
            with self._quoting(code, "target"):
                try:
                    self._recordings[code.path] = open_recording(
                        call, self.processes, as_cases=code.finds_cases
                    )
                except ProgramError:
                    raise
                except InputError as error:
                    found = redact(error.diagnostics, Redaction(self.masker, keep=code.store))
                    raise InputError(found).at(code.place("target")) from None
        return self._recordings[code.path]

    def set_up(self, code: Suite) -> None:
        # Only the user's tree can be ready: the baseline's is a fresh checkout.
        if "setup" not in code.target or (self._is_ready and code.root == self.workspace.root):
            return
        for call in Calls(code, code).setup_calls():
            if (call.cwd, call.argv) not in self._set_up:
                with self._quoting(code, "target"):
                    self._run_setup(call, private=code.store == "status")
                self._set_up.add((call.cwd, call.argv))

    def _run_setup(self, call: Call, *, private: bool) -> None:
        real = self._redirected(call)
        seen = self.processes.run(real.argv, cwd=real.cwd, env=real.env, timeout=real.timeout)
        if seen.fault or seen.exit_code:
            # Its arguments may hold the values of vars.
            command = " ".join(call.argv[:1] if private else call.argv)
            cause = seen.error or f"exit code {seen.exit_code}"
            message = f"The setup command `{command}` failed: {cause}."
            # Each stream may have been cut short by itself.
            printed = "".join(map(self.masker.thorough.cut_text, (seen.stdout, seen.stderr)))
            raise ProgramError(
                Diagnostic("setup_failed", message, "Fix it, or `target.setup`."), printed
            )

    @contextmanager
    def _quoting(self, suite: Suite, key: str) -> Iterator[None]:
        """Adds a failed program's last lines to its error, where the suite allows that."""
        try:
            yield
        except ProgramError as error:
            quoted = with_last_lines(error, Redaction(self.masker, keep=suite.store))
            raise quoted.at(suite.place(key)) from None

    def _bench(
        self, calls: Calls, target: Target, services: Services | None, run_folder: Path | None
    ) -> TrialRunner:
        return TrialRunner(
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
        except ProgramError:
            raise
        except InputError as error:
            raise error.at(suite.place("services")) from None


@contextmanager
def open_session(workspace: Workspace, options: Options) -> Iterator[Session]:
    """A signal stops the session's processes, and its work then raises StoppedError."""
    with ExitStack() as stack:
        # A plug-in runs in this process, and must not print into a JSON report.
        stack.enter_context(redirect_stdout(sys.stderr))
        session = Session(workspace, stack, options)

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
            raise InputError(redact(error.diagnostics, Redaction(session.masker))) from None
