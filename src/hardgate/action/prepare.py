"""Checks the inputs and fetches all that needs the token, so that the run itself needs none."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hardgate.action.job import WorkflowJob, comments_of, write_diagnostics
from hardgate.baseline.checkout import CheckoutError, checked_out, submodules
from hardgate.baseline.commit import choose_baseline
from hardgate.baseline.event import Event, read_event
from hardgate.github.api import ApiError
from hardgate.github.inputs import Inputs, read_inputs, unchecked_inputs
from hardgate.github.runner import add_summary, diagnostic_annotations, set_outputs
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, refuse
from hardgate.report.comment_frame import Context, render_failure
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import GitError, Repository, find_repository, run_git
from hardgate.store.history_remote import fetch_history


def prepare() -> None:
    try:
        event = read_event(os.environ)
        if event is None:
            raise refuse("not_in_actions", Message("action.not_in_actions"))
        event.refuse_if_unsafe()
    except InputError as error:
        print(*diagnostic_annotations(error.diagnostics), sep="\n")
        add_summary(os.environ, render_failure(error.diagnostics, Context(), most=1))
        raise
    job = _prepared_job(Path(os.environ["RUNNER_TEMP"]), event)
    if comments := comments_of(job, event):
        # The last step reports what is wrong with the API.
        with suppress(ApiError):
            comments.withdraw(job.inputs.key)
    shards = f"{job.inputs.shard_prefix}*" if job.inputs.join else ""
    outputs = {"folder": job.folder, "artifact": job.inputs.artifact, "shards": shards}
    set_outputs(os.environ, outputs | {"retention-days": job.inputs.retention_days})


def _prepared_job(parent: Path, event: Event) -> WorkflowJob:
    """An error is handed on, so that the later steps replace an earlier push's comment."""
    try:
        inputs = read_inputs(os.environ)
        _trust_checkout(Path(inputs.working_directory), event.workspace)
        repository, baseline = _repository(Path(inputs.working_directory)), None
        if not inputs.join:
            inputs, baseline = _fetch_baseline(repository, inputs)
            fetch_history(repository)
    except InputError as error:
        job = WorkflowJob.create(parent, unchecked_inputs(os.environ))
        write_diagnostics(job.folder, error.diagnostics)
        if job.inputs.shard:
            # No later step of a shard puts them in the log.
            print(*diagnostic_annotations(error.diagnostics), sep="\n")
        return job
    return WorkflowJob.create(parent, inputs, baseline)


def _repository(folder: Path) -> Repository:
    if not folder.is_dir():
        raise refuse("bad_action_input", Message("action.no_folder", folder=Name(folder)))
    repository = find_repository(folder)
    if repository is None:
        raise refuse("not_a_repository", Message("action.no_checkout"))
    return repository


def _fetch_baseline(repository: Repository, inputs: Inputs) -> tuple[Inputs, str | None]:
    """A baseline that cannot be had is the run's to report, as `not_comparable`."""
    baseline = choose_baseline(repository, inputs.base or None)
    commit = baseline.commit if baseline and not baseline.problem else None
    ancestry = Ancestry(repository)
    if ancestry.remote is None:
        return inputs, commit
    if commit and _fetches_lazily(repository):
        with suppress(CheckoutError), checked_out(repository, commit):
            pass
    # A fetched branch leaves a ref behind. A tag does not, so its name would need the token again.
    names = (inputs.base, ancestry.remote.tracking_ref(inputs.base))
    if inputs.base and not any(map(repository.resolve, names)):
        inputs = replace(inputs, base=ancestry.find(inputs.base) or inputs.base)
    return inputs, commit


def _fetches_lazily(repository: Repository) -> bool:
    """Submodules, LFS files and a partial clone's contents arrive only with a checkout."""
    partial = repository.ask("config", "--get-regexp", r"^remote\..*\.promisor$")
    return bool(partial or repository.ask("ls-files", "--", ".gitmodules", "*.gitattributes"))


def _trust_checkout(folder: Path, workspace: Path | None) -> None:
    """Makes git accept the job's checkout where another user owns it, as in a container job.

    Only the global settings reach every version of git, and the programs under test. In a
    container they last as long as the job."""
    folder = folder.resolve()
    root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if root is None or workspace is None or not root.is_relative_to(workspace):
        return
    try:
        find_repository(root)
    except InputError:
        try:
            run_git(root, "config", "--global", "--add", "safe.directory", str(root))
        except GitError as error:
            raise refuse("git_failed", Message("action.untrusted", cause=error.message)) from None
        repository = find_repository(root)
        for path in submodules(repository) if repository else ():
            _trust_checkout(root / path, workspace)
