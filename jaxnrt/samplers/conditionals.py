"""The conditional draws that both samplers share, one function for each variable."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels import draws, tilted_beta
from jaxnrt.samplers.kernels.bits import subkey, subkeys
from jaxnrt.samplers.kernels.graph import Block, sweep_means
from jaxnrt.samplers.kernels.tokens import Reach, allocate_tokens
from jaxnrt.samplers.kernels.xla import take_rows
from jaxnrt.samplers.state import Slots, State, doc_weights, exposures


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
    """Update q and r with beta summed out, so that a large beta cannot hold a switch off.

    Beta times its rate has one distribution whatever r is. Keeping that product is thus as exact
    as drawing beta afresh.
    """
    q_key, r_key = subkeys(data.own_key(key), 2)
    weights = data.normalized_weights if config.normalize_degree else data.plain_weights
    # The prior log odds above which r is 1. With r = 1, no token has the chance (1 + s pi)^-b0.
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
        target = tilted_beta.TiltedBeta(config.a0 + on, config.c0 + ~on, pull, centre)
        block_key = subkey(q_key, block.number)
        if config.q_method == "astar":
            return tilted_beta.astar(block_key, target)
        return tilted_beta.metropolis(block_key, q_logit, target)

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


def step_tokens(key: Array, state: State, data: Data, reach: Reach | None = None) -> State:
    key, slots = data.own_key(key), state.slots
    topics, doc_counts, word_counts = allocate_tokens(
        key, data.tokens, state.token_topics, doc_weights(slots), slots.theta, reach
    )
    word_counts = data.total(word_counts)
    sizes = word_counts.sum(axis=0, dtype=jnp.int32)
    slots = slots._replace(doc_counts=doc_counts, word_counts=word_counts, sizes=sizes)
    return state._replace(slots=slots, token_topics=topics)
