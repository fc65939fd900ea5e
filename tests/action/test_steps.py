"""The first two steps on a private repository: all that needs the token is fetched beforehand."""

import json
import re

import pytest
import yaml

from support.github import TOKEN, GitHub
from support.project import REPOSITORY, Project
from support.servers import Server

DEFAULTS = {
    f"HARDGATE_INPUT_{name.upper().replace('-', '_')}": each["default"]
    for name, each in yaml.safe_load((REPOSITORY / "action.yml").read_text())["inputs"].items()
    if name != "token"
}
SUITE = {
    "vars": {"file": None},
    "target": {"command": ["cat", "{{ file }}"]},
    "thresholds": {"pass_rate": 0},
    "cases": [{"id": "answer", "gate": True, "expected": "right"}],
}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The branch `side` breaks the answer, then changes something else."""
    origin = Project(tmp_path_factory.mktemp("origin"))
    origin.write("应用/a.eval.yml", SUITE)
    origin.write("应用/my answer", "right")
    origin.commit()
    origin.git("tag", "v1")
    origin.git("branch", "release")
    origin.git("checkout", "-q", "-b", "side")
    origin.write("应用/my answer", "wrong")
    origin.commit()
    origin.commit("Something else")
    origin.git("config", "uploadpack.allowFilter", "true")
    return origin


def outputs_in(file):
    found = re.findall(r"^(\S+)<<(\w+)\n(.*?)\n\2$", file.read_text(), re.MULTILINE | re.DOTALL)
    return {name: value for name, _, value in found}


@pytest.mark.parametrize(
    ("event", "base", "clone_options"),
    [
        ("push", "", ()),
        ("merge_group", "", ("--filter=blob:none",)),
        ("workflow_dispatch", "v1", ()),
        ("workflow_dispatch", "release", ()),
    ],
)
def test_the_baseline_runs_in_a_step_with_no_token(origin, tmp_path, event, base, clone_options):
    good = origin.git("rev-parse", "main")
    temporary = Project(tmp_path)
    options = ("--depth=1", "--no-tags", "--branch=side", *clone_options)
    temporary.git("clone", "-q", *options, origin.root.as_uri(), "checkout")
    checkout = Project(tmp_path / "checkout")
    payload = {"repository": {"default_branch": "main"}}
    if event == "merge_group":
        payload["merge_group"] = {"base_sha": good}
    with Server(GitHub(bare=str(origin.root / ".git"))) as server:
        checkout.git("remote", "set-url", "origin", f"{server.url}/o/r.git")
        job = {
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temporary.write("event.json", json.dumps(payload))),
            "GITHUB_REF": "refs/heads/side",
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "RUNNER_TEMP": str(tmp_path),
        }
        inputs = DEFAULTS | {
            "HARDGATE_INPUT_BASE": base,
            "HARDGATE_INPUT_WORKING_DIRECTORY": "应用",
            "HARDGATE_INPUT_VARS": "file=my answer",
            "HARDGATE_TOKEN": TOKEN,
        }
        assert checkout.hardgate("github", "prepare", env=job | inputs).code == 0
        folder = outputs_in(tmp_path / "outputs")["folder"]
        checked = checkout.hardgate("github", "check", folder, env=job)
    outputs = outputs_in(tmp_path / "outputs")
    assert json.loads(outputs.get("reasons", "[]")) == ["regression_detected"], checked
    assert f"Baseline: {good[:10]}" in checked.stdout
