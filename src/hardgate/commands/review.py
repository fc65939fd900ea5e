"""Record your verdicts on outputs, and see how often the rubric judge agrees with them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from hardgate.clients.files import shown_path
from hardgate.commands.review_work import Item, ReviewQueue, Verdict, rubric_agreement
from hardgate.decision.figures import show
from hardgate.model import codec
from hardgate.model.errors import refuse
from hardgate.model.values import as_text, clip
from hardgate.report.plain import plain

_ANSWERS: dict[str, Verdict] = {"p": "pass", "pass": "pass", "f": "fail", "fail": "fail"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", nargs="?", type=Path, metavar="RUN", help="a run's folder (default: the newest)")
    add("--case", action="append", default=[], metavar="ID", help="only this case; repeatable")
    add("--suite", metavar="NAME", help="only this suite")
    add("--check", metavar="TEXT", help="only the check of this name, or with this in its text")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--pass", dest="verdict", action="store_const", const="pass", help="record a pass")
    mode("--fail", dest="verdict", action="store_const", const="fail", help="record a failure")
    mode("--list", action="store_true", help="ask nothing, even on a terminal")
    mode("-i", "--interactive", action="store_true", help="ask, even off a terminal")
    add("--reason", metavar="TEXT", help="why, kept with the verdict")
    add("--rubrics", action="store_true", help="also ask about what the rubric judge graded")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.verdict and not arguments.case:
        raise refuse("usage", f"--{arguments.verdict} needs a case.", "Add --case ID.")
    if arguments.reason is not None and not arguments.verdict:
        raise refuse("usage", "--reason goes with a verdict.", "Add --pass or --fail.")
    desk = ReviewQueue(arguments.run, Path.cwd())
    selection = (arguments.suite, arguments.case, arguments.check)
    items = desk.select(*selection)
    written = []
    if arguments.verdict:
        written = desk.record_all(items, arguments.verdict, arguments.reason)
    elif arguments.interactive or (sys.stdin.isatty() and not (arguments.list or arguments.json)):
        wanted = (i for i in items if i.pending or (arguments.rubrics and i.verdict is None))
        written = _interview(desk, list({(i.suite, i.digest): i for i in wanted}.values()))
    items = desk.items if arguments.verdict else desk.select(*selection)
    recorded = [shown_path(path, desk.root) for path in written]
    if arguments.json:
        document = {
            "run": str(desk.folder),
            "recorded": recorded,
            "pending": [item for item in items if item.pending],
            "agreement": rubric_agreement(items),
            "disagreements": [item for item in items if item.disputed],
        }
        sys.stdout.buffer.write(codec.dump(document) + b"\n")
    else:
        lines = [*_recorded(recorded), *_pending(items), *_agreement(items)]
        print(*map(plain, lines), sep="\n")
    return 0


def _interview(desk: ReviewQueue, items: Sequence[Item]) -> list[Path]:
    """The judge's own verdict stays hidden, as it would sway the one that it is measured by."""
    written = []
    for number, item in enumerate(items, 1):
        heading = f"[{number}/{len(items)}] {item.suite} / {item.case}"
        given = [] if item.input is None else _quoted("Input", as_text(item.input))
        lines = ["", heading, *given, *_quoted("Output", item.output)]
        print(*map(plain, [*lines, f"Criterion: {item.criterion}"]), sep="\n", file=sys.stderr)
        answer = _choice()
        if answer in ("q", "quit"):
            break
        if answer in _ANSWERS:
            written.append(desk.record(item, _ANSWERS[answer], _ask("Reason (optional): ") or None))
    return written


def _choice() -> str:
    while True:
        answer = _ask("[p]ass, [f]ail, [s]kip or [q]uit? ")
        answer = "quit" if answer is None else answer.lower()
        if answer in (*_ANSWERS, "s", "skip", "q", "quit"):
            return answer


def _ask(prompt: str) -> str | None:
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    return line.decode("utf-8", "replace").strip() if line else None


def _quoted(title: str, text: str) -> list[str]:
    return [f"{title}:", *(f"  | {line}" for line in text.rstrip().expandtabs().split("\n"))]


def _recorded(paths: Sequence[str]) -> list[str]:
    advice = ["Commit .hardgate/reviews, and run again for the verdicts to count.", ""]
    return [*(f"Recorded {path}" for path in paths), *advice] if paths else []


def _pending(items: Sequence[Item]) -> list[str]:
    pending = [item for item in items if item.pending]
    if not pending:
        return ["Nothing is pending."]
    lines = [f"{len(pending)} pending:"]
    for item in pending:
        lines.append(f"  {item.suite} / {item.case}: {item.criterion}")
        lines.append(f"    | {clip(item.output.strip(), 200)}")
    return [*lines, "Record a verdict with: hardgate review --case ID --pass (or --fail)"]


def _agreement(items: Sequence[Item]) -> list[str]:
    if not any(item.judged for item in items):
        return []
    found = rubric_agreement(items)
    if not found.compared:
        return [
            "",
            "To measure the rubric judge, give your own verdicts: hardgate review --rubrics",
        ]
    lines = [
        "",
        f"The rubric judge agrees with {found.agreed} of {found.compared} recorded verdicts.",
        f"False passes: {found.false_passes}. False fails: {found.false_fails}. "
        f"Kappa: {show(found.kappa, 'fraction')}.",
    ]
    for item in items:
        if item.disputed:
            lines.append(f"  false {item.judged}  {item.suite} / {item.case}: {item.criterion}")
            said = (("judge", item.judge_reason), ("recorded", item.reason))
            lines += [f"    {who}: {why}" for who, why in said if why]
    return lines
