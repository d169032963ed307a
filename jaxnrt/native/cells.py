"""The tokens, cut into cells that threads can draw at once.

The documents are cut into P blocks and the vocabulary into P groups. Cells of different blocks and
different groups share no count. The tokens stay in the order of the corpus.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.native.compiling import kernel
from jaxnrt.native.vectors import aligned_zeros, whole_vectors
from jaxnrt.posterior.repeats import REPEAT, run_lengths, token_ranks
from jaxnrt.utils.arrays import occurrences

# A sweep hands out P^2 cells, one after another, and each has 1 / P^2 of the tokens. More threads
# than the cube root of the tokens over this would mostly wait.
TOKENS_FOR_A_THREAD = 2048
TOKENS_TO_CUT_BY = 2**18


class Cells(NamedTuple):
    words: np.ndarray  # (N,)
    starts: np.ndarray  # (D, P + 1); each document's first token in each group, and its end
    blocks: np.ndarray  # (P + 1,); each block's first document
    groups: np.ndarray  # (P + 1,); each group's first word
    most_tokens: tuple[int, int]  # as in `Text`

    @property
    def num_parts(self) -> int:
        return len(self.groups) - 1


class Counts(NamedTuple):
    """K is a whole number of vectors."""

    topics: np.ndarray  # (N,); REPEAT for a token that is in no count
    by_doc: np.ndarray  # (D, K)
    by_word: np.ndarray  # (V, K)
    by_group: np.ndarray  # (P, K)

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.by_group.sum(axis=0))


@dataclass(frozen=True)
class Text:
    """Each token's word, as int32, ordered by document and then by word."""

    words: np.ndarray
    lengths: np.ndarray
    num_words: int
    _cells: dict[int, Cells] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, counts: sparse.csr_array) -> Self:
        words = np.repeat(counts.indices.astype(np.int32, copy=False), counts.data)
        return cls(words, counts.sum(axis=1), counts.shape[1])

    @property
    def num_docs(self) -> int:
        return len(self.lengths)

    def docs(self) -> np.ndarray:
        return np.repeat(np.arange(self.num_docs, dtype=np.int32), self.lengths)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Each word's tokens."""
        return occurrences(self.words, self.num_words)

    def mentions(self, topics: np.ndarray) -> np.ndarray:
        """Each word's tokens, less the repeats."""
        return np.asarray(
            self.frequencies - occurrences(self.words[topics == REPEAT], self.num_words)
        )

    @cached_property
    def most_tokens(self) -> tuple[int, int]:
        """Of any document, and of any word."""
        return int(self.lengths.max()), int(self.frequencies.max())

    def slot_bytes(self, more: int) -> int:
        """For the counts of one topic, and so many `more` beside each."""
        sizes = zip((self.num_docs, self.num_words), self.most_tokens, strict=True)
        return sum(size * (count_type(most).itemsize + more) for size, most in sizes)

    @cached_property
    def runs(self) -> np.ndarray:
        """For each word of each document, its number of tokens."""
        return run_lengths(self.docs(), self.words).astype(np.int32)

    @cached_property
    def own_shares(self) -> np.ndarray:
        """For each of those, the word's share of the document once one token of it is left out."""
        lengths = self.lengths[self.docs()[np.cumsum(self.runs) - 1]]
        return np.asarray((self.runs - 1) / np.maximum(lengths - 1, 1), np.float32)

    @cached_property
    def earlier_shares(self) -> np.ndarray:
        """For each token, the share of its document that is earlier tokens of its word."""
        ranks = token_ranks(self.runs).astype(np.float32)
        return np.asarray(ranks / np.repeat(self.lengths.astype(np.float32), self.lengths))

    def cells(self, num_threads: int) -> Cells:
        if num_threads not in self._cells:
            self._cells[num_threads] = self._cut(min(num_threads, useful_threads(len(self.words))))
        return self._cells[num_threads]

    def _cut(self, num_parts: int) -> Cells:
        sample = np.sort(self.words[:: len(self.words) // TOKENS_TO_CUT_BY + 1])
        cuts = sample[np.arange(1, num_parts) * len(sample) // num_parts]
        groups = np.unique([0, *cuts, self.num_words]).astype(np.int64)
        ends = np.cumsum(self.lengths, dtype=np.int64)
        blocks = np.searchsorted(ends, np.linspace(0, len(self.words), len(groups))) + 1
        blocks[[0, -1]] = 0, self.num_docs
        starts = np.empty((self.num_docs, len(groups)), np.uint32)
        words, blocks = self.words.view(np.uint32), blocks.astype(np.int64)
        cells = Cells(words, starts, blocks, groups, self.most_tokens)
        _find_starts(cells, ends)
        return cells


def useful_threads(num_tokens: int) -> int:
    """For one chain."""
    return max(int((num_tokens / TOKENS_FOR_A_THREAD) ** (1 / 3)), 1)


def count_type(most_tokens: int) -> np.dtype:
    """Narrow counts halve what a sweep fetches from memory."""
    return np.dtype(np.int16 if most_tokens < 2**15 else np.int32)


def count_topics(cells: Cells, topics: np.ndarray, num_topics: int) -> Counts:
    """The counts have their own copy of `topics`."""
    if len(topics) != len(cells.words) or not REPEAT <= topics.min() <= topics.max() < num_topics:
        raise ValueError("the tokens' topics do not belong to this corpus and number of topics")
    kinds = *map(count_type, cells.most_tokens), np.dtype(np.int32)
    sizes, width = (len(cells.starts), cells.groups[-1], cells.num_parts), whole_vectors(num_topics)
    tables = (aligned_zeros((size, width), kind) for size, kind in zip(sizes, kinds, strict=True))
    counts = Counts(topics.astype(np.int32), *tables)
    _count(cells, counts)
    return counts


@kernel
def _find_starts(cells: Cells, ends: np.ndarray) -> None:
    token = 0
    for doc in range(len(ends)):
        for group in range(len(cells.groups)):
            while token < ends[doc] and cells.words[token] < cells.groups[group]:
                token += 1
            cells.starts[doc, group] = token


@kernel
def _count(cells: Cells, counts: Counts) -> None:
    for doc in range(len(cells.starts)):
        for group in range(len(counts.by_group)):
            for token in range(cells.starts[doc, group], cells.starts[doc, group + 1]):
                topic = counts.topics[token]
                if topic == REPEAT:
                    continue
                counts.by_doc[doc, topic] += 1
                counts.by_word[cells.words[token], topic] += 1
                counts.by_group[group, topic] += 1
