"""Tells reviewers the verdict: in the job summary, on the failing lines, and in one comment."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hardgate.action.installer import Installer
from hardgate.action.job import (
    KEY_FILE,
    WorkflowJob,
    comments_of,
    downloaded_runs,
    read_diagnostics,
    warn,
)
from hardgate.baseline.event import read_event
from hardgate.github import repository as github
from hardgate.github.api import Api, ApiError
from hardgate.github.comment import BODY_BYTES, Comments
from hardgate.github.inputs import language_errors, run_artifact
from hardgate.github.own_files import own_file_url
from hardgate.github.runner import SUMMARY_BYTES, add_summary, diagnostic_annotations
from hardgate.messages import Keyword, Message
from hardgate.model.errors import InputError, refuse
from hardgate.model.values import field_at
from hardgate.report.comment_frame import Artifact, Context, render_failure
from hardgate.report.reason_page import page_path

_COMMENT_ENTRIES = 5
_SUMMARY_ENTRIES = 50
_MOST_FORK_COMMENTS = 10
_KEY = re.compile(rb"[A-Za-z0-9-]{1,60}")


class _RunView(NamedTuple):
    markdown: Callable[[int, int], str]
    """Takes the most entries in a list, and the most bytes in all."""
    annotations: Iterable[str]


def report(job: WorkflowJob) -> None:
    event = read_event(os.environ)
    assert event, "the first step read it"
    addresses = {
        Message("action.link.diff"): os.environ.get("HARDGATE_PAGE_URL"),
        Message("action.link.site"): os.environ.get("HARDGATE_DOWNLOAD_URL"),
        Message("action.link.run"): event.origin(event.commit).run_url,
    }
    head = github.event_field(os.environ, "pull_request", "head")
    source, branch = field_at(head, "repo", "full_name"), field_at(head, "ref")
    artifact = Artifact(_repository_url(), event.run_id or "", job.inputs.artifact)
    context = Context(
        commit=event.head_commit or event.commit,
        baseline=None if job.inputs.base else event.base_branch,
        links={str(label): url for label, url in addresses.items() if url},
        source_url=_source_url(event.commit),
        codes_url=own_file_url(os.environ, page_path()),
        secrets_advice=github.missing_secrets_advice(os.environ),
        new_file_url=github.new_file_url(os.environ, source, branch),
        artifact=artifact if event.run_id else None,
    )
    view = _view_of(job.run, context)
    add_summary(os.environ, view.markdown(_SUMMARY_ENTRIES, SUMMARY_BYTES))
    if job.inputs.shard:
        # The job that joins the shards speaks for them.
        return
    for line in view.annotations:
        print(line)
    if comments := comments_of(job, event):
        _comment(comments, job.inputs.key, view.markdown(_COMMENT_ENTRIES, BODY_BYTES))


def _comment(comments: Comments, key: str, body: str) -> None:
    try:
        outcome = comments.post(key, body)
        comments.withdraw_stale()
    except ApiError as error:
        if not error.denied:
            remedy = Message("action.comment.in_summary")
        elif github.is_fork(os.environ):
            remedy = Message("action.comment.read_only")
        else:
            remedy = Message("action.comment.denied")
        warn(Message("action.comment.failed"), error.message, remedy)
    else:
        print(Message(f"action.comment.{outcome}"))


def fork_comment(folder: Path) -> None:
    """Posts a fork's report from a `workflow_run` workflow.

    The fork wrote the artifacts, so they are read as data and rendered afresh. The pull request and
    every link come from GitHub's own event."""
    if diagnostics := list(language_errors(os.environ)):
        raise InputError(diagnostics)
    run = github.event_field(os.environ, "workflow_run")
    if not isinstance(run, dict):
        raise refuse("wrong_event", Message("action.fork.wrong_event"))
    if run.get("event") != "pull_request":
        print(Message("action.fork.no_pull_request"))
        return
    api = Api.of_job(os.environ)
    context = Context(
        commit=run["head_sha"],
        links={str(Message("action.link.run")): f"{_repository_url()}/actions/runs/{run['id']}"},
        source_url=_source_url(run["head_sha"]),
        codes_url=own_file_url(os.environ, page_path()),
        secrets_advice=Message("github.fork_secrets"),
        new_file_url=github.new_file_url(
            os.environ, field_at(run, "head_repository", "full_name"), run.get("head_branch")
        ),
        artifact=Artifact(_repository_url(), str(run["id"]), name=""),
    )
    try:
        pull_requests = github.pull_requests_of(api, run)
        if not pull_requests:
            print(Message("action.fork.moved_on"))
        rendered = _fork_comments(downloaded_runs(folder)[:_MOST_FORK_COMMENTS], context)
        for number in pull_requests:
            comments = Comments(api, number, run["id"], run["head_sha"])
            for key, body in rendered:
                print(Message(f"action.comment.{comments.post(key, body)}"))
            comments.withdraw_stale()
    except ApiError as error:
        warn(Message("action.comment.failed"), error.message)


def _fork_comments(artifacts: list[Path], context: Context) -> list[tuple[str, str]]:
    """A failed install is only a warning, so that the earlier verdicts are still taken back."""
    try:
        if artifacts and (installer := Installer.of_action()):
            installer.install_locked("core")
    except InputError as error:
        warn(Message("action.fork.unreadable"), error.message)
        return []
    return [comment for each in artifacts if (comment := _keyed_comment(each, context))]


def _keyed_comment(artifact: Path, context: Context) -> tuple[str, str] | None:
    key = (artifact / KEY_FILE).read_bytes()
    try:
        if not _KEY.fullmatch(key):
            raise refuse("damaged_run", Message("action.fork.no_key", file=Keyword(KEY_FILE)))
        if context.artifact:
            named = context.artifact._replace(name=run_artifact(key.decode()))
            context = replace(context, artifact=named)
        body = _view_of(artifact, context).markdown(_COMMENT_ENTRIES, BODY_BYTES)
    except InputError as error:
        warn(Message("action.fork.unreadable"), error.message)
        return None
    return key.decode(), f"{body}\n<sub>{Message('action.fork.caution')}</sub>"


def _view_of(folder: Path, context: Context) -> _RunView:
    """Of a run's folder."""
    if diagnostics := read_diagnostics(folder):
        return _RunView(
            lambda most, limit: render_failure(diagnostics, context, most=most),
            diagnostic_annotations(diagnostics),
        )
    # These need the packages, without which there would be no run.
    from hardgate.github.run_annotations import run_annotations
    from hardgate.report.comment import Comment
    from hardgate.report.outages import condensed
    from hardgate.store.runs import open_run

    run = open_run(folder)
    cases = [case.brief() for case in run.cases()]
    annotations = run_annotations(
        run.report, cases, condensed(run.report, cases, run.report.reasons)
    )
    return _RunView(Comment(run.report, cases, context).render, annotations)


def _source_url(commit: str | None) -> str | None:
    return f"{_repository_url()}/blob/{commit}" if commit else None


def _repository_url() -> str:
    return f"{os.environ.get('GITHUB_SERVER_URL')}/{os.environ.get('GITHUB_REPOSITORY')}"
