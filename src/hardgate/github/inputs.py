"""The action's inputs, checked, and the names that follow from them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hardgate.model.errors import Diagnostics, suggestion
from hardgate.model.values import digest

_PREFIX = "HARDGATE_INPUT_"
_SWITCH = ("true", "false")
_CHOICES = {
    "join": _SWITCH,
    "reuse": _SWITCH,
    "comment": _SWITCH,
    "history": _SWITCH,
    "site": (*_SWITCH, "results-only"),
    "site-language": ("en", "zh"),
    "pages": ("false", "branch", "artifact"),
    "pages-if-private": _SWITCH,
}
_SHARD = re.compile(r"([1-9]\d*)/([1-9]\d*)")


@dataclass(frozen=True, kw_only=True, slots=True)
class Inputs:
    suites: tuple[str, ...]
    base: str
    working_directory: str
    vars: tuple[str, ...]
    plugins: tuple[str, ...]
    label: str
    jobs: str
    shard: str
    join: bool
    reuse: bool
    comment: bool
    history: bool
    site: str
    site_language: str
    pages: str
    pages_branch: str
    pages_folder: str
    pages_if_private: bool
    site_url: str
    retention_days: str
    key: str
    """Tells this use of the action from the others on a pull request, from one push to the next."""

    @property
    def shard_prefix(self) -> str:
        """What the artifacts of one set of shards are called."""
        return f"hardgate-shard-{digest(self.label)[:8]}-"

    @property
    def artifact(self) -> str:
        if self.shard:
            return self.shard_prefix + self.shard.replace("/", "-of-")
        return f"hardgate-run-{self.key}"


def read_inputs(environment: Mapping[str, str]) -> Inputs:
    _check(_given(environment))
    return unchecked_inputs(environment)


def _given(environment: Mapping[str, str]) -> dict[str, str]:
    """A composite action's inputs are no variables until action.yml maps them to these."""
    given = {
        name.removeprefix(_PREFIX).lower().replace("_", "-"): value.strip()
        for name, value in environment.items()
        if name.startswith(_PREFIX)
    }
    for name in _CHOICES:
        given[name] = given[name].lower()
    return given


def unchecked_inputs(environment: Mapping[str, str]) -> Inputs:
    """Good enough to report a mistake in them, and for nothing else."""
    given = _given(environment)
    return Inputs(
        suites=_lines(given["suites"]),
        base=given["base"],
        working_directory=given["working-directory"] or ".",
        vars=_lines(given["vars"]),
        plugins=tuple(line for line in _lines(given["plugins"]) if not line.startswith("#")),
        label=given["label"],
        jobs=given["jobs"],
        shard=given["shard"],
        join=given["join"] == "true",
        reuse=given["reuse"] == "true",
        comment=given["comment"] != "false",
        history=given["history"] == "true",
        site=given["site"],
        site_language=given["site-language"],
        pages=given["pages"],
        pages_branch=given["pages-branch"],
        pages_folder=given["pages-folder"],
        pages_if_private=given["pages-if-private"] == "true",
        site_url=given["site-url"],
        retention_days=given["retention-days"] if given["retention-days"].isdecimal() else "",
        key=_key(given, environment),
    )


def _check(given: Mapping[str, str]) -> None:
    diagnostics = Diagnostics()

    def add(message: str, remedy: str) -> None:
        diagnostics.add("bad_action_input", message, remedy)

    for name, choices in _CHOICES.items():
        if given[name] not in choices:
            add(f"The input `{name}` cannot be `{given[name]}`.", suggestion(given[name], choices))
    shard = _SHARD.fullmatch(given["shard"])
    if given["shard"] and (shard is None or int(shard[1]) > int(shard[2])):
        add(f"The input `shard` cannot be `{given['shard']}`.", "Write I/N, with I from 1 to N.")
    if given["shard"] and given["join"] == "true":
        add("A job cannot both run a shard and join them.", "Set `join` in a job of its own.")
    for name in ("jobs", "retention-days"):
        if given[name] and not re.fullmatch(r"[1-9][0-9]*", given[name]):
            add(f"The input `{name}` cannot be `{given[name]}`.", "Give a whole number from 1.")
    if any("=" not in line for line in _lines(given["vars"])):
        add("A line of the input `vars` has no `=`.", "Write one NAME=VALUE on each line.")
    if given["pages"] in ("branch", "artifact") and given["site"] == "false":
        add("`pages` publishes the site, but `site` is false.", "Remove one of the two.")
    if given["site-url"] and not given["site-url"].startswith(("https://", "http://")):
        add("The input `site-url` is no web address.", "Begin it with https://.")
    diagnostics.raise_any()


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.split("\n") if line.strip())


def _key(given: Mapping[str, str], environment: Mapping[str, str]) -> str:
    job = environment.get("GITHUB_JOB", "")
    # Values of vars are left out: one such as today's date would start a new comment each day.
    identity = [
        environment.get("GITHUB_WORKFLOW"),
        job,
        environment.get("HARDGATE_MATRIX"),
        *(given[name] for name in ("label", "suites", "working-directory")),
    ]
    readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{job} {given['label']}")[:40].strip("-")
    return f"{readable}-{digest(identity)[:8]}".lstrip("-")
