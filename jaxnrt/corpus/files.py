"""Get the text of a file, compressed or not."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from jaxnrt.corpus.notices import examples, quoted

FilePath = str | os.PathLike[str]


def _unzip(path: Path, packed: io.BytesIO, member: str | None) -> bytes:
    with zipfile.ZipFile(packed) as archive:
        names = [name for name in archive.namelist() if _is_content(name)]
        if member is None and len(names) != 1:
            raise ValueError(
                f"{path} holds {len(names)} files ({examples(names)}); unpack it and name one"
            )
        return archive.read(member or names[0])


def _is_content(name: str) -> bool:
    return not name.endswith("/") and not name.startswith("__MACOSX/")


_DECOMPRESSORS: dict[str, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    KeyError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
)


def format_suffix(path: Path) -> str:
    """The suffix that names the format: '.csv' for papers.CSV.gz."""
    if path.suffix.lower() in (*_DECOMPRESSORS, ".zip"):
        path = path.with_suffix("")
    return path.suffix.lower()


def read_text(path: Path, encoding: str = "utf-8", *, member: str | None = None) -> str:
    """The text of a file, or of one `member` of a zip archive, less any byte order mark."""
    data = _read_bytes(path, member)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: byte 0x{data[error.start]:02x} is not valid {encoding}; give "
            "the file's encoding with encoding= (--encoding), such as cp1252 or utf-16"
        ) from None
    except (LookupError, TypeError):
        raise ValueError(
            f"unknown encoding {quoted(encoding)}; set encoding= (--encoding) to a name such as "
            "utf-8, cp1252 or utf-16"
        ) from None


def _read_bytes(path: Path, member: str | None) -> bytes:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the path of a file")
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; check the name and the folder")
    suffix = path.suffix.lower()
    if suffix not in (*_DECOMPRESSORS, ".zip"):
        return path.read_bytes()
    packed = io.BytesIO(path.read_bytes())
    try:
        if suffix == ".zip":
            return _unzip(path, packed, member)
        with _DECOMPRESSORS[suffix](packed) as file:
            return file.read()
    except _DAMAGE as error:
        raise OSError(f"cannot unpack {path} ({error}); copy or compress it again") from None
