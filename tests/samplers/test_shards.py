"""The layout of a sharded corpus, and sweeps over it, on virtual devices."""

import jax
import numpy as np
import pytest

from jaxnrt import Corpus, samplers
from jaxnrt.samplers import Config, prepare, read_state
from jaxnrt.samplers.data import SHARDED, SHARDS, data_specs
from jaxnrt.samplers.kernels.graph import WHOLE_SHARE, sweep_means
from tests.samplers.consistency import assert_consistent

pytestmark = [
    pytest.mark.skipif(jax.device_count() < 4, reason="needs four devices"),
    pytest.mark.usefixtures("_quick_compiling"),
]
KEY = jax.random.key(0)
DOCS, WORDS = 301, 7


@pytest.fixture(scope="module")
def corpus():
    """Lengths from 0 to hundreds, a hub, and a clique whose colours have one document each."""
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(-1, 1.5, (DOCS, 1)), (DOCS, WORDS))
    links = [*random.integers(DOCS, size=(400, 2)), *((0, doc) for doc in range(1, 200))]
    return Corpus(counts, [*links, *((a, b) for a in range(9) for b in range(a))])


@pytest.mark.parametrize("devices", [2, 3, 4])
def test_the_shards_tokens_differ_by_at_most_a_document(corpus, devices):
    data = prepare(corpus, devices=devices)
    shards = (np.asarray(shard.data) for shard in data.tokens.docs.addressable_shards)
    tokens = [np.sum(docs < data.num_rows) for docs in shards]
    assert (len(tokens), sum(tokens)) == (devices, corpus.num_tokens)
    assert np.ptp(tokens) <= corpus.counts.sum(axis=1).max()


@pytest.mark.parametrize("most_links", [2**17, 20])
def test_a_sharded_pass_over_the_links_is_one_in_order_of_colour(corpus, most_links, monkeypatch):
    monkeypatch.setattr("jaxnrt.samplers.kernels.graph.MOST_CHUNK_LINKS", most_links)
    data = prepare(corpus, devices=3)
    values = np.random.default_rng(0).random((data.num_rows, 2), np.float32)

    def halve_towards_neighbours(values, shard):
        given = values, shard.graph, shard.normalized_weights
        return sweep_means(*given, lambda _, old, mean: (old + mean) / 2, axis=SHARDS)

    specs = {"in_specs": (SHARDED, data_specs(data)), "out_specs": SHARDED, "check_vma": False}
    swept = jax.jit(jax.shard_map(halve_towards_neighbours, mesh=data.mesh, **specs))(values, data)

    rows, links = np.asarray(data.doc_rows), corpus.links.toarray()
    weights = links / np.sqrt(np.maximum(links.sum(axis=1), 1))
    expected = values[rows].astype(np.float64)
    for doc in np.argsort(rows % (data.num_rows // 3)):
        expected[doc] = (expected[doc] + weights[doc] @ expected / (weights[doc].sum() or 1)) / 2
    np.testing.assert_allclose(np.asarray(swept)[rows], expected, atol=2**10 / WHOLE_SHARE)


@pytest.mark.long
def test_sweeps_and_resizing_keep_the_state_whole_and_the_shards_agreed(corpus):
    data = prepare(corpus, devices=4)
    config = Config(capacity=8, initial_topics=3, exposure=False, burstiness=0.3)
    state = jax.jit(samplers.slice.init)(KEY, data, config)
    state = samplers.resize(KEY, state, data, config, 48)
    for key in jax.random.split(KEY, 10):
        state, info = jax.jit(samplers.slice.step)(key, state, data, config)
    assert not info.paused
    assert_consistent(state, data, corpus.counts.toarray())
    for table in jax.tree.leaves((state, info)):
        if table.is_fully_replicated:
            for shard in table.addressable_shards:
                np.testing.assert_array_equal(shard.data, table)

    values = read_state(state, data)
    beta = values["beta"][:, values["doc_counts"].sum(axis=0) == 0]
    assert len(np.unique(beta, axis=0)) == DOCS, "two shards drew the same numbers"
    weights = values["r"] * values["pi"] * values["beta"].astype(np.float64)
    probabilities = (
        weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300),
        values["theta"],
    )
    counts = values["doc_counts"], values["word_counts"]
    total = sum(n[n > 0] @ np.log(p[n > 0]) for n, p in zip(counts, probabilities, strict=True))
    assert info.log_likelihood == pytest.approx(total / counts[0].sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("devices", "reason"),
    [(0, "whole number"), ("gpu", "'all' or"), (True, "whole number"), (999, "999, but JAX has")],
)
def test_impossible_devices_are_refused(corpus, refused, devices, reason):
    with refused(reason):
        prepare(corpus, devices=devices)


def test_the_other_models_refuse_shards(corpus, refused):
    with refused("only NRT's samplers"):
        samplers.lda.init(KEY, prepare(corpus, devices=2), samplers.lda.Config(alpha=np.ones(2)))
