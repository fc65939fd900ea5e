"""Brings the secrets that an MCP server's output does not show to where checks and masks look."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from msgspec.structs import replace

from hardgate.grading.leaks import SecretFinder
from hardgate.grading.patterns import UnjudgedError
from hardgate.model.observation import Observation, ToolResult
from hardgate.model.values import to_json
from hardgate.redaction.masking import Masker

_SHORTEST_ACROSS_ITEMS = 8


def with_secrets_in_view(seen: Observation, masker: Masker) -> Observation:
    """Afterwards it has no blocks and no descriptions, so neither is ever stored."""
    if (result := seen.tool_result) is None:
        return seen
    seen = replace(seen, tool_result=ToolResult(wraps=result.wraps))
    if not masker.secrets:
        return seen
    if (whole := _rejoined(result, masker)) != list(result.blocks):
        seen = _with_blocks(seen, result.blocks, whole)
    others = (seen.other_content, *_with_secrets(result.descriptions, masker))
    return replace(seen, other_content="\n".join(filter(None, others)) or None)


def _rejoined(result: ToolResult, masker: Masker) -> list[str]:
    """Blocks that share a secret become one. The items of a list could spell a short secret or
    match a pattern by chance."""
    blocks, finder = result.blocks, _across_items(masker) if result.is_list else masker.finder
    text, ends = "".join(blocks), list(accumulate(map(len, blocks[:-1])))
    # Where a pattern is too slow to tell, `never_print` gets the whole and says so.
    spans = [(0, len(text))]
    with suppress(UnjudgedError):
        spans = finder.spans(text) if ends else []
    cuts = [end for end in ends if not any(first < end < last for first, last in spans)]
    pieces = zip([0, *cuts], [*cuts, len(text)], strict=True)
    return [text[start:end] for start, end in pieces] if blocks else []


@lru_cache(maxsize=8)
def _across_items(masker: Masker) -> SecretFinder:
    literals = (secret for secret in masker.secrets if not secret.is_pattern)
    return SecretFinder([each for each in literals if len(each.text) >= _SHORTEST_ACROSS_ITEMS])


def _with_blocks(seen: Observation, old: Sequence[str], new: Sequence[str]) -> Observation:
    def changed(text: str) -> str:
        text = text.replace("\n".join(old), "\n".join(new))
        return text.replace(to_json(list(old)), to_json(list(new)))

    return replace(
        seen,
        stdout=changed(seen.stdout),
        other_content=seen.other_content and changed(seen.other_content),
        error=seen.error and seen.error.map(changed),
    )


@lru_cache(maxsize=8)
def _with_secrets(descriptions: tuple[str, ...], masker: Masker) -> list[str]:
    """Each is searched as the line that it will be, since a pattern may have an anchor."""
    return [text for text in descriptions if masker.text(line := f"\n{text}\n") != line]
