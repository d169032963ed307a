"""What a merge of two topics would change under LDA, for many pairs in one pass."""

import math
from typing import NamedTuple, Self

import numpy as np

from jaxnrt.native.cells import Cells, Counts
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.tokens import log_of, times
from jaxnrt.posterior.repeats import REPEAT


class Partners(NamedTuple):
    """Each pair stands twice, once under each of its topics."""

    firsts: np.ndarray  # (K + 1,); each topic's first entry
    others: np.ndarray
    pairs: np.ndarray  # the number of the entry's pair

    @classmethod
    def of(cls, pairs: np.ndarray, num_topics: int) -> Self:
        order = np.argsort(pairs.ravel(), kind="stable")
        firsts = np.searchsorted(pairs.ravel()[order], np.arange(num_topics + 1))
        return cls(firsts, pairs[:, ::-1].ravel()[order].astype(np.int64), order // 2)


@kernel
def add_fit_changes(
    changes: np.ndarray,
    cells: Cells,
    counts: Counts,
    partners: Partners,
    alpha: np.ndarray,
    etas: np.ndarray,
    totals: np.ndarray,
    block: int,
) -> None:
    """In the log probability of a block's tokens in either topic, each given all the others.

    `totals` is n_k + sum(eta). A row of `changes` is a log and a number, whose log is to be added.
    """
    word_prior = 0.0
    for eta in etas:
        word_prior += eta
    for doc in range(cells.blocks[block], cells.blocks[block + 1]):
        in_doc = counts.by_doc[doc]
        for token in range(cells.starts[doc, 0], cells.starts[doc, -1]):
            own, of_word = counts.topics[token], counts.by_word[cells.words[token]]
            if own == REPEAT:
                continue
            eta = etas[cells.words[token]]
            use, count, total = in_doc[own] - 1 + alpha[own], of_word[own] - 1, totals[own] - 1
            alone = use * (count + eta) / total
            for entry in range(partners.firsts[own], partners.firsts[own + 1]):
                other, change = partners.others[entry], changes[partners.pairs[entry]]
                other_use, other_count = in_doc[other] + alpha[other], of_word[other] + eta
                apart = alone + other_use * other_count / totals[other]
                together = (use + other_use) * (count + other_count)
                ratio = together / (apart * (total + totals[other] - word_prior))
                change[0], change[1] = times((change[0], change[1]), ratio)
    for change in changes:
        change[0], change[1] = log_of((change[0], change[1])), 1.0


@kernel
def add_merged_complexities(
    sums: np.ndarray, table: np.ndarray, partners: Partners, by_row: np.ndarray, by_pair: np.ndarray
) -> None:
    """`cell_complexity` over the rows of `table`, with the two counts of each pair added."""
    for number, row in enumerate(table):
        for own in range(len(partners.firsts) - 1):
            if row[own] > 0:
                for entry in range(partners.firsts[own], partners.firsts[own + 1]):
                    other, pair = partners.others[entry], partners.pairs[entry]
                    if row[own] + row[other] > 1 and (row[other] == 0 or own < other):
                        prior = by_row[number] * by_pair[pair]
                        sums[pair] += cell_complexity(row[own] + row[other], prior)


@inlined
def cell_complexity(count: int, prior: float) -> float:
    """How much better `count` like draws are predicted from all the others than in turn."""
    if count > 16:
        return count * math.log(count - 1 + prior) - math.lgamma(count + prior) + math.lgamma(prior)
    given_the_rest = in_turn = 1.0
    for earlier in range(count):
        given_the_rest, in_turn = given_the_rest * (count - 1 + prior), in_turn * (earlier + prior)
    return math.log(given_the_rest / in_turn)
