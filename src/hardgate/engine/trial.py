"""Runs one pairing's trials, each from its fresh folder to its grade."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct, field
from msgspec.structs import replace

from hardgate.agents.artifact import freeze
from hardgate.agents.verify import verify
from hardgate.clients.files import fresh_folder, safe_name
from hardgate.clients.processes import Processes
from hardgate.engine import trial_folder
from hardgate.engine.calls import CallBuilder
from hardgate.engine.conversation import converse
from hardgate.engine.copies import files_to_copy
from hardgate.engine.grader import Grader, Trial, artifact_of, file_subjects
from hardgate.engine.jobs import BaselineCase
from hardgate.engine.outages import Outages
from hardgate.engine.skill_trials import SkillTrials
from hardgate.grading.subjects import FILE
from hardgate.grading.trials import as_attempt, combine, with_leak
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, NotInstalledError, refuse
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import Lease, Pay, Recording, Target
from hardgate.model.result import Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text
from hardgate.redaction.redact import Redaction
from hardgate.redaction.tool_results import with_secrets_in_view
from hardgate.targets.services import Services
from hardgate.templates.compiler import compile_value
from hardgate.templates.context import TMP, TrialContext


class Grades(NamedTuple):
    result: Result
    earlier: Result | None = None
    """That of the baseline's version of the case, on the same observations."""


class TrialRunner(Struct, frozen=True, kw_only=True, dict=True):
    calls: CallBuilder
    grader_of: Callable[[Suite], Grader]
    target: Target
    services: Services | None
    processes: Processes
    redaction: Redaction
    redirect: Callable[[Call], Call]
    """Keeps a call on the code of the tree under test."""
    run_folder: Path | None
    pay: Pay
    control: bool = False
    """Each task runs without its skill."""
    outages: Outages = field(default_factory=Outages)
    intercept: Callable[[Callable[[], Observation]], Observation] = lambda ask: ask()
    """Stands between a trial and all its calls of the target, to keep or replace the answer."""

    @property
    def suite(self) -> Suite:
        return self.calls.pairing.cases

    @property
    def _is_recorded(self) -> bool:
        return self.calls.pairing.target.target.kind.is_recorded

    @cached_property
    def _grader(self) -> Grader:
        return self.grader_of(self.suite)

    @cached_property
    def _copies(self) -> Mapping[str, Path]:
        return files_to_copy(self.calls.pairing)

    @cached_property
    def _skills(self) -> SkillTrials:
        return SkillTrials(self.calls.pairing)

    def trial_count(self, case: Case) -> int:
        listed = cast("Recording", self.target).cases if self._is_recorded else {}
        recorded = listed.get(self.calls.id_of(case))
        return self.suite.spec.trials or (recorded.trials if recorded else 1)

    def run(self, case: Case, earlier: BaselineCase | None = None) -> Grades:
        """All the trials of a case's first attempt."""
        trials = [self.trial(case, n, earlier=earlier) for n in range(self.trial_count(case))]
        result = combine([trial.result for trial in trials], self.suite.spec.min_passes)
        if earlier is None:
            return Grades(result)
        spec, before = earlier.suite.spec, [trial.earlier for trial in trials if trial.earlier]
        before = before if self._is_recorded else before[: spec.trials or 1]
        return Grades(result, combine(before, spec.min_passes))

    def repair(self, case: Case, result: Result) -> Result:
        """One more round for a failed case. But for a leak, its status, score and gates stay the
        first attempt's."""
        number = result.repair_count + 1
        last = result.repairs[-1].output if result.repairs else result.output
        tried = self.trial(case, 0, attempt=number, feedback=_feedback(last)).result
        repairs = (*result.repairs, as_attempt(tried, number))
        return replace(
            with_leak(result, tried),
            repair_pass=tried.status == "pass",
            repair_count=number,
            repairs=repairs,
        )

    def trial(
        self, case: Case, number: int, *, earlier: BaselineCase | None = None, **state: Json
    ) -> Grades:
        """`state` goes into the trial's context."""
        grades = self._trial(case, number, earlier, state)
        if case.skill:
            self.outages.note(case.skill_layer, grades.result)
        return grades

    def _trial(
        self, case: Case, number: int, earlier: BaselineCase | None, state: dict[str, Json]
    ) -> Grades:
        grader, paths = self._grader, {}
        wanted = file_subjects(self.suite, case)
        wanted |= file_subjects(earlier.suite, earlier.case) if earlier else set()
        with ExitStack() as stack:
            if wanted or self._needs_tmp(case):
                tmp = stack.enter_context(fresh_folder())
                trial_folder.fill(tmp, self._copies, case.given.get("files", {}))
                state["tmp"], paths[str(tmp)] = str(tmp), TMP
            lease = stack.enter_context(self.services.lease()) if self.services else None
            if lease:
                state["services"] = lease.addresses
                paths |= {f"{a['host']}:{a['port']}": f"<{n}>" for n, a in lease.addresses.items()}
            redaction = self.redaction
            if paths:
                redaction = replace(redaction, paths={**redaction.paths, **paths})
            try:
                context = self.calls.context(case, trial=number, **state)
                call, given = self.calls.call(case, context)
                seen = self._observe(case, context, call, lease, wanted)
                frozen = self._freeze(case, context, seen, redaction)
                seen = self._verify(self.suite, case, context, frozen)
                trial = Trial(context, seen, redaction, call.cwd, given)
                result = grader.grade(case, trial)
                if earlier is None:
                    return Grades(result)
                old, old_case, verifies = earlier
                if verifies:
                    trial = trial._replace(seen=self._verify(old, old_case, context, frozen))
                return Grades(result, self.grader_of(old).grade(old_case, trial))
            except NotInstalledError:
                raise
            except InputError as error:
                # A template that only this trial's values break.
                seen = Observation(fault="unavailable", error=error.message)
                trial = Trial(self.calls.context(None), seen, redaction, Path())
                return Grades(grader.grade(replace(case, checks=()), trial))

    def _needs_tmp(self, case: Case) -> bool:
        target = self.calls.pairing.target.target
        used = "tmp" in self.suite.reads.names or "tmp" in target.names
        return used or bool(self.suite.skills) or "files" in case.given or "copy" in target.settings

    def _observe(
        self, case: Case, context: TrialContext, call: Call, lease: Lease | None, wanted: set[str]
    ) -> Observation:
        """`wanted` are the subjects that lie in `tmp`."""
        has_skills = bool(self.suite.skills)
        if has_skills and not self._skills.needs_call(case):
            return self._skills.without_call(case)
        if outage := case.skill and self.outages.cause(case.skill_layer):
            return Observation(fault="unavailable", error=outage)
        if has_skills:
            call = self._skills.prepare(case, call, Path(context.tmp), control=self.control)
        if lease:
            lease.serve(self._routes(case, context))
        listed = any(not at.startswith(FILE) for at in wanted)
        before = trial_folder.snapshot(Path(context.tmp)) if listed else None
        if self.calls.pairing.target.target.converses:
            seen = self.intercept(lambda: converse(self.calls, case, context, self._send))
        else:
            seen = self.intercept(lambda: self._send(call))
        if has_skills:
            seen = self._skills.with_firing(case, seen)
        if lease:
            seen = replace(seen, requests=lease.requests())
        if wanted:
            files = (at.removeprefix(FILE) for at in sorted(wanted) if at.startswith(FILE))
            seen = trial_folder.with_files(seen, Path(context.tmp), before, files, call.max_output)
        if case.skill_layer == "task":
            cut = self.redaction.masker.thorough.cut_text
            seen = trial_folder.with_written(seen, Path(context.tmp), cut)
        return seen

    def _send(self, call: Call) -> Observation:
        seen = self.target.observe(self.redirect(call))
        self.pay(seen.tokens, seen.cost)
        return with_secrets_in_view(seen, self.redaction.masker)

    def _routes(self, case: Case, context: TrialContext) -> dict[str, list[Json]]:
        scope, routes = self.calls.scope(case, context), {}
        for name, service in self.suite.services.items():
            if "routes" in service:
                written = [case.given.get("routes", {}).get(name, []), service["routes"]]
                own, shared = compile_value(written, self.suite.place("services")).render(scope)
                if not (isinstance(own, list) and isinstance(shared, list)):
                    message = Message("engine.routes_no_list", name=Name(name))
                    raise refuse("bad_value", message, place=case.place)
                routes[name] = [*own, *shared]
        return routes

    def _freeze(
        self, case: Case, context: TrialContext, seen: Observation, redaction: Redaction
    ) -> Observation:
        suite, name = self.suite, redaction.masker.name
        if not (suite.spec.artifact and case.has_answer):
            return seen
        written, place = dict(suite.written["artifact"]), suite.place("artifact")
        file, grader = compile_value(written.pop("file", None), place), self._grader
        rounds = {"repair": context.attempt, "trial": context.trial}
        folder = [
            "artifacts",
            safe_name(name(suite.name)),
            *(f"{k}-{n}" for k, n in rounds.items() if n),
        ]

        def file_name(captured: str | None) -> str | None:
            rendered = file.render(grader.scope(case, context, {"name": captured}))
            return None if rendered is None else redaction.judged(as_text(rendered))

        return freeze(
            seen,
            compile_value(written, place).render(grader.scope(case, context, artifact_of(seen))),
            case_id=name(case.id),
            file_name=file_name,
            run_folder=self.run_folder or Path(),
            folder="/".join(folder),
            mask=redaction.shown,
            keep=self.run_folder is not None and suite.spec.store == "all",
            tmp=None if context.tmp == TMP else Path(context.tmp),
        )

    def _verify(
        self, suite: Suite, case: Case, context: TrialContext, seen: Observation
    ) -> Observation:
        written = case.given.get("verify", suite.written.get("verify"))
        if not (written and case.has_answer) or seen.fault:
            return seen

        def render(copy: Path | None) -> Json:
            artifact = {**(artifact_of(seen) or {}), "file": str(copy)} if copy else None
            scope = self.grader_of(suite).scope(case, context, artifact)
            return compile_value(written, case.place).render(scope)

        folder, env = suite.folder, self.calls.inherited
        return verify(seen, render=render, suite_folder=folder, env=env, processes=self.processes)


def _feedback(last: Observation | None) -> str:
    """The last answer and what `verify` printed, in English. Never a check or an expected value."""
    if last is None:
        return "\n\nYour previous answer did not pass. Try again.\n"
    ending = last.error and last.error.english
    parts = {"Your previous answer did not pass. It was": last.text, "It ended so": ending}
    if verified := last.verify:
        parts["Running it printed"] = verified.stdout
        parts["Running it printed on stderr"] = verified.stderr
        parts["Running it ended so"] = verified.error and verified.error.english
    return "".join(f"\n\n{title}:\n{text}" for title, text in parts.items() if text) + "\n"
