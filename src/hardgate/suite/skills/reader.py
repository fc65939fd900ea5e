"""Turns a suite's `skills` into cases: one lint, the trigger queries and the tasks of each."""

import os
import posixpath
from collections.abc import Iterator

from hardgate.clients.files import shown_path
from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.located import Row
from hardgate.model.skills import Skill, SkillCase
from hardgate.model.values import Json
from hardgate.suite.settings import SuiteDocument
from hardgate.suite.skills.attachments import Attacher
from hardgate.suite.skills.case_ids import LINT_ID, CaseIds
from hardgate.suite.skills.evals import EvalsReader
from hardgate.suite.skills.folders import SkillFolder, find_folders
from hardgate.suite.skills.layouts import Layout
from hardgate.suite.skills.mistakes import Mistakes


class SkillsReader:
    def __init__(self, document: SuiteDocument, *, is_baseline: bool) -> None:
        self._document, self._files = document, document.files
        self._mistakes, self._before = (
            Mistakes(document, is_baseline=is_baseline),
            document.diagnostics.seen,
        )
        self._folders = find_folders(document, self._mistakes)
        self._layout = Layout(document, self._folders)
        self._answers = {os.path.realpath(self._files.root / f) for f in self._layout.answers}

    def read(self) -> list[tuple[Row, SkillCase]]:
        cases = {folder: [*self._cases(folder)] for folder in self._folders}
        unread = [(why, Location(file.shown)) for file, why in self._layout.unread.items()]
        bare = [_no_evals(folder) for folder, own in cases.items() if len(own) == 1]
        is_empty = len(bare) == len(cases) and self._document.diagnostics.seen == self._before
        # Where there is nothing to run, a long list of skills would bury the likely cause.
        for message, place in unread + (bare[:3] if is_empty else bare):
            if is_empty:
                self._mistakes.refuse("empty_suite", message, place)
            else:
                self._mistakes.note(message, place)
        return [case for own in cases.values() for case in own]

    def _cases(self, folder: SkillFolder) -> Iterator[tuple[Row, SkillCase]]:
        skill, ids = self._skill(folder), CaseIds(self._mistakes)
        yield _case(LINT_ID, SkillCase(skill, "lint"), folder.place, prompt="")
        for file in self._layout.owned[folder.name]:
            evals = []
            with self._document.diagnostics.catching(Location(file.shown)):
                written = self._files.document(file.name)
                evals = EvalsReader(file, folder, self._mistakes).read(written)
            attacher = Attacher(self._files, folder, file, self._answers, self._mistakes)
            for own, layer, each in ids.of_file(evals):
                prompt, copied, inline = attacher.attach(each)
                case = SkillCase(skill, layer, statements=each.statements, attached=copied)
                if layer == "trigger":
                    case = case._replace(should_trigger=each.should_trigger, statements=())
                given = {key: v for key, v in (("files", inline), ("note", each.name)) if v}
                yield _case(own, case, each.place, prompt=prompt, **given)

    def _skill(self, folder: SkillFolder) -> Skill:
        """Its folder may hold answers that are another skill's, or that are not read."""
        shown = shown_path(folder.path, self._files.root)
        held = {f for f in self._layout.answers if shown == "." or f.startswith(f"{shown}/")}
        answers = sorted(held.union(file.shown for file in self._layout.owned[folder.name]))
        return Skill(folder.name, shown, folder.installed_as, tuple(answers), folder.listing)


def _case(own: str, case: SkillCase, place: Location, **fields: Json) -> tuple[Row, SkillCase]:
    labels = {"id": f"{case.skill.name}/{own}", "category": case.skill.name, "layer": case.layer}
    return Row(labels | fields, place), case


def _no_evals(folder: SkillFolder) -> tuple[Message, Location]:
    path = Name(posixpath.join(posixpath.dirname(folder.place.file or ""), "evals/evals.json"))
    return Message("skill_files.no_evals", skill=Name(folder.name), path=path), folder.place
