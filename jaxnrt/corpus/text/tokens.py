"""Texts as one array of numbered tokens, in which words are counted and phrases found."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count, pairwise, repeat
from typing import NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from jaxnrt.utils.threads import gather

Result = TypeVar("Result")
BATCH_TOKENS = 2**17
BREAK = 0  # the number of the run "": punctuation, or the end of a text


def numbered(runs: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The place of each among the distinct ones, and those, in alphabetical order."""
    distinct = sorted(dict.fromkeys(map(str, runs)))  # a set would lose what order they have
    places = dict(zip(distinct, count()))
    return np.fromiter(map(places.get, runs), np.int32), distinct


class Tokens(NamedTuple):
    numbers: np.ndarray  # each token's place in `runs`
    starts: np.ndarray  # of each text in `numbers`, and the end of the last
    runs: list[str]  # distinct, in alphabetical order

    @classmethod
    def sorting(cls, numbers: np.ndarray, starts: np.ndarray, runs: Sequence[str]) -> Self:
        """From runs in any order, which may repeat."""
        places, distinct = numbered(runs)
        return cls(places[numbers], starts, distinct)

    def renamed(self, names: Mapping[str, str]) -> Self:
        return self.sorting(self.numbers, self.starts, list(map(names.get, self.runs, self.runs)))

    def in_batches(self, function: Callable[[Self], Result]) -> list[Result]:
        """`function` of consecutive texts at a time, which saves memory and uses the cores."""
        cuts = np.searchsorted(self.starts, np.arange(0, len(self.numbers), BATCH_TOKENS))
        cuts = np.unique(np.r_[cuts, len(self.starts) - 1])
        spans = (self.starts[first : end + 1] for first, end in pairwise(cuts))
        batches = (
            type(self)(self.numbers[own[0] : own[-1]], own - own[0], self.runs) for own in spans
        )
        return gather(function, batches)

    def counts(self) -> sparse.csr_array:
        """Texts by runs. Breaks are not counted."""

        def of_batch(batch: Tokens) -> sparse.csr_array:
            positions = np.flatnonzero(batch.numbers != BREAK)
            return batch.tally(positions, batch.numbers[positions], len(self.runs))

        return sparse.vstack(self.in_batches(of_batch), "csr")

    def tally(self, positions: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        """Texts by columns: how often each column is at these positions, which are in order."""
        key_type = sparse.get_index_dtype(maxval=len(self.starts) * width)
        firsts = np.arange(len(self.starts), dtype=key_type) * width
        # NumPy sorts these keys several times as fast as SciPy sorts the rows of a matrix.
        keys = np.repeat(
            firsts[:-1], np.diff(np.searchsorted(positions, self.starts))
        ) + columns.astype(key_type)
        keys, counts = np.unique(keys, return_counts=True)
        entries = counts, keys % width, np.searchsorted(keys, firsts)
        return sparse.csr_array(
            tuple(part.astype(np.int32) for part in entries), (len(firsts) - 1, width)
        )

    def replaced(self, phrases: Mapping[tuple[str, ...], str]) -> Self:
        """With one run for each use of a phrase. The longest go first, then the leftmost."""
        tokens = self
        for length in sorted(set(map(len, phrases)), reverse=True):
            alike = [phrase for phrase in phrases if len(phrase) == length]
            positions, which = PhraseTree(alike, tokens.runs).find(tokens.numbers)
            chosen, free = [], 0
            for at, position in enumerate(positions.tolist()):
                if position >= free:
                    chosen.append(at)
                    free = position + length
            numbers = tokens.numbers.copy()
            numbers[positions[chosen, None] + np.arange(length)] = BREAK
            numbers[positions[chosen]] = len(tokens.runs) + which[chosen]
            runs = tokens.runs + [phrases[phrase] for phrase in alike]
            tokens = self.sorting(numbers, self.starts, runs)
        return tokens


class PhraseTree:
    """The beginnings of phrases, through which all are followed at once, a word at a time."""

    def __init__(self, phrases: Sequence[Sequence[str]], runs: Iterable[str]) -> None:
        """`runs` has the word that each number stands for. Several may stand for one."""
        words = dict(zip(dict.fromkeys(chain.from_iterable(phrases)), count(1)))
        self._word_of = np.fromiter(map(words.get, runs, repeat(0)), np.int32)
        width = len(words) + 1
        branches: dict[int, int] = defaultdict(count(1).__next__)
        endings = {}
        for number, phrase in enumerate(phrases):
            node = 0
            for word in phrase:
                node = branches[node * width + words[word]]
            endings[node] = number
        size = len(branches) + 1
        edges = np.array(np.divmod(np.fromiter(branches, np.int64), width), np.int32)
        # Nodes by words: the node that follows, or 0, which is the root.
        self._children = sparse.csr_array(
            (np.arange(1, size, dtype=np.int32), edges), (size, width)
        )
        self._after_root = self._children[:1].toarray()[0]
        self._phrase_of = np.full(size, -1, np.int32)
        self._phrase_of[list(endings)] = list(endings.values())
        self._has_children = np.diff(self._children.indptr) > 0

    def find(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the phrases start, in order, and which one starts at each of those places."""
        words = self._word_of[numbers]
        nodes = self._after_root[words]
        positions = np.flatnonzero(nodes > 0)
        nodes, found = nodes[positions], []
        for offset in count(1):
            phrases = self._phrase_of.take(nodes)
            ended = np.flatnonzero(phrases >= 0)
            found.append((positions[ended], phrases[ended]))
            following = words.take(positions + offset, mode="clip")
            going = np.flatnonzero((nodes > 0) & (following > 0) & self._has_children.take(nodes))
            if not len(going):
                break
            positions, nodes = positions[going], self._children[nodes[going], following[going]]
        starts, which = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(starts, kind="stable")
        return starts[order], which[order]
