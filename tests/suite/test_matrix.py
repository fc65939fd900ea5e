"""`matrix`: each arm is a suite that is gated against itself."""

import shlex

import pytest

BOUNDS = {"pass_rate": {"max_drop": 0}}
CASES = [{"id": word, "word": word, "expected": word} for word in ("one", "two")]


def write(project, values=("large", "small"), **keys):
    """A model knows the words in its file."""
    target = {"command": ["sh", "-c", 'grep -x "$1" "$0" || true', "{{ model }}", "{{ word }}"]}
    matrix = {"matrix": {"model": list(values)}} if values else {}
    project.suite(**{"target": target, "cases": CASES, "thresholds": BOUNDS, **matrix} | keys)


def found(done):
    return [(reason["code"], reason["suite"]) for reason in done.report["reasons"]]


def names(done):
    return [suite["name"] for suite in done.report["suites"]]


@pytest.fixture
def models(quick):
    quick.write("large", "one\ntwo\n")
    quick.write("small", "one\n")
    write(quick)
    return quick


def test_a_gain_in_one_arm_does_not_excuse_a_loss_in_another(models, on_branch):
    on_branch()
    models.write("README.md", "Two models")
    assert models.check().code == 0
    models.write("large", "one\n")
    models.write("small", "one\ntwo\n")
    assert found(models.check()) == [("threshold_breached", "a[model=large]")]
    picked = models.check("--var", "model=small")
    assert (picked.code, names(picked), picked.report["edits"]) == (0, ["a[model=small]"], [])


def test_every_combination_is_an_arm_and_a_rerun_command_picks_its_own(models):
    matrix = {"size": [1.50, 2], "model": ["large", "small"]}
    write(models, matrix=matrix, conditions={"size": "{{ size }}"}, thresholds={})
    done = models.run()
    assert names(done)[:2] == ["a[model=large,size=1.5]", "a[model=small,size=1.5]"]
    assert done.report["suites"][3]["arm"] == {
        "suite": "a",
        "values": {"size": "2", "model": "small"},
    }
    again = models.run(*shlex.split(done.report["reasons"][-1]["rerun"])[2:])
    assert found(again) == [("cases_failed", "a[model=small,size=2]")]


@pytest.mark.parametrize("flags", [[], ["--var", "model=large"]])
def test_dropping_an_arm_is_a_weakening_and_adding_one_is_free(models, on_branch, flags):
    on_branch()
    models.write("huge", "one\ntwo\n")
    write(models, ["huge", "small", "large"])
    assert models.check(*flags).code == 0
    write(models, ["large"])
    assert found(models.check(*flags)) == [("suite_weakened", "a[model=small]")]


def test_a_replaced_value_is_held_against_the_old_one(models, on_branch):
    write(models, ["large"], ratchet="balanced")
    on_branch()
    write(models, ["small"], ratchet="balanced")
    assert ("threshold_breached", "a[model=small]") in found(models.check())


@pytest.mark.parametrize("values", [["huge", "small"], ["small", "huge"]])
def test_the_order_of_new_values_does_not_choose_a_replacement(models, on_branch, values):
    models.write("huge", "one\ntwo\n")
    write(models, ["large"], ratchet="balanced")
    on_branch()
    write(models, values, ratchet="balanced")
    assert ("suite_weakened", "a[model=large]") in found(models.check())


def test_a_suite_keeps_its_baseline_in_the_arm_that_runs_as_it_did(models, on_branch):
    write(models, None, vars={"model": "small"})
    on_branch()
    write(models)
    done = models.check()
    assert found(done) == []
    states = [(s["baseline"]["state"], s["baseline"]["former_name"]) for s in done.report["suites"]]
    assert states == [("new", None), ("ran", "a")]


def test_each_arm_makes_its_own_recording(models):
    record = """printf '{"id": "x", "output": "%s"}' $(tail -1 $0) > out.jsonl"""
    recorded = {"command": ["sh", "-c", record, "{{ model }}"], "file": "out.jsonl"}
    suite = {"target": {"recorded": recorded}, "checks": [{"equals": "two"}]}
    models.write("a.eval.yml", suite | {"matrix": {"model": ["large", "small"]}})
    assert found(models.run()) == [("cases_failed", "a[model=small]")]


def test_an_arm_that_var_picks_is_carried_over_from_a_whole_run(skills):
    skills.add_skills("pen")
    target = skills.target | {"env": skills.target["env"] | {"MODEL": "{{ model }}"}}
    skills.suite(target=target, matrix={"model": ["large", "small"]})
    skills.store_baseline()
    done = skills.check("--var", "model=small")
    assert (done.code, sum(done.suite["carried"].values()), skills.calls()) == (0, 4, [])
    assert done.suite["agents"] == [{"model": "small", "cli": None}]


@pytest.mark.parametrize(
    ("matrix", "flags", "wanted"),
    [
        ({"model": ["large", "small"]}, ["--var", "model=tiny"], "Give it large or small"),
        ({"model": ["large", "large"]}, [], "lists a value twice"),
        ({"model": ["large"], "modle": ["small"]}, [], "No template reads `modle`"),
        ({"model": []}, [], "matrix"),
        ({name: list(range(100)) for name in ("model", "b", "c", "d")}, [], "the limit is 64"),
    ],
)
def test_a_matrix_that_cannot_mean_what_it_says_is_refused(models, matrix, flags, wanted):
    write(models, matrix=matrix)
    done = models.hardgate("run", *flags)
    assert (done.code, wanted in done.stderr) == (2, True), done.stderr
