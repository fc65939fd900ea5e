"""What is said about a run, and in which order. The terminal and Markdown both show this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from hardgate.decision.failure_messages import count
from hardgate.model.changes import Edit
from hardgate.model.errors import Location
from hardgate.model.report import Reason, ReasonCode, Report, Revision
from hardgate.model.result import CaseReport
from hardgate.report.case_lists import case_lists, full_name
from hardgate.report.edited_cases import passed_before_edit
from hardgate.report.sections import Entry, Section, Tone
from hardgate.report.suite_tables import metric_notes, suite_sections

MEANINGS: dict[ReasonCode, str] = {
    "regression_detected": "a hard gate held on the baseline and fails now",
    "hard_gate_failed": "a hard gate fails",
    "threshold_breached": "a threshold is missed",
    "suite_weakened": "the suite asks less than it did",
    "cases_failed": "cases fail, and no threshold allows for that",
    "unexplained_difference": "a result changed, and no record explains it",
    "not_comparable": "there is no fair baseline to compare with",
    "needs_scenarios": "the suite lacks cases that it requires",
    "needs_trials": "cases have no result",
    "needs_review": "results could not be judged",
}


def headline(report: Report, cases: Sequence[CaseReport]) -> str:
    """The run in one line, to follow the verdict."""
    codes = ", ".join(dict.fromkeys(reason.code for reason in report.reasons))
    partial = " This is a partial run." if report.partial else ""
    return f"{codes}{'. ' if codes else ''}{tally(report, cases)}.{partial}"


def tally(report: Report, cases: Sequence[CaseReport]) -> str:
    counts: Counter[str] = Counter()
    for suite in report.suites:
        counts.update(suite.counts)
    judged = counts["pass"] + counts["fail"] + counts["error"]
    parts = [f"{counts['pass']:,} of {count(judged, 'case')} passed"]
    for status, words in (("error", "not judged"), ("invalid", "invalid"), ("skipped", "skipped")):
        if counts[status]:
            parts.append(f"{counts[status]:,} {words}")
    passed_before = passed_before_edit(report)
    as_edited = sum(c.change == "fixed" and (c.suite, c.id) in passed_before for c in cases)
    regressed, fixed = (
        sum(suite.changes.get(change, 0) for suite in report.suites)
        for change in ("regressed", "fixed")
    )
    moved = {"regressed": regressed, "fixed": fixed - as_edited, "changed as expected": as_edited}
    parts += [f"{number:,} {words}" for words, number in moved.items() if number > 0]
    if known := sum(suite.known_misses for suite in report.suites):
        parts.append(f"{known:,} known {'miss' if known == 1 else 'misses'}")
    if report.accepted:
        parts.append(f"{count(len(report.accepted), 'change')} accepted")
    return ", ".join(parts)


class Outline:
    def __init__(self, report: Report, cases: Sequence[CaseReport]) -> None:
        self._report = report
        self._several = len(report.suites) > 1
        self._lists = case_lists(report, cases)

    def sections(self, most: int) -> Iterator[Section]:
        """What matters most comes first. `most` bounds each list."""
        report = self._report
        if report.accepted:
            yield self._reasons("Accepted by a change record", "warning", report.accepted, most)
        for code, meaning in MEANINGS.items():
            if reasons := [reason for reason in report.reasons if reason.code == code]:
                yield self._reasons(f"{code}: {meaning}", "bad", reasons, most)
        yield from (each.section(most, self._several) for each in self._lists if each.kind.leads)
        if advisories := [reason for suite in report.suites for reason in suite.advisories]:
            section = self._reasons("Advisories", "warning", advisories, most)
            yield section._replace(lead="These would block if their suite were not advisory.")
        yield from self._edits(most)
        yield from suite_sections(report.suites, most)
        for each in self._lists:
            if not each.kind.leads:
                yield each.section(most, self._several)
        if report.notes:
            shown = report.notes[: most * 2]
            entries = [Entry(text=note) for note in shown]
            yield Section(title="Notes", entries=entries, omitted=len(report.notes) - len(shown))

    def footer(self) -> list[str]:
        return [*metric_notes(self._report.suites), *_provenance(self._report)]

    def _reasons(self, title: str, tone: Tone, reasons: Sequence[Reason], most: int) -> Section:
        shown = _from_every_suite(reasons, most)
        steps = {reason.next for reason in shown if not reason.record}
        alike = [list(group) for _, group in groupby(shown, key=_all_but_the_message)]
        shared = len(alike) > 1 and len(steps) == 1
        return Section(
            title=f"{title} ({len(reasons):,})",
            tone=tone,
            entries=[self._reason(group, tone, with_next=not shared) for group in alike],
            omitted=len(reasons) - len(shown),
            footnotes=[f"Next: {step}" for step in steps if shared and step],
        )

    def _reason(self, alike: Sequence[Reason], tone: Tone, *, with_next: bool) -> Entry:
        reason, *others = alike
        return Entry(
            name=full_name(reason.suite, reason.case, self._several),
            text=reason.message if tone == "bad" else f"{reason.code}: {reason.message}",
            place=Location(reason.file, reason.line),
            details=(
                *(("Also", other.message) for other in others),
                ("Because", reason.reason),
                ("Request", reason.request),
                ("Record", reason.record),
                ("Next", reason.next if with_next and not reason.record else None),
            ),
            rerun=None if reason.record else reason.rerun,
        )

    def _edits(self, most: int) -> Iterator[Section]:
        report = self._report
        told = {reason.item.digest for reason in (*report.reasons, *report.accepted) if reason.item}
        edits = [edit for edit in report.edits if edit.digest not in told]
        edits.sort(key=lambda edit: not edit.weakening)
        if edits:
            yield Section(
                title=f"Edits to the suite ({len(edits):,})",
                entries=[self._edit(edit) for edit in edits[:most]],
                omitted=len(edits[most:]),
                folded=not any(edit.weakening or edit.kind == "target" for edit in edits),
            )

    def _edit(self, edit: Edit) -> Entry:
        return Entry(
            name=edit.suite if self._several else "",
            text=edit.message,
            place=Location(edit.file, edit.line),
            details=(("Hides", edit.hidden),),
        )


def _all_but_the_message(reason: Reason) -> tuple[object, ...]:
    """One case that loses several gates is one entry."""
    about = (reason.suite, reason.case or reason.message, reason.file, reason.line)
    return (reason.code, *about, reason.next, reason.record)


def _from_every_suite(reasons: Sequence[Reason], most: int) -> list[Reason]:
    """In their order, but one suite's thousand reasons do not crowd out another's only one."""
    seen: Counter[tuple[str | None, bool]] = Counter()
    turns = []
    for index, reason in enumerate(reasons):
        group = (reason.suite, reason.case is None)
        seen[group] += 1
        turns.append((seen[group], index))
    return [reasons[index] for index in sorted(index for _, index in sorted(turns)[:most])]


def _provenance(report: Report) -> Iterator[str]:
    if report.candidate.commit:
        head = report.origin.head_commit
        merge = f", the merge of {head[:10]}" if head and head != report.candidate.commit else ""
        yield f"Candidate: {_revision(report.candidate)}{merge}."
    if report.baseline is None:
        yield "No baseline: only the absolute rules were applied."
    elif report.baseline.problem:
        yield f"The baseline could not be had: {report.baseline.problem}"
    else:
        chosen = f", {report.baseline.chosen_as}" if report.baseline.chosen_as else ""
        yield f"Baseline: {_revision(report.baseline)}{chosen}{_how_obtained(report)}."
    chosen_cases = report.selection
    filters = [f"--case {glob}" for glob in chosen_cases.cases]
    filters += [f"--tag {tag}" for tag in chosen_cases.tags]
    filters += [f"--layer {layer}" for layer in chosen_cases.layers]
    if chosen_cases.shard:
        yield "Shard {} of {}: `hardgate join` gives the verdict.".format(*chosen_cases.shard)
    if filters:
        yield f"Only the cases selected by `{' '.join(filters)}` were run."


def _revision(revision: Revision) -> str:
    commit = revision.commit[:10] if revision.commit else "a run outside git"
    return commit + (" with uncommitted changes" if revision.dirty else "")


def _how_obtained(report: Report) -> str:
    sides = [suite.baseline for suite in report.suites if suite.baseline]
    if report.command == "compare":
        return ""
    if reused := [side for side in sides if side.state == "reused"]:
        results = count(sum(side.reused_cases for side in reused), "stored result")
        runs = ", ".join(sorted({side.reused_run for side in reused if side.reused_run})[:3])
        return f"; reused {results}{f' of run {runs}' if runs else ''}"
    return "; it was run afresh" if any(side.state == "ran" for side in sides) else ""
