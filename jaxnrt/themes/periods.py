"""Dates and numbers as periods in equal steps, so that an axis or a table of them is to scale."""

import calendar
import math
from collections.abc import Callable
from fractions import Fraction
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from jaxnrt.corpus.dates import UNITS, Dates

MOST_FILLED, MOST_PERIODS = 60, 120  # without the empty ones, and with them
_LONGEST_GAP = 10  # periods, on an axis that must be broken anyway
_UNBROKEN = 0.9  # of the documents; the others may be strays


class Periods(NamedTuple):
    codes: np.ndarray  # each document's period, or -1
    labels: list[str]
    steps: list[int]  # each period's place in time, which leaps where the axis is broken
    unit: str = ""  # of dates


def of_dates(dates: Dates) -> Periods:
    """In the finest unit that gives few periods, with a break only before or after strays."""
    for coarser, unit in reversed(list(pairwise(UNITS[: UNITS.index(dates.unit) + 1]))):
        codes, labels = dates.periods(unit)
        # The first of each month stands for the month.
        if not 0 < len(labels) <= MOST_FILLED or 1 < len(labels) == len(dates.periods(coarser)[1]):
            continue
        found = _of_calendar(codes, labels)._replace(unit=unit)
        stretches = np.searchsorted(breaks(found.steps), found.codes[codes >= 0], "right")
        if np.bincount(stretches).max() >= _UNBROKEN * len(stretches):
            return found
    years = np.where(dates.is_dated, dates.parts[:, 0], np.nan)
    return of_numbers(years)._replace(unit=UNITS[0])


def _of_calendar(codes: np.ndarray, labels: list[str]) -> Periods:
    months = list(calendar.month_name)[1:]
    if labels[0] in months:
        return _filled(codes, list(map(months.index, labels)), months.__getitem__)
    times = np.array(labels, "datetime64")
    return _filled(codes, times.astype(int).tolist(), lambda at: str(np.array(at, times.dtype)))


def of_numbers(numbers: np.ndarray) -> Periods:
    """Each number alone, or in ranges if there are many. NaN is in no period."""
    known, codes = np.isfinite(numbers), np.full(len(numbers), -1)
    distinct, codes[known] = np.unique(numbers[known], return_inverse=True)
    if len(distinct) <= MOST_FILLED:
        exact = [Fraction(str(number)) for number in distinct.tolist()]
        scale = math.lcm(*(number.denominator for number in exact))
        return _filled(codes, [int(n * scale) for n in exact], lambda at: f"{at / scale:.15g}")
    width = _range_width(distinct)
    starts, codes[known] = np.unique(_range_numbers(numbers[known], width), return_inverse=True)
    reach = width - 1 if (distinct % 1 == 0).all() else width
    return _filled(
        codes, list(map(int, starts)), lambda at: f"{at * width:.15g} to {at * width + reach:.15g}"
    )


def _range_width(distinct: np.ndarray) -> float:
    """Only ranges that hold a value count, so that a stray year 9999 does not widen them all."""
    finest = int(np.floor(np.log10(max(np.median(np.diff(distinct)), 1e-9))))
    widths = (digit * 10.0**power for power in count(finest) for digit in (1, 2, 5))
    return next(w for w in widths if len(np.unique(_range_numbers(distinct, w))) <= MOST_FILLED)


def _range_numbers(numbers: np.ndarray, width: float) -> np.ndarray:
    return np.floor(np.round(numbers / width, 9))


def _filled(codes: np.ndarray, times: list[int], label: Callable[[int], str]) -> Periods:
    """Add the empty periods between `times`, but not those of gaps too long to show.

    Times that keep a longer step, such as decades, have no gaps.
    """
    step = math.gcd(*(later - earlier for earlier, later in pairwise(times))) or 1
    lengths = [(later - earlier) // step for earlier, later in pairwise(times)] + [1] * bool(times)
    if sum(lengths) > MOST_PERIODS:
        lengths = [length if length <= _LONGEST_GAP else 1 for length in lengths]
    while sum(lengths) > MOST_PERIODS:
        lengths[lengths.index(max(lengths))] = 1
    every = [at + step * n for at, size in zip(times, lengths, strict=True) for n in range(size)]
    places = np.array([*map(every.index, times), -1])
    return Periods(places[codes], list(map(label, every)), [at // step for at in every])


def breaks(steps: list[int]) -> list[int]:
    """The periods that follow a gap which was left out."""
    return [place for place in range(1, len(steps)) if steps[place] != steps[place - 1] + 1]


def ticks(steps: list[int], unit: str) -> dict[int, list[int]]:
    """For each distance between labels, the periods to label, the most needed first."""
    ends = [len(steps) - 1, 0, *(side for at in breaks(steps) for side in (at - 1, at))]
    strides = (1, 2, 3, 6, 12, 24, 60) if unit == "month" else (1, 2, 5, 10, 20, 50)
    return {
        stride: ends + [place for place, step in enumerate(steps) if step % stride == 0]
        for stride in strides
    }
