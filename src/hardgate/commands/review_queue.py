"""The outputs of a run that a person can judge, and the verdicts on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hardgate.decision.statistics import Agreement, agreement
from hardgate.judges.reviews import Review, find_review, save_review
from hardgate.messages import Keyword, Message, Name, verbatim
from hardgate.model.errors import refuse, suggestion
from hardgate.model.result import Attempt, CaseReport, CheckResult, Result
from hardgate.model.values import Json, as_text, clip
from hardgate.store.git import find_repository
from hardgate.store.runs import RUNS_FOLDER, SUMMARY, open_run

Verdict = Literal["pass", "fail"]
_EXCERPT = 500


@dataclass(frozen=True, kw_only=True, slots=True)
class ReviewItem:
    """One criterion, and one output to hold against it."""

    suite: str
    case: str
    check: str
    predicate: str
    criterion: str
    input: Json
    output: str
    digest: str
    judged: Verdict | None
    """By the rubric judge."""
    judge_reason: Message | None
    verdict: Verdict | None
    """As recorded."""
    reason: str | None

    @property
    def claim(self) -> Message:
        """What a pass says of the output."""
        if self.predicate == "not_rubric":
            return Message("commands.review.negated", criterion=self.criterion)
        return verbatim(self.criterion)

    @property
    def pending(self) -> bool:
        return self.predicate == "manual" and self.verdict is None

    @property
    def disputed(self) -> bool:
        return bool(self.judged and self.verdict) and self.judged != self.verdict


class ReviewQueue:
    """The items of one run, kept up to date as verdicts are recorded."""

    def __init__(self, run: Path | None, folder: Path) -> None:
        repository = find_repository(folder)
        self.root = root = repository.root if repository else folder
        self.folder = run or _newest_run(root)
        stored = open_run(self.folder)
        blind = {suite.name for suite in stored.report.suites if suite.store == "status"}
        found = (i for c in stored.cases() if c.suite not in blind for i in _items(c, root))
        self.items = list({(i.suite, i.digest, i.predicate): i for i in found}.values())

    def select(
        self, suite: str | None, cases: Sequence[str], check: str | None
    ) -> list[ReviewItem]:
        items = self.items
        if suite is not None:
            items = _named(items, "suite", [suite])
        if cases:
            items = _named(items, "case", cases)
        if check is not None:
            known = {item.criterion for item in items}
            items = [item for item in items if check == item.check or check in item.criterion]
            if not items:
                message = Message("commands.review.no_check", text=check)
                raise refuse("unknown_check", message, _hint(check, known))
        return items

    def record_all(
        self, items: Sequence[ReviewItem], verdict: Verdict, reason: str | None
    ) -> list[Path]:
        suites = sorted({Name(item.suite) for item in items})
        if len(suites) > 1:
            raise refuse("ambiguous_case", Message("commands.review.ambiguous", suites=suites))
        return list(dict.fromkeys(self.record(item, verdict, reason) for item in items))

    def record(self, item: ReviewItem, verdict: Verdict, reason: str | None) -> Path:
        review = Review(
            suite=item.suite,
            case=item.case,
            criterion=item.claim.english,
            verdict=verdict,
            reason=reason,
            output=clip(item.output, _EXCERPT),
            digest=item.digest,
        )
        path = save_review(self.root, review)
        for index, other in enumerate(self.items):
            if (other.suite, other.digest) == (item.suite, item.digest):
                self.items[index] = replace(other, verdict=verdict, reason=reason)
        return path


def rubric_agreement(items: Sequence[ReviewItem]) -> Agreement:
    both = (item for item in items if item.judged and item.verdict)
    return agreement((item.judged == "pass", item.verdict == "pass") for item in both)


def _named(items: list[ReviewItem], field: str, names: Sequence[str]) -> list[ReviewItem]:
    known = {getattr(item, field) for item in items}
    for name in names:
        if name not in known:
            message = Message(
                "commands.review.no_suite" if field == "suite" else "commands.review.no_case",
                name=Name(name),
            )
            raise refuse(f"unknown_{field}", message, _hint(name, known))
    return [item for item in items if getattr(item, field) in names]


def _hint(name: str, known: set[str]) -> Message:
    return suggestion(name, known) if known else Message("commands.review.add_check")


def _newest_run(root: Path) -> Path:
    summaries = (root / RUNS_FOLDER).glob(f"*/{SUMMARY}")
    newest = max(summaries, key=lambda path: (path.stat().st_mtime_ns, path), default=None)
    if newest is None:
        raise refuse("no_run", Message("commands.review.no_run", folder=Keyword(RUNS_FOLDER)))
    return newest.parent


def _items(case: CaseReport, root: Path) -> Iterator[ReviewItem]:
    attempts: Sequence[Result | Attempt] = case.result.trials or [case.result]
    for attempt in (*attempts, *case.result.repairs):
        given = attempt.input
        for check in attempt.checks:
            if check.review is None:
                continue
            review = find_review(root, case.suite, check.review)
            yield ReviewItem(
                suite=case.suite,
                case=case.id,
                check=check.name,
                predicate=check.predicate,
                criterion=as_text(check.expected),
                input=given and (given.stdin or given.request or dict(given.data) or None),
                output=_subject(check, attempt),
                digest=check.review,
                judged=_judged(check),
                judge_reason=None if check.predicate == "manual" else check.message,
                verdict=review.verdict if review else None,
                reason=review.reason if review else None,
            )


def _judged(check: CheckResult) -> Verdict | None:
    if check.predicate != "manual" and check.status in ("pass", "fail"):
        return "pass" if check.status == "pass" else "fail"
    return None


def _subject(check: CheckResult, attempt: Result | Attempt) -> str:
    """The whole answer where that is what was judged: a check keeps only a cut of it."""
    if attempt.output and (check.at == "output" or check.actual is None):
        return attempt.output.text
    return as_text(check.actual)
