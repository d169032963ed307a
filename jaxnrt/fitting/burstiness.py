"""Predicting a text's words when documents repeat them, and the burstiness that does it best.

A document of N tokens is close to an urn. With b = exp(burstiness) - 1, a word has the weight of
its probability in a mention, plus b / N for each other token of it in the document.
"""

import math

import numpy as np
from scipy.optimize import brentq

from jaxnrt.native.cells import Text
from jaxnrt.posterior.priors import MOST_BURSTINESS

# Anything less counts as none.
LEAST_BURSTINESS = 1e-3


def mean_log_probability(text: Text, probabilities: np.ndarray, burstiness: float) -> float:
    """Of each token's word given all the other tokens, from its probability in a mention."""
    odds, (lengths, num_tokens) = math.expm1(burstiness), _lengths(text)
    weights = np.log(probabilities + np.float32(odds) * text.own_shares).sum(dtype=np.float64)
    return float((weights - num_tokens @ np.log1p(odds * (1 - 1 / lengths))) / len(text.words))


def likeliest_burstiness(text: Text, probabilities: np.ndarray) -> float:
    """The one that maximises `mean_log_probability`."""
    repeated, (lengths, num_tokens) = np.flatnonzero(text.own_shares > 0), _lengths(text)
    rivals = probabilities[repeated] / text.own_shares[repeated]

    def excess(log_burstiness: float) -> float:
        """Of the tokens that repeats would explain over those that the urn expects, as a share."""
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


def _lengths(text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The distinct lengths of documents, and the tokens in those of each."""
    lengths, num_docs = np.unique(text.lengths[text.lengths > 0], return_counts=True)
    return lengths, lengths * num_docs
