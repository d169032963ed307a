"""The posterior number of topics on tiny corpora, against exact enumeration."""

import jax
import numpy as np
import pytest

from jaxnrt import Corpus
from jaxnrt.fitting.backends.jax import chains as jax_chains
from jaxnrt.posterior.trace import joined
from jaxnrt.samplers import Config, chunks, prepare, run, runner
from jaxnrt.samplers.kernels.xla import rounded
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import Chains, exact_table_z, note_resizes, record, table_z

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("case", "num_sweeps"), [("A", 600), ("B", 1800), ("C", 600), ("D", 900)])
def test_truncated_sampler(case, num_sweeps):
    assert largest(exact_table_z(Chains("truncated", case), num_sweeps)) < Z_LIMIT


@pytest.mark.parametrize("case", "AC")
def test_truncated_sampler_with_astar(case):
    assert largest(exact_table_z(Chains("truncated", case, q_method="astar"), 300)) < Z_LIMIT


@pytest.mark.parametrize(
    ("case", "num_sweeps"),
    [
        ("A", 150),
        ("B", 300),
        ("C", 150),
        ("D", 300),
    ],
)
def test_slice_sampler(case, num_sweeps):
    assert largest(exact_table_z(Chains("slice", case), num_sweeps)) < Z_LIMIT


def run_z(sampler, case, capacity, num_steps):
    data = prepare(Corpus(COUNTS[case], LINKS))
    config = Config(capacity=capacity, initial_topics=2, **OPTIONS[case])
    options = {"num_chains": 128, "record": record, "sampler": sampler, "num_warmup": 60}
    _, draws = run(jax.random.key(0), data, config, num_steps, **options)
    assert not draws["paused"].any()
    # A paused chain, or one that waited for it, would repeat its density.
    assert (np.diff(draws["joint"]) != 0).mean() > 0.999
    return table_z(draws["topics"], EXPECTED[sampler][case])


def cramp(monkeypatch):
    """After each chunk, cut the buffer to a size that most sweeps outgrow."""
    monkeypatch.setattr(chunks, "WORTH_SHRINKING", 0)
    monkeypatch.setattr(chunks, "rounded_capacity", lambda needed: rounded(needed, 1, 48))
    for module in (chunks, jax_chains):
        monkeypatch.setattr(module, "capacity_for", lambda *_: 8)


def test_run_with_a_buffer_that_grows_in_every_third_sweep(monkeypatch):
    cramp(monkeypatch)
    monkeypatch.setattr(runner, "CHUNK_SWEEPS", 3)
    resizes = note_resizes(monkeypatch)
    assert largest(run_z("slice", "D", 8, 240)) < Z_LIMIT
    growths = [num_paused for before, _, num_paused in resizes if before == 8]
    assert len(growths) == 100
    assert 0 < min(growths) <= max(growths) < 128


def test_run_with_the_truncated_sampler():
    assert largest(run_z("truncated", "A", TRUNCATION, 600)) < Z_LIMIT


def test_a_fits_chains_with_a_buffer_that_shrinks_between_kept_draws(monkeypatch):
    cramp(monkeypatch)
    data = prepare(Corpus(COUNTS["D"], LINKS))
    chains = jax_chains.NRTChains([0], data, Config(**OPTIONS["D"]))
    chains.start([{"topics": np.zeros(6, int)}] * 128, 0)
    resize, capacities = chains._resize, []
    chains._resize = lambda capacity: (capacities.append(capacity), resize(capacity))
    trace = joined(chains.advance(15, keep=True) for _ in range(20))
    assert capacities.count(8) == capacities.count(48) == 20
    assert largest(table_z(trace["active_topics"][:, 60:], EXPECTED["slice"]["D"])) < Z_LIMIT
