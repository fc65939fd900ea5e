"""One comment for each job on a pull request, edited in place and kept at the newest commit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from hardgate.github.api import Api, ApiError
from hardgate.messages import Message, Name
from hardgate.model.values import Json, field_at

BODY_BYTES = 60_000
"""GitHub refuses more than 65,536 characters. The rest is room for the marker."""
_MARKER = re.compile(r"<!-- hardgate (\S+) run (\d+) -->(?:\s*<!-- commit (\w+) -->)?")


class _Comment(NamedTuple):
    id: Json
    key: str
    run_id: int
    commit: str | None
    """None in a comment that an earlier version of Hardgate wrote."""


@dataclass(frozen=True)
class Comments:
    """Hardgate's comments on a pull request, for one workflow run. A key tells jobs apart."""

    api: Api
    pull_request: int
    run_id: int
    commit: str
    """The head of the pull request that the run tested."""

    def post(self, key: str, body: str) -> Literal["created", "updated", "outdated"]:
        """A slow or cancelled run never overwrites a later run, nor speaks for a later commit."""
        if not self._is_newest:
            return "outdated"
        earlier = self._find(key)
        if earlier is None:
            self.api.call("POST", self._address, self._document(key, self.run_id, body))
            return "created"
        if earlier.run_id > self.run_id:
            return "outdated"
        self._edit(earlier, self.run_id, body)
        return "updated"

    def withdraw(self, key: str) -> None:
        """Takes back a job's last verdict, which would stay if this run never finished."""
        earlier = self._find(key)
        if earlier and earlier.run_id <= self.run_id and self._is_newest:
            self._edit(earlier, self.run_id, self._no_verdict())

    def withdraw_stale(self) -> None:
        """Takes back every verdict on an earlier commit. Its job may be renamed or gone."""
        for earlier in list(self._ours()):
            stale = earlier.commit not in (None, self.commit) and earlier.run_id < self.run_id
            if stale and self._is_newest:
                # It keeps its run, since its own workflow's newest run may be older than ours.
                self._edit(earlier, earlier.run_id, self._no_verdict())

    @property
    def _address(self) -> str:
        return f"{self.api.repository}/issues/{self.pull_request}/comments"

    @cached_property
    def _is_newest(self) -> bool:
        try:
            pull = self.api.call("GET", f"{self.api.repository}/pulls/{self.pull_request}")
        except ApiError as error:
            if not error.denied:
                raise
            # A token for issues alone cannot ask. The order of the runs still decides.
            return True
        return field_at(pull, "head", "sha") in (None, self.commit)

    def _find(self, key: str) -> _Comment | None:
        return next((posted for posted in self._ours() if posted.key == key), None)

    def _ours(self) -> Iterator[_Comment]:
        for comment in self.api.paginate(self._address):
            marker = _MARKER.match(comment.get("body") or "")
            if marker and _is_ours(self.api, comment.get("user")):
                yield _Comment(comment.get("id"), marker[1], int(marker[2]), marker[3])

    def _edit(self, posted: _Comment, run_id: int, body: str) -> None:
        address = f"{self.api.repository}/issues/comments/{posted.id}"
        self.api.call("PATCH", address, self._document(posted.key, run_id, body))

    def _document(self, key: str, run_id: int, body: str) -> dict[str, str]:
        return {
            "body": f"<!-- hardgate {key} run {run_id} -->\n<!-- commit {self.commit} -->\n{body}"
        }

    def _no_verdict(self) -> str:
        return str(Message("github.no_verdict", commit=Name(self.commit[:10])))


def _is_ours(api: Api, author: Json) -> bool:
    """Anyone can paste the marker, so the author must match too."""
    if not isinstance(author, dict):
        return False
    if author.get("login") == "github-actions[bot]":
        return True
    try:
        return bool(api.call("GET", "/user").get("login") == author.get("login"))
    except ApiError as error:
        if not error.denied:
            raise
        # The token is an app's, which cannot ask for its own name.
        return author.get("type") == "Bot"
