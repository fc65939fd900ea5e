"""Keeps the baseline on its own code, wherever a command would reach the candidate's."""

import os
import shlex
import shutil
import threading
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from hardgate.baseline.links import PACKAGES, Links
from hardgate.baseline.path_mapper import PathMapper
from hardgate.baseline.python_installs import PythonInstalls, shared_install
from hardgate.messages import Message, Name
from hardgate.model.errors import MessageError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Call
from hardgate.model.values import FixturePath, digest

_SYSTEM_FOLDERS = frozenset({"/bin", "/sbin", "/usr/bin", "/usr/sbin"})
_SCRIPT_BYTES = 16384
_LINK_SEARCHES = 2
"""After a setup: before the first call, and again in case the command makes its own link."""
_DO_NOTHING = ("/bin/sh", "-c", ":")
_IGNORES_PYTHONPATH = lazy_pattern(
    r"(?:python|pypy)[\d.]*['\"]?(?:\s+-[WX]\s*\S+|\s+-[bBdOPqRsuv]+)*\s+-[bBdOPqRsuv]*[IE]"
)


class NotOwnCodeError(MessageError):
    """The baseline would run the candidate's code. The message says how `setup` fixes it."""


class OwnCode:
    def __init__(self, candidate_root: Path, baseline_root: Path, scratch: Path) -> None:
        self._mapper = PathMapper(candidate_root, baseline_root, scratch)
        self._python = PythonInstalls(self._mapper, scratch)
        self._scratch = scratch
        self._lock = threading.Lock()
        self._shim_folders: dict[str, str | None] = {}
        self._script = lru_cache(maxsize=256)(_script_text)
        self._links = Links(self._mapper)
        self._behind = lru_cache(maxsize=256)(self._links.problem_behind)
        self._link_problem: Message | None = None
        self._searches_left = _LINK_SEARCHES

    def redirect(self, call: Call) -> Call:
        """The same call, with each way into the candidate's sources leading to the baseline's."""
        self._guard_links(call)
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
        if not self._mapper.in_baseline(program):
            argv = self._guard_shared_install(replace(call, argv=argv, cwd=cwd, env=env))
        installs = self._python.seen_by(program, script, env)
        if installs.reach_candidate and self._ignores_python_path(argv, script, cwd):
            program = Name(call.argv[0])
            raise NotOwnCodeError(Message("baseline.own_code.isolated_python", program=program))
        if installs.hook_folder:
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, (installs.hook_folder, env.get("PYTHONPATH")))
            )
        return replace(call, argv=argv, cwd=cwd, env=env)

    def _guard_links(self, call: Call) -> None:
        with self._lock:
            # A setup command, which has no case or settings, may make a link or mend one.
            if not (call.case_id or call.settings):
                self._searches_left = _LINK_SEARCHES
                return
            if self._searches_left:
                self._searches_left -= 1
                self._link_problem = self._links.lead_home()
            texts = [text for text in (*call.argv, *call.env.values()) if PACKAGES in text]
            named = (path for text in texts for path in self._mapper.path_pattern.findall(text))
            shared = (path for path in named if path.rstrip(os.sep).endswith(PACKAGES))
            if problem := self._link_problem or next(filter(None, map(self._behind, shared)), None):
                raise NotOwnCodeError(problem)

    def _program(self, call: Call, cwd: Path, env: dict[str, str]) -> tuple[str, str | None]:
        """What to put first in argv, and the file that this starts."""
        name = call.argv[0]
        if "\0" in name:
            return name, None
        if isinstance(name, FixturePath) or name in call.fixtures:
            return name, name
        found = _which(name, cwd, env)
        if found is None and os.sep in name:
            borrowed = self._mapper.borrowed(os.path.join(cwd, name))
            name, found = borrowed or name, borrowed
        reached = found or _which(name, call.cwd, dict(call.env))
        source = self._mapper.source(reached) if reached else None
        if source is None:
            return name, found
        own = self._mapper.on_baseline(source)
        if not os.path.exists(own):
            raise _not_built(source)
        return own, own

    def _variable(self, name: str, value: str, fixtures: tuple[str, ...]) -> str:
        if isinstance(value, FixturePath) or not name.endswith(("PATH", "LIB")):
            return self._text(value, fixtures)
        entries: list[str] = []
        for entry in value.split(os.pathsep):
            source = None if entry in fixtures else self._mapper.source(entry)
            if source is not None:
                is_folder = os.path.isdir(entry)
                entries.append(self._mapper.on_baseline(source) if is_folder else self._path(entry))
            elif name == "PATH":
                entry = self._mapper.borrowed(entry) or entry
                entries += [*filter(None, [self._shim_folder(entry)]), entry]
            else:
                entries.append(entry)
        return os.pathsep.join(entries)

    def _text(self, text: str, fixtures: tuple[str, ...]) -> str:
        if isinstance(text, FixturePath) or os.sep not in text:
            return text
        is_path = os.path.isabs(text) and os.path.exists(text)
        if is_path and not any(fixture in text for fixture in fixtures):
            return self._path(text)
        return self._mapper.path_pattern.sub(
            lambda found: (
                found[0] if text.startswith(fixtures, found.start()) else self._path(found[0])
            ),
            text,
        )

    def _path(self, path: str) -> str:
        """Ignored data, such as a downloaded model, is shared. Ignored code is a build."""
        source = self._mapper.source(path)
        if source is None:
            return path
        own = self._mapper.on_baseline(source) + os.sep * path.endswith(os.sep)
        if os.path.exists(own):
            return own
        if self._mapper.is_code(source):
            raise _not_built(source)
        return path if self._mapper.is_ignored(source) else own

    def _shim_folder(self, folder: str) -> str | None:
        """For a folder on PATH with links into the candidate, one with links into the baseline."""
        if folder in _SYSTEM_FOLDERS or not os.path.isabs(folder):
            return None
        with self._lock:
            if folder not in self._shim_folders:
                self._shim_folders[folder] = self._write_shims(folder)
            return self._shim_folders[folder]

    def _write_shims(self, folder: str) -> str | None:
        try:
            with os.scandir(folder) as entries:
                links = {e.name: self._mapper.source(e.path) for e in entries if e.is_symlink()}
        except (OSError, ValueError):
            return None
        shims = self._scratch / f"bin-{digest(folder)}"
        for name, source in links.items():
            if source is not None:
                shims.mkdir(parents=True, exist_ok=True)
                # A link to a file that the baseline lacks would be passed over, for the next one.
                start = f'#!/bin/sh\nexec {shlex.quote(self._mapper.on_baseline(source))} "$@"\n'
                (shims / name).write_bytes(os.fsencode(start))
                (shims / name).chmod(0o755)
        return str(shims) if shims.exists() else None

    def _refuse_wrapper(self, program: str, script: str) -> None:
        for found in self._mapper.path_pattern.finditer(script):
            source = self._mapper.source(found[0])
            if source is not None and (not source or self._mapper.is_code(source)):
                names = {"program": Name(program), "path": Name(source or ".")}
                raise NotOwnCodeError(Message("baseline.own_code.wrapper", **names))

    def _guard_shared_install(self, call: Call) -> tuple[str, ...]:
        """Installing the baseline where the candidate is installed would make the two the same."""
        install = shared_install(call)
        if install is None:
            return call.argv
        if any(map(self._mapper.differs, install.listings)) or (
            install.of_project and not install.standalone
        ):
            command = shlex.join(call.argv)
            raise NotOwnCodeError(Message("baseline.own_code.shared_environment", command=command))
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
    return NotOwnCodeError(Message("baseline.own_code.not_built", path=Name(source)))
