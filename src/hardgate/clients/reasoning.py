"""Parts a model's reasoning from its answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern

_OPEN, _CLOSE = "<think>", "</think>"
# Before Python 3.11.5, `(?:…)*+` keeps what its last, failed round read. `(?>…)*+` does not.
_TOKEN = lazy_pattern(
    r"""^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^\n`]*\n
            (?>(?![ \t]*(?P=fence))[^\n]*\n)*+ [ \t]*(?P=fence)[ \t\r]*$
      | (?P<triple>\"\"\"|''')(?s:.*?)(?P=triple)
      | `{3,} | `[^`\n]*+` | (?<!\\)"(?>[^"\\\n]|\\.)*+" | [“‘「『]</?think>
      | (?<![\w\\])[rbf]{0,2}'(?>[^'\\\n]|\\.)*+'(?!\w)
      | (?P<tag></?think>)""",
    re.VERBOSE | re.MULTILINE,
)
"""A tag, or code or a quotation, inside which a tag is only text."""
_BARE_CLOSE = lazy_pattern(r"""(?<![`"'])</think>|</think>(?![`"'])""")
_IN_A_SENTENCE = lazy_pattern(r"(?:[\w,:#/=-][ \t]+|[(\[/*|^\\]|\*\?|^[ \t]{4,})\Z")
_NEW_PASSAGE = lazy_pattern(r"[ \t\r]*\n(?:[ \t\r]*\n\s*\S|```|[\[{])")
_AFTER_TAG = lazy_pattern(r"\s*\n|[ \t]*")
_NAMED_AS_TAG = lazy_pattern(r" ?(?:标签|標籤|标记|標記)")
_NEAR = 200
_VENDORS_TAGS = (
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)
"""Of Magistral, Kimi, Seed and gpt-oss, where no server has parsed them."""
_PROMPTED_TAGS = tuple((f"<{tag}>", f"</{tag}>") for tag in ("thinking", "thought", "scratchpad"))


class Parted(NamedTuple):
    answer: str
    reasoning: str | None = None
    """None where there was none, and empty where the tags held nothing."""

    @property
    def only_reasons(self) -> bool:
        return self.reasoning is not None and not self.answer.strip()


def split_reasoning(text: str, *more: str, prompted: bool = False) -> Parted:
    """Takes out `<think>` passages. `more` is reasoning that came apart from the text.

    A chat template may write the opening tag itself, and a token limit may come before the closing
    one, so either can be missing. A tag in code, in quotes or inside a sentence is left alone.
    Other tags count where the text opens with one. `prompted` adds those that a prompt asks for,
    which a check on the whole answer may demand.
    """
    for opening, closing in _VENDORS_TAGS + _PROMPTED_TAGS * prompted:
        if (start := text.lstrip()).startswith(opening):
            thought, _, answer = start.removeprefix(opening).partition(closing)
            reasoning = "\n".join(filter(None, map(str.strip, (*more, thought))))
            return Parted(_AFTER_TAG.sub("", answer, count=1), reasoning)
    thoughts, kept, rest = [part for part in more if part], "", text
    was_paired = False
    while (_OPEN in rest or _CLOSE in rest) and (tag := next(_tags(rest), None)):
        before, after = rest[: tag.start()], rest[tag.end() :]
        if tag[0] == _CLOSE and was_paired:
            # The reasoning had ended, so the user is shown what stands before this tag.
            thought, kept = "", kept + before
        elif tag[0] == _CLOSE:
            thought, kept = kept + before, ""
        elif end := _closing(after):
            thought, after = after[: end.start()], after[end.end() :]
            kept += before if before.strip() else ""
            was_paired = True
        else:
            thought, kept, after = kept + before + after, "", ""
        thoughts.append(thought)
        # The indentation of a first line of code stays.
        rest = _AFTER_TAG.sub("", after, count=1)
    reasoning = "\n".join(filter(None, map(str.strip, thoughts)))
    return Parted(kept + rest, reasoning if thoughts else None)


def _unquoted(text: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text) if token["tag"])


def _closing(text: str) -> re.Match[str] | None:
    """Reasoning may speak of the tag, and may also leave a quote or a fence open."""
    closing = (tag for tag in _unquoted(text) if tag[0] == _CLOSE and not _is_mention(tag))
    return next(closing, None) or _BARE_CLOSE.search(text)


def _tags(text: str) -> Iterator[re.Match[str]]:
    return (tag for tag in _unquoted(text) if not _is_mention(tag))


def _is_mention(tag: re.Match[str]) -> bool:
    text, start, end = tag.string, tag.start(), tag.end()
    near = text[max(start - _NEAR, 0) : start]
    before, after = near.rpartition("\n")[2], text[end : end + _NEAR].partition("\n")[0]
    if before and _NAMED_AS_TAG.match(after):
        return True
    if tag[0] == _OPEN:
        if not near.strip():
            return False
        is_closed = text.find(_CLOSE, end) >= 0
        if not before:
            return after.startswith(" ") and bool(after.strip()) and not is_closed
        return not (is_closed and (not after.strip() or before.rstrip().endswith((".", "!", "。"))))
    if _NEW_PASSAGE.match(text, end) and _OPEN not in before:
        return False
    return _OPEN in before or bool(_IN_A_SENTENCE.search(before))
