"""With one token in each chunk, the collapsed kernel is an exact Gibbs sampler."""

import re
from itertools import product

import jax
import numpy as np
import pytest
from scipy.special import gammaln

from jaxnrt.kernels.collapsed import collapsed_sweeps
from jaxnrt.kernels.tokens import Tokens
from tests.kernels.monte_carlo import Z_LIMIT, count_z, largest, mean_z

DOCS, WORDS = np.array([0, 0, 1, 1]), np.array([0, 1, 1, 2])
ALPHA, ETA, NUM_CHAINS = np.array([0.3, 0.8, 1.5]), 0.4, 8000


def log_joint(topics):
    by_doc, by_word = np.zeros((2, 3)), np.zeros((3, 3))
    np.add.at(by_doc, (DOCS, topics), 1)
    np.add.at(by_word, (WORDS, topics), 1)
    of_words = gammaln(by_word + ETA).sum() - gammaln(by_word.sum(axis=0) + 3 * ETA).sum()
    return gammaln(by_doc + ALPHA).sum() + of_words


def log_total_weights(topics):
    total = 0
    for token in range(4):
        others = np.eye(3)[np.delete(topics, token)]
        in_doc = (np.delete(DOCS, token) == DOCS[token]) @ others
        of_word = (np.delete(WORDS, token) == WORDS[token]) @ others
        total += np.log((in_doc + ALPHA) @ ((of_word + ETA) / (others.sum(axis=0) + 3 * ETA)))
    return total


@pytest.mark.parametrize(("capacity", "slots"), [(16, [0, 1, 15]), (64, [3, 19, 62])])
def test_the_posterior_and_the_fit(capacity, slots):
    # The last chunk is padding.
    tokens = Tokens(*(np.int32([*owners, end])[:, None] for owners, end in ((DOCS, 2), (WORDS, 3))))
    alpha, start = np.zeros(capacity, np.float32), np.full((5, 1), slots[0], np.int32)
    alpha[slots] = ALPHA
    keys = jax.random.split(jax.random.key(0), NUM_CHAINS)
    run = jax.vmap(lambda key: collapsed_sweeps(key, tokens, start, alpha, ETA, 31, 2, 3))
    topics, fits = run(keys)

    states = np.array(list(product(range(3), repeat=4)))
    chances = np.exp([log_joint(state) for state in states])
    chances /= chances.sum()
    assert np.isin(topics[:, :4], slots).all()
    seen = np.bincount(np.searchsorted(slots, topics[:, :4, 0]) @ [27, 9, 3, 1], minlength=81)
    assert largest(count_z(seen, NUM_CHAINS, chances)) < Z_LIMIT
    expected_fit = chances @ [log_total_weights(state) for state in states]
    assert abs(mean_z(fits.sum(axis=1), expected_fit)) < Z_LIMIT


def test_no_chunk_copies_the_table_of_documents():
    """Such a copy changes no draw, but makes a sweep cost chunks x documents x topics."""
    num_docs, num_topics, chunks = 1009, 32, np.zeros((3, 64), np.int32)
    priors = np.ones(num_topics, np.float32), np.float32(ETA)
    arguments = jax.random.key(0), Tokens(chunks, chunks), chunks, *priors, 2, num_docs, 3
    with jax.default_device(jax.devices("cpu")[0]):
        program = collapsed_sweeps.lower(*arguments).compile().as_text()
    table = rf"s32\[({num_docs},{num_topics}|{num_docs * num_topics})\]\S*"
    assert re.search(table, program)
    assert not re.search(rf"{table} copy\(", program)
