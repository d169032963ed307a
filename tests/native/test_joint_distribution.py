"""Native sweeps leave the joint distribution as it is, once theta and beta are drawn back in."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import Corpus
from jaxnrt.native import nrt, tokens
from jaxnrt.native.cells import Text
from jaxnrt.native.field import Network, unpack_indicators
from jaxnrt.native.nrt import NRTChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests.samplers import geweke
from tests.samplers.exact_cases import COUNTS, LINKS, OPTIONS
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import select

pytestmark = pytest.mark.long

CAPACITY = {"truncated": 4, "slice": 48}


class NativeModel(geweke.Model):
    def __init__(self, sampler, num_threads):
        # Narrow topics, so that the groups of the words matter.
        self.priors = Priors(**OPTIONS["B"] | geweke.CHANGES["B"] | {"eta": 0.15})
        config = SimpleNamespace(**vars(self.priors), capacity=CAPACITY[sampler])
        super().__init__(sampler, "B", config, np.random.default_rng(0))
        self.threads = Threads(num_threads)
        corpus = Corpus(COUNTS["B"], LINKS)
        self.network = Network.of(corpus.links, corpus.counts.sum(axis=1), self.priors)

    def _is_excluded(self, world):
        """A corpus has a token."""
        return super()._is_excluded(world) | ~world["counts"].any(axis=(1, 2, 3))

    def swept(self, world):
        if self.infinite:
            world = select(~world["counts"].any(axis=(2, 3)), self._prior(), world)
        given = zip(world["pi"], world["r"], world["counts"], strict=True)
        pi, r, counts = map(np.array, zip(*(self._sweep(*one) for one in given), strict=True))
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
        }

    def _sweep(self, pi, r, counts):
        size, by_token = len(pi), counts.transpose(1, 2, 0)
        docs, words, topics = np.repeat(np.nonzero(by_token), by_token[by_token > 0], axis=1)
        text = Text.of(sparse.csr_array(counts.sum(axis=0)))
        given = text, self.threads, self.network, self.priors, None if self.infinite else size
        chain = NRTChain([0], *given)
        chain.start({"topics": topics, "pi": pi, "r": r.T})
        for _ in range(2):
            chain.sweep(self.random)
        counts = np.zeros_like(counts)
        np.add.at(counts, (chain.counts.topics, docs, words), 1)
        return chain.pi[:size], unpack_indicators(chain.indicators).T[:size], counts


def largest_z(sampler, num_threads, num_rounds=16):
    model = NativeModel(sampler, num_threads)
    return largest(geweke.compare(model, model.swept, num_rounds))


@pytest.mark.parametrize(("sampler", "num_threads"), [("truncated", 2), ("slice", 1)])
def test_the_joint_distribution(sampler, num_threads):
    assert largest_z(sampler, num_threads) < Z_LIMIT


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
    assert largest_z("slice", 2, num_rounds=48) > Z_LIMIT
