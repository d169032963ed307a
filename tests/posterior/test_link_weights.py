"""RTM's regression of the links."""

import numpy as np
import pytest
from scipy.special import expit

from jaxnrt import Corpus
from jaxnrt.posterior.link_weights import NUM_PAIRS, LinkModel, fit_link_weights
from tests.samplers.kernels.monte_carlo import Z_LIMIT


@pytest.mark.parametrize(("name", "function"), [("logistic", expit), ("exponential", np.exp)])
def test_link_weights_give_the_observed_odds(name, function):
    """Two groups of pure documents: 80% of links are within one, and half of all pairs."""
    random, size, non_links = np.random.default_rng(0), 400, 4.0
    ends = 2 * random.integers(size // 2, size=(5000, 2)) + random.integers(2, size=(5000, 1))
    ends[:1000, 0] ^= 1
    corpus = Corpus(np.eye(2, dtype=int)[np.arange(size) % 2], ends)
    given = corpus.counts.toarray(), LinkModel(corpus.links, name, non_links)
    weights, intercept = fit_link_weights(random, *given).values()
    within = np.mean(np.equal(*np.array(corpus.links.nonzero()) % 2))
    probabilities = function(intercept + np.append(0, weights))
    expected = np.array([1 - within, within, within]) / (non_links / 2)
    # The rarest kind of pair is a fifth of those sampled.
    error = Z_LIMIT / np.sqrt(NUM_PAIRS / 5)
    np.testing.assert_allclose(probabilities / (1 - probabilities), expected, rtol=error)
