"""A chain of NRT with the binary field, by the slice sampler or the truncated one.

Its state is the tokens' topics, pi and r. docs/model.md numbers the steps of a sweep.

The slice sampler cuts the gamma process at a fixed weight. Finitely many atoms are heavier, so a
sweep can list them all, used or not, and let tokens move among them. A *light* atom keeps its
tokens for that sweep; the next draws its weight afresh.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from jaxnrt.native.cells import Counts, Text, count_topics
from jaxnrt.native.chains import OneChain
from jaxnrt.native.field import Network, pack_indicators, step_field, unpack_indicators
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import NEGLIGIBLE, Weights, step_tokens
from jaxnrt.native.vectors import WIDTH, whole_vectors, widened
from jaxnrt.posterior.chain import Sums
from jaxnrt.posterior.priors import FIELD_BURN_IN, Priors
from jaxnrt.posterior.repeats import renumbered
from jaxnrt.utils.archive import Arrays, under

# Sweeps of the field at the start. Warm-up goes on from there.
FIRST_FIELD_SWEEPS = 10
# The cut is where an atom expects this many tokens. It changes mixing, not the posterior.
LIGHT_TOKENS = 0.05


def first_capacity(priors: Priors, num_docs: int, num_topics: int) -> int:
    """With room for the proposals of most sweeps."""
    mean = expected_proposals(priors, lightest_weight(priors, num_docs))
    return whole_vectors(num_topics + math.ceil(mean + math.sqrt(mean)))


class NRTChain(OneChain):
    """The slice sampler, unless there is a `truncation`. `check_room` hears of each capacity."""

    sums: Sums

    def __init__(
        self,
        seed: Sequence[int],
        text: Text,
        threads: Threads,
        network: Network,
        priors: Priors,
        truncation: int | None = None,
        ceiling: int | None = None,
        check_room: Callable[[int], object] = lambda capacity: None,
    ) -> None:
        super().__init__(seed, text, threads)
        self.network, self.priors, self._check_room = network, priors, check_room
        self.truncation, self.ceiling = truncation, ceiling
        self._eta = np.full(text.num_words, priors.eta, np.float32)
        self.cut = 0.0 if self.truncation else lightest_weight(priors, text.num_docs)

    @property
    def capacity(self) -> int:
        return len(self.pi)

    def start(self, state: Arrays) -> None:
        num_docs, priors, topics = self.text.num_docs, self.priors, state["topics"]
        capacity = self.truncation or len(state.get("pi", ()))
        capacity = capacity or first_capacity(priors, num_docs, int(topics.max()) + 1)
        self._allocate(topics, capacity, state)
        if "pi" in state:
            self.pi = widened(state["pi"], whole_vectors(capacity), np.float64)
            self.indicators = pack_indicators(widened(state["r"], self.capacity))
            return
        share_on = priors.a0 / (priors.a0 + priors.c0)
        self.pi = self.counts.sizes / (priors.rate + priors.b0 * share_on * num_docs)
        random = np.random.default_rng([*self.seed, 0])
        self.indicators = self._new_indicators(
            random, self.counts.by_doc, self.pi, FIRST_FIELD_SWEEPS
        )

    def sweep(self, random: np.random.Generator) -> float:
        if self.truncation:
            self.step_truncated(random, self.truncation)
        else:
            self.step_slice(random)
        weights = self._weights(np.where(self.pi > self.cut, self.pi, 0), NEGLIGIBLE)
        return step_tokens(random, self.cells, self.counts, weights, self.threads)

    def step_truncated(self, random: np.random.Generator, truncation: int) -> None:
        shapes = self.counts.sizes + self.priors.mass / truncation
        shapes[truncation:] = 0
        self._step_field_and_pi(random, shapes)

    def step_slice(self, random: np.random.Generator) -> None:
        priors, num_used = self.priors, int(np.count_nonzero(self.counts.sizes))
        proposals = propose_atoms(random, priors, self.cut)
        if num_used + len(proposals) > self.capacity:
            self.grow(random, whole_vectors(num_used + len(proposals)))
        sizes = self.counts.sizes
        # With no weight, the field of a free slot follows its prior. That sits near all on or all
        # off, and single indicators seldom cross; mirroring it is exact if a0 = c0.
        self.pi[sizes == 0] = 0
        if priors.a0 == priors.c0:
            is_flipped = (sizes == 0) & (random.random(len(sizes)) < 0.5)
            self.indicators ^= pack_indicators(is_flipped[None])
        exposures = self._step_field_and_pi(random, sizes)
        places = random.permutation(np.flatnonzero(sizes == 0))[: len(proposals)]
        room = None if self.ceiling is None else max(self.ceiling - num_used, 0)
        self.pi[places] = keep_unused(random, proposals, exposures[places], room)

    def _step_field_and_pi(self, random: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
        """Draw r, then B, then pi from Gamma(shape, rate + B), or 0 at shape 0. It gives B."""
        state = self.indicators, self.counts.by_doc, self.pi
        self._exposures = step_field(random, *state, self.network, self.priors, self.threads)
        self.pi = random.standard_gamma(shapes) / (self.priors.rate + self._exposures.drawn)
        return self._exposures.drawn

    def _weights(self, pi: np.ndarray, least: float = 0) -> Weights:
        pi = np.where(pi > least * pi.max(), pi, 0).astype(np.float32)
        exposures, largest = self.network.exposures, max(pi.max(), np.float32(1e-30))
        # Each row has its largest at 1, whatever the scale of pi.
        spans, priors = 1 + exposures * pi.max(), self.priors
        scales = np.outer(exposures, pi)
        scales += 1
        np.divide(pi / largest, scales, out=scales)
        scales *= spans[:, None]
        heaviest = np.maximum(exposures * largest, np.float32(1e-20))
        return Weights(
            scales,
            self.network.classes,
            self.indicators,
            prior=np.full(len(pi), priors.b0, np.float32),
            eta=self._eta,
            repeats=(np.float32(priors.burstiness) * spans / heaviest)[self.network.classes],
        )

    def tally(self) -> tuple[np.ndarray, ...]:
        return self.counts.sizes, self._exposures.num_on / self.text.num_docs

    def add_draw(self) -> None:
        sums, sizes = self.sums, self.counts.sizes
        # A slot's sums start again with each new topic.
        if (born := np.flatnonzero((sizes > 0) & (sums.lifetimes == 0))).size:
            for table in sums:
                table[..., born] = 0
        pi = np.where(sizes > 0, self.pi, 0)
        sums.lifetimes[:] = np.where(sizes > 0, sums.lifetimes + 1, 0)
        sums.sizes[:] += sizes * (len(self.text.words) / sizes.sum())
        sums.pi[:] += pi
        sums.usage[:] += self._exposures.indicated / self.text.num_docs
        self.add_means(self._weights(pi))

    def adapt(self, random: np.random.Generator, *, keep: bool) -> None:
        num_used = int(np.count_nonzero(self.counts.sizes))
        wanted = first_capacity(self.priors, self.text.num_docs, num_used)
        # Among kept draws, only a buffer that is left over from a wide start shrinks.
        is_due = not keep or wanted <= 0.75 * self.capacity
        if is_due and not self.truncation and wanted + WIDTH < self.capacity:
            self.shrink(random, wanted)

    def shrink(self, random: np.random.Generator, capacity: int) -> None:
        """To the used slots and a random choice of free ones."""
        order = np.argsort(
            np.where(self.counts.sizes > 0, -1, random.random(self.capacity)), stable=True
        )
        kept = order[:capacity]
        sums = {name: table[..., kept] for name, table in self.sums._asdict().items()}
        topics = renumbered(self.counts.topics, np.argsort(order))
        self._allocate(topics, capacity, under("sums", sums))
        self.pi = self.pi[kept]
        self.indicators = pack_indicators(unpack_indicators(self.indicators)[:, kept])

    def grow(self, random: np.random.Generator, capacity: int) -> None:
        self._check_room(capacity)
        num_new = capacity - self.capacity
        nothing = (
            np.zeros((self.text.num_docs, num_new), self.counts.by_doc.dtype),
            np.zeros(num_new),
        )
        new = self._new_indicators(random, *nothing, FIELD_BURN_IN)
        self.indicators, self.pi = np.vstack([self.indicators, new]), widened(self.pi, capacity)
        topics, *tables = self.counts
        self.counts = Counts._make([topics, *(widened(table, capacity) for table in tables)])
        self.sums = Sums._make(widened(table, capacity) for table in self.sums)

    def state(self) -> Arrays:
        for table in self.sums[1:]:  # clear what topics that died have left
            table[..., self.sums.lifetimes == 0] = 0
        size = self.truncation or self.capacity
        r = unpack_indicators(self.indicators)[:, :size]
        return self.tokens_and_sums(size) | {"pi": self.pi[:size], "r": r}

    def _allocate(self, topics: np.ndarray, capacity: int, state: Arrays) -> None:
        self._check_room(capacity)
        self.counts = count_topics(self.cells, topics, capacity)
        self.start_sums(Sums, state)

    def _new_indicators(
        self, random: np.random.Generator, by_doc: np.ndarray, pi: np.ndarray, num_sweeps: int
    ) -> np.ndarray:
        shape = len(pi) // WIDTH, self.text.num_docs
        # Even odds, which the sweeps then bring to those of the prior.
        indicators = random.integers(2**WIDTH, size=shape, dtype=np.uint16)
        step_field(
            random, indicators, by_doc, pi, self.network, self.priors, self.threads, num_sweeps
        )
        return indicators


def lightest_weight(priors: Priors, num_docs: int) -> float:
    return LIGHT_TOKENS / (priors.rate + num_docs * priors.b0)


def expected_proposals(priors: Priors, cut: float) -> float:
    return priors.mass * math.log1p(1 / (priors.rate * cut))


def propose_atoms(random: np.random.Generator, priors: Priors, cut: float) -> np.ndarray:
    """The weights above `cut` of a gamma process.

    With x = rate pi, they are thinned from the intensity mass / (x (1 + x)), which has an inverse.
    """
    expected = expected_proposals(priors, cut)
    x = 1 / np.expm1((1 - random.random(random.poisson(expected))) * expected / priors.mass)
    return np.asarray(x[random.random(len(x)) < (1 + x) * np.exp(-x)] / priors.rate)


def keep_unused(
    random: np.random.Generator, pi: np.ndarray, exposures: np.ndarray, most: int | None
) -> np.ndarray:
    """`pi` where an atom would have had no token, and else 0: the posterior of the unused atoms."""
    expected_tokens = pi * exposures
    kept = np.where(random.standard_exponential(len(pi)) > expected_tokens, pi, 0)
    if most is not None:
        # The lightest give way, being the least likely to win a token.
        kept[np.argsort(-expected_tokens * (kept > 0), kind="stable")[most:]] = 0
    return kept
