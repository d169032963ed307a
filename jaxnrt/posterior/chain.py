"""What the driver asks of a chain of either back end, and what a chain keeps of its draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from jaxnrt.posterior.trace import Trace
from jaxnrt.utils.archive import Arrays

# The most sweeps between two turns to the progress bar, Ctrl-C and the checkpoint.
CHUNK_SWEEPS = 25


class Chain(Protocol):
    """Chains of one model on one back end, which advance together.

    A chain's state is the model's variables under their names, such as "topics" for the tokens'
    topics and "sums/..." for the running sums. Documents and tokens are in the corpus's order, and
    nothing is padded, so that any back end can go on from it.
    """

    chunk_sweeps: int
    """The most that `advance` is asked for at once. It divides CHUNK_SWEEPS."""

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        """From a state for each chain, after so many sweeps. What a state lacks is drawn."""

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        """Sweep, and add each draw to the sums if `keep`."""

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each chain, those rows of its summed proportions and of its mean topics.

        Only a run that stops by itself asks for them.
        """

    def states(self) -> list[Arrays]:
        """They hold until the next sweep, which may reuse the arrays."""


# Where r = 0, a topic keeps this part of its prior weight, so that no proportion is exactly 0.
FLOOR = 1e-3


class Sums(NamedTuple):
    """NRT's, for the topic now in each slot, since its birth."""

    lifetimes: Any  # (K,)
    sizes: Any  # (K,); the share of the mentions, times the number of tokens
    pi: Any  # (K,)
    usage: Any  # (K,); the share of exposure in documents with r = 1
    theta: Any  # (V, K)
    proportions: Any  # (D, K)


# In the state of a chain of LDA or RTM, which may lack some.
LDA_PARAMETERS = "alpha", "burstiness", "link_weights", "intercept"


class FixedSums(NamedTuple):
    """Those of LDA and RTM, whose topics neither come nor go."""

    lifetimes: Any  # (K,)
    sizes: Any  # (K,)
    theta: Any  # (V, K)
    proportions: Any  # (D, K)
