"""The `samples_TASK_DATE.jsonl` that lm-evaluation-harness writes under `--log_samples`."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hardgate.formats.eval_logs import Sample, converted, incomplete, shallow, share_score
from hardgate.formats.eval_logs.project import Project
from hardgate.formats.json_stream import documents
from hardgate.formats.source import Source
from hardgate.messages import Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.scores import Criterion, Definition, Score
from hardgate.model.values import Json, as_text, digest, field_at, is_number

TOOL = "lm-eval"
_NAME = lazy_pattern(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl(?:\.gz)?")
_FUNCTION = lazy_pattern(r"<function (\S+) at 0x\w+>|(?:@.*\n)*def (\w+)\((?s:.*)")
_NO_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash"}
)
_OF_THE_CORPUS = lazy_pattern(r".*perplexity|bits_per_byte|brier_score|likelihood|ter|bypass")
"""These say nothing of whether one answer is right."""
_NO_VERDICT = Message("eval_log.lm_eval.no_verdict")
_PAIRED = ("f1", "mcc")
"""For multiple choice, a row holds the right choice and the model's."""


class _Row(Struct):
    doc_id: int
    doc: Any
    target: Any
    resps: list[Any]
    filtered_resps: list[Any]
    arguments: dict[str, Any] | list[Any] | None = None
    filter: str | None = None
    metrics: list[str] | None = None


def read(source: Source, project: Project) -> Iterator[Sample]:
    """A document has one row for each filter of its task."""
    task, rows = _Task(source, project), Counter[int]()
    for value, line in documents(source):
        if field_at(value, "results") and field_at(value, "configs"):
            raise source.refuse(Message("eval_log.lm_eval.no_samples"))
        row = converted(shallow(value, source, line), _Row, TOOL, source, line)
        rows[row.doc_id] += 1
        yield task.sample(row, value, rows[row.doc_id])
    filters = max(task.filters, *rows.values(), 1)
    if rows and rows.total() < (counted := max(task.size, len(rows)) * filters):
        raise incomplete(rows.total(), counted, source)


class _Task:
    """What the `results_DATE.json` beside the samples says of their task, where it is there."""

    def __init__(self, source: Source, project: Project) -> None:
        named = _NAME.fullmatch(source.path.name)
        self._name = name = named[1] if named else source.path.name.partition(".")[0]
        results = _results(source, named[2]) if named else None
        self._project, self._config = project, field_at(results, "configs", name)
        self._directions = field_at(results, "higher_is_better", name)
        self._model = as_text(field_at(results, "model_name") or source.path.parent.name)
        size = field_at(results, "results", name, "sample_len")
        size = size or field_at(results, "n-samples", name, "effective")
        self.size = size if isinstance(size, int) else 0
        self.filters = len(self._listed("filter_list", "name"))
        file = project.find(as_text(field_at(self._config, "metadata", "config_source") or ""))
        self._code = sorted(file.parent.glob("*.py")) if file else []
        self._criteria: dict[tuple[str, str], Criterion] = {}
        own = self._meaning(field_at(self._config, "process_results"))
        self._scoring = [Criterion.of("process_results", own)] if own else []

    def sample(self, row: _Row, written: dict[str, Json], number: int) -> Sample:
        # Older versions name neither the filter nor the metrics.
        kept = row.filter or ("none" if number == 1 else f"filter-{number}")
        metrics = row.metrics or [name for name in written if name not in _NO_METRICS]
        criteria = [self._criterion(metric, kept) for metric in metrics]
        prompt, output, others = _exchange(row)
        answer = output if len(row.resps) != 1 else as_text(_first(row.filtered_resps))
        scores = (
            self._score(metric, written.get(metric), criterion, _expected(row), answer.strip())
            for metric, criterion in zip(metrics, criteria, strict=True)
        )
        return Sample(
            task=self._name,
            name=str(row.doc_id),
            variant=(self._model,),
            definition=Definition(
                inputs=digest(row.doc),
                model=digest(self._model)[:12],
                criteria=(*_answers(row), *self._scoring, *criteria),
            ),
            seen=Observation(
                stdout=output, captured=others, asked=prompt, timed=False, scores=tuple(scores)
            ),
            position=(row.doc_id,),
            category=self._name,
        )

    def _score(
        self, metric: str, value: Json, criterion: Criterion, expected: str, answer: str
    ) -> Score:
        if isinstance(value, list) and metric in _PAIRED and len(value) == 2:
            value = value[0] == value[1] if all(map(is_number, value)) else value
        elif value and isinstance(value, list) and all(isinstance(v, bool) for v in value):
            value = sum(value) / len(value)
        if isinstance(value, int | float):
            value = float(value) if abs(value) < 1e300 and math.isfinite(value) else None
        score = share_score(criterion.name, value, criterion.key, expected=expected, answer=answer)
        is_lower_better = field_at(self._directions, metric) is False
        if isinstance(value, list | dict):
            return Score(name=score.name, is_verdict=False, why=_NO_VERDICT)
        if is_lower_better or _OF_THE_CORPUS.fullmatch(metric):
            return replace(score, is_verdict=False, passed=None, why=_NO_VERDICT)
        return score

    def _criterion(self, metric: str, kept: str) -> Criterion:
        if (metric, kept) not in self._criteria:
            options = self._listed("metric_list", "metric").get(metric, {})
            said = {k: v for k, v in options.items() if k not in ("metric", "aggregation")}
            if steps := field_at(self._listed("filter_list", "name"), kept, "filter"):
                said["filter"] = steps
            if (function := as_text(options.get("metric", metric))) != metric:
                said["metric"] = function
            name = metric if kept == "none" else f"{metric},{kept}"
            self._criteria[metric, kept] = Criterion.of(name, self._meaning(said), is_check=True)
        return self._criteria[metric, kept]

    def _listed(self, key: str, name: str) -> dict[str, Json]:
        """A metric that is a function stands there as its source."""
        entries = field_at(self._config, key)
        found = (e for e in entries if isinstance(e, dict)) if isinstance(entries, list) else ()
        return {_function_name(as_text(e.get(name))) or as_text(e.get(name)): e for e in found}

    def _meaning(self, value: Json) -> Json:
        """With a digest of each function, in place of its source or its address in memory."""
        if isinstance(value, dict):
            return {key: self._meaning(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._meaning(item) for item in value]
        if isinstance(value, str) and (name := _function_name(value)):
            code = self._project.function(self._code, name)
            logged = digest(re.sub(r" at 0x\w+>$", "", value))[:8]
            return f"{name} ({code.digest if code else logged})"
        return self._project.relative(value)


def _function_name(text: str) -> str | None:
    found = _FUNCTION.fullmatch(text)
    return found and (found[1] or found[2])


def _results(source: Source, date: str) -> Json:
    """`--output_path NAME.json` gives it that name in place of `results`."""
    for path in sorted(source.path.parent.glob(f"*_{date}.json")):
        shown = source.shown.removesuffix(source.path.name) + path.name
        for value, line in documents(Source(path, shown)):
            return shallow(value, source, line)
    return None


def _first(value: Json) -> Json:
    return value[0] if value and isinstance(value, list) else value


def _requests(row: _Row) -> list[list[Json]]:
    """The arguments of each: a prompt, and then settings or one of the choices."""
    requests = row.arguments.values() if isinstance(row.arguments, dict) else row.arguments or ()
    listed = (list(r.values()) if isinstance(r, dict) else r for r in requests)
    return [request for request in listed if isinstance(request, list) and request]


def _choices(row: _Row) -> list[str]:
    continuations = [request[1] for request in _requests(row) if request[1:] and request[0]]
    return continuations if all(isinstance(each, str) for each in continuations) else []


def _expected(row: _Row) -> str:
    choices, target = _choices(row), as_text(row.target)
    is_index = len(choices) > 1 and target in map(str, range(len(choices)))
    return (choices[int(target)] if is_index else target).strip()


def _answers(row: _Row) -> Iterator[Criterion]:
    """With fewer wrong choices, the right one is easier to find."""
    yield Criterion.of("target", _expected(row))
    if choices := _choices(row):
        yield Criterion.of("choices", sorted(choice.strip() for choice in choices))


def _exchange(row: _Row) -> tuple[Json, str, str | None]:
    """The prompt, the answer, and any further answers. Of several choices, the likeliest is the
    answer."""
    requests, choices = _requests(row), _choices(row)
    prompt = _first(requests[0][0]) if requests else None
    if len(choices) > 1:
        with suppress(TypeError, ValueError):
            chances = [float(_first(each)) for each in row.filtered_resps[: len(choices)]]
            return (
                {"prompt": prompt, "choices": choices},
                choices[chances.index(max(chances))],
                None,
            )
    texts = [
        as_text(text) for each in row.resps for text in (each if isinstance(each, list) else [each])
    ]
    return prompt, "".join(texts[:1]), "\n\n".join(texts[1:]) or None
