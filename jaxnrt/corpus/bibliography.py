"""What a corpus keeps of a bibliography: its works, their DOIs and their references."""

import io
import json
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

# The columns of `Corpus.metadata` that every export gives.
METADATA = TITLE, YEAR, AUTHORS, VENUE, DOI = "title", "year", "authors", "venue", "doi"
# Those that it may give: "a; b", and the citations that the database counted from any work.
KEYWORDS, DATABASE_CITATIONS = "keywords", "database_citations"
DOI_PREFIX = r"10\.\d{4,9}/"
# Older DOIs hold a semicolon, as in 3.0.CO;2-X. Otherwise it parts two references.
_DOI = re.compile(rf"{DOI_PREFIX}(?:[^\s,;]|;(?=\d))+")
_ENTRIES_OF_A_LINE = 250


class Works(NamedTuple):
    """A column each, with "" for what is not known. References are matched against them."""

    title: list[str]
    year: list[str]
    authors: list[str]  # joined by "; "
    venue: list[str]
    doi: list[str]  # bare, as 10.1000/xyz
    volume: list[str]
    page: list[str]  # the first, or the article's number
    abbreviation: list[str]  # of the venue
    keys: list[str]  # its ids in databases, joined by spaces

    @classmethod
    def unknown(cls, size: int) -> "Works":
        return Works(*([""] * size for _ in cls._fields))

    def only(self, is_kept: np.ndarray) -> "Works":
        return Works(*(list(compress(column, is_kept)) for column in self))

    def followed_by(self, other: "Works") -> "Works":
        return Works(*(own + more for own, more in zip(self, other, strict=True)))


class References(NamedTuple):
    pairs: Sequence[Any] = ()  # of (source, target) ids
    by_id: Sequence[Any] = ()  # of a document's row and its cell of a column of ids
    by_text: Sequence[Any] = ()  # of a document's row and its references in an export

    def followed_by(self, other: "References", rows: np.ndarray) -> "References":
        """Each entry once. `rows` renumbers the documents of `other`."""
        moved = ([(int(rows[row]), cell) for row, cell in cells] for cells in other[1:])
        joined = ([*own, *more] for own, more in zip(self, (other.pairs, *moved), strict=True))
        return References(*(list({_key(*e): e for e in one}.values()) for one in joined))

    def packed(self) -> np.ndarray:
        """Compressed, as an export's references are most of its size."""
        import pyarrow as pa  # its zstd is several times as fast as gzip

        codec, packed = pa.Codec("zstd"), io.BytesIO()  # it grows without a copy
        for kind, entries in enumerate(self):
            for first in range(0, len(entries), _ENTRIES_OF_A_LINE):
                line = json.dumps([kind, entries[first : first + _ENTRIES_OF_A_LINE]])
                packed.write(codec.compress(f"{line}\n".encode(), asbytes=True))
        return np.frombuffer(packed.getvalue(), np.uint8)


def _key(source: object, target: object) -> object:
    """Of an entry, whose cell may be a list."""
    return source, tuple(target) if isinstance(target, list) else target


class KeptReferences(NamedTuple):
    packed: np.ndarray
    links: np.ndarray  # those that only the cells gave; more documents can change what a cell cites

    def unpacked(self) -> References:
        import pyarrow as pa

        parts: list[list[Any]] = [[] for _ in References._fields]
        lines = io.TextIOWrapper(pa.input_stream(self.packed.data, compression="zstd"), "ascii")
        for kind, entries in map(json.loads, lines):
            parts[kind] += entries
        return References(*parts)


def without_links(links: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The (source, target) rows that are not among the `others`."""
    keys = np.array([2**32, 1])
    return np.asarray(links[~np.isin(links @ keys, others @ keys)])


def find_dois(text: str) -> list[str]:
    """The DOIs in a text, bare."""
    return [_trimmed(doi) for doi in _DOI.findall(text)] if "10." in text else []


def find_doi(text: str) -> str:
    """The first DOI in a text, or ""."""
    return next(iter(find_dois(text)), "")


def _trimmed(doi: str) -> str:
    """Less the punctuation that follows it in a sentence, and with a typesetter's dash undone."""
    doi = doi.rstrip(".]'\"").replace("\u2013", "-")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi
