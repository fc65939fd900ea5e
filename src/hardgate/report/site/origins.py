"""Where results came from: the commit that they were carried over from, and the model."""

from collections import defaultdict
from collections.abc import Iterable

from markupsafe import Markup

from hardgate.decision.provenance import agent_name
from hardgate.messages import Message
from hardgate.model.report import Report, SuiteReport
from hardgate.model.values import clip
from hardgate.report.site import links

_MOST_COMMITS, _MOST_AGENTS = 12, 10


class Origins:
    """Links a commit to the page of its run, from a page that is one folder below the root."""

    def __init__(self, reports: Iterable[Report] = ()) -> None:
        self._runs: defaultdict[str, list[Report]] = defaultdict(list)
        self.linked: set[str] = set()
        """The ids of the runs that it has linked to."""
        for report in reports:
            if report.candidate.commit and not report.candidate.dirty:
                self._runs[report.candidate.commit].append(report)

    def link(self, commit: str | None, suite: str) -> Markup:
        def doubts(report: Report) -> tuple[bool, ...]:
            own = [one for one in report.suites if one.name == suite and one.has_run]
            is_fresh = any(commit not in one.carried for one in own)
            return not own, not is_fresh, report.partial, not report.origin.mainline

        if not commit:
            return Markup("%s") % str(Message("site_skills.carried.no_commit"))
        code = Markup("<code>%s</code>") % commit[:7]
        if (run := min(self._runs.get(commit, ()), key=doubts, default=None)) is None:
            return code
        self.linked.add(run.id)
        return Markup('<a href="../%s">%s</a>') % (links.change_page(run.id), code)

    def of_suite(self, suite: SuiteReport) -> Markup:
        """Empty where every result is fresh."""
        if not (said := carried_share(suite)):
            return Markup()
        commits = sorted(suite.carried.items(), key=lambda entry: -entry[1])
        parts = [self.link(commit, suite.name) for commit, _ in commits[:_MOST_COMMITS]]
        if len(commits) > 1:
            parts = [
                link + str(Message("site_skills.carried.count", n=count))
                for link, (_, count) in zip(parts, commits, strict=False)
            ]
        if rest := commits[_MOST_COMMITS:]:
            parts.append(Markup("%s") % str(Message("site_skills.carried.more", n=len(rest))))
        comma = Markup("%s") % str(Message("common.separator.comma"))
        lead = Message("site_skills.carried.last_run", share=said)
        return Markup("%s%s") % (str(lead), comma.join(parts))


def carried_share(suite: SuiteReport) -> Message | None:
    if not suite.carried:
        return None
    counts = {"n": suite.carried_count, "of": sum(suite.counts.values())}
    return Message("site_skills.carried.share", **counts)


def agent_names(suite: SuiteReport) -> list[str]:
    return [clip(str(agent_name(agent)), 120) for agent in suite.agents[:_MOST_AGENTS]]
