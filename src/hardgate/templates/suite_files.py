"""A suite's data files: fixtures, schemas, catalogues and scripts. Their content is its meaning."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hardgate.clients.files import shown_path
from hardgate.clients.partial_trees import on_disk
from hardgate.clients.plugins import plugin_names
from hardgate.formats.documents import load_document
from hardgate.formats.registry import case_format, read_rows
from hardgate.formats.source import Source
from hardgate.formats.trec import BEIR_HEADER
from hardgate.grading.checks import Outside
from hardgate.messages import Message, Name
from hardgate.model.errors import Doubts, refuse
from hardgate.model.keys import labels
from hardgate.model.located import Row
from hardgate.model.spec import CaseFile
from hardgate.model.values import Json, as_text, digest

Borrow = Callable[[Path], Path]
"""Says where else to find a file that is missing, such as a data set that git ignores."""


class SuiteFiles:
    """Names are paths from the suite's folder."""

    def __init__(self, folder: Path, root: Path, borrow: Borrow | None = None) -> None:
        self.folder, self.root, self._borrow = folder, root, borrow
        self.files_read: set[Path] = set()
        self.reads_folders = False
        self.doubts: Doubts = {}
        self.locate = cache(self._locate)
        self.digest = cache(self._digest)
        self.text = cache(self._text)
        self.document = cache(self._document)
        self.is_file = cache(self._is_file)
        self.for_checks = Outside(
            self.document,
            lambda argv: [*self.named_in(argv).values()],
            lambda name: name in plugin_names("predicates"),
        )

    def shown(self, name: str) -> str:
        return shown_path(self.folder / name, self.root)

    def _locate(self, name: str) -> Path:
        path = on_disk(Path(os.path.normpath(self.folder / name)))
        if self._borrow and not os.path.exists(path):
            path = self._borrow(path)
        if not name or not os.path.exists(path):
            raise refuse("missing_file", Message("templates.no_file", path=Name(self.shown(name))))
        self.files_read.add(path)
        return path

    def _is_file(self, name: str) -> bool:
        """Programs named by an absolute path, such as an interpreter, are not the suite's."""
        if os.path.isabs(name):
            return False
        on_disk(self.folder / name, below=False)
        return os.path.isfile(os.path.join(self.folder, name))

    def _digest(self, name: str) -> str:
        path = self.locate(name)
        if not (path.is_file() or path.is_dir()):
            message = Message("templates.not_regular", path=Name(self.shown(name)))
            raise refuse("unreadable_file", message)
        try:
            if not path.is_dir():
                return _file_digest(path)
            self.reads_folders = True
            files = sorted(p for p in path.rglob("*") if p.is_file() and not _is_litter(p))
            self.files_read.update(files)
            return digest([(p.relative_to(path).as_posix(), _file_digest(p)) for p in files])
        except OSError as error:
            shown, cause = Name(self.shown(name)), str(error.strerror)
            message = Message("templates.unreadable_file", path=shown, cause=cause)
            raise refuse("unreadable_file", message) from None

    def _text(self, name: str) -> str:
        return self._source(name).text_as_written()

    def _document(self, name: str) -> Json:
        return load_document(self.locate(name), self.shown(name), self.doubts)

    def rows(self, name: str, table: CaseFile) -> list[Row]:
        """One of the case files that `table` names."""
        options = {key: as_text(getattr(table, key)) or None for key in ("at", "sheet", "encoding")}
        source = self._source(name, column_names=labels(table.column_names) or None, **options)
        named = {*table.fields, *labels([*table.fields.values()])}
        as_table = bool(table.column_names or named.intersection(BEIR_HEADER))
        return read_rows(source, case_format(source, table.format, as_table=as_table))

    def _source(self, name: str, **options: Json) -> Source:
        return Source(self.locate(name), self.shown(name), doubts=self.doubts, **options)

    def named_in(self, argv: list[Json]) -> dict[str, str]:
        """The digest of each item of a command that is a file beside the suite."""
        return {name: self.digest(name) for name in map(as_text, argv) if self.is_file(name)}


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _is_litter(path: Path) -> bool:
    return path.name == ".DS_Store" or "__pycache__" in path.parts
