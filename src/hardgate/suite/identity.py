"""The ids of cases that have none of their own. Rows with the same inputs are separate cases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Heading, Json, as_text, digest, plain
from hardgate.suite.cases import CASE_KEYS
from hardgate.templates.context import ANSWERS

_INPUTS = [name for name, key in CASE_KEYS.items() if key.is_input]
_SUFFIXES = lazy_pattern(r"(~[0-9a-f]{6})?(~[0-9]+)?$")


def identify(rows: Sequence[Mapping[str, Json]], hidden: frozenset[str]) -> list[str]:
    """The id of each row, with its presets pulled in. None depends on the order of the rows."""
    ids, groups = [], defaultdict[str, list[int]](list)
    for index, row in enumerate(rows):
        own = row.get("id")
        ids.append(digest(_inputs(row, hidden))[:12] if plain(own) is None else str(as_text(own)))
        if plain(own) is None or isinstance(own, Heading):
            groups[ids[-1]].append(index)
    for group in (group for group in groups.values() if len(group) > 1):
        group.sort(key=lambda index: digest(rows[index]))
        for index, suffix in zip(group, _suffixes([rows[i] for i in group]), strict=True):
            ids[index] += suffix
    return ids


def _inputs(row: Mapping[str, Json], hidden: frozenset[str] = frozenset()) -> dict[str, Json]:
    return {
        k: v for k, v in row.items() if (k in _INPUTS or k not in CASE_KEYS) and k not in hidden
    }


def _suffixes(repeats: Sequence[Mapping[str, Json]]) -> Iterator[str]:
    """A digest where they differ in more than their labels, and a count where they do not."""
    contents = [
        digest(_inputs(row) | {key: row[key] for key in ANSWERS & row.keys()})[:6]
        for row in repeats
    ]
    differ, seen = len(set(contents)) > 1, Counter[str]()
    for content in contents:
        seen[content] += 1
        yield f"~{content}" * differ + f"~{seen[content]}" * (seen[content] > 1)


def with_ids_of(new: Suite, old: Suite) -> Suite:
    """`old`, with each repeated row under the id that it has in `new`.

    A suffix depends on the row's repeats, so it can change where the row did not.
    """
    before, after = _by_stem(old.cases), _by_stem(new.cases)
    ids: dict[str, str] = {}
    for stem in before.keys() & after.keys():
        if len(before[stem]) + len(after[stem]) > 2:
            ids |= _matched(before[stem], after[stem])
    if not ids:
        return old
    return replace(old, cases=tuple(renamed(case, ids.get(case.id, case.id)) for case in old.cases))


def _by_stem(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups = defaultdict[str, list[Case]](list)
    for case in cases:
        groups[_SUFFIXES.sub("", case.id)].append(case)
    return groups


def renamed(case: Case, case_id: str) -> Case:
    """`gate: true` names the gate after the case."""
    if case_id == case.id:
        return case
    return replace(case, id=case_id, gate=case_id if case.gate == case.id else case.gate)


def _content(case: Case) -> str:
    return digest([case.call_digest, case.fields, case.answers])


def _whole(case: Case) -> str:
    marks = (case.gate == case.id or case.gate, case.skip, case.on_demand, bool(case.known_miss))
    labels = (case.category, case.scenario, case.layer, case.tags)
    return digest([_content(case), [check.key for check in case.checks], marks, labels])


def _matched(old: list[Case], new: list[Case]) -> dict[str, str]:
    """Unchanged rows find each other first. A removed one gets an id that no new one has."""
    left, free, ids = {c.id: c for c in old}, {c.id: c for c in new}, dict[str, str]()
    for likeness in (_whole, _content, lambda _: ""):
        waiting = defaultdict[str, dict[str, None]](dict)
        for case in free.values():
            waiting[likeness(case)][case.id] = None
        for case in sorted(left.values(), key=lambda case: case.id not in free):
            if alike := waiting[likeness(case)]:
                ids[case.id] = found = case.id if case.id in alike else next(iter(alike))
                del alike[found], free[found], left[case.id]
    taken = set(ids.values())
    vacated = (case.id for case in old if case.id not in taken and case.id not in left)
    return ids | {name: next(vacated) for name in left if name in taken}
