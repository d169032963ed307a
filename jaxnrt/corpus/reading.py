"""From files to a corpus."""

import os
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.documents import LINKS_OPTION, Documents, read_documents
from jaxnrt.corpus.edge_lists import read_edge_list
from jaxnrt.corpus.files import FilePath
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.corpus.notices import quoted
from jaxnrt.corpus.references import reference_pairs
from jaxnrt.corpus.tables import column_key
from jaxnrt.corpus.tokenizer import Tokenizer

_LIKELY_LINK_COLUMNS = ("references", "links", "citations", "cites")


def read(
    documents: FilePath,
    links: FilePath | None = None,
    *,
    id_column: str | None = None,
    text_columns: str | Sequence[str] | None = None,
    links_column: str | None = None,
    labels_column: str | None = None,
    metadata_columns: str | Sequence[str] = (),
    encoding: str = "utf-8",
    skip_rows: int = 0,
    tokenizer: Tokenizer | None = None,
) -> Corpus:
    """Read a table of texts, and the links between them.

    Parameters
    ----------
    documents
        A CSV, TSV or JSON Lines file with a row for each document, compressed or not.
    links
        A file of (source, target) ids, with or without a header.
    id_column, text_columns
        The names of the columns; `id` and `text` by default. Several texts are joined.
    links_column
        A column of the ids that each document links to, separated by semicolons.
    labels_column
        A column of classes, for `Corpus.labels`. No model sees them.
    metadata_columns
        Columns to keep as text in `Corpus.metadata`. No model sees them.
    encoding
        The encoding of both files.
    skip_rows
        The number of lines above the header of `documents`.
    tokenizer
        The rules for counting words; `Tokenizer()` by default.

    Returns
    -------
    Corpus
        Its `notices` say what was dropped. Links to unknown ids also raise a warning.
    """
    if not isinstance(skip_rows, Integral) or skip_rows < 0:
        raise ValueError(
            f"skip_rows= (--skip-rows) must be a whole number, 0 or more, not {quoted(skip_rows)}"
        )
    links_path = None if links is None else _as_path(links, "links")
    table = read_documents(
        _as_path(documents, "documents"),
        "id" if id_column is None else id_column,
        _column_names(text_columns, "text_columns") or ["text"],
        links_column,
        encoding,
        skip_rows,
        labels_column,
        _column_names(metadata_columns, "metadata_columns"),
    )
    pairs, notices = read_link_pairs(table, links_path, encoding, IdIndex(table.ids))
    corpus = Corpus.from_texts(table.texts, pairs, ids=table.ids, tokenizer=tokenizer)
    corpus.labels, corpus.titles = table.labels, table.titles
    corpus.metadata = pd.DataFrame(table.metadata, corpus.metadata.index, dtype=str)
    corpus.notices += tuple(notices)
    return corpus


def read_link_pairs(
    table: Documents, links: Path | None, encoding: str, index: IdIndex
) -> tuple[list[tuple[str, str]], list[str]]:
    """Pairs of ids from the file and from the table's references, and notices."""
    pairs, notices = ([], []) if links is None else read_edge_list(links, encoding, index)
    if table.references is not None:
        pairs += reference_pairs(table.ids, table.references, index)
    elif links is None:
        notices = [
            f"no links read; to take them from the column {quoted(name)}, set {LINKS_OPTION}"
            for name in table.columns
            if column_key(name) in _LIKELY_LINK_COLUMNS
        ]
    return pairs, notices


def _column_names(names: str | Sequence[str] | None, argument: str) -> list[str]:
    if isinstance(names, str):
        return [names]
    return [] if names is None else as_ordered_list(names, argument)


def _as_path(value: Any, argument: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(
            f"{argument} must be the path of a file, not a {type(value).__name__}; "
            "for data in memory use Corpus.from_texts"
        )
    return Path(value).expanduser()
