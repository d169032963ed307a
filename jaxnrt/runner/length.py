"""How long a run is: a given number of sweeps, or until more draws change little."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.chain.interface import Chain
from jaxnrt.metrics.convergence import straight_lines

# A run that stops by itself checks its averages from the first to the last of these times.
FEWEST_CHECKS, MOST_CHECKS = 4, 40
# In nats for a token. docs/benchmarks.md shows what longer runs gain in perplexity.
SETTLED = 7.5e-4
PROBED_DOCS, PROBED_WORDS = 256, 512
# A warm-up that grows ends at this check at the latest. It is level once its trend would move the
# log-likelihood by under LEVEL standard deviations in half of a usual run of kept draws.
MOST_WARMUP_CHECKS, HALF_RUN_CHECKS, LEVEL = 80, 8, 0.25


class Length(NamedTuple):
    """With an `interval`, `num_samples` is a ceiling, and the averages are compared that often.

    With a `warmup_interval`, `num_warmup` grows by that much until the log-likelihood is level.
    """

    num_warmup: int
    num_samples: int
    interval: int = 0
    warmup_interval: int = 0

    @classmethod
    def until_settled(cls, num_warmup: int, interval: int) -> "Length":
        return cls(num_warmup, MOST_CHECKS * interval, interval)

    @property
    def num_sweeps(self) -> int:
        return self.num_warmup + self.num_samples

    def is_time_to_check(self, num_done: int) -> bool:
        if not self.interval:
            return False
        checks, rest = divmod(num_done - self.num_warmup, self.interval)
        return rest == 0 and checks >= FEWEST_CHECKS - 1

    def after_warmup(self, likelihoods: np.ndarray) -> "Length":
        """With a longer warm-up, if that of these chains' log-likelihoods was too short."""
        step = self.warmup_interval
        if self.num_warmup >= MOST_WARMUP_CHECKS * step:
            return self
        late = likelihoods[:, self.num_warmup // 2 :]
        changes, scatters = straight_lines(late)
        shift = changes.mean() * min(HALF_RUN_CHECKS * step / late.shape[1], 0.5)
        if self.num_warmup >= FEWEST_CHECKS * step and abs(shift) <= LEVEL * scatters.mean():
            return self
        return self._replace(num_warmup=self.num_warmup + step)

    def ending_at(self, num_done: int) -> "Length":
        return Length(self.num_warmup, num_done - self.num_warmup)


class Probe:
    """Word probabilities in some documents, which do not depend on how topics are numbered."""

    def __init__(self, counts: sparse.csr_array) -> None:
        random, totals = np.random.default_rng(0), counts.sum(axis=0)
        lengths = counts.sum(axis=1)
        self._docs = random.choice(len(lengths), PROBED_DOCS, p=lengths / lengths.sum())
        self._words = random.choice(len(totals), PROBED_WORDS, p=totals / totals.sum())
        self._word_shares = totals[self._words] / totals.sum()

    def read(self, chain: Chain) -> np.ndarray:
        """(chains, documents, words), as multiples of each word's share of the corpus."""
        chances = [
            proportions @ topics.T / np.maximum(proportions.sum(axis=1, keepdims=True), 1e-30)
            for proportions, topics in chain.averages(self._docs, self._words)
        ]
        return np.maximum(chances / self._word_shares, 1e-30).astype(np.float32)


def divergence(later: np.ndarray, earlier: np.ndarray) -> float:
    """Kullback and Leibler's, between two readings of a probe, as a mean over the chains."""
    return float(np.mean(later * np.log(later / earlier) - later + earlier, dtype=np.float64))
