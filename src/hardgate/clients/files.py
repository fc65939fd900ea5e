"""Files and folders: their names and places, and writes that are whole or absent."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import digest

_UNSAFE = lazy_pattern(r"[^\w.\-]|^[.\-]")
_NAME_BYTES = 120
UNFINISHED = ".unfinished"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    unfinished = path.with_name(f".{os.urandom(6).hex()}{UNFINISHED}")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def safe_name(text: str) -> str:
    """One path segment for any text. Different texts get different names."""
    cleaned = _UNSAFE.sub("_", text)
    if cleaned == text and 0 < len(text.encode()) <= _NAME_BYTES:
        return text
    stem, suffix = os.path.splitext(cleaned)
    if len(suffix) > 10:
        stem, suffix = cleaned, ""
    return f"{stem[:30]}-{digest(text)[:8]}{suffix}"


def shown_path(path: Path, root: Path) -> str:
    """From the root where it lies inside, so that reports name no machine's folders."""
    path = Path(os.path.normpath(path))
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


@contextmanager
def fresh_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hardgate-", ignore_cleanup_errors=True) as name:
        yield Path(os.path.realpath(name))


def shipped(name: Literal["site", "fixtures", "docs"]) -> Path:
    """A folder that ships with the program: in a wheel's package, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "_shipped" / name
    return packed if packed.is_dir() else package.parents[1] / name
