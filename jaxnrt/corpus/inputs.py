"""Bring what a user hands to an estimator into the estimator's own terms."""

from collections.abc import Iterable, Sized
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.counts import OpenCounts, by_names, canonical_counts, plain_counts
from jaxnrt.corpus.links import is_graph
from jaxnrt.corpus.names import distinct_names, is_frame, is_token_list
from jaxnrt.corpus.tokenizer import Tokenizer, count_known
from jaxnrt.utils.wording import counted


class NewDocuments(NamedTuple):
    counts: sparse.csr_array  # of the model's words
    unknown: np.ndarray  # each document's number of other words
    ids: tuple[str, ...]

    def named(self, ids: Any) -> Self:
        return self._replace(ids=distinct_names(ids, len(self.unknown), "ids", "document"))


def as_corpus(documents: Any, targets: Any, links: Any) -> Corpus:
    if isinstance(documents, Corpus) and links is not None:
        raise ValueError("a Corpus carries its own links; give links= where the Corpus is made")
    corpus = documents if isinstance(documents, Corpus) else Corpus(documents, links)
    if links is None and not corpus.num_links and _looks_like_links(targets, len(corpus)):
        remedy = (
            "give them to Corpus, or leave y out"
            if corpus is documents
            else "pass them as links=, or add links=[] if y holds targets"
        )
        raise ValueError(f"the second argument, y, is ignored, but it looks like links; {remedy}")
    return corpus


def as_new_documents(
    documents: Any, vocabulary: tuple[str, ...], tokenizer: Tokenizer | None
) -> NewDocuments:
    """A Corpus, counts or texts, as counts of the words in `vocabulary`."""
    new = NewDocuments(*_count(documents, vocabulary, tokenizer), ids=())
    return new.named(documents.ids if isinstance(documents, Corpus) else None)


def _count(
    documents: Any, vocabulary: tuple[str, ...], tokenizer: Tokenizer | None
) -> tuple[sparse.csr_array, np.ndarray]:
    if is_frame(documents) and not holds_text(documents):
        documents = Corpus(documents)
    if isinstance(documents, Corpus):
        if has_names(vocabulary) and has_names(documents.vocabulary):
            if set(vocabulary).isdisjoint(documents.vocabulary):
                raise ValueError("this Corpus has no word in common with the model's vocabulary_")
            counts = canonical_counts(by_names(documents.counts, documents.vocabulary, vocabulary))
            return counts, documents.counts.sum(axis=1) - counts.sum(axis=1)
        documents = documents.counts
    documents = plain_counts(documents)
    if isinstance(documents, OpenCounts):
        documents = documents.widened(len(vocabulary))
    if isinstance(documents, Sized) and not sparse.issparse(documents) and len(documents) == 0:
        raise ValueError("there are no documents; give at least one")
    if holds_text(documents):
        if is_frame(documents):
            raise ValueError("this table holds texts; give its one column of them, as table[name]")
        if tokenizer is None and has_names(vocabulary) and all(map(is_token_list, documents)):
            tokenizer = Tokenizer(None, split="lists")
        if tokenizer is None:
            raise ValueError(
                "this model was fitted on counts, so it has no rules for texts; "
                "count their words as you did for fit"
            )
        return count_known(documents, tokenizer, vocabulary)
    counts = canonical_counts(documents)
    if counts.shape[1] != len(vocabulary):
        raise ValueError(
            f"counts has {counted(counts.shape[1], 'column')}, but the model has "
            f"{counted(len(vocabulary), 'word')}; count with the model's vocabulary_"
        )
    return counts, np.zeros(counts.shape[0], np.int64)


def has_names(vocabulary: tuple[str, ...]) -> bool:
    return any(word != str(column) for column, word in enumerate(vocabulary))


def holds_text(documents: Any) -> bool:
    """True for lists of tokens too."""
    if is_frame(documents):
        from pandas.api.types import is_numeric_dtype

        return not all(map(is_numeric_dtype, documents.dtypes))
    if getattr(documents, "ndim", 1) != 1 or not isinstance(documents, Iterable):
        return False
    return any(
        isinstance(item, str) or (is_token_list(item) and holds_text(item[:1]))
        for item in documents
    )


def _looks_like_links(targets: Any, num_documents: int) -> bool:
    if is_graph(targets):
        return True
    shape = targets.shape if hasattr(targets, "shape") else np.array(targets, object).shape
    return len(shape) == 2 and shape[1] in (2, num_documents)
