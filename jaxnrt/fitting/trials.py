"""How far to trust the links, judged on tokens that trial chains do not see."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.fitting.samples import linked_sample
from jaxnrt.metrics.graph import link_likeness, smooth
from jaxnrt.metrics.perplexity import Urns
from jaxnrt.native.cells import Text
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.repeats import REPEAT

COUPLINGS = 0.0, 1.5, 3.0
SMOOTHINGS = 0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75
HIDDEN_SHARE = 0.2
MOST_HIDDEN_TOKENS = 2**18
# The sweeps that forget the hidden tokens and settle a coupling, and those that are scored.
SETTLING, SCORED = 5, 20
PIECE_TOKENS = 2**10


class HeldOut(NamedTuple):
    """A sample of the documents, the links among them, and some hidden tokens of theirs."""

    docs: np.ndarray
    links: sparse.csr_array
    seen: Text
    seen_topics: np.ndarray
    hidden: tuple[np.ndarray, np.ndarray]  # each one's document in the sample, and its word
    # These two are for all tokens of the corpus.
    topics: np.ndarray
    is_hidden: np.ndarray

    @classmethod
    def of(
        cls,
        random: np.random.Generator,
        text: Text,
        links: sparse.csr_array,
        topics: np.ndarray,
        most_tokens: int,
    ) -> Self:
        """A text of more than `most_tokens` is tried on a part of its link graph."""
        sample, links, is_taken = linked_sample(text, links, most_tokens, random)
        seen, hidden, is_seen = hide_tokens(sample, random)
        is_hidden = np.repeat(is_taken, text.lengths)
        seen_topics = topics[is_hidden][is_seen]
        is_hidden[is_hidden.copy()] = ~is_seen
        return cls(np.flatnonzero(is_taken), links, seen, seen_topics, hidden, topics, is_hidden)

    def likeness(self) -> float:
        """By the Bhattacharyya coefficient of the search's proportions."""
        entries = (
            np.ones(len(self.seen_topics), np.float32),
            (self.seen.docs(), self.seen_topics + 1),
        )
        counts = sparse.coo_array(entries, (self.seen.num_docs, self.topics.max() + 2)).toarray()
        return link_likeness(np.sqrt(counts[:, 1:]), self.links)  # the first column has the repeats

    def urns(self, burstiness: float) -> Urns:
        """Of the hidden tokens, with the mentions that the search drew."""
        seen, (docs, words) = self.seen, self.hidden
        ends = np.append(0, np.cumsum(seen.lengths))
        shape = seen.num_docs, seen.num_words
        counts = sparse.csr_array(
            (np.ones(len(seen.words), np.int32), seen.words.copy(), ends), shape
        )
        counts.sum_duplicates()
        mentions = np.bincount(seen.docs()[self.seen_topics != REPEAT], minlength=seen.num_docs)
        return Urns.of(counts, mentions, burstiness, docs, words)


class Trial(NamedTuple):
    """A chain that has started from the tokens' topics, less the hidden ones."""

    chain: Chain
    docs: np.ndarray  # the sample's documents, as the chain numbers them
    pace: int = 1  # its sweeps for each collapsed one

    def scores(self, held_out: HeldOut, smoothings: Sequence[float], urns: Urns) -> np.ndarray:
        """`score_smoothings` after half of the scored sweeps, and after all."""
        words, halves = np.arange(held_out.seen.num_words), []
        self._advance(SETTLING, keep=False)
        for _ in range(2):
            self._advance(SCORED // 2, keep=True)
            rows, theta = self.chain.averages(self.docs, words)[0]
            given = held_out.links, held_out.hidden, urns, smoothings
            halves.append(score_smoothings(rows, theta, *given))
        return np.array(halves)

    def _advance(self, num_sweeps: int, *, keep: bool) -> None:
        for _ in range(self.pace):
            self.chain.advance(num_sweeps, keep=keep)


def best_settings(
    scores: Sequence[np.ndarray], couplings: Sequence[float], smoothings: Sequence[float]
) -> tuple[float, float]:
    """The coupling and smoothing that predict best, each from a rising list."""
    # The links must also beat borrowing as much from the corpus's mean.
    return min(
        (linked, coupling, amount)
        for coupling, table in zip(couplings, _of_long_runs(scores), strict=True)
        for amount, (linked, overall) in zip(smoothings, table, strict=True)
        if amount == smoothings[0] or linked < overall
    )[1:]


def link_gains(
    scores: Sequence[np.ndarray], coupling_place: int, smoothing_place: int
) -> tuple[float, float]:
    """The shares of the first scores' perplexity that a coupling saves, and then a smoothing."""
    final = _of_long_runs(scores)[..., 0]
    alone, coupled, smoothed = final[0, 0], *final[coupling_place, [0, smoothing_place]]
    return (alone - coupled) / alone, (coupled - smoothed) / alone


def _of_long_runs(scores: Sequence[np.ndarray]) -> np.ndarray:
    # The noise of a short run's averages favours any blurring. It falls as 1 / draws, so go on as
    # far again as the second halves came.
    halfway, whole = np.swapaxes(scores, 0, 1)
    return np.asarray(whole * (whole / halfway).mean(axis=0))


def hide_tokens(
    text: Text, random: np.random.Generator
) -> tuple[Text, tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The other tokens, the hidden ones' documents and words, and which tokens are seen."""
    share = min(HIDDEN_SHARE, MOST_HIDDEN_TOKENS / len(text.words))
    is_seen = random.random(len(text.words), np.float32) >= share
    docs = text.docs()[~is_seen]
    lengths = text.lengths - np.bincount(docs, minlength=text.num_docs)
    return Text(text.words[is_seen], lengths, text.num_words), (docs, text.words[~is_seen]), is_seen


def score_smoothings(
    rows: np.ndarray,
    theta: np.ndarray,
    links: sparse.csr_array,
    hidden: tuple[np.ndarray, np.ndarray],
    urns: Urns,
    smoothings: Sequence[float],
) -> np.ndarray:
    """For each amount, the perplexity on borrowing it from linked documents, and from all.

    `rows` and the columns of `theta` may have any scale.
    """
    (docs, words), alive = hidden, theta.any(axis=0)
    rows, theta = (np.compress(alive, table, axis=1) for table in (rows, theta))
    rows, theta = rows / rows.sum(axis=1, keepdims=True), theta / theta.sum(axis=0)
    tables, probabilities = np.stack([rows, smooth(rows, links, 1)], 1, dtype=rows.dtype), []
    for first in range(0, len(docs), PIECE_TOKENS):
        piece = slice(first, first + PIECE_TOKENS)
        probabilities.append(np.einsum("ijk,ik->ji", tables[docs[piece]], theta[words[piece]]))
    own, linked = np.hstack(probabilities, dtype=np.float64)
    overall = np.where(np.diff(links.indptr)[docs] > 0, (theta @ rows.mean(axis=0))[words], own)
    own, borrowed = urns.predict(own), urns.predict(np.stack([linked, overall]))
    return np.exp([-np.log(own + amount * (borrowed - own)).mean(axis=1) for amount in smoothings])
