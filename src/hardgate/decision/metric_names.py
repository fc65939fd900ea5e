"""The metrics: how their names are read, and what each means."""

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from hardgate.messages import Figure, Message
from hardgate.model.report import Unit


class MetricKind(NamedTuple):
    unit: Unit
    meaning_id: str
    takes_k: bool = False
    ranking: bool = False
    needs_ids: bool = False
    """It needs to know all that is relevant, which only `match: id` does."""

    def meaning(self, k: int | None = None) -> Message:
        return Message(self.meaning_id, k=Figure(k or "K"))


_ranking = partial(MetricKind, "fraction", ranking=True)
KINDS = {
    "pass_rate": MetricKind("rate", "decision.metric.pass_rate"),
    "score": MetricKind("score", "decision.metric.score"),
    "score.": MetricKind("score", "decision.metric.dimension"),
    "pass@": MetricKind("rate", "decision.metric.pass_any", takes_k=True),
    "pass^": MetricKind("rate", "decision.metric.pass_all", takes_k=True),
    "repaired_pass_rate": MetricKind("rate", "decision.metric.repaired"),
    "hit@": MetricKind("rate", "decision.metric.hit", takes_k=True, ranking=True),
    "recall@": _ranking("decision.metric.recall", takes_k=True, needs_ids=True),
    "precision@": _ranking("decision.metric.precision", takes_k=True),
    "mrr": _ranking("decision.metric.mrr"),
    "mrr@": _ranking("decision.metric.mrr_at", takes_k=True),
    "ndcg": _ranking("decision.metric.ndcg", needs_ids=True),
    "ndcg@": _ranking("decision.metric.ndcg_at", takes_k=True, needs_ids=True),
    "map": _ranking("decision.metric.map", needs_ids=True),
    "map@": _ranking("decision.metric.map_at", takes_k=True, needs_ids=True),
    "tokens": MetricKind("number", "decision.metric.tokens"),
    "cost": MetricKind("number", "decision.metric.cost"),
    "tokens_per_case": MetricKind("number", "decision.metric.tokens_per_case"),
    "cost_per_case": MetricKind("number", "decision.metric.cost_per_case"),
    "latency_p": MetricKind("seconds", "decision.metric.latency", takes_k=True),
}
MEASURE = MetricKind("number", "decision.metric.measure")
_NAME = re.compile(r"(?:(?P<ranking>.+)\.)?(?P<kind>[a-z_]+[@^]?)(?P<k>[1-9][0-9]{0,5})?")
_DECIDING = ("pass_rate", "score", "pass@", "pass^")


class MetricName(NamedTuple):
    kind: str
    """A key of KINDS, or empty for a measure."""
    k: int | None = None
    part: str = ""
    """The ranking or dimension that it is about."""

    @property
    def about(self) -> MetricKind:
        return KINDS.get(self.kind, MEASURE)

    @property
    def judges_cases(self) -> bool:
        """A floor on it takes the place of "every case must pass"."""
        return self.kind in _DECIDING or self.about.ranking


@cache
def parse_name(name: str) -> MetricName:
    match = _NAME.fullmatch(name)
    kind = KINDS.get(match["kind"]) if match else None
    if (
        match
        and kind
        and kind.takes_k == bool(match["k"])
        and (kind.ranking or not match["ranking"])
    ):
        k = int(match["k"]) if kind.takes_k else None
        return MetricName(match["kind"], k, match["ranking"] or "")
    if name.startswith("score."):
        return MetricName("score.", part=name.removeprefix("score."))
    return MetricName("")


def unit(name: str) -> Unit:
    return parse_name(name).about.unit


def meaning(name: str) -> Message:
    parsed = parse_name(name)
    return parsed.about.meaning(parsed.k)


def examples() -> Iterable[str]:
    """A name of each kind, for suggestions and the reference."""
    for kind, about in KINDS.items():
        yield f"{kind}K" if about.takes_k else kind.replace(".", ".DIMENSION")
