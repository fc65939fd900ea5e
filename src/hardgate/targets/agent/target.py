"""Runs one trial of an agent, in a home of its own."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from hardgate.clients.files import fresh_folder
from hardgate.clients.processes import Processes, kill_strays
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import NotInstalledError, diagnose
from hardgate.model.observation import Call, Observation
from hardgate.model.values import as_text
from hardgate.targets.agent.agent import Agent, Session
from hardgate.targets.agent.claude_code import ClaudeCode
from hardgate.targets.agent.codex import Codex
from hardgate.targets.agent.home import HOME, furnish
from hardgate.targets.agent.installed import installed_skills
from hardgate.targets.agent.stream import Stream
from hardgate.targets.base import SimpleTarget

AGENTS = {agent.name: agent for agent in (ClaudeCode(), Codex())}
_answers: WeakKeyDictionary[Processes, dict[tuple[str, ...], Observation]] = WeakKeyDictionary()
"""What each run has asked of a program. A run opens its target once for each job."""
_asking = threading.Lock()


def unknown_agent(name: str) -> Message:
    return Message("agent_target.unknown", name=Name(name), known=[*map(Keyword, AGENTS)])


class AgentTarget(SimpleTarget):
    def respond(self, call: Call) -> Observation:
        agent = _installed(call)
        with _fresh_home() as home:
            # A workflow sets a variable to the empty string where it has no such secret.
            env = {k: v for k, v in call.env.items() if v or k not in agent.variables}
            call = replace(call, env=furnish(home, env))
            skills = installed_skills(call.cwd / agent.skills_folder)
            session = Session(call=call, home=home, skills=skills, ask=partial(self._ask, call))
            launch, stream = agent.set_up(session), Stream(agent, session)
            ended = self.processes.run(
                [*call.argv, *launch.flags],
                cwd=call.cwd,
                env={**launch.env, **call.env},
                timeout=call.timeout,
                stdin=session.prompt,
                max_output=call.max_output,
                until=stream.has_told_enough,
            )
            stdout, stderr = (
                text.replace(str(home), HOME) for text in (ended.stdout, ended.stderr)
            )
            return stream.read(replace(ended, stdout=stdout, stderr=stderr))

    def _ask(self, call: Call, *arguments: str) -> Observation:
        argv = (*call.argv, *arguments)
        with _asking:
            known, key = _answers.setdefault(self.processes, {}), (call.env.get("PATH", ""), *argv)
            if key not in known:
                with fresh_folder() as folder:
                    known[key] = self.processes.run_call(replace(call, argv=argv, cwd=folder))
            return known[key]


@contextmanager
def _fresh_home() -> Iterator[Path]:
    with fresh_folder() as home:
        try:
            yield home
        finally:
            # An agent starts its shells in sessions of their own.
            kill_strays("CODEX_HOME", str(home / ".codex"))


def _installed(call: Call) -> Agent:
    name, program = as_text(call.settings["agent"]), call.argv[0]
    if name not in AGENTS:
        raise NotInstalledError([diagnose("bad_target", unknown_agent(name))])
    agent = AGENTS[name]
    if "\0" in program or shutil.which(program, path=os.pathsep.join(os.get_exec_path(call.env))):
        return agent
    if "program" in call.settings:
        message = Message("agent_target.no_program", program=Name(program))
    else:
        title, package = Keyword(agent.title), Keyword(agent.package)
        message = Message(
            "agent_target.not_installed", agent=title, program=Keyword(program), package=package
        )
    raise NotInstalledError([diagnose("not_installed", message)])
