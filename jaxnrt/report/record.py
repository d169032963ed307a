"""Know which files of a folder we wrote, and keep a copy of any other before it is replaced."""

import hashlib
import json
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from jaxnrt.report import files
from jaxnrt.utils.files import recorded_results, remove_unfinished, replacing, replacing_together

# By name, the digest of each file as we wrote it, or "" if it may hold the user's work.
Record = dict[str, str]
# What shows, near its start, that a file without a record is ours.
_SIGNS = {
    files.SUMMARY: b'"num_topics_by_chain"',
    files.REPORT: b"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha",
    files.THEMES: b"merge_into",
    files.NEW_DOC_TOPICS: b"id,topic_0",
    files.NEW_DOC_THEMES: b"id,theme,name,title,theme_",
    files.SUGGESTED_LINKS: b"source,rank,target,score",
}


def read_record(folder: Path) -> Record:
    """Release 0.1 kept none, and a copy of a folder may have left the hidden file behind."""
    names = [name for name, sign in _SIGNS.items() if sign in _start(folder / name)]
    if files.SUMMARY in names:
        names += files.FILES if files.THEMES in names else files.KEPT
    return dict.fromkeys(names, "") | recorded_results(folder)


@contextmanager
def recording(
    folder: Path, outdated: Collection[str] = (), taken_up: Collection[str] = ()
) -> Iterator[list[str]]:
    """`replacing_together` for a folder of results. Afterwards the list tells of any copies.

    The `outdated` files are deleted if they are ours. Edits of the files `taken_up` live on in
    the new ones, so those need no copy yet.
    """
    for name in (*files.FILES, *files.PREDICTIONS, files.RECORD):
        remove_unfinished(folder / name)
    record, notices = read_record(folder), list[str]()
    outdated = [name for name in outdated if name in record]
    with replacing_together(*(folder / name for name in outdated)) as waiting:
        yield notices
        partials = {target: partial for partial, target in waiting.items()}
        for name in (*files.FILES, *files.PREDICTIONS):
            old, new = folder / name, partials.get((folder / name).resolve())
            if new is None and name not in outdated:
                continue
            written = record.pop(name, "")
            is_edited = old.is_file() and (not written or _digest(old) != written)
            lives_on = name in taken_up and new is not None and not _loses_columns(old, new)
            if is_edited and not lives_on:
                notices.append(f"The earlier {name} may hold your work; it is now {_copy(old)}.")
            if new is not None:
                record[name] = "" if is_edited and name in taken_up else _digest(new)
        _write_record(folder, record)


def mark_as_edited(folder: Path, name: str) -> None:
    """So that a file of ours gets a copy too."""
    if (record := read_record(folder)).get(name):
        _write_record(folder, record | {name: ""})


def _write_record(folder: Path, record: Record) -> None:
    with replacing(folder / files.RECORD) as file:
        file.write(json.dumps(record, indent=2, sort_keys=True).encode())


def _copy(path: Path) -> Path:
    places = (path.with_suffix(f".earlier-{number}{path.suffix}") for number in count(1))
    place = next(place for place in places if not place.exists())
    with path.open("rb") as source, replacing(place) as file:
        shutil.copyfileobj(source, file)
    return place


def _loses_columns(old: Path, new: Path) -> bool:
    """As when the user has added a column of remarks."""
    headers = (b"".join(_start(path).lower().splitlines()[:1]) for path in (old, new))
    before, after = (set(re.findall(rb"\w+", header)) for header in headers)
    return old.suffix == ".csv" and not before <= after


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(1024)
