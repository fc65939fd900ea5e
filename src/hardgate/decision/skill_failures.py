"""Says why a skill's case failed in its author's terms: the query, the statements or the lint."""

from hardgate.decision.changes import fell_further, lost_checks
from hardgate.decision.failure_messages import describe_failure, parts_of, trials_passed, why
from hardgate.grading.grade import RAN
from hardgate.messages import Argument, Keyword, Message, Name, sentences
from hardgate.model.result import CaseReport, CheckResult, Result
from hardgate.model.skills import LINT_RULES
from hardgate.model.values import as_text

WRONG_TRIGGERS = ("missed", "misfired")


def why_case(case: CaseReport) -> Message:
    return skill_failure(case) or why(case.result)


def skill_failure(case: CaseReport, result: Result | None = None) -> Message | None:
    """Of the candidate's result, or of `result`. None where the usual words say it as well."""
    result = result or case.result
    if not case.skill or result.status != "fail" or result.crashed or result.message:
        return None
    # The suite's own checks are in another file, and a trial's crash is no check of the evals.
    unmet = [c for c in result.unmet if c.file == case.file and c.key != RAN]
    own = [check for check in unmet if check.status == "fail"]
    if result.trigger in WRONG_TRIGGERS:
        summary, items = _of_query(case, result), []
    elif case.statements and own:
        summary = Message("skill_report.held", held=case.statements - len(unmet), n=case.statements)
        lost = lost_checks(case) if result is case.result and fell_further(case) else ()
        items = [
            _of_statement(check, is_lost=check.key in lost)
            for check in sorted(own, key=lambda check: check.key not in lost)
            if check.expected is not None
        ]
    elif own and all(check.name in LINT_RULES for check in own):
        summary = Message("skill_report.lint", skill=Name(case.skill))
        items = [problem for check in own for problem in _problems(check)]
    else:
        return None
    items += [describe_failure(check) for check in result.unmet if check not in own]
    if trials := trials_passed(result):
        summary = sentences(summary, Message("skill_report.trials", trials=trials))
    # A page may put the items on lines of their own.
    return Message("skill_report.itemised", summary=summary, items=items) if items else summary


def one_line(text: str) -> str:
    return " ".join(text.split())


def quoted(query: str) -> Message:
    return Message("skill_report.query", query=one_line(query))


def _of_query(case: CaseReport, result: Result) -> Message:
    query = Message("skill_report.query_withheld") if case.query is None else quoted(case.query)
    said: dict[str, Argument] = {"skill": Name(case.skill or ""), "query": query}
    for part in parts_of(tuple(check.message for check in result.unmet if check.message)):
        if isinstance(part, Message) and part.id == "skills.missed_for":
            return Message("skill_report.taken", **said, **part.arguments)
    key = "skill_report.missed" if result.trigger == "missed" else "skill_report.misfired"
    return Message(key, **said)


def _of_statement(check: CheckResult, *, is_lost: bool) -> Message:
    statement = one_line(as_text(check.expected))
    label = Message("skill_report.no_longer_met" if is_lost else "skill_report.not_met")
    if not check.message:
        return Message("skill_report.statement", label=label, statement=statement)
    reason = check.message.map(lambda text: type(text)(one_line(text)))
    return Message(
        "skill_report.statement_because", label=label, statement=statement, reason=reason
    )


def _problems(check: CheckResult) -> list[Message]:
    parts = check.message.arguments.get("parts") if check.message else None
    if not isinstance(parts, tuple):
        return [Message("skill_report.lint_rule", rule=Keyword(check.name))]
    return [part for part in parts if isinstance(part, Message)]
