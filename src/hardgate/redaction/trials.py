"""Makes a graded trial fit to keep: masked, free of passing paths, and bounded in size."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from hardgate.grading.contexts import with_context
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import Subjects
from hardgate.grading.texts import MISSING, spellings
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult, Input, Result
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text, clip, digest
from hardgate.redaction.masking import MASK, Masker, path_replacer, rewrite
from hardgate.templates.context import PER_RUN

_VALUE_CHARACTERS = 2000
_OVERFLOW_CHARACTERS = 64 * 1024
_CUT_SHORT = ("overflow", "timeout")


class Tidier:
    """For one trial. `paths` maps each path or address of this run to the name that it is
    kept as."""

    def __init__(self, masker: Masker, paths: Mapping[str, str]) -> None:
        self._masker = masker
        self._replace: Callable[[str], str] = path_replacer(paths)
        self._done: dict[str, str] = {}

    def text(self, text: str) -> str:
        if text not in self._done:
            named = self._replace(text)
            self._done[text] = self._masker.text(named) if self._masker.secrets else named
        return self._done[text] if self._done[text] != text else text

    def stored(self, text: str) -> str:
        """For text that is no longer judged."""
        return self._masker.thorough.text(self._replace(text))

    def value(self, value: Json) -> Json:
        return rewrite(value, self.text)

    def keep(self, suite: Suite, graded: Result, shown: Input | None, seen: Observation) -> Result:
        if suite.store == "status":
            return _status_only(graded)
        checks, printed = graded.checks, seen
        if self._masker.secrets and seen.verify and seen.verify.fault in _CUT_SHORT:
            seen = replace(seen, verify=_cut(seen.verify, self._masker))
            checks = tuple(
                replace(c, actual=None, missing=True) if c.at.startswith("verify.") else c
                for c in checks
            )
        if seen.fault in _CUT_SHORT:
            seen = _cut(seen, self._masker)
            checks = tuple(
                c if c.missing or c.at.startswith("$") else replace(c, actual=None, missing=True)
                for c in checks
            )
        result = replace(
            graded, checks=checks, input=shown, output=seen, output_digest=self._digest(suite, seen)
        )
        if self._masker.secrets and self._masker.text(seen.text) != seen.text:
            result = self._without_parsed_secrets(result, seen)
        if self._masker.secrets or self._may_name_a_path(suite, result, seen):
            result = self.value(result)
        if self._masker.thorough is not self._masker:
            result = self._without_parts(result)
        if any(check.actual is not None or check.message for check in checks):
            result = replace(result, checks=self._explained(result, printed))
        if any(map(_is_long, result.checks)) or len(result.message or "") > _VALUE_CHARACTERS:
            result = replace(
                result, checks=tuple(map(_clipped, result.checks)), message=_short(result.message)
            )
        return result

    def _may_name_a_path(self, suite: Suite, result: Result, seen: Observation) -> bool:
        """Much quicker than walking the result, and for a plain case almost always says no."""
        shown = result.input or Input()
        richer = (seen.fault, seen.trace, seen.requests, seen.files, seen.file_texts, seen.verify)
        if any(richer) or seen.artifact or result.message or suite.used_names & PER_RUN:
            return True
        said = (check.message or "" for check in result.checks)
        sent = (*shown.argv, *shown.env.values(), shown.stdin or "", as_text(shown.request))
        text = "\n".join((seen.stdout, seen.stderr, *sent, *said))
        return self._replace(text) != text

    def _without_parsed_secrets(self, result: Result, seen: Observation) -> Result:
        """Once the output is parsed, a pattern that spans a key and its value no longer matches."""
        masked = self._masker.text(seen.text)

        def shows_more(value: Json) -> bool:
            if isinstance(value, dict | list | tuple):
                return any(map(shows_more, value.values() if isinstance(value, dict) else value))
            spelled = as_text(value).removesuffix(".0")
            return not any(spelled in text for text in spellings(masked))

        def withheld(check: CheckResult) -> CheckResult:
            parsed = check.at.startswith("$") or check.predicate in ("has_fields", "schema", "each")
            if (
                check.actual is None
                or not (parsed or seen.structured)
                or not shows_more(check.actual)
            ):
                return check
            return replace(check, actual=MASK, message=None)

        return replace(
            result,
            checks=tuple(map(withheld, result.checks)),
            ranked=tuple(
                replace(r, returned=()) if shows_more(r.returned) else r for r in result.ranked
            ),
            values={n: v for n, v in result.values.items() if self.text(as_text(v)) == as_text(v)},
        )

    def _without_parts(self, result: Result) -> Result:
        """Only in what is shown: the decision reads the digest, the gates and the figures."""
        masker = self._masker.thorough
        mask, seen = masker.everywhere, result.output
        assert seen, "`keep` has just set it"
        if seen.verify and seen.verify.fault in _CUT_SHORT:
            seen = replace(seen, verify=_cut(seen.verify, masker))
        return replace(
            result,
            message=mask(result.message),
            input=mask(result.input),
            output=mask(_cut(seen, masker) if seen.fault in _CUT_SHORT else seen),
            checks=tuple(
                replace(
                    c, expected=mask(c.expected), actual=mask(c.actual), message=mask(c.message)
                )
                for c in result.checks
            ),
            ranked=tuple(replace(each, returned=mask(each.returned)) for each in result.ranked),
        )

    def _explained(self, result: Result, seen: Observation) -> tuple[CheckResult, ...]:
        """Checks quote pieces of the streams. Those are masked, and only then cut to a context."""
        checks = result.checks
        if self._masker.secrets:
            runs = (seen, seen.verify) if seen.verify else (seen,)
            streams = [text for run in runs for text in (run.stdout, run.stderr, run.answer or "")]
            mask = self._masker.thorough.for_pieces_of(
                [*streams, *(seen.file_texts or {}).values()]
            )
            checks = tuple(
                replace(c, actual=mask.everywhere(c.actual), message=mask.everywhere(c.message))
                for c in checks
            )
        return tuple(with_context(check, seen) for check in checks)

    def _digest(self, suite: Suite, seen: Observation) -> str:
        subjects, values = Subjects(seen), []
        for at in suite.policy.diff_on:
            try:
                value = subjects.at(at).value
            except UnjudgedError:
                value = MISSING
            values.append([] if value is MISSING else [self.value(value)])
        return digest([values, seen.fault])


def _cut(seen: Observation, masker: Masker) -> Observation:
    def cut(stream: str) -> str:
        masked = masker.cut_text(stream) if masker.secrets else stream
        return clip(masked, _OVERFLOW_CHARACTERS) if seen.fault == "overflow" else masked

    return replace(seen, stdout=cut(seen.stdout), stderr=cut(seen.stderr))


def _status_only(result: Result) -> Result:
    def bare(check: CheckResult) -> CheckResult:
        return replace(
            check,
            predicate="",
            expected=None,
            actual=None,
            missing=False,
            message=None,
            score=None,
            review=None,
        )

    return replace(
        result,
        message=None,
        checks=tuple(map(bare, result.checks)),
        ranked=tuple(replace(ranked, returned=(), relevant=()) for ranked in result.ranked),
    )


def _is_long(check: CheckResult) -> bool:
    return any(
        _short(value) is not value for value in (check.expected, check.actual, check.message)
    )


def _clipped(check: CheckResult) -> CheckResult:
    # A person reviews the whole of what a `manual` check is about.
    actual = check.actual if check.review else _short(check.actual)
    return replace(
        check, expected=_short(check.expected), actual=actual, message=_short(check.message)
    )


def _short(value: Json) -> Json:
    if not isinstance(value, str | list | dict) or len(text := as_text(value)) <= _VALUE_CHARACTERS:
        return value
    return clip(text, _VALUE_CHARACTERS)
