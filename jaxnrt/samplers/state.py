"""The state of a chain, and what is read from it."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data, doc_rows, token_places
from jaxnrt.samplers.kernels.draws import TINY
from jaxnrt.samplers.placement import to_host


class Slots(NamedTuple):
    """Everything that a topic slot holds. The slot is the last axis of each array."""

    pi: Array  # (K,)
    q_logit: Array | None  # (D, K); None for the binary field, where q is r
    r: Array  # (D, K)
    beta: Array  # (D, K)
    theta: Array  # (V, K)
    doc_counts: Array  # (D, K)
    word_counts: Array  # (V, K)
    sizes: Array  # (K,); the number of tokens in each slot
    rounds: Array  # (K,); the stick-breaking round of a used slot, for the slice sampler


class Slices(NamedTuple):
    """The slice sampler's draws that must outlast a pause for a larger buffer."""

    reaches: Array
    num_proposals: Array
    paused: Array


class State(NamedTuple):
    """One chain. Its layout is private: `read_state` gives its values."""

    slots: Slots
    token_topics: Array
    slices: Slices | None = None

    @property
    def capacity(self) -> int:
        return self.slots.pi.shape[-1]


class Info(NamedTuple):
    """What a step reports."""

    active_topics: Array
    """The number of topics that hold a token."""
    log_likelihood: Array
    """The mean over tokens of log p(topic, word | the document's proportions, theta)."""
    paused: Array
    """True if the sweep is unfinished, because the slice sampler needs more slots."""
    needed_capacity: Array
    """The number of slots that the sweep needs, or needed."""


def exposures(data: Data, config: Config) -> Array:
    """s, as a column."""
    lengths = data.relative_lengths[:, None]
    return lengths if config.exposure else data.is_document[:, None].astype(jnp.float32)


def doc_weights(slots: Slots) -> Array:
    return jnp.where(slots.r, slots.pi * slots.beta, 0)


def describe(state: State, data: Data) -> Info:
    slots = state.slots
    log_likelihood = mean_log_likelihood(
        slots.doc_counts, doc_weights(slots), slots.word_counts, slots.theta, data
    )
    active = jnp.sum(slots.sizes > 0, dtype=jnp.int32)
    return Info(active, log_likelihood, jnp.bool_(False), jnp.int32(state.capacity))


def mean_log_likelihood(
    doc_counts: Array, weights: Array, word_counts: Array, theta: Array, data: Data
) -> Array:
    """The rows of `weights` are proportions up to a factor."""

    def weighted_log(counts: Array, values: Array) -> Array:
        return counts * jnp.log(jnp.maximum(values, TINY))

    # Asked for together, the three sums take one pass over the documents on a GPU.
    by_doc, lengths, totals = lax.optimization_barrier(
        (
            weighted_log(doc_counts, weights).sum(axis=1),
            doc_counts.sum(axis=1, dtype=jnp.float32),
            weights.sum(axis=1),
        )
    )
    by_doc, num_tokens = data.total(
        jnp.stack([(by_doc - weighted_log(lengths, totals)).sum(), lengths.sum()])
    )
    by_topic = lax.optimization_barrier(weighted_log(word_counts, theta).sum(axis=0))
    by_word = jnp.where(word_counts.sum(axis=0, dtype=jnp.int32) > 0, by_topic, 0).sum()
    return (by_word + by_doc) / jnp.maximum(num_tokens, 1)


def check_shapes(state: State, data: Data) -> None:
    slots = state.slots
    chex.assert_shape([slots.r, slots.beta, slots.doc_counts], (data.num_rows, state.capacity))
    chex.assert_shape([slots.theta, slots.word_counts], (data.num_word_rows, state.capacity))
    chex.assert_shape(state.token_topics, data.tokens.docs.shape)


def read_state(state: State, data: Data) -> dict[str, np.ndarray]:
    """The state as NumPy arrays, with documents in the order of the corpus.

    The keys are `pi` (K,); `q`, `r`, `beta` and `doc_counts` (D, K); `theta` and `word_counts`
    (K, V); and `token_topics`, ordered by document and then by word. Leading axes added by `vmap`
    or `scan` are kept. A slot with no tokens is free.
    """
    slots, topics = to_host((state.slots, state.token_topics))
    rows, words = doc_rows(data), slice(int(data.num_words))
    q = slots.r.astype(np.float32) if slots.q_logit is None else jax.nn.sigmoid(slots.q_logit)
    by_doc = {"q": q, "r": slots.r, "beta": slots.beta, "doc_counts": slots.doc_counts}
    by_word = {"theta": slots.theta, "word_counts": slots.word_counts}
    order = token_places(data)
    return {
        "pi": np.array(slots.pi),
        **{name: np.take(np.asarray(table), rows, axis=-2) for name, table in by_doc.items()},
        **{
            name: np.array(table[..., words, :]).swapaxes(-1, -2) for name, table in by_word.items()
        },
        "token_topics": np.array(topics).reshape(*slots.pi.shape[:-1], -1)[..., order],
    }
