"""The conditional draws that both samplers share, one function for each variable."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.kernels import draws, tilted_beta
from jaxnrt.kernels.graph import Block, sweep_colours
from jaxnrt.kernels.tokens import Reach, allocate_tokens
from jaxnrt.kernels.xla import unfused
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import Slots, State, doc_weights, exposures


def step_marks(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    """Update theta, the field and beta: all that a topic carries besides its weight."""
    theta_key, field_key, beta_key = jax.random.split(key, 3)
    slots = step_theta(theta_key, slots, config)
    slots = step_field(field_key, slots, data, config)
    return step_beta(beta_key, slots, data, config)


def step_theta(key: Array, slots: Slots, config: Config) -> Slots:
    theta = draws.refresh_dirichlet(key, slots.theta, config.eta + slots.word_counts)
    return slots._replace(theta=theta)


def step_field(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    """Update q and r."""
    q_key, r_key = jax.random.split(data.own_key(key))
    weights = data.normalized_weights if config.normalize_degree else data.plain_weights

    def draw_thresholds() -> Array:
        """The prior log odds above which r is 1."""
        expected_tokens = exposures(data, config) * slots.pi * slots.beta
        noisy = expected_tokens + draws.logistic(r_key, slots.r.shape)
        return jnp.where(slots.doc_counts > 0, -jnp.inf, noisy)

    thresholds = unfused(draw_thresholds)

    def draw_r(block: Block, _: Array) -> Array:
        pull = config.coupling * block.total_weight * (2 * block.neighbour_mean - 1)
        return jnp.log(config.a0 / config.c0) + pull > block.rows(thresholds)

    def draw_q(block: Block, q_logit: Array) -> Array:
        on = block.rows(slots.r)
        pull = jnp.broadcast_to(config.coupling * block.total_weight, on.shape)
        target = tilted_beta.TiltedBeta(config.a0 + on, config.c0 + ~on, pull, block.neighbour_mean)
        block_key = jax.random.fold_in(q_key, block.number)
        if config.q_method == "astar":
            return tilted_beta.astar(block_key, target)
        return tilted_beta.metropolis(block_key, q_logit, target)

    sweep = partial(sweep_colours, graph=data.graph, weights=weights, axis=data.axis)
    if slots.q_logit is None:
        return slots._replace(r=sweep(slots.r, level=lambda r: r, update=draw_r))
    q_logit = sweep(slots.q_logit, level=jax.nn.sigmoid, update=draw_q)
    return slots._replace(q_logit=q_logit, r=q_logit > thresholds)


def flip_free_fields(key: Array, slots: Slots, config: Config) -> Slots:
    """Mirror the whole field of each slot that has no weight, with probability 1/2.

    On a well-linked graph the prior sits near all on or all off, and single updates seldom cross.
    The prior is symmetric, and the move exact, only if a0 = c0.
    """
    coin = unfused(lambda: draws.open_uniform(key, slots.pi.shape) < 0.5)
    flip = coin & (slots.sizes == 0) & (config.a0 == config.c0)
    q_logit = None if slots.q_logit is None else jnp.where(flip, -slots.q_logit, slots.q_logit)
    return slots._replace(r=slots.r ^ flip, q_logit=q_logit)


def step_beta(key: Array, slots: Slots, data: Data, config: Config) -> Slots:
    key = data.own_key(key)

    def draw() -> Array:
        rate = 1 + jnp.where(slots.r, exposures(data, config) * slots.pi, 0)
        return draws.refresh_gamma(key, slots.beta, config.b0 + slots.doc_counts, rate)

    return slots._replace(beta=unfused(draw))


def topic_exposures(slots: Slots, data: Data, config: Config) -> Array:
    """B: the tokens that each topic is expected to hold, for each unit of pi."""
    return data.total(jnp.where(slots.r, exposures(data, config) * slots.beta, 0).sum(axis=0))


def draw_pi(key: Array, shape: Array, topic_exposure: Array, config: Config) -> Array:
    return jnp.exp(draws.log_gamma(key, shape)) / (config.rate + topic_exposure)


def step_tokens(key: Array, state: State, data: Data, reach: Reach | None = None) -> State:
    key, slots = data.own_key(key), state.slots
    topics, doc_counts, word_counts = allocate_tokens(
        key, data.tokens, state.token_topics, doc_weights(slots), slots.theta, reach, wide=data.wide
    )
    slots = slots._replace(doc_counts=doc_counts, word_counts=data.total(word_counts))
    return state._replace(slots=slots, token_topics=topics)
