"""Native chains of NRT against sums over all partitions, and the mistakes that those expose.

`Threads(3)` has the cells of three threads and draws them in turn, which
test_threads.py shows to give the same draws.
"""

import numpy as np
import pytest

from jaxnrt import Corpus
from jaxnrt.native import nrt, tokens
from jaxnrt.native.cells import Text
from jaxnrt.native.field import Network
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests.native.enumeration import CASES, counts_of, exact_means, statistics
from tests.samplers.exact_cases import EXPECTED, LINKS, TRUNCATION
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest

NUM_BATCHES = 64


def make_chain(sampler, case, num_threads, links=LINKS):
    corpus, priors = Corpus(counts_of(case), links), Priors(**CASES[case])
    text = Text.of(corpus.counts)
    given = text, Threads(num_threads), Network.of(corpus.links, text.lengths, priors), priors
    chain = nrt.NRTChain([0], *given, TRUNCATION if sampler == "truncated" else None)
    assert chain.cells.num_parts == num_threads
    chain.start({"topics": np.zeros(6, int)})
    return chain


def largest_z(chain, case, batch_sweeps=300, before=lambda random: None):
    random, draws = np.random.default_rng(0), []
    for _ in range((NUM_BATCHES + 1) * batch_sweeps):
        before(random)
        chain.sweep(random)
        draws.append(chain.counts.topics.copy())
    means = statistics(draws[batch_sweeps:]).reshape(NUM_BATCHES, batch_sweeps, -1).mean(axis=1)
    exact = exact_means("truncated" if chain.truncation else "slice", case)
    # Batches can understate the error of a rare event, which is at least that of independent draws.
    variance = np.maximum(means.var(axis=0, ddof=1), exact * (1 - exact) / batch_sweeps)
    errors = means.mean(axis=0) - exact
    # Some tokens can never be repeats.
    return largest(errors / np.sqrt(np.maximum(variance, 1e-20) / NUM_BATCHES))


@pytest.mark.parametrize("case", "BD")
@pytest.mark.parametrize("sampler", EXPECTED)
def test_the_enumeration_gives_the_known_table(sampler, case):
    np.testing.assert_allclose(
        exact_means(sampler, case)[:4], EXPECTED[sampler][case][:4], atol=6e-5
    )


@pytest.mark.parametrize(
    ("sampler", "case", "num_threads"),
    [
        ("truncated", "B", 1),
        pytest.param("truncated", "even", 3, marks=pytest.mark.long),
        ("slice", "B", 2),
        pytest.param("slice", "even", 1, marks=pytest.mark.long),
        pytest.param("slice", "plain", 3, marks=pytest.mark.long),
        ("slice", "D", 1),
        pytest.param("truncated", "D", 2, marks=pytest.mark.long),
        pytest.param("slice", "D, eta by word", 2, marks=pytest.mark.long),
    ],
)
def test_the_posterior(sampler, case, num_threads):
    assert largest_z(make_chain(sampler, case, num_threads), case) < Z_LIMIT


@pytest.mark.long
@pytest.mark.parametrize("case", ["even", "D, eta by word"])
def test_with_many_light_atoms(case, monkeypatch):
    monkeypatch.setattr(nrt, "LIGHT_TOKENS", 1.5)
    chain, is_light = make_chain("slice", case, 2), []

    def watch(_):
        is_light.append((chain.pi[chain.counts.sizes > 0] <= chain.cut).any())

    assert largest_z(chain, case, 600, watch) < Z_LIMIT
    assert np.mean(is_light) > 0.3


@pytest.mark.long
@pytest.mark.parametrize("case", "BD")
def test_with_a_buffer_that_keeps_growing(case, monkeypatch):
    monkeypatch.setattr(nrt, "LIGHT_TOKENS", 1e-3)
    chain, has_grown = make_chain("slice", case, 2), []

    def shrink(random):
        has_grown.append(chain.capacity > 16)
        chain.shrink(random, 16)

    assert largest_z(chain, case, 200, shrink) < Z_LIMIT
    assert np.mean(has_grown) > 0.3


def omega_left_out(monkeypatch):
    monkeypatch.setattr(tokens, "draw_omega", lambda _, shapes: np.ones(shapes.shape, np.float32))
    return make_chain("slice", "B", 2)


def proposals_not_thinned(monkeypatch):
    monkeypatch.setattr(nrt, "keep_unused", lambda random, pi, *_: pi)
    return make_chain("slice", "B", 1)


def tokens_leave_light_atoms(monkeypatch):
    monkeypatch.setattr(nrt, "LIGHT_TOKENS", 1.5)
    chain, propose = make_chain("slice", "B", 1), nrt.propose_atoms
    cut, chain.cut = chain.cut, 0.0
    monkeypatch.setattr(
        nrt, "propose_atoms", lambda random, priors, _: propose(random, priors, cut)
    )
    return chain


def equation_18(monkeypatch):
    """The rate of pi sums beta over all documents, even those with r = 0."""
    chain, step_field = make_chain("truncated", "B", 1), nrt.step_field

    def ignoring_r(random, indicators, *rest):
        exposures = step_field(random, indicators, *rest)
        s = chain.network.exposures[chain.network.classes]
        unused = ~nrt.unpack_indicators(indicators) * random.gamma(chain.priors.b0, size=(3, 16))
        return exposures._replace(drawn=exposures.drawn + s @ unused)

    monkeypatch.setattr(nrt, "step_field", ignoring_r)
    return chain


def links_ignored(monkeypatch):
    return make_chain("truncated", "B", 1, links=None)


@pytest.mark.long
@pytest.mark.parametrize(
    "mistake",
    [omega_left_out, proposals_not_thinned, tokens_leave_light_atoms, equation_18, links_ignored],
)
def test_a_known_mistake_is_exposed(mistake, monkeypatch):
    assert largest_z(mistake(monkeypatch), "B") > Z_LIMIT


def repeats_at_another_scale(monkeypatch):
    """The topics' weights are scaled to a largest of 1, and that of a repeat is not."""
    weigh = nrt.NRTChain._weights

    def unscaled(chain, *given):
        repeats = np.full(chain.text.num_docs, chain.priors.burstiness, np.float32)
        return weigh(chain, *given)._replace(repeats=repeats)

    monkeypatch.setattr(nrt.NRTChain, "_weights", unscaled)


def repeats_in_the_sizes(monkeypatch):
    """Pi is drawn as if every token were a mention."""
    step = nrt.NRTChain._step_field_and_pi

    def with_all_tokens(chain, random, shapes):
        return step(chain, random, shapes * len(chain.text.words) / shapes.sum())

    monkeypatch.setattr(nrt.NRTChain, "_step_field_and_pi", with_all_tokens)


@pytest.mark.long
@pytest.mark.parametrize("mistake", [repeats_at_another_scale, repeats_in_the_sizes])
def test_a_known_mistake_with_repeats_is_exposed(mistake, monkeypatch):
    mistake(monkeypatch)
    assert largest_z(make_chain("slice", "D", 1), "D") > Z_LIMIT
