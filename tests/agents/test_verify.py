import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardgate.agents.verify import verify
from hardgate.model.errors import StoppedError
from hardgate.model.observation import Artifact, Observation


@pytest.fixture
def verified(project, processes):
    def verified(text="echo answer", name=None, **settings):
        return verify(
            Observation(artifact=Artifact(text=text, name=name, file="answer.sh", digest="")),
            render=lambda copy: {"command": ["sh", str(copy)], **settings},
            suite_folder=project.root,
            env={"PATH": os.environ["PATH"], "SHARED": str(project.root), "DROPPED": "1"},
            processes=processes,
        ).verify

    return verified


def sh(script):
    return ["sh", "-c", script]


def test_it_runs_in_a_folder_of_its_own(verified):
    found = verified(
        "pwd -P; ls; cat data/n; echo $A$DROPPED",
        files={"data/n": "七\n"},
        env={"A": 1, "DROPPED": None},
    )
    assert found.stdout.split() == ["<verify>", "answer.sh", "data", "七", "1"]


def test_a_script_beside_the_suite_is_found_but_never_stands_in_for_the_answer(verified, project):
    project.write("check.sh", 'sh "$1"')
    project.write("answer.sh", "echo reference")
    project.write("sh", "not a program")
    assert verified(command=["sh", "check.sh", "answer.sh"]).stdout == "answer\n"


def test_an_answer_cannot_name_itself_after_the_script_that_checks_it(verified, project):
    project.write("answer.sh", "exit 1")
    assert "names both" in str(verified(name="answer", command=["sh", "answer.sh"]).error)


@pytest.mark.parametrize(
    ("settings", "fault", "code"),
    [
        ({"text": "exit 3"}, None, 3),
        ({"text": "sleep 60", "timeout": 0.1}, "timeout", None),
        ({"before": [["true"], sh("exit 4")]}, "unavailable", 4),
        ({"command": ["no-such-runtime"]}, "unavailable", None),
    ],
)
def test_after_always_runs(verified, project, settings, fault, code):
    found = verified(after=[["false"], sh('touch "$SHARED/clean"')], **settings)
    assert (found.fault, found.exit_code) == (fault, code)
    assert (project.root / "clean").exists()


def test_a_failed_step_is_quoted_from_its_end_in_whole_lines(verified):
    said = str(verified(after=sh("seq -f line%g 900 >&2; echo disk full >&2; exit 1")).error)
    assert (said.endswith("line900\ndisk full"), "…\nline" in said) == (True, True)
    assert len(said) < 2000


def test_a_pass_that_left_a_mess_or_a_file_outside_is_not_judged(verified):
    assert "`verify.after` failed" in str(verified(after=["false"]).error)
    assert "outside" in str(verified(files={"../escaped": ""}).error)


def test_after_runs_on_an_interruption_and_those_waiting_start_nothing(
    verified, project, processes
):
    settings = {"lock": str(project.root), "after": sh('echo once >> "$SHARED/clean"')}
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(verified, 'touch "$SHARED/up"; sleep 60', **settings) for _ in "ab"]
        while not (project.root / "up").exists() and not runs[0].done():
            time.sleep(0.01)
        processes.stop()
    assert [type(run.exception()) for run in runs] == [StoppedError] * 2
    assert (project.root / "clean").read_text() == "once\n"
