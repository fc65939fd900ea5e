"""Builds each case of a suite, with its templates rendered and its mistakes gathered."""

from collections.abc import Iterable, Mapping

from hardgate.decision.failure_messages import some
from hardgate.grading import implied
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.grading.subjects import SUBJECTS
from hardgate.model.errors import Diagnostic, Diagnostics, InputError, Location, refuse, suggestion
from hardgate.model.located import Row, place_of
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.values import Json, digest
from hardgate.suite import cases
from hardgate.suite.near_misses import misspelt_key
from hardgate.suite.preview import Preview
from hardgate.suite.rankings import relevant_grades
from hardgate.suite.rows import Overrides, with_presets
from hardgate.suite.settings import Settings
from hardgate.templates import context as names
from hardgate.templates.compiler import Scope, Template
from hardgate.templates.context import CheckTemplate

_ARTIFACT = {"text": "<artifact>", "name": "<name>", "file": "<file>"}


class CaseBuilder:
    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        preview: Preview,
        shared: Mapping[str, Template],
        checks: list[CheckTemplate],
        diagnostics: Diagnostics,
    ) -> None:
        """`shared` holds the suite's `target`, `routes`, `artifact` and `verify`, where sound."""
        self._suite, self._settings, self._preview = suite, settings, preview
        self._shared, self._diagnostics = shared, diagnostics
        self._checks = [(template, digest(template.written)) for template in checks]
        self._sound = not diagnostics.seen
        self._suite_files = dict(preview.files)
        self._by_case: dict[Diagnostic, list[str]] = {}
        self._suspects: dict[str, list[Location]] = {}
        self._vetted: set[tuple[str, str | None, bool]] = set()
        self._privacy = [
            implied.privacy_check(secret, number, suite.place("never_print"))
            for number, secret in enumerate(suite.never_print, 1)
        ]
        self._grading = grading_digest(suite)
        self._names = (*suite.vars, *(["routes"] if suite.services else []))
        """A case that misspells one of these would silently get the suite's default."""
        self.junit = False

    def build_all(self, rows: Iterable[Row], overrides: Overrides) -> tuple[Case, ...]:
        built, places = [], dict[str, Location]()
        presets = self._settings.get("presets", {})
        for row in rows:
            with self._diagnostics.catching(row.place):
                written = with_presets(row.fields, presets)
                case_id = cases.identify(written, self._suite.hidden)
                if case_id in places:
                    raise _repeated(case_id, "id" in written, places[case_id])
                places[case_id] = row.place
                if case := self._build(overrides.apply(written, case_id), case_id, row.place):
                    built.append(case)
        self._report_gathered()
        return tuple(built)

    def _build(self, written: Mapping[str, Json], case_id: str, place: Location) -> Case | None:
        suite, preview = self._suite, self._preview
        case = cases.read_case(written, case_id, place, suite)
        suspects = [key for key in case.fields if misspelt_key(key, self._names)]
        for key in suspects:
            self._suspects.setdefault(key, []).append(place_of(written, key, place))
        preview.files = dict(self._suite_files)
        errors: list[Diagnostic] = []
        scope = {**preview.built_in, **names.visible_data(case, suite.vars, suite.hidden)}
        given = self._given(case, scope, errors)
        scope = {"artifact": _ARTIFACT, **names.with_answers(scope, case, suite.vars)}
        self._graded_parts(case, scope, given, errors)
        checks = self._case_checks(case, written, scope, errors)
        relevant = []
        for ranking in suite.rankings:
            try:
                relevant.append(relevant_grades(ranking, scope))
            except InputError as error:
                own = ranking.relevant in written
                errors += error.at(
                    place_of(written, ranking.relevant, place) if own else ranking.place
                ).diagnostics
        for mistake in errors:
            self._by_case.setdefault(mistake, []).append(case_id)
        misspelt = any(key not in preview.used_names | suite.hidden for key in suspects)
        if not (checks or suite.rankings or errors or misspelt or case.skip) and self._sound:
            remedy = "Give it `expected` or `checks`, or give the suite `checks`."
            raise refuse("unchecked_case", f"Nothing checks the case `{case_id}`.", remedy)
        found = {"checks": checks, "relevant": tuple(relevant), "material": preview.files}
        return None if errors else cases.finished(case, suite, self._grading, given, **found)

    def _given(
        self, case: Case, scope: dict[str, Json], errors: list[Diagnostic]
    ) -> dict[str, str]:
        """Renders all that goes to the target."""
        given = {key: digest(case.given[key]) for key in ("stdin", "files") if key in case.given}
        for key in ("args", "env", "routes", "target"):
            try:
                if case.given.get(key):
                    written = case.given[key]
                    template = self._preview.compile(written, case.place, for_target=True)
                    given[key] = self._preview.meaning(written, template, scope)
                    if key == "args":
                        scope["args"] = names.rendered_args(written, scope, case.place)
                if key in self._shared:
                    self._shared[key].render(scope)
            except InputError as error:
                errors += error.diagnostics
        return given

    def _graded_parts(
        self, case: Case, scope: Scope, given: dict[str, str], errors: list[Diagnostic]
    ) -> None:
        try:
            if "artifact" in self._shared:
                self._shared["artifact"].render(scope)
            own = case.given.get("verify")
            template = self._preview.compile(own, case.place) if own else self._shared.get("verify")
            if template:
                settings = template.render(scope)
                for key in ("command", "before", "after"):
                    words = [
                        w
                        for c in settings.get(key, ())
                        for w in (c if isinstance(c, list) else [c])
                    ]
                    self._preview.files.update(self._preview.material.named_in(words))
                given["verify"] = self._preview.meaning(own or self._suite.verify, template, scope)
        except InputError as error:
            errors += error.diagnostics

    def _case_checks(
        self, case: Case, written: Mapping[str, Json], scope: Scope, errors: list[Diagnostic]
    ) -> tuple[Check, ...]:
        templates: list[tuple[CheckTemplate, str | None]] = [*self._checks]
        for own in written.get("checks") or ():
            try:
                templates.append((self._preview.check_template(own, case.place), None))
            except InputError as error:
                errors += error.diagnostics
        checks = [implied.JUNIT_CHECK] * self.junit
        for template, shared in templates:
            try:
                if check := self._preview.check(template, scope, shared):
                    checks.append(self._vet(check, case))
            except InputError as error:
                errors += error.diagnostics
        checks += cases.answer_checks(case, written)
        _refuse_lone_rubrics(checks, case)
        return (*checks, *self._privacy)

    def _vet(self, check: Check, case: Case) -> Check:
        """Refuses a check that needs something which the suite does not have."""
        suite, seen = self._suite, (check.key, check.dimension, "verify" in case.given)
        if seen in self._vetted or not self._sound:
            return check
        if check.dimension and check.dimension not in suite.dimensions:
            remedy = suggestion(check.dimension, suite.dimensions, "List it under `dimensions`.")
            raise refuse("bad_check", f"`{check.dimension}` is no dimension.", remedy, check.place)
        has = {
            "verify": suite.verify or "verify" in case.given,
            "artifact": suite.artifact is not None,
            "requests": any("routes" in service for service in suite.services.values()),
        }
        for part in parts(check):
            need = part.at.partition(".")[0] if part.at in SUBJECTS and part.at else ""
            if not has.get(need, True):
                remedy = f"Add `{need.replace('requests', 'services')}` to the suite."
                raise refuse("bad_check", f"Nothing gives `{part.at}` here.", remedy, check.place)
            if part.predicate in RUBRICS and not suite.judge:
                remedy = "Add `judge: {provider, name}` or `judge: {command}` to the suite."
                raise refuse("bad_check", "A rubric needs a judge.", remedy, check.place)
        self._vetted.add(seen)
        return check

    def _report_gathered(self) -> None:
        """One mistake in a suite's template is told once, with the cases that meet it."""
        for mistake, ids in self._by_case.items():
            where = f" In case{'s' * (len(ids) > 1)} {some(ids, 3)}."
            told = mistake._replace(message=mistake.message + where)
            self._diagnostics.extend([told], Location(self._suite.file, 1))
        for key, places in self._suspects.items():
            if key not in self._preview.used_names | self._suite.hidden:
                message = f"`{key}` is no key of a case, and no template uses it."
                remedy = (
                    f"Did you mean `{misspelt_key(key, self._names)}`? Else rename it, "
                    "or drop it from a case file with `fields`."
                )
                self._diagnostics.extend(
                    Diagnostic("unknown_key", message, remedy, p) for p in places[:20]
                )


def grading_digest(suite: Suite) -> str:
    rankings = [ranking._replace(catalog=None, place=Location()) for ranking in suite.rankings]
    runs = [suite.trials or 1, suite.min_passes or suite.trials or 1, suite.repair_rounds]
    seen = [suite.artifact, suite.services, sorted(suite.off_limits), sorted(suite.hidden)]
    kept = [suite.store, suite.policy.diff_on, suite.measures, suite.dimensions]
    return digest([rankings[:1], sorted(rankings[1:]), runs, seen, kept])


def _repeated(case_id: str, named: bool, first: Location) -> InputError:
    if named:
        message = f"The id `{case_id}` is already used at {first}."
        return refuse("repeated_id", message, "Give each case an id of its own.")
    message = f"This case has no id, and the same inputs as the one at {first}."
    return refuse("repeated_id", message, "Remove one, or give them ids.")


def _refuse_lone_rubrics(checks: list[Check], case: Case) -> None:
    def is_rubric(check: Check) -> bool:
        if check.branches:
            return (any if check.predicate == "any_of" else all)(map(is_rubric, check.branches))
        return check.predicate in RUBRICS

    for rubric in filter(is_rubric, checks):
        for gate in filter(None, (rubric.gate, case.gate)):
            if all(is_rubric(check) for check in checks if gate in (check.gate, case.gate)):
                message = (
                    f"The hard gate `{gate}` rests on a rubric alone, and a judge can be wrong."
                )
                remedy = "Put an exact check under the same gate."
                raise refuse("bad_check", message, remedy, rubric.place)
