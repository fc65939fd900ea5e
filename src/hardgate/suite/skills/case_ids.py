"""The id of each task and query in its skill. None depends on their order in a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from hardgate.messages import Message, Name
from hardgate.model.skills import Layer
from hardgate.model.values import digest
from hardgate.suite.skills.evals import Eval
from hardgate.suite.skills.mistakes import Mistakes

LINT_ID = "lint"
_TRIGGER = "trigger/"


class CaseIds:
    """Of one skill, whose files are given with the nearest first."""

    def __init__(self, mistakes: Mistakes) -> None:
        self._mistakes = mistakes
        self._taken: dict[str, Eval] = {}

    def of_file(self, evals: Sequence[Eval]) -> Iterator[tuple[str, Layer, Eval]]:
        tasks = [each for each in evals if each.statements]
        names = Counter(task.id or task.name for task in tasks)
        for task in tasks:
            if own := self._of_task(task, is_name_unique=names[task.name] == 1):
                yield own, "task", task
        for query in (each for each in evals if each.should_trigger is not None):
            own = _TRIGGER + digest(" ".join(normalize("NFC", query.prompt).split()))[:8]
            if (first := self._taken.setdefault(own, query)) is query:
                yield own, "trigger", query
            elif first.should_trigger != query.should_trigger:
                message = Message("skill_files.both_ways", first=Name(first.place))
                self._mistakes.refuse("bad_evals", message, query.place)

    def _of_task(self, task: Eval, *, is_name_unique: bool) -> str | None:
        """None for one that repeats another."""
        asked = digest([task.prompt, task.files])[:8]
        own = task.id or task.name * is_name_unique or asked
        if own == LINT_ID or own.startswith(_TRIGGER):
            own += "~task"
        if (first := self._taken.setdefault(own, task)) is task:
            return own
        if first.place.file != task.place.file or self._mistakes.is_baseline:
            if _content(first) == _content(task):
                return None
            # Each file counts from 1.
            own = f"{own}~{asked[:6]}"
            if (first := self._taken.setdefault(own, task)) is task:
                return own
        message = Message("skill_files.same_id", id=Name(task.id), first=Name(first.place))
        if not task.id:
            message = Message("skill_files.same_prompt", first=Name(first.place))
        self._mistakes.refuse("repeated_id", message, task.place)
        return None


def _content(task: Eval) -> object:
    return task.prompt, task.files, {statement.text for statement in task.statements}
