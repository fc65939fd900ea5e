"""What the tools of common agents do, going by their names and arguments."""

from hardgate.agents.shell import unwrapped
from hardgate.model.values import Json

_SHELLS = frozenset(
    {"bash", "shell", "sh", "terminal", "exec", "localshell", "containerexec", "commandexecution"}
    | {"shellcommand", "execcommand", "runcommand", "executecommand", "executebash", "runshell"}
    | {"runshellcommand", "runterminalcmd"}
)
_READERS = frozenset(
    {"read", "readfile", "readtextfile", "readmultiplefiles", "readmanyfiles", "notebookread"}
    | {"view", "viewfile", "viewimage", "openfile", "cat"}
)
_PATH_KEYS = (
    *("file_path", "filePath", "path", "paths", "file", "filename", "notebook_path"),
    *("absolute_path", "target_file", "dir_path", "directory"),
)


def plain_name(name: str) -> str:
    """`mcp__files__read_file`, `readFile` and `read-file` are all `readfile`."""
    return "".join(filter(str.isalnum, name.rpartition("__")[2].lower()))


def strings(arguments: Json, *keys: str) -> list[str]:
    """The text under those keys, whether each holds one string or a list."""
    values = [arguments.get(key) for key in keys] if isinstance(arguments, dict) else []
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]


def commands_of(name: str, arguments: Json) -> list[str]:
    if plain_name(name) not in _SHELLS:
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


def is_reader(name: str, arguments: Json) -> bool:
    return plain_name(name) in _READERS or strings(arguments, "command") == ["view"]
