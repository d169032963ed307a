"""From files or a DataFrame to a corpus."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxnrt.corpus.bibliography import KeptReferences
from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.foreign import is_frame
from jaxnrt.corpus.links import RowPairs
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.corpus.notices import as_notices
from jaxnrt.corpus.text.words import RULES
from jaxnrt.corpus.tokenizer import Tokenizer
from jaxnrt.readers.documents import Documents
from jaxnrt.readers.layout import Layout
from jaxnrt.readers.link_sources import doubt_numbering, find_links, read_references
from jaxnrt.readers.sources import read_documents
from jaxnrt.utils.files import FilePath
from jaxnrt.utils.wording import examples

if TYPE_CHECKING:
    import pandas as pd


def read(
    documents: "FilePath | Iterable[FilePath] | pd.DataFrame",
    links: Any = None,
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_columns: str | Sequence[str] | None = None,
    links_column: str | None = None,
    labels_column: str | None = None,
    metadata_columns: str | Sequence[str] = (),
    vocabulary: FilePath | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    tokenizer: Tokenizer | None = None,
) -> Corpus:
    """Read texts or word counts, and the links between their documents.

    Parameters
    ----------
    documents
        An export of a bibliographic database, a table with a row for each document (a file or a
        DataFrame), a mailbox, a folder or archive of text files, or a file of counts. Several
        exports or tables, in a list or a folder, make one corpus. Files may be compressed.
    links
        (source, target) ids: a table with or without a header, a GraphML, GML or Pajek file,
        a DataFrame, pairs or a networkx graph.
    format
        Of `documents`, if its name does not tell: "csv", "jsonl", "parquet", "xlsx", "xls",
        "folder", "lines" (one text a line), "bibtex", "ris", "wos", "pubmed", "pubmed-xml",
        "mbox", or for counts "mm", "uci", "ldac", "npz" or "linqs".
    id_column, text_columns
        The names of the columns; by default `id` and `text`, or the usual ones of a table of
        papers. Several texts are joined.
    links_column
        A column of the ids that each document links to, separated by semicolons.
    labels_column
        A column of classes, for `Corpus.labels`. No model sees them.
    metadata_columns
        Columns to keep as text in `Corpus.metadata`, besides any title, year, authors, venue,
        DOI and keywords. No model sees them.
    vocabulary
        For counts: a file with the word of each column, one a line.
    encoding
        The encoding of all the files.
    skip_rows
        The number of lines above the header of `documents`.
    tokenizer
        The rules for counting the words of texts; `Tokenizer()` by default.

    Returns
    -------
    Corpus
        Its `notices` say what was dropped. Links to unknown ids also raise a warning.
    """
    import pandas as pd

    layout = Layout(
        format,
        id_column,
        column_names(text_columns, "text_columns"),
        links_column,
        labels_column,
        column_names(metadata_columns, "metadata_columns"),
        None if vocabulary is None else _as_path(vocabulary, "vocabulary"),
        encoding,
        skip_rows,
        has_token_lists=isinstance(tokenizer, Tokenizer) and tokenizer.split == "lists",
        reads_markdown=not isinstance(tokenizer, Tokenizer) or tokenizer.rules > 1,
        has_links=links is not None,
    )
    if isinstance(links, str | os.PathLike):
        links = _as_path(links, "links")
    found = read_documents(documents if is_frame(documents) else as_paths(documents), layout)
    rows, references, notices = _link_rows(found, links, encoding)
    found = found._replace(references=None)  # they may be most of the memory
    if isinstance(found.contents, list):
        corpus = Corpus.from_texts(found.contents, rows, ids=found.ids, tokenizer=tokenizer)
    elif tokenizer in (None, *(Tokenizer(rules=rules) for rules in RULES)):
        corpus = Corpus(found.contents, rows, vocabulary=found.vocabulary, ids=found.ids)
    else:
        raise ValueError(
            "counts are used as they are, so tokenizer= (--stop-words, --min-df and the other "
            "options for words) does not apply; leave it out"
        )
    corpus.labels, corpus.titles = found.labels, found.titles
    corpus.metadata = pd.DataFrame(found.metadata or {}, corpus.metadata.index, dtype=str)
    corpus.notices = as_notices(*found.notices, *corpus.notices, *notices)
    corpus.details.works, corpus.details.references, corpus.details.columns = (
        found.works,
        references,
        layout.choices,
    )
    return corpus


def as_paths(documents: Any) -> list[Path]:
    """One path, or several."""
    is_several = isinstance(documents, Iterable) and not isinstance(documents, str | bytes)
    paths = [_as_path(one, "documents") for one in (documents if is_several else [documents])]
    if not paths:
        raise ValueError("documents is empty; give at least one file")
    are_files = (os.path.exists(path) or path.suffix[1:].isalnum() for path in paths)
    if is_several and not any(are_files) and any(" " in path.name for path in paths):
        raise ValueError(
            f"documents must be the paths of files, not {examples(paths, 3)}; for texts in memory "
            "use Corpus.from_texts"
        )
    return paths


def _link_rows(
    found: Documents, links: Any, encoding: str
) -> tuple[RowPairs, KeptReferences | None, list[str]]:
    index = IdIndex(found.ids)
    references, notices = read_references(found, links, encoding, index)
    rows, named, kept, unknown = find_links(references, found.works, index)
    doubts = doubt_numbering(named, found.ids) if found.is_numbered else []
    return RowPairs(rows), kept, [*unknown, *notices, *doubts]


def column_names(names: str | Sequence[str] | None, argument: str) -> tuple[str, ...]:
    if isinstance(names, str):
        return (names,)
    return () if names is None else tuple(as_ordered_list(names, argument))


def _as_path(value: Any, argument: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(
            f"{argument} must be the path of a file, not a {type(value).__name__}; "
            "for data in memory use Corpus or Corpus.from_texts"
        )
    return Path(value).expanduser()
