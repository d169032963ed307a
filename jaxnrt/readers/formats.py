"""The formats of files, and which one a name stands for."""

from pathlib import Path

from jaxnrt.readers.archives import list_files
from jaxnrt.readers.files import check_exists, unpacked_name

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
