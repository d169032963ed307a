"""The topics' shares in groups of documents, such as years."""

import re
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from jaxnrt.models.base import TopicModel
from jaxnrt.report.documents import as_column, lengths, own_topics
from jaxnrt.report.text import one_line

MOST_PERIODS, MOST_CATEGORIES, OTHERS = 60, 20, "(others)"
FEW_DOCUMENTS = 10  # a smaller group is drawn pale
_MOSTLY = 0.9  # a few "in press" do not turn years into categories
_DATE = re.compile(r"\d{4}(?:-\d\d){0,2}(?=$|[T ])")
_YEAR_FIRST = re.compile(r"([12]\d{3})[/.]?(0[1-9]|1[0-2])[/.]?([0-2]\d|3[01])(?:[T ].*)?")
# A year, and no other number of three digits or more.
_ONE_YEAR = re.compile(r"(?:(?!\d{3}).)*([12]\d{3})(?!\d)(?:(?!\d{3}).)*")
_MISSING = {"na", "n/a", "#n/a", "nan", "nat", "null", "none", "n.d.", "-", "?"}
_DAY, _MONTH, _YEAR = 10, 7, 4  # the lengths of ISO dates

# For each distinct value, the number of its group or -1; and the groups' labels.
Grouping = tuple[np.ndarray, list[str]]


class Trend(NamedTuple):
    name: str
    labels: list[str]
    is_ordered: bool  # numbers or dates, not categories
    documents: np.ndarray  # (groups,)
    tokens: np.ndarray  # (groups, topics)

    @property
    def shares(self) -> np.ndarray:
        return np.asarray(self.tokens / self.tokens.sum(axis=1, keepdims=True))

    def halves(self) -> tuple[int, np.ndarray, np.ndarray]:
        """Where the later half of the documents starts, and the shares before and from there."""
        before = self.documents.cumsum()[:-1]
        split = int(np.abs(before - self.documents.sum() / 2).argmin()) + 1
        early, late = self.tokens[:split].sum(axis=0), self.tokens[split:].sum(axis=0)
        return split, early / early.sum(), late / late.sum()


def find_trend(model: TopicModel, values: Any) -> Trend:
    """Documents without a value or without words are in no group."""
    name, sizes = getattr(values, "name", None), lengths(model)
    texts = np.array([text.strip() for text in as_column(model, values, "trend")], object)
    rows = np.flatnonzero((texts != "") & (sizes > 0))
    codes, distinct = pd.factorize(texts[rows])
    counts = np.bincount(codes, minlength=len(distinct))
    periods = _by_period(distinct, counts)
    group_of_value, labels = periods or _by_category(distinct, counts)
    groups = group_of_value[codes]
    rows, groups = rows[groups >= 0], groups[groups >= 0]
    members = sparse.csr_array((sizes[rows], (groups, rows)), (len(labels), len(sizes)))
    return Trend(
        name="group" if name is None else one_line(str(name), 60),
        labels=labels,
        is_ordered=periods is not None,
        documents=np.bincount(groups, minlength=len(labels)),
        tokens=members @ own_topics(model),
    )


def _by_period(values: np.ndarray, counts: np.ndarray) -> Grouping | None:
    # Among categories "NA" may be a place, but among years it is a gap.
    counts = counts * np.array([text.casefold() not in _MISSING for text in values], bool)
    periods = _by_date(_rewritten(values, _YEAR_FIRST, "-"), counts)
    periods = periods or _by_number(values, counts) or _by_date(values, counts)
    if periods or len(values) <= MOST_CATEGORIES:
        return periods
    # In 03/02/2015 only the year is sure.
    years = _by_number(_rewritten(values, _ONE_YEAR), counts)
    return years if years and len(years[1]) > 1 else None


def _rewritten(values: np.ndarray, layout: re.Pattern[str], mark: str = "") -> np.ndarray:
    """The parts that `layout` captures, or nothing."""
    matches = map(layout.fullmatch, values)
    return np.array([mark.join(match.groups()) if match else "" for match in matches], object)


def _by_number(values: np.ndarray, counts: np.ndarray) -> Grouping | None:
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), float)
    known = np.abs(numbers) < 1e15
    if counts[known].sum() <= _MOSTLY * counts.sum():
        return None
    distinct, groups = np.unique(numbers[known], return_inverse=True)
    if len(distinct) <= MOST_PERIODS:
        return _spread(groups, known), [f"{number:.15g}" for number in distinct]
    width = _range_width(distinct)
    starts, groups = np.unique(_range_numbers(numbers[known], width), return_inverse=True)
    reach = width - 1 if (distinct % 1 == 0).all() else width
    labels = [f"{start:.15g} to {start + reach:.15g}" for start in starts * width]
    return _spread(groups, known), labels


def _range_width(distinct: np.ndarray) -> float:
    """Only ranges that hold a value count, so that a stray year 9999 does not widen them all."""
    finest = int(np.floor(np.log10(max(np.median(np.diff(distinct)), 1e-9))))
    widths = (digit * 10.0**power for power in count(finest) for digit in (1, 2, 5))
    return next(w for w in widths if len(np.unique(_range_numbers(distinct, w))) <= MOST_PERIODS)


def _range_numbers(numbers: np.ndarray, width: float) -> np.ndarray:
    return np.floor(np.round(numbers / width, 9)) + 0.0  # the sum turns -0 into 0


def _by_date(values: np.ndarray, counts: np.ndarray) -> Grouping | None:
    dates = np.array([match[0] if (match := _DATE.match(text)) else "" for text in values], str)
    known = dates != ""
    if counts[known].sum() <= _MOSTLY * counts.sum():
        return None
    for length in (_DAY, _MONTH):
        labels, groups = np.unique(dates[known].astype(f"U{length}"), return_inverse=True)
        if len(labels) <= MOST_PERIODS and all(len(label) == length for label in labels):
            return _spread(groups, known), labels.tolist()
    return _by_number(dates.astype(f"U{_YEAR}").astype(object), counts)


def _by_category(values: np.ndarray, counts: np.ndarray) -> Grouping:
    largest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    groups = np.full(len(values), len(largest))
    groups[largest] = np.arange(len(largest))
    labels = [one_line(text, 60) for text in values[largest]]
    return groups, labels + [OTHERS] * (len(values) > len(largest))


def _spread(groups: np.ndarray, known: np.ndarray) -> np.ndarray:
    of_every_value = np.full(len(known), -1)
    of_every_value[known] = groups
    return of_every_value
