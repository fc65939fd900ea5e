import time

import pytest

from hardgate.github.api import Api, ApiError
from hardgate.github.comment import Comments
from hardgate.github.repository import is_public, pages_address, pull_requests_of
from support.github import ACTIONS_BOT, API, DENIED, TOKEN, GitHub
from support.servers import Server

PERSON = {"login": "someone", "type": "User"}


@pytest.fixture
def github():
    return GitHub()


@pytest.fixture
def server(github):
    with Server(github) as server:
        yield server


@pytest.fixture
def waits():
    return []


@pytest.fixture
def api(server, waits):
    return Api(server.url + API, "o/r", TOKEN, sleep=lambda s: waits.extend([s] * bool(s)))


def post_comment(api, pull_request, key, run_id, body, commit="aaa"):
    return Comments(api, pull_request, run_id, commit).post(key, body)


def bodies(github):
    return [comment["body"].split("\n")[-1] for comment in github.comments]


def test_our_comment_is_found_on_a_later_page(api, github):
    github.comments = [{"id": n, "user": None} for n in range(100)]
    assert post_comment(api, 7, "job", 1, "first") == "created"
    assert post_comment(api, 7, "job", 2, "second") == "updated"
    assert len(github.comments) == 101
    assert github.comments[100]["body"].endswith("second")


def test_each_job_has_its_own_and_an_older_run_overwrites_none(api, github):
    for key, run, body in [("a", 5, "a5"), ("a-2", 5, "b5"), ("a", 5, "again"), ("a-2", 4, "b4")]:
        post_comment(api, 7, key, run, body)
    assert bodies(github) == ["again", "b5"]


@pytest.mark.parametrize("commented", [False, True])
def test_a_run_of_an_earlier_commit_says_nothing_whatever_its_number(api, github, commented):
    github.head = "bbb"
    if commented:
        post_comment(api, 7, "job", 5, "newest", "bbb")
    late = Comments(api, 7, 6, "aaa")
    late.withdraw("job")
    assert late.post("job", "lost shard") == "outdated"
    late.withdraw_stale()
    assert bodies(github) == ["newest"] * commented


def test_a_run_takes_back_its_last_verdict_and_starts_no_comment_for_that(api, github):
    github.comments = [{"id": 0, "user": ACTIONS_BOT, "body": "<!-- hardgate a run 1 -->\npass"}]
    for key in ("a", "b"):
        Comments(api, 7, 2, "bbb").withdraw(key)
    (body,) = bodies(github)
    assert "No verdict" in body
    assert "commit bbb" in body


def test_only_verdicts_on_earlier_commits_are_taken_back(api, github):
    post_comment(api, 7, "renamed", 1, "pass", "aaa")
    post_comment(api, 7, "slow", 2, "pass", "aaa")
    post_comment(api, 7, "quick", 4, "pass", "bbb")
    Comments(api, 7, 5, "bbb").withdraw_stale()
    assert ["No verdict" in body for body in bodies(github)] == [True, True, False]
    assert post_comment(api, 7, "slow", 3, "block", "bbb") == "updated"


def test_a_pasted_marker_is_not_ours(api, github):
    github.comments = [{"id": 0, "user": PERSON, "body": "<!-- hardgate job run 99 -->\npasted"}]
    post_comment(api, 7, "job", 1, "ours")
    assert bodies(github) == ["pasted", "ours"]


def test_a_personal_token_edits_its_own_comment(api, github):
    github.user = PERSON
    post_comment(api, 7, "job", 1, "first")
    post_comment(api, 7, "job", 2, "second")
    assert bodies(github) == ["second"]


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        ((403, {}, {"Retry-After": "7"}), 7),
        ((429, {}), 60),
        ((403, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((502, b"<html>"), 1),
    ],
)
def test_a_short_limit_or_outage_is_waited_out(api, server, waits, refusal, wait):
    server.answer_in_turn(refusal, (200, {"private": False}))
    assert api.call("GET", api.repository) == {"private": False}
    assert waits == [wait]


def test_a_long_limit_is_no_missing_permission_and_is_not_waited_for(api, server, waits):
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    server.answer_in_turn((403, {}, limit))
    with pytest.raises(ApiError, match="rate limit") as raised:
        post_comment(api, 7, "job", 1, "body")
    assert (raised.value.denied, waits, len(server.requests)) == (False, [], 1)


@pytest.mark.parametrize("answer", [DENIED, (502, b""), None])
def test_a_post_that_failed_is_not_sent_again(api, server, answer):
    server.answer_in_turn((200, {}), (200, []), answer)
    with pytest.raises(ApiError) as raised:
        post_comment(api, 7, "job", 1, "body")
    assert raised.value.denied is (answer == DENIED)
    assert [request.method for request in server.requests] == ["GET", "GET", "POST"]


def test_the_token_follows_no_link_out_of_the_api(api, server):
    with Server(lambda request: (200, [])) as elsewhere:
        server.answer_in_turn((200, {}), (200, [], {"Link": f'<{elsewhere.url}/more>; rel="next"'}))
        with pytest.raises(ApiError, match="outside its API"):
            post_comment(api, 7, "job", 1, "body")
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("build_type", "source", "folder", "address"),
    [
        ("legacy", ("gh-pages", "/"), "评测", "https://o.test/r/%E8%AF%84%E6%B5%8B/"),
        ("legacy", ("gh-pages", "/docs"), "docs/evals", "https://o.test/r/evals/"),
        ("legacy", ("gh-pages", "/"), ".", "https://o.test/r/"),
        ("legacy", ("gh-pages", "/docs"), "evals", None),
        ("legacy", ("main", "/"), "evals", None),
        ("workflow", ("gh-pages", "/"), "evals", None),
    ],
)
def test_only_a_served_folder_has_an_address(api, github, build_type, source, folder, address):
    source = dict(zip(("branch", "path"), source, strict=True))
    github.pages = {"build_type": build_type, "source": source, "html_url": "https://o.test/r/"}
    assert pages_address(api, "gh-pages", folder) == address


def test_a_repository_of_unknown_visibility_counts_as_private(api, server):
    server.answer_in_turn(DENIED, (200, {"private": False}))
    assert [is_public({}, api), is_public({}, api)] == [False, True]


def test_a_fork_report_goes_only_to_the_pull_request_at_its_commit(api, github):
    def pull(number, sha, repository):
        head = {"label": "someone:fix&x", "sha": sha, "repo": {"full_name": repository}}
        return {"number": number, "head": head}

    github.pulls = [pull(1, "b", "someone/r"), pull(2, "a", "someone/r"), pull(3, "a", "someone/s")]
    run = {"head_sha": "a", "head_branch": "fix&x", "head_repository": {"full_name": "someone/r"}}
    assert pull_requests_of(api, run) == [2]
