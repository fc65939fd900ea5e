"""`hardgate review`: records a person's verdicts, and says how often the rubric judge agrees."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hardgate.clients.files import shown_path
from hardgate.commands.showing import print_lines
from hardgate.decision.figures import show
from hardgate.decision.statistics import Agreement, agreement
from hardgate.grading.turns import transcript
from hardgate.judges.reviews import Review, find_review, save_review
from hardgate.messages import Figure, Keyword, Message, Name, placed, verbatim
from hardgate.model import codec
from hardgate.model.errors import refuse, suggestion
from hardgate.model.result import Attempt, CaseReport, CheckResult, Result
from hardgate.model.values import Json, as_text, clip
from hardgate.store.runs import RUNS_FOLDER, SUMMARY, open_run
from hardgate.suite.workspace import open_workspace

Verdict = Literal["pass", "fail"]
_ANSWERS: dict[str, Verdict] = {"p": "pass", "pass": "pass", "f": "fail", "fail": "fail"}
_EXCERPT = 500


class ReviewItem(Struct, frozen=True, kw_only=True):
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", nargs="?", type=Path, metavar="RUN")
    add("--case", action="append", default=[], metavar="ID")
    add("--suite", metavar="NAME")
    add("--check", metavar="TEXT")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--pass", dest="verdict", action="store_const", const="pass")
    mode("--fail", dest="verdict", action="store_const", const="fail")
    mode("--list", action="store_true")
    mode("-i", "--interactive", action="store_true")
    add("--reason", metavar="TEXT")
    add("--rubrics", action="store_true")


def execute(arguments: argparse.Namespace) -> int:
    verdict, reason = arguments.verdict, arguments.reason
    if verdict and not arguments.case:
        raise refuse("usage", Message("commands.review.needs_case", verdict=Keyword(verdict)))
    if reason is not None and not verdict:
        raise refuse("usage", Message("commands.review.needs_verdict"))
    root = open_workspace(".", ()).root
    folder = arguments.run or _newest_run(root)
    items, recorded = _select(_read_items(folder, root), arguments), []
    if verdict:
        if len(suites := sorted({Name(item.suite) for item in items})) > 1:
            raise refuse("ambiguous_case", Message("commands.review.ambiguous", suites=suites))
        recorded = list(dict.fromkeys(_record(root, item, verdict, reason) for item in items))
        items = _read_items(folder, root)
    elif arguments.interactive or (sys.stdin.isatty() and not (arguments.list or arguments.json)):
        wanted = (i for i in items if i.pending or (arguments.rubrics and i.verdict is None))
        recorded = _interview(root, list({(i.suite, i.digest): i for i in wanted}.values()))
        items = _select(_read_items(folder, root), arguments)
    if arguments.json:
        document = {
            "run": str(folder),
            "recorded": recorded,
            "pending": [_document(item) for item in items if item.pending],
            "agreement": _rubric_agreement(items),
            "disagreements": [_document(item) for item in items if item.disputed],
        }
        print(codec.dump(document).decode())
    else:
        print_lines([*_recorded(recorded), *_pending(items), *_agreement(items)])
    return 0


def _document(item: ReviewItem) -> dict[str, object]:
    return codec.fields_of(item) | {"criterion": item.claim}


def _interview(root: Path, items: Sequence[ReviewItem]) -> list[str]:
    """The judge's own verdict stays hidden, as it would sway the one that it is measured by."""
    recorded = []
    for number, item in enumerate(items, 1):
        heading = f"[{number}/{len(items)}] {item.suite} / {item.case}"
        print_lines(["", heading, *_question(item)], sys.stderr)
        answer = _choice()
        if answer in ("q", "quit"):
            break
        if answer in _ANSWERS:
            reason = _ask(Message("commands.review.ask_reason")) or None
            recorded.append(_record(root, item, _ANSWERS[answer], reason))
    return recorded


def _choice() -> str:
    while True:
        answer = _ask(Message("commands.review.ask_verdict"))
        answer = "quit" if answer is None else answer.lower()
        if answer in (*_ANSWERS, "s", "skip", "q", "quit"):
            return answer


def _ask(prompt: Message) -> str | None:
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    return line.decode("utf-8", "replace").strip() if line else None


def _question(item: ReviewItem) -> Iterator[str | Message]:
    if item.input is not None:
        yield Message("commands.review.input")
        yield from _quoted(as_text(item.input))
    yield Message("commands.review.output")
    yield from _quoted(item.output)
    yield Message("commands.review.criterion", claim=item.claim)


def _quoted(text: str) -> list[str]:
    return [f"  | {line}" for line in text.rstrip().expandtabs().split("\n")]


def _recorded(paths: Sequence[str]) -> Iterator[str | Message]:
    yield from (Message("commands.review.recorded", path=Name(path)) for path in paths)
    if paths:
        yield from (Message("commands.review.commit"), "")


def _pending(items: Sequence[ReviewItem]) -> Iterator[str | Message]:
    if not (pending := [item for item in items if item.pending]):
        yield Message("commands.review.none_pending")
        return
    yield Message("commands.review.pending", n=len(pending))
    for item in pending:
        yield placed(f"  {item.suite} / {item.case}", item.claim)
        yield f"    | {clip(item.output.strip(), 200)}"
    yield Message("commands.review.how_to_record")


def _agreement(items: Sequence[ReviewItem]) -> Iterator[str | Message]:
    if not any(item.judged for item in items):
        return
    yield ""
    found = _rubric_agreement(items)
    if not found.compared:
        yield Message("commands.review.how_to_measure")
        return
    yield Message("commands.review.agrees", agreed=found.agreed, compared=found.compared)
    passes, fails, kappa = found.false_passes, found.false_fails, show(found.kappa, "fraction")
    yield Message("commands.review.errors", passes=passes, fails=fails, kappa=Figure(kappa))
    for item in (item for item in items if item.disputed):
        kind = Message(
            "commands.review.false_pass" if item.judged == "pass" else "commands.review.false_fail"
        )
        yield placed(f"  {kind}  {item.suite} / {item.case}", item.claim)
        if item.judge_reason:
            yield f"    {Message('commands.review.judge_said', why=item.judge_reason)}"
        if item.reason:
            yield f"    {Message('commands.review.person_said', why=item.reason)}"


def _read_items(folder: Path, root: Path) -> list[ReviewItem]:
    """Of one run, with the verdicts that are recorded by now."""
    run = open_run(folder)
    blind = {suite.name for suite in run.report.suites if suite.store == "status"}
    found = (i for case in run.cases() if case.suite not in blind for i in _items(case, root))
    return list({(i.suite, i.digest, i.predicate): i for i in found}.values())


def _select(items: list[ReviewItem], arguments: argparse.Namespace) -> list[ReviewItem]:
    if arguments.suite is not None:
        items = _named(items, "suite", [arguments.suite])
    if arguments.case:
        items = _named(items, "case", arguments.case)
    if (check := arguments.check) is not None:
        known = {item.criterion for item in items}
        items = [item for item in items if check == item.check or check in item.criterion]
        if not items:
            message = Message("commands.review.no_check", text=check)
            raise refuse("unknown_check", message, _hint(check, known))
    return items


def _record(root: Path, item: ReviewItem, verdict: Verdict, reason: str | None) -> str:
    """Gives the file that it wrote."""
    review = Review(
        suite=item.suite,
        case=item.case,
        criterion=item.claim.english,
        verdict=verdict,
        reason=reason,
        output=clip(item.output, _EXCERPT),
        digest=item.digest,
    )
    return shown_path(save_review(root, review), root)


def _rubric_agreement(items: Sequence[ReviewItem]) -> Agreement:
    both = (item for item in items if item.judged and item.verdict)
    return agreement((item.judged == "pass", item.verdict == "pass") for item in both)


def _named(items: list[ReviewItem], field: str, names: Sequence[str]) -> list[ReviewItem]:
    known = {getattr(item, field) for item in items}
    for name in names:
        if name not in known:
            message = Message(f"commands.review.no_{field}", name=Name(name))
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
                input=_input(check, attempt),
                output=_subject(check, attempt),
                digest=check.review,
                judged=_judged(check),
                judge_reason=None if check.predicate == "manual" else check.message,
                verdict=review.verdict if review else None,
                reason=review.reason if review else None,
            )


def _input(check: CheckResult, attempt: Result | Attempt) -> Json:
    """In a conversation, all that was said before the answer."""
    if attempt.output and (said := transcript(attempt.output)):
        before = said[: 2 * check.turn - 1] if check.turn else said
        return "\n".join(f"{each['role']}: {each['content'].strip()}" for each in before)
    given = attempt.input
    return given and (given.stdin or given.request or dict(given.data) or None)


def _judged(check: CheckResult) -> Verdict | None:
    if check.predicate != "manual" and check.status in ("pass", "fail"):
        return "pass" if check.status == "pass" else "fail"
    return None


def _subject(check: CheckResult, attempt: Result | Attempt) -> str:
    """The whole answer where that is what was judged: a check keeps only a cut of it."""
    if attempt.output and (check.at == "output" or check.actual is None):
        return attempt.output.text
    return as_text(check.actual)
