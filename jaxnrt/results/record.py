"""Know which files of a folder we wrote, and keep a copy of any other before it is replaced."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from jaxnrt.results import files
from jaxnrt.results.staging import commit, copy_file, digest, recover, unused_name
from jaxnrt.utils.files import recorded_results, replacing

# By name, the digest of each file as we wrote it, after EDITED if it may hold the user's work.
# A file that is known only to be ours has "".
Record = dict[str, str]
EDITED = "edited:"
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
    """The first release kept none, and a copy of a folder may have left the hidden file behind."""
    names = [name for name, sign in _SIGNS.items() if sign in _start(folder / name)]
    if files.SUMMARY in names:
        names += files.FILES if files.THEMES in names else files.KEPT
    return dict.fromkeys(names, "") | recorded_results(folder)


@dataclass
class Writing:
    """The files of a command, on their way into a folder of results."""

    stage: Path  # where to write them
    keeps_all: bool = False  # whether the earlier result is kept whole, in a folder of its own
    notices: list[str] = field(default_factory=list)  # of the copies, once it is done


@contextmanager
def recording(
    folder: Path, outdated: Collection[str] = (), taken_up: Collection[str] = ()
) -> Iterator[Writing]:
    """No file takes effect until all are complete. The caller has claimed the folder.

    The `outdated` files are deleted if they are ours. Edits of the files `taken_up` live on in
    the new ones, so those need no copy yet.
    """
    record, writing = read_record(folder), Writing(stage := folder / files.NEW)
    outdated = [name for name in outdated if name in record]
    stage.mkdir()
    try:
        yield writing
        digests = {path.name: digest(path) for path in stage.iterdir()}
        replaced = sorted({*digests, *outdated})
        if writing.keeps_all:
            writing.notices.append(_keep_all(folder, {*replaced, *record, files.RECORD}))
        for name in replaced:
            old, written = folder / name, record.pop(name, "")
            is_edited = old.is_file() and (not written or digest(old) != written)
            lives_on = (
                name in taken_up and name in digests and not _loses_columns(old, stage / name)
            )
            if is_edited and not (lives_on or writing.keeps_all):
                copy_file(old, stage / (place := unused_name(old)).name)
                digests[place.name] = digest(old)
                writing.notices.append(f"The earlier {name} may hold your work; it is now {place}.")
            if name in digests:
                record[name] = (EDITED if is_edited and name in taken_up else "") + digests[name]
        for name in {*taken_up} & record.keys() - {*replaced}:
            if (folder / name).is_file() and not is_as_written(folder / name):
                record[name] = EDITED + digest(folder / name)  # it has been read as UTF-8
        _write_record(stage, record)
        commit(folder, digests | {files.RECORD: digest(stage / files.RECORD)}, outdated)
    finally:
        recover(folder)


def is_as_written(path: Path) -> bool:
    return read_record(path.parent).get(path.name, "").removeprefix(EDITED) == digest(path)


def mark_as_edited(folder: Path, name: str) -> None:
    """So that a file of ours gets a copy too."""
    if (record := read_record(folder)).get(name):
        _write_record(folder, record | {name: ""})


def _write_record(folder: Path, record: Record) -> None:
    with replacing(folder / files.RECORD) as file:
        file.write(json.dumps(record, indent=2, sort_keys=True).encode())


def _keep_all(folder: Path, names: set[str]) -> str:
    name = next(name for name in map("earlier-{}".format, count(1)) if not (folder / name).exists())
    (folder / files.NEW / name).mkdir()
    for path in folder.iterdir():
        if path.name in names and path.is_file():
            copy_file(path, folder / files.NEW / name / path.name)
    return f"The earlier result holds what this one may lack; it is now {folder / name}."


def _loses_columns(old: Path, new: Path) -> bool:
    """As when the user has added a column of remarks."""
    headers = (b"".join(_start(path).lower().splitlines()[:1]) for path in (old, new))
    before, after = (set(re.findall(rb"\w+", header)) for header in headers)
    return old.suffix == ".csv" and not before <= after


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(1024)
