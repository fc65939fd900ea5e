"""Tells reviewers the verdict: in the job summary, on the failing lines, and in one comment."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from hardgate.action.job import Job, comments_of, read_diagnostics, repository_url, warn
from hardgate.baseline.event import read_event
from hardgate.github.api import ApiError
from hardgate.github.comment import BODY_BYTES, Comments
from hardgate.github.repository import is_fork, missing_secrets_advice
from hardgate.github.runner import SUMMARY_BYTES, add_summary, diagnostic_annotations
from hardgate.messages import Message
from hardgate.report.comment_frame import Context, render_failure
from hardgate.store.runs import open_run

COMMENT_ENTRIES = 5
_SUMMARY_ENTRIES = 50


class RunView(NamedTuple):
    markdown: Callable[[int, int], str]
    """Takes the most entries in a list, and the most bytes in all."""
    annotations: Iterable[str]


def view_of(folder: Path, context: Context) -> RunView:
    """Of a run's folder."""
    if diagnostics := read_diagnostics(folder):
        return RunView(
            lambda most, limit: render_failure(diagnostics, context, most=most),
            diagnostic_annotations(diagnostics),
        )
    # These need the packages, without which there would be no run.
    from hardgate.github.run_annotations import run_annotations
    from hardgate.report.comment import Comment

    run = open_run(folder)
    cases = [case.brief() for case in run.cases()]
    return RunView(
        Comment(run.report, cases, context).render,
        run_annotations(run.report, cases),
    )


def source_url(commit: str | None) -> str | None:
    return f"{repository_url()}/blob/{commit}" if commit else None


def report(job: Job) -> None:
    event = read_event(os.environ)
    assert event, "the first step read it"
    addresses = {
        Message("action.link.diff"): os.environ.get("HARDGATE_PAGE_URL"),
        Message("action.link.site"): os.environ.get("HARDGATE_DOWNLOAD_URL"),
        Message("action.link.run"): event.origin(event.commit).run_url,
    }
    context = Context(
        commit=event.head_commit or event.commit,
        baseline=None if job.inputs.base else event.base_branch,
        links={str(label): url for label, url in addresses.items() if url},
        source_url=source_url(event.commit),
        secrets_advice=missing_secrets_advice(os.environ),
    )
    view = view_of(job.run, context)
    add_summary(os.environ, view.markdown(_SUMMARY_ENTRIES, SUMMARY_BYTES))
    if job.inputs.shard:
        # The job that joins the shards speaks for them.
        return
    for line in view.annotations:
        print(line)
    if comments := comments_of(job, event):
        _comment(comments, job.inputs.key, view.markdown(COMMENT_ENTRIES, BODY_BYTES))


def _comment(comments: Comments, key: str, body: str) -> None:
    try:
        outcome = comments.post(key, body)
        comments.withdraw_stale()
    except ApiError as error:
        if not error.denied:
            remedy = Message("action.comment.in_summary")
        elif is_fork(os.environ):
            remedy = Message("action.comment.read_only")
        else:
            remedy = Message("action.comment.denied")
        warn(Message("action.comment.failed"), error.message, remedy)
    else:
        print(Message(f"action.comment.{outcome}"))
