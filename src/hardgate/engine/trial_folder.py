"""A trial's `tmp` folder: what is put in it, and what the target made of it."""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients.processes import encode
from hardgate.messages import Message, Name
from hardgate.model.observation import Observation
from hardgate.model.values import Json, as_text

_WRITTEN_FILES, _WRITTEN_BYTES, _BYTES_OF_EACH = 50, 200_000, 40_000
"""How much of what an agent wrote is kept for the judge."""


def fill(folder: Path, copies: Mapping[str, Path], files: Mapping[str, Json]) -> None:
    for name, source in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / name)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode("" if content is None else as_text(content)))


def snapshot(folder: Path) -> dict[str, str]:
    """A fingerprint of each file. Links and pipes are listed and never followed."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for name in (*files, *(name for name in folders if os.path.islink(Path(parent, name)))):
            path = Path(parent, name)
            found[path.relative_to(folder).as_posix()] = _fingerprint(path)
    return found


def _fingerprint(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return os.readlink(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def with_files(
    seen: Observation,
    folder: Path,
    before: Mapping[str, str] | None,
    names: Iterable[str],
    limit: int,
) -> Observation:
    """`before` is None where no check looks at the list of files."""
    texts = {}
    for name in names:
        if os.path.isfile(folder / name) and os.access(folder / name, os.R_OK):
            with (folder / name).open("rb") as file:
                content = file.read(limit + 1)
            if len(content) > limit:
                error = Message("engine.large_file", name=Name(name), limit=limit)
                return replace(seen, fault="overflow", error=error)
            texts[name] = content.decode("utf-8-sig", "replace")
    if before is None:
        return replace(seen, file_texts=texts)
    after = snapshot(folder)
    changed = (name for name in {*before, *after} if before.get(name) != after.get(name))
    return replace(
        seen, files=tuple(sorted(after)), changed_files=tuple(sorted(changed)), file_texts=texts
    )


def with_written(seen: Observation, folder: Path, mask_cut: Callable[[str], str]) -> Observation:
    """With the text of the files that changed. Those nearest the top come first, since an
    installed package can add thousands. `mask_cut` masks a text that may end in half a secret."""
    texts, left = dict[str, str](), _WRITTEN_BYTES
    for name in sorted(seen.changed_files or (), key=lambda name: name.count("/")):
        path, limit = folder / name, min(left, _BYTES_OF_EACH)
        if not left or len(texts) == _WRITTEN_FILES:
            break
        if path.is_symlink() or not (path.is_file() and os.access(path, os.R_OK)):
            continue
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if b"\0" not in content:
            text = content[:limit].decode("utf-8-sig", "replace")
            texts[name] = f"{mask_cut(text)}…" if len(content) > limit else text
            left -= len(content[:limit])
    return replace(seen, written=texts)
