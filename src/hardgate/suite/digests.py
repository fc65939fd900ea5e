"""The digests of a suite and of its cases. Stored runs and change records hold them, so the way
that they are worked out never changes for a suite that an earlier release could read."""

from collections.abc import Mapping

from msgspec.structs import replace

from hardgate.model.errors import NOWHERE
from hardgate.model.keys import Digest, keys_of
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest

_LAID_OUT = frozenset(
    """vars services vary hidden never_print off_limits max_invalid dimensions checks artifact
    verify repair ranking measures thresholds requires explain diff_on advisory trials min_passes
    noisy budget on_demand store presets overrides cases""".split()  # noqa: SIM905
)
"""The keys of format 1, which have their places below. Any other goes where it is declared to."""


def grading_digest(suite: Suite) -> str:
    """Of the suite's keys that bear on each case's result."""
    spec = suite.spec
    rankings = [ranking._replace(catalog=None, place=NOWHERE) for ranking in suite.rankings]
    runs = [spec.trials or 1, spec.min_passes or spec.trials or 1, spec.repair.rounds]
    artifact = suite.written["artifact"] if spec.artifact else None
    seen = [artifact, suite.services, sorted(spec.off_limits), sorted(suite.hidden)]
    kept = [spec.store, suite.policy.diff_on, spec.measures, spec.dimensions]
    later = _later_keys(suite, Digest.CASES)
    return digest([rankings[:1], sorted(rankings[1:]), runs, seen, kept, *later])


def with_digests(case: Case, suite: Suite, grading: str) -> Case:
    """`grading` is the suite's `grading_digest`."""
    default = next(iter(suite.spec.dimensions), None)
    fields = {**case.fields, **{name: case.words[name] for name in case.spelled}}
    visible = {n: v if isinstance(v, dict | list) else as_text(v) for n, v in fields.items()}
    answers = {name: visible.pop(name) for name in suite.hidden & visible.keys()}
    for ranking in suite.rankings:
        answers.pop(ranking.relevant, None)
    if suite.spec.classification:
        answers.pop(suite.spec.classification.label, None)
    call = digest([visible, case.given_digests, sorted(case.data_files.values())])
    demands = sorted(
        (
            c.key,
            c.gate or "",
            (c.weight and (c.dimension or default)) or "",
            c.weight,
            c.layer or "",
        )
        for c in case.checks
    )
    marks = [case.gate, case.layer, bool(case.skip)]
    marks += [case.label] if case.label else []
    whole = digest([call, answers, demands, case.relevant, *marks, grading])
    return replace(case, call_digest=call, digest=whole)


def version_of(suite: Suite) -> str:
    """Prose, order and `target` do not count, and nor do vars that `conditions` report."""
    spec, policy, requires = suite.spec, suite.policy, suite.policy.requires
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
    inputs = {n: value for n, value in spec.vars.items() if n not in suite.reads.condition_names}
    budget, later = suite.written.get("budget", {}), _later_keys(suite, Digest.VERSION)
    defined = sorted((c for c in suite.cases if c.definition), key=lambda case: case.id)
    later += ({c.id: c.definition.digest} for c in defined if c.definition)
    return digest([cases, bounds, needs, rules, inputs, spec.on_demand, budget, *later])[:12]


def _later_keys(suite: Suite, part: Digest) -> list[Mapping[str, Json]]:
    """Only those that the suite sets, so that a new key leaves other suites' digests alone."""
    return [
        {name: suite.written[name]}
        for name, key in sorted(keys_of(type(suite.spec)).items(), key=lambda entry: entry[0])
        if key.digest is part and name in suite.written and name not in _LAID_OUT
    ]
