"""`read`: send each file or DataFrame to its reader, and make one corpus of them."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from jaxnrt.corpus.bibliography import KEYWORDS
from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.links import RowPairs, canonical_links
from jaxnrt.corpus.names import as_title, column_key, is_frame
from jaxnrt.corpus.notices import as_notices
from jaxnrt.corpus.text.words import RULES
from jaxnrt.corpus.tokenizer import Tokenizer
from jaxnrt.readers.count_files import read_counts
from jaxnrt.readers.documents import ID, TEXT, Documents, Layout, merge
from jaxnrt.readers.exports import export_of, lists_papers
from jaxnrt.readers.files import check_exists, read_start
from jaxnrt.readers.formats import (
    COUNT_FORMATS,
    FORMAT_OPTION,
    HEAD_BYTES,
    TABLE_FORMATS,
    TAGGED_FORMATS,
    format_by_content,
    format_of,
    read_sheet,
    tables_in,
    unread_export,
)
from jaxnrt.readers.link_sources import search_links
from jaxnrt.readers.table_documents import (
    export_documents,
    plain_documents,
    sheet_documents,
    what_is_missing,
)
from jaxnrt.readers.text_files import folder_sheet, skipped_files
from jaxnrt.readers.typed_tables import frame_sheet
from jaxnrt.utils.files import FilePath
from jaxnrt.utils.processes import Workers
from jaxnrt.utils.wording import examples

if TYPE_CHECKING:
    import pandas as pd

# The collector's thresholds while reading: for new objects, and for all older ones.
_YOUNG_OBJECTS, _NEVER = 20_000, 2**30


def read(
    documents: "FilePath | Iterable[FilePath] | pd.DataFrame",
    links: Any = None,
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_columns: str | Sequence[str] | None = None,
    links_column: str | None = None,
    labels_column: str | None = None,
    author_column: str | None = None,
    venue_column: str | None = None,
    metadata_columns: str | Sequence[str] = (),
    vocabulary: FilePath | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    tokenizer: Tokenizer | None = None,
) -> Corpus:
    """Read texts or word counts, and the links between their documents.

    Parameters
    ----------
    documents : path, list of paths or DataFrame
        An export of a bibliographic database, a table with a row for each document (a file or a
        DataFrame), a mailbox, a folder or archive of text files, or a file of counts. Several
        exports or tables, in a list or a folder, make one corpus. Files may be compressed.
    links : path, DataFrame, pairs or networkx graph, optional
        (source, target) ids. A file is a table with or without a header, GraphML, GML or Pajek.
    format : str, optional
        Of `documents`, if its name does not tell: "csv", "jsonl", "parquet", "xlsx", "xls",
        "folder", "lines" (one text a line), "bibtex", "ris", "wos", "pubmed", "pubmed-xml",
        "mbox", or for counts "mm", "uci", "ldac", "npz" or "linqs".
    id_column : str, optional
        The column of ids; by default `id`, or the database's ids in a table of papers.
    text_columns : str or list of str, optional
        The columns of text, which are joined; by default `text`, or a paper's title and abstract.
    links_column : str, optional
        A column of the ids that each document links to, separated by semicolons.
    labels_column : str, optional
        A column of classes, for `Corpus.labels`. No model sees them.
    author_column, venue_column : str, optional
        The columns of authors, separated by semicolons, and of journals or conferences, if they
        have no usual name.
    metadata_columns : str or list of str
        Columns to keep as text in `Corpus.metadata`, besides any title, year, authors, venue,
        DOI, keywords and citation count. No model sees them.
    vocabulary : path, optional
        For counts: a file with the word of each column, one a line.
    encoding : str
        The encoding of all the files.
    skip_rows : int
        The number of lines above the header of `documents`.
    tokenizer : Tokenizer, optional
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
        text_columns,
        links_column,
        labels_column,
        metadata_columns,
        None if vocabulary is None else _as_path(vocabulary, "vocabulary"),
        encoding,
        skip_rows,
        author_column,
        venue_column,
        tokenizer=tokenizer,
        has_links=links is not None,
    )
    if isinstance(links, str | os.PathLike):
        links = _as_path(links, "links")
    with _collecting_young_garbage(), Workers() as workers:
        found = read_documents(documents, layout)
        search, doubts = search_links(found, links, encoding, workers)
        found = found._replace(references=None)  # they may be most of the memory
        corpus = _without_links(found, tokenizer)
        cited = search.result()
    rows = RowPairs(cited.rows)
    corpus.links, corpus.directed_links, merged = canonical_links(rows, len(corpus))
    corpus.labels, corpus.titles = found.labels, found.titles
    corpus.metadata = pd.DataFrame(found.metadata, corpus.metadata.index, dtype=str)
    corpus.notices = as_notices(*found.notices, *corpus.notices, *merged, *cited.notices, *doubts)
    corpus.details.works, corpus.details.references = found.works, cited.kept
    corpus.details.outside, corpus.details.columns = cited.outside, layout.choices
    return corpus


def _without_links(found: Documents, tokenizer: Tokenizer | None) -> Corpus:
    if isinstance(found.contents, list):
        keywords = found.metadata.get(KEYWORDS)
        return Corpus.from_texts(
            found.contents, ids=found.ids, tokenizer=tokenizer, keywords=keywords
        )
    if tokenizer in (None, *(Tokenizer(rules=rules) for rules in RULES)):
        return Corpus(found.contents, vocabulary=found.vocabulary, ids=found.ids)
    raise ValueError(
        "counts are used as they are, so tokenizer= (--stop-words, --min-df and the other "
        "options for words) does not apply; leave it out"
    )


@contextmanager
def _collecting_young_garbage() -> Iterator[None]:
    """Reading keeps millions of objects, which the collector should walk only once.

    It cannot be off, since parsing LaTeX or mail leaves cycles for each record.
    """
    if (usual := gc.get_threshold())[1] == _NEVER:  # another thread reads, and will set it back
        yield
        return
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _as_paths(documents: Any) -> list[Path]:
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


def _as_path(value: Any, argument: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(
            f"{argument} must be the path of a file, not a {type(value).__name__}; "
            "for data in memory use Corpus or Corpus.from_texts"
        )
    return Path(value).expanduser()


def read_documents(sources: Any, layout: Layout) -> Documents:
    """Of a DataFrame, a path or several paths, with those that come twice counted once."""
    if is_frame(sources):
        parts, skipped = [_read_frame(sources, layout)], list[str]()
    else:
        parts, skipped = _read_files(_as_paths(sources), layout)
    documents = merge(parts, layout.has_links)
    missing = what_is_missing(parts, documents, layout)
    return documents._replace(notices=[*documents.notices, *missing, *skipped])


def _read_frame(frame: "pd.DataFrame", layout: Layout) -> Documents:
    layout.refuse(["format", "skip_rows", "vocabulary"], "a DataFrame")
    names = set(map(column_key, [*frame.columns, *frame.index.names]))
    has_text = TEXT in names or layout.for_header(names).text_columns
    is_papers = export_of(names) or (not has_text and lists_papers(names))
    if layout.id_column in (None, ID) and ID not in names and not is_papers:
        frame = frame.assign(id=frame.index)
    return sheet_documents(frame_sheet(frame, "the DataFrame", layout.columns), layout)


def _read_files(sources: list[Path], layout: Layout) -> tuple[list[Documents], list[str]]:
    """The documents of each file, and notices of the files that were skipped."""
    found = [_files_of(source, layout) for source in sources]
    files = [file for tables, _ in found for file in tables]
    parts, notices = [_read_file(*file, layout) for file in files], list[str]()
    for source, (_, others) in zip(sources, found, strict=True):
        papers = {name: _papers_in(source / name, kind, layout) for name, kind in others.items()}
        parts += filter(None, papers.values())
        notices += skipped_files([name for name in papers if not papers[name]])
    if all(kind == "lines" for _, kind in files):
        numbers = map(str, count())
        parts = [part._replace(ids=[next(numbers) for _ in part.ids]) for part in parts]
    return parts, notices


def _papers_in(path: Path, kind: str | None, layout: Layout) -> Documents | None:
    """A table that lies beside exports joins them if it is one of papers."""
    if kind is None or layout.format:
        return None
    with suppress(ValueError):
        return export_documents(read_sheet(path, kind, layout.encoding), layout)
    return None


def _files_of(
    source: Path, layout: Layout
) -> tuple[list[tuple[Path, str | None]], dict[str, str | None]]:
    """A file and its format, or those of a folder's tables; and the folder's other files."""
    check_exists(source)
    kind = layout.format or format_of(source)
    if not layout.format and kind in (None, *TAGGED_FORMATS):
        fitted = (layout.fitted or {}).get("format")
        # A pipe can be read only once.
        start = b"" if source.is_fifo() else read_start(source, HEAD_BYTES)
        kind = format_by_content(start) or kind or fitted
        if kind is None and (remedy := unread_export(start)):
            raise ValueError(f"{source} is {remedy}")
    # A folder of Parquet files is one table.
    is_table = layout.format in (*TABLE_FORMATS, *TAGGED_FORMATS) and layout.format != "parquet"
    if (is_table and source.is_dir()) or (kind == "folder" and not layout.format):
        tables, others = tables_in(source)
        if tables:
            return [(source / name, layout.format or tables[name]) for name in tables], others
    return [(source, kind)], {}


def _read_file(path: Path, kind: str | None, layout: Layout) -> Documents:
    try:
        if kind in COUNT_FORMATS:
            return read_counts(path, kind, layout)
        return _read_texts(path, kind, layout)
    except MemoryError:
        raise MemoryError(
            f"{path} does not fit in memory once unpacked; use a part of it, or more memory"
        ) from None
    except ValueError as error:
        if kind:
            raise
        raise ValueError(
            f"{error}; if it is not a table, give {FORMAT_OPTION}, such as lines for one text a "
            "line, or ldac"
        ) from None


def _read_texts(path: Path, kind: str | None, layout: Layout) -> Documents:
    layout.refuse(["vocabulary"], "texts")
    if kind in ("parquet", "folder", *TAGGED_FORMATS):
        layout.refuse(["skip_rows"], f"the format {kind}")
    if kind == "folder":
        sheet, pairs = folder_sheet(path, layout.encoding, layout.reads_markdown)
        documents = plain_documents(sheet, layout)
        titles = tuple(as_title(unquote(name)) for name in documents.ids)
        return documents._replace(titles=titles, pairs=pairs)
    sheet = read_sheet(path, kind, layout.encoding, layout.skip_rows, layout.columns)
    documents = sheet_documents(sheet, layout)
    return documents._replace(is_numbered=True) if kind == "lines" else documents
