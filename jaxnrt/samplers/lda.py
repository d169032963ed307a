"""The Gibbs sampler for latent Dirichlet allocation (Blei, Ng and Jordan, 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.samplers.buffers import check_capacity
from jaxnrt.samplers.data import Data, check_unsharded
from jaxnrt.samplers.kernels.bits import subkeys
from jaxnrt.samplers.kernels.draws import dirichlet, refresh_dirichlet, threefry_key
from jaxnrt.samplers.kernels.tokens import Allocation, allocate_tokens, count_topics
from jaxnrt.samplers.state import Info, mean_log_likelihood

__all__ = ["Config", "init", "step"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config:
    """The Dirichlet priors: `alpha` has an entry for each topic, and `eta` serves every word."""

    alpha: Array
    eta: float = 0.05


class State(NamedTuple):
    """One chain. Its layout is private."""

    tokens: Allocation
    proportions: Array  # (D, K)
    theta: Array  # (V, K)


def init(key: Array, data: Data, config: Config) -> State:
    """A chain with its tokens spread at random."""
    topics_key, place_key = subkeys(threefry_key(key), 2)
    topics = jax.random.randint(topics_key, data.tokens.docs.shape, 0, len(config.alpha), jnp.int32)
    return place_tokens(place_key, topics, data, config)


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """One sweep over every variable."""
    weights_key, tokens_key = subkeys(threefry_key(key), 2)
    state = step_weights(weights_key, state, data, config)
    state = state._replace(tokens=draw_tokens(tokens_key, state, state.proportions, data))
    return state, describe(state, data)


def place_tokens(key: Array, topics: Array, data: Data, config: Config) -> State:
    check_unsharded(data)
    check_capacity(data, len(config.alpha))
    tokens = count_topics(
        data.tokens, topics, (data.num_rows, data.num_word_rows, len(config.alpha))
    )
    docs_key, words_key = subkeys(threefry_key(key), 2)
    by_doc, by_word = concentrations(tokens, data, config)
    return State(tokens, dirichlet(docs_key, by_doc.T).T, dirichlet(words_key, by_word))


def concentrations(tokens: Allocation, data: Data, config: Config) -> tuple[Array, Array]:
    """The Dirichlet parameters of the proportions and of theta, given the tokens' topics."""
    alpha, eta = jnp.asarray(config.alpha, jnp.float32), data.word_priors(config.eta)
    return alpha + tokens.doc_counts, eta + tokens.word_counts


def step_weights(key: Array, state: State, data: Data, config: Config) -> State:
    docs_key, words_key = subkeys(key, 2)
    by_doc, by_word = concentrations(state.tokens, data, config)
    return state._replace(
        proportions=refresh_dirichlet(docs_key, state.proportions.T, by_doc.T, by_doc.sum(1)).T,
        theta=refresh_dirichlet(words_key, state.theta, by_word, by_word.sum(0)),
    )


def draw_tokens(key: Array, state: State, doc_weights: Array, data: Data) -> Allocation:
    return allocate_tokens(key, data.tokens, state.tokens.topics, doc_weights, state.theta)


def describe(state: State, data: Data) -> Info:
    _, doc_counts, word_counts = state.tokens
    active = jnp.sum(word_counts.any(axis=0), dtype=jnp.int32)
    log_likelihood = mean_log_likelihood(
        doc_counts, state.proportions, word_counts, state.theta, data
    )
    return Info(active, log_likelihood, jnp.bool_(False), jnp.int32(doc_counts.shape[1]))
