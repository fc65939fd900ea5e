"""The demo's commits, told as departures from the shipped examples."""

import re
from typing import NamedTuple

from hardgate.clients.files import shipped
from hardgate.messages import Message

_SCRIPT = "source-checker/skill/scripts/check_source.py"
_SUITE = "source-checker/source-checker.eval.yml"
_FIRST_FILES = (
    _SCRIPT,
    _SUITE,
    "source-checker/registries/*.json",
    "recommender/recommender.*",
    "recommender/catalog.json",
    "recommender/requests.jsonl",
)
_AGENT_FILES = (
    "codegen/*.py",
    "codegen/*.yml",
    "codegen/docs/*.md",
    "source-checker/agent.py",
    "source-checker/skill.eval.yml",
    "source-checker/skill/**/*.md",
)


class Swap(NamedTuple):
    """The one match of `pattern` in a shipped file, and what stands in its place."""

    file: str
    pattern: str
    text: str


class Contender(NamedTuple):
    """A labelled run of one folder's suites, to set beside others."""

    folder: str
    label: str
    var: str
    passes: bool


class DemoCommit(NamedTuple):
    subject: Message
    shows: Message
    adds: tuple[str, ...] = ()
    before: tuple[Swap, ...] = ()
    """How the examples differ until this commit."""
    after: tuple[Swap, ...] = ()
    """How they differ from this commit on."""
    accept: Message | None = None
    """The reason for its change record."""
    branch: str | None = None
    contenders: tuple[Contender, ...] = ()


STORY = (
    DemoCommit(Message("demo.suites.subject"), Message("demo.suites.shows"), adds=_FIRST_FILES),
    DemoCommit(
        Message("demo.words.subject"),
        Message("demo.words.shows"),
        before=(
            Swap("recommender/catalog.json", '"receipt", ', ""),
            Swap("recommender/catalog.json", ', "杂音"', ""),
            Swap(
                "recommender/recommender.eval.yml",
                "overrides:\n",
                "overrides:\n"
                '  documents-02: {known_miss: No keyword covers "receipts".}\n'
                "  media-03: {known_miss: No keyword covers 杂音.}\n",
            ),
        ),
    ),
    DemoCommit(
        Message("demo.future.subject"),
        Message("demo.future.shows"),
        before=(
            Swap(_SCRIPT, r" +if min\(ages\) < 0:\n.+\n", ""),
            Swap(_SUITE, r"  - id: dated-in-future\n(?:.+\n)+\n", ""),
        ),
    ),
    DemoCommit(
        Message("demo.revoked.subject"),
        Message("demo.revoked.shows"),
        before=(
            Swap(_SCRIPT, "DO_NOT_DOWNLOAD", "ASK_PUBLISHER"),
            Swap(_SUITE, "DO_NOT_DOWNLOAD", "ASK_PUBLISHER"),
        ),
        accept=Message("demo.revoked.reason"),
    ),
    DemoCommit(
        Message("demo.agents.subject"),
        Message("demo.agents.shows"),
        adds=_AGENT_FILES,
        contenders=(
            Contender("codegen", "careful agent", "manner=careful", passes=True),
            Contender("codegen", "hasty agent", "manner=hasty", passes=False),
            Contender("codegen", "borrowing agent", "manner=borrowing", passes=False),
        ),
    ),
    DemoCommit(
        Message("demo.subdomains.subject"),
        Message("demo.subdomains.shows"),
        after=(
            Swap(_SCRIPT, r'host == record\["host"\]', 'f".{host}".endswith("." + record["host"])'),
        ),
        branch="trust-subdomains",
    ),
)
"""Each passes, but for the last."""


def files_at(position: int) -> dict[str, str]:
    """The text of every file once `STORY[position]` is made."""
    examples = shipped("fixtures")
    made, to_come = STORY[: position + 1], STORY[position + 1 :]
    files = {
        path.relative_to(examples).as_posix(): path.read_text("utf-8")
        for step in made
        for pattern in step.adds
        for path in examples.glob(pattern)
    }
    swaps = [swap for step in made for swap in step.after]
    swaps += [swap for step in to_come for swap in step.before]
    for swap in swaps:
        head, tail = re.split(swap.pattern, files[swap.file])
        files[swap.file] = head + swap.text + tail
    return files
