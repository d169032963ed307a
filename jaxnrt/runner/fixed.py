"""A chain of LDA or RTM, whose number of topics is fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.kernels.tokens import Allocation
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.runner.chains import STRETCH_LAYOUT, Stretch, joined
from jaxnrt.runner.checkpoint import LEAF, Checkpoint, as_key
from jaxnrt.runner.chunks import CHUNK_SWEEPS
from jaxnrt.runner.progress import Progress
from jaxnrt.samplers import lda
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import Info

Step = Callable[[Array, lda.State, Data, Any], tuple[lda.State, Info]]
Start = Callable[[Array], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, kw_only=True)
class FixedPlan:
    """`retune` gives a new config before each chunk of warm-up, and once more at its end."""

    step: Step
    config: Any  # its alpha gives only the number of topics
    num_warmup: int
    num_samples: int
    num_chains: int
    retune: Callable[[Array, lda.State, Data, Any], Any] = lambda key, state, data, config: config


class Counts(NamedTuple):
    """Sums over draws of the conditional means, and of the topics' sizes."""

    proportions: Array  # (D, K)
    theta: Array  # (V, K)
    sizes: Array  # (K,)


class FixedRun(NamedTuple):
    sums: Counts
    config: Any
    trace: Stretch


class _Saved(NamedTuple):
    run: FixedRun
    state: lda.State
    tune_key: Array


def run_fixed(
    key: Array,
    start: Start,
    data: Data,
    plan: FixedPlan,
    progress: Progress,
    checkpoint: Checkpoint,
) -> list[FixedRun]:
    """Each chain's result, on the host. `start` gives the tokens' topics and alpha."""
    layout = FixedRun(Counts(LEAF, LEAF, LEAF), plan.config, STRETCH_LAYOUT)
    return [
        checkpoint.once(
            f"chain{chain}",
            layout,
            partial(_run_chain, chain_key, start, data, plan, progress, checkpoint, chain, layout),
        )
        for chain, chain_key in enumerate(jax.random.split(key, plan.num_chains))
    ]


def _run_chain(
    key: Array,
    start: Start,
    data: Data,
    plan: FixedPlan,
    progress: Progress,
    checkpoint: Checkpoint,
    chain: int,
    layout: FixedRun,
) -> FixedRun:
    start_key, run_key = jax.random.split(key)
    place_key, tune_key, warmup_key, sampling_key = jax.random.split(run_key, 4)
    state = lda.State(Allocation(LEAF, LEAF, LEAF), LEAF, LEAF)
    if saved := checkpoint.take("run", _Saved(layout, state, LEAF)):
        (sums, config, trace), state, tune_key = saved.run, saved.state, as_key(saved.tune_key)
    else:
        topics, alpha = start(start_key)
        config, trace = replace(plan.config, alpha=alpha.astype(np.float32)), joined([])
        state = _place_tokens(place_key, topics, data, config)
        shapes = state.proportions.shape, state.theta.shape, alpha.shape
        sums = Counts(*(jnp.zeros(shape, jnp.float32) for shape in shapes))
    del saved  # its arrays are as large as the chain

    def snapshot() -> _Saved:
        return _Saved(FixedRun(sums, config, trace), state, jax.random.key_data(tune_key))

    length = progress.num_sweeps // plan.num_chains  # with those of the start
    left = plan.num_warmup + plan.num_samples - trace.num_sweeps
    progress.skip_to(left + (plan.num_chains - 1 - chain) * length)
    checkpoint.save("run", snapshot())
    with checkpoint.holding_interrupts():
        while (done := trace.num_sweeps) < plan.num_warmup + plan.num_samples:
            keep = done >= plan.num_warmup
            first = done - plan.num_warmup if keep else done
            if not (keep and first):
                tune_key, own_key = jax.random.split(tune_key)
                config = plan.retune(own_key, state, data, config)
            count = min(CHUNK_SWEEPS, (plan.num_samples if keep else plan.num_warmup) - first)
            stage_key = sampling_key if keep else warmup_key
            state, sums, traces = _run_chunk(
                plan.step, stage_key, state, sums, data, config, first, count, keep
            )
            stretch = Stretch(*(np.asarray(draws)[None, :count] for draws in traces))
            trace = joined([trace, stretch])
            progress.swept("sampling" if keep else "warm-up", stretch)
            checkpoint.offer("run", snapshot)
    return FixedRun(jax.device_get(sums), config, trace)


_place_tokens = jax.jit(lda.place_tokens, compiler_options=COMPILER_OPTIONS)
_Carry = tuple[lda.State, Counts, tuple[Array, Array]]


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
