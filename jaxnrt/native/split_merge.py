"""Metropolis moves that split one topic in two, or merge two, on NRT's collapsed posterior.

They work on the variables that both back ends have: the mentions' topics, pi and r.

A move walks from one topic to two, or back, a document at a time, and draws the field on the way.
Halfway, the earlier documents have the two topics, and the later ones have the merged topic and an
empty slot. Both fields cover all documents throughout, so the field's unknown normaliser cancels.

Each token's side is proposed given those before it (Dahl and Newcomb, 2022), and given a draft of
those after it, if there is one (Jain and Neal, 2004).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln

from jaxnrt.native.cells import Text
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import new_seed, uniform
from jaxnrt.native.field import Network
from jaxnrt.native.tokens import log_of, times
from jaxnrt.posterior.priors import Priors
from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.utils.archive import Arrays

# These change how often a move is accepted, and not the posterior.
# A draft finds good splits, but could seldom have drawn two duplicates, and so seldom merges them.
SPLIT_PROBABILITY = {True: 0.9, False: 0.1}  # with a draft, and without
# A partner in a merge is drawn in proportion to this power of the two topics' affinity, which has a
# floor so that any split can be undone.
SHARPNESS, LEAST_AFFINITY = 8, 0.05
# The weight is divided near the draft's shares, as surely as so many tokens would tell.
DRAFT_TOKENS = 30
# From a random start, a draft of 8 sweeps often failed to part two topics that were clearly apart.
DRAFT_SWEEPS = 32

MERGED, SPLIT = 0, 1
NO_SIDE = 2
LARGEST_LOG_ODDS = 200.0


class Pair(NamedTuple):
    """Two slots and their tokens, in the corpus's order. A walk changes `sides` and `r`."""

    starts: np.ndarray  # (D + 1,); each document's first token
    words: np.ndarray
    sides: np.ndarray  # 0 or 1, when split
    r: np.ndarray  # (D, 2)
    log_odds: np.ndarray  # (D, 2); of r, before links and tokens


class Rates(NamedTuple):
    """Of shape (MERGED or SPLIT, classes, 2)."""

    of_token: np.ndarray  # s pi / (1 + s pi)
    of_none: np.ndarray  # (1 + s pi)^-b0: the probability of no token where r = 1

    @classmethod
    def of(cls, pi: np.ndarray, exposures: np.ndarray, b0: float) -> "Rates":
        rates = pi[:, None, :] * exposures[:, None]
        return cls(rates / (1 + rates), np.maximum((1 + rates) ** -b0, 1e-100))


class Tally(NamedTuple):
    """Tokens on each side, and on NO_SIDE."""

    by_word: np.ndarray  # (V + 1, 3); the last row is the total
    in_doc: np.ndarray  # (3,)

    @classmethod
    def empty(cls, num_words: int) -> "Tally":
        return cls(np.zeros((num_words + 1, 3), np.int32), np.zeros(3, np.int32))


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
        sizes = np.bincount(self.topics - REPEAT, minlength=len(self.pi) + 1)  # repeats first
        small = self.topics.astype(np.min_scalar_type(-len(self.pi)))  # which sorts in linear time
        self._members = np.split(np.argsort(small, stable=True), np.cumsum(sizes)[:-1])[1:]
        self.sizes, eta = sizes[1:], np.full(text.num_words, posterior.priors.eta, np.float64)
        self._eta = np.append(eta, eta.sum())  # laid out as a tally's words are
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
        if random.random() < SPLIT_PROBABILITY[with_draft]:
            if np.count_nonzero(self.sizes) >= (self._posterior.ceiling or math.inf):
                return None
            weights = is_free.astype(np.float64)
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
        settings = float(priors.b0), self._eta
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
        log_ratio += self._log_choices(slots, parts, SPLIT_PROBABILITY[with_draft])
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
        now = self.pi[slots].astype(np.float64)
        if is_split and not truncation:
            now[1] = 0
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

    def _log_choices(self, slots: list[int], parts: list[np.ndarray], p_split: float) -> float:
        """The log probability of choosing to merge these parts, less that of splitting them."""
        kept, moved = map(self._roots_of, parts)
        own = max(float(kept @ moved), LEAST_AFFINITY) ** SHARPNESS
        chosen = own / (own + self._partner_weights(kept, slots).sum())
        return math.log(chosen * (1 - p_split) / p_split)

    def _partner_weights(self, roots: np.ndarray, left_out: list[int]) -> np.ndarray:
        weights = np.maximum(self._roots @ roots, LEAST_AFFINITY, dtype=np.float64) ** SHARPNESS
        weights[left_out] = weights[self.sizes == 0] = 0
        return weights

    def _roots_of(self, tokens: np.ndarray) -> np.ndarray:
        """Of the words' shares."""
        text = self._posterior.text
        counts = np.bincount(text.words[tokens], minlength=text.num_words)
        return np.sqrt(counts / max(len(tokens), 1), dtype=np.float32)


@kernel
def draw_draft(
    seed: int, pair: Pair, sides: np.ndarray, tally: Tally, b0: float, eta: np.ndarray
) -> None:
    """Sweeps of LDA with two topics, from documents on random sides. It ignores `pair.sides`."""
    num_docs, number = len(pair.r), len(pair.r)
    for sweep in range(DRAFT_SWEEPS + 1):
        for doc in range(num_docs):
            first, end = pair.starts[doc], pair.starts[doc + 1]
            if end == first:
                continue
            count_document(tally, sides[first:end])
            for token in range(first, end):
                word, side = pair.words[token], np.int64(uniform(seed, doc) < 0.5)
                if sweep:
                    add(tally, word, sides[token], -1)
                    kept = (b0 + tally.in_doc[0]) * word_probability(tally, word, 0, eta)
                    moved = (b0 + tally.in_doc[1]) * word_probability(tally, word, 1, eta)
                    side = np.int64(uniform(seed, number) * (kept + moved) < moved)
                    number += 1
                sides[token] = side
                add(tally, word, side, 1)


@kernel
def walk(
    seed: int,
    is_split: bool,
    order: np.ndarray,
    pair: Pair,
    draft: np.ndarray,
    done: Tally,
    guide: Tally,
    rates: Rates,
    network: Network,
    coupling: float,
    b0: float,
    eta: np.ndarray,
) -> float:
    """Split in `order`, or merge in its reverse.

    Either gives the log of the split state's density times the probability of the way back, over
    the merged state's times that of the way there. The priors of pi are left out. The tallies start
    empty: `done` is of the tokens that are split, and `guide` has the draft of the others too.
    """
    num_docs, ratio = len(order), (0.0, 1.0)
    for token, word in enumerate(pair.words):
        add(done, word, NO_SIDE if is_split else pair.sides[token], 1)
        add(guide, word, draft[token] if is_split else pair.sides[token], 1)
    for step in range(num_docs):
        doc = order[step if is_split else num_docs - 1 - step]
        kind, first, end = network.classes[doc], pair.starts[doc], pair.starts[doc + 1]
        odds = prior_odds(pair, network, coupling, doc)
        merged = odds[0] * rates.of_none[MERGED, kind, 0], odds[1] * rates.of_none[MERGED, kind, 1]
        split = odds[0] * rates.of_none[SPLIT, kind, 0], odds[1] * rates.of_none[SPLIT, kind, 1]
        ratio = times(ratio, (1 + split[0]) / (1 + merged[0]) * (1 + split[1]) / (1 + merged[1]))
        count_document(done, pair.sides[first : first if is_split else end])
        count_document(guide, (draft if is_split else pair.sides)[first:end])
        for place in range(end - first):
            token = first + place if is_split else end - 1 - place
            word, side = pair.words[token], pair.sides[token]
            add(guide, word, draft[token] if is_split else side, -1)
            add(done, word, side, 0 if is_split else -1)
            kept = weight(guide, word, 0, split[0], b0, eta) * rates.of_token[SPLIT, kind, 0]
            moved = weight(guide, word, 1, split[1], b0, eta) * rates.of_token[SPLIT, kind, 1]
            if is_split:
                side = np.int64(uniform(seed, 2 * num_docs + token) * (kept + moved) < moved)
            part = (
                weight(done, word, side, split[side], b0, eta) * rates.of_token[SPLIT, kind, side]
            )
            whole = use(token - first, merged[0], b0) * rates.of_token[MERGED, kind, 0]
            whole *= eta[word] + done.by_word[word, 0] + done.by_word[word, 1]
            whole /= eta[-1] + done.by_word[-1, 0] + done.by_word[-1, 1]
            ratio = times(ratio, part / whole * (kept + moved) / (moved if side else kept))
            pair.sides[token] = side
            add(guide, word, side if is_split else draft[token], 1)
            add(done, word, side, 1 if is_split else 0)
        after, num_moved = split if is_split else merged, done.in_doc[1]
        pair.r[doc, 0] = end - first > num_moved or is_drawn_on(seed, 2 * doc, after[0])
        pair.r[doc, 1] = num_moved > 0 or is_drawn_on(seed, 2 * doc + 1, after[1])
    return log_of(ratio)


@inlined
def add(tally: Tally, word: int, side: Any, change: int) -> None:
    tally.by_word[word, side] += change
    tally.by_word[-1, side] += change
    tally.in_doc[side] += change


@inlined
def count_document(tally: Tally, sides: np.ndarray) -> None:
    tally.in_doc[0] = tally.in_doc[1] = tally.in_doc[NO_SIDE] = 0
    for side in sides:
        tally.in_doc[side] += 1


@inlined
def weight(tally: Tally, word: int, side: int, odds: float, b0: float, eta: np.ndarray) -> float:
    return use(tally.in_doc[side], odds, b0) * word_probability(tally, word, side, eta)


@inlined
def word_probability(tally: Tally, word: int, side: int, eta: np.ndarray) -> float:
    return (eta[word] + tally.by_word[word, side]) / (eta[-1] + tally.by_word[-1, side])


@inlined
def use(count: int, odds: float, b0: float) -> float:
    """The weight of one more token in a document, with beta and r summed out."""
    return b0 + count if count else b0 * odds / (1 + odds)


@inlined
def prior_odds(pair: Pair, network: Network, coupling: float, doc: int) -> tuple[float, float]:
    """Of the document's two indicators, given those of its neighbours."""
    first, second = 0.0, 0.0
    for link in range(network.firsts[doc], network.firsts[doc + 1]):
        strength, other = network.strengths[link], network.neighbours[link]
        first += strength * (2.0 * pair.r[other, 0] - 1)
        second += strength * (2.0 * pair.r[other, 1] - 1)
    return (
        bounded_exp(pair.log_odds[doc, 0] + coupling * first),
        bounded_exp(pair.log_odds[doc, 1] + coupling * second),
    )


@inlined
def bounded_exp(x: float) -> float:
    return math.exp(min(max(x, -LARGEST_LOG_ODDS), LARGEST_LOG_ODDS))


@inlined
def is_drawn_on(seed: int, number: int, odds: float) -> bool:
    return uniform(seed, number) * (1 + odds) < odds
