"""A user's file as bytes or text, whatever program saved it."""

import codecs
import stat
from pathlib import Path

from hardgate.model import limits
from hardgate.model.errors import InputError, Location, refuse

_GZIP = b"\x1f\x8b"
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# UTF-32 first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_KINDS = {
    b"PK\x03\x04": ("a ZIP archive or a workbook", "Unpack it, or name a workbook `.xlsx`."),
    b"\xd0\xcf\x11\xe0": ("an old or encrypted Office file", "Save it as XLSX or CSV."),
}


def read_text(path: Path, shown: str, encoding: str | None = None) -> str:
    """`shown` is the file's name in messages. Line ends are left as they are."""
    return decode(read_bytes(path, shown), shown, encoding)


def read_bytes(path: Path, shown: str) -> bytes:
    """The content, unzipped if it is gzipped."""
    place = Location(shown)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise refuse("unreadable_file", "This is not a regular file.", "Name a file.", place)
        if status.st_size > limits.FILE_BYTES:
            raise too_large(shown)
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise refuse(
            "missing_file", f"The file `{shown}` does not exist.", "Check its path.", place
        ) from None
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}."
        raise refuse("unreadable_file", message, "Check its permissions.", place) from None
    if content.startswith(LFS_POINTER):
        raise refuse(
            "unreadable_file",
            "This is a Git LFS pointer and not the file itself.",
            "Run `git lfs pull`, or give actions/checkout `lfs: true`.",
            place,
        )
    return _unzip(content, shown) if content.startswith(_GZIP) else content


def decode(content: bytes, shown: str, encoding: str | None = None) -> str:
    """A byte-order mark decides, then `encoding`, then UTF-8, then what the bytes look like."""
    for start, (kind, remedy) in _BINARY_KINDS.items():
        if content.startswith(start):
            raise refuse("bad_encoding", f"This is {kind}, not text.", remedy, Location(shown))
    known = next((name for mark, name in _MARKS if content.startswith(mark)), encoding)
    if known:
        return _decode_as(content, known, shown).lstrip("\ufeff")
    if b"\0" not in content:
        try:
            return content.decode("utf-8")
        except UnicodeDecodeError:
            pass
    from hardgate.formats.encodings import decode_unmarked

    return decode_unmarked(content, shown)


def with_plain_line_ends(text: str) -> str:
    """CRLF and CR become LF. U+2028 and its like are text, and end no line."""
    if "\r" not in text:
        return text
    # Python's csv module writes CR CR LF on Windows unless it is told otherwise.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def suffix_of(name: str) -> str:
    """In lower case, without the dot and without `.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def too_large(shown: str) -> InputError:
    return refuse(
        "over_limit",
        f"The content is larger than the limit of {limits.FILE_BYTES // limits.MEGABYTE} MB.",
        "Split it into several files.",
        Location(shown),
    )


def _decode_as(content: bytes, encoding: str, shown: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise refuse(
            "bad_encoding",
            f"This line is not valid {encoding}.",
            "Save the file as UTF-8, or correct `encoding:`.",
            Location(shown, content.count(b"\n", 0, error.start) + 1),
        ) from None
    except (LookupError, ValueError):
        raise refuse(
            "bad_encoding",
            f"`{encoding}` is not an encoding of text files.",
            "Use a name such as utf-8, gb18030, big5, shift_jis or cp1252.",
            Location(shown),
        ) from None


def _unzip(content: bytes, shown: str) -> bytes:
    import gzip
    import io
    import zlib

    unzipped = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while chunk := file.read(limits.MEGABYTE):
                if unzipped.tell() + len(chunk) > limits.FILE_BYTES:
                    raise too_large(shown)
                unzipped.write(chunk)
    except (OSError, EOFError, zlib.error):
        raise refuse(
            "unreadable_file",
            "The gzip data is damaged or cut short.",
            "Compress the file again.",
            Location(shown),
        ) from None
    return unzipped.getvalue()
