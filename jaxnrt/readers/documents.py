"""Documents as they were read, the options that say how, and the merging of several files'."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.bibliography import Works
from jaxnrt.corpus.matching import id_key
from jaxnrt.corpus.names import as_ordered_list, column_key
from jaxnrt.corpus.notices import Notice
from jaxnrt.corpus.tokenizer import Tokenizer
from jaxnrt.readers.citations import first_author, letters
from jaxnrt.readers.exports import DETAILS, export_of, lists_papers
from jaxnrt.readers.formats import FORMAT_OPTION, FORMATS
from jaxnrt.readers.tables import MADE_UP
from jaxnrt.utils.wording import counted, examples, quoted, spelled

ID_OPTION = spelled("id_column")
TEXT_OPTION = "text_columns= (--text-column)"
LINKS_OPTION = spelled("links_column")
LABELS_OPTION = spelled("labels_column")
METADATA_OPTION = "metadata_columns= (--title-column, --trend-column)"
ID, TEXT = "id", "text"
_KEPT_COLUMNS = "id_column", "links_column", "author_column", "venue_column"

_SHORTEST_TITLE = 20  # letters; many papers are called "Introduction"
_NUMBER = re.compile(r" \(\d+\)$")
_NO_DIGITS = str.maketrans("", "", "0123456789")


@dataclass
class Layout:
    """The options of `read` that say how the documents are stored."""

    format: str | None = None
    id_column: str | None = None
    text_columns: Any = ()  # this and the other lists of names become tuples
    links_column: str | None = None
    labels_column: str | None = None
    metadata_columns: Any = ()
    vocabulary: Path | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    author_column: str | None = None
    venue_column: str | None = None
    optional_columns: Any = ()  # metadata, where a table has them
    tokenizer: Any = None  # not checked yet
    has_links: bool = False  # from elsewhere, in place of those that the format holds
    fitted: Mapping[str, Any] | None = None  # the `choices` of the fit that these documents are for

    def __post_init__(self) -> None:
        for option in ("text_columns", "metadata_columns", "optional_columns"):
            names = getattr(self, option)
            names = [names] if isinstance(names, str) else () if names is None else names
            setattr(self, option, tuple(as_ordered_list(names, option)))
        if self.format is not None and self.format not in FORMATS:
            raise ValueError(
                f"{FORMAT_OPTION} must be one of {', '.join(FORMATS)}, not {quoted(self.format)}"
            )
        if not isinstance(self.skip_rows, Integral) or self.skip_rows < 0:
            raise ValueError(
                f"{spelled('skip_rows')} must be a whole number, 0 or more, "
                f"not {quoted(self.skip_rows)}"
            )

    @property
    def has_token_lists(self) -> bool:
        return isinstance(self.tokenizer, Tokenizer) and self.tokenizer.split == "lists"

    @property
    def reads_markdown(self) -> bool:
        return not isinstance(self.tokenizer, Tokenizer) or self.tokenizer.rules > 1

    @property
    def columns(self) -> list[str]:
        """Those that a plain table needs, or none if that waits on its header."""
        bylines = self.author_column, self.venue_column
        single = self.id_column or ID, self.links_column, self.labels_column, *bylines
        named = [*filter(None, single), *(self.text_columns or [TEXT]), *self.metadata_columns]
        return [] if self.fitted or self.optional_columns else named

    @property
    def choices(self) -> dict[str, Any]:
        """What a model keeps, to read new documents in the same way."""
        names = "format", "text_columns", *_KEPT_COLUMNS
        return {name: value for name in names if (value := getattr(self, name))}

    def for_header(self, header: Iterable[Any]) -> "Layout":
        """With the fit's columns for those not given, and the optional ones that it has."""
        present, fitted = set(map(column_key, header)), self.fitted or {}
        taken = {
            name: fitted[name]
            for name in _KEPT_COLUMNS
            if name in fitted and not getattr(self, name) and column_key(fitted[name]) in present
        }
        if not self.text_columns and (texts := fitted.get("text_columns")):
            is_there = [column_key(name) in present for name in texts]
            if all(is_there) or not (
                TEXT in present or export_of(present) or lists_papers(present)
            ):
                taken["text_columns"] = tuple(texts)
        optional = (name for name in self.optional_columns if name not in DETAILS)  # any table's
        found = (name for name in optional if column_key(name) in present)
        return replace(self, **taken, metadata_columns=(*self.metadata_columns, *found))

    def refuse(self, options: Iterable[str], source: str) -> None:
        """An option that means nothing for a source must not pass as obeyed."""
        spellings = {"text_columns": TEXT_OPTION, "metadata_columns": METADATA_OPTION}
        for name in options:
            if getattr(self, name) not in (getattr(Layout, name), ID, (TEXT,)):
                option = spellings.get(name, spelled(name))
                raise ValueError(f"{option} does not apply to {source}; leave it out")


class Documents(NamedTuple):
    ids: list[str]
    contents: Any  # a list of texts, or counts
    vocabulary: list[str] | None = None
    references: list[str | list[str]] | None = None
    pairs: Sequence[tuple[str, str]] = ()  # links that the format itself holds
    labels: tuple[str, ...] | None = None
    titles: tuple[str, ...] | None = None
    metadata: Mapping[str, list[str]] = {}
    columns: Sequence[str] = ()
    is_numbered: bool = False  # the ids are only positions
    notices: Sequence[str] = ()
    works: Works | None = None  # of an export
    places: Sequence[tuple[str, str, int]] = ()  # each document's file, and its "line" 7
    details: Mapping[str, list[str]] = {}  # metadata in which repeated rows may differ
    advice: str = ""  # how to get the references of an export


def merge(parts: Sequence[Documents], has_links: bool) -> Documents:
    """With each document once. `details` join the metadata last, so that they may differ."""
    if not parts[0].places and len(parts) == 1:
        return parts[0]  # counts
    documents = parts[0] if len(parts) == 1 else _end_to_end(parts)
    works, has_links = documents.works, has_links or any(documents.references or ())
    groups = _same_works(works, documents.contents) if works else _same_rows(documents)
    notices = list(dict.fromkeys(documents.notices))
    if repeated := [documents.ids[rows[0]] for rows in groups for _ in rows[1:]]:
        kind = "repeated record" if documents.works else "identical row"
        shown = examples(dict.fromkeys(repeated))
        notices.append(Notice.of(f"{counted(len(repeated), kind)} counted once", shown))
        documents = _combined(documents, groups)
    if documents.works:
        ids, renamed = distinct_ids(documents.ids, documents.works, has_links)
        documents, notices = documents._replace(ids=ids), notices + renamed
    metadata = dict(documents.metadata)
    for name, column in documents.details.items():
        pairs = zip(metadata.get(name, column), column, strict=True)
        metadata[name] = [own or detail for own, detail in pairs]
    return documents._replace(metadata=metadata, notices=notices)


def known_works(known: Works, new: Works) -> np.ndarray:
    """The row among the `known` of each of the `new`, or -1."""
    size = len(known.title)
    found = np.full(size + len(new.title), -1)
    for rows in _same_works(known.followed_by(new), range(len(found)), size):
        found[rows] = rows[0] if rows[0] < size else -1
    return found[size:]


def _end_to_end(parts: Sequence[Documents]) -> Documents:
    if not all(part.places for part in parts):
        raise ValueError("a file of counts cannot be joined to other files; give it alone")
    exports = [part.works for part in parts if part.works]
    if exports and (plain := next((part for part in parts if not part.works), None)):
        raise ValueError(
            f"{plain.places[0][0]} is no export of a database, and the other files are; read it "
            "apart, or give all of them the same columns"
        )

    def joined(columns: Sequence[Sequence[Any] | None]) -> list[Any]:
        filled = zip(columns, parts, strict=True)
        return list(chain(*(column or [""] * len(part.ids) for column, part in filled)))

    def field(name: str) -> Any:
        columns = [getattr(part, name) for part in parts]
        return None if all(column is None for column in columns) else joined(columns)

    def table(name: str) -> dict[str, list[str]]:
        tables = [getattr(part, name) for part in parts]
        names = dict.fromkeys(chain(*tables))
        return {key: joined([own.get(key) for own in tables]) for key in names}

    return Documents(
        field("ids"),
        field("contents"),
        references=field("references"),
        pairs=[pair for part in parts for pair in part.pairs],
        labels=(labels := field("labels")) and tuple(labels),
        titles=tuple(field("titles")),
        metadata=table("metadata"),
        details=table("details"),
        columns=list(dict.fromkeys(name for part in parts for name in part.columns)),
        is_numbered=all(part.is_numbered for part in parts),
        notices=[notice for part in parts for notice in part.notices],
        works=Works(*map(joined, zip(*exports, strict=True))) if exports else None,
        places=field("places"),
    )


def _same_rows(documents: Documents) -> list[list[int]]:
    """The rows of each id, which must agree in all that was read."""
    read = documents.contents, documents.references, documents.labels
    columns: list[Any] = [*filter(None, read), *documents.metadata.values()]
    groups: dict[str, list[int]] = {}
    for row, name in enumerate(documents.ids):
        rows = groups.setdefault(id_key(name), [])
        if rows and any(column[row] != column[rows[0]] for column in columns):
            (file, unit, first), (other, _, second) = (
                documents.places[at] for at in (rows[0], row)
            )
            where = f"{unit}s {first} and {second}"
            if other != file:
                where = f"{unit} {first}, and on {unit} {second} of {other}"
            raise ValueError(
                f"{file}: duplicate id {quoted(documents.ids[rows[0]])} on {where}; rename or "
                f"remove one, or change {ID_OPTION}"
            )
        rows.append(row)
    return list(groups.values())


def _same_works(works: Works, texts: Sequence[Any], num_distinct: int = 0) -> list[list[int]]:
    """The rows of each work, of which the first `num_distinct` are already merged.

    Two ids of one database are two works, however alike they look.
    """
    groups: list[list[int]] = []
    seen: dict[object, list[int]] = {}
    for row in range(len(works.title)):
        marks = [*_marks(works, row), (str(texts[row]), *(column[row] for column in works))]
        alike = (seen[mark] for mark in marks if mark in seen and row >= num_distinct)
        rows = next((rows for rows in alike if _may_join(works, row, rows)), [])
        if not rows:
            groups.append(rows)
        rows.append(row)
        for mark in marks:
            seen.setdefault(mark, rows)
    return groups


def _marks(works: Works, row: int) -> Iterator[object]:
    """What two records of one work may share, the surest first."""
    title, surname = letters(works.title[row]), _surname(works, row)
    yield from (keys := _keys(works, row))
    if doi := works.doi[row]:
        yield doi.lower(), title[:_SHORTEST_TITLE]  # a book's chapters may share its DOI
    if keys and doi and surname:  # one database may cut a title short, or mark it as retracted
        yield "by", surname, doi.lower()
    if len(title) >= _SHORTEST_TITLE:
        yield title, works.year[row], surname
        yield title, works.year[row]  # for an export without authors


def _may_join(works: Works, row: int, rows: list[int]) -> bool:
    own, doi = _keys(works, row), works.doi[row].lower()
    keys = {key for other in rows for key in _keys(works, other)}
    if keys.intersection(own):
        return True
    dois = {works.doi[other].lower() for other in rows} - {""}
    is_known_apart = not {*map(_database, own)}.isdisjoint(map(_database, keys))
    if is_known_apart or (doi and dois):
        return not is_known_apart and doi in dois
    return len({_surname(works, one) for one in (row, *rows)} - {b""}) < 2


def _keys(works: Works, row: int) -> list[str]:
    return works.keys[row].lower().split()


def _surname(works: Works, row: int) -> bytes:
    """Its end, since databases disagree on where a surname begins."""
    return first_author(works.authors[row]).surname[-3:]


def _database(key: str) -> str:
    """The ids of one database begin alike, but for their digits."""
    return key.translate(_NO_DIGITS)[:2]


def _combined(documents: Documents, groups: list[list[int]]) -> Documents:
    """A work gets the longest text and all the references of its records."""

    def first(column: Sequence[Any]) -> list[Any]:
        return [next(filter(None, (column[row] for row in rows)), "") for rows in groups]

    def every(column: Sequence[Any], joiner: str) -> list[Any]:
        return [
            joiner.join(dict.fromkeys(filter(None, (column[r] for r in rows)))) for rows in groups
        ]

    works, references = documents.works, documents.references
    if references:
        references = every(references, "; ") if works else first(references)
    return documents._replace(
        ids=first(documents.ids),
        contents=[max((documents.contents[row] for row in rows), key=len) for rows in groups],
        references=references,
        labels=documents.labels and tuple(first(documents.labels)),
        titles=documents.titles and tuple(first(documents.titles)),
        metadata={name: first(column) for name, column in documents.metadata.items()},
        details={name: first(column) for name, column in documents.details.items()},
        works=works and Works(*map(first, works))._replace(keys=every(works.keys, " ")),
        places=first(documents.places),
    )


def distinct_ids(
    ids: list[str], works: Works, has_links: bool, taken: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """Citation keys and even DOIs repeat among different works, so they are numbered."""
    used, distinct, numbers = set(map(id_key, taken)), [], dict[str, Iterator[int]]()
    for name, key in zip(ids, works.keys, strict=True):
        if has_links and key.startswith(MADE_UP) and id_key(name) in used:
            raise ValueError(
                f"the id {quoted(name)} has another title too, so its links would be ambiguous; "
                f"rename or remove one, or change {ID_OPTION}"
            )
        stem = _NUMBER.sub("", name)
        while id_key(name) in used:
            name = f"{stem} ({next(numbers.setdefault(id_key(stem), count(2)))})"
        used.add(id_key(name))
        distinct.append(name)
    if not (renamed := [new for old, new in zip(ids, distinct, strict=True) if old != new]):
        return distinct, []
    summary = f"{counted(len(renamed), 'id')} numbered, since another work has it"
    return distinct, [Notice.of(summary, examples(renamed))]
