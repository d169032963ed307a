"""Predicting a text's words when documents repeat them, and the burstiness that does it best.

A document of N tokens is close to an urn. With b = exp(burstiness) - 1, a word has the weight of
its probability in a mention, plus b times its share of the document's other tokens. So a token that
is left out repeats another with the odds b, as it does in the model whatever the length.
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
        counts, probabilities, shares = self._left_out()
        weights = counts * np.log(probabilities + np.float32(math.expm1(burstiness)) * shares)
        totals = burstiness * self._num_with_others()
        return float((weights.sum(dtype=np.float64) - totals) / len(self.probabilities))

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
        (counts, probabilities, shares), num_tokens = self._left_out(), self._num_with_others()
        repeated = np.flatnonzero(counts > 1)
        counts, rivals = counts[repeated], probabilities[repeated] / shares[repeated]

        def excess(log_burstiness: float) -> float:
            """Of the tokens that repeats would explain over those that the urn expects."""
            odds = math.expm1(math.exp(log_burstiness))
            expected = num_tokens * odds / (1 + odds)
            return float((counts * (odds / (odds + rivals))).sum() / expected - 1)

        least, most = math.log(LEAST_BURSTINESS), math.log(MOST_BURSTINESS)
        if not len(repeated) or excess(least) <= 0:
            return 0.0
        if excess(most) >= 0:
            return MOST_BURSTINESS
        return math.exp(brentq(excess, least, most, xtol=1e-3))

    def _left_out(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each word of each document: its count, and a token's probability and others' share.

        The last token stands for all. Without the first, the rest may be repeats of no mention, so
        its word would seem too rare for the topics, and the burstiness too high.
        """
        counts = self.text.runs
        return counts, self.probabilities[np.cumsum(counts) - 1], self.text.own_shares

    def _num_with_others(self) -> int:
        """The tokens that are not alone in their documents."""
        return int(self.text.lengths[self.text.lengths > 1].sum())

    def _lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct lengths of documents, and the tokens in those of each."""
        lengths, num_docs = np.unique(self.text.lengths[self.text.lengths > 0], return_counts=True)
        return lengths, lengths * num_docs
