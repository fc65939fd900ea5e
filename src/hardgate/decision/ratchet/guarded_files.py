"""Rules on `guarded`, and on the edits of the files that it names."""

import posixpath
import re

from hardgate.decision.ratchet.edit_log import EditLog, changed
from hardgate.messages import Message, Name, some
from hardgate.model.changes import GUARDED, FileEdit
from hardgate.model.errors import Location
from hardgate.model.keys import labels
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Case
from hardgate.model.values import to_json

_ONLY_TRIED = ("added", "moved", "reformatted", "fixture")
_PLACEHOLDER = lazy_pattern(r"%[a-z#]|\$\{.*?\}|\$[\w.]+")
"""In the title of a JavaScript test that runs for each row of a table."""


def rule_on_guarded(log: EditLog) -> None:
    before, after = (labels(suite.spec.guarded) for suite in (log.old, log.new))
    if log.files.unguarded:
        what = Message("ratchet.unguarded", files=some(map(Name, log.files.unguarded), 3))
        log.weaker("ratchet", what, sorted(after), place=log.new.place(GUARDED))
    elif set(before) != set(after):
        log.free("ratchet", changed(GUARDED, before, after), place=log.new.place(GUARDED))
    for file in log.files.guarded:
        what = Message(f"ratchet.guarded.{file.state}", path=Name(file.path))
        value, place = [file.path, file.state, file.patch], Location(file.path, 1)
        if file.tests and log.old.policy.ratchet != "strict":
            # Further edits of the file need no approval there, unless they hide another failure.
            value = [file.path, file.tests_patch]
        if file.state in _ONLY_TRIED:
            log.provisional(GUARDED, what, value, place=place)
            continue
        for case in (touched := _touched(log, file)):
            log.weaker(GUARDED, what, value, case=case, shared=True, place=place)
        if not touched:
            # Any case may read a file that none of them names. A test or a log says what it asks.
            loses = bool(log.gated) and not (log.old.is_test_report or log.old.is_eval_log)
            log.weaker(GUARDED, what, value, loses=loses, place=place)


def _touched(log: EditLog, file: FileEdit) -> list[Case]:
    """The tests that were edited in it, or the cases that name it."""
    name = posixpath.basename(file.path)
    if not log.old.is_test_report:
        return [case for case in log.old.cases if name in to_json([case.fields, case.given])]
    titles = (".*".join(map(re.escape, _PLACEHOLDER.split(title))) for title in file.tests)
    ending = re.compile(rf"(?:::| )(?:{'|'.join(titles)})(?:\[.*\])?(?: \[in .*\])?(?: #\d+)?$")
    named = [case for case in log.old.cases if ending.search(case.id)] if file.tests else []
    return [case for case in named if may_lie_in(file.path, case.id)] or named


def may_lie_in(path: str, test_id: str) -> bool:
    """pytest's and Vitest's ids name their file."""
    stem = posixpath.basename(path).partition(".")[0]
    return bool(stem) and stem in re.split(r"[./]", test_id.partition("::")[0])
