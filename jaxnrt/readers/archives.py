"""The files inside a folder, a zip archive or a tar archive. Nothing is extracted to disk."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path, PurePosixPath

from jaxnrt.corpus.limits import check_bytes
from jaxnrt.utils.files import recorded_results

_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
)
Member = tuple[str, int, Callable[[], bytes]]  # name, size, and the means to read it


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise OSError(f"cannot unpack {path} ({cause}); copy or compress it again") from None


def list_files(path: Path) -> list[str]:
    """The relative names of the files at any depth, hidden ones aside."""
    with unpacking(path):
        return [name for name, _, _ in _visible(path)]


def read_files(path: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    wanted, total = set(names), 0
    with unpacking(path):
        for name, size, read in _visible(path):
            if name in wanted:
                check_bytes(path, total := total + size)
                yield name, read()


def _visible(path: Path) -> Iterator[Member]:
    walk = _in_folder if path.is_dir() else _in_zip if path.suffix.lower() == ".zip" else _in_tar
    for name, size, read in walk(path):
        parts = PurePosixPath(name).parts
        if not any(part.startswith((".", "__MACOSX")) and part != ".." for part in parts):
            yield "/".join(parts), size, read


def _in_folder(path: Path) -> Iterator[Member]:
    """Results may have been written among the documents, and are not documents."""
    results_in = cache(recorded_results)
    for file in filter(Path.is_file, path.rglob("*")):
        if file.name not in results_in(file.parent):
            yield file.relative_to(path).as_posix(), file.stat().st_size, file.read_bytes


def _in_zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, member.file_size, partial(archive.read, member)


def _in_tar(path: Path) -> Iterator[Member]:
    with tarfile.open(path) as archive:
        for member in archive:
            # Passing over a member decompresses it too.
            check_bytes(path, member.offset_data + member.size)
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, member.size, file.read
