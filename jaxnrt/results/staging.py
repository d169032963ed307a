"""Replace the files of a result all together or not at all, even if the process is killed.

The new files are written into a hidden folder. The old ones then move into another, and the new
ones take their places. The last rename decides: until it is made, `recover` undoes the others.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from jaxnrt.results.files import JOURNAL, MODEL, NEW, OLD
from jaxnrt.utils.files import cannot_write, replacing


def commit(folder: Path, digests: Mapping[str, str], outdated: Iterable[str]) -> None:
    """Put in place what is in NEW, whose files have these `digests`. `recover` must follow."""
    # The last one needs a single rename, so the model is never absent.
    names = sorted((path.name for path in (folder / NEW).iterdir()), key=lambda name: name == MODEL)
    for name in names:
        if (folder / name).exists():
            shutil.copymode(folder / name, folder / NEW / name)
    (folder / OLD).mkdir()
    with replacing(folder / OLD / JOURNAL) as file:
        file.write(json.dumps({name: digests.get(name, "") for name in names}).encode())
    leaving = (name for name in {*outdated, *names} - {names[-1]} if (folder / name).exists())
    for name in sorted(leaving):
        _move(name, folder, folder / OLD, folder)
    for name in names:
        _move(name, folder / NEW, folder, folder)


def recover(folder: Path) -> None:
    """Undo a `commit` that did not end, and clear away what any left. The caller holds the lock."""
    new, old = folder / NEW, folder / OLD
    if (old / JOURNAL).exists() and new.is_dir() and any(new.iterdir()):
        digests = json.loads((old / JOURNAL).read_bytes())
        has_left = {path.name for path in old.iterdir()} - {JOURNAL}
        for path in list(folder.iterdir()):
            has_come = path.name in digests and not (new / path.name).exists()
            if has_come or path.name in has_left:
                if path.is_file() and digest(path) != digests.get(path.name):  # edited since
                    copy_file(path, unused_name(path))
                _move(path.name, folder, new, folder)
        for name in has_left:
            _move(name, old, folder, folder)
    (old / JOURNAL).unlink(missing_ok=True)
    for path in filter(Path.is_dir, (old, new)):
        shutil.rmtree(path)


def unused_name(path: Path) -> Path:
    """For a copy: report.earlier-1.html."""
    places = (path.with_suffix(f".earlier-{number}{path.suffix}") for number in count(1))
    return next(place for place in places if not place.exists())


def copy_file(path: Path, place: Path) -> None:
    with path.open("rb") as source, replacing(place) as file:
        shutil.copyfileobj(source, file)
    shutil.copymode(path, place)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(name: str, source: Path, target: Path, folder: Path) -> None:
    try:
        (source / name).replace(target / name)
    except OSError as error:  # as when a spreadsheet has the file open, on Windows
        raise cannot_write(folder / name, error) from error
