"""`hardgate review`: records a person's verdicts, and says how often the rubric judge agrees."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from hardgate.clients.files import shown_path
from hardgate.commands.review_queue import ReviewItem, ReviewQueue, Verdict, rubric_agreement
from hardgate.commands.showing import print_lines
from hardgate.decision.figures import show
from hardgate.messages import Figure, Keyword, Message, Name
from hardgate.model import codec
from hardgate.model.errors import refuse
from hardgate.model.values import as_text, clip

_ANSWERS: dict[str, Verdict] = {"p": "pass", "pass": "pass", "f": "fail", "fail": "fail"}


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
    if arguments.verdict and not arguments.case:
        raise refuse(
            "usage", Message("commands.review.needs_case", verdict=Keyword(arguments.verdict))
        )
    if arguments.reason is not None and not arguments.verdict:
        raise refuse("usage", Message("commands.review.needs_verdict"))
    queue = ReviewQueue(arguments.run, Path.cwd())
    selection = (arguments.suite, arguments.case, arguments.check)
    items = queue.select(*selection)
    written = []
    if arguments.verdict:
        written = queue.record_all(items, arguments.verdict, arguments.reason)
    elif arguments.interactive or (sys.stdin.isatty() and not (arguments.list or arguments.json)):
        wanted = (i for i in items if i.pending or (arguments.rubrics and i.verdict is None))
        written = _interview(queue, list({(i.suite, i.digest): i for i in wanted}.values()))
    items = queue.items if arguments.verdict else queue.select(*selection)
    recorded = [shown_path(path, queue.root) for path in written]
    if arguments.json:
        document = {
            "run": str(queue.folder),
            "recorded": recorded,
            "pending": [_document(item) for item in items if item.pending],
            "agreement": rubric_agreement(items),
            "disagreements": [_document(item) for item in items if item.disputed],
        }
        sys.stdout.buffer.write(codec.dump(document) + b"\n")
    else:
        print_lines([*_recorded(recorded), *_pending(items), *_agreement(items)])
    return 0


def _document(item: ReviewItem) -> dict[str, object]:
    return codec.fields_of(item) | {"criterion": item.claim}


def _interview(queue: ReviewQueue, items: Sequence[ReviewItem]) -> list[Path]:
    """The judge's own verdict stays hidden, as it would sway the one that it is measured by."""
    written = []
    for number, item in enumerate(items, 1):
        print_lines(
            ["", f"[{number}/{len(items)}] {item.suite} / {item.case}", *_question(item)],
            sys.stderr,
        )
        answer = _choice()
        if answer in ("q", "quit"):
            break
        if answer in _ANSWERS:
            reason = _ask(Message("commands.review.ask_reason")) or None
            written.append(queue.record(item, _ANSWERS[answer], reason))
    return written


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
        yield f"  {item.suite} / {item.case}: {item.claim}"
        yield f"    | {clip(item.output.strip(), 200)}"
    yield Message("commands.review.how_to_record")


def _agreement(items: Sequence[ReviewItem]) -> Iterator[str | Message]:
    if not any(item.judged for item in items):
        return
    yield ""
    found = rubric_agreement(items)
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
        yield f"  {kind}  {item.suite} / {item.case}: {item.claim}"
        if item.judge_reason:
            yield f"    {Message('commands.review.judge_said', why=item.judge_reason)}"
        if item.reason:
            yield f"    {Message('commands.review.person_said', why=item.reason)}"
