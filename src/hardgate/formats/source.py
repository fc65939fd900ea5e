"""A user's file as bytes or text, whatever program saved it, and the limits on reading one."""

import codecs
import gc
import gzip
import io
import logging
import math
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.errors import Diagnostic, Doubts, InputError, Location, diagnose, refuse

MOST_DIAGNOSTICS = 100
"""A reader gives up on a file after this many."""
WEAK_GUESS = "formats.weak_guess"
_TELLING_CHARACTERS = 8
_SAMPLE_BYTES = 1 << 16
GZIP = b"\x1f\x8b"
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# It warns of what `decode` refuses, and of every empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Source:
    """What every reader of rows is given."""

    path: Path
    shown: str
    """The file's name in messages."""
    at: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    column_names: tuple[str, ...] | None = None
    """Of a table that has no header."""
    verbatim: frozenset[str] = frozenset()
    """Columns whose cells stay text, empty ones included."""
    doubts: Doubts = field(default_factory=dict, compare=False)
    """Reading adds to it."""

    def text(self) -> str:
        return with_plain_line_ends(self.text_as_written())

    def text_as_written(self) -> str:
        content = read_bytes(self.path, self.shown)
        return decode(content, self.shown, self.encoding, self.doubts)

    @contextmanager
    def streamed(self) -> Iterator[TextIO]:
        """For a look at a file that may be too long to hold. Its start decides the encoding, and
        nothing is refused as undecodable."""
        with open_binary(self.path, self.shown, limits.FILE_BYTES) as file:
            start = file.read(_SAMPLE_BYTES)
            # The sample must end between characters, as it already does in UTF-16.
            start += b"" if b"\0" in start else file.readline(_SAMPLE_BYTES)
            file.seek(0)
            encoding = encoding_of(start, self.encoding)
            # These names remain only without a byte-order mark, which a stream of them demands.
            encoding += "-le" if encoding in ("utf-16", "utf-32") else ""
            with io.TextIOWrapper(file, encoding, "replace") as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text

    def place(self, line: int | None = None) -> Location:
        return Location(self.shown, line)

    def refuse(
        self, message: Message, remedy: Message | None = None, line: int | None = None
    ) -> InputError:
        return refuse("bad_rows", message, remedy, self.place(line))


def read_bytes(path: Path, shown: str) -> bytes:
    """The content, unzipped if it is gzipped."""
    with open_binary(path, shown, limits.FILE_BYTES) as file:
        content = (
            file.read(limits.FILE_BYTES + 1) if isinstance(file, gzip.GzipFile) else file.read()
        )
    if len(content) > limits.FILE_BYTES:
        raise too_large(shown)
    return content


@contextmanager
def open_binary(path: Path, shown: str, limit: float = math.inf) -> Iterator[BinaryIO]:
    """It unzips a gzipped file as it is read."""
    place = Location(shown)
    with _opened(path, shown, limit) as file:
        try:
            start = file.read(len(LFS_POINTER))
            if start == LFS_POINTER:
                raise refuse("unreadable_file", Message("formats.lfs_pointer"), place=place)
            file.seek(0)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if start.startswith(GZIP) else file
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise refuse("unreadable_file", Message("formats.bad_gzip"), place=place) from None
        except OSError as error:
            raise _unreadable(error, place) from None


def _opened(path: Path, shown: str, limit: float) -> BinaryIO:
    place = Location(shown)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise refuse("unreadable_file", Message("formats.not_regular"), place=place)
        if status.st_size > limit:
            raise too_large(shown)
        return path.open("rb")
    except (FileNotFoundError, NotADirectoryError, ValueError):
        message = Message("formats.no_file", path=Name(shown))
        raise refuse("missing_file", message, place=place) from None
    except OSError as error:
        raise _unreadable(error, place) from None


def _unreadable(error: OSError, place: Location) -> InputError:
    message = Message("formats.unreadable", cause=str(error.strerror))
    return refuse("unreadable_file", message, place=place)


def decode(
    content: bytes, shown: str, encoding: str | None = None, doubts: Doubts | None = None
) -> str:
    """A byte-order mark decides, then `encoding`, then UTF-8, then an XML declaration.

    Failing those the library guesses, and `doubts` gets the guess. Line ends are left as they are.
    """
    from bs4 import UnicodeDammit

    if content.startswith((ZIP, _OLD_OFFICE)):
        message = Message("formats.zip" if content.startswith(ZIP) else "formats.old_office")
        raise refuse("bad_encoding", message, place=Location(shown))
    read = UnicodeDammit(content, user_encodings=[encoding or "utf-8"])
    text, known = read.unicode_markup or "", read.detector.sniffed_encoding or encoding
    if read.markup and len(read.tried_encodings) > 1:
        if known or read.contains_replacement_characters or not read.original_encoding:
            raise _undecodable(content, known or "utf-8", shown)
        if doubts is not None and read.original_encoding != read.detector.declared_encoding:
            doubts[Location(shown)] = _guess(read.original_encoding, content, text)
    if not known and "\0" in text:
        place = Location(shown, text.count("\n", 0, text.index("\0")) + 1)
        raise refuse("bad_encoding", Message("formats.nul"), place=place)
    return text.lstrip("\ufeff")


def encoding_of(content: bytes, encoding: str | None = None) -> str:
    """The codec that `decode` reads it with."""
    from bs4 import UnicodeDammit

    read = UnicodeDammit(content, user_encodings=[encoding or "utf-8"])
    return codecs.lookup(read.original_encoding or "utf-8").name


def _guess(encoding: str, content: bytes, text: str) -> Message:
    """A few characters fit many encodings, and so does any text of one byte to a character."""
    encoding = codecs.lookup(encoding).name
    is_short = sum(not character.isascii() for character in set(text)) < _TELLING_CHARACTERS
    is_weak = (is_short or len(text) == len(content)) and not encoding.startswith("utf")
    key = WEAK_GUESS if is_weak else "formats.guessed_encoding"
    return Message(key, encoding=Name(encoding))


def with_plain_line_ends(text: str) -> str:
    """CRLF and CR become LF. U+2028 and its like are text, and end no line."""
    # Python's csv module writes CR CR LF on Windows unless it is told otherwise.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def suffix_of(name: str) -> str:
    """In lower case, without the dot and without `.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def too_large(shown: str) -> InputError:
    message = Message("formats.too_large", limit=limits.FILE_BYTES // limits.MEGABYTE)
    return refuse("over_limit", message, place=Location(shown))


def too_deep(place: Location) -> InputError:
    return refuse("over_limit", Message("formats.too_deep", limit=limits.NESTING), place=place)


def repeated_key(key: str, first_line: int, place: Location) -> Diagnostic:
    first = Name(Location(place.file, first_line))
    message = Message("formats.repeated_key", key=key, first=first)
    return diagnose("repeated_key", message, place=place)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes many containers and no cycles, so looking for cycles only costs time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _undecodable(content: bytes, encoding: str, shown: str) -> InputError:
    """The library does not say where an encoding failed."""
    message, line = Message("formats.unknown_encoding", encoding=Name(encoding)), None
    try:
        content.decode(encoding)
    except UnicodeDecodeError as error:
        message = Message("formats.undecodable", encoding=Name(encoding))
        line = content.count(b"\n", 0, error.start) + 1
    except (LookupError, ValueError):
        pass
    return refuse("bad_encoding", message, place=Location(shown, line))
