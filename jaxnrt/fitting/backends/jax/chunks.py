"""Many sweeps of several chains in one compiled program."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.posterior.draws import CHUNK_SWEEPS
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.bits import as_key, subkey
from jaxnrt.samplers.kernels.xla import program, select
from jaxnrt.samplers.shards import over_chains, place_chains
from jaxnrt.samplers.state import Info


class Sampler(NamedTuple):
    """A step that can pause takes a fifth argument: False for a chain that waits for the others."""

    step: Callable[..., tuple[Any, Info]]  # (key, state, data, config)
    add_draw: Callable[[Any, Any, Data, Any], Any]  # (sums, state, data, config)
    is_paused: Callable[[Any], Array] | None = None  # (state)


class Chunk(NamedTuple):
    """The chains after a chunk. The traces hold one entry for each sweep that a chain finished."""

    state: Any
    sums: Any
    traces: Array  # (chains, 2, CHUNK_SWEEPS): the active topics, and the log-likelihood
    num_finished: Array


@program(static_argnums=0, donate_argnames=("states", "sums"))
def run_chunk(
    sampler: Sampler,
    keys: Array,
    states: Any,
    sums: Any,
    data: Data,
    configs: Any,
    spans: Array,
    keep: bool,
) -> Chunk:
    """Run each chain from the first sweep of its span to the last, or until one of them pauses.

    A sweep's key depends on its number alone, so the draws do not depend on where chunks end.
    """
    lengths = spans[:, 1] - spans[:, 0]

    def sweep(
        turn: Array, key: Array, chain: tuple[Any, Any, Array], config: Any, span: Array
    ) -> Any:
        state, sums, traces = chain
        given = subkey(as_key(key), span[0] + turn - 1), state, data, config
        is_due = len(spans) == 1 or span[0] + turn <= span[1]
        state, info = sampler.step(*given, is_due) if sampler.is_paused else sampler.step(*given)

        def add_if_finished() -> Any:
            return select(info.paused, sums, sampler.add_draw(sums, state, data, config))

        latest = jnp.where(jnp.arange(2)[:, None] == 0, info.active_topics, info.log_likelihood)
        traces = jnp.where(jnp.arange(1, CHUNK_SWEEPS + 1) == turn, latest, traces)
        # The chains share `keep`, so this stays a branch under vmap, and warm-up skips the sums.
        return state, lax.cond(keep, add_if_finished, lambda: sums), traces

    def take_turn(carry: tuple[Array, Any]) -> tuple[Array, Any]:
        turn = carry[0] + 1
        return turn, over_chains(partial(sweep, turn), data)(keys, carry[1], configs, spans)

    def paused(states: Any) -> Array:
        return sampler.is_paused(states) if sampler.is_paused else jnp.zeros(len(spans), bool)

    def goes_on(carry: tuple[Array, Any]) -> Array:
        turn, (states, *_) = carry
        return (turn < lengths.max()) & ((turn == 0) | ~paused(states).any())

    traces = jnp.zeros((len(spans), 2, CHUNK_SWEEPS), jnp.float32)
    start = jnp.int32(0), (states, sums, traces)
    num_turns, (states, sums, traces) = lax.while_loop(goes_on, take_turn, start)
    num_finished = jnp.minimum(num_turns, lengths) - paused(states)
    return Chunk(*place_chains((states, sums), data), traces, num_finished)
