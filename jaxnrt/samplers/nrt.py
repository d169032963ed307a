"""What NRT's two samplers share: each variable's conditional, the start, and the slot buffer."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnrt.posterior.priors import FIELD_BURN_IN
from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers.data import SHARDED, Data, check_capacity, place, to_host
from jaxnrt.samplers.kernels import draws
from jaxnrt.samplers.kernels.draws import subkey, subkeys
from jaxnrt.samplers.kernels.graph import Block, sweep_means
from jaxnrt.samplers.kernels.tokens import Reach, Repeats, allocate_tokens, count_topics
from jaxnrt.samplers.kernels.xla import program, take_rows
from jaxnrt.samplers.state import (
    Config,
    Slots,
    State,
    check_config,
    doc_weights,
    exposures,
    in_float32,
    on_shards,
    over_chains,
    state_specs,
)
from jaxnrt.utils.checks import check_whole


def step_marks(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    """Update theta, the field and beta: all that a topic carries besides its weight."""
    theta_key, field_key, beta_key = subkeys(key, 3)
    slots = step_theta(theta_key, slots, data, config)
    slots = step_field(field_key, slots, data, config)
    return step_beta(beta_key, slots, data, config)


def step_theta(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    priors = data.word_priors(config.eta)
    totals = config.eta * data.num_words + slots.sizes
    theta = draws.refresh_dirichlet(key, slots.theta, priors + slots.word_counts, totals)
    return slots._replace(theta=theta)


def step_field(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    """Update q and r with beta summed out, so that a large beta cannot hold r at 0.

    Beta times its rate has one distribution whatever r is. Keeping that product is thus as exact
    as drawing beta afresh.
    """
    q_key, r_key = subkeys(data.own_key(key), 2)
    weights = data.normalized_weights if config.normalize_degree else data.plain_weights
    # The prior log odds above which r is 1. With r = 1, P(no token) is (1 + s pi)^-b0.
    surprise = config.b0 * jnp.log1p(exposures(data, config) * slots.pi)
    noise = draws.logistic(r_key, slots.r.shape)
    thresholds = jnp.where(slots.doc_counts > 0, -jnp.inf, surprise + noise)
    strengths = config.coupling * weights.totals[:, None]

    def draw_r(block: Block, _: Array, share_on: Array) -> Array:
        pull = block.rows(strengths) * (2 * share_on - 1)
        return jnp.log(config.a0 / config.c0) + pull > block.rows(thresholds)

    def draw_q(block: Block, q_logit: Array, centre: Array) -> Array:
        on = block.rows(slots.r)
        pull = jnp.broadcast_to(block.rows(strengths), on.shape)
        target = draws.TiltedBeta(config.a0 + on, config.c0 + ~on, pull, centre)
        block_key = subkey(q_key, block.number)
        if config.q_method == "astar":
            return draws.astar(block_key, target)
        return draws.metropolis(block_key, q_logit, target)

    def q_of(q_logit: Array, docs: Array) -> Array:
        return jax.nn.sigmoid(take_rows(q_logit, docs))

    if slots.q_logit is None:
        drawn = slots._replace(r=sweep_means(slots.r, data.graph, weights, draw_r, axis=data.axis))
    else:
        q_logit = sweep_means(slots.q_logit, data.graph, weights, draw_q, q_of, data.axis)
        drawn = slots._replace(q_logit=q_logit, r=q_logit > thresholds)
    old_rate, new_rate = (beta_conditional(each, data, config)[1] for each in (slots, drawn))
    return drawn._replace(beta=slots.beta * (old_rate / new_rate))


def flip_free_fields(key: Array, slots: Slots, config: Config) -> Slots:
    """Mirror the whole field of each slot that has no weight, with probability 1/2.

    On a well-linked graph the prior sits near all on or all off, and single updates seldom cross.
    The prior is symmetric, and the move exact, only if a0 = c0.
    """
    coin = draws.open_uniform(key, slots.pi.shape) < 0.5
    flip = coin & (slots.sizes == 0) & (config.a0 == config.c0)
    q_logit = None if slots.q_logit is None else jnp.where(flip, -slots.q_logit, slots.q_logit)
    return slots._replace(r=slots.r ^ flip, q_logit=q_logit)


def step_beta(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    shape, rate = beta_conditional(slots, data, config)
    return slots._replace(beta=draws.refresh_gamma(data.own_key(key), slots.beta, shape, rate))


def beta_conditional(slots: Slots, data: Data, config: Config) -> tuple[Array, Array]:
    """The shape and rate of its Gamma distribution."""
    rate = 1 + jnp.where(slots.r, exposures(data, config) * slots.pi, 0)
    return config.b0 + slots.doc_counts, rate


def topic_exposures(slots: Slots, data: Data, config: Config) -> Array:
    """B: the tokens that each topic is expected to hold, for each unit of pi."""
    return data.sum_over_documents(jnp.where(slots.r, exposures(data, config) * slots.beta, 0))


def draw_pi(key: Array, shape: Array, topic_exposure: Array, config: Config) -> Array:
    return jnp.exp(draws.log_gamma(key, shape)) / (config.rate + topic_exposure)


def step_tokens(
    key: Array, state: State, data: Data, config: Config, reach: Reach | None = None
) -> State:
    key, slots = data.own_key(key), state.slots
    rates, repeats = (
        exposures(data, config) * doc_weights(slots),
        Repeats(data.ranks, jnp.float32(config.burstiness)),
    )
    topics, doc_counts, word_counts = allocate_tokens(
        key, data.tokens, state.token_topics, rates, slots.theta, reach, repeats
    )
    word_counts = data.total(word_counts)
    sizes = word_counts.sum(axis=0, dtype=jnp.int32)
    slots = slots._replace(doc_counts=doc_counts, word_counts=word_counts, sizes=sizes)
    return state._replace(slots=slots, token_topics=topics)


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
    """Give one chain of NRT, or several along a first axis, `capacity` topic slots.

    Call it outside `jit`. New slots are drawn from the prior. Shrinking keeps every used slot and a
    random choice of free ones, and renumbers them.
    """
    check_whole("capacity", capacity, 1)
    check_capacity(data, capacity)
    used = int(np.count_nonzero(to_host(state.slots.sizes), axis=-1).max())
    if capacity < used:
        raise ValueError(f"capacity {capacity} is too small for the {used} topics in use")
    return _resize(key, state, data, in_float32(config), capacity)


def resize_chain(key: Array, state: State, data: Data, config: Config, capacity: int) -> State:
    if capacity < state.capacity:
        return with_slots(state, slots_to_keep(key, state, capacity))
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


def slots_to_keep(key: Array, state: State, capacity: int) -> Array:
    """The used ones, and a random choice of the free ones."""
    priority = jnp.where(state.slots.sizes > 0, 0, draws.open_uniform(key, (state.capacity,)))
    return jnp.argsort(priority)[:capacity]


def with_slots(state: State, kept: Array) -> State:
    renumbered = jnp.zeros(state.capacity, jnp.int32).at[kept].set(lax.iota(jnp.int32, len(kept)))
    slots = jax.tree.map(lambda table: table[..., kept], state.slots)
    topics = jnp.where(state.token_topics == REPEAT, REPEAT, renumbered[state.token_topics])
    return state._replace(slots=slots, token_topics=topics)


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
