"""The file format: a zip of NumPy arrays with a JSON description, and no pickle."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile

from jaxnrt.corpus.files import FilePath

FORMAT_VERSION = 1
# Inside `replacing_together`: each new file, and the one whose place it will take.
_waiting: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)


def write_archive(
    path: FilePath, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    versioned = {"format_version": FORMAT_VERSION, **description}
    text = to_json(versioned)
    contents: dict[str, Any] = {"description": np.frombuffer(text.encode(), np.uint8), **arrays}
    with replacing(path) as file:
        np.savez(file, **contents)


def to_json(description: Mapping[str, Any]) -> str:
    return json.dumps(description, default=lambda number: number.item())


def read_archive(file: BinaryIO) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with NpzFile(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("description").tobytes()), arrays


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path).resolve()
    partial = target.with_name(f".{_mark(target)}-{uuid.uuid4().hex}.partial")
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
def replacing_together() -> Iterator[dict[Path, Path]]:
    """No `replacing` inside it takes effect until all are complete, nor at all after an error."""
    if (waiting := _waiting.get()) is not None:
        yield waiting
        return
    waiting = {}
    token = _waiting.set(waiting)
    try:
        yield waiting
        for partial, target in waiting.items():
            try:
                partial.replace(target)
            except OSError as error:
                raise _cannot_write(target, error) from error
    finally:
        _waiting.reset(token)
        for partial in waiting:
            partial.unlink(missing_ok=True)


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
