"""Metropolis moves that split one topic in two, or merge two, on NRT's collapsed posterior.

They work on the variables that both back ends have: the tokens' topics, pi and r.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from jaxnrt.native.allocation import NO_SIDE, Pair, Rates, Tally, draw_draft, walk
from jaxnrt.native.cells import Text
from jaxnrt.native.draws import new_seed
from jaxnrt.native.field import Network
from jaxnrt.posterior.priors import Priors
from jaxnrt.utils.archive import Arrays

# These change how often a move is accepted, and not the posterior.
# A draft finds good splits, but could seldom have drawn two duplicates, and so seldom merges them.
SPLIT_CHANCE = {True: 0.9, False: 0.1}  # with a draft, and without
# A partner in a merge is drawn in proportion to this power of the two topics' affinity, which has a
# floor so that any split can be undone.
SHARPNESS, LEAST_AFFINITY = 8, 0.05
# The weight is divided near the draft's shares, as surely as so many tokens would tell.
DRAFT_TOKENS = 30


@dataclass(frozen=True)
class Posterior:
    text: Text
    network: Network
    priors: Priors
    truncation: int | None = None
    ceiling: int | None = None


class Moves:
    """On one chain's state, which is left as it is. `topics`, `pi` and `r` are the new values."""

    def __init__(self, posterior: Posterior, state: Arrays, random: np.random.Generator) -> None:
        self._posterior, self._random, text = posterior, random, posterior.text
        self.topics, self.pi, self.r = (np.array(state[name]) for name in ("topics", "pi", "r"))
        self._q_logit = state["q_logit"] if posterior.priors.field == "beta" else None
        self._ends = np.append(0, np.cumsum(text.lengths))
        self.sizes = np.bincount(self.topics, minlength=len(self.pi))
        small = self.topics.astype(np.min_scalar_type(len(self.pi)))  # which sorts in linear time
        self._members = np.split(np.argsort(small, stable=True), np.cumsum(self.sizes)[:-1])
        self._roots = np.zeros((len(self.pi), text.num_words), np.float32)
        for slot in np.flatnonzero(self.sizes):
            self._roots[slot] = self._roots_of(self._members[slot])

    def round(self) -> list[int]:
        """Two attempts on each topic. It gives the slots that were split off or merged away."""
        others = (
            self.attempt(slot, with_draft=with_draft)
            for slot in self._random.permutation(len(self.pi))
            for with_draft in (True, False)
        )
        return [other for other in others if other is not None]

    def attempt(self, slot: int, *, with_draft: bool) -> int | None:
        """Split a topic off that in `slot`, or merge one into it. If accepted, give the other slot.

        For each slot and each choice of `with_draft`, this is reversible by itself.
        """
        if not self.sizes[slot]:
            return None
        random, is_free = self._random, self.sizes == 0
        if random.random() < SPLIT_CHANCE[with_draft]:
            has_room = np.count_nonzero(self.sizes) < (self._posterior.ceiling or math.inf)
            weights = is_free * float(has_room)
        else:
            weights = self._partner_weights(self._roots[slot], [slot])
        if not weights.any():
            return None
        other = int(random.choice(len(weights), p=weights / weights.sum()))
        return other if self._try([slot, other], with_draft) else None

    def _try(self, slots: list[int], with_draft: bool) -> bool:
        """Split the first if the second is free, and else merge the second into it."""
        posterior, random = self._posterior, self._random
        priors, network, is_split = posterior.priors, posterior.network, self.sizes[slots[1]] == 0
        tokens = np.sort(np.concatenate([self._members[slot] for slot in slots]), stable=True)
        pair, draft = self._pair(slots, tokens), np.full(len(tokens), NO_SIDE)
        settings = float(priors.b0), float(priors.eta)
        drafted, done, guide = (Tally.empty(posterior.text.num_words) for _ in range(3))
        if with_draft:
            draw_draft(new_seed(random), pair, draft, drafted, *settings)
        pi, log_ratio = self._weights(slots, draft)
        if not np.isfinite(log_ratio):  # a weight has underflowed
            return False
        path = new_seed(random), is_split, random.permutation(len(self.r)), pair, draft
        rates = Rates.of(pi, network.exposures, priors.b0)
        coupling = 0.0 if priors.field == "beta" else float(priors.coupling)
        log_ratio += walk(*path, done, guide, rates, network, coupling, *settings)
        parts = [tokens[pair.sides == side] for side in (0, 1)]
        if not all(map(len, parts)):
            return False
        log_ratio += self._log_choices(slots, parts, SPLIT_CHANCE[with_draft])
        if not (log_ratio if is_split else -log_ratio) > -random.standard_exponential():
            return False
        self.pi[slots], self.r[:, slots] = pi[int(is_split)], pair.r
        for slot, members in zip(slots, parts if is_split else [tokens, tokens[:0]], strict=True):
            self._members[slot], self._roots[slot] = members, self._roots_of(members)
            self.sizes[slot], self.topics[members] = len(members), slot
        return True

    def _pair(self, slots: list[int], tokens: np.ndarray) -> Pair:
        text, priors = self._posterior.text, self._posterior.priors
        if self._q_logit is None:
            log_odds = np.full((len(self.r), 2), math.log(priors.a0 / priors.c0))
        else:
            log_odds = np.ascontiguousarray(self._q_logit[:, slots], np.float64)
        sides = (self.topics[tokens] == slots[1]).astype(np.int64)
        r = np.ascontiguousarray(self.r[:, slots])
        return Pair(np.searchsorted(tokens, self._ends), text.words[tokens], sides, r, log_odds)

    def _weights(self, slots: list[int], draft: np.ndarray) -> tuple[np.ndarray, float]:
        """The two pi when merged and when split, and their part of the split's log ratio.

        Their sum stays. An empty slot has no weight in the slice sampler, and in the truncated one
        a share near its posterior.
        """
        priors, truncation = self._posterior.priors, self._posterior.truncation
        shape, is_split = priors.mass / (truncation or math.inf), self.sizes[slots[1]] == 0
        now = self.pi[slots].astype(np.float64) * [1, bool(truncation) or not is_split]
        on_split = 1 + np.bincount(draft, minlength=2)[:2] * min(DRAFT_TOKENS / len(draft), 1)
        on_merge = shape + np.array([len(draft), 0])
        if is_split or truncation:
            drawn = self._random.dirichlet(on_split if is_split else on_merge)
        else:
            drawn = np.array([1.0, 0.0])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.array([now / now.sum(), drawn])[:: 1 if is_split else -1]
            merged, split = np.log(shares)
            log_ratio = (shape - on_split) @ split + betaln(*on_split)
        if not truncation:
            return shares * now.sum(), log_ratio + math.log(priors.mass)
        num_free = np.count_nonzero(self.sizes == 0) + (not is_split)
        log_ratio += len(draft) * merged[0] - betaln(*on_merge) + math.log(num_free)
        return shares * now.sum(), log_ratio

    def _log_choices(self, slots: list[int], parts: list[np.ndarray], split_chance: float) -> float:
        """The chance of choosing to merge these parts, over that of choosing to split the whole."""
        kept, moved = map(self._roots_of, parts)
        own = max(float(kept @ moved), LEAST_AFFINITY) ** SHARPNESS
        chosen = own / (own + self._partner_weights(kept, slots).sum())
        return math.log(chosen * (1 - split_chance) / split_chance)

    def _partner_weights(self, roots: np.ndarray, left_out: list[int]) -> np.ndarray:
        weights = np.maximum(self._roots @ roots, LEAST_AFFINITY, dtype=np.float64) ** SHARPNESS
        weights[left_out] = weights[self.sizes == 0] = 0
        return weights

    def _roots_of(self, tokens: np.ndarray) -> np.ndarray:
        """Of the words' shares."""
        text = self._posterior.text
        counts = np.bincount(text.words[tokens], minlength=text.num_words)
        return np.sqrt(counts / max(len(tokens), 1), dtype=np.float32)
