"""A token is a *mention* of its word, which has a topic, or only a *repeat* of an earlier one.

Tokens are ordered by document and then by word, so those of one word in one document form a run.
"""

import numpy as np

# In place of a topic. A repeat is in no count.
REPEAT = -1


def run_lengths(docs: np.ndarray, words: np.ndarray) -> np.ndarray:
    is_first = np.ones(len(words) + 1, bool)
    is_first[1:-1] = (docs[1:] != docs[:-1]) | (words[1:] != words[:-1])
    return np.diff(np.flatnonzero(is_first))


def token_ranks(counts: np.ndarray) -> np.ndarray:
    """For runs of these positive lengths, how many tokens come before each in its run."""
    steps = np.ones(counts.sum(dtype=np.int64), np.int32)
    steps[:1], steps[np.cumsum(counts[:-1], dtype=np.int64)] = 0, 1 - counts[:-1]
    return np.cumsum(steps, out=steps)


def renumbered(topics: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Each token's topic by its new number. A repeat stays one, since REPEAT indexes the last."""
    return np.asarray(np.append(numbers, REPEAT).astype(np.int32)[topics])
