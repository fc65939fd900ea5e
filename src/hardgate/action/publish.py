"""Adds the run to the history, builds the site and sends it to Pages. Any failure is a warning."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.action.job import Ended, Job, read_diagnostics, warn
from hardgate.action.repeats import repeated_runs
from hardgate.github.api import Api, ApiError
from hardgate.github.repository import (
    is_fork,
    is_public,
    pages_address,
    pages_lags,
    request_pages_build,
)
from hardgate.github.runner_files import set_outputs
from hardgate.model.errors import InputError
from hardgate.model.version import VERSION
from hardgate.report.site.links import change_page
from hardgate.store.git import Repository, find_repository
from hardgate.store.history import history_has_moved
from hardgate.store.pages import publish_folder, published_files
from hardgate.store.runs import Run, open_run

_FILES_NAMED = 5
_MOST_REBUILDS = 2


def publish(job: Job) -> None:
    if job.inputs.shard or read_diagnostics(job.run):
        return
    fork = is_fork(os.environ)
    with ThreadPoolExecutor(1) as pool:
        installing = pool.submit(_install_site_packages) if job.inputs.site != "false" else None
        if job.inputs.history and fork:
            print("A fork's run is not added to the history.")
        elif job.inputs.history:
            _add_to_history(job)
            _warn_if_no_baseline(job)
    site = job.folder / "site"
    if installing and installing.result() and _build_site(job, site):
        artifact = f"hardgate-site-{job.inputs.key}"
        set_outputs(os.environ, {"site-path": site, "site-artifact": artifact})
        if job.inputs.pages != "false" and not fork:
            _send_to_pages(job, site)


def _repository(job: Job) -> Repository:
    repository = find_repository(Path(job.inputs.working_directory))
    assert repository, "the first step found it"
    return repository


def _add_to_history(job: Job) -> None:
    ended = job.hardgate("publish", str(job.run))
    if ended.code:
        remedy = "Give the job `contents: write`, or set `history: false`."
        warn("Hardgate kept no history of this run", f"{_cause(ended)} {remedy}")
        return
    print("The run is in the history.")
    if warning := json.loads(ended.printed)["warning"]:
        warn("Hardgate's history keeps growing", warning)


def _warn_if_no_baseline(job: Job) -> None:
    report = open_run(job.run).report
    if not (report.origin.mainline and report.candidate.dirty):
        return
    status = _repository(job).ask("status", "--porcelain", "-z", "--no-renames", "-unormal") or ""
    files = [f"`{entry[3:]}`" for entry in status.split("\0") if entry]
    named = ", ".join(files[:_FILES_NAMED]) + (", …" if len(files) > _FILES_NAMED else "")
    warn(
        "This run is no baseline",
        f"The checkout differs from its commit: {named or 'a file was changed'}. So the site and "
        "its badges stay at an older commit, and no pull request reuses these results. Have git "
        "ignore what earlier steps write, or stop them changing it (`npm ci`, not `npm install`).",
    )


def _install_site_packages() -> bool:
    try:
        if installer := Installer.of_action():
            installer.install_site()
    except InputError as error:
        warn("Hardgate built no site", str(error))
        return False
    return True


def _build_site(job: Job, site: Path) -> bool:
    options = [f"--out={site}", "--with-history", f"--language={job.inputs.site_language}"]
    if job.inputs.site == "results-only":
        options.append("--results-only")
    ended = job.hardgate("site", str(job.run), *options)
    if ended.code:
        warn("Hardgate built no site", _cause(ended))
    return not ended.code


def _cause(ended: Ended) -> str:
    return " ".join(each.message for each in ended.diagnostics[:3]) or "See this step's log."


def _send_to_pages(job: Job, site: Path) -> None:
    inputs, api = job.inputs, Api.of_job(os.environ)
    if not (inputs.pages_if_private or is_public(os.environ, api)):
        shown = "id and result" if inputs.site == "results-only" else "input and output"
        warn(
            "Hardgate did not publish the site",
            "This repository is not known to be public, and its Pages site would show every "
            f"case's {shown} to anyone. Set `pages-if-private: true` to publish all the "
            "same, or `pages: false`. The site is among this run's artifacts.",
        )
    elif inputs.pages == "artifact":
        set_outputs(os.environ, {"pages-path": site})
    else:
        _send_to_branch(job, site, api)


def _send_to_branch(job: Job, site: Path, api: Api) -> None:
    """Pages allows about ten builds an hour, so a site with nothing new asks for none."""
    run = open_run(job.run)
    try:
        page = _page_of_repeat(job, run)
        changed = page is None and _push(job, site)
    except InputError as error:
        warn("Hardgate did not publish the site", str(error))
        return
    if not changed:
        print("The published site shows these results already.")
    if address := _serve(job, api, changed=changed):
        page = page or change_page(run.report.id)
        set_outputs(os.environ, {"page-url": f"{address.rstrip('/')}/{page}"})


def _page_of_repeat(job: Job, run: Run) -> str | None:
    """The published page of an earlier run that says the same."""
    repository = _repository(job)
    pages = [change_page(run_id) for run_id in repeated_runs(repository, run)]
    published = published_files(repository, **_destination(job)) if pages else ()
    return next((page for page in pages if page in published), None)


def _destination(job: Job) -> dict[str, str]:
    inputs = job.inputs
    options = f"site={inputs.site} language={inputs.site_language} version={VERSION}"
    return {"branch": inputs.pages_branch, "folder": inputs.pages_folder, "options": options}


def _push(job: Job, site: Path) -> bool:
    """Whether the branch changed."""
    repository, changed = _repository(job), False
    for rebuilds in range(_MOST_REBUILDS + 1):
        changed |= publish_folder(repository, site, **_destination(job))
        # A job that published while ours built may just have lost its page to our push.
        stale = rebuilds < _MOST_REBUILDS and history_has_moved(repository)
        if not (stale and _build_site(job, site)):
            break
    return changed


def _serve(job: Job, api: Api, *, changed: bool) -> str | None:
    """The site's address, once Pages has been asked for any build that it needs."""
    inputs = job.inputs
    address = None
    try:
        address = pages_address(api, inputs.pages_branch, inputs.pages_folder)
        tip = _repository(job).resolve(f"refs/remotes/origin/{inputs.pages_branch}")
        if address and (changed or pages_lags(api, tip)):
            request_pages_build(api)
        elif not (address or inputs.site_url):
            warn(
                "Hardgate's site is pushed, but not served",
                f"Under Settings > Pages, choose the branch `{inputs.pages_branch}` as the source.",
            )
    except ApiError as error:
        remedy = " Give the job `pages: write`." if error.denied else ""
        warn("Hardgate could not ask Pages for a build", f"{error}.{remedy}")
    return inputs.site_url or address
