"""The metrics: how their names are read, and what each means."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from hardgate.model.report import Unit


class Kind(NamedTuple):
    unit: Unit
    meaning: str
    ranking: bool = False
    needs_ids: bool = False
    """It needs to know all that is relevant, which only `match: id` does."""


KINDS = {
    "pass_rate": Kind("rate", "The share of judged cases that pass; an error counts as no pass."),
    "score": Kind("score", "The mean score: each case's weighted share of passed checks."),
    "score.": Kind("score", "The mean score in one dimension."),
    "pass@": Kind("rate", "The chance that at least one of {k} tries passes."),
    "pass^": Kind("rate", "The chance that all of {k} tries pass."),
    "repaired_pass_rate": Kind("rate", "The share that passes at first or after a repair round."),
    "hit@": Kind(
        "rate",
        "The share of cases with any relevant result in the top {k} (often called Recall@{k}).",
        ranking=True,
    ),
    "recall@": Kind(
        "fraction",
        "The share of all relevant items found in the top {k} (true recall).",
        True,
        True,
    ),
    "precision@": Kind("fraction", "The share of the top {k} places that are relevant.", True),
    "mrr": Kind("fraction", "The mean of one over the first relevant result's rank.", True),
    "mrr@": Kind("fraction", "The mean of one over the first relevant rank, to rank {k}.", True),
    "ndcg": Kind(
        "fraction", "Graded gain, discounted by rank, against the best order.", True, True
    ),
    "ndcg@": Kind("fraction", "Graded gain in the top {k}, against the best order.", True, True),
    "map": Kind("fraction", "The mean of the precision at each relevant item.", True, True),
    "map@": Kind("fraction", "The mean precision at each relevant item, to rank {k}.", True, True),
    "tokens": Kind("number", "Tokens used by all cases together."),
    "cost": Kind("number", "The cost of all cases together, by your prices."),
    "tokens_per_case": Kind("number", "The mean tokens of a case."),
    "cost_per_case": Kind("number", "The mean cost of a case, by your prices."),
    "latency_p": Kind("seconds", "{k}% of calls took at most this long."),
}
MEASURE = Kind("number", "The mean of a number in the output; a case without it counts as 0.")
_NAME = re.compile(r"(?:(?P<ranking>.+)\.)?(?P<kind>[a-z_]+[@^]?)(?P<k>[1-9][0-9]{0,5})?")
_DECIDING = ("pass_rate", "score", "pass@", "pass^")


class MetricName(NamedTuple):
    kind: str
    """A key of KINDS, or empty for a measure."""
    k: int | None = None
    part: str = ""
    """The ranking or dimension that it is about."""

    @property
    def about(self) -> Kind:
        return KINDS.get(self.kind, MEASURE)

    @property
    def judges_cases(self) -> bool:
        """A floor on it takes the place of "every case must pass"."""
        return self.kind in _DECIDING or self.about.ranking


@cache
def parse_name(name: str) -> MetricName:
    match = _NAME.fullmatch(name)
    if match and match["kind"] in KINDS:
        takes_k = "{k}" in KINDS[match["kind"]].meaning
        if takes_k == bool(match["k"]) and (KINDS[match["kind"]].ranking or not match["ranking"]):
            k = int(match["k"]) if takes_k else None
            return MetricName(match["kind"], k, match["ranking"] or "")
    if name.startswith("score."):
        return MetricName("score.", part=name.removeprefix("score."))
    return MetricName("")


def unit(name: str) -> Unit:
    return parse_name(name).about.unit


def meaning(name: str) -> str:
    parsed = parse_name(name)
    return parsed.about.meaning.format(k=parsed.k)


def examples() -> Iterable[str]:
    """A name of each kind, for suggestions and the reference."""
    for kind, about in KINDS.items():
        yield f"{kind}K" if "{k}" in about.meaning else kind.replace(".", ".DIMENSION")
