"""Compares across an edit that follows the code, such as a renamed class or a new `expected`.

The baseline's code does badly on such a case as it is now, so the case could never drop, and would
even count as a gain. It is held instead to how the baseline's code did on the case as it was.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from hardgate.decision import metrics
from hardgate.decision.changes import fell
from hardgate.decision.findings import Evidence
from hardgate.messages import Message, Name, some
from hardgate.model.report import SuiteReport
from hardgate.model.result import JUDGED, UNSETTLED, CaseReport, Change, Result

HELD_UNITS = ("rate", "fraction", "score")


def across_edits(evidence: Evidence, metric: str = "pass_rate") -> list[CaseReport]:
    """The cases, with those baselines replaced. Empty where no edit follows the code."""
    edited = _versions(evidence.suite, evidence.cases)
    followed = {now.id: before for was, now in edited if (before := _followed(was, now))}
    graded = by_value(evidence.suite, evidence.cases, metric) | dict(_moved_measure(edited, metric))
    if not (followed or graded):
        return []
    renamed = _renamed_classes(edited, evidence.cases)
    broken = _broken([case for case in evidence.cases if case.id in followed])

    def across(own: CaseReport) -> CaseReport:
        case = graded.get(own.id, own)
        before = case.baseline if case.id in graded else followed.get(case.id, case.baseline)
        if not before:
            return case
        case = replace(case, baseline=_with_new_names(before, case.result, renamed))
        if not (case.id in followed and fell(case)):
            return case
        if not evidence.repeatable:
            return replace(case, change="regressed") if case.id in broken else case
        found = case.edit_confirmation or UNSETTLED
        change: Change = "flaky" if found.outcome == "flaky" else "regressed"
        return replace(case, confirmation=found, change=change)

    return list(map(across, evidence.cases))


def by_value(suite: SuiteReport, cases: Sequence[CaseReport], metric: str) -> dict[str, CaseReport]:
    """The cases whose edit follows the code by their own value of the metric, such as a rank."""
    name = metrics.parse_name(metric)
    if name.about.layer or name.about.unit not in HELD_UNITS:
        return {}

    def value(result: Result) -> float:
        return metrics.case_value(metric, result, name) or 0

    found = {}
    for was, now in _versions(suite, cases):
        before, stated = was.known_baseline, now.known_baseline
        if not (before and stated and metrics.is_shared(now) and was.result.status in JUDGED):
            continue
        if value(before) > max(value(was.result), value(stated)):
            # What the edit asks beyond the old version is no drop.
            better = max(now.result, replace(was.result, layers=now.result.layers), key=value)
            found[now.id] = replace(now, baseline=before, result=better)
    return found


def _moved_measure(
    edited: Sequence[tuple[CaseReport, CaseReport]], metric: str
) -> Iterator[tuple[str, CaseReport]]:
    """The baseline's output has nothing at the measure's new path."""
    for was, now in edited:
        before, stated = was.known_baseline, now.known_baseline
        if before and stated and metric in before.values.keys() - stated.values.keys():
            values = {**stated.values, metric: before.values[metric]}
            yield now.id, replace(now, baseline=replace(stated, values=values))


def unconfirmed_falls(evidence: Evidence) -> Iterator[Message]:
    """Nothing else would tell that such a case may have been put down to chance."""
    policy = evidence.policy
    if evidence.repeatable or not (policy.noisy and policy.has_max_drop and evidence.whole):
        return
    pairs = zip(evidence.cases, across_edits(evidence), strict=False)
    ids = [Name(c.id) for own, c in pairs if fell(c) and not fell(own) and c.change != "regressed"]
    if ids:
        yield Message("classes.unconfirmed", suite=Name(evidence.suite.name), cases=some(ids, 3))


def fell_across(was: CaseReport, now: CaseReport) -> bool:
    before = _followed(was, now)
    return before is not None and (before.status, now.result.status) == ("pass", "fail")


def _versions(
    suite: SuiteReport, cases: Sequence[CaseReport]
) -> list[tuple[CaseReport, CaseReport]]:
    """Each edited case as it was, and as it is."""
    old = {case.id: case for case in (suite.baseline.cases if suite.baseline else ())}
    return [(old[case.id], case) for case in cases if case.edit == "edited" and case.id in old]


def _followed(was: CaseReport, now: CaseReport) -> Result | None:
    """A case that was only tightened fares under its old version as it did before."""
    before, stated = was.known_baseline, now.known_baseline
    if not (before and stated and stated.status == "fail"):
        return None
    if was.result.status not in ("fail", "error"):
        return None
    if before.status == "pass":
        label = now.result.classified
        right = label and replace(label, predicted=label.key)
        return replace(before, classified=right, control=stated.control)
    own = (name for name, held in stated.layers.items() if not held and before.layers.get(name))
    if layers := {name: True for name in own if not was.result.layers.get(name, False)}:
        stated = replace(stated, layers={**stated.layers, **layers})
    if before.classified and stated.classified and before.classified != was.result.classified:
        # A wrong answer still lowers the precision of the class that it names.
        wrong = replace(stated.classified, predicted=before.classified.predicted)
        return replace(stated, classified=wrong)
    return stated if layers else None


def _broken(followed: Sequence[CaseReport]) -> set[str]:
    """Without re-runs, chance is no excuse where there are several of a class, and all fail."""
    groups = defaultdict[str | None, list[CaseReport]](list)
    for case in followed:
        groups[case.result.classified.key if case.result.classified else None].append(case)
    failing = (own for own in groups.values() if all(c.result.status == "fail" for c in own))
    return {case.id for own in failing if len(own) > 1 for case in own}


def _renamed_classes(
    edited: Sequence[tuple[CaseReport, CaseReport]], cases: Sequence[CaseReport]
) -> dict[str, list[str]]:
    """For the key of each label that no case has any more, the keys that its cases have now."""
    present = {found.key for case in cases if (found := case.result.classified)}
    heirs = defaultdict[str, list[str]](list)
    for was, now in edited:
        before, after = was.result.classified, now.result.classified
        if before and after and before.key not in present and after.key not in heirs[before.key]:
            heirs[before.key].append(after.key)
    return dict(heirs)


def _with_new_names(before: Result, now: Result, renamed: Mapping[str, list[str]]) -> Result:
    found, said = before.classified, now.classified and now.classified.predicted
    if not found or found.predicted == said or not (heirs := renamed.get(found.predicted or "")):
        return before
    return replace(before, classified=replace(found, predicted=said if said in heirs else heirs[0]))
