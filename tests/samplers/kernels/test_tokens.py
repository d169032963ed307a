"""Token draws against their exact probabilities."""

import jax
import numpy as np
import pytest
from scipy import stats

from jaxnrt.samplers.kernels import draws
from jaxnrt.samplers.kernels.tokens import (
    DECAY_BITS,
    DECAY_ROWS,
    VECTOR,
    Reach,
    Repeats,
    Tokens,
    allocate_tokens,
    block_shape,
    count_topics,
)
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest

DOCS, WORDS = 3, 2
SHAPE = (3, 40_000)
PADDING = 5
# Two weights, each rounded up by at most 2^-6.
MOST_KEPT = 2**-5
KEY = draws.threefry_key(jax.random.key(0))
allocate = jax.jit(allocate_tokens)


class Problem:
    """Random tokens and weights; a third of the documents' weights are 0."""

    def __init__(self, num_topics, with_reach):
        random = np.random.default_rng(num_topics)
        self.real = np.arange(np.prod(SHAPE)).reshape(SHAPE) < np.prod(SHAPE) - PADDING
        owners = (np.where(self.real, random.integers(n, size=SHAPE), n) for n in (DOCS, WORDS))
        self.tokens = Tokens(*(table.astype(np.int32) for table in owners))
        self.old_topics = random.integers(num_topics, size=SHAPE, dtype=np.int32)
        self.doc_weights = random.gamma(2, size=(DOCS, num_topics)).astype(np.float32)
        self.doc_weights[(np.arange(DOCS)[:, None] + np.arange(num_topics)) % 3 == 0] = 0
        self.word_weights = random.gamma(2, size=(WORDS, num_topics)).astype(np.float32)
        levels = random.permutation(np.int32([5, 5, 6, 7])[np.arange(num_topics) % 4])
        reaches = random.integers(6, 8, SHAPE, np.int32)
        self.reach = Reach(levels, reaches, np.int32(5)) if with_reach else None

    def allocate(self, shift=0):
        old_topics = (self.old_topics + shift) % self.doc_weights.shape[1]
        arguments = self.tokens, old_topics, self.doc_weights, self.word_weights, self.reach
        return jax.device_get(allocate(KEY, *arguments))

    def drawn(self):
        """The topics, and the tokens that took a fresh one. The others must keep any old topic."""
        topics, others = self.allocate().topics, self.allocate(shift=1).topics
        kept = self.real & (topics != others)
        np.testing.assert_array_equal(topics[kept], self.old_topics[kept])
        assert kept.mean() <= MOST_KEPT
        return topics, self.real & ~kept


@pytest.fixture(params=[3, 40, 200, 600])
def num_topics(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["no reach", "reach"])
def problem(request, num_topics):
    return Problem(num_topics, request.param)


def test_topics_follow_the_weights(problem, num_topics):
    topics, fresh = problem.drawn()
    # Tokens of one kind share a document, a word and a reach.
    weights = (problem.doc_weights[:, None] * problem.word_weights)[None].astype(np.float64)
    kinds = problem.tokens.docs * WORDS + problem.tokens.words
    if problem.reach is not None:
        gaps = np.array([6, 7])[:, None, None, None] - problem.reach.topic_levels
        weights = weights * np.where(gaps >= 0, 2.0 ** (-DECAY_BITS * gaps), 0)
        kinds = kinds + (problem.reach.token_reaches - 6) * DOCS * WORDS
    probabilities = (weights / weights.sum(axis=-1, keepdims=True)).reshape(-1, num_topics)
    counts = np.zeros(probabilities.shape, int)
    np.add.at(counts, (kinds[fresh], topics[fresh]), 1)
    trials = counts.sum(axis=1, keepdims=True)
    assert counts[probabilities == 0].sum() == 0

    # Thousands of cells are judged together, as one chi-squared; small ones are pooled.
    expected, large = trials * probabilities, trials * probabilities >= 10
    pooled = np.where(large, 0, counts).sum(axis=1), np.where(large, 0, probabilities).sum(axis=1)
    assert largest(count_z(pooled[0], trials[:, 0], pooled[1])) < Z_LIMIT
    statistic = ((counts - expected)[large] ** 2 / (expected * (1 - probabilities))[large]).sum()
    assert largest(stats.norm.isf(min(stats.chi2.sf(statistic, large.sum()), 0.5))) < Z_LIMIT


@pytest.mark.parametrize("with_reach", [False, True])
def test_a_token_repeats_in_proportion_to_its_rank(with_reach):
    problem = Problem(40, with_reach)
    ranks = np.random.default_rng(0).integers(3, size=SHAPE, dtype=np.int32)
    problem.old_topics[:] = -2  # which tells the tokens that were kept
    given = problem.tokens, problem.old_topics, problem.doc_weights, problem.word_weights
    topics = np.asarray(allocate(KEY, *given, problem.reach, Repeats(ranks, 30.0)).topics)
    fresh = problem.real & (topics != -2)
    (docs, words), repeats = (owners[fresh] for owners in problem.tokens), 30.0 * ranks[fresh]
    weights = problem.doc_weights[docs] * problem.word_weights[words].astype(np.float64)
    if with_reach:  # relative to a repeat, whose level is 5
        levels, reaches, _ = problem.reach
        weights *= (levels <= reaches[fresh][:, None]) * 2.0 ** (DECAY_BITS * (levels - 5))
    expected, is_repeat = repeats / (repeats + weights.sum(axis=1)), topics[fresh] == -1
    assert not is_repeat[repeats == 0].any()
    for own in (repeats == 30, repeats == 60):
        spread = np.sqrt((expected * (1 - expected))[own].sum())
        assert abs((is_repeat - expected)[own].sum()) < Z_LIMIT * spread


def test_counts_match_the_topics_and_leave_out_padding(problem, num_topics):
    topics, *counts = problem.allocate()
    _, *recounts = count_topics(problem.tokens, topics, (DOCS, WORDS, num_topics))
    for owners, table, recount in zip(problem.tokens, counts, recounts, strict=True):
        expected = np.zeros_like(table)
        np.add.at(expected, (owners[problem.real], topics[problem.real]), 1)
        np.testing.assert_array_equal(table, expected)
        np.testing.assert_array_equal(recount, expected)
    assert 0 <= topics.min() <= topics.max() < num_topics


def test_a_token_whose_weights_all_underflow_keeps_its_topic(problem):
    problem.doc_weights[0] *= 1e-30
    problem.word_weights[1] *= 1e-30
    stuck = (problem.tokens.docs == 0) & (problem.tokens.words == 1)
    np.testing.assert_array_equal(problem.allocate().topics[stuck], problem.old_topics[stuck])


def test_weights_of_every_size_never_lead_to_a_topic_of_weight_zero(problem, num_topics):
    problem.doc_weights *= 10.0 ** np.random.default_rng(0).uniform(-20, 20, (DOCS, num_topics))
    topics, fresh = problem.drawn()
    assert (problem.doc_weights[problem.tokens.docs[fresh], topics[fresh]] > 0).all()


def test_the_draw_gives_back_what_its_bounds_add():
    """Every block weighs the same, but rounding up adds 1.6% or more to two of the four."""
    num_blocks, size = block_shape(16)
    weights = np.zeros((num_blocks, size), np.float32)
    # The two places of a pair are rounded differently.
    weights[[0, 1, 2, 3], [0, 0, 1, 1]] = 1, 1 + 2.0**-23, 1, 1 + 2.0**-23
    weights, owners = weights.reshape(1, -1), np.zeros((2, 2**21), np.int32)
    old = 2  # which has no weight
    drawn = allocate(KEY, Tokens(owners, owners), owners + old, weights, weights)
    counts = np.array(drawn.doc_counts[0])
    assert counts[old] > 0
    counts[old] = 0
    assert largest(count_z(counts, counts.sum(), (weights[0] > 0) / 4)) < Z_LIMIT


@pytest.mark.parametrize("reach", [4, DECAY_ROWS - 1, 5 + DECAY_ROWS])
def test_a_token_that_reaches_no_level_or_beyond_the_table_keeps_its_topic(reach):
    problem = Problem(40, with_reach=True)
    problem.reach.token_reaches[:] = reach
    np.testing.assert_array_equal(problem.allocate().topics, problem.old_topics)


def test_the_blocks_hold_every_number_of_topics_in_whole_vectors():
    for num_topics in range(1, 3000):
        num_blocks, size = block_shape(num_topics)
        assert num_topics <= num_blocks * size < num_topics + num_blocks * VECTOR
        assert size % VECTOR == 0
