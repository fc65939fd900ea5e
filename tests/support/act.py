"""The real action.yml under act, on a depth-1 checkout that holds no credentials."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml

from support.github import TOKEN, GitHub
from support.needs import lacking, wheels
from support.project import REPOSITORY, Project, copy_parts

ACTION = "example/hardgate@v0"
_SHIPPED = ("action.yml", "docs", "fork-comment", "requirements", "scripts", "site", "src")
_AFTERWARDS = {
    "if": "always()",
    "env": {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}"},
    "run": """
        echo "$OUTPUTS" >"$ARTIFACTS/outputs.json"
        { git status --porcelain --ignored; git branch --format='%(refname)' --list '*[a-z]'
          command -v hardgate; python3 -c 'import hardgate'; } >"$ARTIFACTS/traces" 2>&1 || true
    """,
}


class Runner:
    """What all runs share: the programs, and the action as GitHub would download it."""

    def __init__(self, folder, source=REPOSITORY):
        programs = [shutil.which(name) for name in ("act", "ip", "unshare", "git")]
        self.wheels = wheels()
        if not all(programs):
            lacking("running the action needs act, ip and unshare; see .ci/run")
        self.action, self.bin = folder / "action", folder / "bin"
        for path in (self.action, self.bin):
            path.mkdir()
        for program in programs:
            (self.bin / Path(program).name).symlink_to(program)
        (self.bin / "python3").symlink_to(Path(sys.executable).resolve())
        copy_parts(_SHIPPED, self.action, source)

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
        self.private, self.runs, self.secrets = False, 0, {}

    def workflow(self, name="hardgate.yml"):
        text = (self.project.root / ".github/workflows" / name).read_text()
        return yaml.safe_load(text.replace("\non:", '\n"on":'))

    def outputs(self):
        return json.loads((self.artifacts / "outputs.json").read_text())

    def uploaded_report(self):
        (report,) = self.artifacts.glob("hardgate-run-*/report.json")
        return json.loads(report.read_text())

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
        self.github.head = head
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
        variables = {
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_REF": ref,
            "SHA_REF": checkout.git("rev-parse", "HEAD"),
            "GITHUB_RUN_ID": self.runs,
            "ARTIFACTS": self.artifacts,
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": self.runner.wheels,
        }
        argv = [
            *("act", name, "--json", f"--eventpath={payload}", f"--secret=GITHUB_TOKEN={TOKEN}"),
            f"--workflows={scratch.write('workflow.yml', workflow)}",
            *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-"),
            *("--no-cache-server", "--cache-server-addr=127.0.0.1"),
            "--artifact-server-addr=127.0.0.1",
            *self.runner.stand_ins(),
            *(f"--secret={name}={value}" for name, value in self.secrets.items()),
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


def with_inputs(workflow, **inputs):
    """The workflow that `init` wrote, with other inputs, and a last step that looks around."""
    job = workflow["jobs"]["hardgate"]
    checkout, gate = job["steps"]
    steps = [checkout, gate | {"id": "gate", "with": inputs}, _AFTERWARDS]
    return workflow | {"jobs": workflow["jobs"] | {"hardgate": job | {"steps": steps}}}
