"""The paths that an agent's commands and tools point at, leaving out what they only write."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from hardgate.agents.shell import Step, steps
from hardgate.agents.traces.activity import commands_of, folder_of, paths_of, plain_name, strings
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import ToolCall, Trace

Reach = Literal["named", "all", "filtered"]
"""The path itself; or the text of all, or of some, of the files below it."""

_PATH = lazy_pattern(r"[\w./*?~-]+")
_NON_READERS = frozenset({"echo", "printf", "mkdir", "touch", "rm", "tee", "apply_patch"})
_LISTERS = frozenset({"ls", "tree", "du", "cp", "tar", "zip"})
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
_INCLUDES = ("-g", "--glob", "--iglob", "--include")
_EXCLUDES = ("--exclude", "--exclude-dir", "--ignore", "-I", "-T", "--type-not")
_FILTERS = (*_INCLUDES, "--exclude", "--ignore", "-t", "-T", "--type")
_SEARCH_VALUES = (
    *(*_INCLUDES, "--exclude", "--exclude-dir", "--ignore", "-t", "-T", "--type", "--type-not"),
    *("-e", "--regexp", "-A", "-B", "-C", "-m", "--max-count", "--max-depth"),
)
_WRITING_TOOLS = frozenset({"write", "writefile", "createfile"})
_SEARCHING_TOOLS = frozenset({"grep", "grepfiles", "grepsearch", "searchfilecontent"})


class FileAccess(NamedTuple):
    path: str
    by: str
    """The command or the tool."""
    reach: Reach = "named"


def file_accesses(trace: Trace) -> Iterator[FileAccess]:
    folders = {}
    for call in trace.tools:
        commands = commands_of(call.name, call.arguments)
        folders.update(dict.fromkeys(commands, folder_of(call.arguments) or ""))
        if not commands:
            yield from _tool_accesses(call)
    for command in trace.commands:
        for step in steps(command, folders.get(command, "")):
            yield from (FileAccess(step.path(file), command) for file in step.inputs)
            for word, reach in _step_paths(step):
                yield FileAccess(step.path(word), command, reach)


def _tool_accesses(call: ToolCall) -> Iterator[FileAccess]:
    name, paths = plain_name(call.name), paths_of(call.arguments)
    if name in _WRITING_TOOLS:
        return
    globs = strings(call.arguments, "pattern" if name == "glob" else "glob", "include")
    reach: Reach = "named"
    if name in _SEARCHING_TOOLS:
        reach = "filtered" if globs or strings(call.arguments, "type") else "all"
    for path in paths or ["."]:
        yield FileAccess(path, call.name, reach)
        for pattern in filter(_is_specific, globs):
            yield FileAccess(posixpath.join(path, pattern.removeprefix("**/")), call.name)


def _is_specific(pattern: str) -> bool:
    """`results/*` does; `**/*.json` and `!results/*` do not."""
    return not pattern.removeprefix("**/").startswith(("!", "*"))


def _step_paths(step: Step) -> Iterator[tuple[str, Reach]]:
    if step.words[:2] == ["git", "grep"]:
        step.words[:2] = ["rg"]
    if step.program in _SEARCHERS:
        yield from _search_paths(step)
    elif step.program == "find":
        yield from ((path, "named") for path in _find_paths(step.words[1:]))
    elif step.program in _LISTERS:
        yield from ((word, "named") for word in step.operands(_EXCLUDES) if _is_specific(word))
    elif step.program not in _NON_READERS and step.words[:2] != ["git", "commit"]:
        # Any program may open a path in its arguments, or in the script that it is fed.
        script = "" if step.program == "cat" else step.document
        words = _PATH.findall(" ".join([*step.operands(_EXCLUDES), script]))
        yield from ((word, "named") for word in words if "/" in word or "." in word)


def _search_paths(step: Step) -> Iterator[tuple[str, Reach]]:
    options = [word for word in step.words if word.startswith("-")]
    paths = step.operands(_SEARCH_VALUES)
    if not {"-e", "--regexp", "--files"} & set(options):
        paths = paths[1:]
    recursive = "grep" not in step.program or any(
        re.match(r"-[a-zA-Z]*[rR]|--recursive", option) for option in options
    )
    reach: Reach = "named"
    if recursive and "--files" not in options and (paths or step.joined_by != "|"):
        reach = "filtered" if any(option.startswith(_FILTERS) for option in options) else "all"
    yield from ((path, reach) for path in paths or ["."])
    for option, value in pairwise(step.words):
        if option in _INCLUDES and _is_specific(value):
            yield value, "named"


def _find_paths(words: list[str]) -> Iterator[str]:
    """Where `find` starts, and the names that it looks for."""
    for word in words:
        if word.startswith(("-", "!", "(")):
            break
        yield word
    for index, word in enumerate(words[:-1]):
        excluded = {"!", "-not"} & set(words[max(index - 1, 0) : index]) or "-prune" in words
        value = words[index + 1].removeprefix("*/")
        if word in ("-name", "-iname", "-path") and not excluded and _is_specific(value):
            yield value
