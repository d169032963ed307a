"""A native chain's counts, buffer, sums and likelihood."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import digamma

from jaxnrt.datasets import make_planted
from jaxnrt.native import chains
from jaxnrt.native.cells import Text, count_topics
from jaxnrt.native.field import Network, unpack_indicators
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.nrt import NRTChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.chain import FLOOR
from jaxnrt.posterior.priors import Priors
from jaxnrt.utils.archive import within
from tests import planted

CORPUS = make_planted(3, 60, 40, 30, topic_concentration=0.05, random_state=0).corpus
TEXT = Text.of(CORPUS.counts)


def started(num_topics, corpus=CORPUS, threads=None, **options):
    priors, text = Priors(**options), Text.of(corpus.counts)
    network = Network.of(corpus.links, text.lengths, priors)
    chain = NRTChain([0], text, threads or Threads(2), network, priors)
    chain.start({"topics": np.random.default_rng(0).integers(num_topics, size=len(text.words))})
    return chain


def assert_consistent(chain):
    counts = chain.counts
    np.testing.assert_equal(counts, count_topics(chain.cells, counts.topics, chain.capacity))
    assert unpack_indicators(chain.indicators)[counts.by_doc > 0].all()
    assert (chain.pi[counts.sizes > 0] > 0).all()


def sums_of(chain):
    return within("sums", chain.state()).values()


@pytest.mark.parametrize(("burstiness", "eta"), [(0, 0.05), (0.5, np.geomspace(0.01, 0.2, 40))])
def test_the_sums_are_of_each_topics_conditional_means_since_its_birth(burstiness, eta):
    chain, random = started(10, mass=3.0, burstiness=burstiness, eta=eta), np.random.default_rng(1)
    s, b0, eta = (TEXT.lengths / TEXT.lengths.mean())[:, None], 0.2, np.reshape(eta, (-1, 1))
    expected, num_births = [np.zeros(table.shape) for table in chain.sums], 0
    chain.shrink = lambda *_: None  # which would renumber the slots
    for number in range(60):
        if number == 30:
            chain.grow(random, chain.capacity + 16)
        chain.advance(1, keep=True)
        n, m, sizes = chain.counts.by_doc, chain.counts.by_word, chain.counts.sizes
        pi, r = chain.pi * (sizes > 0), unpack_indicators(chain.indicators)
        use = pi * np.where(r, b0 + n, FLOOR * b0) / (1 + s * pi)
        theta, usage = (eta + m) / (eta + m).sum(axis=0), (r * s).mean(axis=0)
        draw = (
            1,
            sizes / sizes.sum() * CORPUS.num_tokens,
            pi,
            usage,
            theta,
            use / use.sum(axis=1, keepdims=True),
        )
        for place, (total, term) in enumerate(zip(expected, draw, strict=True)):
            widths = [(0, 0)] * (total.ndim - 1) + [(0, len(pi) - total.shape[-1])]
            expected[place] = (np.pad(total, widths) + term) * (sizes > 0)
        num_births += (expected[0] == 1).sum() * (number > 0)
    assert num_births > 5
    for found, total in zip(sums_of(chain), expected, strict=True):
        np.testing.assert_allclose(found, total, rtol=1e-4)
    assert_consistent(chain)


@pytest.mark.parametrize("keep", [False, True])
def test_the_buffer_of_a_wide_start_shrinks(keep):
    chain = started(100, planted.corpus(), eta=0.5)
    first = chain.capacity
    for _ in range(12):
        chain.advance(25, keep=keep)
    assert chain.capacity <= 48 < first
    assert_consistent(chain)


def test_shrinking_leaves_each_topic_its_sums():
    chain = started(100, planted.corpus(), eta=0.5)
    chain.advance(200, keep=True)

    def by_token():
        return [table[..., chain.counts.topics] for table in sums_of(chain)]

    before = by_token()
    chain.shrink(np.random.default_rng(0), 16)
    assert (chain.capacity, before[0].max()) == (16, 200)
    np.testing.assert_equal(by_token(), before)


@pytest.mark.parametrize("burstiness", [0, 10])
@pytest.mark.parametrize("value", [1e-6, 1e6])
@pytest.mark.parametrize("name", ["a0", "c0", "b0", "eta", "rate", "coupling"])
def test_extreme_settings_give_finite_sums(name, value, burstiness):
    chain = started(5, burstiness=burstiness, **{name: value})
    assert np.isfinite(chain.advance(50, keep=True)["log_likelihood"]).all()
    assert_consistent(chain)
    assert all(np.isfinite(table).all() for table in sums_of(chain))
    assert chain.state()["sums/proportions"].sum(axis=1).min() > 0


def test_the_likelihood_is_near_its_mean_under_draws_of_theta_and_the_proportions():
    chain, alpha = LDAChain([0], TEXT, Threads(2), 0.05), np.full(3, 0.5)
    chain.start(
        {"topics": np.random.default_rng(0).integers(3, size=len(TEXT.words)), "alpha": alpha}
    )
    chain.advance(100, keep=False)
    gaps = []
    for _ in range(100):
        found = chain.advance(1, keep=False)["log_likelihood"].item()
        n, m = chain.counts.by_doc[:, :3], chain.counts.by_word[:, :3].T
        logs = sum(
            (table * (digamma(table + prior) - digamma((table + prior).sum(1))[:, None])).sum()
            for table, prior in ((n, alpha), (m, 0.05))
        )
        gaps.append(found - logs / len(TEXT.words))
    assert abs(np.mean(gaps)) < 0.05


def test_a_large_corpus_has_shorter_chunks(monkeypatch):
    def chunk_sweeps(multiple):
        monkeypatch.setattr(chains, "CHUNK_TOKENS", multiple * len(TEXT.words))
        return chains.SideBySide(lambda *_: started(2), 1, Threads()).chunk_sweeps

    assert [chunk_sweeps(multiple) for multiple in (0, 4, 5, 24, 25)] == [1, 1, 5, 5, 25]


def test_topics_of_another_corpus_are_refused_before_a_kernel_reads_them(refused):
    for topics in (np.zeros(5, int), np.full(len(TEXT.words), 3), np.full(len(TEXT.words), -2)):
        with refused("do not belong"):
            count_topics(TEXT.cells(1), topics, 3)


@pytest.mark.parametrize("most", [2**15 - 1, 2**15])
@pytest.mark.parametrize("axis", [0, 1])
def test_the_longest_document_and_the_commonest_word_fit_their_counts(axis, most):
    counts = np.moveaxis([[most - 1, 1], [0, 1]], 0, axis)
    chain = LDAChain([0], Text.of(sparse.csr_array(counts)), Threads(), 0.1)
    chain.start({"topics": np.zeros(most + 1, int), "alpha": np.ones(1)})
    chain.advance(1, keep=True)
    np.testing.assert_array_equal(chain.counts.by_doc[:, 0], counts.sum(axis=1))
    np.testing.assert_array_equal(chain.counts.by_word[:, 0], counts.sum(axis=0))
