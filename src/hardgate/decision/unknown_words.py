"""Names what is missing where a verdict hangs on it, and notes what a pass could not see."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hardgate.decision.failure_messages import why
from hardgate.decision.findings import ASK_TO_RECORD, KEEP_OUT_OF_REACH, Evidence, Finding
from hardgate.decision.sequential import FALSE_ALARMS
from hardgate.decision.statistics import fewest_falls
from hardgate.decision.unknowns import escapes, is_open, unjudged_gates
from hardgate.messages import Message, Name, sentences, some
from hardgate.model.report import SuiteReport
from hardgate.model.result import CaseReport


def unknown_candidate(
    evidence: Evidence, hanging: Sequence[Finding], reported: Sequence[Finding]
) -> Iterator[Finding]:
    """`hanging` would block if the candidate's unknown results were failures."""
    cases = {case.id: case for case in evidence.cases}
    under_review = {finding.about for finding in reported}
    invalid = sum(map(escapes, evidence.cases))
    for finding in hanging:
        about, case = finding.about, cases.get(finding.reason.case or "")
        if case and about[0] == "gate" and about[2] in unjudged_gates(case):
            message = Message("decision.unknown.gate", gate=Name(about[2]), case=Name(case.id))
            item = evidence.item(message, "unjudged", *about)
            remedy = sentences(message.remedy, ASK_TO_RECORD)
            yield evidence.finding("needs_review", about, message, remedy, item=item, case=case)
        elif case and escapes(case) and ("review", case.id) not in under_review:
            under_review.add(about := ("review", case.id))
            message = sentences(Message("decision.unknown.invalid"), case.result.message)
            yield evidence.finding("needs_review", about, message, KEEP_OUT_OF_REACH, case=case)
        elif invalid and about[0] == "thresholds":
            message = Message("decision.unknown.lifted", metric=Name(about[1]), n=invalid)
            line = finding.reason.line
            yield evidence.finding("needs_review", about, message, KEEP_OUT_OF_REACH, line=line)


def unknown_baseline(
    evidence: Evidence, doubted: Sequence[CaseReport], hanging: Sequence[Finding]
) -> Finding:
    failing = [case for case in doubted if case.result.status == "fail"]
    named = failing or doubted
    cases = some(Name(case.id) for case in named)
    figures = dict.fromkeys(Name(f.about[1]) for f in hanging if f.about[0] == "thresholds")
    message = sentences(
        Message("decision.unknown.hangs", cases=cases),
        Message("decision.unknown.figures", metrics=some(figures)) if figures else None,
        *_causes(evidence.suite, named),
    )
    what = Message("decision.item.unknown_baseline", cases=cases)
    # A fix that is only possible may offset these, so the record covers no further one.
    offset = [case for case in evidence.cases if case.change == "regressed"] if figures else []
    item = evidence.item(what, "unjudged", [case.id for case in (*failing, *offset)])
    # Hardgate 0.1 recorded a baseline that crashed on every case in this form.
    whole = evidence.item(what, "baseline", evidence.suite.version)
    recorded = {each.digest for record in evidence.report.records for each in record.items}
    if whole.digest in recorded and not any(case.known_baseline for case in evidence.cases):
        item = whole
    advice = Message(f"decision.unknown.remedy.{named[0].baseline_unknown}")
    remedy = sentences(advice, ASK_TO_RECORD)
    return evidence.finding("not_comparable", ("unjudged",), message, remedy, item=item)


def lacking(suite: SuiteReport) -> Message | None:
    paths = suite.baseline.lacks if suite.baseline else ()
    return Message("decision.unknown.lacks", paths=some(map(Name, paths))) if paths else None


def blind_spots(evidence: Evidence, *, named: bool) -> Iterator[Message]:
    """`named`: a reason already tells of the unknown baseline."""
    suite, cases = Name(evidence.suite.name), evidence.cases
    if evidence.report.selection.shard:
        return  # `join` says it of all the cases.
    if not named and (doubted := list(filter(is_open, cases))):
        ids = some(Name(case.id) for case in doubted)
        note = Message("decision.unknown.uncounted", suite=suite, cases=ids)
        yield sentences(note, *_causes(evidence.suite, doubted))
    if not evidence.repeatable and (flips := sum(case.change == "flaky" for case in cases)):
        fewest = fewest_falls(FALSE_ALARMS)
        yield Message("decision.noise.together", suite=suite, n=flips, fewest=fewest)
    for case in cases:
        for gate, n in case.confirmation.gate_failures.items() if case.confirmation else ():
            if case.result.gates.get(gate, True):
                names = {"suite": suite, "case": Name(case.id), "gate": Name(gate)}
                yield Message("decision.noise.gate_in_rerun", n=n, **names)


def _causes(suite: SuiteReport, cases: Sequence[CaseReport]) -> Iterator[Message | None]:
    """The commonest cause, as the first of its cases shows it."""
    [(cause, _)] = Counter(case.baseline_unknown for case in cases).most_common(1)
    before = next(case.baseline for case in cases if case.baseline_unknown == cause)
    if before and cause in ("crashed", "unjudged"):
        yield Message(f"decision.unknown.cause.{cause}", failure=why(before))
        yield lacking(suite)
    else:
        yield Message(f"decision.unknown.cause.{cause}")
