"""Do the topics make sense?"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from jaxnrt.corpus.names import as_name, as_ordered_list
from jaxnrt.metrics.checks import as_sparse, as_table
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_whole


def coherence(topics: np.ndarray, counts: sparse.csr_array, num_words: int = 10) -> np.ndarray:
    """Each topic's mean NPMI (Bouma, 2009) over the pairs of its top words, by documents.

    Words that share no document score -1, and words that only come together score 1.
    """
    topics = as_table("topics", topics)
    counts = as_sparse("counts", counts, (None, topics.shape[1]), "documents by the topics' words")
    present = sparse.csc_array(counts > 0, dtype=np.float64)
    scores = []
    for words in _top_words(topics, num_words):
        joint = (present[:, words].T @ present[:, words]).toarray() / present.shape[0]
        first, second = np.triu_indices(len(words), 1)
        both, apart = joint[first, second], joint[first, first] * joint[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.select([both == 0, both == 1], [-1, 1], np.log(apart / both) / np.log(both))
            scores.append(npmi.sum() / np.float64(len(npmi)))
    return np.array(scores)


def diversity(topics: np.ndarray, num_words: int = 25) -> float:
    """The share of distinct words among all the topics' top words (Dieng, Ruiz and Blei, 2020)."""
    words = _top_words(topics, num_words)
    return len(np.unique(words)) / words.size


def label_nmi(doc_topics: np.ndarray, labels: Sequence[object]) -> float:
    """The normalised mutual information of each document's largest topic and its label.

    Documents with an empty label are left out.
    """
    doc_topics, labels = as_table("doc_topics", doc_topics), as_ordered_list(labels, "labels")
    if len(labels) != len(doc_topics):
        raise ValueError(f"there are {len(labels):,} labels for {len(doc_topics):,} documents")
    names = np.array([as_name(label) for label in labels])
    if not (names != "").any():
        return float("nan")
    leading = np.argmax(doc_topics, axis=1)
    return float(normalized_mutual_info_score(names[names != ""], leading[names != ""]))


def _top_words(topics: np.ndarray, num_words: int) -> np.ndarray:
    check_whole("num_words", num_words, 1)
    return np.array([largest(row, num_words) for row in as_table("topics", topics).astype(float)])
