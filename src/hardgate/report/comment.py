"""A pull request's comment and a job's summary: the verdict in one sentence, what to do next, and
everything else folded away."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hardgate.decision.skill_failures import skill_failure
from hardgate.messages import Message, sentences
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.cause_words import Cause, CauseWords
from hardgate.report.causes import Causes
from hardgate.report.comment_frame import Context, folded, footer, inert
from hardgate.report.layout import tally
from hardgate.report.markdown import render_markdown
from hardgate.report.markdown_text import (
    TEXT_CHARACTERS,
    code,
    link,
    paragraph,
    paragraphs,
    place_link,
    section_block,
)
from hardgate.report.run_account import answered_by, carried_over, spending
from hardgate.report.sections import Section, bounded
from hardgate.report.skill_tables import touched_first
from hardgate.report.suite_tables import overviews
from hardgate.report.ways_forward import accept_offer, update_offer, without_command, written_by

_MOST_CAUSES = 4
_MOST_DETAILS = 6
_MOST_LAPSES = 2
_LIST_BYTES = 4000
"""What is in sight is never cut to the comment's limit, and a judge may write at length."""
_MOST_TABLES, _TABLE_ENTRIES, _TABLE_BYTES = 3, 5, 6000
_OTHER_AGENT = ("carrying.agents_differ", "carrying.carried_agent")
_LET_THROUGH = {"regressed": "comment.markdown.regressed", "flaky": "comment.markdown.flaky"}


class Comment:
    """Finds a run's causes once, however often it is rendered."""

    def __init__(self, report: Report, cases: Sequence[CaseReport], context: Context) -> None:
        self._report, self._cases, self._context = report, cases, context
        words = CauseWords(report, context.baseline)
        causes = Causes(report, cases, words)
        blocked = report.verdict == "block"
        opening = _blocked(causes.listed, context) if blocked else _passed(report, cases)
        ways = [*update_offer(report, cases)]
        if any(cause.acceptable for cause in causes.listed):
            ways += accept_offer(report, context)
        carried = _carried(report) if blocked else ""
        self._lead = [*opening, *ways, carried, *_let_through(report, causes.unnamed, words)]
        self._tables = list(_tables(report, cases))
        self._lead += [*map(section_block, self._tables), *_account(report)]
        self._foot = footer(context, report.label)

    def render(self, most: int, limit: int) -> str:
        """`most` bounds each folded list, and `limit` the bytes of the whole."""
        room = limit - len(paragraphs(*self._lead, folded(""), self._foot).encode())
        details = render_markdown(
            self._report,
            self._cases,
            most=most,
            limit=room,
            source_url=self._context.source_url,
            codes_url=self._context.codes_url,
            shown=self._tables,
        )
        return paragraphs(*self._lead, folded(details), self._foot)


def _blocked(causes: Sequence[Cause], context: Context) -> Iterator[Message | str]:
    said = set[Message]()
    for index, cause in enumerate(causes[:_MOST_CAUSES]):
        key = "comment.markdown.also" if index else "comment.markdown.blocked"
        small = " · ".join(_links(cause, context))
        yield f"{Message(key, cause=inert(cause.statement))}{small and f' <sub>{small}</sub>'}"
        yield _bullets(cause.details)
        for lapse in [each for each in cause.lapses if each not in said][:_MOST_LAPSES]:
            said.add(lapse)
            yield paragraph(clip(" ".join(str(lapse).split()), TEXT_CHARACTERS))
        remedy = without_command((cause.may_lack_secret and context.secrets_advice) or cause.next)
        if remedy not in said:
            said.add(remedy)
            short = cause.rerun and len(cause.rerun) <= TEXT_CHARACTERS
            key = "comment.markdown.next_with_rerun" if short else "comment.markdown.next"
            yield Message(key, remedy=inert(remedy), command=code(cause.rerun or ""))
    if causes[_MOST_CAUSES:]:
        yield Message("comment.markdown.more_causes", n=len(causes) - _MOST_CAUSES)


def _links(cause: Cause, context: Context) -> Iterator[str]:
    if cause.place.file:
        yield place_link(cause.place, context.source_url)
    if context.codes_url:
        yield link(str(Message("explain.why")), f"{context.codes_url}#{cause.code}")


def _passed(report: Report, cases: Sequence[CaseReport]) -> Iterator[Message | str]:
    key = "comment.markdown.passed_in_part" if report.partial else "comment.markdown.passed"
    yield Message(key, tally=inert(tally(report, cases)))
    yield _carried(report)
    if report.accepted:
        yield Message("comment.markdown.accepted")
        yield _bullets(
            sentences(
                Message("comment.detail.accepted", what=each.item.what, reason=each.reason or ""),
                written_by(each),
            )
            for each in report.accepted
            if each.item
        )


def _carried(report: Report) -> str:
    carried = carried_over(report.suites)
    return f"**{inert(carried)}**" if carried else ""


def _let_through(
    report: Report, cases: Sequence[CaseReport], words: CauseWords
) -> Iterator[Message | str]:
    """What does not block, but should stay in sight."""
    for change, key in _LET_THROUGH.items():
        if changed := [case for case in cases if case.change == change]:
            what = words.failing(changed, Message("common.cases", n=len(changed)))
            yield Message(key, cases=inert(what))
            yield _bullets(words.listed(changed))
    failing = [
        c
        for c in touched_first(cases, report)
        if c.change not in _LET_THROUGH and _is_own_failure(c)
    ]
    # Beside a missed threshold, it may well be these that block.
    passing = {s.name for s in report.suites if s.verdict == "pass"}
    if failing:
        is_harmless = all(case.suite in passing for case in failing)
        key = (
            "skill_report.markdown.also_failing" if is_harmless else "skill_report.markdown.failing"
        )
        yield Message(key, n=len(failing))
        yield _bullets(words.listed(failing))
    for suite in [suite for suite in report.suites if suite.advisories][:_MOST_CAUSES]:
        yield Message("comment.markdown.advisory", suite=code(clip(suite.name, TEXT_CHARACTERS)))


def _is_own_failure(case: CaseReport) -> bool:
    """Of a skill that this run tried."""
    return not (case.carried_over or case.known_miss) and skill_failure(case) is not None


def _tables(report: Report, cases: Sequence[CaseReport]) -> Iterator[Section]:
    """The first, as far as they are short. The others are folded away with the details."""
    room = _TABLE_BYTES
    for section in islice(overviews(report, cases, _TABLE_ENTRIES), _MOST_TABLES):
        if (room := room - len(section_block(section).encode())) >= 0:
            yield section


def _account(report: Report) -> Iterator[str]:
    """What the run cost, and which model answered on each side."""
    differing = [note for note in report.notes if note.id in _OTHER_AGENT][:_MOST_LAPSES]
    for lines in ([*spending(report), answered_by(report.suites)], differing):
        if any(lines):
            yield paragraph(bounded(sentences(*lines), TEXT_CHARACTERS))


def _bullets(details: Iterable[Message]) -> str:
    def bullet(detail: Message) -> str:
        return f"- {paragraph(clip(' '.join(str(detail).split()), TEXT_CHARACTERS))}"

    shown = list(details)
    lines = list(map(bullet, shown[:_MOST_DETAILS]))
    while len("".join(lines).encode()) > _LIST_BYTES and len(lines) > 1:
        lines.pop()
    if rest := shown[len(lines) :]:
        lines.append(bullet(Message("comment.detail.more", n=len(rest))))
    return "\n".join(lines)
