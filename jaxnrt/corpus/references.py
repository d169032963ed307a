"""Links as the input gave them. A corpus keeps them, since they may name documents added later."""

import io
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class References(NamedTuple):
    pairs: Sequence[Any] = ()  # of (source, target) ids
    by_id: Sequence[Any] = ()  # of a document's row and its cell of a column of ids
    by_text: Sequence[Any] = ()  # of a document's row and its references in an export

    def followed_by(self, other: "References", rows: np.ndarray) -> "References":
        """Each entry once. `rows` renumbers the documents of `other`."""
        moved = ([(int(rows[row]), cell) for row, cell in cells] for cells in other[1:])
        joined = ([*own, *more] for own, more in zip(self, (other.pairs, *moved), strict=True))
        return References(*(list({repr(tuple(e)): e for e in one}.values()) for one in joined))

    def kept(self, links: np.ndarray) -> "KeptReferences | None":
        """Compressed, as an export's references are most of its size."""
        if not any(self):
            return None
        import pyarrow as pa  # its zstd is several times as fast as gzip

        packed = pa.BufferOutputStream()
        with pa.output_stream(packed, compression="zstd") as file:
            for kind, entries in enumerate(self):
                for first in range(0, len(entries), 1000):
                    file.write(f"{json.dumps([kind, entries[first : first + 1000]])}\n".encode())
        return KeptReferences(np.frombuffer(packed.getvalue(), np.uint8), links.astype(np.int32))


class KeptReferences(NamedTuple):
    packed: np.ndarray
    links: np.ndarray  # those that only the cells gave; more documents can change what a cell cites

    def unpacked(self) -> References:
        import pyarrow as pa

        parts: list[list[Any]] = [[] for _ in References._fields]
        lines = io.TextIOWrapper(pa.input_stream(self.packed.data, compression="zstd"), "ascii")
        for kind, entries in map(json.loads, lines):
            parts[kind] += entries
        return References(*parts)


def without_links(links: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The (source, target) rows that are not among the `others`."""
    keys = np.array([2**32, 1])
    return np.asarray(links[~np.isin(links @ keys, others @ keys)])
