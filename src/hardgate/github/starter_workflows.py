"""The workflows that `hardgate init` writes, and where they find the action."""

import json
import re
from importlib.resources import files

from hardgate.messages import Message, Name
from hardgate.model.errors import refuse

UNKNOWN_ACTION = "YOUR_ORG/hardgate@COMMIT"
_MOST_SHARDS = 256
_ACTION = re.compile(r"[\w.-]+/[\w.-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:^|[@/])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)


def action_at(url: str, commit: str) -> str | None:
    """What `uses:` calls a commit of a repository. None where that is not on GitHub."""
    found = _ON_GITHUB.search(url)
    return f"{found[1]}@{commit}" if found and commit else None


def starter_workflows(
    action: str, *, branch: str, shards: int | None, fork_comments: bool
) -> dict[str, str]:
    """Each one's text, by its file name."""
    if not _ACTION.fullmatch(action):
        raise refuse("bad_argument", Message("github.bad_action", action=Name(action)))
    if shards is not None and not 2 <= shards <= _MOST_SHARDS:
        raise refuse("bad_argument", Message("github.bad_shards", n=shards, most=_MOST_SHARDS))
    values = {
        "ACTION": action,
        "FORK_ACTION": action.replace("@", "/fork-comment@"),
        "BRANCH": json.dumps(re.sub(r"[+!]", r"\\\g<0>", branch), ensure_ascii=False),
        "SHARDS": ", ".join(f"{index + 1}/{shards}" for index in range(shards or 0)),
    }
    templates = {"hardgate.yml": "sharded.yml" if shards else "gate.yml"}
    if fork_comments:
        templates["hardgate-fork-comment.yml"] = "fork-comment.yml"
    folder = files("hardgate.github") / "workflows"
    return {
        name: re.sub(r"__(\w+)__", lambda hole: values[hole[1]], (folder / file).read_text("utf-8"))
        for name, file in templates.items()
    }
