"""Finds the cases whose answers look forgotten. Prohibitions alone would pass any wrong answer."""

from collections.abc import Iterator, Sequence, Set

from msgspec.structs import replace

from hardgate.grading import implied
from hardgate.grading.predicates import RUBRICS
from hardgate.messages import Message, Name
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import Row
from hardgate.model.ports import RecordedCase
from hardgate.model.suite import Case, Check
from hardgate.model.values import digest, to_json
from hardgate.suite.rows import gather
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.compiler import has_templates

_ANSWER_NAME = lazy_pattern(
    r"(expected|correct|right|best|true|gold|golden|ideal|reference|ref|target|final|standard|gt)?"
    r"(answers?|answerkey|solution)"
    r"|(expected|correct|gold|golden|ideal|reference|desired)"
    r"(outputs?|results?|responses?|reply|value|label|text|json|sql|stdout)"
    r"|expected(?!(by|at|on|in|for)$|behavio)\w*|groundtruths?(answers?)?|gold|golden|ideal|expect|truth|gt"
    r"|reference|antwort|respuesta|réponse|resposta|正解|정답"
    r"|(标准|標準|参考|參考|正确|正確|预期|預期|期望|期待)(答案|结果|結果|输出|輸出|回答|回复|回覆|值)"
    r"|答案|预期|預期|期望"
)
_MAY_BE_ANSWER = lazy_pattern(r"labels?|targets?|output|response|result|completion|correct|want")
"""A suite of attacks may keep columns of these names beside its prompts, so they get a note."""
_REMARK_OR_GAP = lazy_pattern(r"[(（].*[)）]|[\W_]|\d+$")
_MOST_ROWS = 20


def vet_answers(cases: Sequence[Case], read: Set[str], document: SuiteDocument) -> None:
    """`read` are the names that any template reads.

    Where other checks for the whole suite may be all that was meant, it leaves only a note.
    """
    told, blanks = set[tuple[str | None, str, bool]](), 0
    for case, columns, refused in _suspects(cases, read, document):
        if columns and (once := (case.place.file, columns[0], refused)) not in told:
            told.add(once)
            _tell_of_column(columns[0], case, document, refused=refused)
        elif refused and not columns and (blanks := blanks + 1) <= _MOST_ROWS:
            message = Message("suite.blank_answer", case=Name(case.id))
            document.diagnostics.add("unchecked_case", message, place=case.place)


def with_recorded_columns(cases: Sequence[Case], found: Sequence[RecordedCase]) -> list[Case]:
    """For `vet_answers`. A recording's cases have no fields, but its rows may hold the answers."""
    columns = next((dict.fromkeys(each.unread_columns, True) for each in found), {})
    return [replace(case, fields={**columns, **case.fields}) if columns else case for case in cases]


def mended_rows(cases: Sequence[Case], read: Set[str], document: SuiteDocument) -> list[Row]:
    """The rows without the column that `vet_answers` would name, or none if it would name none.

    A baseline is read so. A change that maps or drops such a column then keeps every id, and is
    ruled on like any other.
    """
    suspects = _suspects(cases, read, document)
    gone = {(case.place.file, names[0]) for case, names, refused in suspects if refused and names}
    return [
        Row({k: v for k, v in fields.items() if (place.file, k) not in gone}, place)
        for fields, place in (gather(document) if gone else ())
    ]


def _suspects(
    cases: Sequence[Case], read: Set[str], document: SuiteDocument
) -> Iterator[tuple[Case, list[str], bool]]:
    """Each case with unread answers or a blank, and with no check that knows its answer.

    With it come the names of those answers, and whether the case is refused for them.
    """
    names = {name for case in cases for name in case.fields} - read
    bare = {name: _REMARK_OR_GAP.sub("", name.lower()) for name in names}
    unread = {name for name in names if _ANSWER_NAME.fullmatch(bare[name])}
    doubtful = {name for name in names if _MAY_BE_ANSWER.fullmatch(bare[name])}
    # Inline, a case without `expected` has no blank: it was written that way.
    answered = {c.place.file for c in cases if "expected" in c.answers} - {document.file}
    constant = {digest(check) for check in document.spec.checks if not has_templates(check)}

    def is_general(check: Check) -> bool:
        if check.predicate in (implied.NEVER_PRINT, implied.CLAIM):
            return True
        return check.shared in constant and not _reads_the_case(check)

    for case in cases if unread or doubtful or answered else ():
        if not (case.skip or case.relevant or case.label) and all(map(is_general, case.checks)):
            filled = [name for name, value in case.fields.items() if value != ""]
            columns = [name for name in filled if name in unread]
            only_forbids = all(map(_forbids, case.checks))
            if columns or (case.place.file in answered and not case.answers):
                yield case, columns, only_forbids
            elif only_forbids and (columns := [name for name in filled if name in doubtful]):
                yield case, columns, False


def _reads_the_case(check: Check) -> bool:
    """A script is given every field. A person, or the command of `verify`, may know the answer."""
    is_open = check.predicate in ("script", "manual") or (check.at or "").startswith("verify")
    return is_open or any(map(_reads_the_case, check.branches))


def _forbids(check: Check) -> bool:
    if check.branches:
        return all(map(_forbids, check.branches))
    return check.predicate.startswith(implied.FORBIDDING) and check.predicate not in RUBRICS


def _tell_of_column(name: str, case: Case, document: SuiteDocument, *, refused: bool) -> None:
    column = Name(name)
    if not refused:
        note = Message("suite.unread_answer_note", column=column)
        document.files.doubts.setdefault(case.place, note)
        return
    remedy = Message("suite.map_or_drop", column=Name(to_json(name)))
    if "cases" not in document.written:
        remedy = Message("suite.answers_in_recording", column=Name(to_json(name)))
    elif case.place.file == document.file:
        remedy = Message("suite.rename_to_expected")
    message = Message("suite.unread_answer", column=column, case=Name(case.id))
    document.diagnostics.add("unchecked_case", message, remedy, case.place)
