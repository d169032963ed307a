"""A sampler for the relational topic model (Chang and Blei, 2009), given its link weights.

As in their paper, only the links are observed. The absent ones enter through `fit_link_weights`.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.corpus.checks import check_choice
from jaxnrt.kernels.draws import open_uniform, threefry_key
from jaxnrt.kernels.graph import Graph
from jaxnrt.kernels.optimize import minimize
from jaxnrt.kernels.pairwise import accept_by_colour, neighbour_means
from jaxnrt.kernels.tokens import Allocation, count_topics
from jaxnrt.kernels.xla import COMPILER_OPTIONS, take_rows
from jaxnrt.samplers import lda
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.lda import State, init
from jaxnrt.samplers.state import Info

__all__ = ["Config", "init", "step"]

LINK_FUNCTIONS = ("logistic", "exponential")
NUM_PAIRS = 2**13
# Normal priors keep the weights finite when links and topics agree perfectly.
SHARED_SD, TOPIC_SD = 30.0, 3.0
# A stronger tilt would underflow the weights of the other topics.
LARGEST_TILT = 20.0


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config(lda.Config):
    """A link has chance f(intercept + sum of link_weights * the two documents' topic shares)."""

    link_weights: Array
    intercept: Array
    link_function: str = field(default="logistic", metadata={"static": True})


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """One sweep. Each document proposes new topics for all its tokens, and takes all or none."""
    check_choice("link_function", config.link_function, LINK_FUNCTIONS)
    weights_key, tokens_key, accept_key = jax.random.split(threefry_key(key), 3)
    state = lda.step_weights(weights_key, state, config)
    old = state.tokens
    tilt = _tilt(state.proportions, _lengths(old), data, config)
    new = lda.draw_tokens(tokens_key, state, state.proportions * jnp.exp(tilt), data)
    accepted = accept_by_colour(
        accept_key,
        _shares(old),
        _shares(new),
        ((old.doc_counts - new.doc_counts) * tilt).sum(axis=1),
        data.graph,
        lambda first, second: log_chance(_predictor(first * second, config), config.link_function),
    )
    topics = jnp.where(take_rows(accepted, data.tokens.docs), new.topics, old.topics)
    sizes = data.num_docs, data.num_words, len(config.alpha)
    state = state._replace(tokens=count_topics(data.tokens, topics, sizes))
    return state, lda.describe(state, data)


def log_chance(predictor: Array, link_function: str) -> Array:
    return predictor if link_function == "exponential" else jax.nn.log_sigmoid(predictor)


def fit_link_weights(
    key: Array, state: State, data: Data, config: Config, non_links: float
) -> Config:
    """Regress on the links, and on `non_links` random pairs for each, as if those had none."""
    # Two programs, so that the second, which is slow to compile, serves every corpus.
    linked, unlinked = _sample_pairs(key, state.tokens, data.graph)
    return _regress(linked, unlinked, config, non_links, data.graph.num_ends // 2)


@partial(jax.jit, compiler_options=COMPILER_OPTIONS)
def _sample_pairs(key: Array, tokens: Allocation, graph: Graph) -> tuple[Array, Array]:
    """The products of topic shares for evenly spaced links, and for random pairs."""
    shares = _shares(tokens)
    links_key, pairs_key, offset_key = jax.random.split(key, 3)
    places = (jnp.arange(NUM_PAIRS) + open_uniform(links_key, ())) / NUM_PAIRS
    chosen = jnp.minimum((places * graph.num_ends).astype(jnp.int32), graph.num_ends - 1)
    first = jax.random.randint(pairs_key, (NUM_PAIRS,), 0, len(shares))
    second = (first + jax.random.randint(offset_key, (NUM_PAIRS,), 1, len(shares))) % len(shares)
    linked = shares[graph.sources[chosen]] * shares[graph.targets[chosen]]
    return linked, shares[first] * shares[second]


@partial(jax.jit, compiler_options=COMPILER_OPTIONS)
def _regress(
    linked: Array, unlinked: Array, config: Config, non_links: float, num_links: int
) -> Config:
    def unpacked(point: Array) -> Config:
        base, weights = point[0], point[1] + point[2:]
        if config.link_function == "exponential":
            # Products of shares sum to at most 1, so this keeps every chance below 1.
            base, weights = jax.nn.log_sigmoid(base), jax.nn.log_sigmoid(base + weights)
            weights -= base
        return replace(config, intercept=base, link_weights=weights)

    def loss(point: Array) -> Array:
        trial = unpacked(point)
        hits, misses = (
            log_chance(_predictor(pairs, trial), config.link_function)
            for pairs in (linked, unlinked)
        )
        fit = hits.mean() + non_links * jnp.log(-jnp.expm1(jnp.minimum(misses, -1e-30))).mean()
        penalty = ((point[:2] / SHARED_SD) ** 2).sum() + ((point[2:] / TOPIC_SD) ** 2).sum()
        return penalty / (2 * num_links) - fit

    return unpacked(minimize(loss, jnp.zeros(len(config.alpha) + 2, jnp.float32)))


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
    around = neighbour_means(proportions, data.graph, data.plain_weights)
    slope = data.plain_weights.totals[:, None] / lengths
    if config.link_function == "logistic":
        slope *= jax.nn.sigmoid(-_predictor(proportions * around, config))[:, None]
    tilt = slope * jnp.float32(config.link_weights) * around
    return jnp.maximum(tilt - tilt.max(axis=1, keepdims=True), -LARGEST_TILT)
