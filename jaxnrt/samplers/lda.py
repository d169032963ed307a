"""The Gibbs sampler for latent Dirichlet allocation (Blei, Ng and Jordan, 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.samplers.data import Data, count_unsharded
from jaxnrt.samplers.kernels.draws import (
    dirichlet,
    log_gamma,
    refresh_dirichlet,
    subkeys,
    threefry_key,
)
from jaxnrt.samplers.kernels.tokens import Allocation, Repeats, allocate_tokens
from jaxnrt.samplers.state import Info, sweep_info

__all__ = ["Config", "init", "step"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Dirichlets:
    """The Dirichlet priors of proportions, `alpha`, with a value for each topic, and of words."""

    alpha: Array
    eta: float = 0.05


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config(Dirichlets):
    """The Dirichlet priors `alpha`, with a value for each topic, and `eta`; and the burstiness."""

    burstiness: float = 0.0


class State(NamedTuple):
    """One chain. Its layout is private."""

    tokens: Allocation
    proportions: Array  # (D, K)
    theta: Array  # (V, K)


def init(key: Array, data: Data, config: Dirichlets) -> State:
    """Start a chain of LDA or RTM on one device, with its tokens in random topics."""
    topics_key, place_key = subkeys(threefry_key(key), 2)
    topics = jax.random.randint(topics_key, data.tokens.docs.shape, 0, len(config.alpha), jnp.int32)
    return place_tokens(place_key, topics, data, config)


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one Gibbs sweep. It gives the new state and an info, as `slice.step` does."""
    weights_key, tokens_key, rates_key = subkeys(threefry_key(key), 3)
    state = step_weights(weights_key, state, data, config)
    old, proportions, theta = state
    rates = proportions * _draw_total_rates(rates_key, old, data, config)[:, None]
    repeats = Repeats(data.ranks, jnp.float32(config.burstiness))
    new = allocate_tokens(tokens_key, data.tokens, old.topics, rates, theta, repeats=repeats)
    state = state._replace(tokens=new)
    return state, describe(state, data)


def _draw_total_rates(key: Array, tokens: Allocation, data: Data, config: Config) -> Array:
    """Of each document's mentions. The prior is Gamma(sum of alpha), scaled to its length."""
    alpha = jnp.asarray(config.alpha, jnp.float32).sum()
    lengths = jnp.maximum(data.relative_lengths * (data.num_tokens / data.num_docs), 1)
    return jnp.exp(log_gamma(key, alpha + tokens.doc_counts.sum(axis=1))) / (1 + alpha / lengths)


def place_tokens(key: Array, topics: Array, data: Data, config: Dirichlets) -> State:
    tokens = count_unsharded(topics, data, len(config.alpha))
    docs_key, words_key = subkeys(threefry_key(key), 2)
    by_doc, by_word = concentrations(tokens, data, config)
    return State(tokens, dirichlet(docs_key, by_doc.T).T, dirichlet(words_key, by_word))


def concentrations(tokens: Allocation, data: Data, config: Dirichlets) -> tuple[Array, Array]:
    """The Dirichlet parameters of the proportions and of theta, given the tokens' topics."""
    alpha, eta = jnp.asarray(config.alpha, jnp.float32), data.word_priors(config.eta)
    return alpha + tokens.doc_counts, eta + tokens.word_counts


def step_weights(key: Array, state: State, data: Data, config: Dirichlets) -> State:
    docs_key, words_key = subkeys(key, 2)
    by_doc, by_word = concentrations(state.tokens, data, config)
    return state._replace(
        proportions=refresh_dirichlet(docs_key, state.proportions.T, by_doc.T, by_doc.sum(1)).T,
        theta=refresh_dirichlet(words_key, state.theta, by_word, by_word.sum(0)),
    )


def describe(state: State, data: Data) -> Info:
    _, doc_counts, word_counts = state.tokens
    return sweep_info(doc_counts, state.proportions, word_counts, state.theta, data)
