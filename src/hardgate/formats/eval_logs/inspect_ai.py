"""Inspect's logs: a `.eval` archive, or one JSON document."""

import json
import math
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import Struct

from hardgate.formats.eval_logs import (
    Sample,
    converted,
    failed_sample,
    incomplete,
    require_version,
    shallow,
    share_score,
)
from hardgate.formats.eval_logs.inspect_messages import Conversation
from hardgate.formats.eval_logs.inspect_scorers import Scorer, Scorers
from hardgate.formats.eval_logs.project import Project
from hardgate.formats.json_stream import members
from hardgate.formats.source import ZIP, Source, open_binary, too_large
from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.observation import Observation
from hardgate.model.scores import Criterion, Definition, Score
from hardgate.model.values import Json, as_text, digest, field_at, is_number

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

TOOL = "Inspect"
_VERSIONS = (1, 2)
_OPENED = ((), ("reductions", "*"))
_SAMPLES = ("samples", "*")
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, ValueError, RuntimeError, OSError)


class _Dataset(Struct):
    sample_ids: list[int | str] | None = None


class _Eval(Struct):
    task: str
    model: str
    task_file: str | None = None
    task_args: dict[str, Any] | None = None
    model_roles: dict[str, Any] | None = None
    dataset: _Dataset | None = None
    scorers: list[Scorer] | None = None


class _Results(Struct):
    total_samples: int = 0
    scores: list[dict[str, Any]] | None = None


class _Header(Struct):
    eval: _Eval
    status: str = "started"
    results: _Results | None = None
    error: dict[str, Any] | None = None


class _Score(Struct):
    value: Any
    answer: str | None = None
    explanation: str | None = None


class _Sample(Struct):
    id: int | str
    input: str | list[dict[str, Any]]
    epoch: int = 1
    target: str | list[str] = ""
    choices: list[str] | None = None
    files: list[str] | None = None
    setup: str | None = None
    messages: list[dict[str, Any]] | None = None
    output: dict[str, Any] | None = None
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    """In version 1."""
    model_usage: dict[str, dict[str, Any]] | None = None
    total_time: float | None = None
    working_time: float | None = None
    error: dict[str, Any] | None = None
    invalidation: Any = None
    events: list[dict[str, Any]] | None = None
    attachments: dict[str, str] | None = None


def read(source: Source, project: Project) -> Iterator[Sample]:
    with open_binary(source.path, source.shown) as binary:
        is_archive = binary.read(len(ZIP)) == ZIP
    parts = _of_archive(source) if is_archive else _of_document(source)
    log = _Log(next(parts)[0], source, project)
    found, is_scored = set(), False
    for value, line in parts:
        written = converted(value, _Sample, TOOL, source, line)
        shallow([written.input, written.messages, written.output, _metadata(written)], source, line)
        found.add((written.id, written.epoch))
        is_scored |= bool(written.scores or written.score or written.error)
        yield log.sample(written)
    if not found:
        raise source.refuse(Message("eval_log.inspect.no_samples"))
    if len(found) < log.size:
        raise incomplete(len(found), log.size, source)
    if not is_scored:
        raise source.refuse(Message("eval_log.inspect.unscored"))


def _of_document(source: Source) -> Iterator[tuple[Json, int | None]]:
    """The header, and then each sample."""
    whole = (member for member in members(source, _OPENED) if len(member[0]) == 1)
    yield {keys[0]: value for keys, value, _ in whole}, None
    yield from ((value, line) for keys, value, line in members(source, _OPENED) if keys == _SAMPLES)


def _of_archive(source: Source) -> Iterator[tuple[Json, int | None]]:
    def entry(name: str) -> tuple[Json, None]:
        if archive.getinfo(name).file_size > limits.FILE_BYTES:
            raise too_large(source.shown)
        return json.loads(archive.read(name)), None

    with (
        open_binary(source.path, source.shown) as binary,
        _refusing_damage(source),
        zipfile.ZipFile(binary) as archive,
    ):
        # A sample that was run again is added under the same name, and the last one counts.
        names = dict.fromkeys(archive.namelist())
        # Only a run that has ended writes its header.
        heads = [name for name in ("header.json", "_journal/start.json") if name in names]
        yield entry(heads[0]) if heads else ({}, None)
        for name in names:
            if name.startswith("samples/") and name.endswith("/sample.json"):
                raise source.refuse(Message("eval_log.inspect.chunked"))
        yield from (entry(n) for n in names if n.startswith("samples/") and n.endswith(".json"))


@contextmanager
def _refusing_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise source.refuse(Message("eval_log.cut_off")) from None


class _Log:
    def __init__(self, written: Json, source: Source, project: Project) -> None:
        version = field_at(written, "version") if field_at(written, "eval") else None
        require_version(version, _VERSIONS, TOOL, source)
        header = converted(shallow(written, source), _Header, TOOL, source)
        if header.status != "success":
            message = Message("eval_log.inspect.unfinished", status=Name(header.status))
            if cause := field_at(header.error, "message"):
                message = Message("eval_log.inspect.failed", cause=as_text(cause))
            raise source.refuse(message)
        self._eval, self._project = header.eval, project
        ids = (header.eval.dataset and header.eval.dataset.sample_ids) or ()
        self._positions = {as_text(id_): position for position, id_ in enumerate(ids)}
        self.size = header.results.total_samples if header.results else len(ids)
        scorers, roles = header.eval.scorers or _scorers_in(header.results), header.eval.model_roles
        self._task, file = header.eval.task.rpartition("/")[2], header.eval.task_file or ""
        self._scorers = Scorers(scorers, roles or {}, (file, self._task), project)
        arguments = digest(project.relative(header.eval.task_args or {}))[:6]
        self._variant = (header.eval.model, arguments)

    def sample(self, written: _Sample) -> Sample:
        said = Conversation(written.attachments or {})
        asked = said.input(written.input)
        inputs = [asked, sorted(written.choices or ()), written.files, written.setup]
        criteria = (
            Criterion.of("target", _target(written)),
            *self._scorers.criteria(_metadata(written)),
        )
        error = field_at(written.error, "message") or (written.invalidation and "invalidated")
        usage = (written.model_usage or {}).get(self._eval.model)
        tokens, cost = field_at(usage, "total_tokens"), field_at(usage, "total_cost")
        seconds = written.working_time or written.total_time
        seen = Observation(
            asked={"input": asked, "choices": written.choices} if written.choices else asked,
            fault="unavailable" if error else None,
            error=failed_sample(TOOL, as_text(error)) if error else None,
            duration=seconds or 0.0,
            timed=seconds is not None,
            tokens=tokens if isinstance(tokens, int) else None,
            cost=cost if is_number(cost) else None,
            scores=() if error else tuple(self._scores(written, said.answer(written.output))),
        )
        return Sample(
            task=self._task,
            name=as_text(written.id),
            variant=self._variant,
            definition=Definition(
                inputs=digest(self._project.relative(inputs)),
                model=digest(self._eval.model)[:12],
                prompt=self._variant[1],
                criteria=criteria,
            ),
            seen=said.added_to(seen, written.messages or [], written.output),
            position=(self._positions.get(as_text(written.id), 0),),
            trial=written.epoch,
            category=self._task,
        )

    def _scores(self, written: _Sample, output: str) -> Iterator[Score]:
        """A scorer that left this sample out has not passed it."""
        found = written.scores or {}
        if written.score and not found:
            found = {next(iter(self._scorers.by_score), "score"): written.score}
        lacking = self._scorers.by_score if len(found) < len(self._scorers.by_score) else ()
        target = written.target if isinstance(written.target, str) else ", ".join(written.target)
        for scorer in dict.fromkeys((*found, *lacking)):
            score = found.get(scorer, _Score(None))
            answer, reason = (score.answer or output).strip(), (score.explanation or "").strip()
            criterion = self._scorers.by_score.get(scorer)
            for name, value in _parts(scorer, score.value):
                yield share_score(
                    name,
                    _number(value),
                    criterion.key if criterion else "",
                    expected=target.strip(),
                    answer=answer,
                    reason="" if reason in (answer, output.strip()) else reason,
                )


def _scorers_in(results: _Results | None) -> list[Scorer]:
    """Older logs name their scorers only among the results."""
    scores = (results.scores if results else None) or ()
    options = {as_text(s.get("scorer") or s.get("name")): s.get("params") for s in scores}
    return [Scorer(n, options=o if isinstance(o, dict) else None) for n, o in options.items()]


def _metadata(sample: _Sample) -> Json:
    """As the data set has it. The sample's own `metadata` also holds what its solver added."""
    first = (event for event in sample.events or () if event.get("event") == "sample_init")
    return field_at(next(first, None), "sample", "metadata")


def _target(sample: _Sample) -> Json:
    """The text of the right choices, since their letters change where they are shuffled."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    choices = {chr(ord("A") + at): choice for at, choice in enumerate(sample.choices or ())}
    texts = sorted(choices.get(target, target) for target in targets)
    return texts[0] if len(texts) == 1 else texts


def _parts(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    if value and isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        yield from ((f"{name}/{key}", item) for key, item in items)
    else:
        yield name, value


def _number(value: Json) -> Json:
    """As Inspect's metrics read it. NaN stands for no score, and other text stays as it is."""
    number = value
    if isinstance(value, str):
        number = _GRADES.get(value, _WORDS.get(value.lower(), value))
    with suppress(TypeError, ValueError, OverflowError):
        return float(number) if math.isfinite(float(number)) else None
    return as_text(value) if value else None
