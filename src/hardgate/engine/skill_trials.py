"""A trial in a suite of skills: which of them are installed, and whether one fired."""

import os
import posixpath
import shutil
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from hardgate.agents.skill_files import files_of, is_shared
from hardgate.agents.skill_lint import lint
from hardgate.engine import trial_folder
from hardgate.engine.jobs import Pairing
from hardgate.grading.grade import last_words
from hardgate.messages import Message, Name
from hardgate.model.observation import Call, Observation, Trace
from hardgate.model.skills import PLUGIN_ROOT, SKILL_FILE, Skill
from hardgate.model.suite import Case
from hardgate.templates.suite_files import SuiteFiles


class SkillTrials:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, suite, owner = pairing, pairing.cases, pairing.target
        self._present = {
            skill.name: skill
            for skill in owner.skills
            if (pairing.code / skill.folder / SKILL_FILE).is_file()
        }
        # The tree under test may know a renamed skill by another name than the case does.
        self._names = {case.id: case.skill.skill.name for case in owner.cases if case.skill}
        self._answers = {file for s in (*suite.skills, *owner.skills) for file in s.eval_files}
        self._attachments = SuiteFiles(suite.folder, suite.root, suite.reads.borrow)
        self._files: dict[str, Mapping[str, Path]] = {}

    def own(self, case: Case) -> Skill | None:
        """The case's skill in the tree under test, if it is there."""
        name = case.skill and self._names.get(case.id, case.skill.skill.name)
        return self._present.get(name or "")

    def needs_call(self, case: Case) -> bool:
        return case.skill is None or (case.skill.layer != "lint" and bool(self.own(case)))

    def without_call(self, case: Case) -> Observation:
        if skill := self.own(case):
            return lint(skill, self._pairing.code)
        assert case.skill
        missing = Message("skills.not_there", skill=Name(case.skill.skill.name))
        return Observation(fault="not_started", error=missing)

    def prepare(self, case: Case, call: Call, tmp: Path, *, control: bool) -> Call:
        """Skills compete for a query, so all are installed. A task gets its own alone."""
        own, is_task = self.own(case), case.skill_layer == "task"
        skills = [own] if own and is_task else list(self._present.values())
        folder_of = self._pairing.target.target.kind.skills_folder
        if not (home := folder_of and folder_of(call.settings)):
            return call
        for skill in skills:
            # `copy` may have brought it, with its evals.
            shutil.rmtree(tmp / home / skill.installed_as, ignore_errors=True)
        files = {
            posixpath.normpath(f"{home}/{skill.installed_as}/{name}"): path
            for skill in skills
            for name, path in self._files_of(skill).items()
            # Among the agent's own folders, one skill's shared files could sway every query.
            if case.has_answer or not is_shared(name)
        }
        trial_folder.fill(tmp, {} if control else files, {})
        for skill in () if control else skills:
            _expand_plugin_root(tmp / home / skill.installed_as / SKILL_FILE)
        if case.skill:
            attached = {n: self._attachments.locate(p) for n, p in case.skill.attached.items()}
            trial_folder.fill(tmp, attached, {})
        return replace(
            call,
            skills=() if control else tuple(skill.installed_as for skill in skills),
            stop_at_skill=own.installed_as if own and not is_task else None,
        )

    def with_firing(self, case: Case, seen: Observation) -> Observation:
        """An agent that did not reach its end may yet have fired the skill, so nothing is known."""
        own, trace = self.own(case), seen.trace or Trace()
        if own is None or case.skill is None:
            return seen
        # As in any check, what is forbidden counts even where it was refused.
        used = (trace.with_refused if case.skill.should_trigger is False else trace).skills
        fired = own.installed_as in {name.rpartition(":")[2] for name in used}
        if case.skill_layer != "trigger":
            return replace(seen, fired=fired if seen.trace else None)
        if fired:
            return replace(seen, fired=True, fault=None, error=None, exit_code=None)
        if seen.fault == "unavailable":
            return seen
        if seen.fault or seen.exit_code or seen.trace is None:
            cause = seen.error or Message("grading.exited", code=seen.exit_code or 0)
            if not seen.error and (words := last_words(seen.stderr)):
                cause = Message("grading.with_cause", message=cause, cause=words)
            return replace(seen, fault="unavailable", error=Message("skills.unknown", cause=cause))
        return replace(seen, fired=False)

    def _files_of(self, skill: Skill) -> Mapping[str, Path]:
        if skill.name not in self._files:
            self._files[skill.name] = files_of(skill, self._pairing.code, self._answers)
        return self._files[skill.name]


def _expand_plugin_root(file: Path) -> None:
    """A trial's skills are a project's, for which the agent would leave the variable as it is."""
    if file.is_file() and (variable := PLUGIN_ROOT.encode()) in (text := file.read_bytes()):
        # The copy may be read-only.
        file.unlink()
        file.write_bytes(text.replace(variable, os.fsencode(file.parents[2])))
