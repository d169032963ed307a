"""From the sums over a chain's kept draws to the topics worth reporting."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jaxnrt.posterior.chain import Sums
from jaxnrt.posterior.trace import Trace
from jaxnrt.utils.arrays import normalize_rows

NEGLIGIBLE_SIZE = 0.05  # of the typical topic
NEGLIGIBLE_TOGETHER = 0.03  # of all mentions
BLOCK_DOCUMENTS = 2**12  # at a time, so that a large corpus needs no large temporaries


class Estimate(NamedTuple):
    """One chain's posterior means for the reported topics, largest first."""

    topics: np.ndarray  # (K, V)
    doc_topics: np.ndarray  # (D, K); before any smoothing
    shares: np.ndarray  # (K,); of all mentions
    parameters: dict[str, np.ndarray]  # the model's own; each axis runs over the topics

    @property
    def num_topics(self) -> int:
        return len(self.topics)


class Outcome(NamedTuple):
    """What the fit of any model gives."""

    chains: tuple[Estimate, ...]
    hyperparameters: dict[str, float]
    trace: Trace
    num_warmup: int  # of the trace's sweeps


def estimate(
    sums: Sums, mentions: np.ndarray, num_samples: int, num_tokens: int, least_share: float = 0.0
) -> Estimate:
    """`mentions` are those of each word in the last draw. A topic under `least_share` is small."""
    lifetimes, sizes, pi, usage, theta, proportions = map(np.asarray, sums)
    lifetimes = np.maximum(lifetimes, 1).astype(np.float64)
    absent = num_samples / lifetimes - 1
    shares = _fill_in(sizes / (num_samples * np.float64(num_tokens)), absent)
    theta, shares = _inherit(theta, shares, mentions / mentions.sum())
    slots = reported_slots(shares, least_share)
    doc_topics = np.empty((len(proportions), len(slots)))
    for first in range(0, len(proportions), BLOCK_DOCUMENTS):
        block = slice(first, first + BLOCK_DOCUMENTS)
        means = _fill_in(proportions[block] / np.float64(num_samples), absent)
        doc_topics[block] = normalize_rows(means[:, slots])
    return Estimate(
        topics=normalize_rows(theta[:, slots].T),
        doc_topics=doc_topics,
        shares=shares[slots],
        parameters={
            "pi": (pi / lifetimes)[slots],
            "usage": np.minimum(usage / lifetimes, 1)[slots],
        },
    )


def largest_first(
    topics: ArrayLike, doc_topics: ArrayLike, sizes: ArrayLike, parameters: Mapping[str, ArrayLike]
) -> Estimate:
    """For a model that reports all its topics. Rows and `sizes` may have any scale."""
    shares = normalize_rows(np.asarray(sizes)[None])[0]
    order = np.argsort(-shares, kind="stable")
    own = {name: np.asarray(table, np.float64) for name, table in parameters.items()}
    return Estimate(
        topics=normalize_rows(np.asarray(topics)[order]),
        doc_topics=normalize_rows(np.asarray(doc_topics)[:, order]),
        shares=shares[order],
        parameters={name: table[np.ix_(*[order] * table.ndim)] for name, table in own.items()},
    )


def _fill_in(shares: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """Give the share of the topics that died to those born since.

    A subject can pass from one slot to another, and would otherwise look negligible. No topic
    gets more than its mean over its own life. `absent` is the time before that life, in lives.
    """
    lost = np.maximum(1 - shares.sum(axis=-1, keepdims=True), 0)
    claims = shares * absent
    claimed = claims.sum(axis=-1, keepdims=True)
    return shares + claims * (lost / np.maximum(np.maximum(claimed, lost), np.finfo(float).tiny))


def _inherit(
    theta: np.ndarray, shares: np.ndarray, word_shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the words of dead topics that are still unclaimed to the topics that use those words.

    An old topic that has lately absorbed another would otherwise lack the other's tokens.
    """
    tiny = np.finfo(float).tiny
    held = theta * (shares / np.maximum(theta.sum(axis=0, dtype=np.float64), tiny))
    by_word = held.sum(axis=1)
    missing = np.maximum(word_shares - by_word, 0)
    missing *= max(1 - shares.sum(), 0) / max(missing.sum(), tiny)
    held += held / np.maximum(by_word, tiny)[:, None] * missing[:, None]
    return held, held.sum(axis=0)


def reported_slots(sizes: np.ndarray, least_share: float = 0.0) -> np.ndarray:
    """The slots of the topics that are not negligible, largest first.

    A gamma process always holds a few transient topics of a token or two. The typical topic is the
    one that holds the median token.
    """
    order = np.argsort(-sizes, kind="stable")
    shares = sizes[order] / sizes.sum()
    from_here_down = shares[::-1].cumsum()[::-1]
    typical = shares[from_here_down >= 0.5][-1]
    least = max(NEGLIGIBLE_SIZE * typical, least_share)
    is_negligible = (shares < least) & (from_here_down <= NEGLIGIBLE_TOGETHER)
    return order[~is_negligible]
