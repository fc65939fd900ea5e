"""Reads an agent's trace while it is printed, and once it is whole."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hardgate.agents.traces import events_of, with_trace
from hardgate.agents.traces.calls import calls_of
from hardgate.clients.tool_calls import Event
from hardgate.messages import Keyword, Message, Name
from hardgate.model.observation import Observation
from hardgate.model.values import to_json
from hardgate.targets.agent.agent import Agent, Session
from hardgate.targets.agent.endings import is_locked_out, with_ending


class Stream:
    def __init__(self, agent: Agent, session: Session) -> None:
        self._agent, self._session = agent, session
        self._text = ""
        self._events: list[Event] = []

    def has_told_enough(self, lines: str) -> bool:
        self._events += events_of(lines)
        if is_locked_out(self._agent, self._events) or self._untested(self._events, ""):
            return True
        if not self._session.call.stop_at_skill:
            return False
        self._text += lines
        return self._has_fired(self._traced(Observation(stdout=self._text)), self._events)

    def read(self, ended: Observation) -> Observation:
        agent, events, seen = self._agent, events_of(ended.stdout), self._traced(ended)
        if len(mended := agent.mended(self._session, seen, events)) > len(events):
            whole = "\n".join(map(to_json, mended))
            seen = replace(self._traced(replace(ended, stdout=whole)), stdout=ended.stdout)
        if skill := self._untested(events, ended.stderr):
            error = Message("agent_target.left_out", agent=Keyword(agent.title), skill=Name(skill))
            seen = replace(seen, fault="unavailable", error=error)
        elif self._has_fired(seen, events):
            seen = replace(seen, fault=None, error=None, exit_code=None)
        else:
            seen = with_ending(agent, seen, events)
        if seen.trace is None:
            return seen
        used = (name for name in self._skills(seen, seen.trace.skills, events) if name != skill)
        seen = replace(seen, trace=replace(seen.trace, skills=tuple(used)))
        return agent.completed(self._session, seen)

    def _traced(self, printed: Observation) -> Observation:
        return with_trace(printed, self._agent.name, self._session.call.cwd)

    def _skills(
        self, seen: Observation, called: Iterable[str], events: Sequence[Event]
    ) -> tuple[str, ...]:
        """Names each installed skill by its folder, however it was loaded."""
        agent, session = self._agent, self._session
        invoked = agent.invoked(session, events) if any(map(agent.is_reply, events)) else []
        folders = {skill.name: skill.folder for skill in session.skills}
        folders |= {skill.folder: skill.folder for skill in session.skills}
        names = (*invoked, *called, *agent.also_read(seen))
        return tuple(dict.fromkeys(folders.get(name, name) for name in names))

    def _has_fired(self, seen: Observation, events: Sequence[Event]) -> bool:
        """A call with no result may yet fail, unless its skill is at work in a sub-agent."""
        calls = calls_of(seen.trace, seen.outcomes) if seen.trace else []
        forked = any(call.outcome.delegated for call in calls)
        ran = (c for c in calls if c.outcome.state != "unanswered" or forked)
        called = (name for call in ran if not call.is_refused for name in call.share.skills)
        return self._session.call.stop_at_skill in self._skills(seen, called, events)

    def _untested(self, events: Sequence[Event], stderr: str) -> str | None:
        """The case's skill, if the model was never offered it. It would then pass every query
        that must not fire it."""
        call = self._session.call
        tested = [call.stop_at_skill] if call.stop_at_skill else call.skills
        own = (skill for skill in self._session.skills if skill.folder in tested)
        return next((s.folder for s in own if self._agent.left_out(s, events, stderr)), None)
