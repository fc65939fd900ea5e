"""A repository with one skill, and stand-ins for both agents on PATH."""

import os
import shlex
from pathlib import Path

import pytest

import support
from hardgate.targets.agent.target import AGENTS
from support.skills import PYTHON, SkillsProject

REPLAY = [*PYTHON, str(Path(support.__path__[0], "replayed_agent.py"))]


class AgentProject(SkillsProject):
    def __init__(self, root):
        super().__init__(root)
        self.bin, self.home = root.parent / "bin", root.parent / "home"
        (self.home / "tmp").mkdir(parents=True)
        for program in ("claude", "codex"):
            self.launcher(self.bin / program, program)
        self.skill("tidy")

    def launcher(self, path, program, first=""):
        script = f'#!/bin/sh\n{first}\nexec {shlex.join([*REPLAY, program])} "$@"\n'
        self.write(path, script).chmod(0o755)

    def hardgate(self, *arguments, env=None, stdin=None):
        own = {"PATH": f"{self.bin}:{os.defpath}", "HOME": str(self.home), "CI": ""}
        return super().hardgate(*arguments, env=own | (env or {}))

    def agent(self, name, env=None, **keys):
        return {"agent": name, "env": {"CALL_LOG": str(self.log), **(env or {})}, **keys}

    def query(self, name, text, *, fires=False, outer=None, **keys):
        """Runs one trigger query, and gives its case."""
        self.evals("tidy", tasks={}, triggers={text: fires})
        self.suite(target=self.agent(name, **keys))
        [case] = self.run("--layer", "trigger", env=outer).cases.values()
        return case

    def ask(self, name, prompt="unfired", outer=None, **keys):
        """Runs one case of a suite that has no `skills`."""
        cases = [{"id": "a", "prompt": prompt, "checks": [{"not_contains": "never said"}]}]
        self.write("a.eval.yml", {"target": self.agent(name, **keys), "cases": cases})
        return self.run(env=outer)

    def trials(self):
        return [call for call in self.calls() if call["prompt"]]


@pytest.fixture
def agents(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "PYENV_", "NVM_")):
            monkeypatch.delenv(name)
    project = AgentProject(tmp_path / "project")
    monkeypatch.setattr("tempfile.tempdir", str(project.home / "tmp"))
    return project


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param
