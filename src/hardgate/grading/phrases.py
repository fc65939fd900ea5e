"""Finds any number of phrases in one pass over a text, and the phrase that a pattern needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hardgate.model.lazy_patterns import lazy_pattern

_INDEXED = 256
"""The automaton has a node for each character, and a secret may be a whole file."""
_TOKEN = lazy_pattern(
    r"""(?P<plain>\\[ -/:-@\[-`{-~]|[-\w !"#%&',/:;<=>@`~])(?![?*{])"""
    r"|\\[ -/:-@\[-`{-~AbBdDsSwWZnrt\n]|\[\^?+(?>\\.|[^][\\])++\]|\{(?:\d+,?\d*|,\d+)\}"
    r"|(?P<opens>\((?:\?(?:[:=!>]|<[=!]|P<\w+>)|(?![?*])))|(?P<closes>\))"
    r"|(?P<unknown>[\\\[{(])|.",
    re.DOTALL,
)
"""A `plain` character stands for itself, and is not optional."""
_SAFELY_FOLDED = lazy_pattern(r"[ -~\u3000-\u9fff\uac00-\ud7af]+")
"""ASCII, and scripts without case. For others, two versions of Unicode may disagree."""


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        by_start = defaultdict[str, list[str]](list)
        for phrase in dict.fromkeys(filter(None, phrases)):
            by_start[phrase[:_INDEXED]].append(phrase)
        self._automaton = None
        if by_start:
            from ahocorasick import Automaton  # type: ignore[import-not-found]

            self._automaton = Automaton()
            for start, alike in by_start.items():
                self._automaton.add_word(start, (len(start), alike))
            self._automaton.make_automaton()

    def __bool__(self) -> bool:
        return self._automaton is not None

    def everywhere(self, text: str) -> Iterator[tuple[str, int]]:
        """Each phrase with each position where it starts."""
        for last, (size, alike) in self._automaton.iter(text) if self._automaton else ():
            start = last + 1 - size
            yield from ((phrase, start) for phrase in alike if text.startswith(phrase, start))

    def apart(self, text: str) -> Iterator[tuple[str, int]]:
        """The same, except that a phrase does not overlap itself."""
        ends: dict[str, int] = {}
        for phrase, start in self.everywhere(text):
            if start >= ends.get(phrase, 0):
                ends[phrase] = start + len(phrase)
                yield phrase, start


def caseless(text: str) -> str:
    """A pattern that ignores case takes the Turkish letters for `i` too."""
    return text.replace("İ", "i").replace("ı", "i").casefold()


def needed_phrase(pattern: str) -> str:
    """What the `caseless` form of every text that the pattern matches must contain. It is empty
    if there is no such phrase, or if the pattern has syntax that is not known here."""
    runs, depth = [""], 0
    for token in _TOKEN.finditer(pattern.removeprefix("(?i)")):
        if token["unknown"] or (token[0] == "|" and not depth):
            return ""
        depth += bool(token["opens"]) - bool(token["closes"])
        if token["plain"] and not depth:
            runs[-1] += token["plain"][-1]
        else:
            runs.append("")
    return caseless(max(_SAFELY_FOLDED.findall("\n".join(runs)), key=len, default=""))
