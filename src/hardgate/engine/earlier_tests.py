"""Finds the tests that a JUnit suite had on the baseline, and what is unknown about them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import cast

from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import StoredSuite
from hardgate.baseline.suites import BaselineSuite, BaselineTree
from hardgate.engine.jobs import Pairing
from hardgate.engine.runtime import Runtime
from hardgate.formats.junit.ids import shared_name
from hardgate.formats.junit.renames import has_position, outline, renamed_tests
from hardgate.grading.recordings import GATE_SKIPPED
from hardgate.messages import Message, Name, some
from hardgate.model.errors import InputError
from hardgate.model.ports import RecordedCase
from hardgate.model.suite import Case, Suite, under_stricter_store
from hardgate.redaction.masking import Masker
from hardgate.targets.recorded.reports import UNLOADED, RecordedTests


def with_earlier_tests(
    earlier: BaselineSuite, new: Suite, chosen: Sequence[Case], tree: BaselineTree, runtime: Runtime
) -> BaselineSuite:
    """`chosen` are the candidate's selected cases. Raises where nothing is known."""
    old, stored = cast(Suite, earlier.suite), earlier.stored
    # A suite that was not selected has made no report.
    now = _report(Pairing.of(new), runtime) if new.cases else None
    found, unloaded = _in_history(stored, new, runtime.masker) if stored else ([], {})
    own, before = Pairing.of(under_stricter_store(old, new)), None
    is_sound = stored and not unloaded and not stored.has_older_rules
    if not is_sound or (now and _needs_report(found, now)):
        try:
            before = _report(own, runtime)
        except (InputError, NotOwnCodeError):
            if not stored:
                raise
        else:
            # Older rules may have given other ids, but results that agree can still be reused.
            saves_a_run = stored and stored.has_older_rules and not old.is_fixed_recording
            older = stored if saves_a_run and not unloaded else None
            stored = stored if is_sound else None
            # The history may hold tests that a fresh checkout cannot load.
            if not (stored and before.unloaded):
                unloaded = before.unloaded
                found, stored = _aligned(before, now, found, stored)
                stored = stored or older
    found = [case for case in found if case.id not in unloaded]
    if now and any(case.id in now.unloaded and not case.skip for case in chosen):
        # That blocks, and a test that is missing may just not have been reached.
        found = [case for case in found if case.id in now.cases]
    renamed = (
        _renamed(found, before, now, own, runtime, earlier.renamed_titles) if before and now else {}
    )
    # The runner may have skipped a test only for want of a file, so it is not taken for new.
    runs_now = {name for name, case in now.cases.items() if not case.skipped} if now else set()
    woken = {c.id for c in found if c.skipped and renamed.get(c.id, c.id) in runs_now}
    found = [case._replace(skipped=False) if case.id in woken else case for case in found]
    return earlier._replace(
        suite=tree.load(old, found),
        stored=stored,
        unlisted=_unlisted(unloaded),
        renamed_tests=renamed,
        woken_tests=frozenset(woken),
    )


def _renamed(
    found: Sequence[RecordedCase],
    before: RecordedTests,
    now: RecordedTests,
    pairing: Pairing,
    runtime: Runtime,
    titles: Mapping[str, str],
) -> dict[str, str]:
    @cache
    def ids_again() -> Collection[str]:
        """Only a second run tells a random id from one that was edited."""
        if not pairing.target.is_fixed_recording:
            with suppress(InputError, NotOwnCodeError):
                again = cast(RecordedTests, runtime.record(pairing))
                again.align_with(now)
                return again.cases
        return before.cases

    ids = {case.id for case in found}
    failures = {name: said for name, said in before.failures.items() if name in ids}
    return renamed_tests(
        failures, now.failures, lambda name: name not in ids_again(), titles=titles
    )


def _aligned(
    before: RecordedTests,
    now: RecordedTests | None,
    found: list[RecordedCase],
    stored: StoredSuite | None,
) -> tuple[list[RecordedCase], StoredSuite | None]:
    """The baseline's cases, and its stored run if that still has each result under its id."""
    as_read, current = before.tests, now.tests if now else {}
    if now:
        before.align_with(now)
    moved = any(before.tests.get(name) is not as_read[name] for name in current if name in as_read)
    if moved or not stored:
        return list(before.cases.values()), None
    # A stored id that a fresh run spells otherwise is a random one.
    fresh = {outline(name) for name in as_read.keys() - {case.id for case in found}}
    found = [case for case in found if case.id in as_read or outline(case.id) not in fresh]
    kept = {case.id: case for case in found if case.id in before.cases or case.id not in as_read}
    return list({**before.cases, **kept}.values()), stored


def _report(pairing: Pairing, runtime: Runtime) -> RecordedTests:
    return cast(RecordedTests, runtime.recording(pairing))


def _needs_report(stored: Sequence[RecordedCase], now: RecordedTests) -> bool:
    """The history holds ids alone, which do not tell namesakes or shifted rows apart, or a hook
    from a test."""
    before = {case.id: case for case in stored}
    added = (name for name in now.cases if name not in before)
    return any(
        name not in now.cases or now.cases[name].skipped > case.skipped
        for name, case in before.items()
    ) or any(
        shared_name(name) != name or now.tests[name].role == "hook" or has_position(name)
        for name in added
    )


def _in_history(
    stored: StoredSuite, new: Suite, masker: Masker
) -> tuple[list[RecordedCase], dict[str, Message]]:
    """The stored cases as their report had them, and those that stand for unlisted tests."""
    found, unloaded = [], {}
    for case, each in zip(stored.cases(), stored.found(new, masker), strict=True):
        said = {check.message.id: check.message for check in case.result.unmet if check.message}
        found.append(each._replace(skipped=True) if GATE_SKIPPED in said else each)
        if UNLOADED in said:
            unloaded[each.id] = said[UNLOADED]
    return found, unloaded


def _unlisted(unloaded: Mapping[str, Message]) -> Message | None:
    if not unloaded:
        return None
    cause = next(iter(unloaded.values())).arguments["cause"]
    return Message("junit.baseline_unloaded", tests=some(map(Name, unloaded), 3), cause=cause)
