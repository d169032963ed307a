"""Each theme's part of the documents of each year, venue or other group."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from jaxnrt.themes.groups import Groups

CONFIDENCE, FALSE_CALLS = 0.9, 0.05
RISING, FALLING = "rising", "falling"


def wilson_intervals(
    counts: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each count's share of its row's total, and the two ends of its score interval."""
    z, totals = ndtri(0.5 + CONFIDENCE / 2), np.maximum(totals, 1)[:, None]
    shares, middle = counts / totals, (counts + z**2 / 2) / (totals + z**2)
    reach = z * np.sqrt(counts * (1 - shares) + z**2 / 4) / (totals + z**2)
    return shares, np.clip(middle - reach, 0, shares), np.clip(middle + reach, shares, 1)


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
        return np.asarray(self.counts / np.maximum(self.totals, 1)[:, None])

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
