"""The slice sampler for NRT with no truncation (the paper's Algorithm 2, in an exact form).

The gamma process is built in rounds of stick-breaking, and each token draws a reach: the last round
that it may take a topic from. docs/model.md gives the five steps that the comments here number.
"""

import math
from types import ModuleType

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers import nrt
from jaxnrt.samplers.data import Data, place
from jaxnrt.samplers.kernels import draws
from jaxnrt.samplers.kernels.draws import random_words, subkeys
from jaxnrt.samplers.kernels.tokens import DECAY_BITS, Reach
from jaxnrt.samplers.kernels.xla import select, take_rows
from jaxnrt.samplers.state import (
    Config,
    Info,
    Slices,
    Slots,
    State,
    check_shapes,
    describe,
    in_float32,
    on_shards,
    state_specs,
)

__all__ = ["init", "step"]

# Rounds for each unit of -log(pi). It changes mixing, not the posterior.
ALPHA = 2.0
OUT_OF_REACH = 2**20
MARKS = "q_logit", "r", "beta", "theta"


def init(key: Array, data: Data, config: Config, num_topics: ArrayLike | None = None) -> State:
    """Start a chain with its tokens in random topics, and `config.capacity` slots.

    `num_topics` is a start below `config.initial_topics`. It may be traced, as under `vmap`.
    """
    state = with_slices(nrt.start_chain(key, data, config, num_topics))
    return place(state, state_specs(state), data.mesh)


def with_slices(state: State) -> State:
    slices = Slices(jnp.zeros_like(state.token_topics), jnp.int32(0), jnp.bool_(False))
    return state._replace(slices=slices)


@on_shards
def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one sweep, or as much of it as the buffer allows, and give the new state and an info.

    The info has the `active_topics`, which hold a token, and the mean `log_likelihood` of a token.
    If it is `paused`, the sweep is not a draw, and further steps change nothing until `resize` has
    made `needed_capacity` slots. The next step then finishes the same sweep. Starting it afresh
    would select against new topics.
    """
    check_shapes(state, data)
    config = in_float32(config)
    marks_key, atoms_key, slices_key, unused_key, tokens_key = subkeys(draws.threefry_key(key), 5)
    was_paused = _slices(state).paused
    slots = select(was_paused, state.slots, _step_marks(marks_key, state.slots, data, config))
    # Without the barrier, XLA copies whole tables so as to choose again at each use.
    drawn = lax.optimization_barrier({name: getattr(slots, name) for name in MARKS})
    slots = slots._replace(**drawn)
    exposures = nrt.topic_exposures(slots, data, config)
    slots = select(was_paused, slots, _step_used_atoms(atoms_key, slots, exposures, config))
    slices = _draw_slices(slices_key, state._replace(slots=slots), data, config)
    needed = jnp.sum(slots.sizes > 0, dtype=jnp.int32) + slices.num_proposals
    slices = slices._replace(paused=needed > state.capacity)
    # Steps 4 and 5 change nothing in a paused chain.
    slots = _propose_unused_atoms(unused_key, slots, slices, exposures, data, config)
    # 5. Tokens choose among the atoms in their reach, or repeat. With nothing in reach, they stay.
    base = jnp.where(slices.paused, OUT_OF_REACH, _base_round(jnp, data.num_docs, config))
    reach = Reach(jnp.maximum(slots.rounds, base), slices.reaches, repeat_level=base)
    state = State(slots, state.token_topics, slices)
    state = nrt.step_tokens(tokens_key, state, data, config, reach)
    return state, describe(state, data)._replace(paused=slices.paused, needed_capacity=needed)


def step_if_due(
    key: Array, state: State, data: Data, config: Config, is_due: Array
) -> tuple[State, Info]:
    """For a chain that waits for others. It is held as a paused one is, which copies no table."""
    own = _slices(state)
    held = own._replace(paused=jnp.bool_(True), num_proposals=jnp.int32(state.capacity + 1))
    state, info = step(key, state._replace(slices=select(is_due, own, held)), data, config)
    slices = _slices(state)
    return state._replace(slices=select(is_due, slices, own._replace(reaches=slices.reaches))), info


def is_paused(state: State) -> Array:
    return _slices(state).paused


def spare_slots(data: Data, config: Config) -> int:
    """A number of free slots that a sweep's proposals seldom exceed."""
    base_round = int(_base_round(np, int(data.num_docs), config))
    longest_reach = base_round + math.log2(data.tokens.docs.size) / DECAY_BITS
    mean = config.mass / ALPHA * (longest_reach + 2)
    return math.ceil(mean + 4 * math.sqrt(mean))


def _slices(state: State) -> Slices:
    if state.slices is None:
        raise ValueError("this state belongs to the truncated sampler; make one with slice.init")
    return state.slices


def _base_round(numpy: ModuleType, num_docs: ArrayLike, config: Config) -> Array:
    """The round that every token reaches: later atoms are too light to win tokens often."""
    typical_exposure = config.b0 * numpy.float32(num_docs)
    return numpy.ceil(ALPHA * (numpy.log1p(typical_exposure / config.rate) + 2)).astype("int32")


def _step_marks(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    """1. With no weight, the marks of a free slot follow their prior."""
    flip_key, marks_key = subkeys(key, 2)
    slots = slots._replace(pi=jnp.where(slots.sizes > 0, slots.pi, 0))
    slots = nrt.flip_free_fields(flip_key, slots, config)
    return nrt.step_marks(marks_key, slots, data, config)


def _step_used_atoms(key: Array, slots: Slots, exposures: Array, config: Config) -> Slots:
    """2. The weight and round of each used slot, as one block."""
    pi_key, stick_key, round_key = subkeys(key, 3)
    sizes = slots.sizes
    pi = nrt.draw_pi(pi_key, jnp.maximum(sizes, 1).astype(jnp.float32), exposures, config)
    depth = jnp.log1p(draws.exponential(stick_key, pi.shape) / (config.rate * pi))
    rounds = 1 + draws.poisson(round_key, ALPHA * depth)
    return slots._replace(pi=jnp.where(sizes > 0, pi, 0), rounds=rounds)


def _draw_slices(key: Array, state: State, data: Data, config: Config) -> Slices:
    """3. The reaches, and the number of proposals. A paused chain keeps those that it has."""
    reach_key, count_key = subkeys(key, 2)
    old = _slices(state)
    # Leading zeros of random bits are geometric.
    bits = random_words(data.own_key(reach_key), state.token_topics.shape)[0]
    slack = (lax.clz(bits) // DECAY_BITS).astype(jnp.int32)
    topics = state.token_topics
    rounds = jnp.where(topics == REPEAT, 0, take_rows(state.slots.rounds, topics))
    reaches = jnp.maximum(rounds, _base_round(jnp, data.num_docs, config)) + slack
    reaches = jnp.where(data.tokens.docs < data.num_rows, reaches, 0)
    reaches = select(old.paused, old.reaches, reaches)
    count = draws.poisson(count_key, config.mass / ALPHA * data.largest(reaches))
    return Slices(reaches, select(old.paused, old.num_proposals, count), old.paused)


def _propose_unused_atoms(
    key: Array, slots: Slots, slices: Slices, exposures: Array, data: Data, config: Config
) -> Slots:
    """4. Atoms from the prior, in random free slots, thinned to those that hold no token."""
    place_key, round_key, depth_key, stick_key, thin_key = subkeys(key, 5)
    used, shape = slots.sizes > 0, slots.pi.shape
    places = _ranks(jnp.where(used, 2, draws.open_uniform(place_key, shape)))
    last_round = data.largest(slices.reaches).astype(jnp.uint32)
    rounds = 1 + (random_words(round_key, shape)[0] % last_round).astype(jnp.int32)
    depth = jnp.exp(draws.log_gamma(depth_key, rounds.astype(jnp.float32))) / ALPHA
    pi = draws.exponential(stick_key, shape) / config.rate * jnp.exp(-depth)
    expected_tokens = pi * exposures
    kept = (places < slices.num_proposals) & (draws.exponential(thin_key, shape) > expected_tokens)
    kept &= ~slices.paused
    if config.ceiling is not None:
        # The lightest atoms give way, being the least likely to win a token.
        kept &= _ranks(jnp.where(kept, -expected_tokens, 1)) < config.ceiling - used.sum()
    return slots._replace(
        pi=jnp.where(kept, pi, slots.pi), rounds=jnp.where(kept, rounds, slots.rounds)
    )


def _ranks(values: Array) -> Array:
    """Ties go by place. Comparing all pairs is one launch, where sorting twice is several."""
    places = jnp.arange(len(values))
    is_before = (values < values[:, None]) | (values == values[:, None]) & (
        places < places[:, None]
    )
    return is_before.sum(axis=1, dtype=jnp.int32)
