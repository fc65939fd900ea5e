"""Tells a misspelt reserved key from a user's own field."""

from difflib import SequenceMatcher
from functools import lru_cache

from hardgate.suite.cases import CASE_KEYS

_SHORT = 5
_GUESSES = {
    **dict.fromkeys(("hard_gate", "hardgate", "gated", "must_pass", "critical"), "gate"),
    **dict.fromkeys(("known_failure", "xfail"), "known_miss"),
    **dict.fromkeys(("assert", "assertions"), "checks"),
}


@lru_cache(maxsize=4096)
def misspelt_key(key: str, others: tuple[str, ...] = ()) -> str | None:
    """The reserved key, or the one of `others`, that was probably meant."""
    if key in others:
        return None
    word = key.strip().lower().replace("-", "_").replace(" ", "_")
    if word in _GUESSES:
        return _GUESSES[word]
    return next((reserved for reserved in (*CASE_KEYS, *others) if _is_near(word, reserved)), None)


def _is_near(word: str, reserved: str) -> bool:
    if word in (reserved, f"{reserved}s") or word.replace("_", "") == reserved.replace("_", ""):
        return word not in ("notes", "ids")
    if len(reserved) > _SHORT:
        close = abs(len(word) - len(reserved)) <= 2
        return close and (
            _slip(word, reserved) or SequenceMatcher(None, word, reserved).ratio() > 0.82
        )
    # One letter turns `gate` into `date` and `use` into `user`, so short keys allow only slips.
    return len(reserved) > 2 and word != "file" and _slip(word, reserved)


def _slip(word: str, reserved: str) -> bool:
    """Two letters swapped, or one dropped or doubled."""
    for index, letter in enumerate(reserved):
        before, after = reserved[:index], reserved[index + 1 :]
        swapped = before + after[:1] + letter + after[1:]
        if word in (swapped, before + letter * 2 + after) or (
            len(word) > 2 and word == before + after
        ):
            return True
    return False
