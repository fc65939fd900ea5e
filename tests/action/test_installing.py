"""What a job installs, from where, and what it says when it cannot."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from packaging.utils import parse_wheel_filename

from support.github import ACTIONS_BOT, API, TOKEN, GitHub
from support.needs import lacking, wheels
from support.plugin_folder import write_plugin
from support.project import REPOSITORY
from support.servers import Server
from support.steps import ECHO, pull_request, take_steps

GREEN = {"id": 0, "user": ACTIONS_BOT, "body": "<!-- hardgate job run 1 -->\n✅ Passed"}


def index(request):
    """A package index of the wheels. It answers as a proxy too."""
    _, kind, name, *_ = urlsplit(request.path).path.split("/")
    if kind == "files":
        return 200, Path(wheels(), name).read_bytes(), {"Content-Type": "application/zip"}
    names = [file for file in os.listdir(wheels()) if parse_wheel_filename(file)[0] == name]
    page = "".join(f'<a href="/files/{file}">{file}</a>' for file in names)
    return 200, f"<!DOCTYPE html>{page}".encode(), {"Content-Type": "text/html"}


@pytest.fixture
def job(project, tmp_path):
    """Takes pip's variables. Gives the verdict, the log and the names of the installed packages."""
    project.write("a.eval.yml", ECHO)
    project.commit()
    project.git("checkout", "-q", "-b", "side")
    project.commit("More")
    unset = {
        name: None for name in os.environ if name.startswith("PIP_") or "proxy" in name.lower()
    }
    unset |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1", "GITHUB_RUN_ID": "2"}

    def run(pip, github=None, **inputs):
        folder, steps = tmp_path / "job", ("check", "report")
        arguments = steps, "pull_request", pull_request(project), github, unset | pip
        outputs, log = take_steps(project, folder, *arguments, installing=True, **inputs)
        found = folder.glob("hardgate/venv-*/lib/*/site-packages/*.dist-info")
        return outputs["verdict"], log, {path.name.split("-")[0].lower() for path in found}

    return run


def local(folder=None):
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder or wheels())}


def wheels_without(folder, prefix):
    folder.mkdir()
    for wheel in Path(wheels()).iterdir():
        if not wheel.name.startswith(prefix):
            (folder / wheel.name).symlink_to(wheel.resolve())
    return folder


def test_the_steps_start_with_the_standard_library_alone():
    start = "import hardgate.commands.github, hardgate.commands.main"
    subprocess.run([sys.executable, "-S", "-c", start], cwd=REPOSITORY / "src", check=True)


def test_the_callers_index_is_reached_through_the_callers_proxy(job):
    with Server(index) as proxy, Server(lambda request: (403, {})) as mirror:
        verdict, log, installed = job(
            {"PIP_INDEX_URL": f"{mirror.url}/simple", "PIP_PROXY": proxy.url}
        )
    assert (verdict, mirror.requests) == ("pass", []), log
    assert "(core) with uv" in log
    assert all(request.path.startswith(mirror.url) for request in proxy.requests)
    assert installed >= {"pyyaml", "jinja2"}
    assert not installed & {"mkdocs", "openai", "anthropic", "mcp"}


def test_a_pip_conf_is_read_and_a_suite_of_the_baseline_gets_its_sdk(job, project):
    """Its paths are relative, and its section for installs overrides the global one."""
    project.root.with_name("wheels").symlink_to(wheels())
    settings = "[global]\nfind-links = nowhere\n[install]\nno-index = yes\nfind-links = ../wheels\n"
    project.root.with_name("pip.conf").write_text(settings)
    project.git("checkout", "-q", "main")
    project.write("a.eval.yml", ECHO | {"judge": {"provider": "anthropic", "name": "m"}})
    on_demand = {"on_demand": True, "target": {"mcp": {"command": ["true"], "tool": "a"}}}
    project.write("b.eval.yml", ECHO | on_demand)
    project.commit()
    project.git("checkout", "-q", "-B", "side")
    project.write("a.eval.yml", ECHO)
    project.commit()
    _, log, installed = job({"PIP_CONFIG_FILE": "../pip.conf"})
    assert "(anthropic) with uv" in log
    assert installed & {"openai", "anthropic", "mcp"} == {"anthropic", "mcp"}


def test_pip_takes_over_where_uv_cannot_be_had(job, tmp_path):
    verdict, log, _ = job(local(wheels_without(tmp_path / "wheels", "uv-")))
    assert verdict == "pass", log
    assert "(core) with pip" in log


def test_a_wheel_with_another_hash_fails_the_job_and_the_comment_says_so(job, project, tmp_path):
    folder = wheels_without(tmp_path / "wheels", "jinja2-")
    (wheel,) = Path(wheels()).glob("jinja2-*")
    (folder / wheel.name).write_bytes(wheel.read_bytes()[:-2] + b"\x01\x00x")
    github = GitHub(bare=str(project.root / ".git"))
    verdict, log, installed = job(local(folder), github)
    assert (verdict, "jinja2" in installed) == ("error", False)
    assert "DO NOT MATCH THE HASHES" in log
    (comment,) = github.comments
    assert "could not be installed" in comment["body"]
    assert f"on commit {project.git('rev-parse', 'HEAD')[:10]}" in comment["body"]


def test_a_plugin_cannot_replace_a_locked_package(job):
    verdict, log, _ = job(local(), plugins="# A comment.\njinja2<3")
    assert verdict == "error"
    assert "The plug-ins could not be installed" in log
    assert "jinja2==" in log.lower()


def test_plugins_are_found_from_the_working_directory_however_they_are_written(job, project):
    project.write("my app/a.eval.yml", ECHO | {"name": "b", "checks": [{"lower_case": True}]})
    project.write("my app/plugins.txt", "sniffio")
    write_plugin(project, "my app/checks")
    project.commit()
    lines = '-e checks ; python_version > "3" # ours\n-r plugins.txt'
    verdict, log, installed = job(local(), plugins=lines, working_directory="my app")
    assert verdict == "pass", log
    assert installed >= {"own_checks", "sniffio"}
    assert project.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("language", "commit", "cause"),
    [
        ("", "could not run** on commit bbbbbbbbbb", "no Python 3.11"),
        (" ZH", "无法运行**（提交 bbbbbbbbbb）", "没有 Python 3.11"),
    ],
)
def test_a_job_with_no_python_takes_back_the_green_comment(tmp_path, language, commit, cause):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("bash", "dirname", "curl", "jq"):
        (programs / name).symlink_to(shutil.which(name) or lacking(f"this needs {name}"))
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": "b" * 40}}}))
    pasted = GREEN | {"id": 1, "user": {"login": "someone", "type": "User"}}
    github = GitHub(comments=[dict(GREEN), pasted])
    with Server(github) as server:
        env = {
            "PATH": str(programs),
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_API_URL": server.url + API,
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_RUN_ID": "2",
            "HARDGATE_TOKEN": TOKEN,
            "HARDGATE_INPUT_LANGUAGE": language,
        }
        assert subprocess.run([REPOSITORY / "scripts/action-install"], env=env).returncode == 2
        outputs = dict(line.split("=") for line in (tmp_path / "outputs").read_text().splitlines())
        env |= {"PROBLEM": outputs["problem"], "HARDGATE_LANGUAGE": outputs["language"]}
        subprocess.run([REPOSITORY / "scripts/action-withdraw"], env=env, check=True)
    assert commit in github.comments[0]["body"]
    assert cause in github.comments[0]["body"]
    assert github.comments[1]["body"] == GREEN["body"]
