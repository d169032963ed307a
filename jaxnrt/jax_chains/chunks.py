"""Many sweeps in one compiled program."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnrt.chain.interface import CHUNK_SWEEPS
from jaxnrt.chain.sums import Sums
from jaxnrt.jax_chains.averages import SUMS_SPECS, add_draw
from jaxnrt.kernels.xla import COMPILER_OPTIONS, select
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import place
from jaxnrt.samplers.shards import over_chains, state_specs
from jaxnrt.samplers.state import Info, State

Step = Callable[[Array, State, Data, Config], tuple[State, Info]]


class Chunk(NamedTuple):
    """A chain after a chunk. The traces hold one entry for each sweep that it finished."""

    state: State
    sums: Sums
    num_finished: Array
    last: Info
    active_topics: Array
    log_likelihood: Array


@partial(
    jax.jit,
    static_argnames="step",
    donate_argnames=("state", "sums"),
    compiler_options=COMPILER_OPTIONS,
)
def run_chunk(
    step: Step,
    key: Array,
    state: State,
    sums: Sums,
    data: Data,
    config: Config,
    first_sweep: ArrayLike,
    num_sweeps: ArrayLike,
    keep: bool,
) -> Chunk:
    """Run up to CHUNK_SWEEPS sweeps, stopping early at a pause; add them to `sums` if `keep`.

    A sweep's key depends on its number alone, so the draws do not depend on where chunks end.
    With several chains, all but `data`, `config` and `keep` have a first axis for the chain.
    """
    chex.assert_equal_shape([sums.pi, state.slots.pi])
    axis = "chains" if key.ndim else None
    one_chain = partial(_run_one_chain, step, data, config, keep, axis)
    run = over_chains(one_chain, data, axis) if axis else one_chain
    chunk = run(key, state, sums, first_sweep, num_sweeps)
    specs = state_specs(state), SUMS_SPECS
    state, sums = place((chunk.state, chunk.sums), specs, data.mesh, has_chains=bool(axis))
    return chunk._replace(state=state, sums=sums)


def _run_one_chain(
    step: Step,
    data: Data,
    config: Config,
    keep: bool,
    axis: str | None,
    key: Array,
    state: State,
    sums: Sums,
    first_sweep: ArrayLike,
    num_sweeps: ArrayLike,
) -> Chunk:
    def unfinished(chunk: Chunk) -> Array:
        return (chunk.num_finished < num_sweeps) & ~chunk.last.paused

    def any_unfinished(chunk: Chunk) -> Array:
        # With a test for each chain, vmap would copy the sums in every sweep.
        return lax.psum(unfinished(chunk).astype(jnp.int32), axis or ()) > 0

    def sweep(chunk: Chunk) -> Chunk:
        number, running = chunk.num_finished, unfinished(chunk)
        state, info = step(jax.random.fold_in(key, first_sweep + number), chunk.state, data, config)
        swept = Chunk(
            state,
            chunk.sums,
            number + ~info.paused,
            info,
            chunk.active_topics.at[number].set(info.active_topics),
            chunk.log_likelihood.at[number].set(info.log_likelihood),
        )
        if axis:
            swept = select(running, swept, chunk)

        def add_if_finished() -> Sums:
            added = add_draw(chunk.sums, swept.state.slots, data, config)
            return select(running & ~info.paused, added, chunk.sums)

        # The chains share `keep`, so this stays a branch under vmap, and warm-up skips the sums.
        return swept._replace(sums=lax.cond(keep, add_if_finished, lambda: chunk.sums))

    zero = jnp.int32(0)
    nothing_yet = Info(zero, jnp.float32(0), jnp.bool_(False), zero)
    traces = jnp.zeros(CHUNK_SWEEPS, jnp.int32), jnp.zeros(CHUNK_SWEEPS, jnp.float32)
    return lax.while_loop(any_unfinished, sweep, Chunk(state, sums, zero, nothing_yet, *traces))
