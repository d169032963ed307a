"""Splits and merges against sums over all partitions, and on planted topics."""

import math

import numpy as np
import pytest

from jaxnrt import NRT
from jaxnrt.datasets import make_planted
from jaxnrt.fitting.moves import MovingChains
from jaxnrt.native import split_merge
from jaxnrt.native.cells import Text
from jaxnrt.native.chains import SideBySide
from jaxnrt.native.field import Network
from jaxnrt.native.nrt import NRTChain
from jaxnrt.native.split_merge import Moves, Posterior
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests.native.test_exact_posterior import largest_z, make_chain
from tests.samplers.kernels.monte_carlo import Z_LIMIT


def z_of_moves_alone(sampler, case, with_draft, batch_sweeps):
    """No sweep moves a token, so none can hide a fault of the moves."""
    chain = make_chain(sampler, case, 1)
    posterior = Posterior(chain.text, chain.network, chain.priors, chain.truncation)

    def sweep(random):
        if chain.truncation:
            chain.step_truncated(random, chain.truncation)
        else:
            chain.step_slice(random)
        moves = Moves(posterior, chain.state(), random)
        for slot in random.permutation(len(moves.pi)):
            moves.attempt(slot, with_draft=with_draft)
        chain.start({"topics": moves.topics, "pi": moves.pi, "r": moves.r})

    chain.sweep = sweep
    return largest_z(chain, case, batch_sweeps)


@pytest.mark.long
@pytest.mark.parametrize(
    ("sampler", "case", "with_draft"),
    [("slice", "eta by word", True), ("slice", "even", False), ("truncated", "even", True)],
)
def test_the_posterior(sampler, case, with_draft):
    assert z_of_moves_alone(sampler, case, with_draft, 150) < Z_LIMIT


def test_moves_see_the_mentions_alone(planted):
    chain = start_with_fault(planted, "two in one", with_moves=False).chains[0]
    text, state = chain.text, chain.state()
    is_repeat = np.append(False, (np.diff(text.words) == 0) & (np.diff(text.docs()) == 0))
    mentions = Text(text.words[~is_repeat], np.bincount(text.docs()[~is_repeat]), text.num_words)
    bursty, plain = (
        Moves(
            Posterior(own, chain.network, chain.priors),
            state | {"topics": topics},
            np.random.default_rng(0),
        )
        for own, topics in (
            (text, np.where(is_repeat, -1, state["topics"])),
            (mentions, state["topics"][~is_repeat]),
        )
    )
    changes = [[slot for _ in range(8) for slot in moves.round()] for moves in (bursty, plain)]
    assert changes[0] == changes[1] != []
    np.testing.assert_array_equal(bursty.topics[~is_repeat], plain.topics)
    assert (bursty.topics[is_repeat] == -1).all()


def field_left_out(monkeypatch):
    walk = split_merge.walk
    monkeypatch.setattr(split_merge, "walk", lambda *given: walk(*given[:-3], 0.0, *given[-2:]))


def choice_of_partner_left_out(monkeypatch):
    monkeypatch.setattr(Moves, "_log_choices", lambda *given: math.log(1 / given[-1] - 1))


@pytest.mark.long
@pytest.mark.parametrize("mistake", [field_left_out, choice_of_partner_left_out])
def test_a_known_mistake_is_exposed(mistake, monkeypatch):
    mistake(monkeypatch)
    assert z_of_moves_alone("slice", "B", True, 150) > Z_LIMIT


@pytest.fixture(scope="module")
def planted():
    options = {"topic_concentration": 0.05, "mix_concentration": 0.05, "link_threshold": 0.95}
    return make_planted(8, 400, 300, 80, **options, random_state=0)


def start_with_fault(planted, fault, with_moves):
    """At the true topics, but for the first."""
    text, random = Text.of(planted.corpus.counts), np.random.default_rng(0)
    probabilities = planted.doc_topics[text.docs()] * planted.topics.T[text.words]
    truth = (probabilities / random.exponential(size=probabilities.shape)).argmax(axis=1)
    is_odd = (truth == 0) & (text.docs() % 2 == 1)
    topics = np.maximum(truth, 1) if fault == "two in one" else np.where(is_odd, 8, truth)
    priors = Priors(b0=0.1)
    network = Network.of(planted.corpus.links, text.lengths, priors)
    chain = SideBySide(lambda _, team: NRTChain([0], text, team, network, priors), 1, Threads())
    if with_moves:
        chain = MovingChains(chain, Posterior(text, network, priors), 5, [0], Threads(2))
    chain.start([{"topics": topics}], 0)
    return chain


@pytest.mark.parametrize(("fault", "wrong_count"), [("two in one", 7), ("one in two", 9)])
def test_moves_mend_a_count_that_sweeps_leave_wrong(planted, fault, wrong_count):
    for with_moves, count in ((False, wrong_count), (True, 8)):
        chain = start_with_fault(planted, fault, with_moves)
        for _ in range(8):
            chain.advance(5, keep=True)
        state = chain.states()[0]
        sizes = np.bincount(state["topics"], minlength=len(state["pi"]))
        assert np.count_nonzero(sizes > 500) == count
    # The averages of a topic that was split or merged have started again.
    lifetimes, summed = state["sums/lifetimes"][sizes > 500], state["sums/sizes"][sizes > 500]
    np.testing.assert_allclose(summed / lifetimes, sizes[sizes > 500], rtol=0.1)
    assert lifetimes.min() < lifetimes.max() == 40


@pytest.mark.parametrize("backend", ["native", pytest.param("jax", marks=pytest.mark.long)])
def test_a_fit_without_a_search_gains_whole_topics(planted, backend):
    options = {"search": False, "initial_topics": 1, "num_warmup": 400, "num_samples": 50}
    model = NRT(**options, b0=0.1, split_merge=25, backend=backend, random_state=0, progress=False)
    model.fit(planted.corpus)
    assert model.num_topics_ == 8
    assert (np.sqrt(planted.topics) @ np.sqrt(model.topics_).T).max(axis=1).min() > 0.95
