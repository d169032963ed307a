"""Take the documents from the table of an export."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from jaxnrt.corpus.citations.parsing import first_doi
from jaxnrt.corpus.dates import year_of
from jaxnrt.corpus.names import as_title
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.corpus.readers import openalex
from jaxnrt.corpus.readers.documents import Documents, filled_table, made_up_id, named_columns
from jaxnrt.corpus.readers.exports import (
    BIBTEX,
    DIMENSIONS,
    EXPORTS,
    LENS,
    OPENALEX,
    RIS,
    SCOPUS,
    WEB_OF_SCIENCE,
    Export,
    export_of,
)
from jaxnrt.corpus.readers.layout import ID, ID_OPTION, TEXT, TEXT_OPTION, Layout
from jaxnrt.corpus.readers.lens import lens_text
from jaxnrt.corpus.readers.tables import Record, Sheet, Table, column_key
from jaxnrt.corpus.text.markup import without_html
from jaxnrt.corpus.works import METADATA, Works
from jaxnrt.utils.wording import counted, examples, quoted

_TITLE_ROWS = 10
_ABOUT = re.compile(r"\W*about the data:", re.IGNORECASE)  # again, in files joined end to end
_EID = re.compile(r"2-s2\.0-\d+", re.IGNORECASE)
_DATABASE_KEY = re.compile(rf"{_EID.pattern}|\b(?:WOS|ISI):\w+", re.IGNORECASE)
_DIMENSIONS_KEY = re.compile(r"\bpub\.\d+", re.IGNORECASE)
_LAST_STOP = re.compile(r"(?<=\w\w)\.$")  # PubMed ends each title with one
_THOUSANDS = re.compile(r"(?<=^\d)[,.'\s](?=\d{3}(?!\d))")  # a spreadsheet's, as in 2.015
_FIRST_PAGE = re.compile(r"\w+")
_UNKNOWN = re.compile(r"\[(?:no [a-z ]+ available|anonymous)\]", re.IGNORECASE)
_AFTER_INITIALS = re.compile(r"(?<=\.), (?!Jr|Sr|I+\b)")  # Scopus joined authors so until 2022


def export_documents(sheet: Sheet, layout: Layout) -> Documents | None:
    """None if the sheet is no export. The columns that `layout` names replace the export's."""
    export, sheet = _find_header(sheet)
    if export is None:
        return None
    table = filled_table(_realigned(sheet) if export is SCOPUS else sheet)
    skipped = _drop_other_rows(table, export)
    layout = layout.for_header(table.columns)
    # The usual names still come first. In tags, ID is something else.
    if not (sheet.export or export is WEB_OF_SCIENCE or layout.id_column) and table.has(ID):
        layout = replace(layout, id_column=ID)
    if not layout.text_columns and table.has(TEXT):
        layout = replace(layout, text_columns=(TEXT,))
    facts = _Facts(table, export)
    works = facts.works()
    standard = {name: getattr(works, name) for name in METADATA}
    unknown = [name for name in layout.metadata_columns if not table.has(name)]
    derived = {name: standard[column_key(name)] for name in unknown if column_key(name) in standard}
    own = tuple(name for name in layout.metadata_columns if name not in derived)
    documents = named_columns(table, replace(layout, metadata_columns=own), layout.text_columns)

    texts = documents.contents or [
        f"{title}\n\n{abstract}"
        for title, abstract in zip(works.title, facts.column("abstract"), strict=True)
    ]
    if not layout.text_columns and not any(map(str.strip, texts)):
        raise ValueError(
            f"{sheet.name} has no titles or abstracts; export them too, or choose columns with "
            f"{TEXT_OPTION} from {examples(table.columns, len(table.columns))}"
        )
    references = None
    if documents.references is not None:
        references = [facts.references(cell) for cell in documents.references]
    elif not layout.has_links:
        references = facts.column("references", facts.references)
    ids, id_column = _ids(facts, works, layout, texts)
    taken = {
        "ids": id_column,
        "text": list(layout.text_columns) or facts.used("title", "abstract"),
        "years": facts.used("year")[:1],
        "references": [layout.links_column] if layout.links_column else facts.used("references"),
    }
    notices = [_what_was_taken(export, taken), *sheet.notices, *skipped]
    if not layout.text_columns and not facts.used("abstract"):
        notices.append(f"{sheet.name} has no abstracts; topics from titles alone are rougher")
    if references is not None and not any(references):
        advice = f"; {export.advice}" if export.advice else ""
        notices.append(f"{sheet.name} has no references, so it gives no links{advice}")
    return documents._replace(
        ids=ids,
        contents=texts,
        references=None if references is None else list(references),
        titles=tuple(
            title or as_title(text) for title, text in zip(works.title, texts, strict=True)
        ),
        metadata=standard | derived | dict(documents.metadata or {}),
        works=works,
        notices=notices,
    )


class _Facts:
    """The columns of an export, by what they hold."""

    def __init__(self, table: Table, export: Export) -> None:
        self.table, self.export = table, export
        self._positions = {column_key(name): at for at, name in enumerate(table.columns)}
        self._used: dict[str, list[str]] = {}

    def column(self, fact: str, convert: Callable[[Any], str] | None = None) -> list[str]:
        values = [""] * len(self.table.rows)
        self._used[fact] = []
        for name in filter(self._positions.__contains__, self.export.columns_of(fact)):
            at, gaps = self._positions[name], values.count("")
            read = convert or self._reader_of(name)
            values = [
                value or (read(row.cells[at]) if row.cells[at] else "")
                for value, row in zip(values, self.table.rows, strict=True)
            ]
            if values.count("") < gaps:
                self._used[fact].append(self.table.columns[at])
        return values

    def used(self, *facts: str) -> list[str]:
        return [name for fact in facts for name in self._used.get(fact, [])[:1]]

    def works(self) -> Works:
        return Works(
            title=[_LAST_STOP.sub("", _one_line(title)) for title in self.column("title")],
            year=self.column("year", _year),
            authors=list(map(self._authors, self.column("authors"))),
            venue=list(map(_one_line, self.column("venue"))),
            doi=self.column("doi", lambda cell: first_doi(self._text(cell))),
            volume=[volume.removesuffix(".0") for volume in self.column("volume")],
            page=self.column("page", lambda cell: _first(_FIRST_PAGE, cell)),
            abbreviation=self.column("abbreviation"),
            keys=self.column("keys", self._key),
        )

    def references(self, cell: Any) -> str:
        """Joined by "; "."""
        if self.export is OPENALEX:
            return "; ".join(openalex.work_ids(cell)) or _as_text(cell).strip("[]")
        if self.export is DIMENSIONS and "|" in cell:  # ten fields, of which one is the id
            return "; ".join(_DIMENSIONS_KEY.findall(cell))
        return self._text(cell)

    def _reader_of(self, column: str) -> Callable[[Any], str]:
        field = column.replace(" ", "_")
        return partial(openalex.nested_text, field) if field in openalex.NESTED else self._text

    def _text(self, cell: Any) -> str:
        return lens_text(cell) if self.export is LENS else _as_text(cell)

    def _key(self, cell: Any) -> str:
        if self.export is OPENALEX:
            return "".join(openalex.work_ids(cell)[:1])
        if self.export in (SCOPUS, RIS, BIBTEX):  # it may be inside an address
            return _first(_DATABASE_KEY, cell)
        return _as_text(cell).removesuffix(".0")

    def _authors(self, names: str) -> str:
        if self.export is SCOPUS and ";" not in names:
            names = _AFTER_INITIALS.sub("; ", names)
        return _one_line(names.replace("|", "; "))


def _find_header(sheet: Sheet) -> tuple[Export | None, Sheet]:
    """Dimensions has a line above it, and so may any export that was edited."""
    if sheet.export:
        return next(export for export in EXPORTS if export.name == sheet.export), sheet
    for above, record in enumerate(sheet.records[: 1 if sheet.has_header else _TITLE_ROWS]):
        if export := export_of(record.cells):
            rows = (row for row in sheet.records[above:] if not _ABOUT.match(str(row.cells[0])))
            return export, sheet._replace(records=list(rows))
    return None, sheet


def _drop_other_rows(table: Table, export: Export) -> list[str]:
    """A row of totals or remarks has no id, title or year. Gives a notice."""
    names = {name for fact in ("keys", "doi", "title", "year") for name in export.columns_of(fact)}
    names |= {ID, TEXT, *export.columns_of("abstract")}
    positions = [at for at, name in enumerate(table.columns) if column_key(name) in names]
    others = {row.line for row in table.rows if not any(row.cells[at] for at in positions)}
    if not others or len(others) == len(table.rows):
        return []
    table.rows = [row for row in table.rows if row.line not in others]
    where = f"{table.sheet.unit} {min(others)} of {table.sheet.name}"
    notice = f"{counted(len(others), 'row')} without an id, title or year skipped, from {where}"
    return [warn_dropped(notice)]


def _realigned(sheet: Sheet) -> Sheet:
    """Scopus gives a row a cell for each of its funding texts, whatever the header says."""
    header, *rows = sheet.records
    names = list(map(column_key, header.cells))
    funding = [at for at, name in enumerate(names) if name.startswith("funding text")]
    if not funding or "eid" not in names:
        return sheet
    last, due = funding[-1], names.index("eid")

    def realign(row: Record) -> Record:
        found = (at for at in range(len(row.cells)) if _EID.fullmatch(str(row.cells[at])))
        if not (extra := next(found, due) - due):
            return row
        if any(names[due + 1 :]):
            raise ValueError(
                f"{sheet.at(row)} has its EID in another column than the header says, since the "
                "number of funding texts varies; give the file as Scopus wrote it"
            )
        texts = row.cells[: last + 1 + min(extra, 0)] + [""] * -extra
        cells = texts + row.cells[last + 1 + extra :]
        return Record(row.line, (cells + [""] * len(names))[: len(names)])

    return sheet._replace(records=[header, *map(realign, rows)])


def _ids(
    facts: _Facts, works: Works, layout: Layout, texts: list[Any]
) -> tuple[list[str], list[str]]:
    """The user's column, the database's id, a citation key or the DOI; and the columns used."""
    table, options = facts.table, [(works.keys, facts.used("keys"))]
    if name := layout.id_column:
        options.insert(0, (table.strings(table.position(name, ID_OPTION)), [name]))
    options += [(facts.column("name"), facts.used("name")), (works.doi, facts.used("doi"))]
    ids, used = [""] * len(texts), list[str]()
    for values, columns in options:
        if any(compress(values, (not name for name in ids))):
            ids = [name or value for name, value in zip(ids, values, strict=True)]
            used += columns
    details = zip(ids, texts, works.year, works.authors, strict=True)
    return [name or made_up_id(*rest) for name, *rest in details], used + [""] * ("" in ids)


def _what_was_taken(export: Export, taken: dict[str, list[str]]) -> str:
    ids = [quoted(name) if name else "made up" for name in taken.pop("ids")]
    parts = [f"ids from {' or else '.join(ids)}".replace("from made", "made")] + [
        f"{role} from {' and '.join(map(quoted, names))}" for role, names in taken.items() if names
    ]
    return f"{export.name} export: {', '.join(parts)}"


def _as_text(cell: Any) -> str:
    return "; ".join(map(str, cell)) if isinstance(cell, list) else str(cell)


def _year(cell: Any) -> str:
    return year_of(_THOUSANDS.sub("", unicodedata.normalize("NFKC", str(cell))))


def _first(pattern: re.Pattern[str], cell: Any) -> str:
    return found[0] if (found := pattern.search(str(cell))) else ""


def _one_line(text: str) -> str:
    return " ".join(_UNKNOWN.sub("", without_html(text)).split())
