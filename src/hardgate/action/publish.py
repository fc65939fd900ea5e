"""Adds the run to the history, builds the site and sends it to Pages. Any failure is a warning."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hardgate.action.duplicate_runs import duplicate_runs
from hardgate.action.installer import Installer
from hardgate.action.job import CommandResult, Job, read_diagnostics, warn
from hardgate.github.api import Api, ApiError
from hardgate.github.repository import (
    is_fork,
    is_public,
    pages_address,
    pages_lags,
    request_pages_build,
)
from hardgate.github.runner import set_outputs
from hardgate.messages import Message, Name, some, verbatim
from hardgate.model.errors import InputError
from hardgate.model.version import VERSION
from hardgate.report.site.links import change_page
from hardgate.store.history import history_has_moved
from hardgate.store.pages import publish_folder, published_files
from hardgate.store.runs import Run, open_run

_MOST_REBUILDS = 2


def publish(job: Job) -> None:
    if job.inputs.shard or read_diagnostics(job.run):
        return
    fork = is_fork(os.environ)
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


def _add_to_history(job: Job) -> None:
    result = job.hardgate("publish", str(job.run))
    if result.code:
        title = Message("action.history.failed")
        warn(title, *_causes(result), title.remedy)
        return
    print(Message("action.history.added"))
    if warning := json.loads(result.stdout)["warning"]:
        warn(Message("action.history.growing"), verbatim(warning))


def _warn_if_no_baseline(job: Job) -> None:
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


def _build_site(job: Job, site: Path) -> bool:
    options = [f"--out={site}", "--with-history", f"--language={job.inputs.site_language}"]
    if job.inputs.site == "results-only":
        options.append("--results-only")
    result = job.hardgate("site", str(job.run), *options)
    if result.code:
        warn(Message("action.site.not_built"), *_causes(result))
    return not result.code


def _causes(result: CommandResult) -> list[Message]:
    return [each.message for each in result.diagnostics[:3]] or [Message("action.see_log")]


def _send_to_pages(job: Job, site: Path) -> None:
    inputs, api = job.inputs, Api.of_job(os.environ)
    if not (inputs.pages_if_private or is_public(os.environ, api)):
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


def _send_to_branch(job: Job, site: Path, api: Api) -> None:
    """Pages allows about ten builds an hour, so a site with nothing new asks for none."""
    run = open_run(job.run)
    try:
        page = _page_of_duplicate(job, run)
        changed = page is None and _push(job, site)
    except InputError as error:
        warn(Message("action.site.not_published"), error.message)
        return
    if not changed:
        print(Message("action.site.unchanged"))
    if address := _deploy(job, api, changed=changed):
        page = page or change_page(run.report.id)
        set_outputs(os.environ, {"page-url": f"{address.rstrip('/')}/{page}"})


def _page_of_duplicate(job: Job, run: Run) -> str | None:
    """The published page of an earlier run that says the same."""
    repository = job.repository
    pages = [change_page(run_id) for run_id in duplicate_runs(repository, run)]
    published = published_files(repository, **_destination(job)) if pages else ()
    return next((page for page in pages if page in published), None)


def _destination(job: Job) -> dict[str, str]:
    inputs = job.inputs
    options = f"site={inputs.site} language={inputs.site_language} version={VERSION}"
    return {"branch": inputs.pages_branch, "folder": inputs.pages_folder, "options": options}


def _push(job: Job, site: Path) -> bool:
    """Whether the branch changed."""
    repository, changed = job.repository, False
    for rebuilds in range(_MOST_REBUILDS + 1):
        changed |= publish_folder(repository, site, **_destination(job))
        # A job that published while ours built may just have lost its page to our push.
        stale = rebuilds < _MOST_REBUILDS and history_has_moved(repository)
        if not (stale and _build_site(job, site)):
            break
    return changed


def _deploy(job: Job, api: Api, *, changed: bool) -> str | None:
    """The site's address, once Pages has been asked for any build that it needs."""
    inputs = job.inputs
    address = None
    try:
        address = pages_address(api, inputs.pages_branch, inputs.pages_folder)
        tip = job.repository.resolve(f"refs/remotes/origin/{inputs.pages_branch}")
        if address and (changed or pages_lags(api, tip)):
            request_pages_build(api)
        elif not (address or inputs.site_url):
            title = Message("action.site.not_served", branch=Name(inputs.pages_branch))
            warn(title, title.remedy)
    except ApiError as error:
        title = Message("action.site.no_build")
        warn(title, error.message, title.remedy if error.denied else None)
    return inputs.site_url or address
