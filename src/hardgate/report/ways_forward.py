"""How a blocked change that is intended gets through: a link, or a command that reruns nothing."""

import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from hardgate.decision.records import acceptable_items, unfit_to_accept
from hardgate.messages import Keyword, Message, Name
from hardgate.model.changes import Item
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport
from hardgate.model.values import digest
from hardgate.report.comment_frame import Artifact, Context
from hardgate.report.markdown_text import code, link
from hardgate.report.rewording import reworded
from hardgate.store.record_text import record_form, record_path

_URL_BYTES = 8000
"""GitHub answers 414 from about 8,192."""
_UPDATE = 'hardgate update --reason "..."'
_WITHOUT_COMMAND = {
    "decision.edit.undo": "records.next.undo",
    "decision.edit.fix_or_accept": "records.next.fix_or_accept",
    "decision.ask_to_record": "records.next.intended",
    "decision.inherited": "records.next.inherited",
    "decision.case.gate_unconfirmed.remedy": "records.next.chance",
}


def without_command(remedy: Message) -> Message:
    """For a page that gives the shortest way once, below all its reasons."""

    def reword(part: Message) -> Message:
        return Message(_WITHOUT_COMMAND[part.id]) if part.id in _WITHOUT_COMMAND else part

    return reworded(remedy, reword)


def can_accept_from(report: Report) -> bool:
    return any(reason.item for reason in report.reasons) and not unfit_to_accept(report)


def commands(
    report: Report, cases: Sequence[CaseReport], folder: str
) -> Iterator[tuple[Message, str]]:
    """For a terminal: each command after what it is for."""
    if _only_expected_differs(report, cases):
        yield Message("records.terminal.update"), _UPDATE
    if can_accept_from(report):
        source = shlex.quote(f"./{folder}" if folder.startswith("-") else folder)
        lead = Message("records.terminal.accept", what=_share(report))
        yield lead, f'hardgate accept --from {source} --reason "..."'


def update_offer(report: Report, cases: Sequence[CaseReport]) -> Iterator[Message | str]:
    """For a comment, as Markdown."""
    if _only_expected_differs(report, cases):
        yield Message("records.markdown.update", command=code(_UPDATE))


def accept_offer(report: Report, context: Context) -> Iterator[Message | str]:
    """For a comment, as Markdown."""
    what, is_fit = _share(report), can_accept_from(report)
    if is_fit and context.new_file_url and (url := _record_link(report, context.new_file_url)):
        form = link(str(Message("records.markdown.link_label")), url)
        yield Message("records.markdown.link", what=what, link=form)
    elif is_fit and context.artifact:
        yield Message("records.markdown.download", what=what)
        yield _download_script(context.artifact)
    else:
        yield Message("records.markdown.rerun", what=what)


def written_by(reason: Reason) -> Message | None:
    """Who wrote the record that accepted it, and when, as far as the record says."""
    author, day = Name(reason.author or ""), Name((reason.written_at or "")[:10])
    if author and day:
        return Message("records.written.by_on", author=author, day=day)
    if author:
        return Message("records.written.by", author=author)
    if day:
        return Message("records.written.on", day=day)
    if reason.offered_at:
        return Message("records.written.from_link", day=Name(reason.offered_at[:10]))
    return None


def _share(report: Report) -> Message:
    acceptable, total = sum(bool(reason.item) for reason in report.reasons), len(report.reasons)
    if acceptable == total:
        return Message("records.share.all")
    return Message("records.share.some", n=acceptable, total=total)


def _only_expected_differs(report: Report, cases: Sequence[CaseReport]) -> bool:
    """`update` leaves hard gates, known misses and crashes alone."""
    blocked = {reason.suite for reason in report.reasons if reason.code != "suite_weakened"}
    broken = [case for case in cases if case.change == "regressed" and case.suite in blocked]
    if report.command != "check" or not broken:
        return False
    return all(
        not (case.known_miss or case.result.gates or case.result.crashed)
        and {check.name for check in case.result.unmet} == {"expected"}
        for case in broken
    )


def _record_link(report: Report, new_file_url: str) -> str | None:
    """None where it would be too long."""
    identity = digest([report.id])[:8]
    items = [_without_values(item) for item in acceptable_items(report)]
    query = {
        "filename": record_path(report.started_at, "accepted", identity),
        "value": record_form(identity, items, report.started_at),
    }
    url = f"{new_file_url}?{urlencode(query, safe='/', quote_via=quote)}"
    # A reader who must sign in first carries it in another address, encoded once more.
    return url if len(quote(url, safe="")) <= _URL_BYTES else None


def _without_values(item: Item) -> Item:
    """An address ends up in logs and histories, so it holds names and figures alone."""
    what = item.what.map(lambda text: text if isinstance(text, Name) else Keyword("…"))
    return replace(item, what=what)


def _download_script(artifact: Artifact) -> str:
    source = [artifact.run_id, "--repo", artifact.repository_url, "--name", artifact.name]
    lines = [
        "run=$(mktemp -d)",
        f'gh run download {shlex.join(source)} --dir "$run"',
        'hardgate accept --from "$run" --reason "..."',
    ]
    return "\n".join(["```sh", *lines, "```"])
