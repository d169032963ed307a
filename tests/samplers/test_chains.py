"""NRT's chains on JAX: chunks, buffers and running sums."""

import numpy as np
import pytest

from jaxnrt import samplers
from jaxnrt.fitting import starts
from jaxnrt.fitting.backends.jax import chains as jax_chains
from jaxnrt.fitting.backends.jax.chains import run_chunk
from jaxnrt.posterior.chain import FLOOR
from jaxnrt.posterior.trace import joined
from jaxnrt.samplers import chunks
from tests import planted

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_quick_compiling")]
CONFIG = samplers.Config(eta=0.5)


def started(most_topics, num_chains=1, truncation=None, capacity=0):
    chains = jax_chains.NRTChains([0], samplers.prepare(planted.corpus()), CONFIG, truncation)
    random, counts = (
        np.random.default_rng(0),
        starts.spread_starts(most_topics, most_topics / 4, num_chains),
    )
    with pytest.MonkeyPatch.context() as patch:
        if capacity:
            patch.setattr(jax_chains, "capacity_for", lambda *_: capacity)
        chains.start([{"topics": random.integers(count, size=432)} for count in counts], 0)
    return chains


def compiled_chunk(data, config, capacity):
    chains, num_tokens = (
        jax_chains.NRTChains([0], data, config, least_capacity=capacity),
        data.doc_spans[:, 1].sum(),
    )
    chains.start([{"topics": np.zeros(int(num_tokens), int)}], 0)
    given = np.zeros((1, 2), np.uint32), chains.state, chains.sums, data, chains.configs
    assert chains.state.capacity == capacity
    return run_chunk.lower(chains.sampler, *given, np.zeros((1, 2), np.int32), True).compile()


def test_there_are_few_capacities_and_they_waste_little():
    sizes = [chunks.rounded_capacity(needed) for needed in range(1, 1025)]
    assert sorted(set(sizes)) == [16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024]
    assert all(needed <= size <= max(32, 1.5 * needed) for needed, size in enumerate(sizes, 1))


def test_starts_are_spread_out():
    assert starts.spread_starts(128, 32, 1).tolist() == [128]
    assert starts.spread_starts(128, 32, 3).tolist() == [128, 64, 32]
    assert starts.spread_starts(1, 0.25, 2).tolist() == [1, 1]
    assert starts.spread_starts(300, 1, 4).tolist() == [300, 45, 7, 1]


def test_a_shared_buffer_grows_while_sampling_and_no_chain_loses_a_draw():
    # With so little room, the chains pause at different sweeps.
    chains = started(4, num_chains=4, capacity=14)
    trace = joined(chains.advance(length, keep=True) for length in (25, 25, 25, 25, 10))
    for state in chains.states():
        assert len(state["sums/pi"]) == chains.state.capacity > 14
        assert state["sums/lifetimes"].max() == 110
    assert trace["active_topics"].min() >= 1
    assert len(np.unique(trace["log_likelihood"])) > 400


def test_a_buffer_shrinks_if_it_pays_and_the_sums_stay_with_their_topics(monkeypatch):
    def after_many_draws():
        chains = started(43, capacity=96)
        for _ in range(12):
            chains.advance(25, keep=True)
        return chains

    stays, shrinks = after_many_draws(), after_many_draws()
    stays.advance(1, keep=True)
    monkeypatch.setattr(chunks, "WORTH_SHRINKING", 0)
    shrinks.advance(1, keep=True)
    (large,), (small,) = stays.states(), shrinks.states()
    assert len(small["pi"]) <= 48 < 96 == len(large["pi"])
    assert (small["topics"] != large["topics"]).any()
    assert small["sums/lifetimes"].max() == 301
    for name in large.keys() - {"topics"}:
        of_tokens = (state[name][..., state["topics"]] for state in (small, large))
        np.testing.assert_array_equal(*of_tokens)
    np.testing.assert_equal(small["sums/lifetimes"].sum(), large["sums/lifetimes"].sum())


def test_chunks_sum_the_conditional_means_wherever_they_end():
    corpus, singly, at_once = planted.corpus(), started(8, truncation=8), started(8, truncation=8)
    docs, words = np.repeat(corpus.counts.nonzero(), corpus.counts.data, axis=1)
    theta, proportions = np.zeros((corpus.num_words, 8)), np.zeros((corpus.num_documents, 8))
    for _ in range(50):
        singly.advance(1, keep=True)
        (draw,) = singly.states()
        by_doc, by_word = np.zeros(proportions.shape), np.full(theta.shape, CONFIG.eta)
        np.add.at(by_doc, (docs, draw["topics"]), 1)
        np.add.at(by_word, (words, draw["topics"]), 1)
        used = by_doc.any(axis=0)
        # The documents are equally long, so each exposure is 1.
        pi = draw["pi"] * used
        weights = pi * np.where(draw["r"], CONFIG.b0 + by_doc, FLOOR * CONFIG.b0) / (1 + pi)
        theta = (theta + by_word / by_word.sum(axis=0)) * used
        proportions = (proportions + weights / weights.sum(axis=1, keepdims=True)) * used
    for length in (25, 18, 7):
        at_once.advance(length, keep=True)
    assert not used.all()
    np.testing.assert_equal(at_once.states(), [draw])
    np.testing.assert_allclose(draw["sums/theta"], theta, rtol=1e-4)
    np.testing.assert_allclose(draw["sums/proportions"], proportions, rtol=1e-4)
