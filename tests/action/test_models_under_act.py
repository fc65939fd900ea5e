"""A suite with a model target, a model judge and a plug-in, run by act with the real action.yml."""

import json

import pytest

from support import vendors
from support.act import ACTION, with_inputs
from support.plugin_folder import write_plugin

SUITE = {
    "target": {
        "model": {
            "name": "router",
            "base_url": f"{vendors.URL}/v1",
            "api_key_env": "OPENAI_API_KEY",
            "system": "{{ source('prompt.md') }}",
            "prompt": "{{ request }}",
        }
    },
    "judge": {"provider": "anthropic", "name": "judge", "base_url": vendors.URL},
    "checks": [{"lower_case": True}, {"rubric": "It is one word."}],
    "thresholds": {"pass_rate": 0.9},
    "cases": [
        {"id": "stolen-card", "gate": True, "request": "My card was stolen.", "expected": "fraud"},
        {"id": "refund", "request": "Please refund me.", "expected": "billing"},
    ],
}


@pytest.fixture
def workflow(hosted, project):
    project.write("router.eval.yml", SUITE)
    project.write("prompt.md", "A stolen card is fraud. All else is billing.")
    write_plugin(project, "tools/插件")
    project.commit()
    assert project.hardgate("init", "--action", ACTION).code == 0
    project.commit("Add Hardgate")
    workflow = with_inputs(hosted.workflow(), plugins="tools/插件", site=False)
    keys = {name: f"${{{{ secrets.{name} }}}}" for name in vendors.KEYS}
    workflow["jobs"]["hardgate"]["steps"][1]["env"] = keys
    return workflow


def test_a_push_passes_and_a_pull_request_is_blocked(hosted, project, workflow):
    hosted.secrets = vendors.KEYS
    pushed = hosted.push(workflow)
    assert (pushed.code, pushed.messages("warning")) == (0, [])
    (cases,) = hosted.artifacts.glob("hardgate-run-*/cases.jsonl")
    checks = json.loads(cases.read_text().splitlines()[0])["checks"]
    passed = {check["predicate"] for check in checks if check["status"] == "pass"}
    assert passed >= {"lower_case", "rubric"}
    assert (hosted.artifacts / "traces").read_text().startswith("Traceback"), "nothing was left"

    project.git("checkout", "-q", "-b", "change")
    project.write("prompt.md", "Everything is billing.")
    head = project.commit()
    blocked = hosted.pull_request(workflow)
    assert (blocked.code, blocked.messages("warning")) == (1, [])
    assert json.loads(hosted.outputs()["reasons"]) == ["regression_detected", "threshold_breached"]
    (comment,) = hosted.github.comments
    in_sight = comment["body"].split("<details>")[0]
    sentence = "the hard gate `stolen-card` passed on main and fails here"
    assert f"❌ **Blocked:** {sentence} (expected fraud, got billing)." in in_sight
    assert "threshold" not in in_sight
    assert f"on commit {head[:10]}" in comment["body"]
    stored = "".join(p.read_text() for p in hosted.artifacts.glob("hardgate-run-*/*"))
    assert not [key for key in vendors.KEYS.values() if key in stored + comment["body"]]


def test_a_fork_has_no_keys_so_it_is_blocked_and_told_why(hosted, project, workflow):
    project.git("checkout", "-q", "-b", "change")
    project.commit()
    forked = hosted.pull_request(workflow, source="someone/r")
    assert (forked.code, hosted.outputs()["verdict"]) == (1, "block")
    in_sight = forked.summary.split("<details>")[0]
    assert in_sight.count("OPENAI_API_KEY is not set") == 1
    assert "GitHub gives no secrets to a pull request from a fork" in in_sight
    assert "Also" not in in_sight
    assert "packages (site)" not in forked.log
