"""The file that `promptfoo eval --output results.json` writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, field

from hardgate.formats.eval_logs import (
    Sample,
    converted,
    failed_sample,
    incomplete,
    require_version,
    shallow,
)
from hardgate.formats.eval_logs.project import Project
from hardgate.formats.eval_logs.promptfoo_config import SUFFIXES, ConfigCode, config_code
from hardgate.formats.eval_logs.promptfoo_tests import SCORING, Test, Tests
from hardgate.formats.json_stream import members
from hardgate.formats.source import Source, suffix_of
from hardgate.messages import Keyword, Message, Name
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.scores import Definition, Score
from hardgate.model.values import Json, as_text, digest, field_at, is_number

TOOL = "promptfoo"
_VERSIONS = (3,)
_OPENED = ((), ("results",), ("config",))
_ROWS = ("results", "results", "*")
_ERROR = 2
"""The `failureReason` of a row whose provider or grading broke."""
_ROW_NUMBER = lazy_pattern(r"Row #\d+")
"""What promptfoo calls a row of a CSV file. It changes when a row is added above."""


class _Grading(Struct, rename="camel"):
    passed: bool = field(name="pass")
    score: float | None = None
    reason: Any = None
    assertion: dict[str, Any] | None = None
    component_results: "list[_Grading | None] | None" = None
    metadata: dict[str, Any] | None = None


class _Row(Struct, rename="camel"):
    success: bool
    test_case: Test
    test_idx: int
    prompt_idx: int
    prompt: dict[str, Any] | None = None
    response: dict[str, Any] | None = None
    grading_result: _Grading | None = None
    named_scores: dict[str, Any] | None = None
    error: Any = None
    failure_reason: int | None = None
    score: float | None = None
    latency_ms: float | None = None


class _Column(Struct):
    """One prompt, put to one provider."""

    raw: Any
    label: Any
    provider: str


class _Stats(Struct):
    successes: int
    failures: int
    errors: int = 0


def read(source: Source, project: Project) -> Iterator[Sample]:
    if suffix_of(source.path.name) in ("jsonl", "csv", "html", "xml", "yaml", "yml", "txt"):
        raise source.refuse(Message("eval_log.promptfoo.no_json"))
    log, cached = _Log(source, project), 0
    for keys, value, line in members(source, _OPENED):
        if keys == _ROWS:
            row = converted(shallow(value, source, line), _Row, TOOL, source, line)
            if not 0 <= row.prompt_idx < len(log.columns):
                raise source.refuse(Message("eval_log.other_file", tool=Keyword(TOOL)), line=line)
            cached += bool(field_at(row.response, "cached"))
            yield log.sample(row)
    if cached:
        source.doubts[source.place()] = Message("eval_log.promptfoo.cached", n=cached)


class _Log:
    """All but the rows. Some of it follows them, so the file is read twice."""

    def __init__(self, source: Source, project: Project) -> None:
        self._task = source.path.name.partition(".")[0]
        parts, columns, rows = dict[tuple[str, ...], Json](), [], 0
        scored, test_files = list[Json](), list[Json]()
        for keys, value, line in members(source, _OPENED):
            if keys == _ROWS:
                rows += 1
            elif keys == ("results", "prompts", "*"):
                columns.append((value, line))
            elif keys == ("config", "tests", "*"):
                scored += [value] * bool(field_at(value, SCORING))
                test_files += [value] * isinstance(value, str)
            elif keys[-1:] != ("*",):
                parts[keys] = value
        require_version(parts.get(("results", "version")), _VERSIONS, TOOL, source)
        stats = converted(parts.get(("results", "stats")), _Stats, TOOL, source)
        if rows < (counted := stats.successes + stats.failures + stats.errors):
            raise incomplete(rows, counted, source)
        defaults = shallow(parts.get(("config", "defaultTest")), source)
        test_files.append(parts.get(("config", "tests")))
        self._tests = Tests(project, defaults, scored, _code_of(project, test_files))
        found = [converted(project.relative(v), _Column, TOOL, source, n) for v, n in columns]
        prompts = (digest(column.raw)[:12] for column in found)
        self.columns = list(zip(_column_names(found), prompts, strict=True))

    def sample(self, row: _Row) -> Sample:
        test, (variant, prompt) = row.test_case, self.columns[row.prompt_idx]
        model, label = (digest(part)[:12] for part in variant)
        given = self._tests.own_vars(test)
        inputs, criteria = self._tests.inputs(given), tuple(self._tests.criteria(test, given))
        definition = Definition(
            inputs=inputs, model=model, prompt=prompt, label=label, criteria=criteria
        )
        name, own = as_text(test.description or "").strip(), digest(given)
        category = field_at(test.metadata, "category")
        return Sample(
            task=self._task,
            name=own[:12] if not name or _ROW_NUMBER.fullmatch(name) else name,
            variant=variant,
            definition=definition,
            seen=self._observation(row),
            position=(row.test_idx, row.prompt_idx),
            trial=row.test_idx,
            identity=(own, definition.digest),
            category=category if isinstance(category, str) else None,
        )

    def _observation(self, row: _Row) -> Observation:
        output, tokens = (field_at(row.response, *k) for k in (["output"], ["tokenUsage", "total"]))
        # The row's own `cost` is 0 where the price is not known.
        cost = field_at(row.response, "cost")
        is_broken = row.failure_reason == _ERROR or bool(
            not row.success and row.grading_result is None and output is None
        )
        return Observation(
            stdout="" if output is None else as_text(output),
            structured=not (output is None or isinstance(output, str)),
            asked={"prompt": field_at(row.prompt, "raw"), "vars": row.test_case.vars or {}},
            fault="unavailable" if is_broken else None,
            error=failed_sample(TOOL, as_text(row.error or "")) if is_broken else None,
            duration=(row.latency_ms or 0) / 1000,
            timed=row.latency_ms is not None,
            tokens=tokens if isinstance(tokens, int) else None,
            cost=cost if is_number(cost) else None,
            scores=() if is_broken else (*self._verdicts(row), *_figures(row)),
        )

    def _verdicts(self, row: _Row) -> list[Score]:
        """One for each assertion, where those explain the row's own verdict, and else that one."""
        grading, written = row.grading_result, row.test_case.assertions or []
        parts = list(_outermost(grading.component_results or ())) if grading else []
        if row.success and not (parts or written):
            return []
        if parts and all(part.passed for part in parts) == row.success:
            return [self._verdict(part) for part in parts]
        reason = grading.reason if grading else row.error
        why = None if row.success else _reason(TOOL, reason)
        passed = None if not row.success and any(map(_is_unjudged, parts)) else row.success
        return [Score(name=TOOL, passed=passed, why=why)]

    def _verdict(self, part: _Grading) -> Score:
        criterion = self._tests.assertion(part.assertion or {"type": "assert-set"}, set())
        return Score(
            name=criterion.name,
            passed=None if _is_unjudged(part) else part.passed,
            why=None if part.passed else _reason(criterion.name, part.reason),
            key=criterion.key,
        )


def _code_of(project: Project, test_files: Sequence[Json]) -> ConfigCode | None:
    configs = [*map(str, project.configs)] or [f"promptfooconfig{end}" for end in SUFFIXES]
    names = (name.removeprefix("file://") for name in test_files if isinstance(name, str))
    return config_code(filter(None, map(project.find, (*configs, *names))), project)


def _figures(row: _Row) -> Iterator[Score]:
    for name, value in {**(row.named_scores or {}), "score": row.score}.items():
        yield Score(name=name, value=value, is_verdict=False)


def _reason(name: str, reason: Json) -> Message:
    return Message("eval_log.promptfoo.failed", assertion=Name(name), reason=as_text(reason or ""))


def _is_unjudged(part: _Grading) -> bool:
    """Its grading model could not be asked, which says nothing of the answer."""
    inner = filter(None, part.component_results or ())
    is_broken = field_at(part.metadata, "graderError") or any(map(_is_unjudged, inner))
    return bool(is_broken and not part.passed)


def _outermost(parts: Sequence[_Grading | None]) -> Iterator[_Grading]:
    """The list repeats the members of an `assert-set` after it."""
    at = 0
    while at < len(parts):
        if part := parts[at]:
            yield part
            at += len(part.component_results or ())
        at += 1


def _column_names(columns: Sequence[_Column]) -> Iterator[tuple[str, str]]:
    """No name holds a prompt's text, so editing a prompt keeps every id."""
    numbers, taken = dict[str, int](), Counter[tuple[str, str]]()
    for column in columns:
        raw, label = as_text(column.raw), as_text(column.label)
        # The label of a prompt file is its path, and then the start of its text.
        path, _, start = label.partition(": ")
        if start and raw.strip().startswith(start.removesuffix("...").strip()):
            label = path
        if label.strip() == raw.strip():
            label = f"prompt {numbers.setdefault(raw, len(numbers) + 1)}"
        taken[column.provider, label] += 1
        count = taken[column.provider, label]
        yield column.provider, f"{label} #{count}" if count > 1 else label
