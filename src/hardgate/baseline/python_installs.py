"""Finds where the candidate is installed in Python environments, and writes the hook for it.

It also reads a `pip install` that would change an environment which both sides use.
"""

import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from hardgate.baseline import import_hook
from hardgate.baseline.path_mapper import PathMapper
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.limits import DEFAULT_TIMEOUT
from hardgate.model.observation import Call
from hardgate.model.values import digest

_LAYOUTS = ("src", "", "lib", "python")
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_*editable*.py")
_INTERPRETER = lazy_pattern(
    r"""\A#!(?:/bin/sh\n'''exec' )?\s*["']?(/[^\n"']*/(?:python|pypy)[\d.]*)"""
)
_INSTALL = lazy_pattern(r"\bpip[\d.]*\s+(?:-\S+\s+)*install\s([^;&|\n]*)")
_ELSEWHERE = lazy_pattern(r"(?:^|\s)(?:-t|--target|--prefix|--root|--python|--dry-run)\b")
_LISTING = lazy_pattern(r"(?:^|\s)(?:-[rc]|--requirement|--constraint)[\s=]+(\S+)")
_LINKS = lazy_pattern(r"(?:^|\s)(?:-f|--find-links)[\s=]+\S+")
_LOCAL_PROJECT = lazy_pattern(
    r"""(?:^|\s)(?:["']?\.{1,2}(?:[/\["'\s]|$)|(?:-e|--editable)[\s=]*(?![\s=]|\w+\+))"""
)


class Installs(NamedTuple):
    reach_candidate: bool
    hook_folder: str | None
    """Goes first on PYTHONPATH. None where nothing suggests that the project is Python."""


class PythonInstalls:
    def __init__(self, mapper: PathMapper, scratch: Path) -> None:
        self._mapper, self._scratch = mapper, scratch
        self._lock = threading.Lock()
        self._known: dict[tuple[tuple[Path, int], ...], Installs] = {}
        self._site_folders = lru_cache(maxsize=256)(_site_folders)

    def seen_by(self, program: str, script: str, env: Mapping[str, str]) -> Installs:
        shebang = _INTERPRETER.match(script)
        folders = self._site_folders(
            shebang[1] if shebang else program, env.get("PATH", ""), env.get("HOME", "")
        )
        # A `setup` may install something after the first call.
        state = tuple((folder, _changed_at(folder)) for folder in folders)
        with self._lock:
            if state not in self._known:
                self._known[state] = self._examine(folders)
            return self._known[state]

    def _examine(self, folders: Sequence[Path]) -> Installs:
        copies: dict[str, str] = {}
        reach = any(map(self._points_into_candidate, folders))
        for folder in folders:
            for record, source, editable in self._local_installs(folder):
                reach = True
                if not editable:
                    copies |= self._copied_modules(record, source)
        needed = reach or self._mapper.has_python_project
        return Installs(reach, self._write_hook(copies) if needed else None)

    def _points_into_candidate(self, folder: Path) -> bool:
        for file in (file for pattern in _POINTERS for file in folder.glob(pattern)):
            with suppress(OSError):
                text = os.fsdecode(file.read_bytes())
                lines = [os.path.join(folder, line) for line in text.splitlines() if line.strip()]
                paths = [*self._mapper.path_pattern.findall(text), *filter(os.path.isdir, lines)]
                if any(self._mapper.source(path) is not None for path in paths):
                    return True
        return False

    def _local_installs(self, folder: Path) -> Iterator[tuple[Path, str, bool]]:
        """Installers note the folder or wheel that a package came from in `direct_url.json`."""
        for note in folder.glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                origin = json.loads(note.read_bytes())
                address = urlsplit(origin["url"])
                source = self._mapper.source(unquote(address.path))
                if address.scheme != "file" or source is None:
                    continue
                if "dir_info" in origin:
                    yield note.with_name("RECORD"), source, bool(origin["dir_info"].get("editable"))
                elif self._mapper.is_ignored(source) and Path(source).parent.name == "dist":
                    yield note.with_name("RECORD"), os.path.dirname(os.path.dirname(source)), False

    def _copied_modules(self, record: Path, source: str) -> dict[str, str]:
        """For each package that `pip install .` copied, its place in the baseline's tree."""
        try:
            files = [line.split(",")[0] for line in os.fsdecode(record.read_bytes()).splitlines()]
        except OSError:
            return {}
        modules = {file for file in files if file.endswith((".py", ".so")) and file[0] != "."}
        project, site = Path(self._mapper.on_baseline(source)), record.parent.parent.resolve()
        places = {}
        for name in {_outermost_package(module, modules) for module in modules}:
            choices = [project / layout / name for layout in _LAYOUTS]
            places[str(site / name)] = str(next(filter(Path.exists, choices), project / name))
        return places

    def _write_hook(self, copies: Mapping[str, str]) -> str:
        mapper = self._mapper
        settings = (
            mapper.candidate,
            mapper.baseline,
            mapper.excluded,
            dict(sorted(copies.items())),
        )
        folder = self._scratch / f"python-{digest(settings)}"
        if not folder.exists():
            folder.mkdir(parents=True)
            code = Path(import_hook.__file__).read_text("utf-8")
            (folder / "sitecustomize.py").write_text(f"{code}\ninstall(*{settings!a})\n", "utf-8")
        return str(folder)


def _outermost_package(module: str, modules: set[str]) -> str:
    """A namespace package is passed over, as other projects share it."""
    packages = (str(folder) for folder in reversed(Path(module).parents))
    return next((name for name in packages if f"{name}/__init__.py" in modules), module)


def _changed_at(folder: Path) -> int:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return 0


def _site_folders(program: str, path: str, home: str) -> tuple[Path, ...]:
    """Of the program's own environment, and of the Python that a script would find."""
    is_python = os.path.basename(program).startswith(("python", "pypy"))
    others = () if is_python else (shutil.which(name, path=path) for name in ("python", "python3"))
    prefixes = {_prefix(file, path, home) for file in (program, *others) if file}
    if not all((prefix / "pyvenv.cfg").exists() for prefix in prefixes):
        prefixes |= {Path(home, ".local"), *(prefix / "local" for prefix in prefixes)}
    return tuple(sorted(f for prefix in prefixes for f in prefix.glob("lib/py*/*-packages")))


def _prefix(program: str, path: str, home: str) -> Path:
    file = Path(os.path.normpath(program))
    # Behind a version manager's shim, only the interpreter knows where it lives.
    if file.parent.name == "shims" and file.name.startswith("python"):
        with suppress(OSError, subprocess.SubprocessError):
            printed = subprocess.check_output(
                [file, "-I", "-c", "import sys; print(sys.prefix)"],
                env={**os.environ, "PATH": path, "HOME": home},
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=DEFAULT_TIMEOUT,
            )
            return Path(os.fsdecode(printed).rstrip("\n"))
    return file.parent.parent


class SharedInstall(NamedTuple):
    of_project: bool
    """It installs code of the tree that it runs in."""
    listings: tuple[Path, ...]
    """Its requirements and constraints files."""
    standalone: bool
    """The command does nothing else, as a shell line might."""


def shared_install(call: Call) -> SharedInstall | None:
    """For a call whose program lies outside its tree. None where it is no such install."""
    argv = call.argv
    if not any("pip" in argument for argument in argv[:3]):
        return None
    command, standalone = " ".join(argv), "install" in argv
    found = _INSTALL.search(command)
    if not found or _ELSEWHERE.search(command):
        return None
    if not standalone and re.search(r"venv|virtualenv|activate", command):
        return None
    if os.path.basename(argv[0]) == "uv" and _uv_finds_own_environment(call):
        return None
    listings = tuple(call.cwd / name for name in _LISTING.findall(found[1]))
    wanted = found[1]
    for listing in listings:
        with suppress(OSError):
            wanted += "\n" + re.sub("#.*", "", os.fsdecode(listing.read_bytes()))
    wanted = _LINKS.sub("", _LISTING.sub("", wanted))
    of_project = bool(_LOCAL_PROJECT.search(wanted)) or str(call.root) in wanted
    return SharedInstall(of_project, listings, standalone)


def _uv_finds_own_environment(call: Call) -> bool:
    if "--system" in call.argv or "VIRTUAL_ENV" in call.env:
        return False
    return any((folder / ".venv").exists() for folder in (call.cwd, call.root))
