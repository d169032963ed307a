"""Tell a file's format by its name or by how it begins, and open it as a table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxnrt.readers.delimited import DELIMITERS, Body, parse_delimited
from jaxnrt.readers.export_files import bibtex_sheet, pubmed_xml_sheet, tagged_sheet
from jaxnrt.readers.exports import export_of
from jaxnrt.readers.files import check_exists, list_files, read_files, read_start, unpacked_name
from jaxnrt.readers.tables import Sheet
from jaxnrt.readers.text_files import MESSAGE_START, TEXT_SUFFIXES, lines_sheet, mbox_sheet
from jaxnrt.readers.typed_tables import frame_sheet, json_sheet, parquet_frame, workbook_sheet

COUNT_FORMATS = ("mm", "uci", "ldac", "npz", "linqs")
TABLE_FORMATS = ("csv", "jsonl", "parquet", "xlsx", "xls")
TAGGED_FORMATS = ("bibtex", "ris", "wos", "pubmed", "pubmed-xml", "mbox")
FORMATS = (*TABLE_FORMATS, "folder", "lines", *TAGGED_FORMATS, *COUNT_FORMATS)
FORMAT_OPTION = "format= (--format)"

_SUFFIXES = {
    "csv": (".csv", ".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm"),
    "xls": (".xls",),
    "mbox": (".mbox", ".mbx"),
    "bibtex": (".bib", ".bibtex"),
    "ris": (".ris",),
    "wos": (".ciw", ".isi"),
    "pubmed": (".nbib",),
    "mm": (".mm", ".mtx"),
    "uci": (".uci",),
    "ldac": (".ldac", ".lda-c", ".blei", ".dat"),
    "npz": (".npz",),
    "linqs": (".content",),
}
_REMEDIES = {
    **dict.fromkeys((".ods", ".feather"), "save it as CSV, xlsx or Parquet"),
    **dict.fromkeys((".pdf", ".doc", ".docx"), "save each document as a .txt file in a folder"),
    ".svmlight": "load it with scikit-learn's load_svmlight_file and call Corpus(counts)",
}


def is_container(path: Path) -> bool:
    """A folder, or an archive that may hold several files."""
    suffixes = {path.suffix.lower(), unpacked_name(path).suffix.lower()}
    is_bare_zip = ".zip" in suffixes and not _named_format(path)
    return path.is_dir() or is_bare_zip or bool(suffixes & {".tar", ".tgz"})


def format_of(path: Path) -> str | None:
    """None if the name does not tell."""
    check_exists(path)
    if not is_container(path):
        return _named_format(path)
    names = list_files(path)
    if any(_suffix(Path(name)) == ".content" for name in names):
        return "linqs"
    if len(names) == 1 and path.suffix.lower() == ".zip":
        return _named_format(Path(names[0]))
    # Spark and Arrow leave files such as _SUCCESS beside the parts.
    kinds = {format_by_name(Path(name)) for name in names if not Path(name).name.startswith("_")}
    return "parquet" if path.is_dir() and kinds == {"parquet"} else "folder"


def _named_format(path: Path) -> str | None:
    suffix = _suffix(path)
    if suffix in _REMEDIES:
        raise ValueError(f"{path}: {suffix} files cannot be read; {_REMEDIES[suffix]}")
    return format_by_name(path)


def format_by_name(path: Path) -> str | None:
    suffix = ".mbox" if path.name == "mbox" else _suffix(path)  # as Apple Mail names it
    by_prefix = "uci" if path.name.lower().startswith("docword.") else None
    return next((name for name in _SUFFIXES if suffix in _SUFFIXES[name]), by_prefix)


def _suffix(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


HEAD_BYTES, _HEAD_LINES = 8192, 10
_FIRST_RECORDS = {
    "ris": re.compile(r"T[YI][ \t]{1,3}- .*\n[A-Z][A-Z\d][ \t]{1,3}-", re.IGNORECASE),
    "pubmed": re.compile(r"PMID- ?\d+\s*\n[A-Z]{2,4} *-", re.IGNORECASE),
    "wos": re.compile(r"FN .*\nVR \d|PT [A-Z]\s*\n[A-Z][A-Z\d] ", re.IGNORECASE),
    "bibtex": re.compile(r"@[a-z]+\s*\{[^,\n]*,\s*[\w-]+\s*=", re.IGNORECASE),
}
_UNREAD = {
    rb"\W*Scopus\s+EXPORT DATE": "Scopus's plain text",
    rb"\W*Record #\d+ of \d+": "the Cochrane Library's plain text",
    rb"\W*%0 \w": "EndNote's tagged text",
    rb"\W*\?xml": "XML, and not PubMed's",
}
_PUBMED_XML = re.compile(r"\s*(?:<[?!][^<]*)*<Pubmed(?:Book)?Article", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{(?:\s*"|\s*$)|\s*\[\s*$')
_DELIMITER = re.compile(f"[{DELIMITERS}]")
_NUMBER = re.compile(r"(\d+)")


def format_by_content(data: bytes) -> str | None:
    """The format of an export, or None. Tags are ASCII, so the encoding does not matter yet."""
    head = data[:HEAD_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    if head.lstrip().startswith(("{", "[")) and "openalex.org" in head.lower():
        return "jsonl"
    if _PUBMED_XML.match(head):
        return "pubmed-xml"
    if MESSAGE_START.match(data.lstrip()):
        return "mbox"
    lines = [line.strip() for line in head.splitlines() if line.strip() and line[0] != "%"]
    for at, line in enumerate(lines[:_HEAD_LINES]):
        record = "\n".join(lines[at : at + 2])
        if kind := next(
            (kind for kind, first in _FIRST_RECORDS.items() if first.match(record)), None
        ):
            return kind
        if export_of(name.strip('" ') for name in _DELIMITER.split(line)):
            return "csv"
    return None


def unread_export(start: bytes) -> str | None:
    """What a file is and what to export instead, if it is a form that has no reader."""
    form = next((form for sign, form in _UNREAD.items() if re.match(sign, start)), None)
    return form and f"not a table but {form}; export CSV, Excel, RIS or BibTeX, which are read"


def tables_in(folder: Path) -> tuple[dict[str, str], dict[str, str | None]]:
    """The formats of the tables in a folder or archive, by name; and its other files, with the
    format of any that is a table beside exports.

    There are none in a folder of texts, even if it has a bibliography or a table of links.
    """
    names = sorted(list_files(folder), key=_in_order_of_saving)
    suffixes = {name: unpacked_name(Path(name)).suffix.lower() for name in names}
    kinds = {name: format_by_name(Path(name)) or "" for name in names}
    unsure = [
        name
        for name in names
        if suffixes[name] in (".txt", ".xml") or kinds[name] in ("csv", "jsonl")
    ]
    found, has_mailboxes = dict[str, str | None](), False
    for name, data in _contents(folder, unsure):
        found[name] = format_by_content(data)
        has_mailboxes |= found[name] == "mbox" and len(MESSAGE_START.findall(data)) > 1
    if not has_mailboxes:  # texts that are a message each
        found = {name: kind for name, kind in found.items() if kind != "mbox"}
    kinds |= {name: kind for name, kind in found.items() if kind}
    tables = {
        name: kind for name, kind in kinds.items() if kind in (*TABLE_FORMATS, *TAGGED_FORMATS)
    }
    exports = {
        name: kind for name, kind in tables.items() if found.get(name) or kind in TAGGED_FORMATS
    }
    texts = [name for name in names if suffixes[name] in TEXT_SUFFIXES and name not in tables]
    texts = [name for name in texts if not Path(name).stem.lower().startswith("readme")]
    pages = [name for name in names if suffixes[name] in (".html", ".htm", "")]
    if exports and (len(exports) >= len(texts) or ".txt" in map(suffixes.get, exports)):
        return exports, {name: tables.get(name) for name in names if name not in exports}
    if texts or len(pages) > len(tables):
        tables = {}
    return tables, {name: None for name in names if name not in tables}


def _contents(folder: Path, names: list[str]) -> Iterator[tuple[str, bytes]]:
    if folder.is_dir():  # where a file may be compressed
        return ((name, read_start(folder / name, HEAD_BYTES)) for name in names)
    return read_files(folder, names)


def _in_order_of_saving(name: str) -> list[str | int]:
    """savedrecs.txt, savedrecs (2).txt, savedrecs (10).txt."""
    parts = _NUMBER.split(str(unpacked_name(Path(name)).with_suffix("")))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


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
    body = Body(path, encoding, skip_rows)
    if body.first_line and (kind == "jsonl" or _JSON.match(body.first_text)):
        return json_sheet(body)
    return Sheet(str(path), parse_delimited(body))
