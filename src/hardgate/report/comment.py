"""A pull request's comment and a job's summary: the verdict in one sentence, what to do next, and
everything else folded away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hardgate.decision.failure_messages import count
from hardgate.model.errors import Diagnostic
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.cause_words import Cause, CauseWords
from hardgate.report.causes import Causes
from hardgate.report.layout import tally
from hardgate.report.markdown import place_link, render_diagnostics, render_markdown
from hardgate.report.markdown_text import code, link, paragraph, prose

_CHARACTERS = 600
_MOST_CAUSES = 4
_MOST_DETAILS = 6
_FOLD = "<details><summary>Details</summary>\n\n{}\n</details>"


@dataclass(frozen=True, kw_only=True, slots=True)
class Context:
    """What the workflow knows, and the run does not."""

    commit: str | None = None
    """The one that the verdict is about: for a pull request, its head."""
    baseline: str | None = None
    """The name of the branch that was compared with."""
    links: Mapping[str, str] = field(default_factory=dict)
    source_url: str | None = None
    """Where the repository's files can be read."""
    secrets_advice: str | None = None
    """What to do where the run got none of the repository's secrets."""


def render_comment(
    report: Report, cases: Sequence[CaseReport], context: Context, *, most: int, limit: int
) -> str:
    """`most` bounds each folded list, and `limit` the bytes of the whole."""
    words = CauseWords(report, cases, context.baseline or "the baseline")
    causes = Causes(report, cases, words)
    if report.verdict == "block":
        lead = list(_blocked(causes.listed, context))
    else:
        lead = list(_passed(report, cases))
    lead += _let_through(report, causes.unnamed, words)
    foot = _foot(context, report.label)
    room = limit - len(_joined(*lead, _FOLD, foot).encode())
    details = render_markdown(report, cases, most=most, limit=room, source_url=context.source_url)
    return _joined(*lead, _FOLD.format(details), foot)


def render_failure(diagnostics: Sequence[Diagnostic], context: Context, *, most: int) -> str:
    """Where Hardgate could not run."""
    first, *others = diagnostics
    place = f" ({place_link(first.place, context.source_url)})" if first.place.file else ""
    opening = "⚠️ **Hardgate could not run,** so this change has not passed."
    blocks = [
        f"{opening} {_text(first.message)}{place}",
        f"**Next:** {prose(clip(first.remedy, 4 * _CHARACTERS))}",
    ]
    if others:
        blocks.append(f"… and {count(len(others), 'more problem')}.")
        blocks.append(_FOLD.format(render_diagnostics(others, most=most)))
    return _joined(*blocks, _foot(context, None))


def _blocked(causes: Sequence[Cause], context: Context) -> Iterator[str]:
    remedies = set()
    for index, cause in enumerate(causes[:_MOST_CAUSES]):
        opening = "**Also:**" if index else "❌ **Blocked:**"
        source = place_link(cause.place, context.source_url)
        place = f" <sub>{source}</sub>" if cause.place.file else ""
        yield f"{opening} {_text(cause.statement)}.{place}"
        yield _bullets(cause.details)
        remedy = (cause.may_lack_secret and context.secrets_advice) or cause.next
        if remedy not in remedies:
            remedies.add(remedy)
            short = cause.rerun and len(cause.rerun) <= _CHARACTERS
            rerun = f" To see the failure, run {code(cause.rerun or '')}." if short else ""
            yield f"**Next:** {_text(remedy)}{rerun}"
    if causes[_MOST_CAUSES:]:
        yield f"… and {count(len(causes) - _MOST_CAUSES, 'more cause')}."


def _passed(report: Report, cases: Sequence[CaseReport]) -> Iterator[str]:
    part = " This is only part of the run." if report.partial else ""
    yield f"✅ **Passed:** {_text(tally(report, cases))}.{part}"
    if report.accepted:
        yield "**Accepted** by a change record in this change:"
        yield _bullets([f"{r.item.what if r.item else ''} ({r.reason})" for r in report.accepted])


def _let_through(report: Report, cases: Sequence[CaseReport], words: CauseWords) -> Iterator[str]:
    """What does not block, but should stay in sight."""
    endings = {
        "regressed": "which does not block by itself",
        "flaky": "but re-runs put that down to chance",
    }
    for change, ending in endings.items():
        if changed := [case for case in cases if case.change == change]:
            what = words.failing(changed, count(len(changed), "case"))
            yield f"**Worth a look:** {_text(what)}, {ending}."
            yield _bullets(list(words.listed(changed)))
    for suite in [suite for suite in report.suites if suite.advisories][:_MOST_CAUSES]:
        what = f"the suite `{suite.name}` would block if it were not advisory"
        yield f"**Worth a look:** {_text(what)}."


def _bullets(lines: Sequence[str]) -> str:
    shown = [" ".join(line.split()) for line in lines[:_MOST_DETAILS]]
    if lines[_MOST_DETAILS:]:
        shown.append(f"… and {len(lines) - _MOST_DETAILS:,} more.")
    return "\n".join(f"- {paragraph(clip(line, _CHARACTERS))}" for line in shown)


def _foot(context: Context, label: str | None) -> str:
    name = f"Hardgate ({_text(label)})" if label else "Hardgate"
    about = f"{name} on commit {context.commit[:10]}" if context.commit else name
    return " · ".join([about, *(link(prose(text), url) for text, url in context.links.items())])


def _text(text: str) -> str:
    return prose(clip(text, _CHARACTERS))


def _joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
