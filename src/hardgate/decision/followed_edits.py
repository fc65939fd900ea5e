"""Compares across an edit that follows the code, such as a renamed class or a new `expected`.

The baseline's code fails such a case as it is now, so the case could never drop, and would even
count as a gain. It is held instead to how the baseline's code did on the case as it was.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hardgate.decision.changes import fell
from hardgate.decision.findings import Evidence
from hardgate.messages import Message, Name, some
from hardgate.model.result import CaseReport, Result


def across_edits(evidence: Evidence) -> list[CaseReport]:
    """The cases, with those baselines replaced. Empty where no edit follows the code."""
    base = evidence.suite.baseline
    old = {case.id: case for case in (base.cases if base else ())}
    edited = [(old[c.id], c) for c in evidence.cases if c.edit == "edited" and c.id in old]
    followed = {now.id: before for was, now in edited if (before := _followed(was, now))}
    if not followed:
        return []
    renamed = _renamed_classes(edited, evidence.cases)
    broken = _broken([case for case in evidence.cases if case.id in followed])

    def across(case: CaseReport) -> CaseReport:
        if not (before := followed.get(case.id, case.baseline)):
            return case
        change = "regressed" if case.id in broken and before.status == "pass" else case.change
        return replace(case, baseline=_with_new_names(before, case.result, renamed), change=change)

    return list(map(across, evidence.cases))


def unconfirmed_falls(evidence: Evidence) -> Iterator[Message]:
    """Nothing else would tell that such a case may have been put down to chance."""
    has_max_drop = any(each.bound == "max_drop" for each in evidence.policy.thresholds)
    if not (evidence.policy.noisy and has_max_drop and evidence.whole):
        return
    pairs = zip(evidence.cases, across_edits(evidence), strict=False)
    ids = [Name(c.id) for own, c in pairs if fell(c) and not fell(own) and c.change != "regressed"]
    if ids:
        yield Message("classes.unconfirmed", suite=Name(evidence.suite.name), cases=some(ids, 3))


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
    if before.classified and stated.classified and before.classified != was.result.classified:
        # A wrong answer still lowers the precision of the class that it names.
        wrong = replace(stated.classified, predicted=before.classified.predicted)
        return replace(stated, classified=wrong)
    return None


def _broken(followed: Sequence[CaseReport]) -> set[str]:
    """A noisy suite does not run these again. Chance is no excuse where all of a class fail."""
    groups = defaultdict[str | None, list[CaseReport]](list)
    for case in followed:
        groups[case.result.classified.key if case.result.classified else None].append(case)
    failing = (own for own in groups.values() if all(c.result.status == "fail" for c in own))
    return {case.id for own in failing for case in own}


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
