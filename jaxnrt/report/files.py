"""The names of the files that the commands write, and the check that they can be written."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

FILES = MODEL, TOPICS, DOC_TOPICS, DOC_INFO, SUMMARY, REPORT = (
    "model.npz",
    "topics.csv",
    "doc_topics.csv",
    "doc_info.csv",
    "summary.json",
    "report.html",
)
CHECKPOINT = "checkpoint.npz"
NEW_DOC_TOPICS, SUGGESTED_LINKS = "new_doc_topics.csv", "suggested_links.csv"


def make_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path | None]) -> None:
    """Find out before a long fit, not after it, that its results cannot be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise OSError(f"cannot write into {folder} ({reason}); choose another --out") from None
    taken = {path.resolve() for path in inputs if path}
    for path in (folder / name for name in names):
        if path.is_dir() or path.resolve() in taken:
            kind = "a folder" if path.is_dir() else "an input file"
            raise ValueError(f"{path} is {kind}, and results go there; choose another --out")
