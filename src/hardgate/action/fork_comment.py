"""Posts a fork's report from a `workflow_run` workflow.

The fork wrote the artifacts, so they are read as data and rendered afresh. The pull request and
every link come from GitHub's own event.
"""

import os
import re
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.action.job import KEY_FILE, downloaded_runs, repository_url, warn
from hardgate.action.report import COMMENT_ENTRIES, source_url, view_of
from hardgate.github.api import Api, ApiError
from hardgate.github.comment import BODY_BYTES, Comments
from hardgate.github.inputs import language_errors
from hardgate.github.repository import event_field, pull_requests_of
from hardgate.messages import Keyword, Message
from hardgate.model.errors import InputError, refuse
from hardgate.report.comment_frame import Context

_MOST_COMMENTS = 10
_KEY = re.compile(rb"[A-Za-z0-9-]{1,60}")


def fork_comment(folder: Path) -> None:
    if diagnostics := list(language_errors(os.environ)):
        raise InputError(diagnostics)
    run = event_field(os.environ, "workflow_run")
    if not isinstance(run, dict):
        raise refuse("wrong_event", Message("action.fork.wrong_event"))
    if run.get("event") != "pull_request":
        print(Message("action.fork.no_pull_request"))
        return
    api = Api.of_job(os.environ)
    context = Context(
        commit=run["head_sha"],
        links={str(Message("action.link.run")): f"{repository_url()}/actions/runs/{run['id']}"},
        source_url=source_url(run["head_sha"]),
        secrets_advice=Message("github.fork_secrets"),
    )
    try:
        pull_requests = pull_requests_of(api, run)
        if not pull_requests:
            print(Message("action.fork.moved_on"))
        rendered = _comments_of(downloaded_runs(folder)[:_MOST_COMMENTS], context)
        for number in pull_requests:
            comments = Comments(api, number, run["id"], run["head_sha"])
            for key, body in rendered:
                print(Message(f"action.comment.{comments.post(key, body)}"))
            comments.withdraw_stale()
    except ApiError as error:
        warn(Message("action.comment.failed"), error.message)


def _comments_of(artifacts: list[Path], context: Context) -> list[tuple[str, str]]:
    """A failed install is only a warning, so that the earlier verdicts are still taken back."""
    try:
        if artifacts and (installer := Installer.of_action()):
            installer.install_locked("core")
    except InputError as error:
        warn(Message("action.fork.unreadable"), error.message)
        return []
    return [comment for each in artifacts if (comment := _comment_of(each, context))]


def _comment_of(artifact: Path, context: Context) -> tuple[str, str] | None:
    key = (artifact / KEY_FILE).read_bytes()
    try:
        if not _KEY.fullmatch(key):
            raise refuse("damaged_run", Message("action.fork.no_key", file=Keyword(KEY_FILE)))
        body = view_of(artifact, context).markdown(COMMENT_ENTRIES, BODY_BYTES)
    except InputError as error:
        warn(Message("action.fork.unreadable"), error.message)
        return None
    return key.decode(), f"{body}\n<sub>{Message('action.fork.caution')}</sub>"
