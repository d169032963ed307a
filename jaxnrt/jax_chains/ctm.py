"""The rounds of CTM's variational EM, and its inference for new documents."""

import jax
import numpy as np
from jax import Array
from scipy import sparse

from jaxnrt.chain.interface import Arrays, Stretch
from jaxnrt.jax_chains.trees import LEAF, as_arrays, as_tree, laid_out
from jaxnrt.kernels.tokens import Tokens
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.samplers import ctm
from jaxnrt.samplers.data import Data

INFERENCE_STEPS = 50
# New documents go in batches of few shapes, since each shape is compiled.
BATCH_DOCUMENTS, FEWEST_BATCH_TOKENS = 128, 1024
_infer = jax.jit(ctm.infer, static_argnames="num_docs", compiler_options=COMPILER_OPTIONS)
_place_tokens = jax.jit(ctm.place_tokens, compiler_options=COMPILER_OPTIONS)
_step = jax.jit(ctm.step, donate_argnames="state", compiler_options=COMPILER_OPTIONS)


class CTMChain:
    """A sweep is a round of EM, and nothing is averaged."""

    chunk_sweeps = 1

    def __init__(self, key: Array, data: Data, config: ctm.Config) -> None:
        self._key, self._data, self._config = key, data, config

    def start(self, starts: list[np.ndarray]) -> None:
        self._state = _place_tokens(laid_out(starts, self._data)[0], self._data, self._config)

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        self._state, info = _step(self._key, self._state, self._data, self._config)
        return Stretch(*(np.asarray(value).reshape(1, 1) for value in info[:2]))

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        (state,) = self.results()
        topics = state.word_counts + self._config.eta
        return [jax.device_get((state.docs.proportions[docs], topics[words] / topics.sum(axis=0)))]

    def state(self) -> Arrays:
        return as_arrays(self._state)

    def restore(self, state: Arrays) -> None:
        self._state = as_tree(state, ctm.State(ctm.Posteriors(LEAF, LEAF), LEAF, LEAF, LEAF))

    def results(self) -> list[ctm.State]:
        state, rows = jax.device_get((self._state, self._data.doc_rows))
        return [state._replace(docs=ctm.Posteriors(*(table[rows] for table in state.docs)))]


def infer(counts: sparse.csr_array, *model: np.ndarray) -> np.ndarray:
    """Proportions, up to a factor, from theta and the mean and covariance of the log weights."""
    tables = [jax.device_put(table.astype(np.float32)) for table in model]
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
