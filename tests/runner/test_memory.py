"""The memory estimate against XLA's own count, and the refusal."""

import jax
import numpy as np
import pytest
from jaxnrt.runner.averages import empty_sums
from jaxnrt.runner.chains import Chains
from jaxnrt.runner.chunks import run_chunk
from scipy import sparse

from jaxnrt import NRT, Corpus, samplers
from jaxnrt.kernels.xla import on_accelerator
from jaxnrt.runner import memory
from tests import planted


@pytest.mark.long
def test_the_estimate_is_close_to_what_the_compiler_reports():
    random, shape, key = np.random.default_rng(0), (20_000, 10_000), jax.random.key(0)
    counts = sparse.coo_array((np.ones(10**6, int), random.integers(shape, size=(10**6, 2)).T))
    data = samplers.prepare(Corpus(counts, random.integers(shape[0], size=(50_000, 2))))
    config = samplers.Config(capacity=128, initial_topics=1)
    state = jax.eval_shape(samplers.slice.init, key, data, config)
    arguments = key, state, empty_sums(data, 128), data, config, 0, 1, True
    report = run_chunk.lower(samplers.slice.step, *arguments).compile().memory_analysis()
    reported = report.argument_size_in_bytes + report.temp_size_in_bytes
    assert memory.needed_bytes(data, config, 1) == pytest.approx(reported, rel=0.25)


def test_a_fit_that_cannot_fit_is_refused_before_it_starts(monkeypatch, refused):
    monkeypatch.setattr(memory, "total_bytes", lambda data: 10**8)
    monkeypatch.setattr(Chains, "start", lambda *_: pytest.fail("started"))
    model = NRT(sampler="truncated", max_topics=100_000, num_chains=4, progress=False)
    with refused(r"4 chains .* about 0\.7 GB .* are 0\.1 GB; .*fewer chains", MemoryError):
        model.fit(planted.corpus())


@pytest.mark.skipif(len(jax.devices()) < 2 or on_accelerator(), reason="needs CPU devices")
def test_the_shards_of_a_cpu_each_count_their_table_of_words(monkeypatch, refused):
    corpus, config = Corpus(np.ones((2, 10_000), int)), samplers.Config(capacity=128)
    whole, sharded = (samplers.prepare(corpus, devices=devices) for devices in (1, 2))
    needed = memory.needed_bytes(whole, config, 1)
    assert memory.needed_bytes(sharded, config, 1) == pytest.approx(2 * needed, rel=0.05)
    monkeypatch.setattr(memory, "total_bytes", lambda data: needed)
    with refused("fewer devices", MemoryError):
        memory.check_memory(sharded, config, 1)


@pytest.mark.parametrize(("limit", "binds"), [("1000\n", True), ("max\n", False)])
def test_a_containers_limit_counts(limit, binds, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(limit)
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [tmp_path / "limit", tmp_path / "absent"])
    with jax.default_device(jax.devices("cpu")[0]):
        assert (memory.total_bytes(samplers.prepare(planted.corpus())) == 1000) == binds
