"""All that is known of the runs once they are read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.values import Json
from hardgate.report.site.baseline_cases import SuiteCases
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.series import Series


class Content(NamedTuple):
    runs: Sequence[IndexedRun]
    """Newest first."""
    series: Mapping[str, Series]
    cases: Mapping[str, SuiteCases]
    evidence: Sequence[Json]
    skipped: Mapping[str, Message]
    results_only: bool
