"""Gives the baseline's suite the names that the candidate uses for its cases, fields and gates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from hardgate.model.suite import PRIVACY_GATE, Case, Check, Suite
from hardgate.model.values import Json, as_text, digest
from hardgate.suite.definitions import same_samples
from hardgate.suite.identity import renamed, with_ids_of

Likeness = Callable[[Case], Json]
"""Two cases may be the same where it gives both one value, other than None."""


def with_names_of(new: Suite, old: Suite, tests: Mapping[str, str]) -> Suite:
    """`tests` are the new ids that a test report's own reader found."""
    if old.is_eval_log:
        defined = ({c.id: c.definition for c in s.cases if c.definition} for s in (old, new))
        return with_ids(old, same_samples(*defined))
    old = with_fields_of(new, with_ids_of(new, old))
    now, before = ({case.id for case in suite.cases} for suite in (new, old))
    if not old.finds_cases and now - before and before - now and may_be_renamed(old, new):
        gone = lost = [case for case in old.cases if case.id not in now]
        found = [case for case in new.cases if case.id not in before]
        inputs, whole = likenesses(old, new)
        ids = matched(lost, found, whole)
        for likeness in (inputs, partial(_request, old)):
            taken = set(ids.values())
            lost = [case for case in lost if case.id not in ids]
            found = [case for case in found if case.id not in taken]
            ids |= matched(lost, found, likeness)
        tests = ids | _in_renamed_skills(gone, found, ids)
    return with_ids(old, tests)


def _in_renamed_skills(
    lost: Sequence[Case], found: Sequence[Case], ids: Mapping[str, str]
) -> dict[str, str]:
    """An edited task follows its skill's other tasks and queries to the skill's new name."""
    evals = [case.id for case in lost if case.skill_layer in ("task", "trigger")]
    names = {id_.partition("/")[0]: ids[id_].partition("/")[0] for id_ in evals if id_ in ids}
    free = {case.id for case in found} - set(ids.values())
    parts = {id_: id_.partition("/") for id_ in evals if id_ not in ids}
    moved = {f"{names[name]}/{own}": id_ for id_, (name, _, own) in parts.items() if name in names}
    return {id_: now for now, id_ in moved.items() if now in free}


def may_be_renamed(old: Suite, new: Suite) -> bool:
    """Not where the id is what the target is asked."""
    return "id" not in old.target.names | new.target.names


def likenesses(old: Suite, new: Suite) -> tuple[Likeness, Likeness]:
    """By a case's inputs; and by its checks too. A field that is new does not count."""
    names = {name for case in old.cases for name in case.fields} - old.renamed_fields.keys()
    names -= {ranking.relevant for ranking in old.rankings}
    names -= {old.spec.classification.label} if old.spec.classification else set()
    by_id = any(suite.target.kind.gets_id for suite in (old, new))

    def inputs(case: Case) -> Json:
        fields = {name: as_text(value) for name, value in case.fields.items() if name in names}
        own = case.id if by_id and not _has_inputs(case) else None
        return digest([fields, case.given_digests, sorted(case.data_files.values()), own])

    return inputs, lambda c: digest([inputs(c), sorted(k.key for k in c.checks), c.relevant])


def matched(lost: Sequence[Case], found: Sequence[Case], likeness: Likeness) -> dict[str, str]:
    """From old ids to new ones. Among several that are alike, their order decides."""
    groups = defaultdict[Json, tuple[list[Case], list[Case]]](lambda: ([], []))
    for side, cases in enumerate((lost, found)):
        for case in cases:
            if key := likeness(case):
                groups[key][side].append(case)
    return {
        before.id: after.id
        for olds, news in groups.values()
        for before, after in zip(sorted(olds, key=_marks), sorted(news, key=_marks), strict=False)
    }


def with_ids(old: Suite, ids: Mapping[str, str]) -> Suite:
    """A removed case whose id another one takes gets the id that this leaves free."""
    ids = {before: after for before, after in ids.items() if before != after}
    if not ids:
        return old
    taken, own = set(ids.values()), {case.id for case in old.cases}
    vacated = iter(sorted(ids.keys() - taken))
    ids |= {name: next(vacated, f"{name}~") for name in sorted(own & taken - ids.keys())}
    return replace(old, cases=tuple(under_id(case, ids.get(case.id)) for case in old.cases))


def under_id(case: Case, case_id: str | None) -> Case:
    if case_id is None or case_id == case.id:
        return case
    return replace(renamed(case, case_id), former_id=case.own_id)


def with_gates_of(new: Suite, old: Suite) -> Suite:
    """A gate is as hard under any name, but for `privacy`, which no chance excuses."""
    gone = _gates(old.cases) - _gates(new.cases) - {PRIVACY_GATE}
    # `gate: true` names the gate after the case.
    by_case = {c.former_id: c.id for c in old.cases if c.former_id and c.gate == c.id}
    if not (gone or by_case):
        return old
    now, names = {case.id: case for case in new.cases}, dict[str, str]()

    def name(before: str | None, after: str | None) -> str | None:
        if before is None or before not in gone or after is None:
            return before
        names.setdefault(before, after)
        return after

    def check_as_now(check: Check, others: Sequence[Check]) -> Check:
        gates = (other.gate for other in others if other.key == check.key and other.gate)
        return replace(check, gate=name(check.gate, next(gates, None)))

    def as_now(case: Case) -> Case:
        if (other := now.get(case.id)) is None or gone.isdisjoint(_gates([case])):
            return case
        checks = tuple(check_as_now(check, other.checks) for check in case.checks)
        return replace(case, gate=name(case.gate, other.gate), checks=checks)

    cases, requires = tuple(map(as_now, old.cases)), old.policy.requires
    required = (by_case.get(gate, gate) for gate in requires.gates)
    requires = replace(requires, gates=tuple(names.get(gate, gate) for gate in required))
    policy = replace(old.policy, requires=requires)
    return replace(old, cases=cases, policy=policy, renamed_gates=names)


def _gates(cases: Collection[Case]) -> set[str]:
    named = (gate for case in cases for gate in (case.gate, *(c.gate for c in case.checks)))
    return {gate for gate in named if gate}


def _request(old: Suite, case: Case) -> Json:
    """The fields that reach the target. A case with no id gets a new one with any other too."""
    names = (old.renamed_fields.get(name, name) for name in old.target.names)
    fields = {name: as_text(case.fields[name]) for name in names if name in case.fields}
    return fields and digest([fields, case.given_digests, sorted(case.data_files.values())])


def _marks(case: Case) -> tuple[bool, ...]:
    return not case.gate, bool(case.skip), bool(case.known_miss)


def _has_inputs(case: Case) -> bool:
    return bool(case.fields or case.given)


def with_fields_of(new: Suite, old: Suite) -> Suite:
    """A field was renamed where most of its values now stand under a name that is new."""
    before, after = ({n for c in suite.cases for n in c.fields} for suite in (old, new))
    gone, fresh = before - after - new.vars.keys(), after - before - old.vars.keys()
    columns = {name: _column(new, name) for name in sorted(fresh)} if gone else {}
    names: dict[str, str] = {}
    for name in sorted(gone) if columns else ():
        values = _column(old, name)
        shared = {other: (values & column).total() for other, column in columns.items()}
        if shared and 2 * shared[best := max(shared, key=shared.__getitem__)] > values.total():
            names[name] = best
            del columns[best]
    if not names:
        return old

    def both(data: Mapping[str, Json]) -> dict[str, Json]:
        return {**data, **{names[name]: data[name] for name in names.keys() & data.keys()}}

    def also(among: frozenset[str]) -> frozenset[str]:
        return among | {names[name] for name in among & names.keys()}

    cases = tuple(
        replace(c, fields=both(c.fields), words=both(c.words), spelled=also(c.spelled))
        for c in old.cases
    )
    return replace(old, cases=cases, hidden=also(old.hidden), renamed_fields=names)


def _column(suite: Suite, name: str) -> Counter[str]:
    return Counter(as_text(case.fields[name]) for case in suite.cases if name in case.fields)
