"""Reads a `pip install` that would change an environment which both sides use."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.model.observation import Call

_INSTALL = re.compile(r"\bpip[\d.]*\s+(?:-\S+\s+)*install\s([^;&|\n]*)")
_ELSEWHERE = re.compile(r"(?:^|\s)(?:-t|--target|--prefix|--root|--python|--dry-run)\b")
_LISTING = re.compile(r"(?:^|\s)(?:-[rc]|--requirement|--constraint)[\s=]+(\S+)")
_LINKS = re.compile(r"(?:^|\s)(?:-f|--find-links)[\s=]+\S+")
_LOCAL_PROJECT = re.compile(
    r"""(?:^|\s)(?:["']?\.{1,2}(?:[/\["'\s]|$)|(?:-e|--editable)[\s=]*(?![\s=]|\w+\+))"""
)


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
