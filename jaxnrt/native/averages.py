"""Add a draw's conditional means to the running sums."""

import numpy as np

from jaxnrt.native import vectors
from jaxnrt.native.cells import Cells, Counts
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Weights
from jaxnrt.native.vectors import WIDTH, Vector, filled, load, store
from jaxnrt.posterior.draws import FLOOR


def add_means(
    proportions: np.ndarray,
    theta: np.ndarray,
    cells: Cells,
    counts: Counts,
    weights: Weights,
    threads: Threads,
) -> None:
    """The scale of a slot with no topic must be 0."""
    num_words = len(theta)
    per_token = (1 / (float(weights.eta) * num_words + counts.sizes)).astype(np.float32)

    def add_part(part: int) -> None:
        docs = int(cells.blocks[part]), int(cells.blocks[part + 1])
        words = (num_words * end // cells.num_parts for end in (part, part + 1))
        _add_rows(proportions, theta, counts, weights, per_token, *docs, *words)

    threads.run(add_part, cells.num_parts)


@kernel
def _add_rows(
    proportions: np.ndarray,
    theta: np.ndarray,
    counts: Counts,
    weights: Weights,
    per_token: np.ndarray,
    first_doc: int,
    end_doc: int,
    first_word: int,
    end_word: int,
) -> None:
    size = len(per_token)
    for doc in range(first_doc, end_doc):
        sums, row = filled(0), proportions[doc]
        for k in range(0, size, WIDTH):
            sums = sums + mean_use(counts, weights, doc, k)
        normalizer = 1 / vectors.total(sums)
        for k in range(0, size, WIDTH):
            store(row, k, load(row, k) + mean_use(counts, weights, doc, k) * normalizer)
    for word in range(first_word, end_word):
        row, of_word = theta[word], counts.by_word[word]
        for k in range(0, size, WIDTH):
            store(row, k, load(row, k) + (weights.eta + load(of_word, k)) * load(per_token, k))


@inlined
def mean_use(counts: Counts, weights: Weights, doc: int, k: int) -> Vector:
    """The mean of r pi beta, up to a factor, for the WIDTH topics from k."""
    prior = load(weights.prior, k)
    is_on = weights.switches[k // WIDTH, doc]
    use = vectors.where(is_on, prior + load(counts.by_doc[doc], k), FLOOR * prior)
    return load(weights.scales[weights.classes[doc]], k) * use
