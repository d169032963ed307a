"""Native LDA and RTM against sums over every assignment of six tokens."""

import itertools

import numpy as np
import pytest
from scipy import sparse, special

from jaxnrt import Corpus
from jaxnrt.native.cells import Text
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.rtm import RTMChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.samplers import lda
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, mean_z
from tests.samplers.test_lda_and_rtm import COUNTS, LINKS, PRIORS, exact_probabilities, linked

CORPUS = Corpus(COUNTS, LINKS)
NUM_BATCHES = 64


def draws_of(chain, batch_sweeps):
    random, draws = np.random.default_rng(0), []
    for _ in range((NUM_BATCHES + 1) * batch_sweeps):
        chain.sweep(random)
        draws.append(chain.counts.topics.copy())
    return np.reshape(draws[batch_sweeps:], (NUM_BATCHES, batch_sweeps, -1))


def frequencies(chain, batch_sweeps=600):
    """Of how many tokens each of the first three documents has in topic 0, for each batch."""
    in_first = np.add.reduceat(draws_of(chain, batch_sweeps) == 0, [0, 3, 4], axis=-1, dtype=int)
    shape = COUNTS.sum(axis=1)[:3] + 1
    cells = np.ravel_multi_index(tuple(np.moveaxis(in_first, -1, 0)), shape)
    return (cells[..., None] == np.arange(shape.prod())).mean(axis=1)


@pytest.mark.parametrize("num_threads", [1, 2, 3])
def test_lda(num_threads):
    chain = LDAChain([0], Text.of(CORPUS.counts), Threads(num_threads), PRIORS["eta"])
    chain.start({"topics": np.zeros(6, int), "alpha": PRIORS["alpha"]})
    assert (
        largest(mean_z(frequencies(chain), exact_probabilities(lda.Config(**PRIORS)).ravel()))
        < Z_LIMIT
    )


@pytest.mark.parametrize("num_threads", [1, pytest.param(2, marks=pytest.mark.long)])
def test_lda_with_repeats(num_threads):
    chain = LDAChain([0], Text.of(CORPUS.counts), Threads(num_threads), PRIORS["eta"])
    chain.start({"topics": np.zeros(6, int), "alpha": PRIORS["alpha"], "burstiness": 0.4})
    found = frequencies(chain)
    for burstiness, is_right in ((0.4, True), (0.25, False)):
        exact = exact_probabilities(lda.Config(**PRIORS, burstiness=burstiness)).ravel()
        assert (largest(mean_z(found, exact)) < Z_LIMIT) == is_right


# A token that joins a topic adds to its weight for the next if alpha is small, and else takes away.
@pytest.mark.parametrize(("alpha_sum", "eta"), [(1.0, 0.5), (300.0, 0.05)])
def test_lda_with_several_rows_of_topics(alpha_sum, eta):
    size, words = 37, np.array([0, 0, 1])
    alpha = alpha_sum * np.random.default_rng(0).dirichlet(np.full(size, 5))
    states = np.array(list(itertools.product(range(size), repeat=3)))
    is_in = states[..., None] == np.arange(size)
    n, by_word = is_in.sum(axis=1), [is_in[:, words == word].sum(axis=1) for word in (0, 1)]
    weights = special.poch(alpha, n) * np.prod(special.poch(eta, by_word), axis=0)
    weights = (weights / special.poch(2 * eta, n)).prod(axis=1)

    def statistics(topics):
        own = (topics[..., None] == np.arange(size)).reshape(*topics.shape[:-1], -1)
        return np.concatenate([own, topics == np.roll(topics, 1, axis=-1)], axis=-1)

    chain = LDAChain([0], Text.of(sparse.csr_array([[2, 1]])), Threads(), eta)
    chain.start({"topics": np.zeros(3, int), "alpha": alpha})
    found = statistics(draws_of(chain, 1000)).mean(axis=1)
    assert largest(mean_z(found, np.average(statistics(states), 0, weights))) < Z_LIMIT


@pytest.mark.parametrize(
    "config",
    [linked("exponential", [1.8, 1.0], -2.0), linked("logistic", [6, 3], -2.0)],
    ids=["exponential", "logistic"],
)
def test_rtm(config):
    text = Text.of(CORPUS.counts)
    chain = RTMChain([0], text, config.eta, LinkModel(CORPUS.links, config.link_function, 1.0))
    chain.start({"topics": np.zeros(6, int), "alpha": config.alpha})
    chain.parameters |= {"link_weights": config.link_weights, "intercept": config.intercept}
    found = frequencies(chain, 2000)
    assert largest(mean_z(found, exact_probabilities(config).ravel())) < Z_LIMIT
    assert largest(mean_z(found, exact_probabilities(lda.Config(**PRIORS)).ravel())) > 5 * Z_LIMIT
