"""What can be told from the traced programs without compiling them."""

import math
import re
from dataclasses import replace

import chex
import jax
import numpy as np
import pytest
from scipy import sparse

from jaxnrt import samplers
from jaxnrt.corpus import Corpus
from jaxnrt.samplers import Config, prepare

# Sizes at which each forbidden array is far larger than any that is needed.
DOCS, WORDS, TOKENS, TOPICS = 6000, 7000, 1_500_000, 48
FIELDS = {
    "binary": {"field": "binary"},
    "beta": {"field": "beta"},
    "astar": {"field": "beta", "q_method": "astar"},
}
KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def corpus():
    random = np.random.default_rng(0)
    cells = random.integers([[DOCS], [WORDS]], size=(2, TOKENS // 50))
    counts = sparse.coo_array((np.full(TOKENS // 50, 50), cells), (DOCS, WORDS))
    links = [(doc, (doc + hop) % DOCS) for doc in range(DOCS) for hop in (1, 2)]
    return Corpus(counts, links)


@pytest.fixture(scope="module")
def data(corpus):
    return prepare(corpus, wide=False)


@pytest.fixture(scope="module")
def wide_data(corpus):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jaxnrt.samplers.kernels.xla.WIDE_CHUNK_TOKENS", TOKENS // 10)
        return prepare(corpus, wide=True)


@pytest.fixture(scope="module", params=["truncated", "slice"])
def sampler(request):
    return getattr(samplers, request.param)


@pytest.fixture(scope="module", params=FIELDS)
def config(request):
    return Config(capacity=TOPICS, initial_topics=16, **FIELDS[request.param])


def init_and_step(sampler):
    def run(key, data, config):
        start = sampler.init(key, data, config)
        return start, *sampler.step(key, start, data, config)

    return jax.jit(run)


def types(tree):
    return jax.tree.map(lambda array: (array.shape, array.dtype, array.weak_type), tree)


def test_lowers_for_accelerators_with_no_quadratic_array(sampler, data, config):
    platforms = ("cpu", "cuda", "tpu")
    exported = jax.export.export(init_and_step(sampler), platforms=platforms)(KEY, data, config)
    assert exported.platforms == platforms
    shapes = set(re.findall(r"tensor<((?:\d+x)+)", exported.mlir_module()))
    largest = max(math.prod(map(int, shape.split("x")[:-1])) for shape in shapes)
    assert TOKENS <= largest < min(TOKENS * TOPICS, DOCS * WORDS, DOCS * DOCS) / 10


def test_a_sweep_lowers_with_only_its_two_loops_of_known_length(wide_data):
    """An accelerator would wait for the host at each turn of any other loop."""
    config, step = Config(capacity=TOPICS, initial_topics=16), jax.jit(samplers.slice.step)
    with jax.enable_x64(True):
        start = jax.eval_shape(samplers.slice.init, KEY, wide_data, config)
        traced = step.trace(KEY, start, wide_data, config)
        assert types(traced.out_info[0]) == types(start)
        texts = {
            name: traced.lower(lowering_platforms=(name,)).as_text() for name in ("cuda", "tpu")
        }
    assert [text.count("stablehlo.while") for text in texts.values()] == [2, 2]


def test_x64_mode_widens_nothing_and_a_step_keeps_every_type(sampler, data, config):
    with jax.enable_x64(True):
        start, state, info = init_and_step(sampler).eval_shape(KEY, data, config)
    assert types(state) == types(start)
    assert {array.dtype.name for array in jax.tree.leaves((state, info))} == {
        "bool",
        "float32",
        "int32",
    }


def test_a_scan_of_truncated_steps_is_traced_once_for_each_shape():
    @jax.jit
    @chex.assert_max_traces(n=1)
    def run(key, data, config):
        def sweep(state, key):
            return samplers.truncated.step(key, state, data, config)

        start = samplers.truncated.init(key, data, config)
        return jax.lax.scan(sweep, start, jax.random.split(key, 3))

    config = Config(capacity=2, initial_topics=2)
    run.lower(KEY, prepare(Corpus([[1, 2], [3, 0]], [(0, 1)])), config)
    run.lower(KEY, prepare(Corpus([[0, 1], [1, 4]], [(0, 1)])), replace(config, eta=0.3, mass=5.0))
    with pytest.raises(AssertionError, match="traced > 1 times"):
        run.lower(KEY, prepare(Corpus([[1, 2, 3]])), config)
