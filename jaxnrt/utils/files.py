"""Write files so that a failure or a kill leaves the earlier ones whole."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]
RECORD_OF_RESULTS = ".jaxnrt-files.json"
# Inside `replacing_together`: each new file, and the one whose place it will take.
_waiting: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)


def recorded_results(folder: Path) -> dict[str, str]:
    """The files that the commands wrote there, with their digests."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / RECORD_OF_RESULTS).read_bytes()))
    return {}


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path).resolve()
    partial = _hidden_beside(target)
    with replacing_together() as waiting:
        try:
            with partial.open("xb") as file:
                waiting[partial] = target
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise _cannot_write(path, error) from error


@contextmanager
def replacing_together(*outdated: Path) -> Iterator[dict[Path, Path]]:
    """No `replacing` inside it takes effect until all are complete, nor at all after an error.

    The `outdated` files are deleted in the same step.
    """
    if (waiting := _waiting.get()) is not None:
        yield waiting
        return
    waiting = {}
    token = _waiting.set(waiting)
    try:
        yield waiting
        _put_in_place(waiting, [path.resolve() for path in outdated])
    finally:
        _waiting.reset(token)
        for partial in waiting:
            partial.unlink(missing_ok=True)


def _put_in_place(waiting: Mapping[Path, Path], outdated: Sequence[Path]) -> None:
    """All old files leave before a new one comes, so that even a kill cannot mix the two.

    One file alone needs a single rename, and is never absent.
    """
    targets = [*outdated, *waiting.values()]
    aside = {old: _hidden_beside(old) for old in targets if len(targets) > 1 and old.is_file()}
    with ExitStack() as undo:
        for source, place in (*aside.items(), *waiting.items()):
            try:
                source.replace(place)
            except OSError as error:  # as when a spreadsheet has the file open, on Windows
                raise _cannot_write(waiting.get(source, source), error) from error
            if len(targets) > 1:
                undo.callback(place.replace, source)
        undo.pop_all()
    for old in aside.values():
        old.unlink()


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".{_mark(target)}-{uuid.uuid4().hex}.partial")


def remove_unfinished(path: FilePath) -> None:
    """Delete what `replacing` left beside `path` when its process was killed."""
    target = Path(path).resolve()
    for partial in target.parent.glob(f".{_mark(target)}-*.partial"):
        partial.unlink()


def _cannot_write(path: FilePath, error: OSError) -> OSError:
    return type(error)(f"cannot write {path}: {error.strerror or error}")


def _mark(target: Path) -> str:
    """Not the name itself, which may already be as long as a name can be."""
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"
