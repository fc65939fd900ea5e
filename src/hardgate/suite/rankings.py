"""Reads a suite's rankings, and what each case counts as relevant."""

import math
import re
from collections.abc import Mapping, Sequence

from msgspec import UNSET

from hardgate.grading.jsonpath import select
from hardgate.grading.subjects import validate_subject
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse, suggestion
from hardgate.model.keys import Label, labels
from hardgate.model.spec import CatalogFile, RankingSpec
from hardgate.model.suite import Ranking
from hardgate.model.values import Json, is_number
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.suite_files import SuiteFiles

_SEPARATOR = re.compile(r"[,;|\n，；、]")


def read_rankings(document: SuiteDocument) -> tuple[Ranking, ...]:
    written = document.spec.ranking
    entries = [written] if isinstance(written, RankingSpec) else written
    rankings: list[Ranking] = []
    for index, entry in enumerate(entries):
        keys: tuple[Json, ...] = ("ranking",) if entry is written else ("ranking", index)
        name, catalog = entry.name, None
        if len(entries) > 1 and (not name or any(name == other.name for other in rankings)):
            document.add("bad_ranking", Message("suite.unnamed_ranking"), *keys)
        with document.catching(*keys, "results"):
            validate_subject(entry.results)
        with document.catching(*keys, "catalog"):
            catalog = None if entry.catalog is UNSET else _catalog(entry.catalog, document.files)
        how = (entry.results, entry.relevant, entry.k, entry.match, tuple(entry.fields))
        rankings.append(Ranking(name, *how, catalog, document.place(*keys)))
    return tuple(rankings)


def _catalog(written: CatalogFile | Sequence[Label] | str, files: SuiteFiles) -> frozenset[str]:
    source = CatalogFile(written) if isinstance(written, str) else written
    if not isinstance(source, CatalogFile):
        return frozenset(labels(source))
    found = select(source.at, files.document(source.file))
    names = found[0] if len(found) == 1 and isinstance(found[0], list) else found
    if not names or any(isinstance(name, dict | list) for name in names):
        raise refuse("bad_ranking", Message("suite.catalog_without_ids", file=Name(source.file)))
    return frozenset(labels(names))


def relevant_grades(ranking: Ranking, data: Mapping[str, Json]) -> dict[str, float]:
    field, written, catalog = Name(ranking.relevant), data.get(ranking.relevant), ranking.catalog
    if written in (None, "", [], {}):
        message = Message("suite.nothing_relevant", field=field)
        remedy = suggestion(field, data.keys() - {field}, message.remedy)
        raise refuse("bad_relevant", message, remedy)
    if isinstance(written, str) and _SEPARATOR.search(written) and written not in (catalog or ()):
        raise refuse("bad_relevant", Message("suite.one_id_or_several", field=field, text=written))
    grades = written if isinstance(written, dict) else dict.fromkeys(labels(written), 1)
    if "" in grades or not all(is_number(g) and math.isfinite(g) for g in grades.values()):
        raise refuse("bad_relevant", Message("suite.bad_grades", field=field))
    for name in grades:
        if catalog is not None and name not in catalog:
            message = Message("suite.not_in_catalog", name=name)
            raise refuse("not_in_catalog", message, suggestion(name, catalog, message.remedy))
    return {name: grade + 0 for name, grade in grades.items()}
