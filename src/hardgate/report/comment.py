"""A pull request's comment and a job's summary: the verdict in one sentence, what to do next, and
everything else folded away."""

from collections.abc import Iterable, Iterator, Sequence

from hardgate.messages import Message, sentences
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.cause_words import Cause, CauseWords
from hardgate.report.causes import Causes
from hardgate.report.comment_frame import Context, folded, footer, inert
from hardgate.report.layout import tally
from hardgate.report.markdown import render_markdown
from hardgate.report.markdown_text import TEXT_CHARACTERS, code, paragraph, paragraphs, place_link
from hardgate.report.ways_forward import accept_offer, update_offer, without_command, written_by

_MOST_CAUSES = 4
_MOST_DETAILS = 6
_MOST_LAPSES = 2
_LET_THROUGH = {"regressed": "comment.markdown.regressed", "flaky": "comment.markdown.flaky"}


class Comment:
    """Finds a run's causes once, however often it is rendered."""

    def __init__(self, report: Report, cases: Sequence[CaseReport], context: Context) -> None:
        self._report, self._cases, self._source_url = report, cases, context.source_url
        words = CauseWords(report, context.baseline)
        causes = Causes(report, cases, words)
        blocked = report.verdict == "block"
        opening = _blocked(causes.listed, context) if blocked else _passed(report, cases)
        ways = [*update_offer(report, cases)]
        if any(cause.acceptable for cause in causes.listed):
            ways += accept_offer(report, context)
        self._lead = [*opening, *ways, *_let_through(report, causes.unnamed, words)]
        self._foot = footer(context, report.label)

    def render(self, most: int, limit: int) -> str:
        """`most` bounds each folded list, and `limit` the bytes of the whole."""
        room = limit - len(paragraphs(*self._lead, folded(""), self._foot).encode())
        details = render_markdown(
            self._report, self._cases, most=most, limit=room, source_url=self._source_url
        )
        return paragraphs(*self._lead, folded(details), self._foot)


def _blocked(causes: Sequence[Cause], context: Context) -> Iterator[Message | str]:
    said = set[Message]()
    for index, cause in enumerate(causes[:_MOST_CAUSES]):
        key = "comment.markdown.also" if index else "comment.markdown.blocked"
        source = place_link(cause.place, context.source_url)
        place = f" <sub>{source}</sub>" if cause.place.file else ""
        yield f"{Message(key, cause=inert(cause.statement))}{place}"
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


def _passed(report: Report, cases: Sequence[CaseReport]) -> Iterator[Message | str]:
    key = "comment.markdown.passed_in_part" if report.partial else "comment.markdown.passed"
    yield Message(key, tally=inert(tally(report, cases)))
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


def _let_through(
    report: Report, cases: Sequence[CaseReport], words: CauseWords
) -> Iterator[Message | str]:
    """What does not block, but should stay in sight."""
    for change, key in _LET_THROUGH.items():
        if changed := [case for case in cases if case.change == change]:
            what = words.failing(changed, Message("common.cases", n=len(changed)))
            yield Message(key, cases=inert(what))
            yield _bullets(words.listed(changed))
    for suite in [suite for suite in report.suites if suite.advisories][:_MOST_CAUSES]:
        yield Message("comment.markdown.advisory", suite=code(clip(suite.name, TEXT_CHARACTERS)))


def _bullets(details: Iterable[Message]) -> str:
    shown = list(details)
    if rest := shown[_MOST_DETAILS:]:
        shown[_MOST_DETAILS:] = [Message("comment.detail.more", n=len(rest))]
    lines = (" ".join(str(detail).split()) for detail in shown)
    return "\n".join(f"- {paragraph(clip(line, TEXT_CHARACTERS))}" for line in lines)
