"""Rankings of the targets of links, how good they are, and the links between topics."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.metrics.checks import as_sparse, as_table
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_whole


class Ranking(NamedTuple):
    """The best targets of some sources, best first. A score of -inf marks an empty place."""

    targets: np.ndarray
    scores: np.ndarray


def link_auc(scores: np.ndarray, links: Any) -> np.ndarray:
    """For each row, the probability that a link outscores an unlinked target; ties count half.

    A row with no link, or with nothing else, gets NaN.
    """
    own = _Places.of(scores, links)
    wins = own.summed(own.below + (own.tied + 1) / 2) - own.hits * (own.hits + 1) / 2
    return ratio(wins, own.hits * (own.num_targets - own.hits))


def link_recall(scores: np.ndarray, links: Any, top: int = 20) -> np.ndarray:
    """For each row, the share of its links among its `top` best targets; NaN with no link.

    Tied targets share the places that are left, as if they were drawn by lot.
    """
    check_whole("top", top, 1)
    own = _Places.of(scores, links)
    above = own.num_targets - own.below - own.tied
    return ratio(own.summed(np.clip((top - above) / own.tied, 0, 1)), own.hits)


def best_targets(scores: np.ndarray, most: int, keys: np.ndarray | None = None) -> Ranking:
    """The `most` best of each row, by `keys` if given. Of tied targets, the earlier comes first."""
    best = np.array([largest(row, most) for row in (scores if keys is None else keys)])
    return Ranking(best, np.take_along_axis(scores, best, axis=1))


def specificity(scores: np.ndarray, degrees: np.ndarray, targets: Any = ...) -> np.ndarray:
    """How far each log probability stands above what its target would get from any text.

    It is the log-likelihood ratio of two Poisson rates, p log(p / q) - p + q. The plain ratio would
    put first the targets that nothing links to. For the same reason q is halfway between the
    target's share of all links and an even share. Where p < q it is log(p / q), which is negative.
    `targets` names those that were scored, if not all were.
    """
    shares = (degrees[targets] / max(degrees.sum(), 1) + 1 / len(degrees)) / 2
    lifts = scores - np.log(shares)
    above = np.maximum(lifts, 0)
    return np.where(lifts > 0, shares * (np.exp(above) * above - np.expm1(above)), lifts)


def links_between(doc_topics: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Observed and expected. A link is shared out over pairs of topics by its ends' proportions.

    By chance, the links would keep their sources and their targets, but pair them at random.
    """
    shape = (len(doc_topics),) * 2
    matrix = sparse.csr_array((np.ones(len(links)), links.T), shape)
    observed = doc_topics.T @ (matrix @ doc_topics)
    return observed, np.outer(observed.sum(axis=1), observed.sum(axis=0)) / max(len(links), 1)


class _Places(NamedTuple):
    """Where each link stands among the targets of its row; NaN if the row has a score of NaN."""

    below: np.ndarray  # the targets that score less
    tied: np.ndarray  # those that score the same, with itself
    hits: np.ndarray  # the links of each row
    num_targets: int

    @classmethod
    def of(cls, scores: Any, links: Any) -> Self:
        table = as_table("scores", scores).astype(float, copy=False)
        axes = "a row for each new document and a column for each known one, like scores"
        linked = as_sparse("links", links, (len(table), table.shape[1]), axes).copy() != 0
        (below, up_to), hits = np.full((2, linked.nnz), np.nan), np.diff(linked.indptr)
        for row in np.flatnonzero((hits > 0) & ~np.isnan(table).any(axis=1)):
            span, ordered = slice(*linked.indptr[row : row + 2]), np.sort(table[row])
            own = table[row, linked.indices[span]]
            below[span], up_to[span] = ordered.searchsorted(own), ordered.searchsorted(own, "right")
        return cls(below, up_to - below, hits.astype(np.int64), table.shape[1])

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Over the links of each row."""
        rows = np.repeat(np.arange(len(self.hits)), self.hits)
        return np.bincount(rows, values, len(self.hits))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)
