"""Native LDA and RTM against sums over every assignment of six tokens."""

import itertools
from dataclasses import replace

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


# Unlike the triangle, it lets two threads draw at once.
PATH = [(0, 1), (1, 2), (2, 3)]


def rtm_chain(config, corpus, threads, topics=None):
    model = LinkModel(corpus.links, config.link_function, 1.0)
    chain = RTMChain([0], Text.of(corpus.counts), threads, config.eta, model)
    given = {name: getattr(config, name) for name in ("alpha", "link_weights", "intercept")}
    chain.start(given | {"topics": np.zeros(corpus.num_tokens, int) if topics is None else topics})
    return chain


class Simultaneous:
    """Threads at their worst: none sees what the others do to documents until all have ended."""

    def __init__(self, by_doc):
        self.by_doc = by_doc

    def run(self, task, num_tasks):
        before, change, results = self.by_doc.copy(), 0, []
        for number in range(num_tasks):
            results.append(task(number))
            change += self.by_doc - before
            self.by_doc[:] = before
        self.by_doc += change
        return results


@pytest.mark.parametrize(
    "config",
    [linked("exponential", [1.8, 1.0], -2.0), linked("logistic", [6, 3], -2.0)],
    ids=["exponential", "logistic"],
)
def test_rtm(config):
    found = frequencies(rtm_chain(config, CORPUS, Threads()), 2000)
    assert largest(mean_z(found, exact_probabilities(config).ravel())) < Z_LIMIT
    assert largest(mean_z(found, exact_probabilities(lda.Config(**PRIORS)).ravel())) > 5 * Z_LIMIT


@pytest.mark.parametrize(
    "config",
    [linked("exponential", [1.8, 1.0], -2.0), linked("logistic", [4, 3], -3.0)],
    ids=["exponential", "logistic"],
)
@pytest.mark.parametrize("is_staged", [True, pytest.param(False, marks=pytest.mark.long)])
def test_rtm_on_threads_is_exact_unless_they_share_links(config, is_staged):
    chain = rtm_chain(config, Corpus(COUNTS, PATH), Threads(2))
    chain.threads = Simultaneous(chain.counts.by_doc)
    assert [docs.tolist() for docs in chain.stages[0]] == [[0], [2, 3]]
    if not is_staged:
        chain.stages = [[np.uint32([0, 2]), np.uint32([1, 3])]]
    z = largest(mean_z(frequencies(chain, 1500), exact_probabilities(config, PATH).ravel()))
    assert (z < Z_LIMIT) == is_staged


@pytest.mark.parametrize(
    ("function", "largest_weight", "intercept"),
    [("exponential", 6, -6.0), ("logistic", 25, -1.0)],
)
def test_rtm_with_several_rows_of_topics_and_of_links(function, largest_weight, intercept):
    """Two tokens of a hub, given its neighbours' topics."""
    random, size, num_links, eta = np.random.default_rng(0), 37, 21, 0.5
    counts = np.vstack([[1, 1], random.integers(1, 3, (num_links, 2))])
    corpus = Corpus(counts, [(0, other + 1) for other in range(num_links)])
    alpha, weights = random.uniform(0.1, 0.3, size), random.uniform(-0.3, 1, size) * largest_weight
    config = replace(linked(function, weights, intercept), alpha=alpha, eta=eta)
    topics = random.integers(size, size=corpus.num_tokens)
    chain = rtm_chain(config, corpus, Threads(), topics)
    chain.stages = [[np.uint32([0])]]

    by_word = chain.counts.by_word[:, :size] - np.eye(size)[topics[:2]]
    shares = chain.counts.by_doc[1:, :size] / counts[1:].sum(axis=1, keepdims=True)
    states = np.array(list(itertools.product(range(size), repeat=2)))
    n = np.eye(size)[states].sum(axis=1)
    of_words = (special.poch(alpha, n) / special.poch(2 * eta + by_word.sum(axis=0), n)).prod(1)
    of_words *= (eta + by_word[[0, 1], states]).prod(axis=1)
    link = special.expit if function == "logistic" else np.exp
    of_links = link(intercept + n / 2 * weights @ shares.T).prod(axis=1)

    def statistics(topics):
        own = (topics[..., None] == np.arange(size)).sum(axis=-2)
        return np.concatenate([own, topics[..., :1] == topics[..., 1:]], axis=-1)

    found = statistics(draws_of(chain, 1000)[..., :2]).mean(axis=1)
    for power, is_right in ((1, True), (0.8, False)):
        exact = np.average(statistics(states), 0, of_words * of_links**power)
        assert (largest(mean_z(found, exact)) < Z_LIMIT) == is_right


def test_rtm_is_exact_where_the_tilt_is_cut_off():
    """A tilt of 32 against a prior that nearly undoes it."""
    config = replace(linked("exponential", [0, 32], -32.0), alpha=np.float32([1, 1e-14]))
    chain = rtm_chain(config, Corpus([[1], [1]], [(0, 1)]), Threads(), np.array([0, 1]))
    chain.stages, odds = [[np.uint32([0])]], 1e-14 * np.exp(32)
    found = draws_of(chain, 200)[..., :1].mean(axis=1)
    assert largest(mean_z(found, odds / (1 + odds))) < Z_LIMIT


def test_the_log_likelihood_of_rtm_leaves_out_the_links():
    """All tokens stay in the first topic, though the links are tilted against it."""
    config = replace(linked("logistic", [-3, 1], -2.0), alpha=np.float32([0.3, 1e-20]))
    lengths, totals = COUNTS.sum(axis=1, keepdims=True), COUNTS.sum(axis=0)
    typical = (lengths - 0.2) / (lengths + 0.3) * (totals - 0.1) / (totals + 0.4).sum()
    found = rtm_chain(config, CORPUS, Threads()).sweep(np.random.default_rng(0))
    assert found == pytest.approx(np.log(np.repeat(typical, COUNTS.ravel())).mean(), rel=1e-5)
