"""`NRT.fit`, with its own buffers and chunks, draws from the exact posterior."""

from contextlib import ExitStack
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from jaxnrt import NRT, Corpus
from jaxnrt.fitting.backends.jax.chains import NRTChains
from jaxnrt.fitting.job import open_job
from jaxnrt.fitting.nrt import chains_for
from jaxnrt.fitting.plan import plan
from jaxnrt.posterior.trace import joined
from jaxnrt.samplers import Config, prepare
from jaxnrt.utils.archive import within
from tests.models.exact_fits import LARGEST_Z, NUM_BATCHES, fit_case, largest_z
from tests.native.enumeration import CASES, exact_means, statistics
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION
from tests.samplers.kernels.monte_carlo import largest, mean_z

pytestmark = pytest.mark.long


@pytest.mark.filterwarnings("ignore:the truncation binds", "ignore:the chains disagree")
@pytest.mark.parametrize(
    ("sampler", "case", "num_chains"),
    [*product(EXPECTED, COUNTS, [NUM_BATCHES]), ("slice", "B", 1)],
)
def test_the_number_of_topics(sampler, case, num_chains):
    assert largest_z(fit_case(sampler, case, num_chains, backend="jax"), case) < LARGEST_Z


@pytest.mark.filterwarnings("ignore:the chains disagree")
@pytest.mark.parametrize("case", ["B", "C"])
def test_the_number_of_topics_in_an_accelerators_shapes(case, monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.backends.jax.backend.on_accelerator", lambda: True)
    assert largest_z(fit_case("slice", case, NUM_BATCHES, backend="jax"), case) < LARGEST_Z


@pytest.mark.filterwarnings("ignore:the truncation binds", "ignore:the chains disagree")
@pytest.mark.parametrize(
    ("sampler", "case", "num_chains", "search"),
    [("truncated", "B", NUM_BATCHES, False), ("slice", "B", 1, False), ("slice", "D", 1, True)],
)
def test_the_number_of_topics_on_native_threads(sampler, case, num_chains, search, monkeypatch):
    monkeypatch.setattr("jaxnrt.native.cells.TOKENS_FOR_A_THREAD", 1e-3)
    model = fit_case(sampler, case, num_chains, backend="native", num_threads=2, search=search)
    assert largest_z(model, case) < LARGEST_Z


@pytest.mark.parametrize(("sampler", "case"), [("truncated", "B"), ("slice", "D")])
def test_chains_that_change_their_back_end_at_every_sweep(sampler, case):
    limit = TRUNCATION if sampler == "truncated" else None
    model = NRT(sampler=sampler, max_topics=limit, num_chains=NUM_BATCHES, **OPTIONS[case])
    corpus, states = Corpus(COUNTS[case], LINKS), [{"topics": np.zeros(6, int)}] * NUM_BATCHES
    with ExitStack() as stack:
        chains, traces = [], []
        for backend in ("native", "jax"):
            options = model.get_params() | {"backend": backend, "progress": False, "num_threads": 1}
            job = stack.enter_context(open_job("NRT", options, corpus, None))
            chains.append(partial(job.backend.nrt_chains, plan=plan(options, corpus, backend)))
        for sweep in range(400):
            chain = chains[sweep % 2]([sweep])
            chain.start(states, sweep)
            traces.append(chain.advance(1, keep=True))
            states = chain.states()
    drawn = SimpleNamespace(sampler=sampler, trace_=joined(traces[60:]))
    assert largest_z(drawn, case) < LARGEST_Z


@pytest.mark.parametrize(
    ("backend", "sampler", "case"),
    [("native", "truncated", "B"), ("jax", "slice", "D"), ("jax", "truncated", "C")],
)
def test_chains_that_split_and_merge_before_every_sweep(backend, sampler, case):
    limit = TRUNCATION if sampler == "truncated" else None
    model = NRT(sampler=sampler, max_topics=limit, num_chains=NUM_BATCHES, **OPTIONS[case])
    model.set_params(backend=backend, split_merge=1, progress=False, num_threads=1, random_state=0)
    corpus, options = Corpus(COUNTS[case], LINKS), model.get_params()
    with open_job("NRT", options, corpus, None) as job:
        chain = chains_for(job, plan(options, corpus, backend))
        chain.start([{"topics": np.zeros(6, int)}] * NUM_BATCHES, 0)
        traces = [chain.advance(1, keep=True) for _ in range(130)]
    drawn = SimpleNamespace(sampler=sampler, trace_=joined(traces[30:]))
    assert largest_z(drawn, case) < LARGEST_Z


def test_chains_on_jax_with_an_eta_for_each_word():
    case = "D, eta by word"
    data = prepare(Corpus(COUNTS["D"], LINKS))
    chain, draws = NRTChains([0], data, Config(**CASES[case]), TRUNCATION), []
    chain.start([{"topics": np.zeros(6, int)}] * NUM_BATCHES, 0)
    for _ in range(330):
        chain.advance(3, keep=True)
        draws.append(statistics([state["topics"] for state in chain.states()]))
    exact = exact_means("truncated", case)
    is_common = exact > 0.01
    assert largest(mean_z(np.mean(draws[30:], axis=0)[:, is_common], exact[is_common])) < LARGEST_Z
    sums = within("sums", chain.states()[0])
    np.testing.assert_allclose(sums["theta"].sum(axis=0), sums["lifetimes"], rtol=1e-3)
