"""What differs between the agents' programs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.tool_calls import Event
from hardgate.messages import Message
from hardgate.model.observation import Call, Observation
from hardgate.model.values import as_text
from hardgate.targets.agent.installed import InstalledSkill

_DEFAULT_TOOLS = ("Read", "Write", "Edit", "Bash")


@dataclass(frozen=True, kw_only=True)
class Session:
    """One trial of an agent."""

    call: Call
    home: Path
    skills: Sequence[InstalledSkill]
    ask: Callable[..., Observation]
    """Runs the agent's program with these arguments alone, once in a run."""

    @property
    def prompt(self) -> str:
        return as_text(self.call.settings["prompt"])

    @property
    def model(self) -> str:
        return as_text(self.call.settings.get("model") or "")

    @property
    def args(self) -> list[str]:
        return [*map(as_text, self.call.settings.get("args", ()))]

    @property
    def suite_tools(self) -> list[str]:
        return [*map(as_text, self.call.settings.get("tools", _DEFAULT_TOOLS))]

    @property
    def tools(self) -> list[str]:
        """Beyond loading a skill and reading its own folder, which is all that a query needs."""
        return [] if self.call.stop_at_skill else self.suite_tools


class Launch(NamedTuple):
    flags: Sequence[str]
    env: Mapping[str, str]


class Agent:
    name: str
    """In a suite. It names the format of its trace too."""
    title: str
    executable: str
    package: str
    skills_folder: str
    variables: tuple[str, ...]
    """Its credentials and its provider's address."""
    log_in: Message

    def set_up(self, session: Session) -> Launch:
        """Writes its settings into its home. Raises FaultError where it cannot work here."""
        raise NotImplementedError

    def complaint(self, event: Event) -> str | None:
        """What the event says went wrong with the provider, even if the agent tries again."""
        raise NotImplementedError

    def is_reply(self, event: Event) -> bool:
        """Whether the event shows that the model answered."""
        raise NotImplementedError

    def invoked(self, session: Session, events: Sequence[Event]) -> list[str]:
        """The folders of the skills that the prompt itself loads, with no call in the trace."""
        raise NotImplementedError

    def left_out(self, skill: InstalledSkill, events: Sequence[Event], stderr: str) -> bool:
        """Whether it says that it does not offer this skill to the model."""
        raise NotImplementedError

    def mended(self, session: Session, seen: Observation, events: list[Event]) -> list[Event]:
        """With the calls that it made and left out of its trace."""
        return events

    def also_read(self, seen: Observation) -> list[str]:
        """Skills that it read in a way that `trace.skills` does not show."""
        return []

    def completed(self, session: Session, seen: Observation) -> Observation:
        """With what its trace does not say, once it has ended."""
        return seen
