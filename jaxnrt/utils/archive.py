"""A zip of NumPy arrays with a JSON description, and no pickle."""

import json
import math
from collections.abc import Mapping
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from jaxnrt.utils.files import FilePath, replacing

Arrays = dict[str, np.ndarray]
CSR_PARTS = "data", "indices", "indptr"


def write_archive(path: FilePath, description: Mapping[str, Any], arrays: Arrays) -> None:
    with replacing(path) as file:
        dump_archive(file, description, arrays)


def dump_archive(file: BinaryIO, description: Mapping[str, Any], arrays: Arrays) -> None:
    text = to_json(description)
    contents: dict[str, Any] = {"description": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(file, **contents)


def to_json(description: Mapping[str, Any]) -> str:
    return json.dumps(description, default=lambda numbers: numbers.tolist())


def read_archive(file: BinaryIO) -> tuple[dict[str, Any], Arrays]:
    check_shapes(ZipFile(file))
    with NpzFile(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("description").tobytes()), arrays


def check_shapes(archive: ZipFile) -> None:
    """NumPy sets aside the memory that an array's header asks for before it reads the array."""
    for member in archive.infolist():
        if member.filename.endswith(".npy"):
            with archive.open(member) as file:
                is_first = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shape, _, dtype = read_header(file)
            if not dtype.hasobject and math.prod(shape) * dtype.itemsize > member.file_size:
                raise ValueError(
                    f"{member.filename} claims the shape {shape} but has {member.file_size:,} bytes"
                )


def under(folder: object, arrays: Mapping[str, Any]) -> Arrays:
    """With `folder/` before each name."""
    return {f"{folder}/{name}": np.asarray(table) for name, table in arrays.items()}


def within(folder: object, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The inverse of `under`."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def without(folder: object, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name: arrays[name] for name in arrays if not name.startswith(f"{folder}/")}
