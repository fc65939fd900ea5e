"""One comment for each job on a pull request, edited in place."""

import re
from typing import Literal

from hardgate.github.api import Api, ApiError
from hardgate.model.values import Json

BODY_BYTES = 60_000
"""GitHub refuses more than 65,536 characters. The rest is room for the marker."""
_MARKER = re.compile(r"<!-- hardgate (?P<key>\S+) run (?P<run>\d+) -->")


def post_comment(
    api: Api, pull_request: int, key: str, run_id: int, body: str
) -> Literal["created", "updated", "outdated"]:
    """`key` tells jobs apart. A slow run never overwrites what a later one wrote."""
    comments = f"{api.repository}/issues/{pull_request}/comments"
    document = {"body": f"<!-- hardgate {key} run {run_id} -->\n{body}"}
    for comment in api.each(comments):
        marker = _MARKER.match(comment.get("body") or "")
        if marker is None or marker["key"] != key or not _is_ours(api, comment.get("user")):
            continue
        if int(marker["run"]) > run_id:
            return "outdated"
        api.call("PATCH", f"{api.repository}/issues/comments/{comment.get('id')}", document)
        return "updated"
    api.call("POST", comments, document)
    return "created"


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
