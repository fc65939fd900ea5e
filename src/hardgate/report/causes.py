"""Reduces a run's reasons to their causes, so that each is stated once.

One broken case can lose a gate and miss several thresholds. To learn which reasons only follow from
a case, the suite's rules are applied again as if that case had passed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from hardgate.decision import classes
from hardgate.decision.conclusion import findings_on_suites
from hardgate.decision.findings import Finding
from hardgate.decision.metrics import parse_name, split
from hardgate.messages import Message
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport, Result
from hardgate.report.cause_words import Cause, CauseWords

_Key = tuple[str | None, str | None]
_OF_SKILLS: dict[str, Callable[[CaseReport], bool]] = {
    "trigger_recall": lambda case: case.result.trigger == "missed",
    "trigger_precision": lambda case: case.result.trigger == "misfired",
    # Else the fault may lie with a control that passes too.
    "lift": lambda case: bool(case.result.control) and case.change == "regressed",
}
"""Which failing cases lower each of these metrics."""


class Causes:
    def __init__(self, report: Report, cases: Sequence[CaseReport], words: CauseWords) -> None:
        self._report, self._words = report, words
        self._cases: dict[_Key, CaseReport] = {(case.suite, case.id): case for case in cases}
        self._named: set[_Key] = set()
        found = [*self._of_cases(), *self._of_suites(), *self._of_edits()]
        self.listed = _merged(sorted(found, key=lambda cause: cause.inherited))
        """The most serious first, and what the baseline has too last."""
        self.unnamed = [case for key, case in self._cases.items() if key not in self._named]
        """The cases that no cause mentions."""

    def _reasons(self, *, of_cases: bool) -> list[Reason]:
        return [
            reason
            for reason in self._report.reasons
            if reason.code != "suite_weakened"
            and ((reason.suite, reason.case) in self._cases) == of_cases
        ]

    def _of_cases(self) -> Iterator[Cause]:
        """Cases that block for one reason are one cause, with any that crash in the same way."""
        worst: dict[_Key, Reason] = {}
        for reason in self._reasons(of_cases=True):
            worst.setdefault((reason.suite, reason.case), reason)
        alike: defaultdict[tuple[object, ...], list[_Key]] = defaultdict(list)
        for key, reason in worst.items():
            alike[reason.code, reason.next, self._cases[key].result.status].append(key)
        for keys in alike.values():
            if keys := [key for key in keys if key not in self._named]:
                self._named.update(keys)
                cases = [self._cases[key] for key in keys]
                cause = self._words.of_cases(worst[keys[0]], cases, self._name_same_crash(cases))
                yield _with_records(cause, [worst[key] for key in keys])

    def _name_same_crash(self, cases: Sequence[CaseReport]) -> int:
        """How many other cases of their suites newly crash with the same message."""
        crashes = {_crash(case) for case in cases} - {None}
        same = {
            key
            for key, case in self._cases.items()
            if case.change == "regressed" and key not in self._named and _crash(case) in crashes
        }
        self._named |= same
        return len(same)

    def _of_suites(self) -> Iterator[Cause]:
        reasons = self._reasons(of_cases=False)
        if not reasons:
            return
        standing = {_subject(finding) for finding in self._findings(self._named)}
        missed: dict[tuple[object, ...], Finding] = {}
        culprits: dict[_Key, CaseReport] = {}
        others = []
        for finding in _matched(reasons, self._findings(())):
            if finding.about and _subject(finding) not in standing:
                continue
            if cases := self._culprits(finding):
                culprits |= {(case.suite, case.id): case for case in cases}
                # A minimum and a `max_drop` on one figure tell the same story.
                _, metric, _, group = finding.about
                missed.setdefault((finding.reason.suite, metric, group), finding)
            else:
                others.append(_with_records(self._words.of_suite(finding), [finding.reason]))
        if missed:
            self._named |= culprits.keys()
            cause = self._words.of_thresholds(list(missed.values()), list(culprits.values()))
            suites = {finding.reason.suite for finding in missed.values()}
            own = [r for r in reasons if r.suite in suites and r.code == "threshold_breached"]
            # Accepting a drop is of no use while the same cases miss a minimum.
            yield _with_records(cause, own)._replace(acceptable=all(r.item for r in own))
        yield from others

    def _findings(self, fixed: Collection[_Key]) -> Iterator[Finding]:
        """What the suites' rules would find if the `fixed` cases passed."""
        repaired = {key: _as_if_passed(self._cases[key]) for key in fixed}
        return findings_on_suites(self._report, list((self._cases | repaired).values()))

    def _culprits(self, finding: Finding) -> list[CaseReport]:
        """The cases that newly fail, of those that a missed threshold counts."""
        if finding.reason.code != "threshold_breached" or not finding.about:
            return []
        _, metric, _, group = finding.about
        threshold = finding.reason.threshold
        of_classes = threshold is not None and threshold.of_classes
        if not (of_classes or parse_name(metric).judges_cases or metric in _OF_SKILLS):
            return []
        (suite,) = (suite for suite in self._report.suites if suite.name == finding.reason.suite)
        failing = [
            case
            for key, case in self._cases.items()
            if case.suite == suite.name and key not in self._named and _newly_fails(case)
        ]
        if metric in _OF_SKILLS:
            failing = [case for case in failing if _OF_SKILLS[metric](case)]
        if threshold and threshold.per == "label":
            return [case for case in failing if classes.bears_on(group, case)]
        if of_classes and (label := metric.partition(".")[2]):
            failing = [case for case in failing if classes.bears_on(label, case)]
        ways = {each.per for each in suite.policy.thresholds if each.metric == metric}
        counted = {case.id for per in ways for case in split(failing, per).get(group, ())}
        return [case for case in failing if case.id in counted]

    def _of_edits(self) -> Iterator[Cause]:
        edits = {edit.digest: edit for edit in self._report.edits}
        for reason in self._report.reasons:
            if reason.code == "suite_weakened":
                edit = edits.get(reason.item.digest) if reason.item else None
                yield _with_records(self._words.of_edit(reason, edit), [reason])


def following_from(
    report: Report, cases: Sequence[CaseReport], keys: Collection[_Key], reasons: Sequence[Reason]
) -> list[Reason]:
    """The reasons about whole suites that would be gone if these cases passed."""
    repaired = [_as_if_passed(case) if (case.suite, case.id) in keys else case for case in cases]
    standing = {_subject(finding) for finding in findings_on_suites(report, repaired)}
    own = [reason for reason in reasons if not reason.case and reason.code != "suite_weakened"]
    found = zip(own, _matched(own, findings_on_suites(report, cases)), strict=True)
    return [reason for reason, each in found if each.about and _subject(each) not in standing]


def _with_records(cause: Cause, reasons: Sequence[Reason]) -> Cause:
    lapses = tuple(dict.fromkeys(reason.lapsed for reason in reasons if reason.lapsed))
    acceptable = any(reason.item for reason in reasons)
    return cause._replace(lapses=lapses, acceptable=acceptable, code=reasons[0].code)


def _merged(causes: Sequence[Cause]) -> list[Cause]:
    """Causes with one statement, such as several edits to a suite, become one."""
    alike: defaultdict[Message | int, list[Cause]] = defaultdict(list)
    for index, cause in enumerate(causes):
        # One that counts its cases would be untrue of two lists together.
        alike[index if "n" in cause.statement.arguments else cause.statement].append(cause)
    return [
        group[0]._replace(
            details=tuple(dict.fromkeys(d for each in group for d in each.details)),
            lapses=tuple(dict.fromkeys(lapse for each in group for lapse in each.lapses)),
            acceptable=any(each.acceptable for each in group),
        )
        for group in alike.values()
    ]


def _matched(reasons: Sequence[Reason], findings: Iterable[Finding]) -> Iterator[Finding]:
    """The finding behind each stored reason. Those from one place come in the order of the rules.
    A reason that cannot be traced to one is about nothing, so it is always shown."""
    found: defaultdict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        found[_origin(finding.reason)].append(finding)
    stored = Counter(map(_origin, reasons))
    traced = {origin: iter(own) for origin, own in found.items() if len(own) == stored[origin]}
    for reason in reasons:
        own = traced.get(_origin(reason))
        finding = next(own) if own else Finding(reason, ())
        yield finding._replace(reason=replace(finding.reason, lapsed=reason.lapsed))


def _origin(reason: Reason) -> tuple[object, ...]:
    return (reason.code, reason.suite, reason.file, reason.line, reason.item and reason.item.digest)


def _subject(finding: Finding) -> tuple[object, ...]:
    return (finding.reason.suite, finding.about)


def _crash(case: CaseReport) -> tuple[str, Message] | None:
    said = next((check.message for check in case.result.unmet if not check.predicate), None)
    return (case.suite, said) if case.result.crashed and said else None


def _newly_fails(case: CaseReport) -> bool:
    is_new = case.edit == "added" or case.known_baseline is None
    return case.change == "regressed" or (
        is_new and case.result.status == "fail" and not case.known_miss
    )


def _as_if_passed(case: CaseReport) -> CaseReport:
    """A right answer would take as long and cost as much as the wrong one did."""
    now, before = case.result, case.baseline
    if before is None or before.status != "pass":
        passed = Result(status="pass", score=100, trial_count=1, trial_passes=1)
        passed = _at_its_best(case, passed) if case.skill else passed
        before = replace(passed, ranked=now.ranked, values=now.values, durations=now.durations)
        before = replace(before, classified=classes.answered(now, rightly=True))
    answered = now.status == "fail" and not now.crashed
    result = replace(before, durations=now.durations, values=now.values) if answered else before
    if case.skill:
        result = _at_its_best(case, result)
    return replace(
        case,
        result=result,
        baseline=case.baseline and before,
        baseline_unknown=None,
        confirmation=None,
    )


def _at_its_best(case: CaseReport, passed: Result) -> Result:
    """What was not judged goes the skill's way: the query is a hit, and the control fails."""
    now, control = case.result, case.result.control
    if control and control.status == "error":
        control = Result(status="fail")
    if case.layer == "trigger" and not passed.trigger:
        passed = replace(passed, trigger="quiet" if now.trigger == "misfired" else "hit")
    return replace(passed, control=control, called=now.called and now.status != "error")
