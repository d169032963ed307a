"""A chain of LDA or RTM, whose number of topics is fixed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.kernels.xla import REPEATABLE
from jaxnrt.runner.chains import Stretch
from jaxnrt.runner.chunks import CHUNK_SWEEPS
from jaxnrt.runner.progress import Progress
from jaxnrt.samplers import lda
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import Info

Step = Callable[[Array, lda.State, Data, Any], tuple[lda.State, Info]]


@dataclass(frozen=True, kw_only=True)
class FixedPlan:
    """`retune` gives a new config before each chunk of warm-up, and once more at its end."""

    step: Step
    num_warmup: int
    num_samples: int
    retune: Callable[[Array, lda.State, Data, Any], Any] = lambda key, state, data, config: config


class Counts(NamedTuple):
    """Sums over draws of the conditional means, and of the topics' sizes."""

    proportions: Array  # (D, K)
    theta: Array  # (V, K)
    sizes: Array  # (K,)


class FixedRun(NamedTuple):
    sums: Counts  # on the host
    config: Any
    warmup: list[Stretch]
    kept: list[Stretch]


def run_fixed(
    key: Array, topics: np.ndarray, data: Data, config: Any, plan: FixedPlan, progress: Progress
) -> FixedRun:
    """Run from the tokens' `topics`."""
    place_key, tune_key, *stage_keys = jax.random.split(key, 4)
    state = _place_tokens(place_key, topics, data, config)
    shapes = state.proportions.shape, state.theta.shape, config.alpha.shape
    sums = Counts(*(jnp.zeros(shape, jnp.float32) for shape in shapes))
    stages = {"warm-up": plan.num_warmup, "sampling": plan.num_samples}
    stretches: dict[str, list[Stretch]] = {stage: [] for stage in stages}
    for stage_key, (stage, length) in zip(stage_keys, stages.items(), strict=True):
        keep = stage == "sampling"
        for first in range(0, length, CHUNK_SWEEPS):
            if not (keep and first):
                tune_key, own_key = jax.random.split(tune_key)
                config = plan.retune(own_key, state, data, config)
            count = min(CHUNK_SWEEPS, length - first)
            state, sums, traces = _run_chunk(
                plan.step, stage_key, state, sums, data, config, first, count, keep
            )
            stretches[stage].append(Stretch(*(np.asarray(trace)[None, :count] for trace in traces)))
            progress.swept(stage, stretches[stage][-1])
    return FixedRun(jax.device_get(sums), config, *stretches.values())


_place_tokens = jax.jit(lda.place_tokens, compiler_options=REPEATABLE)
_Carry = tuple[lda.State, Counts, tuple[Array, Array]]


@partial(
    jax.jit, static_argnames="step", donate_argnames=("state", "sums"), compiler_options=REPEATABLE
)
def _run_chunk(
    step: Step,
    key: Array,
    state: lda.State,
    sums: Counts,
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


def _add_draw(sums: Counts, state: lda.State, config: lda.Config) -> Counts:
    by_doc, by_word = lda.concentrations(state.tokens, config)
    return Counts(
        sums.proportions + by_doc / by_doc.sum(axis=1, keepdims=True),
        sums.theta + by_word / by_word.sum(axis=0),
        sums.sizes + state.tokens.word_counts.sum(axis=0, dtype=jnp.int32),
    )
