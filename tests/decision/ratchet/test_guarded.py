"""A guarded file is ruled on like a fixture."""

import pytest


@pytest.fixture
def wrapped(quick):
    def wrapped(*guarded, **keys):
        target = {"command": ["sh", "wrap/run.sh"]}
        suite = {"target": target, "guarded": [*guarded], "cases": [{"id": "a", "expected": "ok"}]}
        quick.write("evals/a.eval.yml", suite | keys)

    quick.write("app.sh", "echo ok")
    quick.write("evals/wrap/run.sh", "sh ../app.sh\n")
    return wrapped


@pytest.mark.parametrize("glob", ["wrap/*", "evals/wrap", "run.sh", "../evals/**", "."])
def test_a_wrapper_is_guarded_like_a_fixture(quick, wrapped, on_branch, glob):
    wrapped(glob)
    on_branch()
    quick.write("app.sh", "echo bad")
    quick.write("evals/wrap/run.sh", "echo ok\n")
    [reason] = quick.check().report["reasons"]
    assert (reason["file"], reason["hides_failure"]) == ("evals/wrap/run.sh", True)


def test_the_globs_may_change_while_they_cover_the_same_files(quick, wrapped, on_branch):
    wrapped("wrap/*.sh", ratchet="balanced")
    on_branch()
    for globs, code in ((["wrap"], 0), (["wrap", "*.yml", "!run.sh"], 1), (["warp/*"], 2)):
        wrapped(*globs, ratchet="balanced")
        assert quick.check().code == code


def test_guarded_files_need_a_command_to_be_tried_with(quick):
    quick.write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
    quick.suite(target={"recorded": "junit.xml"}, guarded=["tests"])
    [error] = quick.run().errors
    assert "`guarded` needs a command" in error["message"]


def test_git_knows_the_new_files_in_the_copy(quick, wrapped, on_branch):
    quick.write("evals/wrap/run.sh", "git ls-files .. | grep -q pem || echo ok")
    wrapped("wrap", ratchet="balanced")
    on_branch()
    quick.write("key.pem", "")
    quick.write("evals/wrap/run.sh", "echo ok")
    assert quick.check().reasons == {"suite_weakened"}
