"""NRT's chains on JAX: chunks, buffers and running sums."""

import jax
import numpy as np
import pytest

from jaxnrt import samplers
from jaxnrt.chain.interface import joined
from jaxnrt.chain.sums import FLOOR
from jaxnrt.jax_chains import nrt
from jaxnrt.jax_chains.averages import empty_sums
from jaxnrt.jax_chains.capacities import ladder
from jaxnrt.jax_chains.chunks import run_chunk
from jaxnrt.tuning import starts
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")


@pytest.fixture(scope="module")
def data():
    return samplers.prepare(planted.corpus())


@pytest.fixture
def capacities(monkeypatch):
    """The capacity of each chunk that runs, with whether its draws are kept."""
    seen = []

    def watched(step, key, state, *rest):
        seen.append((state.capacity, rest[-1]))
        return run_chunk(step, key, state, *rest)

    monkeypatch.setattr(nrt, "run_chunk", watched)
    return seen


@pytest.fixture
def run_slice(data, monkeypatch):
    def run(config, num_warmup, num_samples, num_chains=1):
        monkeypatch.setattr(nrt, "first_capacity", lambda *_: config.capacity)
        sizes = {
            "truncation": None,
            "num_warmup": num_warmup,
            "num_sweeps": num_warmup + num_samples,
        }
        chains = nrt.NRTChains("slice", jax.random.key(0), data, config, **sizes, check_room=id)
        random, counts = (
            np.random.default_rng(0),
            starts.spread_starts(config.initial_topics, num_chains),
        )
        chains.start([random.integers(count, size=432) for count in counts])
        trace = joined(
            chains.advance(min(25, length - first), keep=keep)
            for keep, length in ((False, num_warmup), (True, num_samples))
            for first in range(0, length, 25)
        )
        return chains.results(), trace

    return run


def test_the_ladder_is_short_and_wastes_little():
    rungs = [ladder(needed) for needed in range(1, 1025)]
    assert sorted(set(rungs)) == [16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024]
    assert all(needed <= rung <= max(32, 1.5 * needed) for needed, rung in enumerate(rungs, 1))


def test_starts_are_spread_out():
    assert starts.spread_starts(128, 1).tolist() == [128]
    assert starts.spread_starts(128, 3).tolist() == [128, 64, 32]
    assert starts.spread_starts(1, 2).tolist() == [1, 1]


@pytest.mark.long
def test_a_shared_buffer_grows_while_sampling_and_no_chain_loses_a_draw(run_slice, capacities):
    # With so little room, the chains pause at different sweeps.
    config = samplers.Config(capacity=14, initial_topics=4, eta=0.5)
    results, trace = run_slice(config, num_chains=4, num_warmup=0, num_samples=110)
    sizes = [capacity for capacity, _ in capacities]
    assert sizes == sorted(sizes)
    assert sizes[0] == 14 < sizes[-1]
    for sums in results:
        assert len(sums.pi) == sizes[-1]
        assert sums.lifetimes.max() == 110
    assert trace.active_topics.min() >= 1
    assert len(np.unique(trace.log_likelihood)) > 400


@pytest.mark.long
def test_a_buffer_shrinks_in_warm_up_only_and_if_it_pays(run_slice, capacities, monkeypatch):
    config = samplers.Config(capacity=96, initial_topics=43, eta=0.5)
    run_slice(config, num_warmup=60, num_samples=60)
    assert set(capacities) == {(96, False), (96, True)}
    capacities.clear()
    monkeypatch.setattr("jaxnrt.jax_chains.capacities.COMPILATION_COST", 0)
    run_slice(config, num_warmup=0, num_samples=60)
    assert set(capacities) == {(96, True)}
    capacities.clear()
    run_slice(config, num_warmup=300, num_samples=60)
    assert max(capacity for capacity, kept in capacities if kept) <= 64


def test_chunks_sum_the_conditional_means_wherever_they_end(data):
    config = samplers.Config(capacity=8, initial_topics=8, eta=0.5)
    corpus, key = planted.corpus(), jax.random.key(1)

    def chunks(lengths):
        state, sums = samplers.truncated.init(key, data, config), empty_sums(data, 8)
        for first, length in zip(np.cumsum([0, *lengths]).tolist(), lengths, strict=False):
            settings = data, config, first, length, True
            state, sums, *_ = run_chunk(samplers.truncated.step, key, state, sums, *settings)
            yield samplers.read_state(state, data), jax.device_get(sums)

    theta, proportions = np.zeros((8, corpus.num_words)), np.zeros((corpus.num_documents, 8))
    for draw, _ in chunks([1] * 50):
        used = draw["word_counts"].any(axis=1)
        pi, words = draw["pi"] * used, config.eta + draw["word_counts"]
        # The documents are equally long, so each exposure is 1.
        weights = pi * np.where(draw["r"], config.b0 + draw["doc_counts"], FLOOR * config.b0)
        weights /= 1 + pi
        theta = (theta + words / words.sum(axis=1, keepdims=True)) * used[:, None]
        proportions = (proportions + weights / weights.sum(axis=1, keepdims=True)) * used
    *_, (last_draw, sums) = chunks([25, 18, 7])
    assert not used.all()
    np.testing.assert_equal(last_draw, draw)
    np.testing.assert_allclose(sums.theta.T, theta, rtol=1e-4)
    np.testing.assert_allclose(sums.proportions[data.doc_rows], proportions, rtol=1e-4)
