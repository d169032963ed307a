"""LDA and RTM against sums over every assignment of six tokens to two topics."""

import itertools

import jax
import numpy as np
import pytest
from scipy import special

from jaxnrt import Corpus
from jaxnrt.samplers import lda, prepare, rtm
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, mean_z
from tests.samplers.many_chains import HALF_OPTIMISED

pytestmark = pytest.mark.long

# A triangle, so that no order of visits can ignore a link, and an empty document.
COUNTS = np.array([[2, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0]])
LINKS = [(0, 1), (1, 2), (0, 2), (2, 3)]
PRIORS = {"alpha": np.float32([0.3, 0.8]), "eta": 0.4}
NUM_CHAINS, NUM_SWEEPS = 512, 240


def linked(function, weights, intercept):
    return rtm.Config(
        **PRIORS, link_weights=np.float32(weights), intercept=intercept, link_function=function
    )


def exact_probabilities(config, links=LINKS):
    """The posterior of how many tokens each of the first three documents has in topic 0."""
    docs, words = np.repeat(np.nonzero(COUNTS), COUNTS[COUNTS > 0], axis=1)
    probabilities = np.zeros(COUNTS.sum(axis=1)[:3] + 1)
    ranks = np.concatenate([np.arange(count) for count in COUNTS.ravel()])
    lengths = COUNTS.sum(axis=1)
    for topics in map(np.array, itertools.product([0, 1, -1], repeat=len(docs))):
        by_doc, by_word, is_mention = np.zeros((4, 2)), np.zeros((3, 2)), topics >= 0
        np.add.at(by_doc, (docs, topics), is_mention)
        np.add.at(by_word, (words, topics), is_mention)
        weight = np.prod(getattr(config, "burstiness", 0) * ranks[~is_mention])
        # A document's rates are Gamma(alpha), scaled so that their sum has its length as the mean.
        weight *= np.prod((lengths / (lengths + config.alpha.sum())) ** by_doc.sum(axis=1))
        weight *= special.gamma(by_doc + config.alpha).prod()
        weight *= special.gamma(by_word + config.eta).prod()
        weight /= special.gamma((by_word + config.eta).sum(axis=0)).prod()
        shares = by_doc / np.maximum(by_doc.sum(axis=1, keepdims=True), 1)
        for first, second in links if isinstance(config, rtm.Config) else []:
            predictor = config.intercept + config.link_weights @ (shares[first] * shares[second])
            weight *= (special.expit if config.link_function == "logistic" else np.exp)(predictor)
        probabilities[tuple(by_doc[:3, 0].astype(int))] += weight
    return probabilities / probabilities.sum()


def frequencies(sampler, config):
    """Those of the same table, for each chain."""
    data = prepare(Corpus(COUNTS, LINKS))

    def run(key):
        def sweep(state, key):
            state, _ = sampler.step(key, state, data, config)
            return state, state.tokens.doc_counts[data.doc_rows[:3], 0]

        keys = jax.random.split(key, NUM_SWEEPS + 1)
        return jax.lax.scan(sweep, sampler.init(keys[0], data, config), keys[1:])[1]

    program = jax.jit(jax.vmap(run), compiler_options=HALF_OPTIMISED)
    draws = np.asarray(program(jax.random.split(jax.random.key(0), NUM_CHAINS)))[:, 80:]
    shape = COUNTS.sum(axis=1)[:3] + 1
    cells = np.ravel_multi_index(tuple(draws.T), shape)
    return (cells[..., None] == np.arange(shape.prod())).mean(axis=0)


def test_lda():
    config = lda.Config(**PRIORS)
    found = frequencies(lda, config)
    assert largest(mean_z(found, exact_probabilities(config).ravel())) < Z_LIMIT


def test_lda_with_repeats():
    found = frequencies(lda, lda.Config(**PRIORS, burstiness=0.4))
    for burstiness, is_right in ((0.4, True), (0.25, False)):
        exact = exact_probabilities(lda.Config(**PRIORS, burstiness=burstiness)).ravel()
        assert (largest(mean_z(found, exact)) < Z_LIMIT) == is_right


@pytest.mark.parametrize(
    "config",
    [linked("exponential", [1.8, 1.0], -2.0), linked("logistic", [6, 3], -2.0)],
    ids=["exponential", "logistic"],
)
def test_rtm(config):
    found = frequencies(rtm, config)
    assert largest(mean_z(found, exact_probabilities(config).ravel())) < Z_LIMIT
    assert largest(mean_z(found, exact_probabilities(lda.Config(**PRIORS)).ravel())) > 5 * Z_LIMIT
