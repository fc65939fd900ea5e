"""Reads one suite file into the model, or raises all of its mistakes at once."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from hardgate.formats.source import WEAK_GUESS
from hardgate.grading.checks import parts
from hardgate.grading.implied import FORBIDDING
from hardgate.grading.patterns import compile_pattern
from hardgate.grading.subjects import validate_subject
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Location
from hardgate.model.keys import labels
from hardgate.model.limits import CASES
from hardgate.model.located import Row
from hardgate.model.ports import RecordedCase
from hardgate.model.spec import Pattern
from hardgate.model.suite import Case, Reads, Secret, Suite
from hardgate.model.values import Json, as_text, field_at
from hardgate.suite import rows
from hardgate.suite.building import CaseBuilder
from hardgate.suite.classes import vet_classes, vet_classification
from hardgate.suite.conversations import refuse_unfit_for_turns
from hardgate.suite.digests import version_of
from hardgate.suite.matrix import (
    ArmValues,
    arm_name,
    arms_of,
    picked,
    refuse_idle_vars,
    validate_matrix,
)
from hardgate.suite.preview import Preview
from hardgate.suite.settings import SuiteDocument, read_rankings, read_target, read_vars
from hardgate.suite.skills import read_skills
from hardgate.suite.thresholds import Measurable, read_metrics, read_policy, skill_metrics
from hardgate.suite.unread_answers import mended_rows, vet_answers, with_recorded_columns
from hardgate.suite.workspace import default_name
from hardgate.templates.compiler import CheckTemplate, Template, compile_value
from hardgate.templates.suite_files import Borrow, SuiteFiles

_FOR_TARGET = ("target", "routes")


def load_arms(path: Path, root: Path, variables: Mapping[str, str]) -> list[Suite]:
    """A suite for each arm that --var leaves. Most files have one."""
    first = load_suite(path, root, variables)
    others = picked(first.written.get("matrix"), variables)[1:]
    return [first, *(load_suite(path, root, variables, arm=arm) for arm in others)]


def reload(suite: Suite, variables: Mapping[str, str], found: Sequence[RecordedCase]) -> Suite:
    """With the cases that its recording holds."""
    borrow = suite.reads.borrow
    return load_suite(suite.path, suite.root, variables, arm=suite.arm, found=found, borrow=borrow)


def load_suite(
    path: Path,
    root: Path,
    variables: Mapping[str, str],
    *,
    arm: ArmValues | None = None,
    found: Sequence[RecordedCase] = (),
    borrow: Borrow | None = None,
    instead: Sequence[Row] | None = None,
) -> Suite:
    """`variables` come from --var. `found` are the cases of a recording, for a suite that has
    none of its own. `instead` replaces the suite's cases. `arm` is by default the first."""
    files = SuiteFiles(path.parent, root, borrow)
    document = SuiteDocument(files.document(path.name), files.shown(path.name), files)
    validate_matrix(document, variables if arm is None else {})
    if arm is None:
        matrix = document.sound("matrix")
        arm = (picked(matrix, variables) or arms_of(matrix))[0]
    suite = _without_cases(document, path, variables, arm)
    preview = Preview(files, suite.services, suite.hidden)
    shared, checks = _compile(suite, document, preview)
    suite = _rendered_once(suite, document, preview)
    for_target = (shared[key].names for key in _FOR_TARGET if key in shared)
    suite = replace(suite, target=suite.target._replace(names=frozenset().union(*for_target)))

    of_skills = read_skills(document, is_baseline=borrow is not None)
    suite = replace(suite, skills=of_skills.skills)
    _refuse_unfit_for_skills(suite, document)
    if "target" in shared:
        refuse_unfit_for_turns(suite, document)
    written = instead or chain(of_skills.rows, rows.gather(document))
    if suite.finds_cases and not instead:
        fields = ({"id": c.id, "category": c.category, "skip": c.skipped} for c in found)
        written = [Row(each, suite.place("target")) for each in fields]
    builder = CaseBuilder(suite, preview, shared, checks, document.diagnostics, of_skills.cases)
    overrides = rows.Overrides(document)
    cases = builder.build_all(islice(written, CASES + 1), overrides)
    idle = {}
    if not document.diagnostics.seen:
        idle = overrides.unused([case.id for case in cases])
        rows.validate_idle_checks(document)
        # The checks of cases that a recording has yet to give may read a var too.
        if borrow is None and cases and not instead:
            refuse_idle_vars(document, preview.used_names)
        if borrow is None:  # Only a baseline borrows, and its mistakes cannot be corrected.
            vet_answers(with_recorded_columns(cases, found), preview.used_names, document)
            vet_classes(suite, () if instead else cases, document)
        elif mended := mended_rows(cases, preview.used_names, document):
            cases = builder.build_all(mended, overrides)
    if defined := {each.id: each.definition for each in found if each.definition}:
        cases = tuple(replace(case, definition=defined.get(case.id)) for case in cases)
    if len(cases) > CASES:
        message = Message("suite.too_many_cases", limit=CASES)
        document.add("limit", message, "cases")
    if not (suite.finds_cases or instead):
        document.diagnostics.extend(idle.values())
        has_source = document.written.get("cases") or suite.spec.skills
        may_find = field_at(document.written, "target", "recorded") is not None
        if not (has_source or may_find) and document.broken <= {"target"}:
            message = Message("suite.no_cases", suite=Name(suite.name))
            document.add("empty_suite", message, "cases")
    _refuse_misread_prohibitions(cases, document)
    document.diagnostics.raise_any()

    reads = suite.reads._replace(
        names=frozenset(preview.used_names),
        files=frozenset(files.files_read),
        sources=frozenset(preview.sources),
        folders=files.reads_folders,
        doubts=files.doubts,
        borrow=borrow,
    )
    metrics = tuple(dict.fromkeys((*suite.metrics, *skill_metrics(cases, suite.spec))))
    suite = replace(suite, cases=cases, reads=reads, idle_overrides=idle, metrics=metrics)
    return replace(suite, version=version_of(suite))


def _without_cases(
    document: SuiteDocument, path: Path, given: Mapping[str, str], arm: ArmValues
) -> Suite:
    spec, target = document.spec, read_target(document)
    rankings = read_rankings(document)
    vet_classification(document)
    answers = [ranking.relevant for ranking in rankings]
    answers += [spec.classification.label] if spec.classification else []
    has = Measurable(spec, rankings, spec.trials or (None if target.kind.is_recorded else 1))
    policy = read_policy(document, has)
    variables, unset_vars = read_vars(document, given, arm)
    family = as_text(spec.name) or default_name(path)
    suite = Suite(
        name=arm_name(family, arm),
        arm=arm,
        family=family,
        path=path,
        root=document.files.root,
        file=document.file,
        written=document.written,
        spec=spec,
        target=target,
        vars=variables,
        unset_vars=unset_vars,
        hidden=frozenset((*labels(spec.hidden), *answers)),
        never_print=tuple(
            Secret(entry.matches, True) if isinstance(entry, Pattern) else Secret(as_text(entry))
            for entry in spec.never_print
        ),
        rankings=rankings,
        metrics=read_metrics(document, has, policy),
        policy=policy,
    )
    if not spec.on_demand:
        document.diagnostics.extend(suite.unset_vars)
    _refuse_contradictions(suite, document, has.trials)
    rows.validate_parts(document)
    return suite


def _refuse_unfit_for_skills(suite: Suite, document: SuiteDocument) -> None:
    """An agent that never gets the skill would pass every query that must not fire it."""
    (kind, settings, names), spec = suite.target, suite.spec
    if spec.control and not (spec.skills or "skills" in document.broken):
        document.add(
            "bad_value", Message("skills.needs_skills", name=Keyword("control")), "control"
        )
    if not (spec.skills and settings):
        return
    if kind.skills_folder is None:
        document.add("bad_target", Message("skills.no_agent", kind=Name(kind.name)), "target")
    elif not (kind.skills_folder(settings) and {"tmp", "prompt"} <= names):
        document.add("bad_target", Message("skills.own_agent"), "target")


def _refuse_misread_prohibitions(cases: Sequence[Case], document: SuiteDocument) -> None:
    """A misread expectation fails for all to see, but a misread prohibition always holds."""
    weak = {p.file: doubt for p, doubt in document.files.doubts.items() if doubt.id == WEAK_GUESS}
    for case in cases if weak else ():
        for check in (part for whole in case.checks for part in parts(whole)):
            if check.predicate.startswith(FORBIDDING) and not as_text(check.argument).isascii():
                for file in weak.keys() & {case.place.file, check.place.file}:
                    message = Message("suite.misread_prohibition", **weak[file].arguments)
                    document.diagnostics.add("bad_encoding", message, place=Location(file))


def _refuse_contradictions(suite: Suite, document: SuiteDocument, trials: int | None) -> None:
    spec = suite.spec
    patterns = [("never_print", secret.text) for secret in suite.never_print if secret.is_pattern]
    patterns += [("artifact", spec.artifact.name)] if spec.artifact else []
    for key, pattern in patterns:
        with document.catching(key):
            compile_pattern(pattern)
    for at in spec.measures.values():
        with document.catching("measures"):
            validate_subject(at)
    if trials and spec.min_passes > trials:
        message = Message("suite.min_passes_above_trials", trials=trials)
        document.add("bad_value", message, "min_passes")
    if spec.store == "status" and spec.measures:
        document.add("bad_value", Message("suite.status_measures"), "measures")
    if spec.dimensions and not any(spec.dimensions.values()):
        document.add("bad_value", Message("suite.weightless"), "dimensions")
    if spec.judge and bool(spec.judge.command) == bool(spec.judge.name):
        document.add("bad_value", Message("suite.no_one_judge"), "judge")
    if spec.guarded and not document.broken and suite.is_fixed_recording:
        document.add("bad_value", Message("ratchet.guarded_needs_command"), "guarded")
    if "cases" in suite.written and not document.broken and suite.is_eval_log:
        document.add("bad_value", Message("eval_log.own_cases"), "cases")
    for name, service in suite.services.items():
        if ("command" in service) == ("routes" in service):
            document.add("bad_value", Message("suite.no_one_service", name=Name(name)), "services")


def _compile(
    suite: Suite, document: SuiteDocument, preview: Preview
) -> tuple[dict[str, Template], list[CheckTemplate]]:
    parts = {
        "target": suite.target.settings,
        "routes": [service["routes"] for service in suite.services.values() if "routes" in service],
        "artifact": document.sound("artifact"),
        "verify": document.sound("verify"),
    }
    shared, checks = {}, []
    for key, written in parts.items():
        place = suite.place("services" if key == "routes" else key)
        with document.catching():
            if written:
                shared[key] = preview.compile(written, place, for_target=key in _FOR_TARGET)
    for index, check in enumerate(suite.spec.checks):
        with document.catching():
            checks.append(preview.check_template(check, suite.place("checks", index)))
    return shared, checks


def _rendered_once(suite: Suite, document: SuiteDocument, preview: Preview) -> Suite:
    """Renders what does not depend on a case. The files that it names belong to every case."""
    scope, target = preview.context.scope(suite.vars), suite.target
    rendered: dict[str, Json] = {"conditions": None, "judge": None}
    names = {}
    for key in rendered:
        with document.catching():
            template = preview.compile(document.sound(key), suite.place(key))
            rendered[key], names[key] = template.render(scope), template.names
    for key in ("setup", "pass_env", *[target.kind.name] * target.kind.is_recorded):
        with document.catching():
            compile_value(target.settings.get(key), suite.place("target", key)).render(scope)
    for service in suite.services.values():
        with document.catching():
            started = {key: value for key, value in service.items() if key != "routes"}
            template = preview.compile(started, suite.place("services"))
            preview.use_files_in(template.render({**scope, "port": 1}).get("command", []))
    judge = rendered["judge"]
    if scripts := preview.files.named_in((judge or {}).get("command", [])):
        judge = {**judge, "files": sorted(scripts.values())}
    reads = Reads(frozenset(preview.used_names), names.get("conditions", frozenset()))
    return replace(suite, conditions=rendered["conditions"] or {}, judge=judge, reads=reads)
