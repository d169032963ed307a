"""Files of word counts: Matrix Market, UCI bag-of-words, LDA-C, SciPy's npz and LINQS."""

import io
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus.counts import OpenCounts, check_shape
from jaxnrt.corpus.links import adjacency_pairs
from jaxnrt.corpus.names import as_name, first_repeat
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.documents import Documents, Layout
from jaxnrt.readers.files import (
    check_bytes,
    list_files,
    parsing,
    read_bytes,
    read_text,
    split_lines,
    unpacked_name,
)
from jaxnrt.readers.formats import is_container
from jaxnrt.utils.archive import check_shapes
from jaxnrt.utils.wording import counted, examples, quoted

_UCI_HEADER = re.compile(r"\s*(\d{1,30})\s*[\r\n]\s*(\d{1,30})\s*[\r\n]\s*(\d{1,30})[ \t]*[\r\n]")
_LDAC_LINE = re.compile(r"\d+(?:\s++\d{1,18}:[^\s:]++)*+")
_MM_HEADER = re.compile(r"(?:[ \t]*(?:%.*)?\n)*.*\n")
_SAVED_MATRIX = "a matrix from scipy.sparse.save_npz"
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"


def read_counts(path: Path, kind: str, layout: Layout) -> Documents:
    columns = ["id_column", "text_columns", "links_column", "labels_column", "metadata_columns"]
    layout.refuse([*columns, "author_column", "venue_column", "skip_rows"], f"the counts in {path}")
    if kind == "linqs":
        documents = _read_linqs(path, layout.encoding, with_cites=not layout.has_links)
    elif kind == "npz" and (graph := _read_graph_npz(path)):
        documents = graph
    else:
        reader, first = _MATRIX_READERS[kind]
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


def _read_matrix_market(path: Path, encoding: str) -> sparse.coo_array:
    from scipy.io import mminfo, mmread

    banner, _, body = io.StringIO(read_text(path, encoding), newline=None).read().partition("\n")
    # SciPy reads 0.5 as 0 in a file that says it holds integers.
    text = re.sub(r"(?i)(unsigned-)?integer", "real", banner) + f"\n{body.rstrip()}\n"
    data = text.encode()
    with parsing(path, "Matrix Market"):
        num_documents, num_words, num_entries, storage, field, _ = mminfo(io.BytesIO(data))
    check_shape(path, num_documents, num_words, num_entries)
    if num_entries > len(data):
        raise _wrong_length(path, num_entries, f"has only {len(data):,} bytes")
    places = [r"\d++"] * 2 if storage == "coordinate" else []
    _check_entries(path, text, places if field == "pattern" else [*places, _NUMBER])
    with parsing(path, "Matrix Market"):
        return sparse.coo_array(mmread(io.BytesIO(data), spmatrix=False))


def _check_entries(path: Path, text: str, fields: list[str]) -> None:
    """SciPy stops reading a line at the first thing it does not expect, so 3,5 would be 3."""
    entry = r"[ \t]++".join(fields)
    header = _MM_HEADER.match(text)
    stray = re.compile(rf"^(?![ \t]*+(?:{entry}[ \t]*+)?$).*", re.MULTILINE | re.ASCII)
    if wrong := stray.search(text, header.end() if header else 0):
        line = text.count("\n", 0, wrong.start()) + 1
        raise ValueError(
            f"{path}, line {line} is {quoted(wrong[0])}; by the header, each entry is "
            f"{counted(len(fields), 'plain number')}, so mend or remove the line"
        )


def _read_uci(path: Path, encoding: str) -> sparse.coo_array:
    text = read_text(path, encoding)
    if not (header := _UCI_HEADER.match(text)):
        raise ValueError(
            f"{path} does not begin as UCI files do, with the numbers of documents, words and "
            "entries on three lines; mend it, or give another format= (--format)"
        )
    num_documents, num_words, num_entries = map(int, header.groups())
    check_shape(path, num_documents, num_words, num_entries)
    if not (body := text[header.end() :].strip()):
        raise _wrong_length(path, num_entries, "has none")
    with parsing(path, "UCI"):
        entries = np.loadtxt(io.StringIO(body, newline=None), "i8,i8,f8", ndmin=1)
    documents, words, values = (entries[field] for field in ("f0", "f1", "f2"))
    if len(values) != num_entries:
        raise _wrong_length(path, num_entries, f"has {len(values):,}")
    for numbers, most, noun in ((documents, num_documents, "document"), (words, num_words, "word")):
        if (outside := (numbers < 1) | (numbers > most)).any():
            raise ValueError(
                f"{path} names {noun} {numbers[outside][0]}, but by its header they run from 1 to "
                f"{most:,}; mend the header or the numbers"
            )
    return sparse.coo_array((values, (documents - 1, words - 1)), (num_documents, num_words))


def _read_ldac(path: Path, encoding: str) -> OpenCounts:
    rows = []
    for number, line in enumerate(split_lines(read_text(path, encoding)) or [""], 1):
        if not _LDAC_LINE.fullmatch(line) or line.split(maxsplit=1)[0] != str(line.count(":")):
            raise ValueError(
                f"{path}, line {number} is {quoted(line)}, but in LDA-C each line is a number N "
                "and then N pairs word:count; mend it, or give another format= (--format)"
            )
        with parsing(f"{path}, line {number}", "LDA-C"):
            rows.append(np.array(line.replace(":", " ").split()[1:], np.float64))
    return OpenCounts.from_pairs(path, np.concatenate(rows), [len(row) // 2 for row in rows])


def _open_npz(path: Path) -> io.BytesIO:
    data = io.BytesIO(read_bytes(path))
    with parsing(path, _SAVED_MATRIX):
        archive = zipfile.ZipFile(data)
        check_shapes(archive)
    check_bytes(path, sum(member.file_size for member in archive.infolist()))
    data.seek(0)
    return data


def _read_npz(path: Path, encoding: str) -> sparse.coo_array:
    data = _open_npz(path)
    with parsing(path, _SAVED_MATRIX):
        matrix = sparse.load_npz(data)
        num_documents, num_words = matrix.shape
        if hasattr(matrix, "check_format"):  # SciPy trusts the indices of compressed formats
            matrix.check_format()
    check_shape(path, num_documents, num_words, matrix.nnz)
    return sparse.coo_array(matrix)


def _wrong_length(path: Path, declared: int, found: str) -> ValueError:
    return ValueError(
        f"{path} claims {declared:,} entries but {found}; copy it again if it was cut short, or "
        "mend its header"
    )


def _read_graph_npz(path: Path) -> Documents | None:
    """Links in the arrays adj_*, and counts in attr_*. None for a file without them."""
    data = _open_npz(path)
    with parsing(path, "a graph with the arrays adj_* and attr_*"), np.load(data) as archive:
        stored = {name.replace("_matrix.", "_"): name for name in archive}
        if "adj_indptr" not in stored:
            return None

        def matrix(prefix: str) -> sparse.csr_array:
            parts = (archive[stored[f"{prefix}_{part}"]] for part in ("data", "indices", "indptr"))
            table = sparse.csr_array(tuple(parts), tuple(archive[stored[f"{prefix}_shape"]]))
            table.check_format()
            return table

        def names(array: str, size: int) -> list[str] | None:
            try:
                values = archive[array] if array in stored else ()
            except ValueError:  # it is a pickle
                return None
            return list(map(as_name, values)) if np.shape(values) == (size,) else None

        links = matrix("adj")
        counts = archive["attr_matrix"] if "attr_matrix" in stored else matrix("attr")
        size, num_words = counts.shape
        if links.shape != (size, size):
            raise ValueError(f"adj has the shape {links.shape} for {size:,} documents")
        counts = sparse.csr_array(counts)
        check_shape(path, size, num_words, counts.nnz)
        given, labels = names("node_names", size), names("labels", size)
        vocabulary = names("attr_names", num_words)
    ids = given or list(map(str, range(size)))
    pairs = [(ids[source], ids[target]) for source, target in adjacency_pairs(links).tolist()]
    return Documents(ids, counts, vocabulary, pairs=pairs, labels=tuple(labels) if labels else None)


# Each reader, and the number that its format gives the first document.
_MATRIX_READERS: dict[str, tuple[Callable[[Path, str], Any], int]] = {
    "mm": (_read_matrix_market, 1),
    "uci": (_read_uci, 1),
    "ldac": (_read_ldac, 0),
    "npz": (_read_npz, 0),
}


def _read_linqs(path: Path, encoding: str, *, with_cites: bool) -> Documents:
    """A .content file with the .cites file beside it, or a folder or archive of the two."""
    folder, name = path.parent, path.name
    if is_container(path):
        names = [one for one in list_files(path) if unpacked_name(Path(one)).suffix == ".content"]
        if len(names) != 1:
            found = f"{len(names)} .content files ({examples(names)})"
            raise ValueError(f"{path} holds {found}; give the path of one")
        folder, name = path, names[0]
    content = read_text(folder / name, encoding)
    cites = _cites_beside(folder, name, encoding) if with_cites else None
    with parsing(path, "LINQS"):
        ids, counts, labels = _parse_content(content)
    if repeat := first_repeat(ids):
        raise ValueError(f"{path}: duplicate id {quoted(ids[repeat[0]])}; rename or remove one")
    notices = []
    if all(map(str.isdigit, labels)):
        notices.append(warn_dropped(f"the last column of {path} taken as classes, not as counts"))
    if with_cites and cites is None:
        notices.append(f"no links read: there is no .cites file beside {quoted(name)}")
    pairs = [] if cites is None else parse_cites(cites, f"the .cites file of {path}")
    return Documents(ids, counts, labels=tuple(labels), pairs=pairs, notices=notices)


def _cites_beside(folder: Path, name: str, encoding: str) -> str | None:
    partner = unpacked_name(Path(name)).with_suffix(".cites")
    for suffix in ("", ".gz", ".bz2", ".xz") if folder.is_dir() else ("",):
        with suppress(FileNotFoundError, IsADirectoryError):
            return read_text(folder / f"{partner}{suffix}", encoding)
    return None


def parse_cites(text: str, source: object) -> list[tuple[str, str]]:
    """(citing, cited) pairs. The file has them the other way round."""
    rows = [line.split() for line in split_lines(text)]
    if not rows:
        raise ValueError(f"{source} holds no links; copy it again, or remove it")
    for number, row in enumerate(rows, 1):
        if len(row) not in (0, 2):
            raise ValueError(
                f"{source}, line {number} is {examples(row)}; make it a cited and a citing id"
            )
    return [(citing, cited) for cited, citing in filter(None, rows)]


def _parse_content(content: str) -> tuple[list[str], sparse.csr_array, list[str]]:
    ids, labels, columns, values, widths = [], [], [], [], set()
    for line in filter(None, split_lines(content)):
        try:
            name, rest = line.split(maxsplit=1)
            numbers, label = rest.rsplit(maxsplit=1)
            row = np.loadtxt([numbers], ndmin=1, comments=None)
        except ValueError:
            raise ValueError(f"{quoted(line)} is not an id, counts and a class") from None
        ids.append(name)
        labels.append(label)
        columns.append(np.flatnonzero(row))
        values.append(row[columns[-1]])
        widths.add(len(row))
    if len(widths) != 1:
        raise ValueError("it needs documents, each with the same number of counts")
    starts = np.cumsum([0, *map(len, columns)])
    entries = np.concatenate(values), np.concatenate(columns), starts
    return ids, sparse.csr_array(entries, shape=(len(ids), widths.pop())), labels
