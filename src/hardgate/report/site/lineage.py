"""What a suite or a case was called earlier in the history, so that a rename does not end it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from hardgate.model.report import Report
from hardgate.store.renames import renamed_suites

Key = tuple[str, str | None]
"""A suite's name, with a case's id or with None for the suite itself."""
Renames = Mapping[Key, Key]
"""The former name of each that one run renamed."""


class Stretch(NamedTuple):
    """The positions at which something had one name."""

    key: Key
    positions: range


def run_order(report: Report) -> tuple[str, str]:
    return report.started_at, report.id


def _commit_time(report: Report) -> datetime:
    try:
        time = datetime.fromisoformat(report.ordered_at)
    except ValueError:
        time = datetime.min
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def is_proposal(report: Report) -> bool:
    return not report.origin.mainline and report.origin.event != "local"


def suite_renames(report: Report) -> dict[Key, Key]:
    return {(name, None): (old, None) for name, old in renamed_suites(report).items()}


class Lineage:
    """A position is a commit of the default branch, or a run where none of those is stored."""

    def __init__(
        self,
        reports: Iterable[Report],
        renames_in: Callable[[Report], Renames] = suite_renames,
        has_case: Callable[[Report, Key], bool] = lambda report, key: False,
    ) -> None:
        ordered = sorted(reports, key=run_order)
        settled = _settled(ordered)
        self.positions = {run.id: position for position, runs in enumerate(settled) for run in runs}
        self._end = len(settled)
        steps: defaultdict[int, dict[Key, Key]] = defaultdict(dict)
        proposed: dict[tuple[Key, Key], None] = {}
        for report in ordered:
            if report.id in self.positions:
                steps[self.positions[report.id]].update(renames_in(report))
            else:
                proposed |= dict.fromkeys(renames_in(report).items())

        def seen(key: Key) -> Iterator[int]:
            for position, runs in enumerate(settled):
                if any(has_case(run, key) if key[1] else _has_suite(run, key) for run in runs):
                    yield position

        # The run of the merge may be lost, or have had no baseline. A pull request's then stands
        # in, where the one name did give way to the other.
        known = {new for step in steps.values() for new in step}
        for new, old in (pair for pair in proposed if pair[0] not in known):
            first = next(seen(new), None)
            if first is not None and max(seen(old), default=first) < first:
                steps[first].setdefault(new, old)
        self._steps = [(at, step, set(step.values())) for at, step in sorted(steps.items()) if step]

    def stretches(self, key: Key, position: int) -> Iterator[Stretch]:
        """Newest first, of what is called `key` at `position`."""
        end = self._end + 1
        for at, step, left in reversed(self._steps):
            if at > position:
                continue
            earlier = _before(key, step, left)
            if earlier != key:
                yield Stretch(key, range(at, end))
                if earlier is None:
                    return
                key, end = earlier, at
        yield Stretch(key, range(end))

    def suite_identity(self, name: str, report: Report) -> tuple[str, int]:
        """The same for all runs of one suite, whatever it was called."""
        position = self.positions.get(report.id, self._end)
        *_, first = self.stretches((name, None), position)
        return first.key[0], first.positions.start


def _before(key: Key, step: Renames, left: set[Key]) -> Key | None:
    """None for a newcomer that took a name which another left at that step."""
    if key in step:
        return step[key]
    suite, case = key
    if (suite, None) in step:
        key = step[suite, None][0], case
    elif (suite, None) in left:
        return None
    return None if key in left else key


def _has_suite(report: Report, key: Key) -> bool:
    return any(suite.name == key[0] for suite in report.suites)


def _settled(ordered: list[Report]) -> list[list[Report]]:
    """The runs at each position, oldest first."""
    by_commit = defaultdict(list)
    for report in ordered:
        if report.origin.mainline and not report.candidate.dirty:
            by_commit[report.candidate.commit or report.id].append(report)
    if by_commit:
        return [by_commit[commit] for commit in _oldest_first(by_commit)]
    return [[report] for report in [r for r in ordered if not is_proposal(r)] or ordered]


def _oldest_first(commits: Mapping[str, list[Report]]) -> list[str]:
    """By date, but never before a known ancestor: a clock can be wrong."""
    ordered: dict[str, None] = {}
    seen: set[str] = set()
    waiting = sorted(commits, key=lambda commit: _commit_time(commits[commit][0]))[::-1]
    while waiting:
        if (commit := waiting[-1]) in seen:
            ordered.setdefault(waiting.pop())
            continue
        seen.add(commit)
        ancestors = dict.fromkeys(one for run in commits[commit] for one in _ancestors(run))
        waiting += [one for one in ancestors if one and one in commits and one not in seen]
    return list(ordered)


def _ancestors(report: Report) -> Iterator[str | None]:
    yield report.candidate.parent
    if report.baseline and report.origin.event == "push":
        yield report.baseline.commit
