"""Counts the calls that a run makes, with their tokens and their cost."""

import threading
from collections.abc import Mapping

from hardgate.model.report import Spending, Usage


class Meter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spent: dict[str, Spending] = {}

    def target(self, suite: str, tokens: int | None, cost: float | None) -> None:
        self._add(suite, Spending(target=_one_call(tokens, cost)))

    def judge(self, suite: str, tokens: int | None, cost: float | None) -> None:
        self._add(suite, Spending(judge=_one_call(tokens, cost)))

    @property
    def by_suite(self) -> Mapping[str, Spending]:
        return dict(self._spent)

    def _add(self, suite: str, more: Spending) -> None:
        with self._lock:
            self._spent[suite] = self._spent.get(suite, Spending()) + more


def _one_call(tokens: int | None, cost: float | None) -> Usage:
    return Usage(calls=1, tokens=tokens, cost=cost, unpriced=int(cost is None))
