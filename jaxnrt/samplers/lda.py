"""The Gibbs sampler for latent Dirichlet allocation (Blei, Ng and Jordan, 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.samplers.data import Data, count_unsharded
from jaxnrt.samplers.kernels.draws import dirichlet, refresh_dirichlet, subkeys, threefry_key
from jaxnrt.samplers.kernels.tokens import Allocation, allocate_tokens
from jaxnrt.samplers.state import Info, sweep_info

__all__ = ["Config", "init", "step"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config:
    """The priors of LDA, as a pytree, given by keyword.

    Parameters
    ----------
    alpha : array of shape (K,)
        The Dirichlet prior of a document's topic proportions. Its length is the number of topics.
    eta : float, default 0.05
        The Dirichlet prior of each word's probability in a topic.
    """

    alpha: Array
    eta: float = 0.05


class State(NamedTuple):
    """One chain. Its layout is private."""

    tokens: Allocation
    proportions: Array  # (D, K)
    theta: Array  # (V, K)


def init(key: Array, data: Data, config: Config) -> State:
    """Start a chain of LDA or RTM, with its tokens spread over the topics at random.

    Parameters
    ----------
    key : jax.Array
        A random key.
    data : Data
        The corpus, from `prepare`, on one device.
    config : Config
        The priors.

    Returns
    -------
    State
        A pytree whose layout is private.
    """
    topics_key, place_key = subkeys(threefry_key(key), 2)
    topics = jax.random.randint(topics_key, data.tokens.docs.shape, 0, len(config.alpha), jnp.int32)
    return place_tokens(place_key, topics, data, config)


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one Gibbs sweep over the proportions, the topics' words and the tokens' topics.

    Parameters
    ----------
    key : jax.Array
        A random key.
    state : State
        From `init` or an earlier step.
    data : Data
        The corpus, from `prepare`.
    config : Config
        The priors.

    Returns
    -------
    state : State
        The chain after the sweep.
    info : Info
        `active_topics`, the number that hold a token, and the mean `log_likelihood` of a token.
    """
    weights_key, tokens_key = subkeys(threefry_key(key), 2)
    state = step_weights(weights_key, state, data, config)
    old, proportions, theta = state
    new = allocate_tokens(tokens_key, data.tokens, old.topics, proportions, theta)
    state = state._replace(tokens=new)
    return state, describe(state, data)


def place_tokens(key: Array, topics: Array, data: Data, config: Config) -> State:
    tokens = count_unsharded(topics, data, len(config.alpha))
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


def describe(state: State, data: Data) -> Info:
    _, doc_counts, word_counts = state.tokens
    return sweep_info(doc_counts, state.proportions, word_counts, state.theta, data)
