"""From the sums over a chain's kept draws to the topics worth reporting."""

from typing import NamedTuple

import numpy as np

from jaxnrt.runner.averages import Sums

SPECK_SIZE = 0.05  # of the typical topic
SPECKS_TOGETHER = 0.03  # of all tokens


class Estimate(NamedTuple):
    """Posterior means for the reported topics, largest first."""

    topics: np.ndarray  # (K, V)
    doc_topics: np.ndarray  # (D, K)
    sizes: np.ndarray  # (K,); tokens
    pi: np.ndarray  # (K,)
    usage: np.ndarray  # (K,); the chance that a document has the topic switched on


def estimate(sums: Sums, num_samples: int, doc_rows: np.ndarray) -> Estimate:
    lifetimes, sizes, pi, usage, theta, proportions = map(np.asarray, sums)
    slots = reported_slots(sizes.astype(np.float64))
    lifetimes = lifetimes[slots].astype(np.float64)
    return Estimate(
        topics=normalize_rows(theta[:, slots].T),
        doc_topics=normalize_rows(proportions[np.ix_(doc_rows, slots)]),
        sizes=sizes[slots].astype(np.float64) / num_samples,
        pi=pi[slots] / lifetimes,
        usage=np.minimum(usage[slots] / lifetimes, 1),
    )


def reported_slots(sizes: np.ndarray) -> np.ndarray:
    """The slots of the topics that are not specks, largest first.

    A gamma process always holds a few passing topics of a token or two. The typical topic is the
    one that holds the median token.
    """
    order = np.argsort(-sizes, kind="stable")
    shares = sizes[order] / sizes.sum()
    from_here_down = shares[::-1].cumsum()[::-1]
    typical = shares[from_here_down >= 0.5][-1]
    is_speck = (shares < SPECK_SIZE * typical) & (from_here_down <= SPECKS_TOGETHER)
    return order[~is_speck]


def normalize_rows(table: np.ndarray) -> np.ndarray:
    rows = np.array(table, np.float64, order="C")
    rows /= rows.sum(axis=1, keepdims=True)
    return rows
