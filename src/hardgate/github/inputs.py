"""The action's inputs, checked, and the names that follow from them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hardgate.messages import LANGUAGES, Keyword, Message, current_language
from hardgate.model.errors import Diagnostic, InputError, diagnose, suggestion
from hardgate.model.values import digest

_PREFIX = "HARDGATE_INPUT_"
_SWITCH = ("true", "false")
_CHOICES = {
    "join": _SWITCH,
    "reuse": _SWITCH,
    "all": _SWITCH,
    "comment": _SWITCH,
    "history": _SWITCH,
    "site": (*_SWITCH, "results-only"),
    "site-language": LANGUAGES,
    "pages": ("false", "branch", "artifact"),
    "pages-if-private": _SWITCH,
}
_CODE = "bad_action_input"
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
    all: bool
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
        return run_artifact(self.key)


def run_artifact(key: str) -> str:
    return f"hardgate-run-{key}"


def read_inputs(environment: Mapping[str, str]) -> Inputs:
    if diagnostics := [*language_errors(environment), *_errors(_given(environment))]:
        raise InputError(diagnostics)
    return unchecked_inputs(environment)


def language_errors(environment: Mapping[str, str]) -> Iterator[Diagnostic]:
    """scripts/action-install has chosen the language already, and passed over a wrong one."""
    value = environment.get(f"{_PREFIX}LANGUAGE", "").strip()
    if value.lower() not in ("", *LANGUAGES):
        yield diagnose(_CODE, Message("github.input.bad_language", value=value))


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
        all=given["all"] == "true",
        comment=given["comment"] != "false",
        history=given["history"] == "true",
        site=given["site"],
        # A step cannot tell the default, `en`, from the same value given.
        site_language="zh" if given["site-language"] == "zh" else current_language(),
        pages=given["pages"],
        pages_branch=given["pages-branch"],
        pages_folder=given["pages-folder"],
        pages_if_private=given["pages-if-private"] == "true",
        site_url=given["site-url"],
        retention_days=given["retention-days"] if given["retention-days"].isdecimal() else "",
        key=_key(given, environment),
    )


def _errors(given: Mapping[str, str]) -> Iterator[Diagnostic]:
    def bad_value(name: str) -> Message:
        return Message("github.input.bad_value", name=Keyword(name), value=given[name])

    for name, choices in _CHOICES.items():
        if given[name] not in choices:
            yield diagnose(_CODE, bad_value(name), suggestion(given[name], choices))
    shard = _SHARD.fullmatch(given["shard"])
    if given["shard"] and (shard is None or int(shard[1]) > int(shard[2])):
        yield diagnose(_CODE, Message("github.input.bad_shard", value=given["shard"]))
    if given["shard"] and given["join"] == "true":
        yield diagnose(_CODE, Message("github.input.shard_and_join"))
    for name in ("jobs", "retention-days"):
        if given[name] and not re.fullmatch(r"[1-9][0-9]*", given[name]):
            yield diagnose(_CODE, bad_value(name))
    if any("=" not in line for line in _lines(given["vars"])):
        yield diagnose(_CODE, Message("github.input.bad_vars"))
    if given["pages"] in ("branch", "artifact") and given["site"] == "false":
        yield diagnose(_CODE, Message("github.input.pages_without_site"))
    if given["site-url"] and not given["site-url"].startswith(("https://", "http://")):
        yield diagnose(_CODE, Message("github.input.bad_site_url"))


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
