"""What a promptfoo test demands: its assertions, and all else that bears on its verdict."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hardgate.formats.eval_logs.project import (
    Project,
    fields_read,
    is_connection,
    words_in,
)
from hardgate.formats.eval_logs.promptfoo_config import ConfigCode, tokens_of
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.scores import Criterion
from hardgate.model.values import Json, as_text, digest, field_at, to_json

SCORING = "assertScoringFunction"
_SCRIPT = lazy_pattern(r"file://(.+?\.\w+)(?::([\w.]+))?")
_PATH_BEFORE_DIGEST = lazy_pattern(r'file://[^"]+(?= \([0-9a-f]{8}\)")')
_CODE_FILE = lazy_pattern(r"\.(?:py|[cm]?[jt]s)$")
_TEMPLATE = lazy_pattern(r"\{[{%].*?[}%]\}", re.DOTALL)
_HOLDS_CODE = lazy_pattern(r"(?:not-)?(?:javascript|python|ruby)|\w*[tT]ransform|postprocess")
_VARS_TRANSFORM = "transformVars"
_NO_BEARING = frozenset(
    {"repeat", "runSerially", "disableDefaultAsserts", "disableVarExpansion", _VARS_TRANSFORM}
)
_OVERRULING = ("guardrails", "max-score", "select-best")
"""These assertions can pass a test that another one fails."""
_PROMPT_PARTS = ("prefix", "suffix")


class Test(Struct, rename="camel"):
    description: Any = None
    vars: dict[str, Any] | None = None
    assertions: list[dict[str, Any]] | None = field(default=None, name="assert")
    threshold: float | None = None
    options: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    provider: Any = None
    provider_output: Any = None


class Tests:
    def __init__(
        self, project: Project, defaults: Json, scored: list[Json], code: ConfigCode | None
    ) -> None:
        """`scored` are the config's tests that have a scoring function, which rows leave out."""
        self._project, self._defaults, self._scored = project, defaults, scored
        self._code = code

    def own_vars(self, test: Test) -> dict[str, Json]:
        """A default, or a var that a transform works out, is most often a part of the prompt."""
        given = (test.vars or {}).items()
        own = {n: value for n, value in given if value != field_at(self._defaults, "vars", n)}
        if isinstance(transform := field_at(test.options, _VARS_TRANSFORM), str):
            script = _SCRIPT.fullmatch(transform)
            file = self._project.find(script[1]) if script else None
            source = file.read_text("utf-8", "replace") if file else transform
            own = {name: value for name, value in own.items() if not _is_made_by(source, name)}
        relative: dict[str, Json] = self._project.relative(own)
        return relative

    def inputs(self, own: dict[str, Json]) -> str:
        """A script that works a var out, such as a retriever, is under test."""
        files = {}
        for name, value in own.items():
            script = _SCRIPT.fullmatch(value) if isinstance(value, str) else None
            if script and not _CODE_FILE.search(script[1]):
                files[name] = (found := self._project.file(script[1])) and found.digest
        return digest(own | {name: content for name, content in files.items() if content})

    def criteria(self, test: Test, own: dict[str, Json]) -> Iterator[Criterion]:
        """`own` are its `own_vars`."""
        scoring, readers = self._scoring_function(test), dict[str, set[str]]()
        # Where scores are averaged, one more assertion can lift a case over the bar.
        is_averaged = test.threshold is not None or scoring is not None
        for assertion in test.assertions or ():
            may_lift = is_averaged or assertion.get("type") in _OVERRULING
            criterion = self.assertion(assertion, read := set[str]())
            readers[criterion.key] = read
            yield replace(criterion, is_check=not may_lift)
        if test.threshold is not None:
            yield Criterion.of("threshold", test.threshold)
        if test.provider is not None:
            # Its code is under test, but another provider could give a canned answer.
            provider = field_at(test.provider, "id") or test.provider
            yield Criterion.of("provider", self._project.relative(provider))
        for name, value in self._settings(test, scoring).items():
            meaning = self._meaning(value, name.removeprefix("options."), read := set[str]())
            yield (criterion := _criterion(name, meaning))
            readers[criterion.key] = read
        if self._code and (self._code.grades_unseen or _has_function(test.assertions)):
            yield Criterion.of("functions in the config", self._code.digest)
        yield from self._data(test, own, readers)

    def assertion(self, assertion: dict[str, Json], read: set[str]) -> Criterion:
        """`metric` only names its score. `read` gets the words by which it may read a field."""
        said = {key: value for key, value in assertion.items() if key not in ("type", "metric")}
        kind = as_text(assertion.get("type", "assert"))
        return _criterion(kind, self._meaning(said, kind, read))

    def _settings(self, test: Test, scoring: Json) -> dict[str, Json]:
        def is_prompt(name: str, value: Json) -> bool:
            return name in _PROMPT_PARTS and value == field_at(self._defaults, "options", name)

        options = (test.options or {}).items()
        found = {SCORING: scoring, "providerOutput": test.provider_output} | {
            f"options.{n}": v for n, v in options if not (n in _NO_BEARING or is_prompt(n, v))
        }
        return {name: value for name, value in found.items() if value is not None}

    def _data(
        self, test: Test, own: dict[str, Json], readers: dict[str, set[str]]
    ) -> Iterator[Criterion]:
        """What grading reads may be the expected answer. `inputs` covers the other vars."""
        others = {
            name: value
            for name, value in (test.vars or {}).items()
            if name not in own or _CODE_FILE.search(as_text(value))
        }
        for holder, fields in (("metadata", test.metadata), ("vars", others)):
            for name, value, keys in fields_read(fields, holder, readers):
                yield replace(_criterion(name, self._meaning(value, holder, set())), readers=keys)

    def _scoring_function(self, test: Test) -> Json:
        assertions = test.assertions or []
        for written in self._scored:
            own = written.get("assert") or []
            is_same = written.get("description") == test.description
            if is_same and assertions[len(assertions) - len(own) :] == own:
                return written[SCORING]
        return field_at(self._defaults, SCORING)

    def _meaning(self, value: Json, key: str, read: set[str]) -> Json:
        """With a digest of each file that it names. `key` says what the value is."""
        if isinstance(value, dict):
            if key == "provider" and isinstance(value.get("id"), str):
                if not value.get("config"):
                    return self._meaning(value["id"], key, read)
                value = {"id": value["id"], "config": value["config"]}
            kind = as_text(value.get("type", key))
            return {
                name: self._meaning(item, kind if name == "value" else name, read)
                for name, item in value.items()
                if not (key == "config" and is_connection(name))
            }
        if isinstance(value, list):
            return [self._meaning(item, key, read) for item in value]
        if not isinstance(value, str):
            return value
        words = words_in(value if _HOLDS_CODE.fullmatch(key) else "")
        if script := _SCRIPT.fullmatch(value):
            usual = {"vars": "get_var", "provider": "call_api"}.get(key, "get_assert")
            function = script[2] or ("get_transform" if "ransform" in key else usual)
            if code := self._project.file(script[1], function):
                value, words = f"{value} ({code.digest})", code.words
        words = words if {"vars", "metadata"} & words else frozenset()
        # Every script has an argument named `context`, which is also a usual name for a var.
        read.update(words - {"context"}, words_in(" ".join(_TEMPLATE.findall(value))))
        return self._project.relative(value)


def _has_function(assertions: Json) -> bool:
    """The log has such an assertion's type, and no value."""
    return isinstance(assertions, list) and any(
        _has_function(field_at(each, "assert"))
        or (field_at(each, "type") in ("javascript", "not-javascript") and "value" not in each)
        for each in assertions
    )


@lru_cache(maxsize=256)
def _is_made_by(source: str, var: str) -> bool:
    """Whether the code names the var, and never reads it as a member or takes it apart."""
    code, name = " ".join(tokens_of(source)), re.escape(var)
    member = rf"""(?:\. {name}\b|[\[(] ["']{name}["'] [\]),])(?! = (?!=))"""
    unpacked = rf"\{{[^{{}}]*\b{name}\b[^{{}}]*\}} (?:= |, \w+ \) |\) (?:= >|\{{))"
    return var in words_in(code) and not re.search(f"{member}|{unpacked}", code)


def _criterion(name: str, value: Json) -> Criterion:
    """A file that only moved is the same file."""
    criterion = Criterion.of(name, value)
    text, moved = _PATH_BEFORE_DIGEST.subn("", to_json(value))
    return replace(criterion, key=digest([name, text])[:12]) if moved else criterion
