"""Chains that take turns on a device, and fits whose shapes are padded."""

from types import SimpleNamespace

import numpy as np
import pytest

from jaxnrt import CTM, LDA, NRT, RTM, samplers
from jaxnrt.fitting import memory
from jaxnrt.fitting.backends.jax import backend
from jaxnrt.fitting.backends.jax import chains as jax_chains
from jaxnrt.fitting.backends.jax.memory import Footprint
from jaxnrt.fitting.partition import Partition
from jaxnrt.native.cells import Text
from jaxnrt.posterior.trace import joined
from jaxnrt.samplers.data import doc_rows, prepare_on, without_tokens
from jaxnrt.samplers.kernels import xla
from tests import planted
from tests.models.exact_fits import LARGEST_Z, NUM_BATCHES, fit_case, largest_z

pytestmark = pytest.mark.filterwarnings("ignore:the chains disagree")


@pytest.fixture
def device(monkeypatch):
    """An accelerator on which a chain takes 1 GB, and the sizes of the groups that ran on it."""
    card, run_chunk = SimpleNamespace(pool=2.5e9, groups=set()), jax_chains.run_chunk

    def noting(sampler, keys, *rest):
        card.groups.add(len(keys))
        return run_chunk(sampler, keys, *rest)

    monkeypatch.setattr(jax_chains, "run_chunk", noting)
    monkeypatch.setattr(backend, "pool_bytes", lambda _: card.pool)
    monkeypatch.setattr(Footprint, "of", lambda *_, **__: Footprint(0, 10**6, 999 * 10**6))
    return card


@pytest.mark.long
def test_chains_in_groups_draw_from_the_exact_posterior(device):
    device.pool = 20e9
    assert largest_z(fit_case("slice", "B", NUM_BATCHES, backend="jax"), "B") < LARGEST_Z
    assert device.groups == {16}


@pytest.mark.long
@pytest.mark.usefixtures("_quick_compiling")
@pytest.mark.parametrize(
    "model", [NRT(eta=0.5, search=False), RTM(3, num_start_sweeps=20)], ids=["NRT", "RTM"]
)
def test_groups_change_no_draw(model, device, tmp_path):
    options = {"num_chains": 4, "num_warmup": 30, "backend": "jax", "random_state": 0}
    model.set_params(**options, progress=False)

    def saved(**checkpoint):
        model.fit(planted.corpus(), **checkpoint).save(tmp_path / "model.npz")
        with np.load(tmp_path / "model.npz") as arrays:
            return dict(arrays)

    grouped = saved(checkpoint=tmp_path / "fit.npz")
    assert device.groups == {2}
    np.testing.assert_equal(saved(checkpoint=tmp_path / "fit.npz"), grouped)
    device.pool = 4e9
    np.testing.assert_equal(saved(), grouped)
    assert device.groups == {2, 4}


@pytest.mark.long
@pytest.mark.usefixtures("_quick_compiling")
def test_chains_regroup_when_their_buffer_grows(monkeypatch):
    monkeypatch.setattr(jax_chains, "capacity_for", lambda *_: 14)
    data, config, runs = samplers.prepare(planted.corpus()), samplers.Config(eta=0.5), []
    for room in (None, lambda capacity: 4 if capacity == 14 else 2):
        chains = jax_chains.NRTChains([0], data, config, room=room)
        chains.start([{"topics": np.arange(432) % 4}] * 4, 0)
        runs.append((joined(chains.advance(25, keep=True) for _ in range(3)), chains.states()))
    assert chains.group_size == 2
    assert max(state["sums/lifetimes"].max() for state in runs[1][1]) == 75
    np.testing.assert_equal(*(trace["active_topics"][:, :5] for trace, _ in runs))


@pytest.mark.parametrize("model", [NRT(backend="jax"), LDA(3, backend="jax"), CTM(3)], ids=str)
def test_a_chain_that_does_not_fit_alone_is_refused(model, device, refused):
    device.pool = 0.5e9
    with refused(r"1 chain .* 1\.0 GB of memory, and there are 0\.5 GB", MemoryError):
        model.fit(planted.corpus())


def test_a_search_that_outgrows_the_device_is_refused(device, refused):
    text = Text(np.zeros(3, np.int32), np.array([3]), 2**20)
    sweeper, random = backend.FrozenSweeper(text, wide=True), np.random.default_rng(0)
    for num_topics, error in ((600, MemoryError), (2000, ValueError)):
        with refused("use fewer topics", error):
            sweeper.sweep(Partition(text, text.words, np.ones(num_topics), 0.1), 1, random, id)


def test_a_fit_on_an_accelerator_checks_the_host(device, monkeypatch, refused):
    monkeypatch.setattr(memory, "host_bytes", lambda: 6 * 10**6)
    with refused("4 chains .* of the host's memory.*fewer chains", MemoryError):
        NRT(backend="jax", num_chains=4).fit(planted.corpus())


@pytest.mark.parametrize("steps", [1, 2, 4, 16])
def test_there_are_few_sizes_and_they_waste_little(steps):
    sizes = [xla.rounded(size, steps) for size in range(1025, 2049)]
    assert len(set(sizes)) == steps
    assert all(size <= own < size * (1 + 1 / steps) for size, own in enumerate(sizes, 1025))


@pytest.mark.parametrize("devices", [1, 3])
def test_hidden_tokens_become_padding(devices):
    corpus = planted.corpus()
    is_hidden = np.random.default_rng(0).random(corpus.num_tokens) < 0.3
    data = without_tokens(samplers.prepare(corpus, devices=devices), is_hidden)
    expected, found = np.zeros(corpus.counts.shape), np.zeros((data.num_rows + 1, 19))
    np.add.at(
        expected, tuple(np.repeat(corpus.counts.nonzero(), corpus.counts.data, 1)), ~is_hidden
    )
    np.add.at(found, tuple(map(np.asarray, data.tokens)), 1)
    np.testing.assert_array_equal(found[doc_rows(data), :18], expected)
    assert found[:, :18].sum() == found[:-1].sum() == expected.sum()
    ranks = np.zeros_like(found)
    np.add.at(ranks, tuple(map(np.asarray, data.tokens)), np.asarray(data.ranks))
    np.testing.assert_array_equal(ranks[doc_rows(data), :18], expected * (expected - 1) / 2)
    assert data.num_tokens == expected.sum()
    lengths = expected.sum(axis=1)
    relative = np.asarray(data.relative_lengths)[doc_rows(data)]
    np.testing.assert_allclose(relative, lengths / lengths.mean(), rtol=1e-6)


@pytest.mark.usefixtures("_quick_compiling")
def test_padding_does_not_change_ctm():
    corpus, results = planted.corpus(), []
    for grid in (xla.Grid.exact(wide=False), xla.Grid(False, 64, steps=1)):
        data = prepare_on(None, corpus, grid)
        chain = backend.CTMChain([0], data, samplers.ctm.Config(num_topics=3), lambda _: 1)
        chain.start([{"topics": np.arange(432) * 3 // 432}], 0)
        chain.advance(3, keep=True)
        results += chain.states()
    assert (data.num_rows, data.num_word_rows) == (64, 32)
    for name, table in results[0].items():
        np.testing.assert_allclose(results[1][name], table, rtol=1e-3, atol=1e-4)
