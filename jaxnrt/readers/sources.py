"""Send each kind of source to its reader."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress, count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from jaxnrt.corpus.counts import OpenCounts
from jaxnrt.corpus.foreign import is_frame
from jaxnrt.corpus.matching import id_key
from jaxnrt.corpus.names import as_title, first_repeat
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers import count_files
from jaxnrt.readers.bibliographies import export_documents, what_is_missing
from jaxnrt.readers.bibtex import bibtex_sheet
from jaxnrt.readers.contents import HEAD_BYTES, format_by_content, tables_in, unread_export
from jaxnrt.readers.documents import Documents, table_documents
from jaxnrt.readers.exports import export_of, lists_papers
from jaxnrt.readers.files import check_exists, read_start, read_text, split_lines
from jaxnrt.readers.formats import COUNT_FORMATS, FORMAT_OPTION, TAGGED_FORMATS, format_of
from jaxnrt.readers.frames import frame_sheet, workbook_sheet
from jaxnrt.readers.graph_files import read_graph_npz
from jaxnrt.readers.layout import ID, TEXT, Layout
from jaxnrt.readers.linqs import read_linqs
from jaxnrt.readers.mail import mbox_sheet
from jaxnrt.readers.merging import merge
from jaxnrt.readers.parquet import parquet_frame
from jaxnrt.readers.records import text_sheet
from jaxnrt.readers.tables import Sheet, column_key
from jaxnrt.readers.tagged import pubmed_xml_sheet, tagged_sheet
from jaxnrt.readers.text_files import folder_sheet, lines_sheet, skipped_files
from jaxnrt.utils.wording import counted, examples, quoted

if TYPE_CHECKING:
    import pandas as pd

# Each reader, and the number that its format gives the first document.
MATRIX_READERS: dict[str, tuple[Callable[[Path, str], Any], int]] = {
    "mm": (count_files.read_matrix_market, 1),
    "uci": (count_files.read_uci, 1),
    "ldac": (count_files.read_ldac, 0),
    "npz": (count_files.read_npz, 0),
}


def read_documents(sources: "Sequence[Path] | pd.DataFrame", layout: Layout) -> Documents:
    """Of all the sources, with those that come twice counted once."""
    if is_frame(sources):
        layout.refuse(["format", "skip_rows", "vocabulary"], "a DataFrame")
        names = set(map(column_key, [*sources.columns, *sources.index.names]))
        has_text = TEXT in names or layout.for_header(names).text_columns
        is_papers = export_of(names) or (not has_text and lists_papers(names))
        if layout.id_column in (None, ID) and ID not in names and not is_papers:
            sources = sources.assign(id=sources.index)
        sheet = frame_sheet(sources, "the DataFrame", layout.columns)
        return _merged([_from_sheet(sheet, layout)], layout, [])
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
    return _merged(parts, layout, notices)


def _merged(parts: list[Documents], layout: Layout, notices: list[str]) -> Documents:
    """A plain table's details are added last, so that they make no repeated id an error."""
    documents = merge(parts, layout.has_links)
    details: dict[str, dict[str, str]] = defaultdict(dict)
    for part in reversed(parts):
        keys = list(map(id_key, part.ids)) if part.details else []
        for name, column in (part.details or {}).items():
            filled = compress(zip(keys, column, strict=True), column)
            details[name].update(reversed(list(filled)))
    keys = list(map(id_key, documents.ids)) if details else []
    metadata = dict(documents.metadata or {})
    for name, values in details.items():
        own = zip(metadata.get(name) or [""] * len(keys), keys, strict=True)
        metadata[name] = [value or values.get(key, "") for value, key in own]
    notices = [*documents.notices, *what_is_missing(parts, documents, layout), *notices]
    return documents._replace(metadata=metadata or documents.metadata, notices=notices)


def _papers_in(path: Path, kind: str | None, layout: Layout) -> Documents | None:
    """A table that lies beside exports joins them if it is one of papers."""
    if kind is None or layout.format:
        return None
    with suppress(ValueError):
        return export_documents(read_sheet(path, kind, layout.encoding), layout)
    return None


def read_sheet(
    path: Path, kind: str | None, encoding: str, skip_rows: int = 0, wanted: Sequence[str] = ()
) -> Sheet:
    if kind == "parquet":
        return frame_sheet(parquet_frame(path), str(path), wanted)
    if kind in ("xlsx", "xls"):
        return workbook_sheet(path, kind, skip_rows)
    if kind == "mbox":
        return mbox_sheet(path, encoding)
    if kind == "pubmed-xml":
        return pubmed_xml_sheet(path)
    if kind == "lines":
        return lines_sheet(path, encoding, skip_rows)
    if kind == "bibtex":
        return bibtex_sheet(path, encoding)
    if kind in TAGGED_FORMATS:
        return tagged_sheet(path, encoding, kind)
    return text_sheet(path, encoding, skip_rows, is_json=kind == "jsonl")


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
    may_hold_tables = source.is_dir() and layout.format in (
        *TAGGED_FORMATS,
        "csv",
        "jsonl",
        "xlsx",
        "xls",
    )
    if may_hold_tables or (kind == "folder" and not layout.format):
        tables, others = tables_in(source)
        if tables:
            files = [(source / name, layout.format or tables[name]) for name in tables]
            return list(files), others
    return [(source, kind)], {}


def _read_file(path: Path, kind: str | None, layout: Layout) -> Documents:
    try:
        if kind in COUNT_FORMATS:
            return _read_counts(path, kind, layout)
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
        documents = table_documents(sheet, layout)
        titles = tuple(as_title(unquote(name)) for name in documents.ids)
        return documents._replace(titles=titles, pairs=pairs)
    sheet = read_sheet(path, kind, layout.encoding, layout.skip_rows, layout.columns)
    documents = _from_sheet(sheet, layout)
    return documents._replace(is_numbered=True) if kind == "lines" else documents


def _from_sheet(sheet: Sheet, layout: Layout) -> Documents:
    return export_documents(sheet, layout) or table_documents(sheet, layout)


def _read_counts(path: Path, kind: str, layout: Layout) -> Documents:
    columns = ["id_column", "text_columns", "links_column", "labels_column", "metadata_columns"]
    layout.refuse([*columns, "skip_rows"], f"the counts in {path}")
    if kind == "linqs":
        documents = read_linqs(path, layout.encoding, with_cites=not layout.has_links)
    elif kind == "npz" and (graph := read_graph_npz(path)):
        documents = graph
    else:
        reader, first = MATRIX_READERS[kind]
        counts = reader(path, layout.encoding)
        ids = list(map(str, range(first, first + counts.shape[0])))
        documents = Documents(ids, counts, is_numbered=True)
    if layout.vocabulary is None:
        return documents
    words = _read_vocabulary(layout.vocabulary, layout.encoding, documents.contents)
    notices = list(documents.notices)
    if unused := words[documents.contents.shape[1] :]:
        notices.append(
            warn_dropped(
                f"the last {counted(len(unused), 'word')} of {layout.vocabulary} never used: "
                f"{examples(unused)}; if line 1, {quoted(words[0])}, is a header, remove it, or "
                "every word is misnamed"
            )
        )
    return documents._replace(vocabulary=words, notices=notices)


def _read_vocabulary(path: Path, encoding: str, counts: Any) -> list[str]:
    words = split_lines(read_text(path, encoding))
    if not words or "" in words:
        line = [*words, ""].index("") + 1
        raise ValueError(f"{path}, line {line} is blank; a vocabulary has one word on each line")
    if repeat := first_repeat(words):
        raise ValueError(
            f"{path}: duplicate word {quoted(words[repeat[0]])} on lines {repeat[0] + 1} and "
            f"{repeat[1] + 1}; rename one"
        )
    num_rows, num_columns = counts.shape
    if len(words) == num_columns or (isinstance(counts, OpenCounts) and len(words) > num_columns):
        return words
    raise ValueError(
        f"{path} has {counted(len(words), 'word')}, from {quoted(words[0])} to "
        f"{quoted(words[-1])}, but the counts have {counted(num_columns, 'column')}; "
        + (
            "they seem to have a row for each word, so transpose them"
            if len(words) == num_rows
            else "give one line for each column, in order and with no header"
        )
    )
