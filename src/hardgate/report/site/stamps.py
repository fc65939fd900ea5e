"""How a run is named and dated wherever the site points to it."""

from typing import NamedTuple

from hardgate.messages import Keyword, Message
from hardgate.model.report import Report
from hardgate.model.values import clip
from hardgate.report.site import links


class Stamp(NamedTuple):
    title: str
    address: str
    """Of its page, from the site's root."""
    commit: str
    """Empty outside git."""
    dirty: bool
    day: str
    ran_at: str

    @property
    def later_run(self) -> str:
        """Says when it ran, where that was not on the day of its commit."""
        ran_on = self.ran_at[:10]
        return "" if ran_on == self.day else str(Message("site.run.ran", time=Keyword(ran_on)))


def stamp(report: Report) -> Stamp:
    return Stamp(
        clip(run_title(report), 140),
        links.change_page(report.id),
        (report.candidate.commit or "")[:7],
        report.candidate.dirty,
        day(report),
        f"{report.started_at[:16].replace('T', ' ')} UTC",
    )


def run_title(report: Report) -> str:
    return report.origin.title or report.candidate.subject or report.label or report.id


def day(report: Report) -> str:
    """That of its commit, in UTC. Uncommitted edits are as new as the run."""
    candidate = report.candidate
    return ((not candidate.dirty and candidate.committed_at) or report.started_at)[:10]
