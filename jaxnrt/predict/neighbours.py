"""What the known documents that a new one links to say about its topics."""

from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.links import adjacency_pairs
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.names import as_name, as_ordered_list
from jaxnrt.metrics.graph import neighbour_mean
from jaxnrt.metrics.perplexity import Urns, expected_mentions, perplexity_of, word_probabilities
from jaxnrt.predict.ranker import Infer
from jaxnrt.utils.wording import counted, examples, quoted

# In mean document lengths.
WORTHS = 2.0 ** np.arange(-7, 2)
USUAL_WORTH = 0.25
MOST_TRIAL_DOCUMENTS = 300


def known_rows(names: Any, index: IdIndex, argument: str) -> np.ndarray:
    ids = [as_name(name) for name in as_ordered_list(names, argument)]
    if unknown := [name for name in ids if name not in index]:
        raise ValueError(
            f"{argument} names {counted(len(unknown), 'unknown id')}: {examples(unknown, 3)}; "
            f"the model's ids_ look like {examples(index.ids, 3)}"
        )
    return np.array([index.row(name) for name in ids], np.int64)


def as_linked(linked_to: Any, index: IdIndex, num_new: int | None = None) -> sparse.csr_array:
    """0 and 1 for (new, known), from such a sparse matrix or a list of ids for each document."""
    if sparse.issparse(linked_to):
        if linked_to.shape[1:] != (len(index.ids),):
            raise ValueError(
                f"linked_to has shape {linked_to.shape}, and needs a column for each of the "
                f"model's {counted(len(index.ids), 'document')}"
            )
        size, (rows, columns) = linked_to.shape[0], adjacency_pairs(linked_to).T
    elif getattr(linked_to, "ndim", 1) != 1:
        raise ValueError(
            "linked_to is a dense table; give scipy.sparse.csr_array(linked_to) if it marks the "
            "links, or lists if it holds ids"
        )
    else:
        lists = as_ordered_list(linked_to, "linked_to")
        for names in lists:
            if not isinstance(names, list | tuple | set | frozenset | np.ndarray):
                raise ValueError(
                    "linked_to needs a list of ids for each new document, such as "
                    f"[[{quoted(index.ids[0])}], []], but holds {quoted(names)}"
                )
        size, rows = len(lists), np.repeat(np.arange(len(lists)), list(map(len, lists)))
        columns = known_rows([name for names in lists for name in names], index, "linked_to")
    if size == 0 or size != (num_new or size):
        wanted = "the new documents" if num_new is None else counted(num_new, "document")
        raise ValueError(f"linked_to has length {size:,}; give one entry for each of {wanted}")
    linked = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (size, len(index.ids)))
    linked.data[:] = 1
    return linked


def blend(
    own: np.ndarray,
    lengths: np.ndarray,
    linked: sparse.csr_array,
    doc_topics: np.ndarray,
    worth: float,
) -> np.ndarray:
    """Weigh proportions from `lengths` tokens against the neighbours' mean, worth so many."""
    return _weigh(own, neighbour_mean(doc_topics, linked, own), lengths[:, None], worth)


def worth_of_links(
    corpus: Corpus, doc_topics: np.ndarray, topics: np.ndarray, infer: Infer, burstiness: float
) -> float:
    """The worth in tokens with which half of a linked document best predicts its other half."""
    random, mean_length = np.random.default_rng(0), corpus.num_tokens / len(corpus)
    rows = random.permutation(np.flatnonzero(np.diff(corpus.links.indptr)))[:MOST_TRIAL_DOCUMENTS]
    counts, unseen = corpus.counts[rows], corpus.counts[rows]
    unseen.data = random.binomial(counts.data, 0.5).astype(np.int32)
    unseen.eliminate_zeros()
    counts, hidden = counts - unseen, unseen.tocoo()
    if hidden.nnz == 0:
        return USUAL_WORTH * mean_length
    own = infer(counts)
    # A word's probability is linear in the blend, so two tables serve every worth.
    by_words, by_links = (
        word_probabilities(proportions, topics, hidden)
        for proportions in (own, neighbour_mean(doc_topics, corpus.links[rows], own))
    )
    lengths, worths = counts.sum(axis=1)[hidden.row], WORTHS * mean_length
    mentions = expected_mentions(own, topics, counts, burstiness).sum(axis=1)
    urns = Urns.of(counts, mentions, burstiness, *hidden.coords)
    losses = [
        perplexity_of(urns.predict(_weigh(by_words, by_links, lengths, worth)), hidden.data)
        for worth in worths
    ]
    return float(worths[np.argmin(losses)])


def _weigh(own: np.ndarray, linked: np.ndarray, lengths: np.ndarray, worth: float) -> np.ndarray:
    return np.asarray(own + worth / (worth + lengths) * (linked - own))
