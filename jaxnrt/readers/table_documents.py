"""Take the documents from a table: a plain one, or one of papers such as a database's export."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from jaxnrt.corpus.bibliography import AUTHORS, METADATA, TITLE, VENUE, YEAR, Works, find_doi
from jaxnrt.corpus.names import as_title, column_key
from jaxnrt.corpus.notices import Notice, warn_dropped
from jaxnrt.readers.delimited import Record
from jaxnrt.readers.documents import (
    ID,
    ID_OPTION,
    LABELS_OPTION,
    LINKS_OPTION,
    METADATA_OPTION,
    TEXT,
    TEXT_OPTION,
    Documents,
    Layout,
)
from jaxnrt.readers.exports import (
    DIMENSIONS,
    OPENALEX,
    PAPERS,
    Export,
    export_of,
    lists_papers,
    name_key,
)
from jaxnrt.readers.tables import MISSING, UNKNOWN, Facts, Sheet, Table, made_up_id
from jaxnrt.utils.wording import counted, examples, quoted, spelled

_SAMPLE_ROWS = 30
_TITLE_ROWS = 10
_ABOUT = re.compile(r"\W*about the data:", re.IGNORECASE)  # again, in files joined end to end
_EID = re.compile(r"2-s2\.0-\d+", re.IGNORECASE)
_DIMENSIONS_KEY = re.compile(r"\bpub\.\d+", re.IGNORECASE)
_OPENALEX_KEY = re.compile(OPENALEX.key)
_FIRST_PAGE = re.compile(r"\w+")
_LONGEST_CELLS = 30_000, 32_767  # of OpenAlex and of Excel
_ID_LIST = re.compile(r"[^\s,]++(?:,\s*[^\s,]++)++|(?:(?=\S*\d)\S++\s*+)++")
_BETWEEN_IDS, _BETWEEN_TEXTS = re.compile(r"[,|\s]+"), re.compile(r"\s*[|\n]\s*")


def sheet_documents(sheet: Sheet, layout: Layout) -> Documents:
    return export_documents(sheet, layout) or plain_documents(sheet, layout)


def plain_documents(sheet: Sheet, layout: Layout) -> Documents:
    """The columns that `layout` names."""
    records = sheet.records
    layout = layout.for_header(records[0].cells if records else ())
    id_column, text_columns = layout.id_column or ID, layout.text_columns or (TEXT,)
    if not sheet.has_header:
        _check_header_is_first(sheet, [id_column, *text_columns])
    table = _filled_table(sheet)
    if not any(map(table.has, text_columns)):
        _check_not_numbers(table)
    ids = table.strings(table.position(id_column, ID_OPTION))
    facts = _facts(table, None, layout)
    details = {name: column for name, column in facts.details().items() if any(column)}
    is_text = set(map(column_key, facts.used(VENUE))) & set(map(column_key, text_columns))
    if is_text and layout.venue_column is None:
        details.pop(VENUE, None)  # a diary's "journal" is its text
    documents = _named_columns(table, replace(layout, text_columns=text_columns), details)
    metadata = dict(documents.metadata)
    if YEAR not in map(column_key, metadata):
        with suppress(ValueError):  # absent or odd, it is no reason to refuse the table
            metadata[YEAR] = table.strings(table.position(YEAR, METADATA_OPTION))
    if YEAR in map(column_key, metadata):
        details.pop(YEAR, None)
    ids, notices = _filled_ids(table, id_column, ids, documents.contents)
    return documents._replace(
        ids=ids,
        titles=_titles(details.get(TITLE, [""] * len(ids)), documents.titles or ()),
        metadata=metadata,
        details=details,
        is_numbered=all(name == str(row) for row, name in enumerate(ids)),
        notices=[*sheet.notices, *notices],
    )


def _titles(titles: Sequence[str], texts: Sequence[Any]) -> tuple[str, ...]:
    """A title is kept whole. Without one, the start of the text stands in."""
    return tuple(title or as_title(text) for title, text in zip(titles, texts, strict=True))


def _facts(table: Table, export: Export | None, layout: Layout) -> Facts:
    options = {AUTHORS: "author_column", VENUE: "venue_column"}
    named = {
        fact: table.columns[table.position(name, spelled(option))]
        for fact, option in options.items()
        if (name := getattr(layout, option)) is not None
    }
    return Facts(table, export, named=named)


def _filled_table(sheet: Sheet) -> Table:
    records = sheet.records
    table = Table(sheet, records[0], records[1:]) if records else None
    if table is None or not table.rows:
        raise ValueError(f"{sheet.name} holds no documents; give it a row for each")
    return table


def _named_columns(table: Table, layout: Layout, details: Mapping[str, list[str]]) -> Documents:
    """The texts, references, labels and metadata that the user asked for. No ids yet."""
    positions = dict.fromkeys(table.position(name, TEXT_OPTION) for name in layout.text_columns)
    parts = list(zip(*map(table.strings_or_lists, positions), strict=True))
    references = labels = None
    if layout.links_column is not None:
        references = table.strings_or_lists(table.position(layout.links_column, LINKS_OPTION))
    if layout.labels_column is not None:
        labels = tuple(table.strings(table.position(layout.labels_column, LABELS_OPTION)))
    metadata = {
        name: details[column_key(name)]
        if column_key(name) in details and not table.has(name)
        else list(map(_as_text, table.strings_or_lists(table.position(name, METADATA_OPTION))))
        for name in layout.metadata_columns
    }
    return Documents(
        [],
        [_joined(cells, layout.has_token_lists) for cells in parts],
        references=references,
        labels=labels,
        titles=tuple(as_title(next(filter(None, cells), "")) for cells in parts),
        metadata=metadata,
        columns=table.columns,
        places=[(table.sheet.name, table.sheet.unit, row.line) for row in table.rows],
    )


def _joined(cells: Sequence[str | list[str]], as_tokens: bool) -> str | list[str]:
    if as_tokens and all(isinstance(cell, list) or not cell for cell in cells):
        return [token for cell in cells for token in cell]
    return "\n\n".join(map(_as_text, cells))


def _as_text(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else " ".join(cell)


def _filled_ids(
    table: Table, column: str, ids: list[str], texts: list[Any]
) -> tuple[list[str], list[str]]:
    missing = [row for row, name in enumerate(ids) if not name]
    for row in missing:
        if not "".join(texts[row]).strip() or len(missing) == len(ids):
            raise ValueError(
                f"{table.sheet.at(table.rows[row])} has no id; fill in {quoted(column)}, remove "
                f"the row, or change {ID_OPTION}"
            )
        ids[row] = made_up_id(*table.rows[row].cells)
    if not missing:
        return ids, []
    return ids, [
        f"{counted(len(missing), 'id')} made up where {quoted(column)} is blank, the first on "
        f"{table.sheet.unit} {table.rows[missing[0]].line}: {examples(ids[row] for row in missing)}"
    ]


def _check_header_is_first(sheet: Sheet, wanted: list[str]) -> None:
    """Point out a header that sits below a title."""
    keys = set(map(column_key, wanted))
    sample = sheet.records[:_SAMPLE_ROWS]
    if not sample or keys <= set(map(column_key, sample[0].cells)):
        return
    named = [record for record in sample if keys <= set(map(column_key, record.cells))]
    # With other column names, a title shows as a lone cell above a table.
    filled = [record for record in sample if sum(map(bool, record.cells)) > 1]
    is_lone = (
        filled
        and filled[0] is not sample[0]
        and not keys & {column_key(c) for c in sample[0].cells}
    )
    if header := next(iter(named or (filled if is_lone else [])), None):
        skip = header.line - 1
        raise ValueError(
            f"{sheet.at(sample[0])} is {examples(filter(None, sample[0].cells))}, and the "
            f"header seems to be {sheet.unit} {header.line}; if so, pass skip_rows={skip} "
            f"(--skip-rows {skip})"
        )


def _check_not_numbers(table: Table) -> None:
    """Point out a document-by-word matrix given in place of texts."""
    import pandas as pd

    cells = [str(cell) or "0" for row in table.rows[:_SAMPLE_ROWS] for cell in row.cells[1:]]
    values = np.asarray(pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce"))
    if len(table.columns) < 4 or not np.isfinite(values).all():
        return
    if (values != np.floor(values)).any():
        raise ValueError(
            f"{table.sheet.name} is a table of fractions that look like weights, such as TF-IDF, "
            "and whole counts are needed; give the texts, or raw counts to Corpus in Python"
        )
    raise ValueError(
        f"{table.sheet.name} is a table of numbers with no text column; give the texts, or pass "
        "word counts to Corpus(counts) in Python"
    )


def export_documents(sheet: Sheet, layout: Layout) -> Documents | None:
    """None if the sheet is no table of papers. The columns that `layout` names come first."""
    export, sheet = _find_header(sheet, layout)
    if export is None:
        return None
    table = _filled_table(_realigned(sheet))
    layout = layout.for_header(table.columns)
    if export.id_column and not layout.id_column and table.has(export.id_column):
        layout = replace(layout, id_column=export.id_column)
    if not layout.text_columns and table.has(TEXT):
        layout = replace(layout, text_columns=(TEXT,))
    skipped = _drop_other_rows(table, export, layout)
    facts = _facts(table, export, layout)
    details = facts.details()
    documents = _named_columns(table, replace(layout, links_column=None), details)
    abstracts = ["" if UNKNOWN.fullmatch(text) else text for text in facts.column("abstract")]
    texts = documents.contents or _texts(details["title"], abstracts)
    if not layout.text_columns and not any(map(str.strip, texts)):
        raise ValueError(
            f"{sheet.name} has no titles or abstracts; export them too, or choose columns with "
            f"{TEXT_OPTION} from {examples(table.columns, len(table.columns))}"
        )
    references, cut = _references(facts, export, layout)
    keys = facts.column("keys", lambda cell: _key(export, cell))
    given, ids, id_columns = _ids(facts, layout, keys, details["doi"], documents.contents)
    links = facts.column("link", find_doi)
    details["doi"] = [doi or link for doi, link in zip(details["doi"], links, strict=True)]
    if export is PAPERS:
        # A key keeps rows from being taken for one work. One that links may name is known by its id
        # and title, since another table may have the same ids; one that is no paper, by its text.
        is_named = layout.id_column or layout.has_links or any(references or ())
        for row, (key, name, text) in enumerate(zip(keys, given, texts, strict=True)):
            title, year, authors, venue, doi = (details[fact][row] for fact in METADATA)
            if not key and name and is_named:
                keys[row] = made_up_id(name, title or text)
            elif not (key or doi or (authors and venue)):
                keys[row] = made_up_id(name, text, year, authors)
    works = Works(
        **{name: details[name] for name in METADATA},
        volume=[volume.removesuffix(".0") for volume in facts.column("volume")],
        page=facts.column("page", lambda cell: _first(_FIRST_PAGE, cell)),
        abbreviation=facts.column("abbreviation"),
        keys=keys,
    )
    taken = {
        "ids": id_columns,
        "text": list(layout.text_columns) or facts.used("title", "abstract"),
        "years": facts.used("year"),
        "references": facts.used("references") if len(ids) == 1 or any(references or ()) else [],
    }
    details = {name: column for name, column in details.items() if name in METADATA or any(column)}
    return documents._replace(
        ids=ids,
        contents=texts,
        references=None if references is None else list(references),
        titles=_titles(works.title, texts),
        metadata=details | dict(documents.metadata),
        works=works,
        notices=[_what_was_taken(export, taken), *sheet.notices, *skipped, *cut],
        advice=export.advice,
    )


def what_is_missing(parts: Sequence[Documents], merged: Documents, layout: Layout) -> list[str]:
    """Notices of the files of papers without references, and of papers without an abstract."""
    if not merged.works:
        return []
    bare = [part for part in parts if part.references is not None and not any(part.references)]
    files = defaultdict(list)
    for part in bare:
        if len(part.ids) > 1 or len(bare) == len(parts):  # a single paper may cite nothing
            files[part.advice].append(part.places[0][0])
    notices: list[str] = [
        Notice(
            f"{_files(names)} no references, so it gives no links"
            + (f"; {advice}" if advice else ""),
            f"{counted(len(names), 'file')} without references gave no links",
        )
        for advice, names in files.items()
    ]
    lacking = 0 if layout.text_columns else sum(text[-2:] == "\n\n" for text in merged.contents)
    if lacking == len(merged.ids):
        names = [part.places[0][0] for part in parts]
        lack = "no abstracts; topics from titles alone are rougher"
        notices.append(Notice(f"{_files(names)} {lack}", lack))
    elif lacking:
        lack = f"no abstract in {lacking:,} of {len(merged.ids):,} documents, only a title"
        notices.append(Notice.of(lack))
    return notices


def _files(names: list[str]) -> str:
    others = len(names) - 1
    return f"{names[0]}, like {others:,} more, has" if others else f"{names[0]} has"


def _find_header(sheet: Sheet, layout: Layout) -> tuple[Export | None, Sheet]:
    """Dimensions has a line above it, and so may any table that was edited."""
    if sheet.export:
        return sheet.export, sheet
    widest = 0
    for above, record in enumerate(sheet.records[: 1 if sheet.has_header else _TITLE_ROWS]):
        width = sum(map(bool, record.cells))
        is_first = width > 2 * widest and (width > 1 or len(record.cells) == 1)
        widest = max(widest, width)
        export = export_of(record.cells) or (is_first and _as_papers(record.cells, layout))
        if export:
            rows = (row for row in sheet.records[above:] if not _ABOUT.match(str(row.cells[0])))
            return export, sheet._replace(records=list(rows))
    return None, sheet


def _as_papers(header: list[Any], layout: Layout) -> Export | None:
    """A table whose ids and texts are both named, by its header or by options, is plain."""
    present, layout = set(map(column_key, header)), layout.for_header(header)
    has_text = bool(layout.text_columns) or TEXT in present
    is_plain = has_text and (layout.id_column or ID in present)
    return PAPERS if not is_plain and lists_papers(header, has_text=has_text) else None


def _drop_other_rows(table: Table, export: Export, layout: Layout) -> list[str]:
    """A row of totals or remarks has no id, title or year. Gives a notice."""
    facts = "keys", "name", "doi", "title", "abstract"
    names = [ID, *layout.text_columns, *(name for fact in facts for name in export.names(fact))]
    wanted = {name_key(name) for whole in names for name in (whole, whole.partition(".")[0])}
    positions = [at for at, name in enumerate(table.columns) if name_key(name) in wanted]
    bare = [row for row in table.rows if not any(row.cells[at] for at in positions)]
    years = Facts(Table(table.sheet, Record(0, table.columns), bare), export).years()
    others = {row.line for row, year in zip(bare, years, strict=True) if not year}
    if not others or len(others) == len(table.rows):
        return []
    table.rows = [row for row in table.rows if row.line not in others]
    where = f"{table.sheet.unit} {min(others)} of {table.sheet.name}"
    notice = f"{counted(len(others), 'row')} without an id, title or year skipped, from {where}"
    return [warn_dropped(notice)]


def _realigned(sheet: Sheet) -> Sheet:
    """Scopus gives a row a cell for each of its funding texts, whatever the header says."""
    header, *rows = sheet.records or [Record(0, [])]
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


def _texts(titles: list[str], abstracts: list[str]) -> list[str]:
    return [f"{title}\n\n{abstract}" for title, abstract in zip(titles, abstracts, strict=True)]


def _key(export: Export, cell: str) -> str:
    if not export.key:
        return cell.removesuffix(".0")
    return _first(re.compile(export.key, re.I), cell.upper() if export is OPENALEX else cell)


def _references(facts: Facts, export: Export, layout: Layout) -> tuple[list[str] | None, list[str]]:
    """Each row's, joined by "; ", and a notice of cells that were cut short."""
    if layout.has_links and not layout.links_column:
        return None, []
    table, names = facts.table, []
    if layout.links_column:
        name = table.columns[table.position(layout.links_column, LINKS_OPTION)]
        names = [name.replace(".", " ")]
    cells = facts.column("references", names=names)
    if export is PAPERS and not names and all(map(str.isdigit, cells)):
        return [""] * len(cells), []  # they are counts: some paper would cite none, or several
    cut = [row for row, cell in enumerate(cells) if len(cell) in _LONGEST_CELLS]
    notices = []
    if cut:
        length, where = len(cells[cut[0]]), table.sheet.at(table.rows[cut[0]])
        lost = f"{counted(len(cut), 'cell')} of references cut at {length:,} characters"
        remedy = "for the rest, export JSON or plain text"
        notices.append(warn_dropped(f"{lost}, the first on {where}; {remedy}"))
    for row in cut:  # half an id may be another paper's
        cells[row] = cells[row][: max(map(cells[row].rfind, ";|"))]
    return [_separated(export, cell) for cell in cells], notices


def _separated(export: Export, cell: str) -> str:
    if export is OPENALEX:
        return "; ".join(_OPENALEX_KEY.findall(cell.upper())) or cell
    if export is DIMENSIONS and "|" in cell:  # ten fields, of which one is the id
        return "; ".join(_DIMENSIONS_KEY.findall(cell))
    if export is PAPERS and ";" not in cell:
        return (_BETWEEN_IDS if _ID_LIST.fullmatch(cell) else _BETWEEN_TEXTS).sub("; ", cell)
    return cell


def _ids(
    facts: Facts, layout: Layout, keys: list[str], dois: list[str], texts: list[Any]
) -> tuple[list[str], list[str], list[str]]:
    """Those that the table gives; the same, or else the DOI or a made-up id; and the columns."""
    table = facts.table
    options = [(keys, facts.used("keys")), (facts.column("name"), facts.used("name"))]
    if name := layout.id_column:
        own = table.strings(table.position(name, ID_OPTION))
        marks = {mark for mark in MISSING.intersection(own) if own.count(mark) > 1}
        options.insert(0, (["" if one in marks else one for one in own], [name]))
    ids, used = [""] * len(keys), list[str]()
    for values, columns in [*options, (dois, facts.used("doi"))]:
        given = ids
        if any(compress(values, (not name for name in ids))):
            ids = [name or value for name, value in zip(ids, values, strict=True)]
            used += columns
    if all(ids):
        return given, ids, used
    # From the cells as they are written, so that an id outlasts any change in how they are read.
    written = Facts(table, facts.export, missing=frozenset())
    texts = texts or _texts(written.titles(), written.column("abstract"))
    rows = zip(ids, texts, written.years(), written.authors(), strict=True)
    return given, [name or made_up_id(*rest) for name, *rest in rows], [*used, ""]


def _what_was_taken(export: Export, taken: dict[str, list[str]]) -> str:
    ids = [quoted(name) if name else "made up" for name in taken.pop("ids")]
    parts = [f"ids from {' or else '.join(ids)}".replace("from made", "made")] + [
        f"{role} from {' and '.join(map(quoted, names))}" for role, names in taken.items() if names
    ]
    return f"{export.name}: {', '.join(parts)}"


def _first(pattern: re.Pattern[str], cell: str) -> str:
    return found[0] if (found := pattern.search(cell)) else ""
