import pytest

from hardgate.baseline.commit import choose_baseline, find_origin
from hardgate.model.errors import InputError
from hardgate.model.revisions import Origin
from support.project import Project
from support.repositories import (
    NO_COMMIT,
    add_origin,
    clone,
    event_variables,
    merge_for_pull_request,
    pull_request,
    repository_of,
    shallow_checkout,
)


def chosen(project, base=None, suite_files=()):
    return choose_baseline(repository_of(project), base, suite_files=frozenset(suite_files))


def commits(project, *names):
    for name in names:
        project.write(name, name)
        yield project.commit(name)


class Team:
    """main: first, fork, moved. feature, from fork: regression, docs."""

    def __init__(self, project, monkeypatch):
        self.project, self._monkeypatch = project, monkeypatch
        self.first, self.fork, self.moved = commits(project, "first", "fork", "moved")
        project.git("checkout", "-qb", "feature", self.fork)
        self.regression, self.docs = commits(project, "regression", "docs")
        self.origin = add_origin(project)

    def job(self, commit, name, payload, branch=None, **options):
        job = shallow_checkout(self.origin, commit, branch=branch)
        if branch:
            options["ref"] = f"refs/heads/{branch}"
        for variable, value in event_variables(job, name, payload, **options).items():
            self._monkeypatch.setenv(variable, value)
        return job


@pytest.fixture
def team(project, monkeypatch):
    return Team(project, monkeypatch)


def test_a_branch_is_compared_with_where_it_left_the_default_branch(team, project):
    baseline = chosen(project)
    assert (baseline.commit, baseline.subject) == (team.fork, "fork")
    assert str(baseline.chosen_as) == "the merge base with main"
    assert chosen(project, "HEAD~1").commit == team.regression
    assert chosen(project, "origin/main").commit == team.fork
    assert not find_origin(repository_of(project)).mainline


def test_a_clean_commit_is_never_its_own_baseline(project):
    first, second = commits(project, "a", "b")
    assert find_origin(repository_of(project)) == Origin(mainline=True)
    project.write("stray-output.txt", "x")
    project.write(".hardgate/changes/record.yml", "x")
    project.git("add", ".hardgate")
    assert chosen(project).commit == chosen(project, "HEAD").commit == first
    suite = project.write("新.eval.yml", "x")
    assert chosen(project, suite_files=[suite]).commit == second
    project.write("a", "edited")
    assert chosen(project).commit == second


def test_an_untracked_file_on_a_fresh_side_branch_is_the_change(project):
    _, second = commits(project, "a", "b")
    project.git("checkout", "-qb", "side")
    project.write("new-module.py", "x")
    assert chosen(project).commit == second


def test_nothing_comes_before_the_first_commit(project):
    project.git("init", "-q")
    assert chosen(project) is None
    assert repository_of(project).revision().commit is None
    project.commit()
    assert chosen(project) is None


def test_unpushed_commits_of_the_default_branch_are_the_change(team, project):
    project.git("checkout", "-q", "main")
    _, unpushed = commits(project, "x", "y")
    assert chosen(project).commit == team.moved
    project.git("checkout", "-qb", "next")
    project.commit()
    assert chosen(project).commit == unpushed


@pytest.mark.parametrize("name", ["nope", "--all", "HEAD~9", "a..b", "m*", "1" * 40, "HEAD:first"])
def test_an_unknown_ref_is_refused(team, project, name):
    with pytest.raises(InputError, match="no branch, tag or commit"):
        chosen(project, name)


def test_an_unusual_default_branch_is_found_or_asked_for(project):
    first, _ = commits(project, "a", "b")
    project.git("branch", "-m", "主線")
    assert chosen(project).commit == first
    project.git("checkout", "-qb", "other")
    assert "--base" in str(chosen(project).problem)
    project.git("checkout", "-q", "--orphan", "unrelated")
    project.commit()
    assert "shares no history" in str(chosen(project, "主線").problem)


def test_a_shallow_clone_outside_actions_fetches_what_it_lacks(team):
    job = clone(team.origin, "ci", "--depth=1", "--branch=feature")
    assert chosen(job, "HEAD^").commit == team.regression
    assert chosen(job).commit == team.fork


def test_a_shallow_boundary_is_not_a_first_commit(team):
    job = clone(team.origin, "ci", "--depth=1")
    job.git("remote", "set-url", "origin", str(job.root / "gone"))
    baseline = chosen(job)
    assert baseline.commit == team.fork
    assert "fetch-depth: 0" in str(baseline.problem)


def test_a_full_clone_stays_full(team):
    job = clone(team.origin, "ci", "--single-branch", "--branch=feature")
    assert chosen(job, "main").commit == team.fork
    assert job.git("rev-parse", "--is-shallow-repository") == "false"


def test_a_pull_request_is_compared_with_the_tip_that_was_merged_into(team, project):
    merge = merge_for_pull_request(project, team.docs)
    job = team.job(merge, "pull_request", pull_request(team.docs, base=team.fork))
    assert chosen(job).commit == team.moved
    assert chosen(job, team.first).commit == team.first
    assert find_origin(repository_of(job)) == Origin(
        event="pull_request",
        pull_request=7,
        head_commit=team.docs,
        request="https://git.example.test/team/app/pull/7",
        run_url="https://git.example.test/team/app/actions/runs/42",
        run_id="42",
        run_attempt=2,
    )


def test_a_pull_request_into_a_release_branch(team, project):
    project.git("checkout", "-qb", "release", team.first)
    [release] = commits(project, "hotfix")
    merge = merge_for_pull_request(project, team.docs, "release")
    job = team.job(merge, "pull_request", pull_request(team.docs, team.first, "release"))
    assert chosen(job).commit == release


def test_a_checked_out_head_that_is_a_merge_is_not_compared_with_its_last_push(team, project):
    project.git("merge", "-q", "-m", "Update the branch", "main")
    project.git("push", "-q", "origin", "feature")
    head = project.git("rev-parse", "HEAD")
    job = shallow_checkout(team.origin, head, "head")
    team.job(head, "pull_request", pull_request(head, team.fork))
    assert chosen(job).commit == team.moved


@pytest.mark.parametrize("before", ["regression", None])
def test_a_push_to_a_side_branch_is_compared_with_the_default_branch(team, before):
    payload = {"before": getattr(team, before) if before else NO_COMMIT}
    job = team.job(team.docs, "push", payload, "feature")
    assert chosen(job).commit == team.fork
    assert not find_origin(repository_of(job)).mainline
    # The step that holds the token has fetched all that the next step needs.
    job.git("remote", "set-url", "origin", str(job.root / "gone"))
    assert chosen(job).commit == team.fork


def test_a_distant_merge_base_is_found(team, project):
    tip = team.docs
    for number in range(40):
        tip = project.git("commit-tree", "-p", tip, "-m", str(number), "HEAD^{tree}")
    project.git("push", "-q", "origin", f"{tip}:refs/heads/feature")
    assert chosen(team.job(tip, "push", {"before": team.docs}, "feature")).commit == team.fork


@pytest.mark.parametrize(
    ("name", "payload", "expected"),
    [
        ("push", lambda team: {"before": team.first}, "first"),
        ("push", lambda team: {"before": NO_COMMIT}, "fork"),
        ("push", lambda team: {"before": team.docs, "forced": True}, "docs"),
        ("push", lambda team: {"before": "1" * 40, "forced": True}, "fork"),
        ("schedule", lambda team: {}, "fork"),
        ("workflow_dispatch", lambda team: {}, "fork"),
    ],
)
def test_events_of_the_default_branch(team, name, payload, expected):
    job = team.job(team.moved, name, payload(team), "main")
    baseline = chosen(job)
    assert (baseline.commit, baseline.problem) == (getattr(team, expected), None)
    assert find_origin(repository_of(job)).mainline


def test_a_merge_group_is_compared_with_its_base(team):
    payload = {"merge_group": {"base_sha": team.fork, "head_sha": team.docs}}
    job = team.job(team.docs, "merge_group", payload, "gh-readonly-queue/main/pr-7")
    assert chosen(job).commit == team.fork
    assert not find_origin(repository_of(job)).mainline


def test_pull_request_target_is_refused_but_only_for_the_workflows_checkout(team, tmp_path):
    job = team.job(team.moved, "pull_request_target", pull_request(team.docs, team.fork), "main")
    with pytest.raises(InputError, match="pull_request_target"):
        chosen(job, "main")
    with pytest.raises(InputError, match="pull_request_target"):
        find_origin(repository_of(job))
    other = Project(job.root / "demo")
    first, _ = commits(other, "one", "two")
    assert chosen(other).commit == first
    assert find_origin(repository_of(other)) == Origin(mainline=True)


@pytest.mark.parametrize(
    ("merged_into", "retargeted", "is_stale"),
    [
        ("moved", True, False),
        ("regression", True, True),
        ("regression", False, True),
        ("first", True, True),
        ("first", False, False),
    ],
)
def test_an_edited_pull_request_needs_a_merge_with_its_present_base(
    team, project, merged_into, retargeted, is_stale
):
    """GitHub may keep the merge with the former base branch. A base that only moved on is fine."""
    parent = getattr(team, merged_into)
    project.git("branch", "former", parent)
    merge = merge_for_pull_request(project, team.docs, "former")
    changes = {"base": {"sha": {"from": parent}}} if retargeted else {"title": {"from": "Draft"}}
    payload = pull_request(team.docs, parent) | {"action": "edited", "changes": changes}
    job = team.job(merge, "pull_request", payload)
    if is_stale:
        with pytest.raises(InputError, match="has not merged this pull request with main"):
            chosen(job)
    else:
        assert chosen(job).commit == parent


@pytest.mark.parametrize("base", ["regression", "moved"])
def test_a_stale_merge_is_refused_even_where_the_new_base_cannot_be_fetched(team, project, base):
    project.git("branch", "former", team.regression)
    merge = merge_for_pull_request(project, team.docs, "former")
    payload = pull_request(team.docs, getattr(team, base), "unfetchable")
    payload |= {"action": "edited", "changes": {"base": {"sha": {"from": team.regression}}}}
    with pytest.raises(InputError, match="has not merged this pull request"):
        chosen(team.job(merge, "pull_request", payload))
