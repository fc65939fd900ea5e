"""Keeps the baseline on its own code, wherever a command would reach the candidate's."""

import os
import re
import shlex
import shutil
import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from hardgate.baseline.pip_commands import shared_install
from hardgate.baseline.python_installs import PythonInstalls
from hardgate.baseline.two_trees import TwoTrees
from hardgate.model.errors import MessageError
from hardgate.model.observation import Call
from hardgate.model.values import FixturePath, digest

_SYSTEM_FOLDERS = frozenset({"/bin", "/sbin", "/usr/bin", "/usr/sbin"})
_SCRIPT_BYTES = 16384
_DO_NOTHING = ("/bin/sh", "-c", ":")
_IGNORES_PYTHONPATH = re.compile(
    r"(?:python|pypy)[\d.]*['\"]?(?:\s+-[WX]\s*\S+|\s+-[bBdOPqRsuv]+)*\s+-[bBdOPqRsuv]*[IE]"
)
_OWN_ENVIRONMENT = (
    "Give each tree its own environment, with `setup: [[python, -m, venv, .venv], "
    "[.venv/bin/pip, install, .]]`, and start the command from `.venv/bin`."
)


class NotOwnCodeError(MessageError):
    """The baseline would run the candidate's code. The message says how `setup` fixes it."""


class OwnCode:
    def __init__(self, candidate_root: Path, baseline_root: Path, scratch: Path) -> None:
        self._trees = TwoTrees(candidate_root, baseline_root, scratch)
        self._python = PythonInstalls(self._trees, scratch)
        self._scratch = scratch
        self._lock = threading.Lock()
        self._stand_ins: dict[str, str | None] = {}
        self._script = lru_cache(maxsize=256)(_script_text)

    def redirect(self, call: Call) -> Call:
        """The same call, with each way into the candidate's sources leading to the baseline's."""
        fixtures = tuple(map(str, call.fixtures))
        cwd = Path(self._path(str(call.cwd)))
        env = {name: self._variable(name, value, fixtures) for name, value in call.env.items()}
        if not call.argv:
            return replace(call, cwd=cwd, env=env)
        name, program = self._program(call, cwd, env)
        argv = (name, *(self._text(argument, fixtures) for argument in call.argv[1:]))
        if program is None:
            return replace(call, argv=argv, cwd=cwd, env=env)
        script = self._script(program)
        self._refuse_wrapper(program, script)
        if not self._trees.in_baseline(program):
            argv = self._sparing_shared_environment(replace(call, argv=argv, cwd=cwd, env=env))
        installs = self._python.seen_by(program, script, env)
        if installs.reach_candidate and self._ignores_python_path(argv, script, cwd):
            raise NotOwnCodeError(
                f"`{call.argv[0]}` starts Python with -I or -E; unless you drop that flag,"
                f" the baseline imports the candidate's installed code. {_OWN_ENVIRONMENT}"
            )
        if installs.hook_folder:
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, (installs.hook_folder, env.get("PYTHONPATH")))
            )
        return replace(call, argv=argv, cwd=cwd, env=env)

    def _program(self, call: Call, cwd: Path, env: dict[str, str]) -> tuple[str, str | None]:
        """What to put first in argv, and the file that this starts."""
        name = call.argv[0]
        if "\0" in name:
            return name, None
        if isinstance(name, FixturePath) or name in call.fixtures:
            return name, name
        found = _which(name, cwd, env)
        if found is None and os.sep in name:
            borrowed = self._trees.borrowed(os.path.join(cwd, name))
            name, found = borrowed or name, borrowed
        reached = found or _which(name, call.cwd, dict(call.env))
        source = self._trees.source(reached) if reached else None
        if source is None:
            return name, found
        own = self._trees.on_baseline(source)
        if not os.path.exists(own):
            raise _not_built(source)
        return own, own

    def _variable(self, name: str, value: str, fixtures: tuple[str, ...]) -> str:
        if isinstance(value, FixturePath) or not name.endswith(("PATH", "LIB")):
            return self._text(value, fixtures)
        entries: list[str] = []
        for entry in value.split(os.pathsep):
            source = None if entry in fixtures else self._trees.source(entry)
            if source is not None:
                is_folder = os.path.isdir(entry)
                entries.append(self._trees.on_baseline(source) if is_folder else self._path(entry))
            elif name == "PATH":
                entry = self._trees.borrowed(entry) or entry
                entries += [*filter(None, [self._stand_in(entry)]), entry]
            else:
                entries.append(entry)
        return os.pathsep.join(entries)

    def _text(self, text: str, fixtures: tuple[str, ...]) -> str:
        if isinstance(text, FixturePath) or os.sep not in text:
            return text
        if not any(fixture in text for fixture in fixtures) and self._trees.names_file(text):
            return self._path(text)
        return self._trees.mention.sub(
            lambda found: (
                found[0] if text.startswith(fixtures, found.start()) else self._path(found[0])
            ),
            text,
        )

    def _path(self, path: str) -> str:
        """Ignored data, such as a downloaded model, is shared. Ignored code is a build."""
        source = self._trees.source(path)
        if source is None:
            return path
        own = self._trees.on_baseline(source) + os.sep * path.endswith(os.sep)
        if os.path.exists(own):
            return own
        if self._trees.is_code(source):
            raise _not_built(source)
        return path if self._trees.is_ignored(source) else own

    def _stand_in(self, folder: str) -> str | None:
        """For a folder on PATH with links into the candidate, one with links into the baseline."""
        if folder in _SYSTEM_FOLDERS or not os.path.isabs(folder):
            return None
        with self._lock:
            if folder not in self._stand_ins:
                self._stand_ins[folder] = self._write_stand_in(folder)
            return self._stand_ins[folder]

    def _write_stand_in(self, folder: str) -> str | None:
        try:
            with os.scandir(folder) as entries:
                links = {e.name: self._trees.source(e.path) for e in entries if e.is_symlink()}
        except (OSError, ValueError):
            return None
        stand_in = self._scratch / f"bin-{digest(folder)}"
        for name, source in links.items():
            if source is not None:
                stand_in.mkdir(parents=True, exist_ok=True)
                # A link to a file that the baseline lacks would be passed over, for the next one.
                start = f'#!/bin/sh\nexec {shlex.quote(self._trees.on_baseline(source))} "$@"\n'
                (stand_in / name).write_bytes(os.fsencode(start))
                (stand_in / name).chmod(0o755)
        return str(stand_in) if stand_in.exists() else None

    def _refuse_wrapper(self, program: str, script: str) -> None:
        for found in self._trees.mention.finditer(script):
            source = self._trees.source(found[0])
            if source is not None and (not source or self._trees.is_code(source)):
                raise NotOwnCodeError(
                    f"`{program}` starts the candidate's `{source or '.'}` by its full path. Name "
                    "the program by its path in the repository, or install it in `setup`."
                )

    def _sparing_shared_environment(self, call: Call) -> tuple[str, ...]:
        """Installing the baseline where the candidate is installed would make the two the same."""
        install = shared_install(call)
        if install is None:
            return call.argv
        if any(map(self._trees.differs, install.listings)) or (
            install.of_project and not install.alone
        ):
            raise NotOwnCodeError(
                f"`{shlex.join(call.argv)}` would put the baseline's packages in place of the "
                f"candidate's, as both use one Python environment. {_OWN_ENVIRONMENT}"
            )
        # The project needs no install: imports of the candidate's are led to the baseline's tree.
        return _DO_NOTHING if install.of_project else call.argv

    def _ignores_python_path(self, argv: tuple[str, ...], script: str, cwd: Path) -> bool:
        started = [self._script(str(cwd / name)) for name in argv[1:2] if name.endswith(".sh")]
        return any(map(_IGNORES_PYTHONPATH.search, (" ".join(argv), script, *started)))


def _which(name: str, cwd: Path, env: dict[str, str]) -> str | None:
    if os.sep in name:
        path = os.path.join(cwd, name)
        return path if os.path.exists(path) else None
    folders = [os.path.join(cwd, folder) for folder in os.get_exec_path(env)]
    return shutil.which(name, path=os.pathsep.join(folders))


def _script_text(path: str) -> str:
    """The start of a script. Empty for a compiled program."""
    try:
        with open(path, "rb") as file:
            start = file.read(_SCRIPT_BYTES)
    except (OSError, ValueError):
        return ""
    return "" if b"\0" in start else os.fsdecode(start)


def _not_built(source: str) -> NotOwnCodeError:
    return NotOwnCodeError(
        f"The command leads to the candidate's `{source}`, which the baseline's tree lacks. "
        "Build it in the target's `setup`, which runs in each tree, and name it by a relative path."
    )
