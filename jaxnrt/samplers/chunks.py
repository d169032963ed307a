"""Chains under `vmap`, in compiled chunks of sweeps, and the size of the buffer that they share.

A chunk ends early when a chain pauses. The host then grows every chain's buffer, and each chain
goes on from its own sweep.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.samplers.data import Data, to_host
from jaxnrt.samplers.kernels.draws import as_key, subkey
from jaxnrt.samplers.kernels.xla import rounded
from jaxnrt.samplers.slice import is_paused, spare_slots, step_if_due
from jaxnrt.samplers.state import Config, Info, State, over_chains

# A buffer that grows compiles again. So it has room for so many topics at least, and for a few more
# than it starts with.
ROOM_FOR_TOPICS, NEW_TOPICS = 16, 4
# A smaller buffer is worth compiling for if it spares a sweep this many weights of tokens.
WORTH_SHRINKING = 2**21

# (key, state, data, config), or `step_if_due`, the one step that can pause.
Step = Callable[..., tuple[Any, Info]]
# From one chain's (notes, turn, state, info, config) to its new notes. Turns count from 1.
Observe = Callable[[Any, Array, Any, Info, Any], Any]


def sweep_spans(
    step: Step,
    observe: Observe,
    keys: Array,
    chains: tuple[Any, Any],
    data: Data,
    configs: Any,
    spans: Array,
) -> tuple[Any, Any, Array]:
    """Run each chain from the first sweep of its span to the last, or until one of them pauses.

    `chains` holds the states and the notes. It gives both, and the number of sweeps that each chain
    finished. A sweep's key depends on its number alone, so the draws do not depend on where chunks
    end.
    """
    lengths, can_pause = spans[:, 1] - spans[:, 0], step is step_if_due

    def sweep(turn: Array, key: Array, chain: tuple[Any, Any], config: Any, span: Array) -> Any:
        state, notes = chain
        given = subkey(as_key(key), span[0] + turn - 1), state, data, config
        is_due = len(spans) == 1 or span[0] + turn <= span[1]
        state, info = step(*given, is_due) if can_pause else step(*given)
        return state, observe(notes, turn, state, info, config)

    def paused(states: Any) -> Array:
        return is_paused(states) if can_pause else jnp.zeros(len(spans), bool)

    def take_turn(carry: tuple[Array, Array, Any]) -> tuple[Array, Array, Any]:
        turn = carry[1] + 1
        chains = over_chains(partial(sweep, turn), data)(keys, carry[2], configs, spans)
        # Decided here, it shares a kernel. In the loop's own test it would launch another.
        return (turn < lengths.max()) & ~paused(chains[0]).any(), turn, chains

    start = lengths.max() > 0, jnp.int32(0), chains
    _, num_turns, (states, notes) = lax.while_loop(lambda carry: carry[0], take_turn, start)
    return states, notes, jnp.minimum(num_turns, lengths) - paused(states)


def finish_sweeps(
    run_spans: Callable[[np.ndarray], tuple[Any, np.ndarray]],
    grow: Callable[[], None],
    num_chains: int,
    sweeps: range,
) -> Any:
    """Take every chain through `sweeps`, and give the records of the finished ones.

    `run_spans` gives a tree of records, (chains, turns, ...), and the counts of `sweep_spans`.
    """
    done, whole = np.zeros(num_chains, np.int32), None
    while done.min() < len(sweeps):
        spans = np.column_stack([done + sweeps.start, np.full_like(done, sweeps.stop)])
        part, finished = run_spans(spans)
        if whole is None:
            whole = jax.tree.map(lambda table: table[:, : len(sweeps)].copy(), part)
        chains, turns = np.nonzero(np.arange(len(sweeps)) < finished[:, None])
        for table, own in zip(*map(jax.tree.leaves, (whole, part)), strict=True):
            table[chains, done[chains] + turns] = own[chains, turns]
        done += finished
        if done.min() < len(sweeps):
            grow()
    return whole


def rounded_capacity(needed: int) -> int:
    """The first of 16, 32, 48, 64, 96, 128, 192, ... that is enough. Each size compiles anew."""
    return rounded(needed, 2, 16)


def capacity_for(data: Data, config: Config, num_topics: int) -> int:
    expected = max(num_topics + NEW_TOPICS, ROOM_FOR_TOPICS)
    return rounded_capacity(expected + spare_slots(data, config))


def capacity_to_go_on(states: Any) -> int:
    """For the paused chains to finish their sweeps."""
    slices = states.slices
    sizes, proposals, paused = to_host((states.slots.sizes, slices.num_proposals, slices.paused))
    needed = np.count_nonzero(sizes, axis=1) + proposals
    return rounded_capacity(int(needed[paused].max()))


def is_worth_shrinking(states: State, capacity: int) -> bool:
    """A step of less than half would soon be undone, or followed by another."""
    spared = (states.capacity - capacity) * states.token_topics.size
    return capacity <= states.capacity / 2 and spared > WORTH_SHRINKING
