"""Turns the logs of Claude Code, Codex and OpenAI-style agents into one `Trace`."""

from hardgate.agents.traces.reading import FORMATS, read_trace, with_trace
from hardgate.agents.traces.transcript import TraceError

__all__ = ["FORMATS", "TraceError", "read_trace", "with_trace"]
