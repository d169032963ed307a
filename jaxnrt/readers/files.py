"""The bytes or the text of a file: plain, compressed or in an archive. Nothing goes to disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from jaxnrt.utils.files import recorded_results
from jaxnrt.utils.wording import examples, quoted

MAX_BYTES = 16 * 2**30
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


def check_bytes(source: object, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"{source} unpacks to more than the limit of {MAX_BYTES / 2**30:g} GiB; if it is not "
            "damaged, count its words in parts and give the counts"
        )


def check_rate(source: object, foreseen: int) -> None:
    """A compressed file is refused by how it begins, long before it has filled the memory."""
    if foreseen > MAX_BYTES:
        raise ValueError(
            f"{source} would unpack to about {foreseen / 2**30:,.0f} GiB if it goes on as it "
            f"begins, and the limit is {MAX_BYTES / 2**30:g} GiB; if it is smaller, unpack it "
            "first, or else count its words in parts and give the counts"
        )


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


_DECOMPRESSORS: dict[str, Callable[[Any], io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_CHUNK = 2**20
_SAMPLE = 2**28  # unpacked bytes, from which the size of the whole is foreseen
# Not str.splitlines, which also breaks at form feeds and Unicode separators inside a text.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def unpacked_name(path: Path) -> Path:
    """papers.csv for papers.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in (*_DECOMPRESSORS, ".zip") else path


def check_exists(path: Path) -> None:
    if not path.exists() and not _archive_around(path):
        raise FileNotFoundError(f"{path} does not exist; check the name and the folder")


def _archive_around(path: Path) -> Path | None:
    """batches.zip for batches.zip/first.txt."""
    packed = (".zip", ".tar", ".tgz", *_DECOMPRESSORS)
    return next(
        (one for one in path.parents if one.suffix.lower() in packed and one.is_file()), None
    )


def read_bytes(path: Path) -> bytes:
    check_exists(path)
    if archive := _archive_around(path):
        for _, member in read_files(archive, [path.relative_to(archive).as_posix()]):
            return member
        raise FileNotFoundError(f"{path} does not exist; check the name and the archive")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the path of a file")
    check_bytes(path, size := path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _unzip(path)
    if suffix not in _DECOMPRESSORS:
        return path.read_bytes()
    data = io.BytesIO()
    with path.open("rb") as packed, unpacking(path), _DECOMPRESSORS[suffix](packed) as file:
        while data.write(file.read(_CHUNK)):
            check_bytes(path, data.tell())
            if size and data.tell() >= _SAMPLE:  # a pipe has no size
                check_rate(path, data.tell() * size // packed.tell())
    return data.getvalue()


def _unzip(path: Path) -> bytes:
    names = list_files(path)
    if len(names) != 1:
        raise ValueError(
            f"{path} holds {len(names)} files ({examples(names)}); unpack it and name one"
        )
    return dict(read_files(path, names))[names[0]]


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return decode(read_bytes(path), encoding, path)


def decode(data: bytes, encoding: str, source: object) -> str:
    """The text, less any byte order mark."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{source}, line {line}: byte 0x{data[error.start]:02x} is not valid {encoding}; give "
            "the file's encoding with encoding= (--encoding), such as cp1252 or utf-16"
        ) from None
    except (LookupError, TypeError):
        raise ValueError(
            f"unknown encoding {quoted(encoding)}; set encoding= (--encoding) to a name such as "
            "utf-8, cp1252 or utf-16"
        ) from None
    if "\0" in text[:8]:
        raise ValueError(
            f"{source} is not {encoding} text; give its encoding with encoding= (--encoding), "
            "such as utf-16-le, or save it as plain text"
        )
    return text


class Lines:
    """A file's lines with their ends. One wide character would double the size of a whole text."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self._unpacked = None if _is_plain(path) else read_bytes(path)

    def __iter__(self) -> Iterator[str]:
        with (
            self._path.open("rb") if self._unpacked is None else io.BytesIO(self._unpacked) as file
        ):
            try:
                with io.TextIOWrapper(file, self._encoding, newline="") as lines:
                    if "\0" in (first := lines.readline())[:8]:
                        raise UnicodeError
                    yield first.removeprefix("\ufeff")
                    yield from lines
            except (UnicodeError, LookupError, TypeError):
                read_text(self._path, self._encoding)  # it says where and why
                raise


def read_start(path: Path, size: int) -> bytes:
    if not _is_plain(path):
        return read_bytes(path)[:size]
    with path.open("rb") as file:
        return file.read(size)


def _is_plain(path: Path) -> bool:
    """A file of a fair size that can be read from the disk as it is, and again."""
    if path.is_file():
        check_bytes(path, path.stat().st_size)
    return path.is_file() and unpacked_name(path) == path


def split_lines(text: str) -> list[str]:
    """The stripped lines, up to the last that is not blank."""
    return [line.strip() for line in _LINE.findall(text.rstrip())]


@contextmanager
def parsing(
    source: object, kind: str, remedy: str = "mend it, or give another format= (--format)"
) -> Iterator[None]:
    """Give one line for whatever a library raises about a file that it cannot read."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise ValueError(f"{source} cannot be read as {kind} ({cause}); {remedy}") from error
