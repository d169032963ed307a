"""Bring what a user hands to an estimator into the estimator's own terms."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus, Tokenizer
from jaxnrt.corpus.counts import canonical_counts
from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.corpus.notices import counted


def as_corpus(documents: Any, links: Any) -> Corpus:
    if not isinstance(documents, Corpus):
        return Corpus(documents, links)
    if links is not None:
        raise ValueError("a Corpus carries its own links; give links= where the Corpus is made")
    return documents


def as_counts(
    documents: Any, vocabulary: tuple[str, ...], tokenizer: Tokenizer | None
) -> sparse.csr_array:
    """A Corpus, counts or texts, as counts of the words in `vocabulary`."""
    if isinstance(documents, Corpus):
        if _has_names(vocabulary) and _has_names(documents.vocabulary):
            return _match_words(documents, vocabulary)
        documents = documents.counts
    if isinstance(documents, Iterator):
        documents = list(documents)
    if _holds_text(documents):
        if tokenizer is None:
            raise ValueError(
                "this model was fitted on counts, so it has no rules for texts; "
                "count their words as you did for fit"
            )
        return tokenizer.count(as_ordered_list(documents, "texts"), vocabulary)
    counts = canonical_counts(documents)
    if counts.shape[1] != len(vocabulary):
        raise ValueError(
            f"counts has {counted(counts.shape[1], 'column')}, but the model has "
            f"{counted(len(vocabulary), 'word')}; count with the model's vocabulary_"
        )
    return counts


def _has_names(vocabulary: tuple[str, ...]) -> bool:
    return any(word != str(column) for column, word in enumerate(vocabulary))


def _holds_text(documents: Any) -> bool:
    if getattr(documents, "ndim", 1) != 1 or not isinstance(documents, Iterable):
        return False
    return any(isinstance(document, str) for document in documents)


def _match_words(corpus: Corpus, vocabulary: tuple[str, ...]) -> sparse.csr_array:
    columns = {word: column for column, word in enumerate(vocabulary)}
    shared = [(own, columns[word]) for own, word in enumerate(corpus.vocabulary) if word in columns]
    if not shared:
        raise ValueError("this Corpus has no word in common with the model's vocabulary_")
    shape = corpus.num_words, len(vocabulary)
    renumber = sparse.csr_array((np.ones(len(shared), np.int32), np.transpose(shared)), shape)
    return canonical_counts(corpus.counts @ renumber)
