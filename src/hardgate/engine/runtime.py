"""Opens the targets, services and judges that a pairing needs, and closes them all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from hardgate.baseline.lacking import lacking
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.clients.environment import inherited, overlaid
from hardgate.clients.partial_trees import on_disk
from hardgate.clients.processes import Processes
from hardgate.clients.throttle import throttles_of
from hardgate.engine.calls import CallBuilder
from hardgate.engine.concurrency import default_jobs, never_waits, usual_jobs
from hardgate.engine.grader import Grader
from hardgate.engine.jobs import Pairing
from hardgate.engine.loaded import Loaded
from hardgate.engine.pool import do_all
from hardgate.engine.spending import Meter
from hardgate.engine.trial import TrialRunner
from hardgate.judges.panel import open_judge
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, ProgramError, diagnose
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import Recording
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text, digest
from hardgate.redaction.redact import Redaction, redact, with_last_lines
from hardgate.targets.services import Services, open_services
from hardgate.templates.compiler import compile_value
from hardgate.templates.context import ROOT, TrialContext

T = TypeVar("T")


class Runtime:
    """It knows nothing of plans or results: only what is running, and what is made just once."""

    def __init__(self, loaded: Loaded, processes: Processes) -> None:
        self.processes, self.masker, self._root = processes, loaded.masker, loaded.workspace.root
        self._threads, self._skips_setup = loaded.options.jobs, not loaded.options.setup
        tree = loaded.baseline.tree if loaded.baseline else None
        self.baseline_lacks = partial(lacking, tree)
        self._redirects = tree.trees.redirects if tree else {}
        suites = [suite for suite, _ in loaded.suites]
        suites += loaded.baseline.suites() if loaded.baseline else ()
        # One recording serves both versions of a suite, whose entries may differ.
        self._secrets = tuple(dict.fromkeys(s for suite in suites for s in suite.never_print))
        self._last_setup: dict[Path, list[Call]] = {}
        self._graders: dict[tuple[Path, str, str], Grader] = {}
        self._recordings: dict[tuple[Path, str, Path], Recording] = {}
        self.meter = Meter()

    def for_each(
        self,
        pairing: Pairing,
        items: Sequence[T],
        work: Callable[[T], None],
        beside: Pairing | None = None,
    ) -> None:
        """On as many threads as `-j` and the pairing's target allow. `beside` is a second
        pairing that the work runs."""
        pairings = filter(None, (pairing, beside))
        threads = self._threads or min(default_jobs(each, self._root) for each in pairings)
        # A change that adds `jobs` must not be compared with a baseline that is still overloaded.
        limits = (s.target.settings.get("jobs", threads) for s in (pairing.target, pairing.cases))
        allowed = 1 if never_waits(pairing) else min(map(int, limits))
        throttles_of(self.processes.stopped).restart(self._threads or usual_jobs())
        do_all(items, work, min(threads, allowed), self.processes)

    def grader(self, suite: Suite) -> Grader:
        """Both sides share it, and so the verdicts that its judge has given."""
        key = (suite.path, digest(suite.arm), suite.version)
        if key not in self._graders:
            on_disk(suite.root)
            env = inherited(suite.target.settings.get("pass_env", ()))
            run = partial(self._run_grader, suite, env)
            pay = partial(self.meter.judge, suite.name)
            judge = open_judge(suite, run=run, processes=self.processes, root=self._root, pay=pay)
            self._graders[key] = Grader(suite, judge)
        return self._graders[key]

    def _run_grader(
        self, suite: Suite, env: Mapping[str, str], argv: Sequence[str], stdin: str, timeout: float
    ) -> Observation:
        """The baseline's script must not import the candidate's helpers."""
        call = Call(
            case_id=suite.name,
            settings={},
            argv=tuple(argv),
            env=env,
            stdin=stdin,
            cwd=suite.folder,
            root=suite.root,
            timeout=timeout,
        )
        try:
            return self.processes.run_call(self._redirected(call))
        except NotOwnCodeError as error:
            return Observation(fault="not_started", error=error.message)

    @contextmanager
    def runner(
        self, pairing: Pairing, run_folder: Path | None = None, *, control: bool = False
    ) -> Iterator[TrialRunner]:
        """Artifacts are kept only where there is a `run_folder`."""
        _check_out(pairing)
        suite, kind, calls = pairing.cases, pairing.target.target.kind, CallBuilder(pairing)
        if not kind.is_recorded:
            self.set_up(pairing)
        with ExitStack() as stack:
            target = (
                self.recording(pairing)
                if kind.is_recorded
                else stack.enter_context(closing(kind.open(self.processes)))
            )
            # Around the trials too, as a service that died is started again.
            stack.enter_context(self.quoting(suite, "services"))
            services = (
                stack.enter_context(closing(self._services(calls))) if suite.services else None
            )
            paths = {str(root): ROOT for root in (self._root, *self._redirects)}
            paths[self.processes.mark] = "<run>"
            yield TrialRunner(
                calls=calls,
                grader_of=self.grader,
                target=target,
                services=services,
                processes=self.processes,
                redaction=Redaction(self.masker, paths, suite.spec.store),
                redirect=self._redirected,
                run_folder=run_folder,
                pay=_unpaid if kind.is_recorded else partial(self.meter.target, suite.name),
                control=control,
            )

    def recording(self, pairing: Pairing, *, mixed: bool = False) -> Recording:
        """Made and read once, however many versions of the cases are graded on it."""
        key = (pairing.target.path, digest(pairing.target.arm), pairing.code)
        if key not in self._recordings:
            self._recordings[key] = self.record(pairing, mixed=mixed)
        return self._recordings[key]

    def record(self, pairing: Pairing, *, mixed: bool = False) -> Recording:
        """`mixed`: its tree has one side's guarded files and the other side's code."""
        self.set_up(pairing)
        suite = pairing.target
        call = self._redirected(CallBuilder(pairing._replace(cases=suite)).recording_call())
        with self.quoting(suite, "target"):
            recording: Recording = suite.target.kind.open(
                call, self.processes, as_cases=suite.finds_cases, secrets=self._secrets, mixed=mixed
            )
        return recording

    @property
    def has_set_up(self) -> bool:
        return bool(self._last_setup)

    def set_up(self, pairing: Pairing) -> None:
        """Two suites may build the same file, so a setup holds only until another one runs."""
        _check_out(pairing)
        suite = pairing.target
        # Only the user's tree can be ready: the baseline's is a fresh checkout.
        if "setup" not in suite.target.settings or (
            self._skips_setup and pairing.code == self._root
        ):
            return
        calls = list(CallBuilder(pairing._replace(cases=suite)).setup_calls())
        last = self._last_setup.pop(pairing.code, [])
        # Where it starts as the last one did, such as with an install, that part stands.
        done = len(list(takewhile(bool, map(_is_same_command, calls, last))))
        if done == len(calls) < len(last):
            done = 0  # The last one went on, and may have replaced what these commands built.
        for call in calls[done:]:
            with self.quoting(suite, "target"):
                self._run_setup(call)
        self._last_setup[pairing.code] = calls

    def _run_setup(self, call: Call) -> None:
        seen = self.processes.run_call(self._redirected(call))
        if seen.fault or seen.exit_code:
            cause = seen.error or Message("engine.exit_code", code=seen.exit_code or 0)
            # Its arguments may hold the values of vars, so they are users' text.
            words = [Name(call.argv[0]), *filter(None, [" ".join(call.argv[1:])])]
            message = Message("engine.setup_failed", command=words, cause=cause)
            # Each stream may have been cut short by itself.
            printed = "".join(map(self.masker.thorough.cut_text, (seen.stdout, seen.stderr)))
            raise ProgramError(diagnose("setup_failed", message), printed)

    @contextmanager
    def quoting(self, suite: Suite, key: str) -> Iterator[None]:
        """An error quotes a program or its recording only as far as the suite's `store` allows."""
        redaction = Redaction(self.masker, keep=suite.spec.store)
        try:
            yield
        except InputError as error:
            if isinstance(error, ProgramError):
                error = with_last_lines(error, redaction)
            raise InputError(redact(error.diagnostics, redaction)).at(suite.place(key)) from None

    def _redirected(self, call: Call) -> Call:
        return self._redirects[call.root](call) if call.root in self._redirects else call

    def _services(self, calls: CallBuilder) -> Services:
        suite = calls.pairing.cases

        def render(value: Json, own: Mapping[str, Json]) -> Json:
            context, template = calls.context(None), compile_value(value, suite.place("services"))
            service = template.render(context.scope(own, calls.vars))
            is_under_test = (template.names & {"root", "source"}) - calls.vars.keys()
            return self._in_tree(service, calls, context) if is_under_test else service

        return open_services(
            suite.services,
            render=render,
            folder=suite.folder,
            env=calls.inherited,
            processes=self.processes,
        )

    def _in_tree(self, service: Json, calls: CallBuilder, context: TrialContext) -> Json:
        """The baseline's server must not read the candidate's prompts or import its modules."""
        own_env = service.get("env") or {}
        call = Call(
            case_id="",
            settings=service,
            argv=tuple(map(as_text, service["command"])),
            env=overlaid(calls.inherited, own_env),
            cwd=calls.pairing.folder / as_text(service.get("cwd", "")),
            root=calls.pairing.code,
            fixtures=tuple(context.fixture_paths),
        )
        call = self._redirected(call)
        env = {**own_env, **call.env}
        return {**service, "command": call.argv, "cwd": str(call.cwd), "env": env}


def _check_out(pairing: Pairing) -> None:
    """A program may read any file of a tree, even if it is only given one of them."""
    for root in {pairing.cases.root, pairing.target.root, pairing.code}:
        on_disk(root)


def _unpaid(tokens: int | None, cost: float | None) -> None:
    """Reading a recording is no call."""


def _is_same_command(one: Call, other: Call) -> bool:
    return (one.cwd, one.argv, one.env) == (other.cwd, other.argv, other.env)
