"""What `load` gives to `plan`: all that was read from the two trees and from stored runs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hardgate.baseline.suites import BaselineSuite, BaselineTree
from hardgate.engine.impact import Impact
from hardgate.engine.options import Options
from hardgate.engine.selection import CaseKey
from hardgate.model.report import Report
from hardgate.model.suite import Suite
from hardgate.redaction.masking import Masker
from hardgate.store.runs import Run
from hardgate.suite.workspace import SelectedSuite, Workspace


class Baseline(NamedTuple):
    tree: BaselineTree | None
    """None where there is no earlier commit, or it could not be had."""
    paired: Mapping[str, BaselineSuite] = {}
    """By the name of the candidate's suite."""
    removed: tuple[BaselineSuite, ...] = ()
    impacts: Mapping[str, Impact] = {}
    """For the suites that say what they depend on."""

    def suites(self) -> Iterator[Suite]:
        return (each.suite for each in (*self.paired.values(), *self.removed) if each.suite)


class Loaded(NamedTuple):
    options: Options
    workspace: Workspace
    draft: Report
    """What is known before planning: the commits, the records, and edits outside the suites."""
    suites: tuple[SelectedSuite, ...]
    masker: Masker
    baseline: Baseline | None = None
    """None in a run with no baseline."""
    to_regrade: Run | None = None
    failed: frozenset[CaseKey] | None = None
    """With `--failed`, the masked names of the cases to run again."""
    seconds: Mapping[CaseKey, float] = {}
    """With `--shard`, how long each case took last time."""
