"""Posts a fork's report from a `workflow_run` workflow.

The fork wrote the artifacts, so they are read as data and rendered afresh. The pull request and
every link come from GitHub's own event.
"""

import os
import re
from pathlib import Path

from hardgate.app.action.job import KEY, downloaded_runs, repository_url, warn
from hardgate.app.action.report import COMMENT_ENTRIES, account_of
from hardgate.github.api import Api, ApiError
from hardgate.github.comment import BODY_BYTES, post_comment
from hardgate.github.repository import event_field, pull_requests_of
from hardgate.model.errors import InputError, refuse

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
    links = {"Workflow run": f"{repository_url()}/actions/runs/{run['id']}"}
    try:
        pull_requests = pull_requests_of(api, run)
        if not pull_requests:
            print("No open pull request is still at the commit that was tested.")
        for artifact in downloaded_runs(folder)[:_MOST_COMMENTS]:
            comment = _comment_of(artifact, links, run["head_sha"])
            for number in pull_requests:
                if comment:
                    key, body = comment
                    print(f"The comment was {post_comment(api, number, key, run['id'], body)}.")
    except ApiError as error:
        warn("Hardgate could not comment", f"{error}.")


def _comment_of(artifact: Path, links: dict[str, str], commit: str) -> tuple[str, str] | None:
    key = (artifact / KEY).read_bytes()
    try:
        if not _KEY.fullmatch(key):
            raise refuse("damaged_run", f"Its {KEY} holds no key.", "Run it again.")
        body = account_of(artifact, links, commit).markdown(COMMENT_ENTRIES, BODY_BYTES)
    except InputError as error:
        warn("Hardgate could not read the fork's report", str(error))
        return None
    return key.decode(), body + _CAUTION
