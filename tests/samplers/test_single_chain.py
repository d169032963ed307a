"""One chain under `jit` and `scan`, on a corpus with a hub, an empty document and padded chunks."""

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
from tests.samplers.chains import QUICK
from tests.samplers.consistency import assert_consistent

CEILING = 6
COUNTS = np.random.default_rng(0).poisson(0.4, (30, 25)) * (np.arange(30) != 4)[:, None]
LINKS = [(9, doc) for doc in range(10, 25)] + [(doc, doc + 1) for doc in range(27)]


def prepare_in_chunks(counts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samplers.data, "MAX_CHUNK_TOKENS", 70)
        data = prepare(Corpus(counts, LINKS))
    assert data.tokens.docs.size > counts.sum()
    return data


class Program:
    """`init` and 40 steps. It raises if it is traced a second time."""

    def __init__(self, sampler, config, x64):
        @partial(jax.jit, compiler_options=QUICK)
        @chex.assert_max_traces(n=1)
        def run(key, data, config):
            def sweep(state, key):
                state, info = sampler.step(key, state, data, config)
                return state, (state, info)

            keys = jax.random.split(key, 41)
            return lax.scan(sweep, sampler.init(keys[0], data, config), keys[1:])[1]

        self.run, self.config, self.x64 = run, config, x64

    def __call__(self, seed=0, counts=COUNTS, **changes):
        with jax.enable_x64(self.x64):
            data, config = prepare_in_chunks(counts), replace(self.config, **changes)
            return *jax.device_get(self.run(jax.random.key(seed), data, config)), data


@pytest.fixture(scope="module")
def with_ceiling():
    config = Config(capacity=64, initial_topics=2, ceiling=CEILING, mass=4.0)
    return Program(samplers.slice, config, x64=False)


@pytest.fixture(scope="module")
def in_x64():
    return Program(samplers.truncated, Config(capacity=5, initial_topics=5, field="beta"), x64=True)


@pytest.fixture(params=["with_ceiling", "in_x64"])
def program(request):
    return request.getfixturevalue(request.param)


def test_every_state_agrees_with_the_corpus_in_the_users_order(program):
    states, info, data = program()
    assert not np.array_equal(data.doc_rows, np.arange(len(COUNTS)))
    assert not info.paused.any()
    assert_consistent(states, data, COUNTS)


def test_info_describes_the_state(program):
    states, info, data = program()
    values = read_state(states, data)
    np.testing.assert_array_equal(info.active_topics, values["doc_counts"].any(axis=1).sum(axis=1))
    docs, words = np.repeat(COUNTS.nonzero(), COUNTS[COUNTS > 0], axis=1)
    sweeps, topics = np.arange(len(info.paused))[:, None], values["token_topics"]
    weights = values["r"] * values["pi"][:, None] * values["beta"]
    proportions = weights[sweeps, docs, topics] / weights.sum(axis=2)[sweeps, docs]
    expected = np.log(proportions * values["theta"][sweeps, topics, words]).mean(axis=1)
    np.testing.assert_allclose(info.log_likelihood, expected, rtol=1e-4)


def test_the_seed_decides_the_chain(program):
    chex.assert_trees_all_equal(program(seed=1)[:2], program(seed=1)[:2])
    assert not np.array_equal(program(seed=1)[0].token_topics, program(seed=2)[0].token_topics)


def test_other_numbers_compile_nothing(program):
    changes = {
        "a0": 2.0,
        "c0": 3.0,
        "b0": 1.0,
        "eta": 0.5,
        "coupling": 0.0,
        "mass": 2.0,
        "rate": 9.0,
    }
    betas = program()[0].slots.beta
    for name, value in changes.items():
        assert not np.array_equal(program(**{name: value})[0].slots.beta, betas), name


def test_another_corpus_of_the_same_shapes_compiles_nothing(program):
    program()
    counts = COUNTS[::-1, ::-1]
    states, _, data = program(counts=counts)
    assert_consistent(states, data, counts)


def test_topics_rise_to_the_ceiling_and_no_further(with_ceiling):
    states, info, _ = with_ceiling(eta=0.5)
    assert info.active_topics.max() == CEILING
    assert (states.slots.pi > 0).sum(axis=1).max() == CEILING
