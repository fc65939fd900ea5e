"""Tells reviewers the verdict: in the job summary, on the failing lines, and in one comment."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from hardgate.app.action.job import Job, read_mistakes, repository_url, warn
from hardgate.github.annotations import mistake_annotations, run_annotations
from hardgate.github.api import Api, ApiError
from hardgate.github.comment import BODY_BYTES, post_comment
from hardgate.github.event import read_event
from hardgate.github.repository import is_fork
from hardgate.github.runner_files import SUMMARY_BYTES, add_summary
from hardgate.report.markdown import render_markdown, render_mistakes
from hardgate.store.runs import open_run

COMMENT_ENTRIES = 5
_SUMMARY_ENTRIES = 50


class Account(NamedTuple):
    markdown: Callable[[int, int], str]
    """Takes the most entries in a list, and the most bytes in all."""
    annotations: Iterable[str]


def account_of(folder: Path, links: Mapping[str, str], commit: str | None) -> Account:
    """Of a run's folder. Places link to the files of `commit`."""
    if mistakes := read_mistakes(folder):
        return Account(
            lambda most, limit: render_mistakes(mistakes, most=most, links=links),
            mistake_annotations(mistakes),
        )
    run = open_run(folder)
    cases = [case.brief() for case in run.cases()]
    source = f"{repository_url()}/blob/{commit}" if commit else None
    return Account(
        lambda most, limit: render_markdown(
            run.report, cases, most=most, limit=limit, links=links, source_url=source
        ),
        run_annotations(run.report, cases),
    )


def report(job: Job) -> None:
    event = read_event(os.environ)
    assert event, "the first step read it"
    addresses = {
        "See the diff": os.environ.get("HARDGATE_PAGE_URL"),
        "Download the site": os.environ.get("HARDGATE_DOWNLOAD_URL"),
        "Workflow run": event.origin(event.commit).run_url,
    }
    account = account_of(job.run, {k: url for k, url in addresses.items() if url}, event.commit)
    add_summary(os.environ, account.markdown(_SUMMARY_ENTRIES, SUMMARY_BYTES))
    if job.inputs.shard:
        # The job that joins the shards speaks for them.
        return
    for line in account.annotations:
        print(line)
    if job.inputs.comment and event.pull_request:
        body = account.markdown(COMMENT_ENTRIES, BODY_BYTES)
        _comment(event.pull_request, job.inputs.key, int(event.run_id or 0), body)


def _comment(pull_request: int, key: str, run_id: int, body: str) -> None:
    try:
        outcome = post_comment(Api.of_job(os.environ), pull_request, key, run_id, body)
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
        later = outcome == "outdated"
        print("A later run has commented already." if later else f"The comment was {outcome}.")
