"""Which names, of suites and of cases, stood for one thing at some time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from hardgate.report.site.run_index import IndexedRun
from hardgate.store.renames import renamed_suites

K = TypeVar("K", str, tuple[str, str])


class Families(NamedTuple):
    """Each name that a rename touched, with the one that stands for all that it is linked to."""

    suites: dict[str, str]
    cases: dict[tuple[str, str], tuple[str, str]]
    """A case's suite goes by its family here."""

    def of_suite(self, name: str) -> str:
        return self.suites.get(name, name)


def families_of(runs: Sequence[IndexedRun]) -> Families:
    suites = _linked(pair for run in runs for pair in renamed_suites(run.report).items())

    def renamed_cases() -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
        for run in runs:
            for (suite, case), (old_suite, old_case) in run.renames.items():
                new = suites.get(suite, suite), case or ""
                yield new, (suites.get(old_suite, old_suite), old_case or "")

    return Families(suites, _linked(renamed_cases()))


def _linked(pairs: Iterable[tuple[K, K]]) -> dict[K, K]:
    members: dict[K, list[K]] = {}
    for pair in pairs:
        few, many = sorted((members.setdefault(name, [name]) for name in pair), key=len)
        if few is not many:
            many += few
            members.update(dict.fromkeys(few, many))
    return {name: family[0] for name, family in members.items()}
