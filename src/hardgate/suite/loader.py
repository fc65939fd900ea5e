"""Reads one suite file into the model, or raises all of its mistakes at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hardgate.clients.files import shown_path
from hardgate.formats.documents import load_document
from hardgate.grading.patterns import compile_pattern
from hardgate.grading.subjects import validate_subject
from hardgate.model.errors import Diagnostics
from hardgate.model.limits import CASES
from hardgate.model.located import Row, place_of
from hardgate.model.ports import RecordedCase
from hardgate.model.suite import Case, Secret, Suite
from hardgate.model.values import Json, as_text, digest
from hardgate.suite import rows
from hardgate.suite.building import CaseBuilder
from hardgate.suite.finding import default_name
from hardgate.suite.preview import Preview
from hardgate.suite.rankings import read_rankings
from hardgate.suite.settings import (
    Settings,
    labels,
    read_settings,
    read_target,
    read_vars,
    unset_vars,
)
from hardgate.suite.thresholds import Measurable, read_metrics, read_policy
from hardgate.templates.compiler import Template, compile_value
from hardgate.templates.context import CheckTemplate
from hardgate.templates.suite_files import Borrow, SuiteFiles

_ONCE = ("setup", "recorded", "pass_env")
"""Keys of `target` that are rendered for the suite, not for a case."""


def load_suite(
    path: Path,
    root: Path,
    variables: Mapping[str, str],
    *,
    found: Sequence[RecordedCase] | None = None,
    borrow: Borrow | None = None,
    instead: Sequence[Row] | None = None,
) -> Suite:
    """`variables` come from --var. `found` are the cases of a recorded file, for a suite that has
    none of its own. `instead` replaces the suite's cases."""
    diagnostics, file = Diagnostics(), shown_path(path, root)
    settings = read_settings(load_document(path, file), file, diagnostics)
    material = SuiteFiles(path.parent, root, borrow)
    suite = _outline(settings, path, material, variables, diagnostics)
    preview = Preview(material, suite.services, suite.hidden)
    shared, checks = _compile(suite, settings, preview, diagnostics)
    suite = _rendered_once(suite, settings, preview, diagnostics)
    suite = replace(
        suite,
        target_names=frozenset().union(
            *(shared[k].names for k in ("target", "routes") if k in shared)
        ),
        used_names=frozenset(preview.used_names),
        finds_cases=suite.finds_cases or instead is not None,
    )
    builder = CaseBuilder(suite, settings, preview, shared, checks, diagnostics)
    builder.junit = is_junit(suite)
    written = instead or _rows(suite, settings, material, found, diagnostics)
    overrides = rows.Overrides(settings)
    cases = builder.build_all(islice(written, CASES + 1), overrides)
    idle = {} if diagnostics.seen else overrides.unused([case.id for case in cases])
    if not suite.finds_cases:
        diagnostics.extend(idle.values())
    _refuse_count(cases, suite, settings, diagnostics)
    diagnostics.raise_any()
    suite = replace(
        suite,
        cases=cases,
        used_names=frozenset(preview.used_names),
        files_read=frozenset({path, *material.files_read}),
        reads_folders=material.reads_folders,
        idle_overrides=idle,
        borrow=borrow,
    )
    return replace(suite, version=_version(suite, settings.get("vars", {})))


def _outline(
    settings: Settings,
    path: Path,
    material: SuiteFiles,
    given: Mapping[str, str],
    diagnostics: Diagnostics,
) -> Suite:
    kind = "command"
    target: Mapping[str, Json] = {}
    with diagnostics.catching():
        kind, target = read_target(settings)
    rankings = read_rankings(settings, material, diagnostics)
    trials = int(settings.get("trials", 0)) or None
    has = Measurable(
        rankings=rankings,
        measures=settings.get("measures", {}),
        dimensions={name: weight + 0 for name, weight in settings.get("dimensions", {}).items()},
        trials=trials or (None if kind == "recorded" else 1),
        repairs=bool(settings.get("repair", {}).get("rounds")),
    )
    policy = read_policy(settings, has, diagnostics)
    suite = Suite(
        name=as_text(settings.get("name", default_name(path))),
        path=path,
        root=material.root,
        file=settings.file,
        lines={key: settings.place(key).line or 1 for key in settings.written},
        written={
            k: v for k, v in settings.written.items() if k != "cases" and not k.startswith("x-")
        },
        shared_checks=frozenset(map(digest, settings.get("checks", ()))),
        description=settings.get("description", "").strip(),
        limitations=labels(settings.get("limitations", ())),
        vars=read_vars(settings, given),
        unset_vars=tuple(unset_vars(settings, given)),
        kind=kind,
        target=target,
        services=settings.get("services", {}),
        artifact=settings.get("artifact"),
        verify=settings.get("verify"),
        judge=settings.get("judge"),
        hidden=frozenset((*labels(settings.get("hidden", ())), *(r.relevant for r in rankings))),
        never_print=tuple(map(_secret, settings.get("never_print", ()))),
        off_limits=labels(settings.get("off_limits", ())),
        dimensions=has.dimensions,
        rankings=rankings,
        measures=has.measures,
        metrics=read_metrics(settings, has, policy, diagnostics),
        policy=policy,
        trials=trials,
        min_passes=int(settings.get("min_passes", 0)) or None,
        repair_rounds=int(settings.get("repair", {}).get("rounds", 0)),
        budget=settings.get("budget", {}),
        on_demand=settings.get("on_demand", False),
        store=settings.get("store", "all"),
        finds_cases=kind == "recorded" and "cases" not in settings.written,
    )
    if not suite.on_demand:
        diagnostics.extend(suite.unset_vars)
    _refuse_contradictions(suite, has, diagnostics)
    return suite


def _secret(written: Json) -> Secret:
    return (
        Secret(written["matches"], True) if isinstance(written, dict) else Secret(as_text(written))
    )


def _refuse_contradictions(suite: Suite, has: Measurable, diagnostics: Diagnostics) -> None:
    patterns = [("never_print", secret.text) for secret in suite.never_print if secret.is_pattern]
    patterns += (
        [("artifact", suite.artifact["name"])]
        if "name" in (suite.artifact or ()) and suite.artifact
        else []
    )
    for key, pattern in patterns:
        with diagnostics.catching(suite.place(key)):
            compile_pattern(pattern)
    for at in suite.measures.values():
        with diagnostics.catching(suite.place("measures")):
            validate_subject(at)
    if has.trials and (suite.min_passes or 0) > has.trials:
        message = f"`min_passes` is more than the {has.trials} that `trials` gives."
        diagnostics.add("bad_value", message, "Raise `trials`.", suite.place("min_passes"))
    if suite.store == "status" and suite.measures:
        message = "`measures` are values from the output, and `store: status` keeps none."
        diagnostics.add(
            "bad_value", message, "Use a `min` or `max` check.", suite.place("measures")
        )
    if suite.dimensions and not any(suite.dimensions.values()):
        message = "Every dimension weighs 0."
        diagnostics.add("bad_value", message, "Give one a weight.", suite.place("dimensions"))
    if suite.judge is not None and ("command" in suite.judge) == ("name" in suite.judge):
        remedy = "Give it a model's `provider` and `name`, or a `command`."
        diagnostics.add("bad_value", "`judge` must name one judge.", remedy, suite.place("judge"))
    for name, service in suite.services.items():
        if ("command" in service) == ("routes" in service):
            remedy = "Give it a `command`, or `routes` for the built-in mock."
            diagnostics.add(
                "bad_value",
                f"The service `{name}` is of no one kind.",
                remedy,
                suite.place("services"),
            )


def _compile(
    suite: Suite, settings: Settings, preview: Preview, diagnostics: Diagnostics
) -> tuple[dict[str, Template], list[CheckTemplate]]:
    routes = [service["routes"] for service in suite.services.values() if "routes" in service]
    parts = {
        "target": suite.target,
        "routes": routes,
        "artifact": suite.artifact,
        "verify": suite.verify,
    }
    shared, checks = {}, []
    for key, written in parts.items():
        with diagnostics.catching():
            if written:
                place = suite.place(key.replace("routes", "services"))
                shared[key] = preview.compile(
                    written, place, for_target=key in ("target", "routes")
                )
    written = settings.get("checks", [])
    for index, check in enumerate(written):
        with diagnostics.catching():
            checks.append(
                preview.check_template(check, place_of(written, index, suite.place("checks")))
            )
    return shared, checks


def _rendered_once(
    suite: Suite, settings: Settings, preview: Preview, diagnostics: Diagnostics
) -> Suite:
    """Renders what does not depend on a case. The files that it names belong to every case."""
    scope = {**preview.built_in, **suite.vars}
    rendered = {}
    for key in ("conditions", "judge"):
        with diagnostics.catching():
            template = preview.compile(settings.get(key), suite.place(key))
            rendered[key] = template.render(scope)
    for key in _ONCE:
        with diagnostics.catching():
            place = place_of(suite.target, key, suite.place("target"))
            compile_value(suite.target.get(key), place).render(scope)
    commands = [(rendered.get("judge") or {}).get("command", [])]
    for service in suite.services.values():
        with diagnostics.catching():
            started = {key: value for key, value in service.items() if key != "routes"}
            settings_ = preview.compile(started, suite.place("services")).render(
                {**scope, "port": 1}
            )
            commands.append(settings_.get("command", []))
    for command in commands[1:]:
        preview.files.update(preview.material.named_in(command))
    judge = rendered.get("judge")
    if scripts := preview.material.named_in(commands[0]):
        judge = {**(judge or {}), "files": sorted(scripts.values())}
    return replace(
        suite,
        conditions=rendered.get("conditions") or {},
        condition_names=compile_value(settings.get("conditions"), suite.place("conditions")).names
        if "conditions" in rendered
        else frozenset(),
        judge=judge,
    )


def is_junit(suite: Suite) -> bool:
    if suite.kind != "recorded":
        return False
    from hardgate.formats.recorded_kinds import recorded_format

    return recorded_format(suite.target["recorded"]) == "junit"


def _rows(
    suite: Suite,
    settings: Settings,
    material: SuiteFiles,
    found: Sequence[RecordedCase] | None,
    diagnostics: Diagnostics,
) -> Iterable[Row]:
    if not suite.finds_cases:
        return rows.gather(settings, material, diagnostics)
    place = suite.place("target")
    return [
        Row({"id": case.id, "category": case.category, "skip": case.skipped}, place)
        for case in found or ()
    ]


def _refuse_count(
    cases: Sequence[Case], suite: Suite, settings: Settings, diagnostics: Diagnostics
) -> None:
    if len(cases) > CASES:
        message = f"The suite passes the limit of {CASES:,} cases."
        diagnostics.add("limit", message, "Split it into several.", suite.place("cases"))
    elif (
        not suite.finds_cases
        and not settings.written.get("cases")
        and settings.broken <= {"target"}
    ):
        message = f"The suite `{suite.name}` has no cases."
        diagnostics.add("empty_suite", message, "List some under `cases`.", suite.place("cases"))


def _version(suite: Suite, defaults: Mapping[str, Json]) -> str:
    """Prose, order and `target` do not count, and nor do vars that `conditions` report."""
    policy, requires = suite.policy, suite.policy.requires
    cases = sorted(
        (c.id, c.digest, c.category, c.scenario, sorted(c.tags), c.on_demand, bool(c.known_miss))
        for c in suite.cases
    )
    bounds = sorted((t.metric, t.bound, t.limit, t.per or "") for t in policy.thresholds)
    needs = [
        requires.min_cases,
        sorted(requires.scenarios),
        sorted(requires.gates),
        requires.categories,
    ]
    rules = [policy.explain, sorted(policy.vary), policy.max_invalid, policy.advisory, policy.noisy]
    inputs = {name: value for name, value in defaults.items() if name not in suite.condition_names}
    return digest([cases, bounds, needs, rules, inputs, suite.on_demand, suite.budget])[:12]
