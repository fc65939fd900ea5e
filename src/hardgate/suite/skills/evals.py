"""Reads one evals file into its tasks and trigger queries, however its author spelled them."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from hardgate.messages import Message, Name, some
from hardgate.model.errors import Location, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import place_of
from hardgate.model.skills import Statement
from hardgate.model.values import Json, as_text, to_json
from hardgate.suite.skills import spellings
from hardgate.suite.skills.folders import SkillFolder
from hardgate.suite.skills.layouts import EvalsFile
from hardgate.suite.skills.mistakes import Mistakes
from hardgate.suite.skills.spellings import keys_among, snake_case, value_among
from hardgate.suite.skills.statements import has_typed_checks, read_statements

_ABOUT_EVALS = lazy_pattern(r"eval|case|test|task|scenario|trigger|quer|prompt|example")
_ABOUT_TRIGGERS = lazy_pattern(r"trigger|activation")
_DEMAND = lazy_pattern(
    r"assert|expect|criteri|rubric|must|should|forbid|check|setup|fixture|context"
)
_LABELS = frozenset({"tags", "labels", "notes", "metadata", "categories", "expected_skill"})
_IN_TRIGGER_LISTS = ("trigger", "triggers", "expected", "expect", "expected_behavior", "label")
_ANSWERS = {
    **dict.fromkeys(("true", "yes", "1", "trigger", "should_trigger", "positive"), True),
    **dict.fromkeys(("false", "no", "0", "no_trigger", "not_trigger", "negative"), False),
    "should_not_trigger": False,
}
_ABOUT_OUTCOME = (*spellings.STATEMENTS, *spellings.OUTCOME)
_KNOWN = (*_ABOUT_OUTCOME, *spellings.FILES, *spellings.SHOULD_TRIGGER)


class Eval(NamedTuple):
    """A task where it has statements, and a trigger query where it has `should_trigger`."""

    prompt: str
    place: Location
    should_trigger: bool | None = None
    statements: tuple[Statement, ...] = ()
    id: str = ""
    name: str = ""
    files: tuple[Json, ...] = ()
    """The value of each key that attaches some."""


class _Entry(NamedTuple):
    written: Json
    place: Location
    is_query: bool
    """It stands in a file or a list of trigger queries."""
    should_trigger: bool | None = None
    """What its list says."""


class EvalsReader:
    def __init__(self, file: EvalsFile, skill: SkillFolder, mistakes: Mistakes) -> None:
        self._file, self._skill, self._mistakes = file, skill, mistakes
        self._unread: dict[str, Location] = {}
        self._typed: list[Location] = []
        self._has_list = False

    def read(self, written: Json) -> list[Eval]:
        """Raises where the file has no list of evals at all."""
        place = place_of(written, None, Location(self._file.shown, 1))
        entries = [*self._entries(written, _Entry(None, place, self._file.is_for_triggers))]
        if not (entries or self._has_list):
            key = "no_queries" if self._file.is_for_triggers else "no_list"
            raise refuse("bad_evals", Message(f"skill_files.{key}"), place=place)
        evals = [found for entry in entries if (found := self._eval(entry))]
        if self._unread:
            message = Message("skill_files.unread_keys", keys=some(map(Name, self._unread)))
            self._mistakes.note(message, next(iter(self._unread.values())))
        if self._typed:
            self._mistakes.note(Message("skill_files.typed_checks"), self._typed[0])
        return evals

    def _entries(self, value: Json, outer: _Entry) -> Iterator[_Entry]:
        if isinstance(value, list):
            self._has_list = True
            for index, item in enumerate(value):
                place = place_of(item, None, place_of(value, index, outer.place))
                yield outer._replace(written=item, place=place)
        elif _has_prompt(value) and not any(map(_holds_prompts, value.values())):
            yield outer._replace(written=value, place=place_of(value, None, outer.place))
        elif isinstance(value, dict):
            for key, inner in value.items():
                yield from self._under(
                    key, inner, outer._replace(place=place_of(value, key, outer.place))
                )

    def _under(self, key: str, value: Json, outer: _Entry) -> Iterator[_Entry]:
        word = snake_case(key)
        is_query = outer.is_query or bool(_ABOUT_TRIGGERS.search(word))
        if is_query and word in spellings.POSITIVE + spellings.NEGATIVE:
            says = word in spellings.POSITIVE
            yield from self._entries(value, _Entry(None, outer.place, True, says))
        elif (word in spellings.LISTS and isinstance(value, list)) or (
            _ABOUT_EVALS.search(word) and _holds_prompts(value)
        ):
            if isinstance(value, dict) and all(map(_has_prompt, value.values())):
                value = [{"id": name, **each} for name, each in value.items()]
            yield from self._entries(value, outer._replace(is_query=is_query))
        elif _holds_prompts(value) or (
            value and isinstance(value, dict | list) and _DEMAND.search(word)
        ):
            self._unread.setdefault(key, outer.place)

    def _eval(self, entry: _Entry) -> Eval | None:
        written, place = entry.written, entry.place
        if isinstance(written, str):
            written = {"prompt": written}
        prompt = value_among(written, spellings.PROMPT) if isinstance(written, dict) else None
        if not (isinstance(prompt, str) and prompt.strip()):
            return self._refuse(Message("skill_files.no_prompt"), place)
        key, should_trigger = self._should_trigger(written, entry)
        if should_trigger is None and (key or entry.is_query):
            return self._refuse(Message("skill_files.no_should_trigger"), place)
        rest = {k: v for k, v in written.items() if k != key} if key else written
        lists = (rest[key] for key in keys_among(rest, spellings.STATEMENTS))
        is_task = not entry.is_query or any(isinstance(each, list) for each in lists)
        statements = read_statements(rest, place, self._mistakes) if is_task else ()
        if should_trigger is None and not keys_among(rest, _ABOUT_OUTCOME):
            return self._refuse(Message("skill_files.no_statement"), place)
        own_id, name = value_among(written, spellings.ID), value_among(written, spellings.NAME)
        if isinstance(own_id, dict | list | bool):
            return self._refuse(Message("skill_files.bad_id", value=to_json(own_id)), place)
        self._look_for_unread(rest, place)
        own_id = "" if own_id is None else as_text(own_id).strip()
        files = tuple(written[key] for key in keys_among(written, spellings.FILES))
        name = name.strip() if isinstance(name, str) else ""
        return Eval(prompt, place, should_trigger, statements, own_id, name, files)

    def _should_trigger(
        self, written: Mapping[str, Json], entry: _Entry
    ) -> tuple[str | None, bool | None]:
        """The key that says so, and what it says."""
        if keys := keys_among(written, spellings.SHOULD_TRIGGER):
            return keys[0], _answer(written[keys[0]])
        is_task = not entry.is_query and keys_among(written, _ABOUT_OUTCOME)
        if entry.should_trigger is not None or is_task:
            return None, entry.should_trigger
        for key in keys_among(written, _IN_TRIGGER_LISTS) if entry.is_query else ():
            if (answer := _answer(written[key])) is not None:
                return key, answer
        if isinstance(name := written.get("expected_skill", False), str | None):
            return "expected_skill", self._skill.is_called(name or "")
        return None, None

    def _look_for_unread(self, written: Mapping[str, Json], place: Location) -> None:
        self._typed += [place] * has_typed_checks(written)
        for key, value in written.items():
            word = snake_case(key)
            if value and word not in _KNOWN and word not in _LABELS and _may_matter(word, value):
                self._unread.setdefault(key, place_of(written, key, place))

    def _refuse(self, message: Message, place: Location) -> Eval | None:
        self._mistakes.refuse("bad_evals", message, place)
        return None


def _answer(value: Json) -> bool | None:
    return _ANSWERS.get(snake_case(as_text(value)))


def _may_matter(word: str, value: Json) -> bool:
    if isinstance(value, dict | list):
        return True
    is_demand = _DEMAND.search(word) or get_close_matches(word, _KNOWN, cutoff=0.85)
    return isinstance(value, str) and bool(is_demand)


def _has_prompt(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value_among(value, spellings.PROMPT), str)


def _holds_prompts(value: Json) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_has_prompt, value))
    lists = (value[key] for key in keys_among(value, spellings.POSITIVE + spellings.NEGATIVE))
    return any(isinstance(each, list) for each in lists) or any(
        _has_prompt(each) or _holds_prompts(each) for each in value.values()
    )
