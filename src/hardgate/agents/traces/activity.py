"""Works out the commands, reads and skills from the names and arguments of an agent's tools."""

import dataclasses
import glob
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.agents.shell import Step, steps, unwrapped
from hardgate.agents.traces.results import Returned
from hardgate.agents.traces.transcript import ToolUse, Transcript
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import CallOutcome, ToolCall, Trace
from hardgate.model.values import Json

# A file deeper in /dev, such as one in /dev/shm, is an ordinary one.
_DEVICE = lazy_pattern(r"/dev/(fd/)?[^/]+")
_SHELL_TOOLS = frozenset(
    {"bash", "shell", "sh", "terminal", "exec", "localshell", "containerexec", "commandexecution"}
    | {"shellcommand", "execcommand", "runcommand", "executecommand", "executebash", "runshell"}
    | {"runshellcommand", "runterminalcmd"}
)
_READING_TOOLS = frozenset(
    {"read", "readfile", "readtextfile", "readmultiplefiles", "readmanyfiles", "notebookread"}
    | {"view", "viewfile", "viewimage", "openfile", "cat"}
)
_SKILL_TOOLS = frozenset({"skill", "useskill", "loadskill", "activateskill"})
_PATH_KEYS = (
    *("file_path", "filePath", "path", "paths", "file", "filename", "notebook_path"),
    *("absolute_path", "target_file", "dir_path", "directory"),
)
_READERS = {
    "cat": (),
    "tac": (),
    "less": (),
    "more": (),
    "bat": ("-r", "--line-range", "-l", "--language", "--style"),
    "head": ("-n", "-c", "--lines", "--bytes"),
    "tail": ("-n", "-c", "--lines", "--bytes"),
    "nl": ("-b", "-n", "-s", "-v", "-w", "-i"),
    "sed": ("-e", "-f", "--expression"),
    "awk": ("-F", "-v", "-f"),
    "jq": ("-f", "--indent"),
}
"""Programs that print a file, and their options that take a value."""
_SCRIPT_FIRST = ("sed", "awk", "jq")
_REFUSAL = lazy_pattern(
    r"^.{0,500}(?:No such file|Permission denied|Is a directory).*", re.M | re.I
)


class Activity(NamedTuple):
    trace: Trace
    outcomes: tuple[CallOutcome, ...] = ()


def activity_of(transcript: Transcript, cwd: Path) -> Activity:
    roots = [root for root in (transcript.cwd, str(cwd), os.path.realpath(cwd)) if root]
    ran = [use for use in transcript.uses if not use.refused]
    # A refused call counts for all that it would have done.
    tried = [
        dataclasses.replace(use, failed=False, output="") for use in transcript.uses if use.refused
    ]
    allowed, refused = _activity(ran, roots, cwd), _activity(tried, roots, cwd)
    outcomes = {False: iter(allowed.outcomes), True: iter(refused.outcomes)}
    return Activity(
        replace(allowed.trace, refused=refused.trace if tried else None),
        tuple(next(outcomes[use.refused]) for use in transcript.uses),
    )


def _activity(uses: list[ToolUse], roots: list[str], cwd: Path) -> Activity:
    commands: list[str] = []
    reads: list[str] = []
    skills: dict[str, None] = {}
    outcomes = []
    folder = ""
    for use in uses:
        paths, used = [], []
        for command in commands_of(use.name, use.arguments):
            commands.append(command)
            *parts, end = steps(command, folder_of(use.arguments) or folder)
            paths += [found for path in _shell_reads(parts, use) for found in _expanded(path, cwd)]
            if use.keeps_folder and not use.failed:
                # Claude Code goes back to its own folder after a `cd` out of it.
                left = _relative(end.folder, roots)
                folder = "" if left.startswith(("/", "..", "~")) else left
        if not use.failed:
            if _is_reader(use):
                paths += paths_of(use.arguments)
            elif plain_name(use.name) in _SKILL_TOOLS:
                named = strings(use.arguments, "skill", "name", "command")
                used += [name.removeprefix("/") for name in named[:1]]
        reads += [_relative(path, roots) for path in paths]
        used += [path.split("/")[-2] for path in paths if re.search(r"[^/.]/SKILL\.md$", path)]
        outcomes.append(_outcome(use, reads=len(paths), skills=len(set(used) - skills.keys())))
        skills |= dict.fromkeys(used)
    trace = Trace(
        tools=tuple(ToolCall(name=use.name, arguments=use.arguments) for use in uses),
        commands=tuple(commands),
        reads=tuple(reads),
        skills=tuple(skills),
    )
    return Activity(trace, tuple(outcomes))


def _outcome(use: ToolUse, *, reads: int, skills: int) -> CallOutcome:
    text, failed, exit_code = use.returned or Returned()
    outcome = CallOutcome(
        result=text, exit_code=exit_code, delegated=use.delegated, reads=reads, skills=skills
    )
    if use.refused:
        return replace(outcome, state="refused")
    return replace(outcome, state="failed" if failed else "done") if use.returned else outcome


def plain_name(name: str) -> str:
    """`mcp__files__read_file`, `readFile` and `read-file` are all `readfile`."""
    return "".join(filter(str.isalnum, name.rpartition("__")[2].lower()))


def strings(arguments: Json, *keys: str) -> list[str]:
    """The text under those keys, whether each holds one string or a list."""
    values = [arguments.get(key) for key in keys] if isinstance(arguments, dict) else []
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]


def commands_of(name: str, arguments: Json) -> list[str]:
    if plain_name(name) not in _SHELL_TOOLS:
        return []
    if isinstance(arguments, str):
        return [unwrapped(arguments)]
    if isinstance(arguments, dict) and isinstance(arguments.get("command"), list):
        return [unwrapped(strings(arguments, "command"))]
    return [unwrapped(line) for line in strings(arguments, "command", "cmd", "commands")]


def folder_of(arguments: Json) -> str | None:
    """Where a shell tool was told to run."""
    return next(iter(strings(arguments, "workdir", "working_directory", "cwd")), None)


def paths_of(arguments: Json) -> list[str]:
    return strings(arguments, *_PATH_KEYS)


def _is_reader(use: ToolUse) -> bool:
    return plain_name(use.name) in _READING_TOOLS or strings(use.arguments, "command") == ["view"]


def _shell_reads(parts: list[Step], use: ToolUse) -> Iterator[str]:
    """Leaves out a read that plainly did not happen."""
    refusals = "\n".join(_REFUSAL.findall(use.output))
    skipped_after = None
    for step in parts:
        if step.joined_by == skipped_after:
            continue
        files = _files(step)
        refused = [f for f in files if re.search(rf"(^|[\s'‘]){re.escape(f)}['’:\s]", refusals)]
        if use.failed and not refused and len(parts) == 1:
            return
        skipped_after = "&&" if refused else "||" if files and not use.failed else None
        yield from (step.path(file) for file in files if file not in refused)


def _files(step: Step) -> list[str]:
    files = []
    edits = step.program == "sed" and any(w.startswith(("-i", "--in-place")) for w in step.words)
    if step.program in _READERS and not edits:
        files = step.operands(_READERS[step.program])
        if step.program in _SCRIPT_FIRST and not {"-e", "-f", "--expression"} & set(step.words):
            # Each `--arg` of jq takes a name and a value.
            files = files[1 + 2 * sum(word in ("--arg", "--argjson") for word in step.words) :]
    named = [*files, *step.inputs]
    return [f for f in named if "$" not in step.path(f) and not _DEVICE.fullmatch(f)]


def _expanded(path: str, cwd: Path) -> list[str]:
    return (sorted(glob.glob(path, root_dir=cwd)) if re.search(r"[*?]", path) else []) or [path]


def _relative(path: str, roots: list[str]) -> str:
    """From the agent's folder. An absolute path outside it stays as it is."""
    path = posixpath.normpath(path)
    for root in roots:
        if f"{path}/".startswith(f"{root.rstrip('/')}/"):
            return posixpath.relpath(path, root)
    return path
