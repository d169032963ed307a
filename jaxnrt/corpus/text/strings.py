"""Strings to and from Arrow, which works on many at once and without the interpreter's lock."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from pyarrow import compute


def to_arrow(strings: Iterable[str]) -> pa.Array:
    """Lone surrogates, which a cut emoji leaves, pass through."""
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    return pa.array(encoded, pa.large_binary()).view(pa.large_string())


def from_arrow(strings: pa.Array) -> list[str]:
    encoded = strings.view(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()
    return [string.decode("utf-8", "surrogatepass") for string in encoded]


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    """Which of them hold the pattern, which is in RE2's syntax."""
    found = compute.match_substring_regex(strings, pattern)
    return np.asarray(found.to_numpy(zero_copy_only=False))
