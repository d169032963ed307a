"""Taking some documents of a large text, and carrying their topics over to the rest."""

import numpy as np

from jaxnrt.runner.search.partition import Partition

PIECE_TOKENS = 2**22


def choose_documents(lengths: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """A mask of documents with about `most` tokens, or of all if they have no more."""
    if lengths.sum() <= most:
        return np.ones(len(lengths), bool)
    order, taken = random.permutation(len(lengths)), np.zeros(len(lengths), bool)
    taken[order[: np.searchsorted(np.cumsum(lengths[order]), most) + 1]] = True
    return taken


def topics_by_word(
    sampled: Partition, words: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A topic for each of `words`, in proportion to that word's counts in the sample."""
    running = np.cumsum((sampled.word_counts + sampled.eta).T, axis=1)
    ladder = (running / running[:, -1:] + np.arange(len(running))[:, None]).ravel()
    topics = np.empty(len(words), np.int32)
    for start in range(0, len(words), PIECE_TOKENS):
        piece = words[start : start + PIECE_TOKENS]
        places = np.searchsorted(ladder, piece + random.random(len(piece)), "right")
        topics[start : start + PIECE_TOKENS] = places % sampled.num_topics
    return topics
