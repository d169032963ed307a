"""Draws from frozen counts, against each token's exact conditional and LDA's exact posterior."""

from itertools import product

import jax
import numpy as np
import pytest
from scipy.special import gammaln, xlogy

from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers import frozen
from jaxnrt.samplers.frozen import Counts, Dirichlets, draw_topics, sweep_batches
from jaxnrt.samplers.kernels.draws import threefry_key
from jaxnrt.samplers.kernels.tokens import Tokens
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest, mean_z

KEY = threefry_key(jax.random.key(0))
DOCS, WORDS, ETA = 3, 4, np.array([0.3, 0.1, 0.9, 0.3])


def counted(tokens, topics, capacity):
    tables = [np.zeros((size + 1, capacity), np.int32) for size in (DOCS, WORDS)]
    for table, owners in zip(tables, tokens, strict=True):
        np.add.at(table, (owners, topics), topics != REPEAT)
    by_doc, by_word = (table[:-1] for table in tables)
    return Counts(by_doc, by_word, by_word.sum(axis=0, dtype=np.int32))


def problem(num_topics, capacity, shape):
    random = np.random.default_rng(num_topics)
    tokens = Tokens(*(random.integers(size, size=shape, dtype=np.int32) for size in (DOCS, WORDS)))
    alpha = np.pad(random.gamma(2, 0.2, num_topics), (0, capacity - num_topics))
    priors = Dirichlets(*map(np.float32, (alpha, ETA, ETA.sum())))
    return tokens, random.integers(num_topics, size=shape, dtype=np.int32), priors


@pytest.mark.parametrize("repeat", [0, 0.5])
@pytest.mark.parametrize(("num_topics", "capacity"), [(1, 16), (5, 16), (40, 64), (200, 512)])
def test_a_token_is_drawn_given_all_the_others(num_topics, capacity, repeat):
    tokens, topics, priors = problem(num_topics, capacity, 3 * num_topics + 2)
    topics[1] = REPEAT if repeat else topics[1]
    counts, draws = counted(tokens, topics, capacity), 100_000
    for token in range(2):
        doc, word, old = (np.full(draws, one[token]) for one in (*tokens, topics))
        given = Tokens(doc, word), np.full(draws, repeat, np.float32), old, counts, priors
        new, totals = jax.jit(draw_topics)(KEY, *given)
        others = counted(Tokens(*np.delete(tokens, token, 1)), np.delete(topics, token), capacity)
        weights = (others.by_doc[doc[0]] + priors.alpha) * (others.by_word[word[0]] + ETA[word[0]])
        weights /= others.sizes + ETA.sum()
        np.testing.assert_allclose(totals, weights.sum(), rtol=1e-5)
        found, weights = np.bincount(new + 1, minlength=capacity + 1), np.append(repeat, weights)
        assert not found[weights == 0].any()
        if np.count_nonzero(weights) > 1:
            assert largest(count_z(found, draws, weights / weights.sum())) < Z_LIMIT


def test_the_counts_follow_the_topics_and_leave_out_padding():
    tokens, topics, priors = problem(20, 32, (4, 50))
    tokens.docs[:, -3:], tokens.words[:, -3:] = DOCS, WORDS
    given = tokens, np.full((4, 50), 0.1, np.float32), topics, counted(tokens, topics, 32), priors
    new, counts, totals = jax.device_get(jax.jit(sweep_batches)(KEY, *given))
    assert np.mean(new != topics) > 0.5
    assert np.isfinite(totals).all()
    assert (new == REPEAT).any()
    np.testing.assert_equal(tuple(counts), tuple(counted(tokens, new, 32)))


@pytest.mark.parametrize("burstiness", [0, 0.4])
def test_slabs_whose_batches_hold_one_token_draw_from_the_posterior(burstiness):
    """So whatever bias there is comes from the tokens that are drawn together."""
    words, lengths, alpha = (
        np.int32([0, 0, 1, 1, 2, 2]),
        np.array([2, 0, 3, 1]),
        np.array([0.7, 0.3]),
    )
    docs, second = np.repeat([0, 1, 2], [2, 3, 1]), [0, 1, REPEAT] if burstiness else [0, 1]
    states = np.array(list(product([0, 1], second, [0, 1], second, [0, 1], [0, 1])))

    def log_joint(topics):
        by_doc, by_word, sizes = counted(Tokens(docs, words), topics, 2)
        by_topic = gammaln(by_word + ETA[:, None]).sum() - gammaln(sizes + ETA.sum()).sum()
        scales = by_doc.sum(axis=1) @ np.log([2 / 3, 3 / 4, 1 / 2])  # N / (N + sum of alpha)
        repeats = xlogy(np.sum(topics == REPEAT), burstiness)
        return gammaln(by_doc + alpha).sum() + by_topic + scales + repeats

    def statistics(topics):
        return np.hstack([topics, topics[:, 1:] == topics[:, :-1]])

    probabilities = np.exp(list(map(log_joint, states)))
    # Two documents to a slab, and rows of words that are padding.
    slabs = frozen.Slabs(words, lengths, frozen.Slab(frozen.BATCHES, 2, 8, wide=False))
    random, draws = np.random.default_rng(0), [states[0]]
    for _ in range(4000):
        draws.append(slabs.sweep(draws[-1], alpha, ETA, burstiness, 2, random, lambda: None)[0])
    means = statistics(np.array(draws[1:])).reshape(50, -1, 11).mean(axis=1)
    assert (
        largest(mean_z(means, probabilities @ statistics(states) / probabilities.sum())) < Z_LIMIT
    )


def test_a_slab_holds_the_longest_document():
    assert frozen.Slab.of(np.array([3, 100_000, 0]), 10, wide=False).tokens >= 100_000
