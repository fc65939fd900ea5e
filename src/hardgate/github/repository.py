"""What the action needs to know about a repository, its Pages site and its pull requests."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from hardgate.github.api import Api, ApiError
from hardgate.messages import Message
from hardgate.model.values import Json, field_at


def event_field(environment: Mapping[str, str], *keys: str) -> Json:
    """None where the event's payload lacks it."""
    try:
        return field_at(json.loads(Path(environment["GITHUB_EVENT_PATH"]).read_bytes()), *keys)
    except (KeyError, OSError, ValueError):
        return None


def is_fork(environment: Mapping[str, str]) -> bool:
    head = event_field(environment, "pull_request", "head")
    if not isinstance(head, dict) or "repo" not in head:
        return False
    return bool(field_at(head, "repo", "full_name") != environment.get("GITHUB_REPOSITORY"))


def new_file_url(environment: Mapping[str, str], repository: Json, branch: Json) -> str | None:
    """The page that adds a file to a branch. None where an event lacks either, as for a fork that
    was deleted."""
    server = environment.get("GITHUB_SERVER_URL", "").rstrip("/")
    if not (server and isinstance(repository, str) and isinstance(branch, str)):
        return None
    return f"{server}/{quote(f'{repository}/new/{branch}', errors='replace')}"


def missing_secrets_advice(environment: Mapping[str, str]) -> Message | None:
    """What to do about a missing secret, in a run that does not get the repository's own."""
    if is_fork(environment):
        return Message("github.fork_secrets")
    if environment.get("GITHUB_ACTOR") == "dependabot[bot]":
        return Message("github.dependabot_secrets")
    return None


def is_public(environment: Mapping[str, str], api: Api) -> bool:
    """False also where that is unknown: a site that leaks cannot be taken back."""
    private = event_field(environment, "repository", "private")
    if private is None:
        with suppress(ApiError):
            private = api.call("GET", api.repository).get("private")
    return private is False


def pages_address(api: Api, branch: str, folder: str) -> str | None:
    """Where a folder of a branch is served. None where Pages does not serve it."""
    try:
        pages = api.call("GET", f"{api.repository}/pages")
    except ApiError as error:
        if error.status == 404:
            return None
        raise
    served, inside = _as_prefix(field_at(pages, "source", "path") or "/"), _as_prefix(folder)
    from_branch = (
        pages.get("build_type") != "workflow" and field_at(pages, "source", "branch") == branch
    )
    if not (from_branch and inside.startswith(served) and pages.get("html_url")):
        return None
    return f"{pages['html_url'].rstrip('/')}/{quote(inside.removeprefix(served))}"


def pages_lags(api: Api, commit: str | None) -> bool:
    """Whether the last build is known to have failed, or to be of another commit."""
    with suppress(ApiError):
        latest = api.call("GET", f"{api.repository}/pages/builds/latest")
        return latest.get("status") == "errored" or latest.get("commit") not in (None, commit)
    return False


def request_pages_build(api: Api) -> None:
    """A push with the workflow's token may start no build by itself."""
    api.call("POST", f"{api.repository}/pages/builds")


def pull_requests_of(api: Api, workflow_run: Json) -> list[int]:
    """The open ones whose head is still the commit that a run tested.

    The event lists none for a fork, and a number in the fork's artifact could be anyone's.
    """
    source = field_at(workflow_run, "head_repository", "full_name") or ""
    head = quote(f"{source.partition('/')[0]}:{field_at(workflow_run, 'head_branch')}", safe="")
    return [
        pull["number"]
        for pull in api.paginate(f"{api.repository}/pulls?state=open&head={head}")
        if field_at(pull, "head", "sha") == field_at(workflow_run, "head_sha")
        and field_at(pull, "head", "repo", "full_name") == source
    ]


def _as_prefix(folder: str) -> str:
    return "".join(f"{part}/" for part in folder.split("/") if part not in ("", "."))
