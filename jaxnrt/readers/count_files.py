"""Read a matrix from Matrix Market, UCI bag-of-words, LDA-C or SciPy's npz."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse

from jaxnrt.corpus.counts import OpenCounts
from jaxnrt.corpus.limits import check_bytes, check_shape
from jaxnrt.readers.files import parsing, read_bytes, read_text, split_lines
from jaxnrt.utils.archive import check_shapes
from jaxnrt.utils.wording import counted, quoted

_UCI_HEADER = re.compile(r"\s*(\d{1,30})\s*[\r\n]\s*(\d{1,30})\s*[\r\n]\s*(\d{1,30})[ \t]*[\r\n]")
_LDAC_LINE = re.compile(r"\d+(?:\s++\d{1,18}:[^\s:]++)*+")
_MM_HEADER = re.compile(r"(?:[ \t]*(?:%.*)?\n)*.*\n")
_SAVED_MATRIX = "a matrix from scipy.sparse.save_npz"
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"


def read_matrix_market(path: Path, encoding: str) -> sparse.coo_array:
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


def read_uci(path: Path, encoding: str) -> sparse.coo_array:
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


def read_ldac(path: Path, encoding: str) -> OpenCounts:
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


def open_npz(path: Path) -> io.BytesIO:
    data = io.BytesIO(read_bytes(path))
    with parsing(path, _SAVED_MATRIX):
        archive = zipfile.ZipFile(data)
        check_shapes(archive)
    check_bytes(path, sum(member.file_size for member in archive.infolist()))
    data.seek(0)
    return data


def read_npz(path: Path, encoding: str) -> sparse.coo_array:
    data = open_npz(path)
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
