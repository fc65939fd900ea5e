"""Rules on each top-level key of a suite, as its declaration in `model/spec.py` says."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import UNSET

from hardgate.decision.figures import show
from hardgate.decision.findings import excuses_checks, has_floor
from hardgate.decision.metrics import unit_of
from hardgate.decision.ratchet.dependency_edits import rule_on_dependencies
from hardgate.decision.ratchet.edit_log import EditLog, changed
from hardgate.decision.ratchet.guarded_files import rule_on_guarded
from hardgate.decision.ratchet.label_edits import label_fields, rule_on_classification
from hardgate.decision.ratchet.target_edits import rule_on_target
from hardgate.decision.threshold_rules import strictest
from hardgate.grading.implied import secret_key
from hardgate.messages import Argument, Figure, Keyword, Message, Name, some
from hardgate.model.errors import Location
from hardgate.model.keys import Key, Ruling, fields_of, keys_of, labels
from hardgate.model.suite import Ranking, Suite
from hardgate.model.values import Json, digest

_AS_RECORDED = "as many as were recorded"
"""Stands for an unset `trials` in the digest that a change record holds."""


def rule_on_suite(log: EditLog) -> None:
    for name, key in keys_of(type(log.new.spec)).items():
        if key.ruling is Ruling.OWN:
            OWN_RULINGS[name](log)
        elif key.ruling not in (Ruling.FREE, Ruling.ELSEWHERE):
            _rule_by_declaration(log, name, key)


def _rule_by_declaration(log: EditLog, name: str, key: Key) -> None:
    """A key with no ruling is held fixed."""
    declared = fields_of(type(log.new.spec))[name]
    default = getattr(type(log.new.spec)(), declared.name)
    default = None if default is UNSET else default
    before, after = (suite.written.get(name, default) for suite in (log.old, log.new))
    choices = _choices(declared.type)
    if digest(before) == digest(after):
        return
    if key.ruling in (Ruling.MAY_GROW, Ruling.MAY_SHRINK):
        _entries(log, name, labels(before), labels(after), may_grow=key.ruling is Ruling.MAY_GROW)
    elif key.ruling is Ruling.MAY_RISE:
        fell = choices.index(after) < choices.index(before) if choices else after < before
        _moved(log, name, name, before, after, weaker=fell)
    elif key.ruling is Ruling.MAY_SWITCH_OFF and after:
        effect = key.effect or Message("ratchet.asks_less")
        log.weaker(name, Message("ratchet.switched_on", key=Keyword(name), effect=effect), True)
    elif key.ruling is Ruling.MAY_SWITCH_OFF:
        log.free(name, Message("ratchet.switched_off", key=Keyword(name)))
    elif key.ruling is Ruling.MAY_ADD and not before:
        log.free(name, Message("ratchet.key_added", key=Keyword(name)))
    elif choices:
        words = {"before": Keyword(before), "after": Keyword(after)}
        log.weaker(name, Message("ratchet.changed", key=Keyword(name), **words), after)
    else:
        log.weaker(name, changed(name, before, after), after)


def _choices(hint: Any) -> tuple[str, ...]:
    """The words that a key may hold, which are ours. Empty for a key that holds users' values."""
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return get_args(hint) if get_origin(hint) is Literal else ()


def _entries(
    log: EditLog, key: str, before: Iterable[str], after: Iterable[str], *, may_grow: bool = True
) -> None:
    now = set(after)
    for entry in sorted(set(before) ^ now):
        what = Message(
            "ratchet.now_lists" if entry in now else "ratchet.no_longer_lists",
            key=Keyword(key),
            entry=Name(entry),
        )
        log.free(key, what) if (entry in now) == may_grow else log.weaker(key, what, entry)


def _moved(log: EditLog, key: str, name: str, before: Json, after: Json, *, weaker: bool) -> None:
    """For a setting, which is no input or output and so is shown under every policy."""

    def said(value: Json) -> Argument:
        if value == _AS_RECORDED:
            return Message("ratchet.as_recorded")
        return Figure(value) if isinstance(value, int | float) else Name(value)

    if before != after:
        what = Message("ratchet.moved", key=Name(name), before=said(before), after=said(after))
        log.weaker(key, what, [name, after]) if weaker else log.free(key, what)


def _thresholds(log: EditLog) -> None:
    old, new = log.old.policy, log.new.policy
    for threshold in (*old.thresholds, *new.thresholds):
        before, after = strictest(old, threshold), strictest(new, threshold)
        if before == after:
            continue
        name = Message(
            "ratchet.bound_per" if threshold.per else "ratchet.bound",
            bound=Keyword(threshold.bound),
            metric=Name(threshold.metric),
            per=Message(f"common.term.{threshold.per}") if threshold.per else Keyword(""),
        )
        scale = unit_of(threshold, {**log.old.spec.measures, **log.new.spec.measures})
        was, now = (show(limit, scale, before, after) for limit in (before, after))
        said: dict[str, Argument] = {"name": name, "before": was, "after": now}
        line = next((t.line for t in new.thresholds if t.metric == threshold.metric), None)
        where = {"metric": threshold.metric, "place": line and Location(log.new.file, line)}
        value = [threshold.metric, threshold.bound, threshold.per, after]
        if before is None:
            log.free("thresholds", Message("ratchet.bound_added", **said), **where)
        elif after is None:
            log.weaker("thresholds", Message("ratchet.bound_removed", **said), value, **where)
        elif (after < before) == (threshold.bound == "min"):
            log.weaker("thresholds", Message("ratchet.bound_loosened", **said), value, **where)
        else:
            log.free("thresholds", Message("ratchet.bound_tightened", **said), **where)
    every_case = any(
        (t.metric, t.bound, t.limit) == ("pass_rate", "min", 1) for t in new.thresholds
    )
    had_floor = has_floor(old.thresholds, comparable=True)
    floors = sorted((t.metric, t.bound, t.limit, t.per or "") for t in new.thresholds)
    if has_floor(new.thresholds, comparable=True) and not (had_floor or every_case):
        log.weaker("thresholds", Message("ratchet.first_threshold"), floors)
    elif had_floor and not every_case and _comes_to_excuse_checks(log):
        log.weaker("thresholds", Message("classes.edit.excuses_checks"), floors)


def _comes_to_excuse_checks(log: EditLog) -> bool:
    old, new = (excuses_checks(s.policy.thresholds, comparable=True) for s in (log.old, log.new))
    return new and not old and any(not c.gate for case in log.old.cases for c in case.checks)


def _requires(log: EditLog) -> None:
    old, new = log.old.policy.requires, log.new.policy.requires
    counts = {"min_cases": (old.min_cases, new.min_cases)}
    for name in {**old.categories, **new.categories}:
        counts[f"categories.{name}"] = (old.categories.get(name, 0), new.categories.get(name, 0))
    for name, (before, after) in counts.items():
        _moved(log, "requires", f"requires.{name}", before, after, weaker=after < before)
    listed = {"gate": (old.gates, new.gates), "scenario": (old.scenarios, new.scenarios)}
    for kind, (was, now) in listed.items():
        for name in sorted(set(was) ^ set(now)):
            said: dict[str, Argument] = {"kind": Message(f"common.term.{kind}"), "name": Name(name)}
            if name in now:
                log.free("requires", Message("ratchet.now_requires", **said))
            else:
                what = Message("ratchet.no_longer_requires", **said)
                log.weaker("requires", what, f"{kind} {name}")


def _hidden(log: EditLog) -> None:
    """A ranking hides its relevant ids by itself, and a classification its labels."""
    before, after = (s.hidden - {each.relevant for each in s.rankings} for s in (log.old, log.new))
    before, after = before - label_fields(log), after - label_fields(log)
    renamed = log.old.renamed_fields
    _entries(log, "hidden", before - renamed.keys(), after - (renamed.keys() & before))


def _diff_on(log: EditLog) -> None:
    if log.old.policy.explain == "differences":
        _entries(log, "diff_on", log.old.policy.diff_on, log.new.policy.diff_on)


def _max_invalid(log: EditLog) -> None:
    before, after = log.old.policy.max_invalid, log.new.policy.max_invalid
    _moved(log, "max_invalid", "max_invalid", before, after, weaker=after > before)


def _trials(log: EditLog) -> None:
    unset = _AS_RECORDED if log.old.target.kind.is_recorded else 1
    before, after = log.old.spec.trials or unset, log.new.spec.trials or unset
    more = isinstance(before, int) and isinstance(after, int) and after > before
    _moved(log, "trials", "trials", before, after, weaker=not more)


def _min_passes(log: EditLog) -> None:
    old, new = log.old.spec, log.new.spec
    before, after = ((s.trials or 1000) - s.min_passes if s.min_passes else 0 for s in (old, new))
    if after > before:
        value = [new.trials or None, new.min_passes or None]
        log.weaker("min_passes", Message("ratchet.fewer_passes"), value)


def _is_bounded(suite: Suite, metric: str) -> bool:
    return any(threshold.metric == metric for threshold in suite.policy.thresholds)


def _repair(log: EditLog) -> None:
    before, after = log.old.spec.repair.rounds, log.new.spec.repair.rounds
    lifts = after > before and _is_bounded(log.old, "repaired_pass_rate")
    _moved(log, "repair", "repair.rounds", before, after, weaker=lifts)


def _budget(log: EditLog) -> None:
    for name in ("calls", "cost") if log.old.policy.noisy else ():
        before, after = (
            suite.written.get("budget", {}).get(name, float("inf")) for suite in (log.old, log.new)
        )
        _moved(log, "budget", f"budget.{name}", before, after, weaker=after < before)


def _measures(log: EditLog) -> None:
    for name, before in log.old.spec.measures.items():
        after = log.new.spec.measures.get(name)
        if before != after and _is_bounded(log.old, name):
            paths = {"before": Name(before), "after": Name(after)}
            what = Message("ratchet.measure_changed", name=Name(name), **paths)
            log.weaker("measures", what, [name, after])


def _dimensions(log: EditLog) -> None:
    old, new = log.old.spec.dimensions, log.new.spec.dimensions
    for name, before in old.items():
        _moved(log, "dimensions", f"dimensions.{name}", before, new.get(name), weaker=True)
    if added := [Name(name) for name in new if name not in old]:
        log.free("dimensions", Message("ratchet.dimensions_added", names=some(added)))


def _never_print(log: EditLog) -> None:
    old, new = set(log.old.never_print), set(log.new.never_print)
    added = sorted(secret_key(secret) for secret in log.new.never_print if secret not in old)
    for number, secret in enumerate(log.old.never_print, 1):
        if secret not in new:
            what = Message("ratchet.secret_removed", number=number)
            log.weaker("never_print", what, [secret_key(secret), added])
    if added:
        log.free("never_print", Message("ratchet.secrets_added"))


def counterpart(ranking: Ranking, old: Suite, new: Suite) -> Ranking | None:
    """A suite's only ranking may get a name when a second one joins it."""
    named = next((other for other in new.rankings if other.name == ranking.name), None)
    return named or (new.rankings[0] if new.rankings and len(old.rankings) == 1 else None)


def _ranking(log: EditLog) -> None:
    for index, before in enumerate(log.old.rankings):
        after, name = counterpart(before, log.old, log.new), f"ranking.{before.name}".rstrip(".")
        if after is None:
            log.weaker("ranking", Message("ratchet.ranking_removed", key=Name(name)), [name, None])
            continue
        if index == 0 and after is not log.new.rankings[0]:
            first = log.new.rankings[0].name
            log.weaker("ranking", Message("ratchet.ranking_decides", name=Name(first)), first)
        _moved(log, "ranking", f"{name}.k", before.k, after.k, weaker=after.k > before.k)
        for key in ("results", "match", "fields"):
            values = (getattr(before, key), getattr(after, key))
            _moved(log, "ranking", f"{name}.{key}", *values, weaker=True)
        if before.catalog and not after.catalog:
            what = Message("ratchet.catalog_removed", key=Name(name))
            log.weaker("ranking", what, [name, "catalog"])


OWN_RULINGS: dict[str, Callable[[EditLog], None]] = {
    "target": rule_on_target,
    "guarded": rule_on_guarded,
    "depends_on": rule_on_dependencies,
    "hidden": _hidden,
    "never_print": _never_print,
    "max_invalid": _max_invalid,
    "dimensions": _dimensions,
    "repair": _repair,
    "ranking": _ranking,
    "classification": rule_on_classification,
    "measures": _measures,
    "thresholds": _thresholds,
    "requires": _requires,
    "diff_on": _diff_on,
    "trials": _trials,
    "min_passes": _min_passes,
    "budget": _budget,
}
