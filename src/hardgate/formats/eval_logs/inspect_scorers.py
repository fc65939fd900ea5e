"""What decides the scores in an Inspect log: its scorers' options and code, and its graders."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hardgate.formats.eval_logs.project import Code, Project, fields_read, is_connection, words_in
from hardgate.model.scores import Criterion
from hardgate.model.values import Json


class Scorer(Struct):
    name: str
    score_name: str | None = None
    options: dict[str, Any] | None = None


class Scorers:
    def __init__(
        self,
        scorers: Iterable[Scorer],
        roles: Mapping[str, Json],
        task: tuple[str, str],
        project: Project,
    ) -> None:
        """`roles` are the task's other models, such as its grader. `task` is its file and name."""
        self._project, self._read = project, set[str]()
        self._readers: dict[str, set[str]] = {}
        file, self._task = task
        self._files = [path] if (path := project.find(file)) else []
        self.by_score = dict(self._named(scorers))
        self._shared = [
            *self.by_score.values(),
            *(Criterion.of(f"model_roles.{role}", _model(m)) for role, m in roles.items()),
        ]

    def criteria(self, metadata: Json) -> Iterator[Criterion]:
        """What a scorer reads of a sample's metadata may be the expected answer."""
        yield from self._shared
        for name, value, keys in fields_read(metadata, "metadata", self._readers):
            yield replace(Criterion.of(name, self._project.relative(value)), readers=keys)

    def _named(self, scorers: Iterable[Scorer]) -> Iterator[tuple[str, Criterion]]:
        """By the name of its scores. Inspect numbers a second `match` as `match1`."""
        taken = Counter[str]()
        for scorer in scorers:
            package, _, name = scorer.name.rpartition("/")
            self._read = set()
            said = self._meaning(scorer.options or {}, name)
            for file in self._files:
                if given := self._project.arguments(file, self._task, name):
                    said["(arguments)"] = self._noted(given)
            if code := self._project.function(self._files, name):
                said["(code)"] = self._noted(code)
            elif package not in ("", "inspect_ai"):
                self._read.add("metadata")  # Its code is not here to say what it reads.
            key = scorer.score_name or f"{name}{taken[name] or ''}"
            taken[name] += 1
            criterion = Criterion.of(name, said, is_check=True)
            self._readers[criterion.key] = self._read
            yield key, criterion

    def _meaning(self, value: Json, scorer: str) -> Json:
        """An option may name a template's file, a function, or another scorer."""
        if isinstance(value, dict):
            return {k: self._meaning(v, scorer) for k, v in value.items() if not is_connection(k)}
        if isinstance(value, list):
            return [self._meaning(item, scorer) for item in value]
        if not isinstance(value, str):
            return value
        self._read |= words_in(value if "{" in value else "")
        code = self._project.file(value, scorer) or self._project.function(self._files, value)
        return self._project.relative(f"{value} ({self._noted(code)})" if code else value)

    def _noted(self, code: Code) -> str:
        self._read |= code.words
        return code.digest


def _model(role: Json) -> Json:
    if isinstance(role, list):
        return [_model(each) for each in role]
    return role.get("model") if isinstance(role, dict) else role
