"""The memory estimate against XLA's own count and NumPy's, and the refusal."""

import tracemalloc

import jax
import numpy as np
import psutil
import pytest
from scipy import sparse

from jaxnrt import CTM, LDA, NRT, Corpus, samplers
from jaxnrt.fitting import memory
from jaxnrt.fitting.backends.jax.memory import (
    FRACTIONS,
    Footprint,
    explaining_exhaustion,
    larger_pool,
)
from jaxnrt.fitting.backends.native import NativeBackend
from jaxnrt.fitting.plan import plan
from jaxnrt.fitting.search import Search, search_bytes
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.samplers.kernels.xla import on_accelerator
from tests import planted
from tests.samplers.test_chains import compiled_chunk


@pytest.mark.long
def test_the_estimate_is_close_to_what_the_compiler_reports():
    random, shape = np.random.default_rng(0), (20_000, 10_000)
    counts = sparse.coo_array((np.ones(10**6, int), random.integers(shape, size=(10**6, 2)).T))
    data = samplers.prepare(Corpus(counts, random.integers(shape[0], size=(50_000, 2))))
    config = samplers.Config(capacity=128, initial_topics=1)
    report = compiled_chunk(data, config, 128).memory_analysis()
    reported = report.argument_size_in_bytes + report.temp_size_in_bytes
    assert Footprint.of(data, "binary", 128, is_cpu=not on_accelerator()).total(1) == pytest.approx(
        reported, rel=0.25
    )


def test_the_native_estimate_is_close_to_what_its_chains_hold():
    random, shape = np.random.default_rng(0), (5000, 3000)
    counts = sparse.coo_array((np.ones(10**6, int), random.integers(shape, size=(10**6, 2)).T))
    corpus = Corpus(counts, random.integers(shape[0], size=(50_000, 2)))
    options = NRT(sampler="truncated", max_topics=128, num_chains=2).get_params()
    starts, estimates = [{"topics": np.zeros(10**6, np.int32)}] * 2, []
    for _ in range(2):  # the first time loads the kernels
        tracemalloc.start()
        backend = NativeBackend(corpus, Text.of(corpus.counts), Threads())
        backend.report_memory = estimates.append
        chain = backend.nrt_chains([0], plan(options, corpus, "native"))
        chain.start(starts, 0)
        chain.advance(1, keep=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert estimates[-1] == pytest.approx(peak, rel=0.1)


@pytest.mark.skipif(on_accelerator(), reason="an accelerator has memory of its own")
@pytest.mark.parametrize(("backend", "needed"), [("native", r"0\.3"), ("jax", r"2\.0")])
def test_a_fit_that_cannot_fit_is_refused_before_it_starts(backend, needed, monkeypatch, refused):
    monkeypatch.setattr(memory, "host_bytes", lambda: 10**8)
    monkeypatch.setattr("jaxnrt.fitting.job.run_chain", lambda *_: pytest.fail("started"))
    model = NRT(sampler="truncated", max_topics=200_000, num_chains=4, backend=backend)
    with refused(rf"4 chains .* about {needed} GB .* are 0\.1 GB; .*fewer chains", MemoryError):
        model.fit(planted.corpus())


@pytest.mark.skipif(len(jax.devices()) < 2 or on_accelerator(), reason="needs CPU devices")
def test_the_shards_of_a_cpu_each_count_their_table_of_words(monkeypatch, refused):
    corpus = Corpus(np.ones((2, 10_000), int))
    whole, sharded = (samplers.prepare(corpus, devices=devices) for devices in (1, 2))
    needed, on_each = (
        Footprint.of(one, "binary", 128, is_cpu=True).total(1) for one in (whole, sharded)
    )
    assert on_each == pytest.approx(needed, rel=0.05)
    monkeypatch.setattr(memory, "host_bytes", lambda: needed)
    with refused("fewer devices", MemoryError):
        NRT(sampler="truncated", max_topics=128, devices=2).fit(corpus)


@pytest.mark.parametrize(
    ("groups", "limits", "least"),
    [
        ("0::/", {"memory.max": 1000}, 1000),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 1000}, 1000),
        ("0::/job/step", {"job/step/memory.max": 500, "job/memory.max": 1000}, 500),
        ("0::/job", {"other/memory.max": 1000}, None),
        ("4:cpu,memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": 1000}, 1000),
        ("4:memory:/hidden/by/docker", {"memory/memory.limit_in_bytes": 1000}, 1000),
    ],
)
def test_the_least_limit_of_the_control_groups_counts(groups, limits, least, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    unlimited = memory.host_bytes()
    for name, text in (limits | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.host_bytes() == (least or unlimited)


def test_swap_that_cannot_be_read_counts_for_nothing(tmp_path, monkeypatch):
    def as_on_windows():
        raise RuntimeError("PdhAddEnglishCounterW failed. Performance counters may be disabled.")

    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "absent")
    monkeypatch.setattr(psutil, "swap_memory", as_on_windows)
    assert memory.host_bytes() == psutil.virtual_memory().total


def test_a_gpus_pool_is_the_limit_and_the_refusal_tells_how_to_raise_it(monkeypatch, refused):
    monkeypatch.setattr("jaxnrt.fitting.backends.jax.backend.pool_bytes", lambda device: 10**8)
    for name in FRACTIONS:
        monkeypatch.delenv(name, raising=False)
    with refused(r"there are 0\.1 GB; .*XLA_CLIENT_MEM_FRACTION", MemoryError):
        NRT(sampler="truncated", max_topics=500_000, backend="jax").fit(planted.corpus())


@pytest.mark.parametrize("name", FRACTIONS)
def test_the_advice_on_the_pool_names_the_variable_that_is_set(name, monkeypatch):
    for other in FRACTIONS:
        monkeypatch.delenv(other, raising=False)
    monkeypatch.setenv(name, ".5")
    assert larger_pool() == [f"{name}=0.95 (JAX now takes 50% of a GPU)"]
    monkeypatch.setenv(name, "0.97")
    assert larger_pool() == []


@pytest.mark.parametrize("model", [NRT(backend="jax"), LDA(3, backend="jax"), CTM(3)], ids=str)
def test_a_full_device_is_a_memory_error_with_remedies(model, monkeypatch, refused):
    def ask_for_a_petabyte(*_):
        jax.numpy.zeros((2**24, 2**24)).block_until_ready()

    monkeypatch.setattr("jaxnrt.fitting.job.run_chain", ask_for_a_petabyte)
    with refused("device is full .*; use fewer topics", MemoryError):
        model.fit(planted.corpus())


def test_other_errors_of_jax_pass():
    with pytest.raises(jax.errors.JaxRuntimeError), explaining_exhaustion():
        raise jax.errors.JaxRuntimeError("INTERNAL: ptxas exited with non-zero error code")


def test_the_searchs_estimate_is_close_to_its_peak():
    random, shape = np.random.default_rng(0), (500, 30_000)
    cells = random.integers(shape, size=(30_000, 2)).T
    corpus = Corpus(sparse.coo_array((np.ones(30_000, int), cells), shape))
    text, estimates = Text.of(corpus.counts), []

    def check_room(text, num_topics):
        estimates.append(search_bytes(text, num_topics, len(text.words)))

    for num_topics in (1, 64):  # the first time loads the kernels
        tracemalloc.start()
        Search(random, 1000, 1, 0.05, 0, frozenset(), check_room=check_room).run(
            text, 64, num_topics
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert max(estimates) == pytest.approx(peak, rel=0.25)


def test_a_search_is_refused_when_its_tables_would_outgrow_the_memory(monkeypatch, refused):
    counts = sparse.csr_array(planted.corpus().counts * 12)
    counts.resize(36, 500_000)
    monkeypatch.setattr(memory, "host_bytes", lambda: 10**9)
    with refused("with 512 topic slots .* use fewer topics", MemoryError):
        NRT(initial_topics=512, backend="native", progress=False).fit(counts)
