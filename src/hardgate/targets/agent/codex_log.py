"""The session log that Codex keeps in its home, which tells more than its trace."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from hardgate.agents.traces import events_of
from hardgate.clients.tool_calls import Event
from hardgate.grading.subjects import parse_json
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text, field_at
from hardgate.targets.agent.home import HOME

_FAILURE = lazy_pattern(r"Process exited with code ([1-9]\d*)\n(?s:.*?)Output:\n((?s:.*))")


class CodexLog:
    def __init__(self, home: Path) -> None:
        logs = sorted((home / ".codex/sessions").rglob("*.jsonl"))
        text = logs[0].read_text("utf-8", "replace") if logs else ""
        self._entries = events_of(text.replace(str(home), HOME))

    def noted(self, kind: str, key: str) -> list[Json]:
        found = (field_at(e, "payload", key) for e in self._entries if e.get("type") == kind)
        return [value for value in found if value]

    def commands_beyond(self, traced: Iterable[str]) -> Iterator[tuple[int, Event]]:
        """The trace has no item for a command that seems to have run into the sandbox. Each comes
        with the number of traced commands before it."""
        before = 0
        known, commands = Counter(map(str.strip, traced)), dict[str, str]()
        for entry in self._entries:
            call_id = as_text(field_at(entry, "payload", "call_id"))
            arguments = parse_json(as_text(field_at(entry, "payload", "arguments")))
            if isinstance(command := field_at(arguments, "cmd"), str):
                commands[call_id] = command.strip()
            elif (output := field_at(entry, "payload", "output")) and call_id in commands:
                known[command := commands[call_id]] -= 1
                if known[command] < 0 and (failure := _FAILURE.search(as_text(output))):
                    item = {"id": call_id, "type": "command_execution", "command": command}
                    ending = {"exit_code": int(failure[1]), "aggregated_output": failure[2]}
                    whole = item | ending | {"status": "failed"}
                    yield before, {"type": "item.completed", "item": whole}
                else:
                    before += 1
