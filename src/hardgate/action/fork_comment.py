"""Posts a fork's report from a `workflow_run` workflow.

The fork wrote the artifacts, so they are read as data and rendered afresh. The pull request and
every link come from GitHub's own event.
"""

import os
import re
from pathlib import Path

from hardgate.action.job import KEY, downloaded_runs, repository_url, warn
from hardgate.action.report import COMMENT_ENTRIES, account_of, source_url
from hardgate.github.api import Api, ApiError
from hardgate.github.comment import BODY_BYTES, Comments
from hardgate.github.repository import FORK_SECRETS, event_field, pull_requests_of
from hardgate.model.errors import InputError, refuse
from hardgate.report.comment import Context

_MOST_COMMENTS = 10
_KEY = re.compile(rb"[A-Za-z0-9-]{1,60}")
_CAUTION = "\n<sub>This report was made by a fork's code. Read the change before trusting it.</sub>"


def fork_comment(folder: Path) -> None:
    run = event_field(os.environ, "workflow_run")
    if not isinstance(run, dict):
        raise refuse(
            "wrong_event",
            "The fork comment needs the event `workflow_run`.",
            "Use the workflow that `hardgate init --fork-comments` writes.",
        )
    if run.get("event") != "pull_request":
        print("That run was not for a pull request.")
        return
    api = Api.of_job(os.environ)
    context = Context(
        commit=run["head_sha"],
        links={"Workflow run": f"{repository_url()}/actions/runs/{run['id']}"},
        source_url=source_url(run["head_sha"]),
        secrets_advice=FORK_SECRETS,
    )
    try:
        pull_requests = pull_requests_of(api, run)
        if not pull_requests:
            print("No open pull request is still at the commit that was tested.")
        rendered = [_comment_of(each, context) for each in downloaded_runs(folder)[:_MOST_COMMENTS]]
        for number in pull_requests:
            comments = Comments(api, number, run["id"], run["head_sha"])
            for key, body in filter(None, rendered):
                print(f"The comment was {comments.post(key, body)}.")
            comments.withdraw_stale()
    except ApiError as error:
        warn("Hardgate could not comment", f"{error}.")


def _comment_of(artifact: Path, context: Context) -> tuple[str, str] | None:
    key = (artifact / KEY).read_bytes()
    try:
        if not _KEY.fullmatch(key):
            raise refuse("damaged_run", f"Its {KEY} holds no key.", "Run it again.")
        body = account_of(artifact, context).markdown(COMMENT_ENTRIES, BODY_BYTES)
    except InputError as error:
        warn("Hardgate could not read the fork's report", str(error))
        return None
    return key.decode(), body + _CAUTION
