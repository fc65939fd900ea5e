"""A case as a card."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from hardgate.decision import figures
from hardgate.decision.provenance import agent_name
from hardgate.model.result import JUDGED, CaseReport, Result
from hardgate.model.values import clip
from hardgate.report.site import links
from hardgate.report.site.cases.attempts import MOST_TRIALS, AttemptView, repairs, trials
from hardgate.report.site.cases.card_list import Card
from hardgate.report.site.cases.comparisons import input_texts, skill_layer
from hardgate.report.site.cases.edit_notes import EditNotes
from hardgate.report.site.cases.escapes import decoded
from hardgate.report.site.cases.evidence import Evidence, Side, evidence
from hardgate.report.site.cases.failures import Failure, as_named, failures, in_words
from hardgate.report.site.cases.painting import Painted
from hardgate.report.site.cases.passages import PROMPT, Passage, excerpt, folded_lines
from hardgate.report.site.cases.queries import query_of, takers
from hardgate.report.site.cases.ranks import RankTable, rank_tables
from hardgate.report.site.cases.search_text import search_text
from hardgate.report.site.cases.skill_parts import (
    Outcome,
    Rule,
    Statement,
    lint_rules,
    other_checks,
    outcomes,
    statements,
)
from hardgate.report.site.cases.timeline import Timeline, timeline
from hardgate.report.site.cases.words import say, sentences
from hardgate.report.site.histories import CaseHistory
from hardgate.report.site.kinds import shown_status
from hardgate.report.site.markup import Tag, prose
from hardgate.report.site.origins import Origins
from hardgate.report.site.rendering import call_macro
from hardgate.report.site.stamps import day

_MOST_INPUTS = 20
_FOLDED_INPUT = 4000
_FRESH = Markup()
_NO_NOTES, _NO_ORIGINS = EditNotes(), Origins()


class Fact(NamedTuple):
    title: str
    text: str
    attempts: Sequence[AttemptView] = ()


class Link(NamedTuple):
    text: str
    address: str = ""
    code: str = ""
    """Follows the text, where there is no address."""


class Strip(NamedTuple):
    label: str
    runs: Sequence[tuple[str, str]]
    """The letter of each one's status, and its commit and date."""


class CardView(NamedTuple):
    anchor: str
    id: str
    """Or its query, for a skill's trigger case."""
    is_open: bool
    kind: Tag
    tags: Sequence[Tag]
    where: str
    statuses: str
    strip: Strip | None
    origin: Markup
    """Where it was not run for this commit."""
    note: str
    inputs: Sequence[tuple[str, Sequence[Passage]]]
    failures_title: str
    failures: Sequence[Failure]
    rules: Sequence[Rule]
    statements: Sequence[Statement]
    facts: Sequence[Fact]
    outcomes: Sequence[Outcome]
    rankings: Sequence[RankTable]
    evidence: Sequence[Evidence]
    timeline: Timeline | None
    closing_facts: Sequence[Fact]
    foot: Sequence[Link]


def card(
    case: CaseReport,
    kinds: tuple[str, ...],
    *,
    is_open: bool,
    notes: EditNotes = _NO_NOTES,
    history: CaseHistory | None = None,
    origins: Origins = _NO_ORIGINS,
    has_suite_page: bool = True,
    results_only: bool = False,
) -> Card:
    result, baseline, kind = case.result, case.baseline, kinds[0]
    anchor = links.case_anchor(case.suite, case.id)
    before = _side(baseline, "site_case.baseline")
    after = _side(result, "site_case.candidate")
    steps = after and timeline(
        after.seen, as_named(after.unmet), before.seen if before else None, result.message
    )
    rankings = rank_tables(result, baseline)
    failures_title, failed = _failures(case)
    query, pair = query_of(case), outcomes(case)
    label = case.id if query else case.category
    view = CardView(
        anchor=anchor,
        id=query or clip(case.id, 300),
        is_open=is_open,
        kind=Tag(kind),
        tags=[Tag(name) for name in _other_tags(case, kind, history, notes) if name != kind],
        where=" · ".join(filter(None, ("" if history else case.suite, label, _former(case)))),
        statuses=_statuses(case),
        strip=history and _strip(history),
        origin=_origin(case, origins) if case.carried_over else _FRESH,
        note=clip(case.note or "", 1000),
        inputs=_inputs(case),
        failures_title=failures_title,
        failures=failed,
        rules=list(lint_rules(case)),
        statements=statements(case),
        outcomes=pair,
        facts=list(_facts(case, kind, notes, results_only=results_only)),
        rankings=rankings,
        evidence=evidence(
            before,
            after,
            has_timeline=bool(steps),
            has_ranking=bool(rankings),
            only_changes=bool(pair),
        )
        if after and skill_layer(case) != "lint"
        else (),
        timeline=steps,
        closing_facts=list(_closing_facts(case, history)),
        foot=list(_foot(case, anchor, history, has_suite_page=has_suite_page)),
    )
    html = call_macro("card.html", "card", view=view)
    return Card(
        anchor, case.suite, case.id, kinds, case.category or "", search_text(case), html, query
    )


def _side(result: Result | None, title: str) -> Side | None:
    return Side(result.output, result.unmet, say(title)) if result and result.output else None


def _origin(case: CaseReport, origins: Origins) -> Markup:
    return Markup("%s%s") % (
        say("site_skills.carried.case"),
        origins.link(case.carried_from, case.suite),
    )


def _other_tags(
    case: CaseReport, kind: str, history: CaseHistory | None, notes: EditNotes
) -> Iterator[str]:
    if case.edit and kind != "as_edited":
        yield case.edit
    if case.known_miss:
        yield "known_miss"
    if case.carried_over:
        yield "carried"
    if history and history.is_flaky:
        yield "flaky"
    if case.classification in ("expected_change", "fixture_update") and (
        (case.suite, case.id) in notes.accepted
    ):
        yield case.classification


def _former(case: CaseReport) -> str:
    if not (case.former_id or case.former_suite):
        return ""
    name = " / ".join(filter(None, (case.former_suite, case.former_id or case.id)))
    return say("site_case.formerly", name=clip(name, 300))


def _statuses(case: CaseReport) -> str:
    """For a new or edited case, `baseline` is not how it stood before, but how the old code does
    on it now."""
    now = Tag(shown_status(case.result)).text
    if case.baseline and not case.edit:
        return f"{Tag(shown_status(case.baseline)).text} → {now}"
    return now


def _strip(history: CaseHistory) -> Strip:
    runs = [
        (letter, f"{(report.candidate.commit or '')[:7]} {day(report)}")
        for letter, report in history.strip
    ]
    if history.carried:
        for at, (letter, report) in enumerate(history.strip):
            if report.id in history.carried:
                runs[at] = f"{letter} carried", f"{runs[at][1]} · {Tag('carried').text}"
    return Strip(" · ".join(_recent(history)), runs)


def _recent(history: CaseHistory) -> Iterator[str]:
    yield say("site_case.recent_passes", passes=history.passes, n=len(history.strip))
    if history.carried:
        yield say("site_skills.carried.in_history", n=len(history.carried))


def _inputs(case: CaseReport) -> list[tuple[str, Sequence[Passage]]]:
    texts = input_texts(case.result.input, skill_layer(case))
    rows: list[tuple[str, Sequence[Passage]]] = []
    for name, text in texts[:_MOST_INPUTS]:
        rows.append((name, excerpt(Painted(text), PROMPT, _FOLDED_INPUT)))
        if (plain := decoded(text)) != text:
            title = say("site_case.input_decoded", name=name)
            rows.append((title, excerpt(Painted(plain), PROMPT, _FOLDED_INPUT)))
    if rest := texts[_MOST_INPUTS:]:
        lines = [f"{name}: {decoded(text)}" for name, text in rest]
        folds = folded_lines(say("site_case.more_inputs", n=len(rest)), lines)
        rows.append(("", [Passage(fold=fold) for fold in folds]))
    return rows


def _failures(case: CaseReport) -> tuple[str, list[Failure]]:
    """Where it passes now, what failed on the baseline."""
    result, baseline = case.result, case.baseline
    if (lines := failures(other_checks(case, result), result.output)) or not baseline:
        is_failure = any(line.tag is None for line in lines)
        return say("site_case.fails" if is_failure else "site_case.unjudged"), lines
    if case.skill and result.status != "pass":
        return "", []
    title = "site_case.old_code_fails" if case.edit else "site_case.failed_before"
    return say(title), failures(other_checks(case, baseline), baseline.output)


def _firing(case: CaseReport) -> Iterator[Fact]:
    result = case.result
    if result.trigger:
        should = "fire" if result.trigger in ("hit", "missed") else "stay_quiet"
        wanted = say(f"site_skills.should.{should}", skill=case.skill or "")
        yield Fact(say("site_case.expected"), wanted)
        yield Fact(say("site_skills.fired"), takers(case) or say("site.withheld.cell"))
    elif case.skill and (seen := result.output) and seen.fired is False and not seen.fault:
        yield Fact(say("site_skills.fired"), say("site_skills.unused"))


def _facts(case: CaseReport, kind: str, notes: EditNotes, *, results_only: bool) -> Iterator[Fact]:
    result = case.result
    yield from _firing(case)
    if case.ran_once:
        yield Fact(say("site_skills.ran_once"), say("site_skills.ran_once_note"))
    if reason := in_words(result.message):
        yield Fact(say("site_case.reason"), reason)
    elif result.status == "invalid":
        yield Fact(say("site_case.reason"), say("site_case.invalid_withheld"))
    if kind == "as_edited":
        yield Fact(say("site_case.not_a_fix"), say("site_case.passed_before_edit"))
    elif case.edit and not case.guards_fix and (said := list(_old_code(case, notes))):
        yield Fact(say("site_case.baseline"), sentences(*said))
    if case.baseline_unknown and case.edit != "added":
        yield Fact(say("site_case.unknown_baseline"), say("site_case.unknown_baseline_note"))
    if case.guards_fix:
        yield Fact(say("site_case.guards_fix"), say("site_case.guards_fix_note"))
    if miss := case.known_miss:
        yield Fact(Tag("known_miss").text, miss.reason)
        if miss.plan:
            yield Fact(say("site_case.plan"), miss.plan)
    if found := case.confirmation:
        passes = {"before": found.baseline_passes, "after": found.candidate_passes}
        key = "site_skills.rerun_counts" if case.statements else "site_case.rerun_counts"
        counts = say(key, n=found.pairs, **passes)
        outcome = say(f"site_case.rerun.{found.outcome}")
        yield Fact(say("site_case.reruns"), sentences(counts, outcome))
    if results_only or (result.output is None and result.trial_count):
        why = "site_case.results_only" if results_only else "site_case.status_only"
        said = [say(why), *[say("site_skills.withheld.case")] * bool(case.skill)]
        yield Fact(say("site_case.input_and_output"), prose(sentences(*said)))


def _old_code(case: CaseReport, notes: EditNotes) -> Iterator[str]:
    if (case.suite, case.id) in notes.passed_before:
        yield say("site_case.passed_before_edit")
    if case.ran_once:
        return
    if (old := case.counted_baseline) and old.status in ("pass", "fail"):
        yield say(f"site_case.old_code.{case.edit}.{old.status}")
    elif old:
        yield say("site_case.old_code.unjudged")


def _closing_facts(case: CaseReport, history: CaseHistory | None) -> Iterator[Fact]:
    result, baseline = case.result, case.baseline
    if result.trial_count > 1:
        said = [say("site_case.trial_passes", passes=result.trial_passes, n=result.trial_count)]
        if baseline and baseline.trial_count:
            passes, count = baseline.trial_passes, baseline.trial_count
            said.append(say("site_case.baseline_passes", passes=passes, n=count))
        if len(result.trials) > MOST_TRIALS:
            said.append(say("site_case.trials_shown", n=MOST_TRIALS))
        yield Fact(say("site_case.trials"), sentences(*said), trials(result))
    if result.repair_count:
        key = "site_case.repaired" if result.repair_pass else "site_case.not_repaired"
        yield Fact(say("site_case.repair"), say(key, n=result.repair_count), [*repairs(result)])
    if result.agent and (agent := str(agent_name(result.agent))):
        if baseline and baseline.agent and baseline.agent != result.agent:
            agent = say(
                "site_skills.other_agent", now=agent, before=str(agent_name(baseline.agent))
            )
        yield Fact(say("site_skills.agent"), agent)
    if history:
        said = list(_recent(history))
        if history.is_flaky:
            said.append(say("site_case.flips", n=history.flips))
        yield Fact(say("site_case.history"), " · ".join(said))


def _foot(
    case: CaseReport, anchor: str, history: CaseHistory | None, *, has_suite_page: bool
) -> Iterator[Link]:
    """Cards stand on pages that are one folder below the root."""
    yield Link(say("site_case.link"), f"#{anchor}")
    if history is None:
        if has_suite_page:
            yield Link(say("site_case.history"), f"../{links.suite_page(case.suite)}#{anchor}")
        if case.request:
            address = links.web_address(case.request) or ""
            code = "" if address else links.short_commit(case.request)
            yield Link(say("site_case.request"), address, code)
    elif history.failing_since:
        yield Link(history.failing_words, f"../{links.change_page(history.failing_since.id)}")
    if case.result.score is not None and case.result.status in JUDGED:
        yield Link(say("site_case.score", score=_score(case.result.score)))
    if case.file:
        yield Link("", code=f"{case.file}:{case.line}" if case.line else case.file)


@lru_cache(1024)
def _score(score: float) -> str:
    return figures.show(score, "score")
