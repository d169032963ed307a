"""The traced quantities, by hand and against a recount from the states of both back ends."""

import dataclasses

import jax
import numpy as np
import pytest
from scipy import stats

from jaxnrt import Corpus, samplers
from jaxnrt.fitting.backends.jax import chains as jax_chains
from jaxnrt.fitting.backends.jax.ctm import CTMChain
from jaxnrt.native.cells import Text
from jaxnrt.native.chains import SideBySide
from jaxnrt.native.field import Network
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.nrt import NRTChain
from jaxnrt.native.rtm import RTMChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import Priors
from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.posterior.trace import ESSENTIAL, joined, stacked, trace_of
from jaxnrt.samplers import ctm
from jaxnrt.samplers.data import make_mesh, prepare_on
from jaxnrt.samplers.kernels.xla import Grid

pytestmark = pytest.mark.usefixtures("_quick_compiling")
RANDOM = np.random.default_rng(0)
# The lengths differ, so that a count of documents is not a sum of exposures. One is empty.
COUNTS = RANDOM.poisson(np.linspace(0, 1.5, 37)[:, None], (37, 19))
CORPUS = Corpus(COUNTS, RANDOM.integers(37, size=(50, 2)))
TEXT, PRIORS = Text.of(CORPUS.counts), Priors(eta=0.5, burstiness=0.3, mass=3)
# A topic of two tokens is active and not large.
STARTS = [
    {"topics": np.r_[size, size, RANDOM.integers(size, size=COUNTS.sum() - 2)]} for size in (3, 9)
]
LINKS = LinkModel(CORPUS.links, "logistic", 5.0)
long = pytest.mark.long


def test_by_hand():
    sizes, shares_on = np.array([[[0, 98, 2, 100]]]), np.array([[[0.9, 0.5, 1, 0.25]]])
    trace = trace_of(np.array([[-3.0]]), sizes, shares_on)
    assert {name: draws.item() for name, draws in trace.items()} == pytest.approx(
        {
            "active_topics": 3,
            "log_likelihood": -3,
            "topic_entropy": stats.entropy([98, 2, 100]),
            "large_topics": 2,
            "indicator_share": 0.49 * 0.5 + 0.01 + 0.5 * 0.25,
        }
    )


def test_labels_and_free_slots_change_nothing():
    random = np.random.default_rng(0)
    tables = random.integers(1, 99, (3, 50, 20)), random.random((3, 50, 20))
    order, likelihoods = random.permutation(32), np.zeros((3, 50))
    wider = (np.pad(table, ((0, 0), (0, 0), (0, 12)))[..., order] for table in tables)
    np.testing.assert_equal(trace_of(likelihoods, *wider), trace_of(likelihoods, *tables))


@pytest.mark.parametrize(("combine", "shape"), [(joined, (1, 4)), (stacked, (2, 2))])
def test_pieces_keep_the_quantities_that_all_have(combine, shape):
    new = trace_of(np.zeros((1, 2)), np.ones((1, 2, 3)))
    old = {name: new[name] for name in ESSENTIAL}
    for pieces in ([old, new], [new, old]):
        shapes = {name: draws.shape for name, draws in combine(pieces).items()}
        assert shapes == dict.fromkeys(ESSENTIAL, shape)


def recount(state):
    if "word_counts" in state:
        sizes = state["word_counts"].sum(axis=0)
    else:
        sizes = np.bincount(state["topics"][state["topics"] != REPEAT])
    found = {
        "active_topics": np.count_nonzero(sizes),
        "topic_entropy": stats.entropy(sizes),
        "large_topics": np.sum(100 * sizes > sizes.sum()),
    }
    if "r" in state:
        assert len(state["r"]) == len(CORPUS)
        found["indicator_share"] = np.average(state["r"].mean(axis=0)[: len(sizes)], weights=sizes)
    return found


def assert_recounted(chains, starts):
    chains.start(starts, 0)
    for num_sweeps, keep in ((1, False), (4, False), (25, True)):
        trace = chains.advance(num_sweeps, keep=keep)
        assert {draws.shape for draws in trace.values()} == {(len(starts), num_sweeps)}
        assert (trace.pop("log_likelihood") < 0).all()
        assert (trace["topic_entropy"] > 0).any()
        for number, state in enumerate(chains.states()):
            last = {name: draws[number, -1] for name, draws in trace.items()}
            assert last == pytest.approx(recount(state), rel=1e-5)


def native_nrt(number, threads, **options):
    network = Network.of(CORPUS.links, TEXT.lengths, PRIORS)
    return NRTChain([number], TEXT, threads, network, PRIORS, **options)


@pytest.mark.parametrize("truncation", [None, 12])
def test_native_nrt(truncation):
    chains = SideBySide(lambda *given: native_nrt(*given, truncation=truncation), 2, Threads(1))
    assert_recounted(chains, STARTS)


def test_a_native_buffer_that_grows_within_a_chunk(monkeypatch):
    chain, recounts, capacities = native_nrt(0, Threads(1)), [], []
    chain.start(STARTS[1])

    def note_and_grow():
        recounts.append(recount(chain.state()))
        capacities.append(chain.capacity)
        if len(recounts) < 4:
            chain.grow(np.random.default_rng(0), chain.capacity + 16)

    monkeypatch.setattr(chain, "add_draw", note_and_grow)
    trace = chain.advance(6, keep=True)
    assert len(set(capacities)) >= 4
    for name in recounts[0]:
        np.testing.assert_allclose(trace[name][0], [one[name] for one in recounts], rtol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda number, threads: LDAChain([number], TEXT, threads, 0.5),
        lambda number, threads: RTMChain([number], TEXT, threads, 0.5, LINKS),
    ],
    ids=["LDA", "RTM"],
)
def test_native_lda(make):
    starts = [start | {"alpha": np.full(10, 0.1)} for start in STARTS]
    assert_recounted(SideBySide(make, 2, Threads(1)), starts)


def padded(devices=1, num_chains=1):
    if jax.device_count() < devices:
        pytest.skip("needs more devices")
    grid = Grid.shared(CORPUS.num_tokens, num_chains, wide=True)
    data = prepare_on(make_mesh(devices, num_chains), CORPUS, grid)
    assert data.num_rows > len(CORPUS)
    return data


@pytest.mark.parametrize(
    ("devices", "field", "truncation"),
    [
        (1, "binary", 12),
        pytest.param(1, "beta", None, marks=long),
        pytest.param(3, "binary", None, marks=long),
        pytest.param(4, "binary", 12, marks=long),
    ],
)
def test_nrt_on_jax(devices, field, truncation, monkeypatch):
    monkeypatch.setattr(jax_chains, "capacity_for", lambda *_: 14)  # so that the chains pause
    config = samplers.Config(**vars(dataclasses.replace(PRIORS, field=field)))
    chains = jax_chains.NRTChains([0], padded(devices, 2), config, truncation)
    assert_recounted(chains, STARTS)
    assert truncation or chains.state.capacity > 14


@long
@pytest.mark.parametrize("links", [None, LINKS], ids=["LDA", "RTM"])
def test_lda_on_jax(links):
    starts = [start | {"alpha": np.full(10, 0.1)} for start in STARTS]
    assert_recounted(jax_chains.LDAChains([0], padded(), 0.5, links), starts)


@long
def test_ctm():
    assert_recounted(CTMChain([0], padded(), ctm.Config(num_topics=4), lambda _: 1), STARTS[:1])
