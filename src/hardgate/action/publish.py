"""Adds the run to the history, builds the site and sends it to Pages. Any failure is a warning."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.action.job import CommandResult, WorkflowJob, warn
from hardgate.github import repository as github
from hardgate.github.api import Api, ApiError
from hardgate.github.runner import set_outputs
from hardgate.messages import Message, Name, some, verbatim
from hardgate.model.errors import InputError
from hardgate.model.values import digest
from hardgate.model.version import VERSION
from hardgate.report.site.links import change_page
from hardgate.store.git import Repository
from hardgate.store.history import runs_on
from hardgate.store.history_remote import history_has_moved
from hardgate.store.pages import PagesFolder
from hardgate.store.runs import Run, open_run

_MOST_REBUILDS = 2
_CHANGE_EVENTS = ("pull_request", "push", "merge_group")
"""A scheduled or manual run is made to refresh the site, so it repeats nothing."""


def publish(job: WorkflowJob) -> None:
    fork = github.is_fork(os.environ)
    with ThreadPoolExecutor(1) as pool:
        installing = pool.submit(_install_site_packages) if job.inputs.site != "false" else None
        if job.inputs.history and fork:
            print(Message("action.history.fork"))
        elif job.inputs.history:
            _add_to_history(job)
            _warn_if_no_baseline(job)
    site = job.folder / "site"
    if installing and installing.result() and _build_site(job, site):
        artifact = f"hardgate-site-{job.inputs.key}"
        set_outputs(os.environ, {"site-path": site, "site-artifact": artifact})
        if job.inputs.pages != "false" and not fork:
            _send_to_pages(job, site)


def _add_to_history(job: WorkflowJob) -> None:
    result = job.hardgate("publish", str(job.run))
    if result.code:
        title = Message("action.history.failed")
        warn(title, *_causes(result), title.remedy)
        return
    print(Message("action.history.added"))
    if warning := json.loads(result.stdout)["warning"]:
        warn(Message("action.history.growing"), verbatim(warning))


def _warn_if_no_baseline(job: WorkflowJob) -> None:
    report = open_run(job.run).report
    if not (report.origin.mainline and report.candidate.dirty):
        return
    status = job.repository.ask("status", "--porcelain", "-z", "--no-renames", "-unormal") or ""
    files = [Name(f"`{entry[3:]}`") for entry in status.split("\0") if entry]
    title = Message("action.history.no_baseline")
    listed = Message("action.history.changed_files", files=some(files))
    warn(title, listed if files else Message("action.history.changed"), title.remedy)


def _install_site_packages() -> bool:
    try:
        if installer := Installer.of_action():
            installer.install_site()
    except InputError as error:
        warn(Message("action.site.not_built"), error.message)
        return False
    return True


def _build_site(job: WorkflowJob, site: Path) -> bool:
    options = [f"--out={site}", "--with-history", f"--language={job.inputs.site_language}"]
    if job.inputs.site == "results-only":
        options.append("--results-only")
    result = job.hardgate("site", str(job.run), *options)
    if result.code:
        warn(Message("action.site.not_built"), *_causes(result))
    return not result.code


def _causes(result: CommandResult) -> list[Message]:
    return [each.message for each in result.diagnostics[:3]] or [Message("action.see_log")]


def _send_to_pages(job: WorkflowJob, site: Path) -> None:
    inputs, api = job.inputs, Api.of_job(os.environ)
    if not (inputs.pages_if_private or github.is_public(os.environ, api)):
        results_only = inputs.site == "results-only"
        warn(
            Message("action.site.not_published"),
            Message("action.site.private_results" if results_only else "action.site.private"),
            Message("action.site.allow_private"),
        )
    elif inputs.pages == "artifact":
        set_outputs(os.environ, {"pages-path": site})
    else:
        _send_to_branch(job, site, api)


def _send_to_branch(job: WorkflowJob, site: Path, api: Api) -> None:
    """Pages allows about ten builds an hour, so a site with nothing new asks for none."""
    run, inputs = open_run(job.run), job.inputs
    options = f"site={inputs.site} language={inputs.site_language} version={VERSION}"
    try:
        pages = PagesFolder(job.repository, inputs.pages_branch, inputs.pages_folder, options)
        page = _page_of_duplicate(pages, run)
        changed = page is None and _push(job, site, pages)
    except InputError as error:
        warn(Message("action.site.not_published"), error.message)
        return
    if not changed:
        print(Message("action.site.unchanged"))
    if address := _deploy(job, api, changed=changed):
        page = page or change_page(run.report.id)
        set_outputs(os.environ, {"page-url": f"{address.rstrip('/')}/{page}"})


def _page_of_duplicate(pages: PagesFolder, run: Run) -> str | None:
    """The published page of an earlier run that says the same."""
    earlier = [change_page(run_id) for run_id in _duplicate_runs(pages.repository, run)]
    published = pages.published_files() if earlier else ()
    return next((page for page in earlier if page in published), None)


def _push(job: WorkflowJob, site: Path, pages: PagesFolder) -> bool:
    """Whether the branch changed."""
    changed = False
    for rebuilds in range(_MOST_REBUILDS + 1):
        changed |= pages.publish(site)
        # A job that published while ours built may just have lost its page to our push.
        stale = rebuilds < _MOST_REBUILDS and history_has_moved(pages.repository)
        if not (stale and _build_site(job, site)):
            break
    return changed


def _deploy(job: WorkflowJob, api: Api, *, changed: bool) -> str | None:
    """The site's address, once Pages has been asked for any build that it needs."""
    inputs = job.inputs
    address = None
    try:
        address = github.pages_address(api, inputs.pages_branch, inputs.pages_folder)
        tip = job.repository.resolve(f"refs/remotes/origin/{inputs.pages_branch}")
        if address and (changed or github.pages_lags(api, tip)):
            github.request_pages_build(api)
        elif not (address or inputs.site_url):
            title = Message("action.site.not_served", branch=Name(inputs.pages_branch))
            warn(title, title.remedy)
    except ApiError as error:
        title = Message("action.site.no_build")
        warn(title, error.message, title.remedy if error.denied else None)
    return inputs.site_url or address


def _duplicate_runs(repository: Repository, run: Run) -> list[str]:
    """The ids of the history's latest runs of the same change, as far back as they agree. A re-run
    or an edited description makes such a run."""
    report = run.report
    if report.origin.event not in _CHANGE_EVENTS or not report.candidate.commit:
        return []
    earlier = [
        each
        for each in runs_on(repository, report.candidate.commit)
        if each.report.id != report.id and _identity(each) == _identity(run)
    ]
    try:
        results = _results_digest(run) if earlier else None
        same = takewhile(lambda each: _results_digest(each) == results, earlier)
        return [each.report.id for each in same]
    except InputError:
        return []


def _identity(run: Run) -> tuple[object, ...]:
    report, origin = run.report, run.report.origin
    suites = [suite.name for suite in report.suites]
    return (origin.event, origin.pull_request, report.label, report.vars, suites)


def _results_digest(run: Run) -> str:
    """What the site shows of a run, without its times."""
    report = run.report
    baseline = report.baseline and report.baseline.commit
    sides = [report.origin.title, report.candidate.dirty, baseline]
    reasons = [(reason.code, reason.suite, reason.case) for reason in report.reasons]
    cases = [
        (c.id, c.result.status, c.result.score, c.result.output_digest, c.change)
        for c in run.cases()
    ]
    return digest([sides, reasons, cases])
