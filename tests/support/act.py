"""The real action.yml under act, on a depth-1 checkout that holds no credentials."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml

from support.github import TOKEN, GitHub
from support.needs import lacking
from support.project import REPOSITORY, Project

ACTION = "example/hardgate@v0"
_SHIPPED = ("action.yml", "fork-comment", "requirements", "scripts", "site", "src")
# Each of act's jobs has a new RUNNER_TEMP. With this first step it finds the packages installed.
_SHARE_INSTALL = {"run": 'cp -a "$SHARED_INSTALL" "$RUNNER_TEMP/hardgate"'}


class Runner:
    """What all runs share: the programs, the action as GitHub would download it, its install."""

    def __init__(self, folder):
        programs = [shutil.which(name) for name in ("act", "ip", "unshare", "git")]
        self.wheels = os.environ.get("HARDGATE_WHEELS")
        if not (all(programs) and self.wheels):
            lacking("running the action needs act, ip, unshare and HARDGATE_WHEELS; see .ci/run")
        self.action, self.install, self.bin = folder / "action", folder / "install", folder / "bin"
        for path in (self.action, self.bin):
            path.mkdir()
        for program in programs:
            (self.bin / Path(program).name).symlink_to(program)
        (self.bin / "python3").symlink_to(Path(sys.executable).resolve())
        for name in _SHIPPED:
            copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
            copy(REPOSITORY / name, self.action / name)
        self._install_once(folder)

    def _install_once(self, folder):
        """Jobs share the packages and no more. Each needs an environment of its own, as that
        points to the job's copy of the action, which act removes and writes again as it goes."""
        env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(folder),
            "RUNNER_TEMP": str(folder),
            "GITHUB_OUTPUT": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.wheels,
        }
        subprocess.run(["bash", self.action / "scripts/action-install"], env=env, check=True)
        (folder / "hardgate").rename(self.install)
        (packages,) = self.install.glob("venv/lib/python3*/site-packages")
        shared = packages.rename(folder / "packages")
        packages.mkdir()
        (packages / "shared.pth").write_text(f"{shared}\n")

    def stand_ins(self):
        yield f"--local-repository={ACTION}={self.action}"
        for name, ref in set(re.findall(r"actions/(\S+)@(\w+)", self._manifests())):
            folder = REPOSITORY / "tests/action/stand_ins" / name
            yield f"--local-repository=actions/{name}@{ref}={folder}"

    def _manifests(self):
        return "".join(path.read_text() for path in self.action.glob("**/action.yml"))


@dataclass
class Finished:
    code: int
    records: list

    @property
    def log(self):
        return "\n".join(record.get("msg", "").rstrip("\n") for record in self.records)

    def commands(self, name):
        return [record for record in self.records if record.get("command") == name]

    def messages(self, level):
        return [record["arg"] for record in self.commands(level)]

    @property
    def summary(self):
        return "".join(record["content"] for record in self.commands("summary"))


class Hosted:
    """A project whose origin is the mock GitHub."""

    def __init__(self, runner, project, folder):
        self.runner, self.project, self.folder = runner, project, folder
        self.origin = Project(folder / "origin.git")
        self.origin.git("init", "-q", "--bare", "-b", "main")
        self.github = GitHub(bare=str(self.origin.root))
        self.artifacts = folder / "artifacts"
        self.artifacts.mkdir()
        self.private, self.runs = False, 0

    def workflow(self, name="hardgate.yml"):
        text = (self.project.root / ".github/workflows" / name).read_text()
        return yaml.safe_load(text.replace("\non:", '\n"on":'))

    def push(self, workflow):
        before = self.origin.git("for-each-ref", "--format=%(objectname)", "refs/heads/main")
        self.project.git("push", "-q", str(self.origin.root), "main")
        after = self.project.git("rev-parse", "main")
        event = {"ref": "refs/heads/main", "before": before or "0" * 40, "after": after}
        return self.start("push", event, "refs/heads/main", workflow)

    def pull_request(self, workflow, source="o/r", name="pull_request"):
        """Of the branch that is checked out. As on GitHub, the run gets a merge commit."""
        git = self.project.git
        branch, head = git("branch", "--show-current"), git("rev-parse", "HEAD")
        merge = git("commit-tree", "-m", "Merge", "-p", "main", "-p", head, "HEAD^{tree}")
        git("push", "-qf", str(self.origin.root), "main", f"{merge}:refs/pull/7/merge")
        pull = {
            "number": 7,
            "title": "Sort tickets anew",
            "base": {"ref": "main", "sha": git("rev-parse", "main")},
            "head": {"ref": branch, "sha": head, "repo": {"full_name": source}},
        }
        return self.start(name, {"number": 7, "pull_request": pull}, "refs/pull/7/merge", workflow)

    def start(self, name, event, ref, workflow):
        self.runs += 1
        scratch = Project(self.folder / f"run-{self.runs}")
        checkout = self._checkout(scratch.root / "checkout", ref)
        repository = {"full_name": "o/r", "default_branch": "main", "private": self.private}
        payload = scratch.write("event.json", json.dumps(event | {"repository": repository}))
        jobs = {
            job: settings | {"steps": [_SHARE_INSTALL, *settings["steps"]]}
            for job, settings in workflow["jobs"].items()
        }
        variables = {
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_REF": ref,
            "SHA_REF": checkout.git("rev-parse", "HEAD"),
            "GITHUB_RUN_ID": self.runs,
            "ARTIFACTS": self.artifacts,
            "SHARED_INSTALL": self.runner.install,
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": self.runner.wheels,
        }
        argv = [
            *("act", name, "--json", f"--eventpath={payload}", f"--secret=GITHUB_TOKEN={TOKEN}"),
            f"--workflows={scratch.write('workflow.yml', workflow | {'jobs': jobs})}",
            *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-"),
            *("--no-cache-server", "--cache-server-addr=127.0.0.1"),
            "--artifact-server-addr=127.0.0.1",
            *self.runner.stand_ins(),
            *(f"--env={variable}={value}" for variable, value in variables.items()),
        ]
        return self._in_namespace(argv, checkout.root, scratch.root)

    def _checkout(self, folder, ref):
        checkout = Project(folder)
        checkout.git("init", "-q")
        checkout.git("remote", "add", "origin", self.origin.root.as_uri())
        tracking = ref.replace("refs/", "refs/remotes/").replace("/heads/", "/origin/")
        checkout.git("fetch", "-q", "--depth=1", "origin", f"{ref}:{tracking}")
        checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")
        # The mock reads no chunked request.
        checkout.git("config", "http.postBuffer", str(2**26))
        return checkout

    def _in_namespace(self, argv, cwd, home):
        start = f"import sys; sys.path[0] = {str(REPOSITORY / 'tests')!r}; "
        start += "from support.act_inside import main; main()"
        done = subprocess.run(
            ["unshare", "-rn", sys.executable, "-c", start],
            cwd=cwd,
            env={
                "PATH": f"{self.runner.bin}:/usr/bin:/bin",
                "HOME": str(home),
                "ACT_DISABLE_VERSION_CHECK": "1",
            },
            input=json.dumps({"argv": argv, "github": asdict(self.github)}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        outcome = json.loads(done.stdout)
        self.github = GitHub(**outcome["github"])
        lines = outcome["log"].splitlines()
        records = [json.loads(line) if line.startswith("{") else {"msg": line} for line in lines]
        finished = Finished(outcome["code"], records)
        print(finished.log)  # pytest shows it where the test fails.
        assert "Traceback" not in finished.log
        return finished
