"""TREC's two files: judgments (qrels), and the documents that a system ranked (a run)."""

import csv
import io
import math
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hardgate.formats.source import Source
from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import Row

BEIR_HEADER = ("query-id", "corpus-id", "score")
_BUCKETS = 64
_JUDGMENT = lazy_pattern(r"\S+\s+(\S+\s+)?\S+\s+-?[0-9]+")


class _Entry(NamedTuple):
    number: float
    line: int


def holds_qrels(source: Source) -> bool:
    """Of a file named like a table: it has BEIR's header, or its path says so and it has none."""
    with source.streamed() as text:
        _, words = next(_lines(io.StringIO(text.read(limits.MEGABYTE))), (0, []))
    is_named = "qrels" in f"{source.path.parent.name}/{source.path.name}".lower()
    return _is_beir_header(words) or (is_named and bool(_JUDGMENT.fullmatch(" ".join(words))))


def _is_beir_header(words: list[str]) -> bool:
    if not words or "query" not in words[0].lower():  # It is asked of every line.
        return False
    return tuple(word.strip('"').lower().replace("_", "-") for word in words) == BEIR_HEADER


def read_qrels(source: Source) -> Iterator[Row]:
    """A row a query: `id`, and `relevant` with the grade of each judged document."""
    queries: dict[str, dict[str, _Entry]] = {}
    width = 0
    for line, words in _lines(io.StringIO(source.text())):
        width = width or (3 if len(words) == 3 else 4)
        if len(words) != width:
            raise source.refuse(Message("formats.trec.qrels_width", n=len(words)), line=line)
        if _is_beir_header(words):
            continue
        entry = _Entry(_number(words[-1]), line)
        if not math.isfinite(entry.number):
            raise source.refuse(Message("formats.trec.bad_grade", word=words[-1]), line=line)
        first = queries.setdefault(words[0], {}).setdefault(words[-2], entry)
        if first.number != entry.number:
            raise _repeated(source, words[-2], first, entry)
    for query, entries in queries.items():
        grades = {document: entry.number for document, entry in entries.items()}
        yield Row({"id": query, "relevant": grades}, source.place(_first_line(entries)))


def read_run(source: Source) -> Iterator[Row]:
    """A row a query: `id`, and `output`. Like trec_eval, it ignores the column of ranks."""
    queries: dict[str, dict[str, _Entry]] = {}
    width = 0
    for line, words in _lines(io.StringIO(source.text())):
        width = width or len(words)
        if width == len(words) == 3 and words[2].isdecimal():
            # MS MARCO's layout has a query, a document and a rank, and no score.
            words = [words[0], "Q0", words[1], words[2], f"-{words[2]}", ""]
        if len(words) < 6:
            raise source.refuse(Message("formats.trec.run_width", n=len(words)), line=line)
        entry = _Entry(_number(words[4]), line)
        if math.isnan(entry.number):
            raise source.refuse(Message("formats.trec.bad_score", word=words[4]), line=line)
        first = queries.setdefault(words[0], {}).setdefault(words[2], entry)
        if first is not entry:
            raise _repeated(source, words[2], first, entry)
    for query, entries in queries.items():
        ranked = sorted(((entry.number, name) for name, entry in entries.items()), reverse=True)
        output = [document for _, document in ranked]
        yield Row({"id": query, "output": output}, source.place(_first_line(entries)))


def count_queries(source: Source) -> int:
    """A set of a million ids is large, so their hashes are counted in several smaller ones."""
    buckets = [array("q") for _ in range(_BUCKETS)]
    with source.streamed() as text:
        for _, words in _lines(text):
            if not _is_beir_header(words):
                buckets[hash(words[0]) % _BUCKETS].append(hash(words[0]))
    return sum(len(set(bucket)) for bucket in buckets)


def _lines(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Under BEIR's header only tabs separate, so an id may hold a space or be quoted."""
    is_tsv = False
    for number, line in enumerate(lines, 1):
        words = line.lstrip("\ufeff").split()
        if is_tsv and "\t" in line.strip() and (len(words) != len(BEIR_HEADER) or '"' in line):
            words = next(csv.reader([line.strip()], delimiter="\t"))
        if words and not words[0].startswith("#"):
            yield number, words
            is_tsv = is_tsv or ("\t" in line and _is_beir_header(words))


def _first_line(entries: dict[str, _Entry]) -> int:
    return next(iter(entries.values())).line


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        return math.nan
    return int(number) if number.is_integer() else number


def _repeated(source: Source, document: str, first: _Entry, again: _Entry) -> Exception:
    earlier = Name(source.place(first.line))
    message = Message("formats.trec.repeated", document=document, first=earlier)
    return source.refuse(message, line=again.line)
