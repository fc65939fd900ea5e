"""The event that started a workflow run, which decides its baseline."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.model.revisions import Origin
from hardgate.model.values import Json, field_at
from hardgate.store.remote import is_commit_id


@dataclass(frozen=True, kw_only=True, slots=True)
class Event:
    name: str
    action: str | None
    """What happened to a pull request, such as `edited`."""
    commit: str | None
    """What the workflow runs on: for a pull request, its merge commit."""
    branch: str | None
    """None for a tag or a pull request."""
    default_branch: str | None
    pull_request: int | None
    title: str | None
    head_commit: str | None
    base_branch: str | None
    base_commit: str | None
    """A pull request's or merge group's base, or where a pushed branch was before."""
    retargeted: bool
    """This very event changed the pull request's base branch."""
    former_base_commit: str | None
    forced: bool
    workspace: Path | None
    repository_url: str | None
    run_id: str | None
    run_attempt: int | None

    @property
    def is_pull_request(self) -> bool:
        return self.name.startswith("pull_request")

    @property
    def may_be_retargeted(self) -> bool:
        """GitHub may keep the merge commit of an earlier base branch until the next push."""
        return self.is_pull_request and self.action not in (None, "opened", "synchronize")

    @property
    def on_default_branch(self) -> bool:
        proposed = self.is_pull_request or self.name == "merge_group"
        return not proposed and self.branch is not None and self.branch == self.default_branch

    def origin(self, commit: str | None) -> Origin:
        """Of a run on `commit`: a job may check out another than the event's."""
        home = self.repository_url
        page = f"pull/{self.pull_request}" if self.pull_request else commit and f"commit/{commit}"
        return Origin(
            event=self.name,
            mainline=self.on_default_branch and self.commit in (None, commit),
            pull_request=self.pull_request,
            title=self.title,
            head_commit=self.head_commit,
            request=f"{home}/{page}" if home and page else None,
            run_url=f"{home}/actions/runs/{self.run_id}" if home and self.run_id else None,
            run_id=self.run_id,
            run_attempt=self.run_attempt,
        )

    def refuse_if_unsafe(self) -> None:
        if self.name == "pull_request_target":
            raise refuse("unsafe_event", Message("baseline.unsafe_event"))


def read_event(env: Mapping[str, str]) -> Event | None:
    """None outside GitHub Actions."""
    name = env.get("GITHUB_EVENT_NAME")
    if not name:
        return None
    payload = _payload(env.get("GITHUB_EVENT_PATH"))
    ref = env.get("GITHUB_REF") or _text(payload, "ref") or ""
    branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    default_branch = _text(payload, "repository", "default_branch")
    number = field_at(payload, "pull_request", "number") or field_at(payload, "number")
    server, slug = env.get("GITHUB_SERVER_URL"), env.get("GITHUB_REPOSITORY")
    attempt, workspace = env.get("GITHUB_RUN_ATTEMPT", ""), env.get("GITHUB_WORKSPACE")
    return Event(
        name=name,
        action=_text(payload, "action"),
        commit=_commit(env.get("GITHUB_SHA")),
        branch=branch,
        # A schedule always runs on the default branch, and its payload may not name it.
        default_branch=default_branch or (branch if name == "schedule" else None),
        pull_request=number if type(number) is int and name.startswith("pull_request") else None,
        title=_text(payload, "pull_request", "title") or env.get("GITHUB_HEAD_REF") or None,
        head_commit=_commit(_text(payload, "pull_request", "head", "sha")),
        base_branch=_text(payload, "pull_request", "base", "ref") or env.get("GITHUB_BASE_REF"),
        base_commit=_commit(
            _text(payload, "pull_request", "base", "sha")
            or _text(payload, "merge_group", "base_sha")
            or (_text(payload, "before") if name == "push" else None)
        ),
        former_base_commit=_commit(_text(payload, "changes", "base", "sha", "from")),
        retargeted=field_at(payload, "changes", "base") is not None,
        forced=field_at(payload, "forced") is True,
        workspace=Path(workspace).resolve() if workspace else None,
        repository_url=f"{server.rstrip('/')}/{slug}" if server and slug else None,
        run_id=env.get("GITHUB_RUN_ID") or None,
        run_attempt=int(attempt) if attempt.isdecimal() else None,
    )


def _payload(path: str | None) -> Json:
    if not path:
        return {}
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        message = Message("baseline.bad_event", cause=str(error))
        raise refuse("bad_event", message, place=Location(path)) from None


def _text(payload: Json, *keys: str) -> str | None:
    value = field_at(payload, *keys)
    return value if isinstance(value, str) and value else None


def _commit(text: str | None) -> str | None:
    """All zeros stands for "none", as before the first push of a branch."""
    return text if text and is_commit_id(text) and text.strip("0") else None
