"""Corpora drawn from known topics, to see whether a model finds them."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.corpus import Corpus

BLOCK_DOCUMENTS = 256


class Planted(NamedTuple):
    """A corpus, with the topics (K, V) and the proportions (D, K) that it was drawn from."""

    corpus: Corpus
    topics: np.ndarray
    doc_topics: np.ndarray


def make_planted(
    num_topics: int,
    num_documents: int,
    num_words: int,
    max_length: int,
    *,
    topic_concentration: float = 1.0,
    mix_concentration: float = 1.0,
    link_threshold: float = 0.2,
    random_state: int | None = None,
) -> Planted:
    """Synthetic data; with the defaults, as in the NRT paper.

    Topics and proportions are symmetric Dirichlet draws, and lengths are uniform from half of
    `max_length` to all of it. Two documents are linked if the inner product of their proportions
    exceeds `link_threshold`, which with few topics links most pairs.
    """
    sizes = {
        "num_topics": num_topics,
        "num_documents": num_documents,
        "num_words": num_words,
        "max_length": max_length,
    }
    for name, size in sizes.items():
        if not isinstance(size, Integral) or size < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {size!r}")
    if not (0 < topic_concentration < np.inf and 0 < mix_concentration < np.inf):
        raise ValueError("topic_concentration and mix_concentration must be positive numbers")
    random = np.random.default_rng(random_state)
    topics = random.dirichlet(np.full(num_words, topic_concentration), num_topics)
    doc_topics = random.dirichlet(np.full(num_topics, mix_concentration), num_documents)
    lengths = random.integers(-(-max_length // 2), max_length, num_documents, endpoint=True)
    counts, links = [], []
    for start in range(0, num_documents, BLOCK_DOCUMENTS):
        block = slice(start, start + BLOCK_DOCUMENTS)
        counts.append(
            sparse.csr_array(random.multinomial(lengths[block], doc_topics[block] @ topics))
        )
        is_close = doc_topics[block] @ doc_topics.T > link_threshold
        links.append(sparse.csr_array(np.triu(is_close, start + 1)))
    return Planted(Corpus(sparse.vstack(counts), sparse.vstack(links)), topics, doc_topics)
