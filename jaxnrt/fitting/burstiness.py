"""Predicting a text's words when documents repeat them, and the burstiness that does it best.

A document of N tokens is close to an urn. With b = exp(burstiness) - 1, a word has the weight of
its probability in a mention, plus b / N for each other token of it in the document.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln

from jaxnrt.native.cells import Text
from jaxnrt.posterior.priors import MOST_BURSTINESS

# Anything less counts as none.
LEAST_BURSTINESS = 1e-3


class Predictions(NamedTuple):
    """For each token, the probability of its word in a mention, given all the other tokens."""

    text: Text
    probabilities: np.ndarray

    def mean_log_probability(self, burstiness: float) -> float:
        odds, (lengths, num_tokens) = math.expm1(burstiness), self._lengths()
        weights = np.log(self.probabilities + np.float32(odds) * self.text.own_shares)
        totals = num_tokens @ np.log1p(odds * (1 - 1 / lengths))
        return float((weights.sum(dtype=np.float64) - totals) / len(weights))

    def mean_log_probability_in_turn(self, burstiness: float) -> float:
        """With only a word's earlier tokens in the urn, so that topics must predict its first."""
        if not burstiness:
            return self.mean_log_probability(0)
        odds, (lengths, num_tokens) = math.expm1(burstiness), self._lengths()
        weights = np.log(self.probabilities + np.float32(odds) * self.text.earlier_shares)
        urns = lengths / odds
        totals = num_tokens @ ((gammaln(urns + lengths) - gammaln(urns)) / lengths - np.log(urns))
        return float((weights.sum(dtype=np.float64) - totals) / len(weights))

    def likeliest_burstiness(self) -> float:
        """The one that maximises `mean_log_probability`."""
        repeated, (lengths, num_tokens) = np.flatnonzero(self.text.own_shares > 0), self._lengths()
        rivals = self.probabilities[repeated] / self.text.own_shares[repeated]

        def excess(log_burstiness: float) -> float:
            """Of the tokens that repeats would explain over those that the urn expects."""
            odds = math.expm1(math.exp(log_burstiness))
            others = odds * (1 - 1 / lengths)
            expected = num_tokens @ (others / (1 + others))
            return float((odds / (odds + rivals)).sum(dtype=np.float64) / expected - 1)

        least, most = math.log(LEAST_BURSTINESS), math.log(MOST_BURSTINESS)
        if not len(repeated) or excess(least) <= 0:
            return 0.0
        if excess(most) >= 0:
            return MOST_BURSTINESS
        return math.exp(brentq(excess, least, most, xtol=1e-3))

    def _lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct lengths of documents, and the tokens in those of each."""
        lengths, num_docs = np.unique(self.text.lengths[self.text.lengths > 0], return_counts=True)
        return lengths, lengths * num_docs
