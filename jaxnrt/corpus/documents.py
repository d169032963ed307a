"""Read ids, texts and references from a table of documents."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxnrt.corpus.matching import id_key
from jaxnrt.corpus.names import as_title, first_repeat
from jaxnrt.corpus.notices import examples, quoted
from jaxnrt.corpus.records import Record, read_records
from jaxnrt.corpus.tables import Table, column_key

ID_OPTION = "id_column= (--id-column)"
TEXT_OPTION = "text_columns= (--text-column)"
LINKS_OPTION = "links_column= (--links-column)"
LABELS_OPTION = "labels_column= (--labels-column)"
METADATA_OPTION = "metadata_columns= (or the option that names it)"
_SAMPLE_ROWS = 30


class Documents(NamedTuple):
    ids: list[str]
    texts: list[str]
    references: list[str | list[str]] | None
    labels: tuple[str, ...] | None
    columns: list[str]
    titles: tuple[str, ...]
    metadata: dict[str, list[str]]


def read_documents(
    path: Path,
    id_column: str,
    text_columns: Sequence[str],
    links_column: str | None,
    encoding: str,
    skip_rows: int,
    labels_column: str | None = None,
    metadata_columns: Sequence[str] = (),
) -> Documents:
    """The named columns of a CSV, TSV or JSON Lines file."""
    records = read_records(path, encoding, skip_rows)
    _check_header_is_first(path, records, [id_column, *text_columns])
    table = Table(path, records[0], records[1:]) if records else None
    if table is None or not table.rows:
        raise ValueError(f"{path} holds no documents; it needs a header and a row for each")
    if not any(map(table.has, text_columns)):
        _check_not_numbers(table)
    ids = _ids(table, table.position(id_column, ID_OPTION))
    positions = dict.fromkeys(table.position(name, TEXT_OPTION) for name in text_columns)
    parts = list(zip(*map(table.strings_or_lists, positions), strict=True))
    texts = ["\n".join(map(_as_text, cells)) for cells in parts]
    references = labels = None
    if links_column is not None:
        references = table.strings_or_lists(table.position(links_column, LINKS_OPTION))
    if labels_column is not None:
        labels = tuple(table.strings(table.position(labels_column, LABELS_OPTION)))
    titles = tuple(as_title(_as_text(next(filter(None, cells), ""))) for cells in parts)
    metadata = {
        name: list(map(_as_text, table.strings_or_lists(table.position(name, METADATA_OPTION))))
        for name in metadata_columns
    }
    return Documents(ids, texts, references, labels, table.columns, titles, metadata)


def _as_text(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else " ".join(cell)


def _ids(table: Table, position: int) -> list[str]:
    ids = table.strings(position)
    if "" in ids:
        raise ValueError(
            f"{table.path}, line {table.rows[ids.index('')].line} has no id; fill in "
            f"{quoted(table.columns[position])}, remove the row, or change {ID_OPTION}"
        )
    if repeat := first_repeat([id_key(name) for name in ids]):
        first, second = (table.rows[row].line for row in repeat)
        raise ValueError(
            f"{table.path}: duplicate id {quoted(ids[repeat[0]])} on lines {first} and {second}; "
            f"rename or remove one, or change {ID_OPTION}"
        )
    return ids


def _check_header_is_first(path: Path, records: list[Record], wanted: list[str]) -> None:
    """Point out a header that sits below a title."""
    keys = set(map(column_key, wanted))
    sample = records[:_SAMPLE_ROWS]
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
            f"{path}, line {sample[0].line} is {examples(filter(None, sample[0].cells))}, and the "
            f"header seems to be line {header.line}; if so, pass skip_rows={skip} "
            f"(--skip-rows {skip})"
        )


def _check_not_numbers(table: Table) -> None:
    """Point out a document-by-word matrix given in place of texts."""
    cells = [str(cell) or "0" for row in table.rows[:_SAMPLE_ROWS] for cell in row.cells[1:]]
    values = np.asarray(pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce"))
    if len(table.columns) < 4 or not np.isfinite(values).all():
        return
    if (values != np.floor(values)).any():
        raise ValueError(
            f"{table.path} is a table of fractions that look like weights, such as TF-IDF, and "
            "whole counts are needed; give the texts, or raw counts to Corpus(counts) in Python"
        )
    raise ValueError(
        f"{table.path} is a table of numbers with no text column; give the texts, or pass "
        "word counts to Corpus(counts) in Python"
    )
