"""Tells a regression from noise by running a flipped case again on both sides.

Only a pair whose sides disagree is evidence. If the candidate is no worse, such a pair is at most
as likely to be a fall (the baseline does better) as a rise. The test bets on falls, and by
Ville's inequality its stake multiplies by 1/a with a chance of at most a, whenever it stops.
The flip itself is never counted, as it is the reason why the case was picked.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hardgate.model.result import Confirmation

Pair = tuple[float | None, float | None]
"""How much of what got worse held on the baseline and on the candidate, from 0 to 1. None: that
side could not be judged."""
FlipOutcome = Literal["regressed", "flaky", "unsettled"]

MAX_PAIRS = 30
FALSE_ALARMS = 0.005
"""The most that a run risks of calling any case regressed that is no worse."""
_BET_ON_FALL = 0.95
_GAIN = math.log(2 * _BET_ON_FALL)
_LOSS = math.log(2 * (1 - _BET_ON_FALL))
_BENEFIT_OF_DOUBT = 6
"""Falls imagined when guessing how the remaining pairs would go. More costs more calls, and
catches smaller regressions. It has no bearing on false alarms."""
_UNJUDGED_IN_A_ROW = 5


@dataclass(slots=True)
class _Tally:
    pairs: int = 0
    baseline_passes: int = 0
    candidate_passes: int = 0
    falls: int = 0
    evidence: float = 0.0
    unjudged_in_a_row: int = 0

    def add(self, pair: Pair) -> None:
        baseline, candidate = pair
        if baseline is None or candidate is None:
            self.unjudged_in_a_row += 1
            return
        self.unjudged_in_a_row = 0
        self.pairs += 1
        self.baseline_passes += baseline == 1
        self.candidate_passes += candidate == 1
        if baseline != candidate:
            self.falls += baseline > candidate
            self.evidence += _GAIN if baseline > candidate else _LOSS

    def outcome(self, enough: float) -> FlipOutcome | None:
        """None while more pairs are worth running."""
        if self.evidence >= enough:
            return "regressed"
        if self.unjudged_in_a_row >= _UNJUDGED_IN_A_ROW:
            return "unsettled"
        hopeful_rate = (self.falls + _BENEFIT_OF_DOUBT) / (self.pairs + _BENEFIT_OF_DOUBT)
        if self.evidence + (MAX_PAIRS - self.pairs) * hopeful_rate * _GAIN >= enough:
            return None
        # With nothing but falls there is no sign of noise, however high the bar.
        return "flaky" if self.falls < self.pairs else "unsettled"


def confirm_flips(
    flips: Sequence[str],
    run_pairs: Callable[[Sequence[str], int], Mapping[str, Pair]],
    *,
    risk: float = FALSE_ALARMS,
    screened: Collection[str] = (),
) -> dict[str, Confirmation]:
    """Settles each flip, in rounds of one fresh pair for every case that is still open.

    `run_pairs` gets the open ids and the round, from 0. It leaves out an id once the budget is
    spent. The `risk` of a false alarm is shared among the flips. Those that are `screened` are
    so common that they are only followed up if the candidate fails in the first pair too.
    """
    tallies = {case_id: _Tally() for case_id in flips}
    if not tallies:
        return {}
    enough = math.log(len(tallies) / risk)
    outcomes: dict[str, FlipOutcome] = {}
    for round_number in range(MAX_PAIRS):
        still_open = [case_id for case_id in tallies if case_id not in outcomes]
        if not still_open:
            break
        pairs = run_pairs(still_open, round_number)
        for case_id in still_open:
            if case_id not in pairs:
                outcomes[case_id] = "unsettled"
                continue
            (tally := tallies[case_id]).add(pairs[case_id])
            if case_id in screened and tally.pairs == tally.candidate_passes == 1:
                outcomes[case_id] = "flaky"
            elif outcome := tally.outcome(enough):
                outcomes[case_id] = outcome
    return {
        case_id: Confirmation(
            outcome=outcomes.get(case_id, "unsettled"),
            pairs=tally.pairs,
            baseline_passes=tally.baseline_passes,
            candidate_passes=tally.candidate_passes,
        )
        for case_id, tally in tallies.items()
    }
