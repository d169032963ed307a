"""Documents as they were read, and how to take them from a table."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.bibliography import VENUE, YEAR, Works
from jaxnrt.corpus.names import as_title
from jaxnrt.readers.facts import Facts
from jaxnrt.readers.layout import (
    ID,
    ID_OPTION,
    LABELS_OPTION,
    LINKS_OPTION,
    METADATA_OPTION,
    TEXT,
    TEXT_OPTION,
    Layout,
)
from jaxnrt.readers.tables import Sheet, Table, column_key
from jaxnrt.utils.wording import counted, examples, quoted

_SAMPLE_ROWS = 30
MADE_UP = "no-id-"


class Documents(NamedTuple):
    ids: list[str]
    contents: Any  # a list of texts, or counts
    vocabulary: list[str] | None = None
    references: list[str | list[str]] | None = None
    pairs: Sequence[tuple[str, str]] = ()  # links that the format itself holds
    labels: tuple[str, ...] | None = None
    titles: tuple[str, ...] | None = None
    metadata: Mapping[str, list[str]] | None = None
    columns: Sequence[str] = ()
    is_numbered: bool = False  # the ids are only positions
    notices: Sequence[str] = ()
    works: Works | None = None  # of an export
    places: Sequence[tuple[str, str, int]] = ()  # each document's file, and its "line" 7
    details: Mapping[str, list[str]] | None = None  # metadata in which repeated rows may differ
    advice: str = ""  # how to get the references of an export


def table_documents(sheet: Sheet, layout: Layout) -> Documents:
    """The columns that `layout` names."""
    records = sheet.records
    layout = layout.for_header(records[0].cells if records else ())
    id_column, text_columns = layout.id_column or ID, layout.text_columns or (TEXT,)
    if not sheet.has_header:
        _check_header_is_first(sheet, [id_column, *text_columns])
    table = filled_table(sheet)
    if not any(map(table.has, text_columns)):
        _check_not_numbers(table)
    ids = table.strings(table.position(id_column, ID_OPTION))
    facts = Facts(table, None)
    details = {name: column for name, column in facts.details().items() if any(column)}
    if set(map(column_key, facts.used(VENUE))) & set(map(column_key, text_columns)):
        details.pop(VENUE, None)  # a diary's "journal" is its text
    documents = named_columns(table, replace(layout, text_columns=text_columns), details)
    metadata = dict(documents.metadata or {})
    if YEAR not in map(column_key, metadata):
        with suppress(ValueError):  # absent or odd, it is no reason to refuse the table
            metadata[YEAR] = table.strings(table.position(YEAR, METADATA_OPTION))
    if YEAR in map(column_key, metadata):
        details.pop(YEAR, None)
    ids, notices = _filled_ids(table, id_column, ids, documents.contents)
    return documents._replace(
        ids=ids,
        metadata=metadata,
        details=details,
        is_numbered=all(name == str(row) for row, name in enumerate(ids)),
        notices=[*sheet.notices, *notices],
    )


def filled_table(sheet: Sheet) -> Table:
    records = sheet.records
    table = Table(sheet, records[0], records[1:]) if records else None
    if table is None or not table.rows:
        raise ValueError(f"{sheet.name} holds no documents; give it a row for each")
    return table


def named_columns(table: Table, layout: Layout, details: Mapping[str, list[str]]) -> Documents:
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


def made_up_id(*facts: object) -> str:
    """The same in any file and order, so that later files can be added."""
    text = "\n".join(map(str, facts)).encode(errors="replace")
    return f"{MADE_UP}{hashlib.sha256(text).hexdigest()[:12]}"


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
