"""Reads a suite's rankings, and what each case counts as relevant."""

import math
import re
from collections.abc import Mapping

from hardgate.grading.jsonpath import select
from hardgate.grading.subjects import validate_subject
from hardgate.model.errors import Diagnostics, refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.suite import Ranking
from hardgate.model.values import Json, is_number
from hardgate.suite.settings import Settings, labels
from hardgate.templates.suite_files import SuiteFiles

_SEPARATOR = re.compile(r"[,;|\n，；、]")


def read_rankings(
    settings: Settings, material: SuiteFiles, diagnostics: Diagnostics
) -> tuple[Ranking, ...]:
    written = settings.get("ranking", [])
    entries = written if isinstance(written, list) else [written]
    rankings: list[Ranking] = []
    for entry in entries:
        place = place_of(entry, None, settings.place("ranking"))
        name, catalog = entry.get("name", ""), None
        if len(entries) > 1 and (not name or any(name == other.name for other in rankings)):
            message = "Each of several rankings needs a name of its own."
            diagnostics.add("bad_ranking", message, "Add or change its `name`.", place)
        with diagnostics.catching(place_of(entry, "results", place)):
            validate_subject(entry["results"])
        with diagnostics.catching(place_of(entry, "catalog", place)):
            catalog = _catalog(entry["catalog"], material) if "catalog" in entry else None
        how, fields = entry.get("match", "id"), tuple(entry.get("fields", ()))
        results, relevant, k = entry["results"], entry["relevant"], int(entry["k"])
        rankings.append(Ranking(name, results, relevant, k, how, fields, catalog, place))
    return tuple(rankings)


def _catalog(written: Json, material: SuiteFiles) -> frozenset[str]:
    if isinstance(written, list):
        return frozenset(labels(written))
    source = written if isinstance(written, dict) else {"file": written}
    found = select(source.get("at", "$[*]"), material.document(source["file"]))
    names = found[0] if len(found) == 1 and isinstance(found[0], list) else found
    if not names or any(isinstance(name, dict | list) for name in names):
        message = f"The catalogue `{source['file']}` gives no list of ids."
        raise refuse("bad_ranking", message, 'Point `at` to them, like `at: "$[*].name"`.')
    return frozenset(labels(names))


def relevant_grades(ranking: Ranking, data: Mapping[str, Json]) -> dict[str, float]:
    field, written = ranking.relevant, data.get(ranking.relevant)
    if written in (None, "", [], {}):
        remedy = suggestion(field, data.keys() - {field}, "List at least one relevant id there.")
        raise refuse("bad_relevant", f"The case has nothing relevant in `{field}`.", remedy)
    if (
        isinstance(written, str)
        and _SEPARATOR.search(written)
        and written not in (ranking.catalog or ())
    ):
        message = f"`{field}` is the text `{written}`, which may be one id or several."
        raise refuse("bad_relevant", message, 'Write a list, like `["a", "b"]`.')
    grades = written if isinstance(written, dict) else dict.fromkeys(labels(written), 1)
    if "" in grades or not all(is_number(g) and math.isfinite(g) for g in grades.values()):
        message = f"`{field}` holds an empty id, or a grade that is no number."
        raise refuse("bad_relevant", message, "Give a list of ids, or a map from id to grade.")
    for name in grades if ranking.catalog is not None else ():
        if name not in (ranking.catalog or ()):
            remedy = suggestion(name, ranking.catalog or (), "Add it there, or fix the case.")
            raise refuse("not_in_catalog", f"`{name}` is not in the catalogue.", remedy)
    return {name: grade + 0 for name, grade in grades.items()}
