"""Turns the logs of Claude Code, Codex and OpenAI-style agents into one `Trace`."""

from hardgate.targets.traces.reading import FORMATS, read_trace, with_trace
from hardgate.targets.traces.transcript import TraceError

__all__ = ["FORMATS", "TraceError", "read_trace", "with_trace"]
