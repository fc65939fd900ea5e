"""A user's project in a real folder, driven through the real command line."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
HARDGATE = [sys.executable, "-m", "hardgate"]


def user_environment(**extra):
    """Like a developer's shell: no Actions variables, no personal git settings."""
    dropped = ("GITHUB_", "GIT_", "RUNNER_", "PYTHONUNBUFFERED")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
    return kept | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.test",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.test",
        **extra,
    }


def copy_parts(names, folder, source=REPOSITORY):
    """Files and folders of a checkout, without what Python compiled there."""
    for name in names:
        if (source / name).is_dir():
            compiled = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / name, folder / name, ignore=compiled)
        else:
            shutil.copy(source / name, folder / name)


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)

    @property
    def reasons(self):
        """The distinct reason codes."""
        assert self.code in (0, 1), self.stdout + self.stderr
        return {reason["code"] for reason in self.report["reasons"]}

    @property
    def suite(self):
        assert self.code in (0, 1), self.stdout + self.stderr
        return self.report["suites"][0]

    @property
    def cases(self):
        return {case["id"]: case for case in self.suite["cases"]}

    @property
    def statuses(self):
        return {name: case["status"] for name, case in self.cases.items()}

    @property
    def errors(self):
        assert self.code == 2, self.stdout + self.stderr
        return self.report["errors"]


class Project:
    def __init__(self, root, program=HARDGATE):
        self.root, self.program = root, program
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        """Bytes as they are, text dedented, anything else as YAML."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        elif not isinstance(content, bytes):
            content = yaml.safe_dump(content, allow_unicode=True, sort_keys=False).encode()
        path.write_bytes(content)
        return path

    def git(self, *arguments):
        done = self._start(["git", *arguments], {}, None)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def hardgate(self, *arguments, env=None, stdin=None):
        done = self._start([*self.program, *map(str, arguments)], env or {}, stdin)
        assert "Traceback" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def run(self, *arguments, **options):
        return self.hardgate("run", "--json", *arguments, **options)

    def check(self, *arguments, **options):
        return self.hardgate("check", "--json", *arguments, **options)

    def _start(self, argv, env, stdin):
        return subprocess.run(
            argv,
            cwd=self.root,
            env=user_environment(**env),
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
