"""Reads a suite's top-level keys into their types: its spec, target, rankings and vars."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from msgspec import UNSET

from hardgate.grading.jsonpath import select
from hardgate.grading.subjects import MISSING, parse_json, validate_subject
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostic, Location, diagnose, refuse, suggestion
from hardgate.model.keys import Label, keys_of, labels
from hardgate.model.located import place_at
from hardgate.model.spec import CatalogFile, RankingSpec, SuiteSpec
from hardgate.model.suite import Ranking, SuiteTarget
from hardgate.model.validation import read_keys
from hardgate.model.values import Json, WrittenFloat, to_json
from hardgate.redaction.diagnostics import MaskedDiagnostics
from hardgate.targets.kinds import KINDS, find_kind, named_kinds, target_keys
from hardgate.templates.suite_files import SuiteFiles

EXTENSION_PREFIX = "x-"


class SuiteDocument:
    """A suite file while it is being read, and the mistakes that have been found in it."""

    def __init__(self, written: Json, file: str, files: SuiteFiles) -> None:
        self.written, self.file, self.files = written, file, files
        if not isinstance(written, dict):
            raise refuse("bad_suite", Message("suite.no_suite"), place=self.place())
        self.diagnostics = MaskedDiagnostics(written.get("never_print"))
        values = read_keys(written, SuiteSpec, "", self.place(), self.diagnostics)
        self.spec = SuiteSpec(**values)
        """A key with a mistake reads as absent here, so that the rest can still be checked."""
        keys, known = [k for k in written if not k.startswith(EXTENSION_PREFIX)], keys_of(SuiteSpec)
        self.broken = {key for key in keys if key.lstrip("$") not in values}
        for key in (key for key in keys if key not in known):
            misplaced = Message("suite.move_under_target")
            remedy = misplaced if key in target_keys() else suggestion(key, known)
            self.add("unknown_key", Message("suite.unknown_key", key=Name(key)), key, remedy=remedy)

    def place(self, *keys: str | int) -> Location:
        return place_at(self.written, keys, Location(self.file, 1))

    def sound(self, key: str) -> Json:
        """A key as it was written, for its templates. None where it is absent or broken."""
        return None if key in self.broken else self.written.get(key)

    def add(
        self, code: str, message: Message, *keys: str | int, remedy: Message | None = None
    ) -> None:
        """A mistake in the value under that path of keys."""
        self.diagnostics.add(code, message, remedy, self.place(*keys))

    def catching(self, *keys: str | int) -> AbstractContextManager[None]:
        """Errors that know no place get that of the value under that path of keys."""
        return self.diagnostics.catching(self.place(*keys))


def read_target(document: SuiteDocument) -> SuiteTarget:
    """One with a mistake reads as an empty command."""
    settings, diagnostics = document.spec.target, document.diagnostics
    kinds, before = named_kinds(settings), diagnostics.seen
    for key in settings:
        if key not in target_keys() and not find_kind(key):
            unknown = Message("validation.unknown_key", owner=Keyword("target"), key=Name(key))
            document.add(
                "unknown_key", unknown, "target", key, remedy=suggestion(key, target_keys())
            )
        elif len(kinds) == 1 and key not in (kinds[0].name, *keys_of(kinds[0].spec)):
            takers = [Keyword(name) for name, kind in KINDS.items() if key in keys_of(kind.spec)]
            own = Name(kinds[0].name)
            ignored = Message("suite.ignored_key", kind=own, key=Name(key), kinds=takers)
            document.add("bad_target", ignored, "target", key)
    if len(kinds) == 1:
        read_keys(settings, kinds[0].spec, "target", document.place("target"), diagnostics)
        with document.catching("target", kinds[0].name):
            if diagnostics.seen == before:
                return SuiteTarget(kinds[0], kinds[0].prepare(settings))
    elif diagnostics.seen == before and "target" not in document.broken:
        message = Message("suite.no_kind" if "target" in document.written else "suite.no_target")
        if kinds:
            message = Message("suite.many_kinds", kinds=[Name(kind.name) for kind in kinds])
        remedy = Message("suite.one_kind", kinds=[*map(Keyword, KINDS)])
        document.add("bad_target", message, "target", remedy=remedy)
    return SuiteTarget(KINDS["command"], {})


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


def read_vars(
    document: SuiteDocument, given: Mapping[str, str], arm: Mapping[str, Json]
) -> tuple[dict[str, Json], tuple[Diagnostic, ...]]:
    """Also a mistake for each that has no value. It reads as empty, so the rest can be checked."""
    variables, unset = dict(document.spec.vars), []
    for name, text in given.items():
        variables[name] = text if isinstance(variables.get(name), str) else _typed(text)
    variables |= arm
    for name in [name for name, value in variables.items() if value is None]:
        variables[name] = ""
        message = Message("suite.missing_var", name=Name(name))
        unset.append(diagnose("missing_var", message, place=document.place("vars", name)))
    return variables, tuple(unset)


def _typed(text: str) -> Json:
    """As YAML would read it, but a target always gets the same spelling."""
    value = parse_json(text)
    if isinstance(value, float):
        return WrittenFloat(value).spelled(text)
    return value if value is not MISSING and value is not None and to_json(value) == text else text
