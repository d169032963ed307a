"""Strings to and from Arrow, which works on many at once and without the interpreter's lock.

They go by buffers, since `pa.array` and `to_numpy` load pandas, which a small job cannot wait for.
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

# Arrow's own pool keeps what is freed, so NumPy could not use that memory afterwards.
_POOL = pa.system_memory_pool()


def arrow(function: str, *arguments: Any, **options: Any) -> pa.Array:
    """Call the function of that name in `pyarrow.compute`."""
    return getattr(compute, function)(*map(_shared, arguments), **options, memory_pool=_POOL)


def concatenated(arrays: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays(arrays, _POOL)


def to_arrow(strings: Iterable[str]) -> pa.Array:
    """Lone surrogates, which a cut emoji leaves, pass through."""
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    starts = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    buffers = map(pa.py_buffer, (starts, b"".join(encoded)))
    return pa.LargeStringArray.from_buffers(len(encoded), *buffers)


def to_arrow_lists(lists: Iterable[list[str]]) -> pa.Array:
    strings, starts = list[str](), [0]
    for own in lists:
        strings += own
        starts.append(len(strings))
    return as_lists(np.array(starts, np.int32), to_arrow(strings))


def as_lists(starts: np.ndarray, values: np.ndarray | pa.Array) -> pa.Array:
    """`starts` has that of each list in `values`, and the end of the last."""
    return pa.ListArray.from_arrays(_shared(starts), _shared(values), pool=_POOL)


def from_arrow(strings: pa.Array) -> list[str]:
    encoded = strings.view(pa.large_binary()).to_pylist()
    return [string.decode("utf-8", "surrogatepass") for string in encoded]


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    """Which of them hold the pattern, which is in RE2's syntax."""
    found = arrow("match_substring_regex", strings, pattern)
    return as_numbers(arrow("cast", found, pa.uint8())).view(bool)


def as_numbers(numbers: pa.Array) -> np.ndarray:
    return np.from_dlpack(numbers)


def _shared(value: Any) -> Any:
    """NumPy's numbers as Arrow's, and anything else as it is."""
    if not isinstance(value, np.ndarray):
        return value
    buffers = [None, pa.py_buffer(np.ascontiguousarray(value))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(value.dtype), len(value), buffers)
