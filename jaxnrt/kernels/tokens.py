"""Give every token a topic, with weight doc_weights[doc] * word_weights[word].

`lanes` has the draw for a CPU, and `wide_tokens` that for accelerators.
"""

from functools import reduce
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels import lanes, wide_tokens
from jaxnrt.kernels.picks import DECAY_ROWS, decay
from jaxnrt.kernels.xla import on_accelerator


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
    *,
    wide: bool | None = None,
) -> Allocation:
    """A Gibbs step for every token. One whose weights all underflow to 0 keeps its old topic.

    So do a few others in the `wide` draw, which is the default on an accelerator.
    """
    chex.assert_equal_shape([tokens.docs, tokens.words, old_topics])
    chex.assert_equal_shape_suffix([doc_weights, word_weights], 1)
    levels, reaches = (None, None) if reach is None else reach
    zero = jnp.int32(0)
    if on_accelerator() if wide is None else wide:
        tables = wide_tokens.make_tables(doc_weights, word_weights, levels)
        # Cleared only now, the counts can take the place of those that the weights came from.
        zero, tables = lax.optimization_barrier((zero, tables))

        def draw(chunk: _Chunk) -> Array:
            return wide_tokens.draw_topics(chunk.key, tables, *chunk[1:])
    else:
        grids = [lanes.as_grid(table) for table in (doc_weights, word_weights)]
        if levels is not None:
            # The last row is for a token that reaches no level, or too far: it keeps its topic.
            rows, lowest = jnp.arange(DECAY_ROWS, dtype=jnp.int32)[:, None], levels.min()
            grids.append(lanes.as_grid(decay(lowest + rows - levels).at[-1].set(0)))

        def draw(chunk: _Chunk) -> Array:
            owners = [chunk.docs, chunk.words]
            if chunk.reaches is not None:
                gaps = chunk.reaches - lowest
                owners.append(jnp.where(gaps < 0, DECAY_ROWS, gaps))

            def weigh(read: lanes.Read) -> Array:
                return reduce(jnp.multiply, map(read, grids, owners))

            return lanes.draw(chunk.key, weigh, grids[0].shape[1:], chunk.old_topics)[0]

    def draw_chunk(counts: tuple[Array, Array], chunk: _Chunk) -> tuple[tuple[Array, Array], Array]:
        topics = draw(chunk)
        by_doc, by_word = counts
        return (
            add_counts(by_doc, chunk.docs, topics),
            add_counts(by_word, chunk.words, topics),
        ), topics

    chunks = _Chunk(jax.random.split(key, len(old_topics)), *tokens, old_topics, reaches)
    empty = jnp.full(doc_weights.shape, zero), jnp.full(word_weights.shape, zero)
    counts, topics = lax.scan(draw_chunk, empty, chunks)
    return Allocation(topics, *counts)


class _Chunk(NamedTuple):
    key: Array
    docs: Array
    words: Array
    old_topics: Array
    reaches: Array | None


def add_counts(counts: Array, owners: Array, topics: Array, change: Array | int = 1) -> Array:
    cells = counts.ravel().at[owners * counts.shape[1] + topics]
    return cells.add(change, mode="drop", wrap_negative_indices=False).reshape(counts.shape)
