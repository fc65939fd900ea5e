"""All that was seen of a case, one subject at a time, and how it differs from an earlier side."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hardgate.formats.fences import fenced_blocks
from hardgate.grading.subjects import FILE
from hardgate.grading.text import readable
from hardgate.grading.turns import within_turn
from hardgate.model.observation import Artifact, Observation, Trace
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, as_text, clip, to_json
from hardgate.report.site.cases.comparisons import Diff, by_field, by_text
from hardgate.report.site.cases.escapes import decoded
from hardgate.report.site.cases.painting import Painted
from hardgate.report.site.cases.passages import ANSWER, CODE, LOG, PROMPT, Passage, excerpt
from hardgate.report.site.cases.rendered_answer import rendered
from hardgate.report.site.cases.spotting import DEMANDING, FORBIDDING, narrowed, spots
from hardgate.report.site.cases.syntax import syntax
from hardgate.report.site.cases.words import say

_OUTPUT, _ARTIFACT = "output", "artifact.text"
_LOGS = ("error", "stderr", "captured", "verify.stdout", "verify.stderr", "verify.error")
_TOLD_BY_TIMELINE = (
    "trace.tools",
    "trace.refused",
    "trace.commands",
    "trace.reads",
    "trace.skills",
)
_LONGEST_TOLD_ERROR = 1000
_MOST_TURNS, _FOLDED_MESSAGE = 30, 4000
_WRITTEN, _MOST_WRITTEN = "written:", 20
_OTHER_NAMES = {"stdout": _OUTPUT, "last_line": _OUTPUT, "verify.last_line": "verify.stdout"}


class Side(NamedTuple):
    seen: Observation
    unmet: Sequence[CheckResult]
    title: str


class Panel(NamedTuple):
    """It has one of `passages`, `diff` and `markdown`, or else its text is empty."""

    label: str = ""
    """Where there is one, the panel is folded under it."""
    passages: Sequence[Passage] = ()
    diff: Diff | None = None
    markdown: Markup = Markup()
    file: str = ""


class Evidence(NamedTuple):
    title: str
    panels: Sequence[Panel]
    said: Sequence[tuple[str, Sequence[Passage]]] = ()
    """In a turn of a conversation, the user's message under its label."""


def evidence(
    before: Side | None,
    after: Side,
    *,
    has_timeline: bool = False,
    has_ranking: bool = False,
    only_changes: bool = False,
) -> list[Evidence]:
    new = _texts(after.seen)
    old = _texts(before.seen) if before else new
    found = list(_turns(before, after))
    is_told_in_turns = all(side.seen.conversation for side in (before, after) if side)
    for name in new | old:
        was, now = old.get(name, ""), new.get(name, "")
        if name == _OUTPUT and is_told_in_turns:
            continue
        if _says_nothing_new(name, was, now, after) or (only_changes and was == now):
            continue
        is_told = has_timeline and name in _TOLD_BY_TIMELINE
        if is_told and not any(check.at == name for check in after.unmet):
            continue
        subject = _Subject(name, was, now, before if was != now else None, after)
        panels = subject.panels()
        is_aside = is_told or name == "reasoning"
        if is_aside or (name == _OUTPUT and (has_ranking or after.seen.artifact)):
            label = say("site_case.differences" if panels[0].diff else "site_case.show")
            panels[0] = panels[0]._replace(label=label)
        found.append(Evidence(_title(name), panels))
    return found


def _turns(before: Side | None, after: Side) -> Iterator[Evidence]:
    """Of a long conversation, the later turns are shown only where they matter."""
    if not after.seen.conversation:
        return
    sides = [side for side in (before, after) if side and side.seen.conversation]
    count = max(len(side.seen.conversation) for side in sides)
    for number in range(1, count + 1):
        old, new = _in_turn(sides[0], number), _in_turn(after, number)
        was, now = old.seen.text, new.seen.text
        if _MOST_TURNS < number < count and was == now and not new.unmet:
            continue
        panels = _Subject(_OUTPUT, was, now, old if was != now else None, new).panels()
        yield Evidence(say("turns.title", n=number), panels, list(_said(sides, number)))


def _in_turn(side: Side, number: int) -> Side:
    """A turn that was not sent has an empty answer."""
    replies = side.seen.replies[number - 1 :]
    unmet = [replace(c, at=within_turn(c.at)) for c in side.unmet if c.turn == number]
    return Side(replies[0] if replies else Observation(), unmet, side.title)


def _said(sides: Sequence[Side], number: int) -> Iterator[tuple[str, Sequence[Passage]]]:
    sent = {s.title: t.message for s in sides for t in s.seen.conversation[number - 1 : number]}
    labelled = {say("turns.user_of", side=title): text for title, text in sent.items()}
    if len(sent) == len(sides) and len(set(sent.values())) == 1:
        labelled = {say("turns.user"): sent[sides[-1].title]}
    for label, text in labelled.items():
        yield label, excerpt(Painted(text), PROMPT, _FOLDED_MESSAGE)


def _says_nothing_new(name: str, was: str, now: str, after: Side) -> bool:
    if name == "exit_code":
        return {was, now} <= {"", "0"}
    if name.endswith("error") and (was or now):
        # The card's failures have it: this side's, or the earlier side's where this one passes.
        return bool(after.unmet) == bool(now) and len(now or was) <= _LONGEST_TOLD_ERROR
    return not (was or now or name == _OUTPUT)


class _Subject(NamedTuple):
    name: str
    was: str
    now: str
    before: Side | None
    """None where the two do not differ."""
    after: Side

    def panels(self) -> list[Panel]:
        if (plain := self._decoded()) is None:
            return self._panels()
        side, text = (self.after, self.now) if "\\u" in self.now else (self.before, self.was)
        label = say("site_case.as_printed")
        if side is not self.after and side:
            label = say("site_case.as_printed_by", side=side.title)
        return [*plain._panels(), self._listing(side or self.after, text)._replace(label=label)]

    def _decoded(self) -> "_Subject | None":
        """None where there is nothing to decode, or the escapes are the point: in code, and where
        they are all that changed."""
        if "\\u" not in self.was and "\\u" not in self.now:
            return None
        if self.name == _ARTIFACT and not _file(self.after).endswith(".json"):
            return None
        was, now = decoded(self.was), decoded(self.now)
        if (was, now) == (self.was, self.now) or (self.before and was == now):
            return None
        return self._replace(was=was, now=now)

    def _panels(self) -> list[Panel]:
        if self.before is None:
            panels = [self._listing(self.after, self.now)]
        else:
            panels = list(self._compared(self.before))
        is_document = self.name == _ARTIFACT and _file(self.after).endswith((".md", ".markdown"))
        if (self.name == _OUTPUT or is_document) and (markdown := rendered(self.now)):
            panels.append(Panel(say("site_case.as_markdown"), markdown=markdown))
        return panels

    def _compared(self, before: Side) -> Iterator[Panel]:
        after, heads = self.after, (before.title, self.after.title)
        own = self._checks(before, FORBIDDING), self._checks(after, FORBIDDING)
        # What one side lacks is marked on the side that has it.
        checks = own[0] + self._lacked(after), own[1] + self._lacked(before)
        is_log = self.name in _LOGS
        unmet = [*after.unmet, *before.unmet]
        diff = None if is_log else by_field((self.was, self.now), checks, heads, unmet)
        if diff is None:
            old, new = (
                self._painted(before, self.was, checks[0]),
                self._painted(after, self.now, checks[1]),
            )
            diff = by_text(old, new, heads)
        if is_log and not self.now:
            label = say("site_case.only_in", side=before.title)
            yield self._listing(before, self.was)._replace(label=label)
            return
        if is_log:
            yield self._listing(after, self.now)
            if self.was:
                yield Panel(say("site_case.differences"), diff=diff)
            return
        yield Panel(diff=diff._replace(is_new=not self.was, is_gone=not self.now))
        if self.name == _ARTIFACT and self.now:
            is_all_shown = not (diff.fields or any(row.fold for row in diff.rows))
            yield self._listing(after, self.now)._replace(
                label=say("site_case.whole") * is_all_shown
            )
        elif self.now and (diff.fields or diff.is_cut):
            yield self._listing(after, self.now)._replace(label=say("site_case.whole"))
        if self.was and diff.is_cut:
            label = say("site_case.whole_of", side=before.title)
            yield self._listing(before, self.was)._replace(label=label)

    def _listing(self, side: Side, text: str) -> Panel:
        painted = self._painted(side, text, self._checks(side, FORBIDDING))
        if self.name == _ARTIFACT:
            return Panel(passages=excerpt(painted, CODE), file=clip(_file(side), 200))
        return Panel(passages=excerpt(painted, LOG if self.name in _LOGS else ANSWER))

    def _painted(self, side: Side, text: str, checks: Sequence[CheckResult]) -> Painted:
        # A word that one field must not hold may rightly stand in another.
        marks = spots([check for check in checks if not check.at.startswith("$")], text)
        if self.name == _ARTIFACT and (artifact := side.seen.artifact):
            return Painted(text, marks, syntax(text, _language(artifact, side.seen), artifact.file))
        if self.name.startswith((FILE, _WRITTEN)):
            return Painted(text, marks, syntax(text, "", self.name))
        return Painted(text, marks)

    def _lacked(self, side: Side) -> list[CheckResult]:
        return [narrowed(check, side.seen) for check in self._checks(side, DEMANDING)]

    def _checks(self, side: Side, predicates: Sequence[str]) -> list[CheckResult]:
        return [
            check
            for check in side.unmet
            if check.predicate in predicates and self.name == _subject_of(check)
        ]


def _subject_of(check: CheckResult) -> str:
    return _OUTPUT if check.at.startswith("$") else _OTHER_NAMES.get(check.at, check.at)


def _file(side: Side) -> str:
    return side.seen.artifact.file if side.seen.artifact else ""


def _language(artifact: Artifact, seen: Observation) -> str:
    """That of the fence which it was taken from."""
    blocks = fenced_blocks(seen.text) if "```" in seen.text or "~~~" in seen.text else ()
    return next((block.language for block in blocks if block.text == artifact.text), "")


def _title(name: str) -> str:
    if name.startswith(_WRITTEN):
        return say("site_skills.wrote", name=clip(name.removeprefix(_WRITTEN), 200))
    if name.startswith(FILE):
        return say("site_case.file", name=name.removeprefix(FILE))
    return say(f"site_case.subject.{name.replace('.', '_')}")


def _texts(seen: Observation) -> dict[str, str]:
    """Named as checks name them."""
    texts = {
        "error": _error(seen),
        _ARTIFACT: seen.artifact.text if seen.artifact else "",
        _OUTPUT: seen.text,
        "exit_code": _number(seen.exit_code),
        "status": _number(seen.status),
        "stderr": seen.stderr and readable(seen.stderr),
    }
    if seen.reasoning or seen.captured:
        texts |= {"reasoning": seen.reasoning or "", "captured": readable(seen.captured or "")}
    if seen.other_content:
        texts["other_content"] = seen.other_content
    if verify := seen.verify:
        texts |= {
            "verify.error": _error(verify),
            "verify.stderr": readable(verify.stderr),
            "verify.stdout": readable(verify.stdout),
        }
    if seen.requests or seen.changed_files:
        texts |= {"requests": _lines(seen.requests), "files.changed": _lines(seen.changed_files)}
    if trace := seen.trace:
        texts |= {
            "trace.tools": _calls(trace),
            "trace.refused": _calls(trace.refused or Trace()),
            "trace.commands": _lines(trace.commands),
            "trace.reads": _lines(trace.reads),
            "trace.skills": _lines(trace.skills),
        }
    if seen.file_texts:
        texts |= {FILE + name: text for name, text in seen.file_texts.items()}
    if seen.written:
        names = list(seen.written)
        texts |= {_WRITTEN + name: seen.written[name] for name in names[:_MOST_WRITTEN]}
        # Any that is empty or is left out above is still named.
        texts["files.changed"] = _lines(dict.fromkeys((*(seen.changed_files or ()), *names)))
    return texts


def _error(seen: Observation) -> str:
    return str(seen.error) if seen.error else ""


def _number(number: int | None) -> str:
    return "" if number is None else str(number)


def _calls(trace: Trace) -> str:
    return _lines(f"{tool.name} {to_json(tool.arguments)}" for tool in trace.tools)


def _lines(items: Iterable[Json] | None) -> str:
    return "".join(f"{as_text(item)}\n" for item in items or ())
