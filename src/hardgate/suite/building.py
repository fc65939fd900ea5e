"""Builds each case of a suite, with its templates rendered and its mistakes gathered."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from hardgate.formats.eval_logs.sample_ids import without_variant
from hardgate.formats.junit.ids import shared_name
from hardgate.grading import implied
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.grading.skills import skill_checks
from hardgate.grading.subjects import SUBJECTS
from hardgate.grading.turns import TURNS, split_turn
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.errors import Diagnostic, Diagnostics, InputError, Location, refuse, suggestion
from hardgate.model.located import Row, place_of
from hardgate.model.skills import SkillCase
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.values import Json, digest
from hardgate.suite import cases
from hardgate.suite.classes import read_label
from hardgate.suite.conversations import ConversationPreview
from hardgate.suite.digests import grading_digest, with_digests
from hardgate.suite.identity import identify
from hardgate.suite.preview import Preview
from hardgate.suite.rows import Overrides, with_presets
from hardgate.templates.compiler import CheckTemplate, Scope, Template
from hardgate.templates.context import CaseData, TrialContext

_TEMPLATED = ("args", "env", "routes", "verify")
_DEMANDS = ("gate", "checks")
_ARTIFACT = {"text": "<artifact>", "name": "<name>", "file": "<file>"}


class CaseBuilder:
    def __init__(
        self,
        suite: Suite,
        preview: Preview,
        shared: Mapping[str, Template],
        checks: list[CheckTemplate],
        diagnostics: Diagnostics,
        of_skills: Mapping[str, SkillCase],
    ) -> None:
        """`shared` holds the suite's `target`, `routes`, `artifact` and `verify`, where sound."""
        self._suite, self._preview, self._of_skills = suite, preview, of_skills
        self._shared, self._diagnostics = dict(shared), diagnostics
        self._conversation = None
        if suite.target.converses and "target" in shared:
            self._conversation = ConversationPreview(suite)
        if "target" in shared and (self._conversation or shared["target"].constant):
            del self._shared["target"]
        self._checks = [(template, digest(template.written)) for template in checks]
        self._sound = not diagnostics.seen
        self._suite_files = dict(preview.data_files)
        self._by_case: dict[Diagnostic, list[str]] = {}
        self._suspects: dict[str, list[Location]] = {}
        self._privacy = implied.privacy_checks(suite.never_print, suite.place("never_print"))
        self._are_tests, self._are_scored = suite.is_test_report, suite.is_eval_log
        self._grading = grading_digest(suite)
        self._names = (*suite.vars, *(["routes"] if suite.services else []))
        """A case that misspells one of these would silently get the suite's default."""

    def build_all(self, rows: Iterable[Row], overrides: Overrides) -> tuple[Case, ...]:
        whole, built, places = [], [], dict[str, Location]()
        for row in rows:
            with self._diagnostics.catching(row.place):
                whole.append((with_presets(row.fields, self._suite.spec.presets), row.place))
        ids = identify([fields for fields, _ in whole], self._suite.hidden)
        for case_id, (fields, place) in zip(ids, whole, strict=True):
            with self._diagnostics.catching(place):
                if case_id in places:
                    raise _repeated(case_id, places[case_id], place)
                places[case_id] = place
                # What is said of a sample holds under each model and prompt.
                if self._are_scored and (sample := without_variant(case_id)) != case_id:
                    fields = overrides.apply(fields, sample, globs=False)
                written = overrides.apply(fields, case_id)
                if self._are_tests and (name := shared_name(case_id)) != case_id:
                    # What is demanded of a test is demanded of its namesakes. No excuse is shared.
                    shared = overrides.apply({}, name)
                    written = {**{k: shared[k] for k in _DEMANDS if k in shared}, **written}
                if case := self._build(written, case_id, place):
                    built.append(case)
        self._report_gathered()
        return tuple(built)

    def _build(self, written: Mapping[str, Json], case_id: str, place: Location) -> Case | None:
        suite, preview = self._suite, self._preview
        case = cases.read_case(written, case_id, place, suite)
        suspects = [key for key in case.fields if cases.misspelt_key(key, self._names)]
        for key in suspects:
            self._suspects.setdefault(key, []).append(place_of(written, key, place))
        preview.data_files = dict(self._suite_files)
        if of_skill := self._of_skills.get(case_id):
            if case.layer != of_skill.layer:
                message = Message("skills.fixed_layer")
                raise refuse("bad_value", message, place=suite.place("overrides"))
            case = replace(case, skill=of_skill)
            preview.data_files |= {p: preview.files.digest(p) for p in of_skill.attached.values()}
        if spec := suite.spec.classification:
            case = replace(case, label=read_label(spec, written, case, suite))
        data, errors = CaseData(case, suite.vars, suite.hidden), Diagnostics()
        context, given = self._given(data, errors)
        if self._conversation:
            with errors.catching():
                turns = self._conversation.messages(case, data.for_target(context))
                case = replace(case, turns=turns)
        scope = data.for_checks(context, _ARTIFACT)
        with errors.catching():
            given |= self._verified(case, scope) if case.has_answer else {}
        checks = self._case_checks(case, written, scope, errors)
        relevant = []
        for ranking in suite.rankings:
            own = ranking.relevant in written
            at = place_of(written, ranking.relevant, place) if own else ranking.place
            with errors.catching(at):
                relevant.append(cases.relevant_grades(ranking, scope))
        try:
            errors.raise_any()
        except InputError as error:
            for diagnostic in error.diagnostics:
                self._by_case.setdefault(diagnostic, []).append(case_id)
            return None
        misspelt = any(key not in preview.used_names | suite.hidden for key in suspects)
        if (
            not (
                checks or suite.rankings or case.label or misspelt or case.skip or self._are_scored
            )
            and self._sound
        ):
            raise refuse("unchecked_case", Message("suite.unchecked_case", case=Name(case_id)))
        case = replace(
            case,
            checks=checks,
            relevant=tuple(relevant),
            data_files=preview.data_files,
            given_digests=given,
        )
        return with_digests(case, suite, self._grading)

    def _given(self, data: CaseData, errors: Diagnostics) -> tuple[TrialContext, dict[str, str]]:
        """Renders all that goes to the target, and gives the digest of each of the case's parts."""
        case, context = data.case, self._preview.context
        given = {key: digest(case.given[key]) for key in case.given if key not in _TEMPLATED}
        for key in ("args", "env", "routes", "target"):
            if key not in case.given and key not in self._shared:
                continue
            with errors.catching():
                if written := case.given.get(key):
                    template = self._preview.compile(written, case.place, for_target=True)
                    given[key] = self._preview.meaning(written, template, data.for_target(context))
                    context = data.with_args(context) if key == "args" else context
                if key in self._shared:
                    self._shared[key].render(data.for_target(context))
        return context, given

    def _verified(self, case: Case, scope: Scope) -> dict[str, str]:
        """Renders `artifact` and `verify`, and gives the digest of the latter."""
        preview, own = self._preview, case.given.get("verify")
        if "artifact" in self._shared:
            self._shared["artifact"].render(scope)
        template = preview.compile(own, case.place) if own else self._shared.get("verify")
        if not template:
            return {}
        settings = template.render(scope)
        for key in ("command", "before", "after"):
            for item in settings.get(key, ()):
                preview.use_files_in(item if isinstance(item, list) else [item])
        return {"verify": preview.meaning(own or self._suite.written["verify"], template, scope)}

    def _case_checks(
        self, case: Case, written: Mapping[str, Json], scope: Scope, errors: Diagnostics
    ) -> tuple[Check, ...]:
        templates: list[tuple[CheckTemplate, str | None]] = [*self._checks] * case.has_answer
        for own in written.get("checks") or ():
            with errors.catching():
                templates.append((self._preview.check_template(own, case.place), None))
        checks = [implied.JUNIT_CHECK] * self._are_tests
        checks += skill_checks(case.skill, case.place) if case.skill else ()
        if case.skill_layer == "task" and self._sound and not self._suite.spec.judge:
            errors.add(
                "bad_check", Message("skills.needs_judge"), place=self._suite.place("skills")
            )
        for template, shared in templates:
            with errors.catching():
                if check := self._preview.check(template, scope, shared):
                    if self._sound:
                        self._vet(check, case)
                    checks.append(check)
        checks += cases.answer_checks(case, written, self._suite)
        _refuse_lone_rubrics(checks, case)
        return (*checks, *self._privacy)

    def _vet(self, check: Check, case: Case) -> None:
        """Refuses a check that needs something which the suite does not have."""
        spec = self._suite.spec
        if check.dimension and check.dimension not in spec.dimensions:
            message = Message("suite.no_dimension", name=Name(check.dimension))
            remedy = suggestion(check.dimension, spec.dimensions, message.remedy)
            raise refuse("bad_check", message, remedy, check.place)
        sources = {
            "verify": ("verify", spec.verify or "verify" in case.given),
            "artifact": ("artifact", spec.artifact),
            TURNS: ("target.turns", self._suite.target.converses),
            "requests": ("services", any("routes" in s for s in self._suite.services.values())),
        }
        for part in parts(check):
            subject = part.at if part.at and part.at in SUBJECTS else ""
            subject = subject if split_turn(part.at or "")[0] is None else TURNS
            key, is_there = sources.get(subject.partition(".")[0], ("", True))
            if not is_there:
                message = Message("suite.no_source", subject=Keyword(subject), key=Keyword(key))
                raise refuse("bad_check", message, place=check.place)
            if part.predicate in RUBRICS and not spec.judge:
                raise refuse("bad_check", Message("suite.rubric_needs_judge"), place=check.place)

    def _report_gathered(self) -> None:
        """One mistake in a suite's template is told once, with the cases that meet it."""
        for diagnostic, ids in self._by_case.items():
            named = some(map(Name, ids), 3)
            message = Message("suite.in_cases", message=diagnostic.message, n=len(ids), cases=named)
            told = diagnostic._replace(message=message)
            self._diagnostics.extend([told], Location(self._suite.file, 1))
        for key, places in self._suspects.items():
            if key not in self._preview.used_names | self._suite.hidden:
                meant = Name(cases.misspelt_key(key, self._names))
                for place in places[:20]:
                    message = Message("suite.misspelt_key", key=Name(key), meant=meant)
                    self._diagnostics.add("unknown_key", message, place=place)


def _repeated(case_id: str, first: Location, again: Location) -> InputError:
    message = Message("suite.repeated_id", case=Name(case_id), first=Name(first))
    remedy = Message("suite.ids_by_file") if first.file != again.file else None
    return refuse("repeated_id", message, remedy)


def _refuse_lone_rubrics(checks: list[Check], case: Case) -> None:
    def is_rubric(check: Check) -> bool:
        if check.branches:
            return (any if check.predicate == "any_of" else all)(map(is_rubric, check.branches))
        return check.predicate in RUBRICS

    for rubric in filter(is_rubric, checks):
        for gate in filter(None, (rubric.gate, case.gate)):
            if all(is_rubric(check) for check in checks if gate in (check.gate, case.gate)):
                message = Message("suite.lone_rubric", gate=Name(gate))
                raise refuse("bad_check", message, place=rubric.place)
