"""Sort the values of a column into periods, ranges or categories."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxnrt.corpus.dates import UNITS, Dates, is_missing, read_dates
from jaxnrt.corpus.notices import Notice
from jaxnrt.utils.text import unescaped
from jaxnrt.utils.wording import counted, quoted

MOST_PERIODS, MOST_CATEGORIES, OTHERS = 60, 20, "(others)"
_MOSTLY = 0.9  # a few "unknown" do not turn numbers into categories

# Each document's group or -1, and the groups' labels.
Coding = tuple[np.ndarray, list[str]]


class Groups(NamedTuple):
    name: str
    values: list[str]  # as they were given
    codes: np.ndarray  # each document's group, or -1
    labels: list[str]
    is_ordered: bool  # numbers or dates, not categories
    is_time: bool  # dates that name their year
    notices: list[str]


def find_groups(name: str, values: list[str], is_counted: np.ndarray) -> Groups:
    """Documents without a value, and those not `is_counted`, are in no group."""
    texts = np.where(is_counted, np.array([text.strip() for text in values], object), "")
    if dates := read_dates(values, name):
        dates = dates._replace(parts=dates.parts * is_counted[:, None])
        return Groups(
            name, values, *_by_date(dates), True, bool(dates.parts[:, 0].any()), dates.notices
        )
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), float)
    numbers[~(np.abs(numbers) < 1e15)] = np.nan
    # Among categories "NA" may be a place, but among numbers it is a gap.
    is_ordered = np.isfinite(numbers).sum() > _MOSTLY * sum(not is_missing(text) for text in texts)
    codes, labels = _by_number(numbers) if is_ordered else _by_category(texts)
    left_out = int(((codes < 0) & is_counted).sum())
    notice = Notice.of(
        f"{counted(left_out, 'document')} without a value in {quoted(name)} left out of the trends"
    )
    return Groups(name, values, codes, labels, bool(is_ordered), False, [notice] * bool(left_out))


def _by_date(dates: Dates) -> Coding:
    for unit in UNITS[UNITS.index(dates.unit) :: -1]:
        codes, labels = dates.periods(unit)
        if len(labels) <= MOST_PERIODS:
            return codes, labels
    return _by_number(np.where(dates.is_dated, dates.parts[:, 0], np.nan))


def _by_number(numbers: np.ndarray) -> Coding:
    known, codes = np.isfinite(numbers), np.full(len(numbers), -1)
    distinct, codes[known] = np.unique(numbers[known], return_inverse=True)
    if len(distinct) <= MOST_PERIODS:
        return codes, [f"{number:.15g}" for number in distinct]
    width = _range_width(distinct)
    starts, codes[known] = np.unique(_range_numbers(numbers[known], width), return_inverse=True)
    reach = width - 1 if (distinct % 1 == 0).all() else width
    return codes, [f"{start:.15g} to {start + reach:.15g}" for start in starts * width]


def _range_width(distinct: np.ndarray) -> float:
    """Only ranges that hold a value count, so that a stray year 9999 does not widen them all."""
    finest = int(np.floor(np.log10(max(np.median(np.diff(distinct)), 1e-9))))
    widths = (digit * 10.0**power for power in count(finest) for digit in (1, 2, 5))
    return next(w for w in widths if len(np.unique(_range_numbers(distinct, w))) <= MOST_PERIODS)


def _range_numbers(numbers: np.ndarray, width: float) -> np.ndarray:
    return np.floor(np.round(numbers / width, 9)) + 0.0  # the sum turns -0 into 0


def _by_category(texts: np.ndarray) -> Coding:
    known, codes = texts != "", np.full(len(texts), -1)
    # Exports spell one venue in capitals and in title case. The first spelling is shown.
    places, keys = pd.factorize(np.array([unescaped(t).casefold() for t in texts[known]], object))
    largest = np.argsort(-np.bincount(places), kind="stable")[:MOST_CATEGORIES]
    ranks = np.full(len(keys), len(largest))
    ranks[largest] = np.arange(len(largest))
    codes[known] = ranks[places]
    spellings = texts[known][np.unique(places, return_index=True)[1]]
    return codes, [*map(unescaped, spellings[largest]), *[OTHERS] * (len(keys) > len(largest))]
