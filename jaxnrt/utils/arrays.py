"""Small operations on tables of numbers."""

from typing import Any

import numpy as np


def normalize_rows(table: np.ndarray) -> np.ndarray:
    rows = np.array(table, np.float64, order="C")
    rows /= rows.sum(axis=1, keepdims=True)
    return rows


def largest(values: np.ndarray, most: int) -> np.ndarray:
    """The start of `argsort(-values, kind="stable")`, without sorting the rest."""
    negated, most = -values, min(most, len(values))
    is_out = negated > np.partition(negated, most - 1)[most - 1]
    candidates = np.flatnonzero(~is_out)
    return candidates[np.argsort(negated[candidates], kind="stable")[:most]]


def rounded(numbers: Any, digits: int = 6) -> list[float]:
    """To so many significant digits, which keeps JSON short."""
    return [float(f"{number:.{digits}g}") for number in np.asarray(numbers).tolist()]


def whole_numbers(values: np.ndarray) -> list[int | None]:
    """With None for NaN."""
    return [None if value != value else int(value) for value in values.tolist()]


def occurrences(numbers: np.ndarray, size: int) -> np.ndarray:
    """As `np.bincount`, which would copy the numbers as int64."""
    found = np.zeros(size, np.int64)
    np.add.at(found, numbers, 1)
    return found
