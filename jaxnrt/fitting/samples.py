"""Taking a sample of a large text, and carrying its topics over to the rest."""

import numpy as np
from scipy import sparse

from jaxnrt.fitting.partition import Partition
from jaxnrt.native.cells import Text
from jaxnrt.native.draws import invert_rows

# A sample of fewer, long documents would give each a topic of its own, so they are thinned instead.
FEWEST_DOCS = 2**12
PIECE_TOKENS = 2**22
# A linked sample starts from random documents with one in so many of its tokens.
SEED_RATIO = 64


def take_sample(text: Text, most: int, random: np.random.Generator) -> tuple[Text, np.ndarray]:
    """About `most` tokens, and which they are. Documents are thinned if too few would fit whole."""
    if len(text.words) <= most:
        return text, np.ones(len(text.words), bool)
    needed = int(len(text.words) * min(FEWEST_DOCS / np.count_nonzero(text.lengths), 1))
    taken = choose_documents(text.lengths, max(most, needed), random)
    in_sample = np.repeat(taken, text.lengths)
    lengths = text.lengths[taken]
    if needed > most:
        is_kept = random.random(lengths.sum(), np.float32) < most / lengths.sum()
        in_sample[in_sample.copy()] = is_kept
        docs = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        lengths = np.bincount(docs[is_kept], minlength=len(lengths))
    return Text(text.words[in_sample], lengths, text.num_words), in_sample


def linked_sample(
    text: Text, links: sparse.csr_array, most: int, random: np.random.Generator
) -> tuple[Text, sparse.csr_array, np.ndarray]:
    """Documents with about `most` tokens, the links among them, and which they are.

    They grow along the links from a few at random, since random documents would keep few links.
    """
    if len(text.words) <= most:
        return text, links, np.ones(text.num_docs, bool)
    taken = np.zeros(text.num_docs, bool)
    while (room := most - text.lengths[taken].sum()) > 0:
        near = np.flatnonzero((links @ taken > 0) & ~taken)
        if text.lengths[near].sum() < most / SEED_RATIO:
            near, room = np.flatnonzero(~taken), min(room, most / SEED_RATIO)
        taken[near[choose_documents(text.lengths[near], room, random)]] = True
    in_sample = np.repeat(taken, text.lengths)
    sample = Text(text.words[in_sample], text.lengths[taken], text.num_words)
    return sample, links[taken][:, taken], taken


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
    running = np.add(sampled.word_counts.T, sampled.etas[:, None], order="C")
    np.cumsum(running, axis=1, out=running)  # in place, since a large vocabulary makes it large
    running /= running[:, -1:].copy()
    topics, threads = np.empty(len(words), np.int32), sampled.threads

    def draw(piece: slice) -> None:
        uniforms = random.random(len(words[piece]))
        parts = [
            np.array_split(one, threads.count) for one in (words[piece], uniforms, topics[piece])
        ]
        threads.run(lambda n: invert_rows(running, *(part[n] for part in parts)), threads.count)

    for start in range(0, len(words), PIECE_TOKENS):
        draw(slice(start, start + PIECE_TOKENS))
    return topics
