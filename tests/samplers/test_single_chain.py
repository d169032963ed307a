"""One chain under `jit` and `scan`, on a corpus with a hub, an empty document and padded chunks.

It runs in x64 mode, as the other tests of sampling do not.
"""

from dataclasses import replace
from functools import partial

import chex
import jax
import numpy as np
import pytest
from jax import lax

from jaxnrt import samplers
from jaxnrt.corpus import Corpus
from jaxnrt.samplers import Config, prepare, read_state
from tests.samplers.consistency import assert_consistent
from tests.samplers.many_chains import UNOPTIMISED

pytestmark = pytest.mark.long

CONFIG = Config(capacity=64, initial_topics=2, ceiling=6, mass=4.0)
COUNTS = np.random.default_rng(0).poisson(0.4, (30, 25)) * (np.arange(30) != 4)[:, None]
LINKS = [(9, doc) for doc in range(10, 25)] + [(doc, doc + 1) for doc in range(27)]


def prepare_in_chunks(counts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jaxnrt.samplers.kernels.xla.CPU_CHUNK_TOKENS", 70)
        patch.setattr("jaxnrt.samplers.kernels.xla.WIDE_CHUNK_TOKENS", 70)
        data = prepare(Corpus(counts, LINKS))
    assert data.tokens.docs.size > counts.sum()
    return data


@partial(jax.jit, compiler_options=UNOPTIMISED)
@chex.assert_max_traces(n=1)
def forty_sweeps(key, data, config):
    def sweep(state, key):
        state, info = samplers.slice.step(key, state, data, config)
        return state, (state, info)

    keys = jax.random.split(key, 41)
    return lax.scan(sweep, samplers.slice.init(keys[0], data, config), keys[1:])[1]


def run(seed=0, counts=COUNTS, **changes):
    with jax.enable_x64(True):
        data, config = prepare_in_chunks(counts), replace(CONFIG, **changes)
        return *jax.device_get(forty_sweeps(jax.random.key(seed), data, config)), data


def test_every_state_agrees_with_the_corpus_in_the_users_order():
    states, info, data = run()
    assert not np.array_equal(data.doc_rows, np.arange(len(COUNTS)))
    assert not info.paused.any()
    assert_consistent(states, data, COUNTS)


def test_info_describes_the_state():
    states, info, data = run()
    values = read_state(states, data)
    np.testing.assert_array_equal(info.active_topics, values["doc_counts"].any(axis=1).sum(axis=1))
    docs, words = np.repeat(COUNTS.nonzero(), COUNTS[COUNTS > 0], axis=1)
    sweeps, topics = np.arange(len(info.paused))[:, None], values["token_topics"]
    weights = values["r"] * values["pi"][:, None] * values["beta"]
    proportions = weights[sweeps, docs, topics] / weights.sum(axis=2)[sweeps, docs]
    expected = np.log(proportions * values["theta"][sweeps, topics, words]).mean(axis=1)
    np.testing.assert_allclose(info.log_likelihood, expected, rtol=1e-4)


def test_the_seed_decides_the_chain():
    chex.assert_trees_all_equal(run(seed=1)[:2], run(seed=1)[:2])
    assert not np.array_equal(run(seed=1)[0].token_topics, run(seed=2)[0].token_topics)


def test_other_numbers_compile_nothing():
    changes = {
        "a0": 2.0,
        "c0": 3.0,
        "b0": 1.0,
        "eta": 0.5,
        "coupling": 0.0,
        "mass": 2.0,
        "rate": 9.0,
    }
    betas = run()[0].slots.beta
    for name, value in changes.items():
        assert not np.array_equal(run(**{name: value})[0].slots.beta, betas), name


def test_another_corpus_of_the_same_shapes_compiles_nothing():
    run()
    counts = COUNTS[::-1, ::-1]
    states, _, data = run(counts=counts)
    assert_consistent(states, data, counts)


def test_topics_rise_to_the_ceiling_and_no_further():
    states, info, _ = run(eta=0.5)
    assert info.active_topics.max() == CONFIG.ceiling
    assert (states.slots.pi > 0).sum(axis=1).max() == CONFIG.ceiling
