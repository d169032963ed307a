"""A chain of LDA or RTM, whose number of topics is fixed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.chain.interface import CHUNK_SWEEPS, Arrays, Stretch, under
from jaxnrt.chain.sums import FixedSums
from jaxnrt.jax_chains.trees import LEAF, as_arrays, as_tree, laid_out
from jaxnrt.kernels.tokens import Allocation
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.samplers import lda, rtm
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import Info

Step = Callable[[Array, lda.State, Data, Any], tuple[lda.State, Info]]
# From a generator and the documents' counts, RTM's link weights and intercept.
Regression = Callable[[np.random.Generator, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Snapshot(NamedTuple):
    """A checkpoint names its arrays after these fields."""

    state: lda.State
    sums: FixedSums
    config: Any
    num_discarded: int
    num_kept: int


class LDAChain:
    """With `regress` and a `config` of RTM, a chain of that. `config` gives only the structure."""

    chunk_sweeps = CHUNK_SWEEPS

    def __init__(
        self, key: Array, data: Data, config: lda.Config, regress: Regression | None = None
    ) -> None:
        self._keys = jax.random.split(jax.random.split(key)[1], 4)
        self._data, self._config, self._regress = data, config, regress
        self._rows = np.asarray(data.doc_rows)

    def start(self, starts: list[tuple[np.ndarray, np.ndarray]]) -> None:
        ((topics, alpha),) = starts
        config = replace(self._config, alpha=jnp.asarray(alpha, jnp.float32))
        state = _place_tokens(self._keys[0], laid_out([topics], self._data)[0], self._data, config)
        shapes = state.proportions.shape, state.theta.shape, alpha.shape
        sums = FixedSums(*(jnp.zeros(shape, jnp.float32) for shape in shapes))
        self._now = Snapshot(state, sums, config, 0, 0)

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        state, sums, config, num_discarded, num_kept = self._now
        if self._regress and num_kept == 0:
            random = np.random.default_rng(
                [*jax.random.key_data(self._keys[1]).tolist(), num_discarded]
            )
            fit = self._regress(random, np.asarray(state.tokens.doc_counts)[self._rows])
            config = replace(config, link_weights=fit[0], intercept=fit[1])
        step = rtm.step if self._regress else lda.step
        key, first = (self._keys[3], num_kept) if keep else (self._keys[2], num_discarded)
        state, sums, traces = _run_chunk(
            step, key, state, sums, self._data, config, first, num_sweeps, keep
        )
        done = num_discarded + num_sweeps * (not keep), num_kept + num_sweeps * keep
        self._now = Snapshot(state, sums, config, *done)
        return Stretch(*(np.asarray(draws)[None, :num_sweeps] for draws in traces))

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        sums = self._now.sums
        rows = sums.proportions[self._rows[docs]], sums.theta[words] / self._now.num_kept
        return [jax.device_get(rows)]

    def state(self) -> Arrays:
        return as_arrays(self._now)

    def restore(self, state: Arrays) -> None:
        tables = lda.State(Allocation(LEAF, LEAF, LEAF), LEAF, LEAF), FixedSums(LEAF, LEAF, LEAF)
        self._now = as_tree(state, Snapshot(*tables, self._config, LEAF, LEAF))

    def results(self) -> list[Arrays]:
        sums = jax.device_get(self._now.sums)
        sums = sums._replace(proportions=sums.proportions[self._rows])
        return [under("sums", sums._asdict()) | under("parameters", as_arrays(self._now.config))]


_place_tokens = jax.jit(lda.place_tokens, compiler_options=COMPILER_OPTIONS)
_Carry = tuple[lda.State, FixedSums, tuple[Array, Array]]


@partial(
    jax.jit,
    static_argnames="step",
    donate_argnames=("state", "sums"),
    compiler_options=COMPILER_OPTIONS,
)
def _run_chunk(
    step: Step,
    key: Array,
    state: lda.State,
    sums: FixedSums,
    data: Data,
    config: lda.Config,
    first_sweep: int,
    num_sweeps: int,
    keep: bool,
) -> _Carry:
    def sweep(place: Array, carry: _Carry) -> _Carry:
        state, sums, (active_topics, log_likelihood) = carry
        state, info = step(jax.random.fold_in(key, first_sweep + place), state, data, config)
        traces = (
            active_topics.at[place].set(info.active_topics),
            log_likelihood.at[place].set(info.log_likelihood),
        )
        return state, lax.cond(keep, lambda: _add_draw(sums, state, config), lambda: sums), traces

    traces = jnp.zeros(CHUNK_SWEEPS, jnp.int32), jnp.zeros(CHUNK_SWEEPS, jnp.float32)
    return lax.fori_loop(0, num_sweeps, sweep, (state, sums, traces))


def _add_draw(sums: FixedSums, state: lda.State, config: lda.Config) -> FixedSums:
    by_doc, by_word = lda.concentrations(state.tokens, config)
    return FixedSums(
        sums.proportions + by_doc / by_doc.sum(axis=1, keepdims=True),
        sums.theta + by_word / by_word.sum(axis=0),
        sums.sizes + state.tokens.word_counts.sum(axis=0, dtype=jnp.int32),
    )
