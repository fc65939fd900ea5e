"""`setup`: each suite is judged on its own build, and no command runs more often than it must."""

import pytest

CASES = [{"id": "a", "expected": "good"}]


def suite(quick, name, setup, **target):
    target = {"command": ["cat", "built"], **({"setup": setup} if setup else {}), **target}
    quick.write(f"{name}.eval.yml", {"target": target, "cases": CASES})


def shell(script):
    return ["sh", "-c", script]


def failing(done):
    return [each["name"] for each in done.report["suites"] if each["verdict"] == "block"]


@pytest.mark.parametrize("with_plain_suite", [False, True])
@pytest.mark.parametrize("broken", ["a", "b"])
@pytest.mark.parametrize("differ_in", ["command", "env"])
def test_suites_that_build_one_file_each_get_their_own(quick, broken, differ_in, with_plain_suite):
    for name in "ab":
        word = "bad" if name == broken else "good"
        if differ_in == "env":
            suite(quick, name, [shell("echo $WORD > built")], env={"WORD": word})
        else:
            suite(quick, name, [shell(f"echo {word} > built")])
    if with_plain_suite:
        suite(quick, "c", None, command=["echo", "good"])
    assert failing(quick.run()) == [broken]


def test_a_removed_suites_build_does_not_stand_in_for_anothers(quick):
    quick.write(".gitignore", "built")
    quick.write("source", "good")
    suite(quick, "a", [["cp", "source", "built"]])
    suite(quick, "z", [shell("echo good > built")])
    quick.commit()
    (quick.root / "z.eval.yml").unlink()
    quick.write("source", "bad")
    assert quick.check().statuses == {"a": "fail"}


def test_a_shared_start_runs_once(quick):
    install = shell("echo install >> log")
    for name, step in {"a": "one", "b": "one", "c": "two"}.items():
        suite(quick, name, [install, shell(f"echo {step} >> log; echo good > built")])
    assert quick.run().code == 0
    assert (quick.root / "log").read_text().split() == ["install", "one", "two"]


def test_a_suite_may_rely_on_a_later_suites_setup(quick):
    suite(quick, "a", None)
    suite(quick, "b", [shell("echo good >> built")])
    assert quick.run().code == 0


@pytest.mark.parametrize("step", ["setup", "recording"])
def test_a_change_that_drops_store_status_still_withholds_what_a_program_printed(quick, step):
    command = ["sh", "program"]
    target = {"recorded": {"file": "rows.jsonl", "command": command}}
    keys = {"target": target if step == "recording" else {"command": ["echo"], "setup": command}}
    quick.write("program", """echo '{"id": "a", "output": "good"}' > rows.jsonl""")
    quick.suite(store="status", cases=CASES, **keys)
    quick.commit()
    quick.suite(cases=CASES, **keys)
    quick.write("program", "echo 王小明 >&2; exit 1")
    done = quick.check()
    assert done.code == 2
    assert "王小明" not in done.stdout + done.stderr
