"""Set part of a corpus aside for evaluation."""

import copy
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.links import RowPairs
from jaxnrt.utils.checks import check_fraction, check_whole
from jaxnrt.utils.wording import counted, quoted

Seed = int | np.random.Generator | np.random.RandomState | None


class Fold(NamedTuple):
    """Each corpus has the links among its own documents. `links` is (test, train), of 0 and 1."""

    train: Corpus
    test: Corpus
    links: sparse.csr_array


def document_folds(corpus: Corpus, num_folds: int = 5, *, random_state: Seed) -> Iterator[Fold]:
    """Hide each document, with all its links, in one of the folds. All share the vocabulary."""
    _check_corpus(corpus)
    check_whole("num_folds", num_folds, 2)
    if num_folds > len(corpus):
        raise ValueError(
            f"{num_folds} folds need as many documents, and there are only "
            f"{counted(len(corpus), 'document')}; use fewer folds"
        )
    folds = _generator(random_state).permutation(len(corpus)) % num_folds
    return (split_documents(corpus, folds == fold) for fold in range(num_folds))


def split_documents(corpus: Corpus, is_hidden: np.ndarray) -> Fold:
    between = corpus.links[is_hidden][:, ~is_hidden]
    return Fold(_subset(corpus, ~is_hidden), _subset(corpus, is_hidden), between)


def hold_out_tokens(
    corpus: Corpus, fraction: float = 0.2, *, random_state: Seed
) -> tuple[Corpus, sparse.csr_array]:
    """Hide each token independently with probability `fraction`.

    It gives a corpus of the other tokens, with every document, word and link, and the hidden
    counts.
    """
    _check_corpus(corpus)
    check_fraction("fraction", fraction)
    hidden = _generator(random_state).binomial(corpus.counts.data, fraction).astype(np.int32)
    train = copy.copy(corpus)
    train.counts = _with_values(corpus.counts, corpus.counts.data - hidden)
    return train, _with_values(corpus.counts, hidden)


def _check_corpus(corpus: Corpus) -> None:
    if not isinstance(corpus, Corpus):
        raise ValueError(f"expected a Corpus, not a {type(corpus).__name__}; use Corpus(counts)")


def _generator(random_state: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(random_state)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be a non-negative integer or a NumPy generator, "
            f"not {quoted(random_state)}"
        ) from None


def _subset(corpus: Corpus, is_kept: np.ndarray) -> Corpus:
    links = corpus.directed_links[is_kept[corpus.directed_links].all(axis=1)]
    subset = Corpus(
        corpus.counts[is_kept],
        RowPairs((np.cumsum(is_kept) - 1)[links]),
        vocabulary=corpus.vocabulary,
        ids=compress(corpus.ids, is_kept),
    )
    subset.take_details(corpus, is_kept)
    subset.labels = corpus.labels and tuple(compress(corpus.labels, is_kept))
    subset.titles = corpus.titles and tuple(compress(corpus.titles, is_kept))
    subset.metadata = corpus.metadata[is_kept].reset_index(drop=True)
    return subset


def _with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    result = counts.copy()
    result.data = values
    result.eliminate_zeros()
    return result
