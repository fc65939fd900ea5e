"""The action's steps as processes, without act."""

import json
import re
import subprocess

import yaml

from support.github import API, TOKEN, GitHub
from support.in_process import QuickProject
from support.project import HARDGATE, REPOSITORY, Project, user_environment
from support.servers import Server

DEFAULTS = {
    f"HARDGATE_INPUT_{name.upper().replace('-', '_')}": each["default"]
    for name, each in yaml.safe_load((REPOSITORY / "action.yml").read_text())["inputs"].items()
    if name != "token"
}
ECHO = {"target": {"command": ["echo", "a"]}, "cases": [{"id": "a", "expected": "a"}]}


def outputs_in(file):
    found = re.findall(r"^(\S+)<<(\w+)\n(.*?)\n\2$", file.read_text(), re.MULTILINE | re.DOTALL)
    return {name: value for name, _, value in found}


def take_steps(
    project, folder, steps, event, payload, github=None, variables=None, installing=False, **inputs
):
    """Of the action, for the commit that is checked out. Gives their outputs and their log.

    With `installing`, they start from the action's empty environment. Otherwise a `quick` project
    takes them in this process."""
    temporary, variables = Project(folder), variables or {}
    payload = payload | {"repository": {"default_branch": "main"}}
    env = DEFAULTS | {f"HARDGATE_INPUT_{name.upper()}": value for name, value in inputs.items()}
    with Server(github or GitHub(bare=str(project.root / ".git"))) as server:
        env |= {
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temporary.write("event.json", json.dumps(payload))),
            "GITHUB_REF": variables.get("GITHUB_REF")
            or f"refs/heads/{project.git('branch', '--show-current')}",
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_API_URL": server.url + API,
            "GITHUB_OUTPUT": str(folder / "outputs"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "RUNNER_TEMP": str(folder),
            "HARDGATE_TOKEN": TOKEN,
            "HARDGATE_LANGUAGE": "zh" if inputs.get("language") == "zh" else "en",
            **variables,
        }
        program = _own_environment(env, folder) if installing else HARDGATE

        def take(*arguments):
            if isinstance(project, QuickProject) and not installing:
                outcome = project.hardgate("github", *arguments, env=env)
                assert outcome.code == 0, outcome
                return outcome.stdout
            done = _start([*program, "github", *arguments], project.root, env)
            assert (done.returncode, "Traceback" in done.stderr) == (0, False), done
            return done.stdout

        take("prepare")
        log = "".join(take(step, outputs_in(folder / "outputs")["folder"]) for step in steps)
    return outputs_in(folder / "outputs"), log


def _own_environment(env, folder):
    assert _start([REPOSITORY / "scripts/action-install"], folder, env).returncode == 0
    return [*folder.glob("hardgate/venv-*/bin/python"), "-I", "-m", "hardgate"]


def _start(argv, folder, env):
    """A value of None unsets a variable."""
    env = {name: value for name, value in user_environment(**env).items() if value is not None}
    return subprocess.run(argv, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def pull_request(project, source="o/r", **more):
    """The payload of one from the branch that is checked out into main."""
    base = {"ref": "main", "sha": project.git("rev-parse", "main")}
    head = {"sha": project.git("rev-parse", "HEAD"), "repo": {"full_name": source}}
    return {"pull_request": {"number": 7, "base": base, "head": head}, **more}
