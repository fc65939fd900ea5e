"""Tells reviewers the verdict: in the job summary, on the failing lines, and in one comment."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from hardgate.action.job import Job, comments_of, read_diagnostics, repository_url, warn
from hardgate.github.annotations import mistake_annotations, run_annotations
from hardgate.github.api import ApiError
from hardgate.github.comment import BODY_BYTES, Comments
from hardgate.github.event import read_event
from hardgate.github.repository import is_fork, missing_secrets_advice
from hardgate.github.runner_files import SUMMARY_BYTES, add_summary
from hardgate.report.comment import Context, render_comment, render_failure
from hardgate.store.runs import open_run

COMMENT_ENTRIES = 5
_SUMMARY_ENTRIES = 50


class Account(NamedTuple):
    markdown: Callable[[int, int], str]
    """Takes the most entries in a list, and the most bytes in all."""
    annotations: Iterable[str]


def account_of(folder: Path, context: Context) -> Account:
    """Of a run's folder."""
    if diagnostics := read_diagnostics(folder):
        return Account(
            lambda most, limit: render_failure(diagnostics, context, most=most),
            mistake_annotations(diagnostics),
        )
    run = open_run(folder)
    cases = [case.brief() for case in run.cases()]
    return Account(
        lambda most, limit: render_comment(run.report, cases, context, most=most, limit=limit),
        run_annotations(run.report, cases),
    )


def source_url(commit: str | None) -> str | None:
    return f"{repository_url()}/blob/{commit}" if commit else None


def report(job: Job) -> None:
    event = read_event(os.environ)
    assert event, "the first step read it"
    addresses = {
        "See the diff": os.environ.get("HARDGATE_PAGE_URL"),
        "Download the site": os.environ.get("HARDGATE_DOWNLOAD_URL"),
        "Workflow run": event.origin(event.commit).run_url,
    }
    context = Context(
        commit=event.head_commit or event.commit,
        baseline=None if job.inputs.base else event.base_branch,
        links={label: url for label, url in addresses.items() if url},
        source_url=source_url(event.commit),
        secrets_advice=missing_secrets_advice(os.environ),
    )
    account = account_of(job.run, context)
    add_summary(os.environ, account.markdown(_SUMMARY_ENTRIES, SUMMARY_BYTES))
    if job.inputs.shard:
        # The job that joins the shards speaks for them.
        return
    for line in account.annotations:
        print(line)
    if comments := comments_of(job, event):
        _comment(comments, job.inputs.key, account.markdown(COMMENT_ENTRIES, BODY_BYTES))


def _comment(comments: Comments, key: str, body: str) -> None:
    try:
        outcome = comments.post(key, body)
        comments.withdraw_stale()
    except ApiError as error:
        if not error.denied:
            remedy = "The report is in the job summary."
        elif is_fork(os.environ):
            remedy = (
                "A fork's token is read-only, so the report is in the job summary. "
                "`hardgate init --fork-comments` writes a workflow that posts it."
            )
        else:
            remedy = "Give the job `pull-requests: write`, or set `comment: false`."
        warn("Hardgate could not comment", f"{error}. {remedy}")
    else:
        later = "The comment is left to a later run or commit."
        print(later if outcome == "outdated" else f"The comment was {outcome}.")
