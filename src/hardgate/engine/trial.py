"""One suite's cases on one tree's code: runs a trial from its fresh folder to its grade."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from hardgate.clients.files import safe_name
from hardgate.clients.processes import Processes
from hardgate.engine import trial_folder
from hardgate.engine.calls import Calls
from hardgate.engine.grader import Grader, file_subjects
from hardgate.grading.subjects import FILE
from hardgate.grading.trials import as_attempt, combine
from hardgate.model.errors import InputError, refuse
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import Lease, Recording, Services, Target
from hardgate.model.result import Input, Result
from hardgate.model.suite import Case
from hardgate.model.values import Json, as_text
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction
from hardgate.templates import context as names
from hardgate.templates.compiler import Scope, compile_value


class BaselineCase(NamedTuple):
    """An earlier version of a case, to grade on the same observations."""

    grader: Grader
    case: Case


class Outcome(NamedTuple):
    result: Result
    twin: Result | None = None


@dataclass(frozen=True, kw_only=True)
class TrialRunner:
    calls: Calls
    grader: Grader
    target: Target
    services: Services | None
    processes: Processes
    masker: Masker
    paths: Mapping[str, str]
    """The roots of both trees, and all else that differs between runs, with their names."""
    redirect: Callable[[Call], Call] | None = None
    run_folder: Path | None = None
    """None where artifacts are not kept."""

    @cached_property
    def copies(self) -> Mapping[str, Path]:
        return trial_folder.files_to_copy(self.calls.code)

    @cached_property
    def redaction(self) -> Redaction:
        return Redaction(self.masker, self.paths, self.calls.suite.store)

    def trial_count(self, case: Case) -> int:
        suite = self.calls.suite
        if suite.trials or self.calls.code.kind != "recorded":
            return suite.trials or 1
        recorded = cast(Recording, self.target).cases.get(case.id)
        return recorded.trials if recorded else 1

    def run(self, case: Case, twin: BaselineCase | None = None) -> Outcome:
        """All the trials of a case's first attempt."""
        trials = [self.trial(case, number, twin=twin) for number in range(self.trial_count(case))]
        result = combine([trial.result for trial in trials], self.calls.suite.min_passes)
        if twin is None:
            return Outcome(result)
        earlier = twin.grader.suite
        twins = [trial.twin for trial in trials if trial.twin]
        if self.calls.code.kind != "recorded":
            twins = twins[: earlier.trials or 1]
        return Outcome(result, combine(twins, earlier.min_passes))

    def repair(self, case: Case, result: Result) -> Result:
        """One more round for a failed case. Its status, score and gates stay the first
        attempt's."""
        number = result.repair_count + 1
        last = result.repairs[-1].output if result.repairs else result.output
        tried = self.trial(case, 0, attempt=number, feedback=_feedback(last)).result
        repairs = (*result.repairs, as_attempt(tried, number))
        return replace(
            result, repair_pass=tried.status == "pass", repair_count=number, repairs=repairs
        )

    def trial(
        self,
        case: Case,
        number: int,
        *,
        attempt: int = 0,
        feedback: str = "",
        twin: BaselineCase | None = None,
    ) -> Outcome:
        wanted = file_subjects(self.calls.suite, case) | (
            file_subjects(twin.grader.suite, twin.case) if twin else set()
        )
        with ExitStack() as stack:
            of_trial: dict[str, Json] = {"trial": number, "attempt": attempt, "feedback": feedback}
            paths, tmp = self.paths, None
            if wanted or self._needs_tmp(case):
                tmp = stack.enter_context(trial_folder.fresh_folder())
                trial_folder.fill(tmp, self.copies, case.given.get("files", {}))
                of_trial["tmp"], paths = str(tmp), {**paths, str(tmp): names.TMP}
            lease = stack.enter_context(self.services.lease()) if self.services else None
            if lease:
                of_trial["services"] = lease.addresses
                paths = {
                    **paths,
                    **{f"{a['host']}:{a['port']}": f"<{n}>" for n, a in lease.addresses.items()},
                }
            redaction = (
                self.redaction if paths is self.paths else replace(self.redaction, paths=paths)
            )
            try:
                scope = self.calls.scope(case, **of_trial)
                call, shown = self.calls.call(case, scope, number)
                seen = self._observe(case, scope, call, lease, tmp, wanted)
                seen = self._finish(case, scope, seen, redaction, tmp, number, attempt)
                return self._grade(case, scope, seen, shown, redaction, call.cwd, twin)
            except InputError as error:
                # A template that only this trial's values break.
                seen = Observation(fault="unavailable", error=str(error))
                bare = replace(case, checks=())
                return self._grade(
                    bare, self.calls.scope(None), seen, None, redaction, Path(), None
                )

    def regrade(
        self, case: Case, seen: Observation, shown: Input | None = None, trial: int = 0
    ) -> Result:
        """Grades an observation that is already there. No target is called."""
        scope = self.calls.scope(case, root=names.ROOT, trial=trial)
        return self.grader.grade(
            case, scope, seen, shown, replace(self.redaction, paths={}), self.calls.code.folder
        )

    def _needs_tmp(self, case: Case) -> bool:
        suite, code = self.calls.suite, self.calls.code
        used = "tmp" in suite.used_names or "tmp" in code.target_names
        return used or "files" in case.given or "copy" in code.target

    def _observe(
        self,
        case: Case,
        scope: Scope,
        call: Call,
        lease: Lease | None,
        tmp: Path | None,
        wanted: set[str],
    ) -> Observation:
        if lease:
            lease.serve(self._routes(case, scope))
        listed = tmp is not None and any(not at.startswith(FILE) for at in wanted)
        before = trial_folder.snapshot(tmp) if tmp and listed else None
        seen = self.target.observe(self.redirect(call) if self.redirect else call)
        if lease:
            seen = replace(seen, requests=lease.requests())
        if tmp and wanted:
            files = (at.removeprefix(FILE) for at in sorted(wanted) if at.startswith(FILE))
            seen = trial_folder.with_files(seen, tmp, before, files, call.max_output)
        return seen

    def _routes(self, case: Case, scope: Scope) -> dict[str, list[Json]]:
        suite, routes = self.calls.suite, {}
        for name, service in suite.services.items():
            if "routes" in service:
                written = [case.given.get("routes", {}).get(name, []), service["routes"]]
                own, shared = compile_value(written, suite.place("services")).render(scope)
                if not (isinstance(own, list) and isinstance(shared, list)):
                    raise refuse(
                        "bad_value",
                        f"The routes of `{name}` are no list.",
                        "Give a list.",
                        case.place,
                    )
                routes[name] = [*own, *shared]
        return routes

    def _finish(
        self,
        case: Case,
        scope: Scope,
        seen: Observation,
        redaction: Redaction,
        tmp: Path | None,
        trial: int,
        attempt: int,
    ) -> Observation:
        """Freezes the answer, then verifies it."""
        suite = self.calls.suite
        if suite.artifact is not None:
            rounds = [f"repair-{attempt}"] * bool(attempt) + [f"trial-{trial}"] * bool(trial)
            folder = "/".join(["artifacts", safe_name(self.masker.name(suite.name)), *rounds])
            seen = self._freeze(
                case, self.grader.scope(case, scope, seen), seen, redaction, tmp, folder
            )
        written = case.given.get("verify", suite.verify)
        if not written or seen.fault:
            return seen
        from hardgate.agents.verify import verify

        graded = self.grader.scope(case, scope, seen)

        def render(folder: Path, copy: Path | None) -> Json:
            artifact = {**graded["artifact"], "file": str(copy)} if copy else None
            return compile_value(written, case.place).render({**graded, "artifact": artifact})

        env = self.calls.inherited
        return verify(
            seen, render=render, suite_folder=suite.folder, env=env, processes=self.processes
        )

    def _freeze(
        self,
        case: Case,
        scope: Scope,
        seen: Observation,
        redaction: Redaction,
        tmp: Path | None,
        folder: str,
    ) -> Observation:
        from hardgate.agents.artifact import freeze

        suite = self.calls.suite
        written, place = dict(suite.artifact or {}), suite.place("artifact")
        file = compile_value(written.pop("file", None), place)

        def file_name(captured: str | None) -> str | None:
            name = file.render({**scope, "artifact": {"name": captured}})
            return None if name is None else redaction.judged(as_text(name))

        return freeze(
            seen,
            compile_value(written, place).render(scope),
            case_id=self.masker.name(case.id),
            file_name=file_name,
            run_folder=self.run_folder or Path(),
            folder=folder,
            tidy=redaction.shown,
            keep=self.run_folder is not None and suite.store == "all",
            tmp=tmp,
        )

    def _grade(
        self,
        case: Case,
        scope: Scope,
        seen: Observation,
        shown: Input | None,
        redaction: Redaction,
        cwd: Path,
        twin: BaselineCase | None,
    ) -> Outcome:
        result = self.grader.grade(case, scope, seen, shown, redaction, cwd)
        return Outcome(
            result, twin and twin.grader.grade(twin.case, scope, seen, None, redaction, cwd)
        )


def _feedback(last: Observation | None) -> str:
    """The last answer and what `verify` printed. Never a check or an expected value."""
    if last is None:
        return "\n\nYour previous answer did not pass. Try again.\n"
    parts = {"Your previous answer did not pass. It was": last.text, "It ended so": last.error}
    if last.verify:
        parts["Running it printed"] = last.verify.stdout
        parts["Running it printed on stderr"] = last.verify.stderr
        parts["Running it ended so"] = last.verify.error
    return "".join(f"\n\n{title}:\n{text}" for title, text in parts.items() if text) + "\n"
