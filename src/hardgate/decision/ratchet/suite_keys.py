"""The ruling on each top-level key of a suite."""

from collections.abc import Callable, Iterable
from typing import get_args

from hardgate.decision.failure_messages import some
from hardgate.decision.figures import show
from hardgate.decision.findings import has_floor
from hardgate.decision.metric_names import unit
from hardgate.decision.ratchet.edit_log import EditLog
from hardgate.decision.threshold_rules import strictest
from hardgate.grading.implied import secret_key
from hardgate.model.errors import Location
from hardgate.model.policy import Explain
from hardgate.model.suite import Ranking, Suite
from hardgate.model.values import Json, digest

Ruling = Callable[[EditLog], None]


def _free(_: EditLog) -> None:
    """Prose, or a key that only the report reads."""


def _by_case(_: EditLog) -> None:
    """What it does to each case is ruled on there."""


def _by_comparability(_: EditLog) -> None:
    """A difference is `not_comparable`, which has a reason of its own."""


def _fixed(key: str, *, may_add: bool = False) -> Ruling:
    def rule(notes: EditLog) -> None:
        before, after = getattr(notes.old, key), getattr(notes.new, key)
        if digest(before) == digest(after):
            return
        if may_add and not before:
            notes.free(key, f"`{key}` was added.")
        else:
            notes.weaker(key, f"`{key}` changed: {notes.change(before, after)}.", after)

    return rule


def _store(notes: EditLog) -> None:
    before, after = notes.old.store, notes.new.store
    if before != after:
        notes.weaker("store", f"`store` changed: {before} → {after}.", after)


def _only_grows(
    key: str, read: Callable[[Suite], Iterable[str]], *, shrinks: bool = False
) -> Ruling:
    """A list that may get longer, or with `shrinks` one that may get shorter."""

    def rule(notes: EditLog) -> None:
        before, after = set(read(notes.old)), set(read(notes.new))
        for entry in sorted(before ^ after):
            message = f"`{key}` {'now lists' if entry in after else 'no longer lists'} `{entry}`."
            if (entry in after) == shrinks:
                notes.weaker(key, message, entry)
            else:
                notes.free(key, message)

    return rule


def _switch(key: str, read: Callable[[Suite], bool], meaning: str) -> Ruling:
    def rule(notes: EditLog) -> None:
        if read(notes.new) and not read(notes.old):
            notes.weaker(key, f"`{key}` was switched on, so {meaning}.", True)
        elif read(notes.old) and not read(notes.new):
            notes.free(key, f"`{key}` was switched off.")

    return rule


def _number(
    notes: EditLog, key: str, name: str, before: Json, after: Json, *, weaker: bool
) -> None:
    if before != after:
        message = f"`{name}` went from {before} to {after}."
        notes.weaker(key, message, [name, after]) if weaker else notes.free(key, message)


def _target(notes: EditLog) -> None:
    old, new = notes.old, notes.new
    if new.kind == "recorded" != old.kind:
        notes.weaker(
            "target", "The target is now `recorded`, so the code is no longer run.", new.target
        )
    elif old.kind == new.kind == "recorded" and _command(old) and not _command(new):
        notes.weaker("target", "The recorded file is no longer made by a `command`.", new.target)
    else:
        _measuring(notes)
        for key in {**old.target, **new.target}:
            before, after = old.target.get(key), new.target.get(key)
            if digest(before) != digest(after):
                notes.free("target", f"`target.{key}` changed: {notes.change(before, after)}.")


def _measuring(notes: EditLog) -> None:
    """The parts of `target` that say how results are read or measured, and not what is run."""
    old, new = notes.old, notes.new
    watched = [("recorded", key) for key in ("fields", "at", "sheet") if old.kind == new.kind]
    if any(threshold.metric.startswith("cost") for threshold in old.policy.thresholds):
        same_model = old.target.get("model", {}).get("name") == new.target.get("model", {}).get(
            "name"
        )
        watched += [("model", "prices")] * same_model
    for kind, key in watched:
        before, after = (suite.target.get(kind, {}).get(key) for suite in (old, new))
        if digest(before) != digest(after):
            notes.weaker(
                "target",
                f"`target.{kind}.{key}` changed: {notes.change(before, after)}.",
                [key, after],
            )
    if old.off_limits and "trace" in old.target and "trace" not in new.target:
        notes.weaker(
            "target", "`target.trace` was removed, so `off_limits` sees no reads.", "trace"
        )


def _command(suite: Suite) -> Json:
    return suite.target["recorded"].get("command")


def _thresholds(notes: EditLog) -> None:
    old, new = notes.old.policy, notes.new.policy
    for threshold in (*old.thresholds, *new.thresholds):
        before, after = strictest(old, threshold), strictest(new, threshold)
        if before == after:
            continue
        name = f"`{threshold.bound}` of {threshold.metric}" + f" per {threshold.per}" * bool(
            threshold.per
        )
        limits = [show(limit, unit(threshold.metric), before, after) for limit in (before, after)]
        line = next((t.line for t in new.thresholds if t.metric == threshold.metric), None)
        where = {
            "metric": threshold.metric,
            "place": Location(notes.new.file, line) if line else None,
        }
        value = [threshold.metric, threshold.bound, threshold.per, after]
        if before is None:
            notes.free("thresholds", f"The {name} was added: {limits[1]}.", **where)
        elif after is None:
            notes.weaker("thresholds", f"The {name} ({limits[0]}) was removed.", value, **where)
        elif (after < before) == (threshold.bound == "min"):
            notes.weaker(
                "thresholds", f"The {name} was loosened: {' → '.join(limits)}.", value, **where
            )
        else:
            notes.free("thresholds", f"The {name} was tightened: {' → '.join(limits)}.", **where)
    every_case = any(
        (t.metric, t.bound, t.limit) == ("pass_rate", "min", 1) for t in new.thresholds
    )
    if has_floor(new.thresholds, comparable=True) and not (
        has_floor(old.thresholds, comparable=True) or every_case
    ):
        message = "A first threshold was set, so a failing case no longer blocks by itself."
        floors = sorted((t.metric, t.bound, t.limit, t.per or "") for t in new.thresholds)
        notes.weaker("thresholds", message, floors)


def _requires(notes: EditLog) -> None:
    old, new = notes.old.policy.requires, notes.new.policy.requires
    counts = {"min_cases": (old.min_cases, new.min_cases)}
    for name in {**old.categories, **new.categories}:
        counts[f"categories.{name}"] = (old.categories.get(name, 0), new.categories.get(name, 0))
    for name, (before, after) in counts.items():
        _number(notes, "requires", f"requires.{name}", before, after, weaker=after < before)

    def listed(suite: Suite) -> list[str]:
        needs = suite.policy.requires
        return [*(f"scenario {s}" for s in needs.scenarios), *(f"gate {g}" for g in needs.gates)]

    _only_grows("requires", listed)(notes)


def _explain(notes: EditLog) -> None:
    before, after, levels = notes.old.policy.explain, notes.new.policy.explain, get_args(Explain)
    _number(
        notes,
        "explain",
        "explain",
        before,
        after,
        weaker=levels.index(after) < levels.index(before),
    )


def _diff_on(notes: EditLog) -> None:
    if notes.old.policy.explain == "differences":
        _only_grows("diff_on", lambda suite: suite.policy.diff_on)(notes)


def _max_invalid(notes: EditLog) -> None:
    before, after = notes.old.policy.max_invalid, notes.new.policy.max_invalid
    _number(notes, "max_invalid", "max_invalid", before, after, weaker=after > before)


def _trials(notes: EditLog) -> None:
    unset = "as many as were recorded" if notes.old.kind == "recorded" else 1
    before, after = notes.old.trials or unset, notes.new.trials or unset
    more = isinstance(before, int) and isinstance(after, int) and after > before
    _number(notes, "trials", "trials", before, after, weaker=not more)


def _min_passes(notes: EditLog) -> None:
    def spare(suite: Suite) -> float:
        return (suite.trials or 1000) - suite.min_passes if suite.min_passes else 0

    if spare(notes.new) > spare(notes.old):
        message = "`min_passes` now lets more of a case's trials fail."
        notes.weaker("min_passes", message, [notes.new.trials, notes.new.min_passes])


def _is_bounded(suite: Suite, metric: str) -> bool:
    return any(threshold.metric == metric for threshold in suite.policy.thresholds)


def _repair(notes: EditLog) -> None:
    before, after = notes.old.repair_rounds, notes.new.repair_rounds
    lifts = after > before and _is_bounded(notes.old, "repaired_pass_rate")
    _number(notes, "repair", "repair.rounds", before, after, weaker=lifts)


def _budget(notes: EditLog) -> None:
    for name in ("calls", "cost") if notes.old.policy.noisy else ():
        before, after = (suite.budget.get(name, float("inf")) for suite in (notes.old, notes.new))
        _number(notes, "budget", f"budget.{name}", before, after, weaker=after < before)


def _measures(notes: EditLog) -> None:
    for name, before in notes.old.measures.items():
        after = notes.new.measures.get(name)
        if before != after and _is_bounded(notes.old, name):
            notes.weaker(
                "measures", f"The measure `{name}` changed: {before} → {after}.", [name, after]
            )


def _dimensions(notes: EditLog) -> None:
    for name, before in notes.old.dimensions.items():
        _number(
            notes,
            "dimensions",
            f"dimensions.{name}",
            before,
            notes.new.dimensions.get(name),
            weaker=True,
        )
    if added := [name for name in notes.new.dimensions if name not in notes.old.dimensions]:
        notes.free("dimensions", f"Dimensions were added: {some(added)}.")


def _never_print(notes: EditLog) -> None:
    old, new = notes.old.never_print, notes.new.never_print
    added = sorted(secret_key(secret) for secret in new if secret not in old)
    for number, secret in enumerate(old, 1):
        if secret not in new:
            message = f"Entry {number} of `never_print` was removed or changed."
            notes.weaker("never_print", message, [secret_key(secret), added])
    if added:
        notes.free("never_print", "`never_print` has new entries.")


def counterpart(ranking: Ranking, old: Suite, new: Suite) -> Ranking | None:
    """A suite's only ranking may get a name when a second one joins it."""
    named = next((other for other in new.rankings if other.name == ranking.name), None)
    return named or (new.rankings[0] if new.rankings and len(old.rankings) == 1 else None)


def _ranking(notes: EditLog) -> None:
    for index, before in enumerate(notes.old.rankings):
        after, name = (
            counterpart(before, notes.old, notes.new),
            f"ranking.{before.name}".rstrip("."),
        )
        if after is None:
            notes.weaker("ranking", f"`{name}` was removed.", [name, None])
            continue
        if index == 0 and after is not notes.new.rankings[0]:
            first = notes.new.rankings[0].name
            notes.weaker("ranking", f"The ranking `{first}` now decides each case's status.", first)
        _number(notes, "ranking", f"{name}.k", before.k, after.k, weaker=after.k > before.k)
        for key in ("results", "match", "fields"):
            _number(
                notes,
                "ranking",
                f"{name}.{key}",
                getattr(before, key),
                getattr(after, key),
                weaker=True,
            )
        if before.catalog and not after.catalog:
            notes.weaker("ranking", f"`{name}` no longer has a catalogue.", [name, "catalog"])


def _hidden(suite: Suite) -> frozenset[str]:
    return suite.hidden - {ranking.relevant for ranking in suite.rankings}


RULINGS: dict[str, Ruling] = {
    **dict.fromkeys(("$schema", "name", "description", "limitations", "metrics"), _free),
    **dict.fromkeys(("vars", "checks", "presets", "overrides", "cases"), _by_case),
    **dict.fromkeys(("conditions", "judge"), _by_comparability),
    "target": _target,
    "services": _fixed("services", may_add=True),
    "artifact": _fixed("artifact"),
    "verify": _fixed("verify", may_add=True),
    "store": _store,
    "vary": _only_grows("vary", lambda suite: suite.policy.vary, shrinks=True),
    "hidden": _only_grows("hidden", _hidden),
    "off_limits": _only_grows("off_limits", lambda suite: suite.off_limits),
    "never_print": _never_print,
    "max_invalid": _max_invalid,
    "dimensions": _dimensions,
    "repair": _repair,
    "ranking": _ranking,
    "measures": _measures,
    "thresholds": _thresholds,
    "requires": _requires,
    "explain": _explain,
    "diff_on": _diff_on,
    "advisory": _switch(
        "advisory", lambda suite: suite.policy.advisory, "the suite blocks nothing"
    ),
    "noisy": _switch("noisy", lambda suite: suite.policy.noisy, "a regression may pass as chance"),
    "on_demand": _switch("on_demand", lambda suite: suite.on_demand, "the suite no longer runs"),
    "trials": _trials,
    "min_passes": _min_passes,
    "budget": _budget,
}


def rule_on_suite(notes: EditLog) -> None:
    for ruling in RULINGS.values():
        ruling(notes)
    for key in {**notes.old.written, **notes.new.written}.keys() - RULINGS.keys():
        before, after = notes.old.written.get(key), notes.new.written.get(key)
        if digest(before) != digest(after):
            notes.weaker(key, f"`{key}` changed: {notes.change(before, after)}.", after)
