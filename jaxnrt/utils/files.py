"""Write files so that a failure or a kill leaves the earlier ones whole."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]
RECORD_OF_RESULTS = ".jaxnrt-files.json"


def recorded_results(folder: Path) -> dict[str, str]:
    """The files that the commands wrote there, with their digests."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / RECORD_OF_RESULTS).read_bytes()))
    return {}


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path).resolve()
    partial = target.with_name(f".{_mark(target)}-{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_unfinished(path: FilePath) -> None:
    """Delete what `replacing` left beside `path` when its process was killed."""
    target = Path(path).resolve()
    for partial in target.parent.glob(f".{_mark(target)}-*.partial"):
        partial.unlink()


def cannot_write(path: FilePath, error: OSError) -> OSError:
    return type(error)(f"cannot write {path}: {error.strerror or error}")


def _mark(target: Path) -> str:
    """Not the name itself, which may already be as long as a name can be."""
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"
