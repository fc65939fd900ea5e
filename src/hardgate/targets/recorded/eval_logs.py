"""The logs of promptfoo, Inspect or lm-eval as a target: each sample is a case."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients.processes import Processes
from hardgate.formats.eval_logs import Sample
from hardgate.formats.eval_logs.project import Project
from hardgate.formats.eval_logs.sample_ids import SampleKey, case_ids
from hardgate.formats.registry import reader_of
from hardgate.formats.source import Source
from hardgate.grading.emissions import emitted
from hardgate.messages import Message, Name, some
from hardgate.model import limits
from hardgate.model.errors import InputError, refuse, suggestion
from hardgate.model.keys import labels
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.model.scores import Criterion, Definition, Score
from hardgate.model.suite import Secret
from hardgate.model.values import as_text
from hardgate.targets.recorded.command import command_failed, is_glob, regenerated_files
from hardgate.targets.recorded.printed import unrecorded_leaks

_SETTINGS = {"promptfoo": {"PROMPTFOO_CACHE_ENABLED": "false"}}
"""Both sides share promptfoo's cache, which would give one of them the other's answers."""
_FAILED_TESTS = {"promptfoo": 100}
"""The exit code that says only that a test failed. The other tools then exit with 0."""
_Span = tuple[int, int]


def record_log(
    source: Source, tool: str, call: Call, processes: Processes, secrets: Sequence[Secret]
) -> "RecordedLog":
    settings = call.settings["recorded"]
    call = replace(call, env={**_SETTINGS.get(tool, {}), **call.env})
    chosen = labels(settings["scores"]) if "scores" in settings else None
    log = RecordedLog(source, chosen)
    with regenerated_files(source, call, processes) as (run, files):
        for file in files:
            log.add(file, reader_of(file, tool)(file, _project(file, call, processes)))
    is_many = is_glob(as_text(settings["file"]))
    log.name_cases(with_tasks=is_many)
    if run and run.exit_code:
        # A wrapper such as `make` changes the code, but one whole file speaks for itself.
        is_explained = not is_many or run.exit_code == _FAILED_TESTS.get(tool)
        if not (log.has_failure and is_explained):
            message = Message("eval_log.command_failed", code=run.exit_code)
            raise command_failed(source, run, message)
    if run:
        log.leaks = unrecorded_leaks(f"{run.stdout}\n{run.stderr}", secrets, log.texts()) or None
    return log


def _project(file: Source, call: Call, processes: Processes) -> Project:
    """promptfoo reads a path from the folder of its config."""

    def is_ignored(path: Path) -> bool:
        asked = replace(call, argv=("git", "check-ignore", "-q", "--", str(path)), stdin=None)
        return processes.run_call(asked).exit_code == 0

    words = [part for word in call.argv for part in word.replace("=", " ").split()]
    named = [call.cwd / name for flag, name in pairwise(words) if flag in ("-c", "--config")]
    folders = [path if path.is_dir() else path.parent for path in named]
    configs = [path for path in named if not path.is_dir()]
    return Project(call.root, [*folders, call.cwd, file.path.parent], configs, is_ignored)


@dataclass(slots=True)
class _Case:
    definition: Definition
    category: str | None
    position: tuple[int, ...]
    file: Source
    trials: dict[int, tuple[_Span, ...]] = field(default_factory=dict)


class RecordedLog:
    """Outputs wait in a temporary file, so memory does not grow with them."""

    failed_command: InputError | None = None

    def __init__(self, source: Source, chosen: Collection[str] | None) -> None:
        """`chosen` are the scores that count as verdicts, where the suite names them."""
        self._source, self._chosen, self.doubts = source, chosen, source.doubts
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._found: dict[SampleKey, _Case] = {}
        self._criteria: dict[str, Criterion] = {}
        self._score_names: dict[str, None] = {}
        self._by_id: dict[str, _Case] = {}
        self.cases: dict[str, RecordedCase] = {}
        self.has_failure = False
        self.leaks: str | None = None
        """What the command printed of `never_print`'s entries."""

    def add(self, file: Source, samples: Iterable[Sample]) -> None:
        before = self._spool.tell()
        for sample in samples:
            self._add(file, sample)
            if len(self._found) > limits.CASES:
                message = Message("formats.too_many_rows", limit=limits.CASES)
                raise refuse("over_limit", message, place=file.place())
        if self._spool.tell() == before:
            raise refuse("empty_file", Message("eval_log.no_samples"), place=file.place())
        self._spool.flush()

    def _add(self, file: Source, sample: Sample) -> None:
        key = SampleKey(sample.task, sample.name, sample.identity, sample.variant)
        # Most criteria are those of every other case too.
        own = [
            self._criteria.setdefault(f"{c.key}{c.is_check}{c.readers}", c)
            for c in sample.definition.criteria
        ]
        case = self._found.get(key)
        if case is None:
            definition = replace(sample.definition, criteria=tuple(own))
            case = self._found[key] = _Case(definition, sample.category, sample.position, file)
        elif case.file != file:
            raise file.refuse(Message("eval_log.two_runs", other=Name(case.file.shown)))
        elif more := [c for c in own if c not in case.definition.criteria]:
            case.definition = replace(case.definition, criteria=(*case.definition.criteria, *more))
        seen = sample.seen
        self._score_names.update((score.name, None) for score in seen.scores or ())
        self.has_failure |= bool(seen.fault) or any(
            score.is_verdict and not score.passed for score in seen.scores or ()
        )
        span = (self._spool.tell(), self._spool.write(pickle.dumps(seen)))
        case.trials[sample.trial] = (*case.trials.get(sample.trial, ()), span)

    def name_cases(self, *, with_tasks: bool) -> None:
        keys = sorted(self._found, key=lambda key: (key.task, self._found[key].position, key))
        for key, (id_, variant) in zip(keys, case_ids(keys, with_tasks=with_tasks), strict=True):
            case = self._by_id[id_] = self._found.pop(key)
            category = case.category or variant or None
            self.cases[id_] = RecordedCase(
                id_, len(case.trials), category=category, definition=case.definition
            )
        for name in self._chosen if self._chosen and self._score_names else ():
            if not any(_is_named(known, [name]) for known in self._score_names):
                known = some(map(Name, self._score_names), 10)
                message = Message("eval_log.no_such_score", score=Name(name), known=known)
                remedy = suggestion(name, self._score_names, message.remedy)
                raise refuse("unknown_score", message, remedy)

    def rename(self, ids: Mapping[str, str]) -> None:
        """Gives some cases other ids. Those whose ids they take are dropped."""
        kept = [name for name in self.cases if name not in ids]
        names = {name: name for name in kept} | {new: old for old, new in ids.items()}
        self._by_id = {new: self._by_id[old] for new, old in names.items()}
        self.cases = {new: self.cases[old]._replace(id=new) for new, old in names.items()}

    def observe(self, call: Call) -> Observation:
        case = self._by_id.get(call.case_id)
        if case is None or call.trial >= len(case.trials):
            key = "recorded.no_trial" if case else "recorded.no_row"
            message = Message(key, file=Name(self._source.shown), trial=call.trial + 1)
            return Observation(fault="not_started", error=message)
        first, *more = map(self._read, case.trials[sorted(case.trials)[call.trial]])
        scores = [score for part in (first, *more) for score in part.scores or ()]
        captured = "\n".join(filter(None, (first.captured, self.leaks))) or None
        return replace(first, scores=tuple(self._as_chosen(scores)), captured=captured)

    def _as_chosen(self, scores: Sequence[Score]) -> Iterator[Score]:
        if self._chosen is None:
            yield from scores
            return
        yield from (replace(s, is_verdict=_is_named(s.name, self._chosen)) for s in scores)
        for name in self._chosen:
            if not any(_is_named(score.name, [name]) for score in scores):
                yield Score(name=name, why=Message("eval_log.no_score", score=Name(name)))

    def texts(self) -> Iterator[str]:
        """All that a tool may print of its samples."""
        for case in self._by_id.values():
            yield from (as_text(criterion.value) for criterion in case.definition.criteria)
            for seen in (self._read(span) for parts in case.trials.values() for span in parts):
                yield as_text(seen.asked)
                yield from (text for text, _ in emitted(seen) if text)

    def _read(self, span: _Span) -> Observation:
        start, size = span
        seen: Observation = pickle.loads(os.pread(self._spool.fileno(), size, start))
        return seen

    def close(self) -> None:
        """Several jobs read one recording, so its file is closed when the last has let go."""


def _is_named(score: str, names: Collection[str]) -> bool:
    """A metric's name covers all of its filters, and a scorer's all of its parts."""
    return any(score == name or score.startswith((f"{name},", f"{name}/")) for name in names)
