"""Regular expressions that are compiled on first use. A run needs few of Hardgate's own, and
compiling them all would take a sixth of its start-up time."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Call its methods. The functions of `re` do not take it as an argument."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
