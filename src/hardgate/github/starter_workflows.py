"""The workflows that `hardgate init` writes, and where they find the action."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from hardgate.messages import Message, Name
from hardgate.model.errors import refuse

UNKNOWN_ACTION = "YOUR_ORG/hardgate@COMMIT"
_MOST_SHARDS = 256
_ACTION = re.compile(r"[\w.-]+/[\w.-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:^|[@/])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)
_WEEKLY = """\
  # Other runs carry over the results that a change cannot affect. This one runs every case, and so
  # finds what a new model or a new version of the agent has changed.
  schedule:
    - cron: "23 4 * * 1"
"""
_INSTALL = """\
      # Its newest version, as your skills' users have. To hold it still, add @VERSION.
      - name: Install the agent
        run: {command} # zizmor: ignore[adhoc-packages]
"""
_INSTALL_TOOL = """\
      # Its newest version. To hold it still, add it to your project's lock file instead.
      - run: {command} # zizmor: ignore[adhoc-packages]
"""


class AgentStep(NamedTuple):
    """What a job needs to run an agent."""

    package: str
    key: str
    """The name of its secret, and of its variable."""

    @property
    def command(self) -> str:
        return f"npm install --global {self.package}"

    @property
    def variable(self) -> str:
        return secret_variable(self.key)


def secret_variable(name: str) -> str:
    return f"{name}: ${{{{ secrets.{name} }}}}"


def action_at(url: str, commit: str) -> str | None:
    """What `uses:` calls a commit of a repository. None where that is not on GitHub."""
    found = _ON_GITHUB.search(url)
    return f"{found[1]}@{commit}" if found and commit else None


def starter_workflows(
    action: str,
    *,
    branch: str,
    shards: int | None,
    fork_comments: bool,
    agent: AgentStep | None = None,
    installs: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> dict[str, str]:
    """Each one's text, by its file name. `installs` and `keys` are what other eval tools need."""
    if not _ACTION.fullmatch(action):
        raise refuse("bad_argument", Message("github.bad_action", action=Name(action)))
    if shards is not None and not 2 <= shards <= _MOST_SHARDS:
        raise refuse("bad_argument", Message("github.bad_shards", n=shards, most=_MOST_SHARDS))
    values = {
        "ACTION": action,
        "FORK_ACTION": action.replace("@", "/fork-comment@"),
        "BRANCH": json.dumps(re.sub(r"[+!]", r"\\\g<0>", branch), ensure_ascii=False),
        "SHARDS": ", ".join(f"{index + 1}/{shards}" for index in range(shards or 0)),
        "MINUTES": "60" if shards else "30",
        **dict.fromkeys(("SCHEDULE", "INSTALL", "ENV"), ""),
    }
    if agent:
        values |= {
            "MINUTES": "240",
            "SCHEDULE": _WEEKLY,
            "INSTALL": _INSTALL.format(command=agent.command),
        }
    values["INSTALL"] += "".join(_INSTALL_TOOL.format(command=command) for command in installs)
    if secrets := dict.fromkeys([*([agent.key] if agent else []), *keys]):
        values["ENV"] = "        env:\n" + "".join(
            f"{' ' * 10}{secret_variable(k)}\n" for k in secrets
        )
    templates = {"hardgate.yml": "sharded.yml" if shards else "gate.yml"}
    if fork_comments:
        templates["hardgate-fork-comment.yml"] = "fork-comment.yml"
    folder = files("hardgate.github") / "workflows"
    return {
        name: re.sub(
            r"__([A-Z]+(?:_[A-Z]+)*)__",
            lambda hole: values[hole[1]],
            (folder / file).read_text("utf-8"),
        )
        for name, file in templates.items()
    }
