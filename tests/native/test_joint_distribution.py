"""Native sweeps leave the joint distribution as it is, once theta and beta are drawn back in."""

from types import SimpleNamespace

import numpy as np
import pytest

from jaxnrt import Corpus
from jaxnrt.native import nrt, tokens
from jaxnrt.native.cells import Text
from jaxnrt.native.field import Network, unpack_indicators
from jaxnrt.native.nrt import NRTChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests.native.test_exact_posterior import repeats_at_another_scale
from tests.samplers import geweke
from tests.samplers.exact_cases import COUNTS, LINKS, OPTIONS
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import MAX_TOKENS

pytestmark = pytest.mark.long

CAPACITY = {"truncated": 4, "slice": 48}


class NativeModel(geweke.Model):
    def __init__(self, sampler, num_threads, case):
        # Narrow topics, so that the groups of the words matter.
        self.priors = Priors(**OPTIONS[case] | geweke.CHANGES[case] | {"eta": 0.15})
        config = SimpleNamespace(**vars(self.priors), capacity=CAPACITY[sampler])
        super().__init__(sampler, case, config, np.random.default_rng(0))
        self.threads = Threads(num_threads)
        corpus = Corpus(COUNTS[case], LINKS)
        self.network = Network.of(corpus.links, corpus.counts.sum(axis=1), self.priors)

    def _is_excluded(self, world):
        """A corpus has a token."""
        return super()._is_excluded(world) | ~world["counts"].any(axis=(1, 2, 3))

    def swept(self, world):
        if self.infinite:
            world = geweke.with_atoms(world, ~world["counts"].any(axis=(2, 3)), self._prior())
        given = zip(world["pi"], world["r"], world["tokens"], strict=True)
        pi, r, topics = map(np.array, zip(*(self._sweep(*one) for one in given), strict=True))
        tokens, counts = self._with_topics(world["tokens"], topics).values()
        beta = self.random.gamma(self.priors.b0 + counts.sum(axis=3))
        theta = self.random.gamma(self.priors.eta + counts.sum(axis=2))
        return {
            "pi": pi,
            "logit": np.where(r, np.inf, -np.inf),
            "q": r.astype(float),
            "r": r,
            "beta": beta / (1 + self.exposure * r * pi[..., None]),
            "theta": theta / theta.sum(axis=-1, keepdims=True),
            "counts": counts,
            "tokens": tokens,
        }

    def _sweep(self, pi, r, tokens):
        size, (topics, docs, words) = len(pi), tokens[:, tokens[1] < geweke.DOCS]
        text = Text(np.ascontiguousarray(words), np.bincount(docs, minlength=3), geweke.WORDS)
        given = text, self.threads, self.network, self.priors, None if self.infinite else size
        chain = NRTChain([0], *given)
        chain.start({"topics": topics, "pi": pi, "r": r.T})
        for _ in range(2):
            chain.sweep(self.random)
        topics = np.pad(chain.counts.topics, (0, MAX_TOKENS - len(topics)))
        return chain.pi[:size], unpack_indicators(chain.indicators).T[:size], topics


def largest_z(sampler, num_threads, num_rounds=16, case="B"):
    model = NativeModel(sampler, num_threads, case)
    return largest(geweke.compare(model, model.swept, num_rounds))


@pytest.mark.parametrize(("sampler", "num_threads"), [("truncated", 2), ("slice", 1)])
def test_the_joint_distribution(sampler, num_threads):
    assert largest_z(sampler, num_threads) < Z_LIMIT


@pytest.mark.parametrize(("sampler", "num_threads"), [("truncated", 1), ("slice", 2)])
def test_with_repeats(sampler, num_threads):
    assert largest_z(sampler, num_threads, case="D") < Z_LIMIT


def test_repeats_at_another_scale_are_exposed(monkeypatch):
    repeats_at_another_scale(monkeypatch)
    assert largest_z("truncated", 1, case="D") > Z_LIMIT


def test_with_light_atoms_and_three_threads(monkeypatch):
    monkeypatch.setattr(nrt, "LIGHT_TOKENS", 2.0)
    assert largest_z("slice", 3) < Z_LIMIT


@pytest.mark.parametrize(
    ("module", "name", "mistaken"),
    [
        (tokens, "draw_omega", lambda _, shapes: np.ones(shapes.shape, np.float32)),
        (nrt, "keep_unused", lambda random, pi, *_: pi),
    ],
    ids=["omega left out", "proposals not thinned"],
)
def test_a_known_mistake_is_exposed(module, name, mistaken, monkeypatch):
    monkeypatch.setattr(module, name, mistaken)
    assert largest_z("slice", 2, num_rounds=96) > Z_LIMIT
