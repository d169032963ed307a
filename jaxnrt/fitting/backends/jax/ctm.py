"""The rounds of CTM's variational EM, and its inference for new documents."""

from collections.abc import Sequence
from typing import ClassVar

import jax
import numpy as np
from jax import Array
from scipy import sparse

from jaxnrt.fitting.backends.jax.chains import JaxChains, Room, Sampler
from jaxnrt.fitting.backends.jax.compile_cache import keeping_programs
from jaxnrt.fitting.backends.jax.memory import explaining_exhaustion
from jaxnrt.samplers import ctm
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.tokens import Tokens
from jaxnrt.samplers.kernels.xla import default_device, program
from jaxnrt.utils.archive import Arrays

INFERENCE_STEPS = 50
# New documents go in batches of few shapes, since each shape is compiled.
BATCH_DOCUMENTS, FEWEST_BATCH_TOKENS = 128, 1024
_infer = program(ctm.infer, static_argnames="num_docs")


def _start(key: Array, topics: Array, data: Data, config: ctm.Config) -> tuple[ctm.State, None]:
    return ctm.place_tokens(topics, data, config), None


def _tally(state: ctm.State, data: Data) -> tuple[Array, ...]:
    return (state.word_counts.sum(axis=0),)


class CTMChain(JaxChains):
    """A sweep is a round of EM, and nothing is summed."""

    chunk_sweeps = 1
    sampler = Sampler(_start, ctm.step, lambda *_: None, _tally)
    variables: ClassVar = {"means", "variances", "word_counts", "mean", "covariance"}

    def __init__(self, seed: Sequence[int], data: Data, config: ctm.Config, room: Room) -> None:
        super().__init__(seed, data, room)
        self._config = config

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        self.begin([self._config], states, num_done, self._config.num_topics)


@keeping_programs()
@explaining_exhaustion()
def infer(counts: sparse.csr_array, *model: np.ndarray) -> np.ndarray:
    """Proportions, up to a factor, from theta and the mean and covariance of the log weights."""
    device = default_device()
    tables = [jax.device_put(table.astype(np.float32), device) for table in model]
    batches = [
        _infer(
            _as_tokens(counts[first : first + BATCH_DOCUMENTS]),
            *tables,
            BATCH_DOCUMENTS,
            INFERENCE_STEPS,
        )
        for first in range(0, counts.shape[0], BATCH_DOCUMENTS)
    ]
    return np.vstack(batches)[: counts.shape[0]]


def _as_tokens(counts: sparse.csr_array) -> Tokens:
    docs = np.repeat(np.arange(counts.shape[0]), counts.sum(axis=1))
    words = np.repeat(counts.indices, counts.data)
    padding = max(FEWEST_BATCH_TOKENS, 2 ** len(docs).bit_length()) - len(docs)
    return Tokens(
        *(
            jax.device_put(np.pad(owners, (0, padding), constant_values=end).astype(np.int32)[None])
            for owners, end in ((docs, BATCH_DOCUMENTS), (words, counts.shape[1]))
        )
    )
