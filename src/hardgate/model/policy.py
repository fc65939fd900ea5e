"""The rules that a suite sets for its verdict. Stored with each run."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from hardgate.model.disclosure import Id, Named, Own, Prose

Explain = Literal["nothing", "regressions", "differences"]
Ratchet = Literal["warn", "balanced", "strict"]
BOUNDS = ("min", "max", "max_drop", "max_rise")
DEFAULT_DIFF_ON = ("exit_code", "output", "status")


class KnownMiss(Struct, frozen=True, kw_only=True):
    reason: Prose[str]
    plan: Prose[str | None] = None


class Threshold(Struct, frozen=True, kw_only=True):
    """One bound on one metric."""

    metric: Own[str]
    bound: Literal["min", "max", "max_drop", "max_rise"]
    limit: float
    per: Literal["category", "layer", "label"] | None = None
    line: int | None = None
    of_classes: bool = False
    """The metric is that of a `classification`. Elsewhere a measure may have its name."""


class Requires(Struct, frozen=True, kw_only=True):
    min_cases: int = 0
    scenarios: Id[tuple[str, ...]] = ()
    gates: Id[tuple[str, ...]] = ()
    categories: Id[Mapping[str, int]] = field(default_factory=dict)
    line: int | None = None


class Policy(Struct, frozen=True, kw_only=True):
    thresholds: tuple[Threshold, ...] = ()
    requires: Requires = field(default_factory=Requires)
    explain: Explain = "nothing"
    diff_on: Named[tuple[str, ...]] = DEFAULT_DIFF_ON
    vary: Own[tuple[str, ...]] = ()
    max_invalid: float = 0.1
    advisory: bool = False
    noisy: bool = False
    ratchet: Ratchet = "strict"

    @property
    def has_max_drop(self) -> bool:
        return any(threshold.bound == "max_drop" for threshold in self.thresholds)
