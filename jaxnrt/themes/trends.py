"""Each theme's part of the documents of each year, venue or other group."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from jaxnrt.corpus.dates import is_missing, read_dates
from jaxnrt.corpus.notices import Notice
from jaxnrt.themes import periods
from jaxnrt.utils.text import unescaped
from jaxnrt.utils.wording import counted, quoted

MOST_CATEGORIES, OTHERS = 20, "(others)"
FEW_DOCUMENTS = 10
_MOSTLY = 0.9  # a few "unknown" do not turn numbers into categories


class Groups(NamedTuple):
    name: str
    values: list[str]  # as they were given
    codes: np.ndarray  # each document's group, or -1
    labels: list[str]  # if ordered, also of the periods without documents
    steps: list[int]  # these two are as in `Periods`
    unit: str
    is_ordered: bool  # numbers or dates, not categories
    is_time: bool  # dates that name their year
    notices: list[str]


def find_groups(name: str, values: list[str], is_counted: np.ndarray) -> Groups:
    """Documents without a value, and those not `is_counted`, are in no group."""
    texts = np.where(is_counted, np.array([text.strip() for text in values], object), "")
    if dates := read_dates(values, name):
        dates = dates._replace(parts=dates.parts * is_counted[:, None])
        is_time = bool(dates.parts[:, 0].any())
        return Groups(name, values, *periods.of_dates(dates), True, is_time, dates.notices)
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), float)
    numbers[~(np.abs(numbers) < 1e15)] = np.nan
    # Among categories "NA" may be a place, but among numbers it is a gap.
    is_ordered = np.isfinite(numbers).sum() > _MOSTLY * sum(not is_missing(text) for text in texts)
    found = periods.of_numbers(numbers) if is_ordered else periods.Periods(*_by_category(texts), [])
    left_out = int(((found.codes < 0) & is_counted).sum())
    notice = Notice.of(
        f"{counted(left_out, 'document')} without a value in {quoted(name)} left out of the trends"
    )
    notices: list[str] = [notice] if left_out else []
    return Groups(name, values, *found, bool(is_ordered), False, notices)


def _by_category(texts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    known, codes = texts != "", np.full(len(texts), -1)
    # Exports spell one venue in capitals and in title case. The first spelling is shown.
    places, keys = pd.factorize(np.array([unescaped(t).casefold() for t in texts[known]], object))
    largest = np.argsort(-np.bincount(places), kind="stable")[:MOST_CATEGORIES]
    ranks = np.full(len(keys), len(largest))
    ranks[largest] = np.arange(len(largest))
    codes[known] = ranks[places]
    spellings = texts[known][np.unique(places, return_index=True)[1]]
    labels = list(map(unescaped, spellings[largest]))
    return codes, [*labels, OTHERS] if len(keys) > len(largest) else labels


CONFIDENCE, FALSE_CALLS = 0.9, 0.05
RISING, FALLING = "rising", "falling"


def wilson_intervals(
    counts: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each count's share of its row's total, and the two ends of its score interval.

    All are NaN in a row without documents.
    """
    z, totals = ndtri(0.5 + CONFIDENCE / 2), np.where(totals > 0, totals, np.nan)[:, None]
    shares, middle = counts / totals, (counts + z**2 / 2) / (totals + z**2)
    reach = z * np.sqrt(counts * (1 - shares) + z**2 / 4) / (totals + z**2)
    return shares, np.clip(middle - reach, 0, shares), np.clip(middle + reach, shares, 1)


def fewest_for_scale(totals: np.ndarray) -> int:
    """A smaller group sets no chart's scale. Those that do hold half of the documents or more."""
    sizes = np.sort(totals)
    return int(min(sizes[np.searchsorted(sizes.cumsum(), sizes.sum() / 2)], FEW_DOCUMENTS))


def passes_holm(p_values: np.ndarray) -> np.ndarray:
    """Which tests reject, with a probability of at most FALSE_CALLS that any does so wrongly."""
    order = np.argsort(p_values, kind="stable")
    is_low = p_values[order] <= FALSE_CALLS / np.arange(len(order), 0, -1)
    return np.asarray(np.logical_and.accumulate(is_low)[np.argsort(order)])


class Trend(NamedTuple):
    """Whole documents are counted, so a theme has no share where no document is about it."""

    groups: Groups
    counts: np.ndarray  # (groups, themes)

    @classmethod
    def of(cls, groups: Groups, labels: np.ndarray, number: int) -> "Trend":
        known = (groups.codes >= 0) & (labels >= 0)
        counts = np.zeros((len(groups.labels), number), np.int64)
        np.add.at(counts, (groups.codes[known], labels[known]), 1)
        return cls(groups, counts)

    @property
    def totals(self) -> np.ndarray:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def shares(self) -> np.ndarray:
        return wilson_intervals(self.counts, self.totals)[0]

    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        return wilson_intervals(self.counts, self.totals)[1:]

    def scores(self, start: int = 0) -> np.ndarray:
        """The Cochran-Armitage test on the documents' ranks in time, in standard errors.

        With ranks, a stray year 1900 has no more say than any early paper. Groups before `start`
        are left out.
        """
        counts, totals = self.counts[start:], self.totals[start:]
        size = max(totals.sum(), 1)
        ranks = totals.cumsum() - totals / 2 - size / 2
        overall = counts.sum(axis=0) / size
        variances = overall * (1 - overall) * (totals @ ranks**2) * size / max(size - 1, 1)
        return np.asarray(ranks @ counts / np.sqrt(np.maximum(variances, 1e-12)))

    def directions(self) -> list[str]:
        """RISING, FALLING or nothing. Holm's rule allows for testing all the themes at once.

        A reader takes the word for the present, so a theme that has clearly turned gets none.
        """
        called = [""] * self.counts.shape[1]
        if self.groups.is_ordered and len(self.counts) > 1:
            scores, tested = self.scores(), np.flatnonzero(self.counts.any(axis=0))
            lately = np.sign(scores) * self.scores(self.halves()[0])
            has_turned = 2 * ndtr(lately) < FALSE_CALLS / max(len(tested), 1)
            for theme in tested[passes_holm(2 * ndtr(-np.abs(scores[tested])))]:
                if not has_turned[theme]:
                    called[theme] = RISING if scores[theme] > 0 else FALLING
        return called

    def halves(self) -> tuple[int, np.ndarray, np.ndarray]:
        """Where the later half of the documents starts, and the shares before and from there."""
        split = int(np.abs(self.totals.cumsum()[:-1] - self.totals.sum() / 2).argmin()) + 1
        early, late = self.counts[:split].sum(axis=0), self.counts[split:].sum(axis=0)
        return split, early / max(early.sum(), 1), late / max(late.sum(), 1)
