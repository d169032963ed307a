"""Give every token a topic, with weight doc_weights[doc] * word_weights[word]."""

from typing import NamedTuple

import chex
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.bits import subkey
from jaxnrt.samplers.kernels.categorical import as_table, draw_topics

# A topic's weight falls by 2^-3 for each level that it lies below a token's reach.
DECAY_BITS = 3
# The reaches that the table of those factors covers. A level of 100 is a weight of about e^-50.
DECAY_ROWS = 256


class Tokens(NamedTuple):
    """Each token's document and word, as (chunks, chunk size). Padding is past the last of both."""

    docs: Array
    words: Array


class Allocation(NamedTuple):
    """The tokens' topics, and their counts by document (D, K) and by word (V, K)."""

    topics: Array
    doc_counts: Array
    word_counts: Array


class Reach(NamedTuple):
    """A token may take a topic whose level is at most its reach, less readily the further below."""

    topic_levels: Array
    token_reaches: Array


def count_topics(tokens: Tokens, topics: Array, sizes: tuple[int, int, int]) -> Allocation:
    """Count `topics` for (documents, words, topics) of the given `sizes`."""
    num_docs, num_words, num_topics = sizes
    return Allocation(
        topics,
        add_counts(jnp.zeros((num_docs, num_topics), jnp.int32), tokens.docs, topics),
        add_counts(jnp.zeros((num_words, num_topics), jnp.int32), tokens.words, topics),
    )


def allocate_tokens(
    key: Array,
    tokens: Tokens,
    old_topics: Array,
    doc_weights: Array,
    word_weights: Array,
    reach: Reach | None = None,
) -> Allocation:
    """A Gibbs step for nearly every token. One whose weights are all 0 keeps its old topic."""
    chex.assert_equal_shape([tokens.docs, tokens.words, old_topics])
    chex.assert_equal_shape_suffix([doc_weights, word_weights], 1)
    factors, rows = [doc_weights, word_weights], list(tokens)
    if reach is not None:
        factors.append(_decay_table(reach.topic_levels))
        rows.append(reach.token_reaches)
    tables = list(map(as_table, factors))

    def draw_chunk(number: Array, topics: Array) -> Array:
        own = [row[number] for row in rows]
        drawn = draw_topics(subkey(key, number), tables, own, topics[number])
        return lax.dynamic_update_index_in_dim(topics, drawn, number, axis=0)

    topics = lax.fori_loop(0, len(old_topics), draw_chunk, old_topics)
    return count_topics(
        tokens, topics, (len(doc_weights), len(word_weights), word_weights.shape[1])
    )


def _decay_table(levels: Array) -> Array:
    """2^(-DECAY_BITS (reach - level)) for each reach and topic, or 0 where it is out of reach.

    The last row is 0, so a token that reaches too far keeps its topic.
    """
    reaches = jnp.arange(DECAY_ROWS, dtype=jnp.int32)[:, None]
    gaps = jnp.where(reaches < DECAY_ROWS - 1, reaches - levels, -1)
    exponents = jnp.where(gaps >= 0, jnp.maximum(127 - DECAY_BITS * gaps, 0), 0)
    return lax.bitcast_convert_type(exponents << 23, jnp.float32)


def add_counts(counts: Array, owners: Array, topics: Array, change: Array | int = 1) -> Array:
    cells = counts.ravel().at[owners * counts.shape[1] + topics]
    return cells.add(change, mode="drop", wrap_negative_indices=False).reshape(counts.shape)
