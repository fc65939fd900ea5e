"""Finds the calls that an `off_limits` message is about.

Only the run could match a pattern against the disk, so this goes by what the message names.
"""

from collections.abc import Sequence

from hardgate.agents.file_accesses import file_accesses
from hardgate.agents.traces.calls import TracedCall
from hardgate.messages import Message
from hardgate.model.values import digest
from hardgate.redaction.masking import MASK


def trespasses(message: Message | None, calls: Sequence[TracedCall]) -> list[int]:
    """Their places in the list. Empty where calls that differ fit the message alike."""
    if not (message and message.id.startswith("agents.off_limits.")):
        return []
    path, by = message.arguments.get("path"), message.arguments.get("by")
    sign = message.id.rpartition(".")[2]
    found = [at for at, call in enumerate(calls) if _fits(call, sign, path, by)]
    if sign == "read" and MASK not in str(path):
        return found
    alike = {digest([calls[at].tool.name, calls[at].tool.arguments]) for at in found}
    return found if len(alike) == 1 else []


def _fits(call: TracedCall, sign: str, path: object, by: object) -> bool:
    if sign == "read":
        return path in call.share.reads
    if by in call.share.commands:
        return True
    return by == call.tool.name and any(
        own == path if sign == "looked" else reach != "named"
        for own, _, reach in file_accesses(call.share)
    )
