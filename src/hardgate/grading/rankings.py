"""Finds the relevant results in a ranked answer."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from hardgate.grading.patterns import WORD_CHARACTER
from hardgate.grading.subjects import Subjects
from hardgate.grading.text import readable
from hardgate.messages import Message, Name
from hardgate.model.result import CheckResult, Ranked
from hardgate.model.suite import Ranking
from hardgate.model.values import Json, as_text, digest

KEPT_RESULTS = 20


def rank(ranking: Ranking, relevant: Mapping[str, float], subjects: Subjects | None) -> Ranked:
    """`subjects` is None for a failed answer, which returns nothing."""
    returned = all_results(ranking.results, ranking.fields, subjects) if subjects else []
    wanted = {readable(name) or name: grade for name, grade in relevant.items() if grade >= 1}
    unseen = dict(wanted)
    hits = []
    for position, result in enumerate(returned, 1):
        if ranking.match == "id":
            grade = unseen.pop(result, 0)
        else:
            found = (g for name, g in wanted.items() if _matches(ranking.match, name, result))
            grade = max(found, default=0)
        if grade:
            hits.append((position, grade))
    return Ranked(
        name=ranking.name,
        hits=tuple(hits),
        grades=tuple(sorted(wanted.values(), reverse=True)),
        returned=tuple(returned[: max(KEPT_RESULTS, ranking.k)]),
        relevant=tuple(wanted)[:KEPT_RESULTS],
        at=ranking.results,
        fields=tuple(ranking.fields),
    )


def all_results(at: str, fields: Sequence[str], subjects: Subjects) -> list[str]:
    return [readable(_text(result, fields)) for result in _results(at, subjects)]


def hit_check(ranking: Ranking, ranked: Ranked, layer: str | None) -> CheckResult:
    """The first ranking's say in a case's status."""
    first = ranked.hits[0][0] if ranked.hits else None
    held = first is not None and first <= ranking.k
    return CheckResult(
        name=f"hit@{ranking.k}",
        status="pass" if held else "fail",
        at=ranking.results,
        predicate="ranking",
        expected=list(ranked.relevant),
        actual=None if held else list(ranked.returned[: ranking.k]),
        message=None if held else _shortfall(ranking, ranked),
        layer=layer,
        key=digest(["ranking", ranking.name]),
    )


def _shortfall(ranking: Ranking, ranked: Ranked) -> Message | None:
    if ranked.hits:
        return Message("grading.first_relevant", rank=ranked.hits[0][0])
    if any(ranked.returned):
        return None
    return Message("grading.no_results", subject=Name(ranking.results))


def _results(at: str, subjects: Subjects) -> list[Json]:
    subject = subjects.at(at)
    data = subject.data
    if isinstance(data, list):
        return data
    if subject.kind == "stream":
        return [line.strip() for line in readable(subject.value).split("\n") if line.strip()]
    return [data] if isinstance(data, str) else []


def _text(result: Json, fields: Sequence[str]) -> str:
    if not (fields and isinstance(result, dict)):
        return as_text(result)
    parts = [result.get(field) for field in fields]
    flat = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return " ".join(as_text(item) for item in flat if item is not None)


def _matches(how: str, wanted: str, result: str) -> bool:
    if how == "label":
        return wanted == result
    wanted, result = (unicodedata.normalize("NFKC", text).casefold() for text in (wanted, result))
    if how == "keyword" or wanted not in result:
        return wanted in result
    before = f"(?<!{WORD_CHARACTER})" if re.match(WORD_CHARACTER, wanted[0]) else ""
    after = f"(?!{WORD_CHARACTER})" if re.match(WORD_CHARACTER, wanted[-1]) else ""
    return re.search(before + re.escape(wanted) + after, result) is not None
