"""Making, growing and shrinking the buffer of topic slots."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnrt.posterior.priors import FIELD_BURN_IN, check_slots
from jaxnrt.samplers.conditionals import beta_conditional, flip_free_fields, step_field
from jaxnrt.samplers.config import Config, check_config, in_float32
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels import draws
from jaxnrt.samplers.kernels.bits import subkeys
from jaxnrt.samplers.kernels.categorical import block_shape
from jaxnrt.samplers.kernels.tokens import count_topics
from jaxnrt.samplers.kernels.xla import program
from jaxnrt.samplers.placement import SHARDED, place, to_host
from jaxnrt.samplers.shards import on_shards, over_chains, state_specs
from jaxnrt.samplers.state import Slots, State, exposures
from jaxnrt.utils.checks import check_whole


def start_chain(key: Array, data: Data, config: Config, num_topics: ArrayLike | None) -> State:
    """Tokens spread at random over `config.initial_topics` slots, or a lower `num_topics`."""
    check_config(config)
    check_capacity(data, config.capacity)
    most = config.initial_topics
    num_topics = most if num_topics is None else jnp.clip(num_topics, 1, most).astype(jnp.int32)
    topics_key, slots_key = subkeys(draws.threefry_key(key), 2)
    topics = jax.random.randint(topics_key, data.tokens.docs.shape, 0, num_topics, jnp.int32)
    return start_from(slots_key, place(topics, SHARDED, data.mesh), data, in_float32(config))


@on_shards
def start_from(key: Array, token_topics: Array, data: Data, config: Config) -> State:
    """A chain whose other variables are drawn to suit the tokens' topics."""
    sizes = data.num_rows, data.num_word_rows, config.capacity
    _, doc_counts, word_counts = count_topics(data.tokens, token_topics, sizes)
    return State(_new_slots(key, doc_counts, data.total(word_counts), data, config), token_topics)


@on_shards
def with_fresh_beta(key: Array, state: State, data: Data, config: Config) -> State:
    return state._replace(slots=_draw_beta(key, state.slots, data, config))


def resize(key: Array, state: State, data: Data, config: Config, capacity: int) -> State:
    """The same chain with `capacity` slots. Call it outside `jit`.

    New slots are drawn from the prior. Shrinking keeps every used slot and a random choice of free
    ones; it belongs in warm-up. `state` may be one chain, or several along a first axis.
    """
    check_whole("capacity", capacity, 1)
    check_capacity(data, capacity)
    used = int(np.count_nonzero(to_host(state.slots.sizes), axis=-1).max())
    if capacity < used:
        raise ValueError(f"capacity {capacity} is too small for the {used} topics in use")
    return _resize(key, state, data, in_float32(config), capacity)


def check_capacity(data: Data, capacity: int) -> None:
    check_slots(data.num_rows, data.num_word_rows, math.prod(block_shape(capacity)))


def resize_chain(key: Array, state: State, data: Data, config: Config, capacity: int) -> State:
    if capacity < state.capacity:
        return _shrink(key, state, capacity)
    return _grow(key, state, data, config, capacity=capacity)


@program(static_argnames="capacity")
def _resize(key: Array, state: State, data: Data, config: Config, capacity: int) -> State:
    key = draws.threefry_key(key)
    resize_one = partial(resize_chain, data=data, config=config, capacity=capacity)
    if has_chains := state.slots.pi.ndim > 1:
        state = over_chains(resize_one, data)(jax.random.split(key, len(state.slots.pi)), state)
    else:
        state = resize_one(key, state)
    return place(state, state_specs(state), data.mesh, has_chains=has_chains)


def _shrink(key: Array, state: State, capacity: int) -> State:
    priority = jnp.where(state.slots.sizes > 0, 0, draws.open_uniform(key, (state.capacity,)))
    kept = jnp.argsort(priority)[:capacity]
    renumbered = jnp.zeros(state.capacity, jnp.int32).at[kept].set(jnp.arange(capacity, dtype="i4"))
    slots = jax.tree.map(lambda table: table[..., kept], state.slots)
    return state._replace(slots=slots, token_topics=renumbered[state.token_topics])


@on_shards
def _grow(key: Array, state: State, data: Data, config: Config, *, capacity: int) -> State:
    num_new = capacity - state.capacity
    if num_new == 0:
        return state
    doc_counts = jnp.zeros((data.num_rows, num_new), jnp.int32)
    word_counts = jnp.zeros((data.num_word_rows, num_new), jnp.int32)
    new = _new_slots(key, doc_counts, word_counts, data, config)
    slots = jax.tree.map(lambda *tables: jnp.concatenate(tables, axis=-1), state.slots, new)
    return state._replace(slots=slots)


def _new_slots(
    key: Array, doc_counts: Array, word_counts: Array, data: Data, config: Config
) -> Slots:
    def field_sweep(slots: Slots, key: Array) -> tuple[Slots, None]:
        flip_key, field_key = subkeys(key, 2)
        return step_field(field_key, flip_free_fields(flip_key, slots, config), data, config), None

    start_key, burn_in_key = subkeys(key, 2)
    slots = _unlinked_slots(start_key, doc_counts, word_counts, data, config)
    return lax.scan(field_sweep, slots, jax.random.split(burn_in_key, FIELD_BURN_IN))[0]


def _unlinked_slots(
    key: Array, doc_counts: Array, word_counts: Array, data: Data, config: Config
) -> Slots:
    """Slots that suit the counts, ignoring links. Empty ones get prior theta and beta."""
    r_key, beta_key, theta_key = subkeys(key, 3)
    exposure = exposures(data, config)
    log_odds = jnp.log(config.a0 / config.c0)
    r = (doc_counts > 0) | (draws.logistic(data.own_key(r_key), doc_counts.shape) < log_odds)
    sizes = word_counts.sum(axis=0, dtype=jnp.int32)
    pi = sizes / (config.rate + config.b0 * data.total(jnp.where(r, exposure, 0).sum(axis=0)))
    slots = Slots(
        pi=pi,
        q_logit=jnp.full(r.shape, log_odds) if config.field == "beta" else None,
        r=r,
        beta=jnp.ones(r.shape, jnp.float32),
        theta=draws.dirichlet(theta_key, data.word_priors(config.eta) + word_counts),
        doc_counts=doc_counts,
        word_counts=word_counts,
        sizes=sizes,
        rounds=jnp.zeros_like(sizes),
    )
    return _draw_beta(beta_key, slots, data, config)


def _draw_beta(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    shape, rate = beta_conditional(slots, data, config)
    return slots._replace(beta=jnp.exp(draws.log_gamma(data.own_key(key), shape)) / rate)
