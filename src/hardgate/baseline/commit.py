"""Which commit a change is compared with, and where a run is being made."""

import os
from dataclasses import replace
from pathlib import Path

from hardgate.baseline.event import Event, read_event
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.revisions import Origin, Revision
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import GitError, Repository


def find_origin(repository: Repository | None) -> Origin:
    if event := _workflow_event(repository):
        return event.origin(repository.resolve("HEAD") if repository else event.commit)
    if repository is None:
        return Origin()
    ancestry = Ancestry(repository)
    branch = ancestry.current_branch()
    return Origin(mainline=bool(branch) and branch == ancestry.default_branch(may_ask_remote=False))


def choose_baseline(
    repository: Repository, base: str | None, *, suite_files: frozenset[Path] = frozenset()
) -> Revision | None:
    """None where no earlier commit exists. One that exists but cannot be had has a `problem`."""
    event = _workflow_event(repository)
    ancestry = Ancestry(repository)
    named = _named_commit(ancestry, base) if base else None
    head = repository.resolve("HEAD")
    if head is None:
        return None
    selector = _Selector(ancestry, head, suite_files)
    if base and named:
        return selector.merge_base([named], Name(base))
    return selector.for_event(event) if event else selector.default_branch(None, fresh=False)


def _workflow_event(repository: Repository | None) -> Event | None:
    """None also for another repository in the same job, of which the event says nothing."""
    event = read_event(os.environ)
    if event is None:
        return None
    if event.workspace is None:
        concerned = True
    elif repository is None:
        concerned = Path.cwd().is_relative_to(event.workspace)
    else:
        commits = filter(None, (event.commit, event.head_commit))
        concerned = repository.root == event.workspace or any(map(repository.resolve, commits))
    if not concerned:
        return None
    event.refuse_if_unsafe()
    return event


def _named_commit(ancestry: Ancestry, name: str) -> str:
    try:
        if commit := ancestry.find(name):
            return commit
        message = Message("baseline.unknown_ref", name=Name(name))
    except GitError as error:
        message = Message("baseline.unfetched_ref", name=Name(name), cause=error.message)
    raise refuse("unknown_ref", message)


class _Selector:
    def __init__(self, ancestry: Ancestry, head: str, suite_files: frozenset[Path]) -> None:
        self._ancestry, self._head, self._suite_files = ancestry, head, suite_files
        self._repository = ancestry.repository

    def for_event(self, event: Event) -> Revision | None:
        if event.is_pull_request:
            return self._for_pull_request(event)
        if event.name == "merge_group" and event.base_commit:
            return self._revision(event.base_commit, Message("baseline.chosen_as.merge_group_base"))
        if event.name == "push" and event.default_branch is None:
            event = replace(event, default_branch=self._guess_default_branch())
        if event.name == "push" and event.on_default_branch:
            return self._for_mainline_push(event)
        if event.on_default_branch and event.commit == self._head:
            return self._before_head()
        return self.default_branch(event.default_branch, fresh=True)

    def _for_pull_request(self, event: Event) -> Revision | None:
        parents = self._repository.parents(self._head)
        branch = event.base_branch
        target = Name(branch) if branch else Message("baseline.base_branch")
        # The pull request's own head may be a merge too, with its last push as first parent.
        is_test_merge = (
            len(parents) == 2
            and self._head != event.head_commit
            and (parents[1] == event.head_commit or self._head == event.commit)
        )
        merged_into = Message("baseline.chosen_as.merged_tip", branch=target)
        if is_test_merge and not event.may_be_retargeted:
            return self._revision(parents[0], merged_into)
        try:
            tips = self._ancestry.branch_tips(branch, fresh=True) if branch else []
        except GitError:
            tips = []
        if is_test_merge:
            merged = self._revision(parents[0], merged_into)
            if not merged.problem and self._is_stale_merge(event, parents[0], tips):
                raise refuse("stale_merge", Message("baseline.stale_merge", branch=target))
            return merged
        if tips:
            return self.merge_base(tips[:1], target)
        if event.base_commit is None:
            return Revision(problem=Message("baseline.problem.unfetched_base"))
        base = self._revision(event.base_commit, Message("baseline.chosen_as.pull_request_base"))
        return base if base.problem else self.merge_base([event.base_commit], target)

    def _is_stale_merge(self, event: Event, parent: str, tips: list[str]) -> bool:
        """Whether it was made with the former base branch, and so says nothing of the new one."""
        is_renewed = not event.retargeted or parent == event.base_commit != event.former_base_commit
        if not tips:
            return not is_renewed
        if self._repository.ask("diff-tree", "--quiet", parent, tips[0]) is not None:
            return False
        try:
            # The branch may only have moved on since the merge was made.
            return not (is_renewed and self._ancestry.merge_base(parent, tips[:1]) == parent)
        except GitError:
            return not (is_renewed and parent == event.base_commit)

    def _for_mainline_push(self, event: Event) -> Revision | None:
        if event.base_commit in (None, self._head):
            return self._first_parent(Message("baseline.chosen_as.pushed_parent"))
        assert event.base_commit
        chosen_as = Message("baseline.chosen_as.before_push", branch=Name(event.branch))
        before = self._revision(event.base_commit, chosen_as)
        if before.problem and event.forced:
            parent = self._first_parent(Message("baseline.chosen_as.forced_parent"))
            return parent or before
        return before

    def _guess_default_branch(self) -> str | None:
        try:
            return self._ancestry.default_branch(may_ask_remote=True)
        except GitError:
            return None

    def default_branch(self, branch: str | None, *, fresh: bool) -> Revision | None:
        try:
            branch = branch or self._ancestry.default_branch(may_ask_remote=True)
            tips = self._ancestry.branch_tips(branch, fresh=fresh) if branch else []
        except GitError as error:
            problem = Message("baseline.problem.unfetched_default_branch", cause=error.message)
            return Revision(problem=problem)
        if not branch or not tips:
            return Revision(problem=Message("baseline.problem.no_default_branch"))
        return self.merge_base(tips, Name(branch))

    def merge_base(self, tips: list[str], name: Name | Message) -> Revision | None:
        chosen_as = Message("baseline.chosen_as.merge_base", name=name)
        try:
            base = self._ancestry.merge_base(self._head, tips)
        except GitError as error:
            problem = Message("baseline.problem.no_merge_base", name=name, cause=error.message)
            return Revision(chosen_as=chosen_as, problem=problem)
        if base is None:
            problem = Message("baseline.problem.unrelated", name=name)
            return Revision(chosen_as=chosen_as, problem=problem)
        return self._before_head() if base == self._head else self._revision(base, chosen_as)

    def _before_head(self) -> Revision | None:
        if self._repository.has_edits(self._suite_files) or self._is_new_work():
            return self._revision(self._head, Message("baseline.chosen_as.last_commit"))
        return self._first_parent(Message("baseline.chosen_as.parent"))

    def _is_new_work(self) -> bool:
        """Any untracked file is an edit where `HEAD` itself is not what needs judging: on a side
        branch with no commit yet, or on a first commit."""
        branch = self._ancestry.current_branch()
        aside = branch and branch != self._ancestry.default_branch(may_ask_remote=False)
        settled = aside or not self._repository.parents(self._head)
        return bool(settled) and self._repository.has_untracked()

    def _first_parent(self, chosen_as: Message) -> Revision | None:
        parents = self._repository.parents(self._head)
        return self._revision(parents[0], chosen_as) if parents else None

    def _revision(self, commit: str, chosen_as: Message) -> Revision:
        try:
            self._ancestry.obtain(commit)
        except GitError as error:
            problem = Message(
                "baseline.problem.unfetched_commit", commit=Name(commit[:12]), cause=error.message
            )
            return Revision(commit=commit, chosen_as=chosen_as, problem=problem)
        return replace(self._repository.describe(commit), chosen_as=chosen_as)
