"""Follows each page of the manual from top to bottom, in an empty folder.

A fenced block's title says what to do with it:

    title="run"           run it with bash; every command must succeed
    title="run, exit 1"   the same, but its last command must end with that code
    title="prints"        each of its lines is in the last run's output, whatever the spacing
    title="ANY/OTHER"     write it to that file

A shipped example that a command names, such as fixtures/json-cli, is copied in first.
"""

import re
import shutil
import subprocess

import pytest

from support.pages import PAGES, page_name, titled_blocks
from support.project import REPOSITORY, user_environment

RUN = re.compile(r"run(?:, exit (\d+))?")
REACHED = "reached the last command"
WITH_EXAMPLES = [page for page in PAGES if titled_blocks(page.read_text("utf-8"))]


def run_block(block, code, folder):
    for name in re.findall(r"fixtures/[\w-]+", block.text):
        if (REPOSITORY / name).is_dir() and not (folder / name).exists():
            shutil.copytree(REPOSITORY / name, folder / name)
    commands = re.split(r"(?<!\\)\n", block.text.strip())
    if code:
        commands.insert(-1, f"echo {REACHED}")
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "\n".join(commands)],
        cwd=folder,
        env=user_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    told = f"line {block.line}:\n{block.text}\n{done.stdout}"
    assert done.returncode == code, f"exit {done.returncode} at {told}"
    assert not code or REACHED in done.stdout, f"an earlier command failed at {told}"
    return done.stdout


def follow(markdown, folder):
    printed = ""
    for block in titled_blocks(markdown):
        if run := RUN.fullmatch(block.title):
            printed = run_block(block, int(run[1] or 0), folder)
        elif block.title == "prints":
            for line in block.text.splitlines():
                shown = " ".join(line.split()) in " ".join(printed.split())
                assert shown, f"line {block.line}: {line!r} was not printed in:\n{printed}"
        else:
            path = (folder / block.title).resolve()
            is_file_name = path.is_relative_to(folder) and not re.match(r"run[ ,]", block.title)
            assert is_file_name, f"line {block.line}: {block.title!r} is no file name"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, "utf-8")


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_name)
def test_the_page_works_as_written(page, project):
    follow(page.read_text("utf-8"), project.root.resolve())


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ('```sh title="run"\nfalse\ntrue\n```', "exit 1 at line 1"),
        ('```sh title="run"\nfalse | cat\n```', "exit 1 at line 1"),
        ('```sh title="run, exit 1"\ntrue\n```', "exit 0 at line 1"),
        ('```sh title="run, exit 1"\nfalse\ntrue\n```', "an earlier command failed"),
        ('```sh title="run exit 1"\nfalse\n```', "is no file name"),
        ('```sh title="run"\necho a\n```\n```text title="prints"\nb\n```', "was not printed"),
        ('- In a list:\n  ```sh title="run"\n  exit 3\n  ```', "exit 3 at line 2"),
    ],
)
def test_a_wrong_page_is_noticed(markdown, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        follow(markdown, tmp_path.resolve())
