"""A sampler for the relational topic model (Chang and Blei, 2009), given its link weights.

As in their paper, only the links are observed. The absent ones enter through the weights.
"""

from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.posterior.priors import LINK_FUNCTIONS
from jaxnrt.samplers import lda
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.draws import subkeys, threefry_key
from jaxnrt.samplers.kernels.graph import accept_by_colour, sweep_means
from jaxnrt.samplers.kernels.tokens import Allocation, allocate_tokens, count_topics
from jaxnrt.samplers.kernels.xla import take_rows
from jaxnrt.samplers.lda import State, init
from jaxnrt.samplers.state import Info
from jaxnrt.utils.checks import check_choice

__all__ = ["Config", "init", "step"]

# A stronger tilt would underflow the weights of the other topics.
LARGEST_TILT = 20.0


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config(lda.Dirichlets):
    """The priors `alpha` and `eta` of LDA, and link weights, which a step takes as given.

    Two documents with topic shares z and z' are linked with the probability f(intercept +
    sum(link_weights * z * z')), where f is "logistic" or "exponential".
    """

    link_weights: Array
    intercept: Array
    link_function: str = field(default="logistic", metadata={"static": True})


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one sweep. Each document proposes topics for all its tokens, and takes all or none."""
    check_choice("link_function", config.link_function, LINK_FUNCTIONS)
    weights_key, tokens_key, accept_key = subkeys(threefry_key(key), 3)
    state = lda.step_weights(weights_key, state, data, config)
    old = state.tokens
    tilt = _tilt(state.proportions, _lengths(old), data, config)
    tilted = state.proportions * jnp.exp(tilt)
    new = allocate_tokens(tokens_key, data.tokens, old.topics, tilted, state.theta)
    accepted = accept_by_colour(
        accept_key,
        _shares(old),
        _shares(new),
        ((old.doc_counts - new.doc_counts) * tilt).sum(axis=1),
        data.graph,
        lambda first, second: _log_link_probability(first * second, config),
    )
    topics = jnp.where(take_rows(accepted, data.tokens.docs), new.topics, old.topics)
    sizes = data.num_rows, data.num_word_rows, len(config.alpha)
    state = state._replace(tokens=count_topics(data.tokens, topics, sizes))
    return state, lda.describe(state, data)


def _log_link_probability(products: Array, config: Config) -> Array:
    predictor = _predictor(products, config)
    return predictor if config.link_function == "exponential" else jax.nn.log_sigmoid(predictor)


def _predictor(products: Array, config: Config) -> Array:
    return jnp.float32(config.intercept) + (products * jnp.float32(config.link_weights)).sum(-1)


def _lengths(tokens: Allocation) -> Array:
    return jnp.maximum(tokens.doc_counts.sum(axis=1, keepdims=True), 1).astype(jnp.float32)


def _shares(tokens: Allocation) -> Array:
    return tokens.doc_counts / _lengths(tokens)


def _tilt(proportions: Array, lengths: Array, data: Data, config: Config) -> Array:
    """About what the links gain when one token joins a topic.

    It must not depend on the tokens' topics, so the proportions stand in for them.
    """
    weights = data.plain_weights
    around = sweep_means(
        proportions,
        data.graph,
        weights,
        update=lambda block, old, mean: mean,
        levels=lambda _, targets: take_rows(proportions, targets),
    )
    slope = weights.totals[:, None] / lengths
    if config.link_function == "logistic":
        slope *= jax.nn.sigmoid(-_predictor(proportions * around, config))[:, None]
    tilt = slope * jnp.float32(config.link_weights) * around
    return jnp.maximum(tilt - tilt.max(axis=1, keepdims=True), -LARGEST_TILT)
