"""What no linter checks of action.yml, and what act would let pass."""

import re

import pytest
import yaml

from hardgate.github.inputs import read_inputs
from hardgate.github.runner import annotation
from hardgate.messages import using_language, verbatim
from hardgate.model.errors import InputError, Location
from support.project import REPOSITORY

MANIFESTS = [REPOSITORY / "action.yml", REPOSITORY / "fork-comment/action.yml"]
ACTION = yaml.safe_load(MANIFESTS[0].read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}


def inputs_from(environment=None, **given):
    """Through the mapping that the manifest really has."""
    values = {name: each["default"] for name, each in ACTION["inputs"].items()} | given
    mapped = {
        variable: values[found[1]]
        for variable, expression in STEPS["prepare"]["env"].items()
        if (found := re.fullmatch(r"\$\{\{ inputs\.(\S+) .*}}", expression))
    }
    return read_inputs(mapped | (environment or {}))


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.parent.name)
def test_every_name_in_an_expression_exists_and_no_script_holds_one(manifest):
    text = manifest.read_text()
    action = yaml.safe_load(text)
    steps = action["runs"]["steps"]
    assert set(re.findall(r"\binputs\.([\w-]+)", text)) == set(action["inputs"])
    assert set(re.findall(r"\bsteps\.([\w-]+)", text)) <= {step.get("id") for step in steps}
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert all(re.search(r"@[0-9a-f]{40}$", step["uses"]) for step in steps if "uses" in step)


def test_each_input_is_mapped_to_its_own_variable_and_documented():
    manual = (REPOSITORY / "docs/reference/action.md").read_text()
    for name in ACTION["inputs"].keys() - {"token"}:
        variable = f"HARDGATE_INPUT_{name.upper().replace('-', '_')}"
        assert STEPS["prepare"]["env"][variable].startswith(f"${{{{ inputs.{name} ")
    assert not [n for n in (*ACTION["inputs"], *ACTION["outputs"]) if f"| `{n}` |" not in manual]


def test_only_the_last_step_can_fail_after_the_suites_have_run():
    steps = ACTION["runs"]["steps"]
    *publishing, last = steps[steps.index(STEPS["check"]) + 1 :]
    assert all(step["continue-on-error"] for step in publishing)
    assert not {"if", "continue-on-error"} & (last.keys() | STEPS["check"].keys())
    assert "token" not in str(STEPS["check"]).lower()


def test_inputs_are_lines_and_switches():
    inputs = inputs_from(suites="a b.eval.yml\n\n 评测 \n", vars="x=1, 2\ny=", comment="False")
    assert inputs.suites == ("a b.eval.yml", "评测")
    assert inputs.vars == ("x=1, 2", "y=")
    assert (inputs.comment, inputs.history, inputs.pages) == (False, True, "false")


def test_every_bad_input_is_named():
    bad = {"comment": "no", "pages": "true", "shard": "0/4", "jobs": "-1", "vars": "x"}
    with pytest.raises(InputError) as raised:
        inputs_from(**bad)
    assert {re.search("`(.+?)`", each.message)[1] for each in raised.value.mistakes} == set(bad)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.parent.name)
def test_each_step_speaks_the_language_that_the_first_chose(manifest):
    first, *later = (s for s in yaml.safe_load(manifest.read_text())["runs"]["steps"] if "run" in s)
    asked = "${{ inputs.language || env.HARDGATE_LANGUAGE }}"
    assert first["env"]["HARDGATE_INPUT_LANGUAGE"] == asked
    assert {step["env"]["HARDGATE_LANGUAGE"] for step in later} == {
        "${{ steps.install.outputs.language }}"
    }


@pytest.mark.parametrize(
    ("language", "given", "site"),
    [("en", {}, "en"), ("zh", {}, "zh"), ("en", {"site-language": "zh"}, "zh")],
)
def test_the_site_follows_the_language_unless_it_has_its_own(language, given, site):
    with using_language(language):
        assert inputs_from(language=language, **given).site_language == site


def test_jobs_and_matrix_legs_have_keys_of_their_own_that_outlast_a_push():
    keys = [
        inputs_from({"GITHUB_JOB": "a"}, vars="day=1").key,
        inputs_from({"GITHUB_JOB": "b"}).key,
        inputs_from({"GITHUB_JOB": "a", "HARDGATE_MATRIX": '{"os": "mac"}'}).key,
        inputs_from({"GITHUB_JOB": "a"}, label="模型 --> 一").key,
    ]
    assert len(set(keys)) == 4
    assert all(re.fullmatch(r"[a-z0-9-]+", key) for key in keys)
    assert inputs_from({"GITHUB_JOB": "a"}, vars="day=2").key == keys[0]


def test_an_annotation_is_one_command_whatever_it_says():
    line = annotation(
        "error",
        verbatim("a::b,c"),
        verbatim("100%\r\n::add-mask::x ##[error]\x1b"),
        Location("a,b.yml", 3),
    )
    assert line == (
        "::error file=a%2Cb.yml,line=3,title=a%3A%3Ab%2Cc::100%25%0D%0A::add-mask::x ##\\[error]�"
    )
