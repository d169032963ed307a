"""Give every token a topic, with weight doc_weights[doc] * word_weights[word].

On a CPU a topic is picked in two stages: one of 16 lanes from the lanes' sums, then a topic in that
lane. The sums are whole vector operations, and each pick is a search of at most four steps. Above
256 topics the same is done panel by panel. `wide_tokens` has the draw for accelerators.
"""

from functools import reduce
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels import wide_tokens
from jaxnrt.kernels.draws import open_uniform
from jaxnrt.kernels.picks import decay, pick
from jaxnrt.kernels.xla import on_accelerator, take_rows, unfused

LANES = 16
MAX_PANEL = 256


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


def panel_shape(num_topics: int) -> tuple[int, int]:
    """The number and width of the panels that the topics are padded to."""
    num_panels = -(-num_topics // MAX_PANEL)
    return num_panels, LANES * -(-num_topics // (num_panels * LANES))


def count_topics(tokens: Tokens, topics: Array, sizes: tuple[int, int, int]) -> Allocation:
    """Count `topics` for (documents, words, topics) of the given `sizes`."""
    num_docs, num_words, num_topics = sizes
    return Allocation(
        topics,
        _add_counts(jnp.zeros((num_docs, num_topics), jnp.int32), tokens.docs, topics),
        _add_counts(jnp.zeros((num_words, num_topics), jnp.int32), tokens.words, topics),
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
        by_row = _in_panels(doc_weights, word_weights, levels)
        by_lane = jax.tree.map(lambda table: table.swapaxes(2, 3), by_row)

        def draw(chunk: _Chunk) -> Array:
            return _draw_chunk(by_row, by_lane, chunk)

    def draw_chunk(counts: tuple[Array, Array], chunk: _Chunk) -> tuple[tuple[Array, Array], Array]:
        topics = draw(chunk)
        by_doc, by_word = counts
        return (
            _add_counts(by_doc, chunk.docs, topics),
            _add_counts(by_word, chunk.words, topics),
        ), topics

    chunks = _Chunk(jax.random.split(key, len(old_topics)), *tokens, old_topics, reaches)
    empty = jnp.full(doc_weights.shape, zero), jnp.full(word_weights.shape, zero)
    counts, topics = lax.scan(draw_chunk, empty, chunks)
    return Allocation(topics, *counts)


class _Tables(NamedTuple):
    """Per-topic tables, as (owners, panels, rows, lanes) or with the last two axes swapped."""

    docs: Array
    words: Array
    levels: Array | None


class _Chunk(NamedTuple):
    key: Array
    docs: Array
    words: Array
    old_topics: Array
    reaches: Array | None


def _in_panels(doc_weights: Array, word_weights: Array, levels: Array | None) -> _Tables:
    num_topics = doc_weights.shape[1]
    num_panels, width = panel_shape(num_topics)

    def as_panels(table: Array) -> Array:
        padded = jnp.pad(table, ((0, 0), (0, num_panels * width - num_topics)))
        return padded.reshape(len(table), num_panels, width // LANES, LANES)

    levels = None if levels is None else as_panels(levels[None])
    return _Tables(as_panels(doc_weights), as_panels(word_weights), levels)


def _draw_chunk(by_row: _Tables, by_lane: _Tables, chunk: _Chunk) -> Array:
    num_panels = by_row.docs.shape[1]
    if num_panels == 1:
        topics, total = _draw_in_panel(chunk.key, by_row, by_lane, chunk, 0)
        return jnp.where(total > 0, topics, chunk.old_topics)

    def visit_panel(panel: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        # A panel's draw takes over in proportion to its share of the weight seen so far.
        topics, seen = carry
        draw_key, replace_key = jax.random.split(jax.random.fold_in(chunk.key, panel))
        candidates, total = _draw_in_panel(draw_key, by_row, by_lane, chunk, panel)
        replace = open_uniform(replace_key, total.shape) * (seen + total) < total
        return jnp.where(replace, candidates, topics), seen + total

    start = chunk.old_topics, jnp.zeros(chunk.docs.shape, jnp.float32)
    return lax.fori_loop(jnp.int32(0), jnp.int32(num_panels), visit_panel, start)[0]


def _draw_in_panel(
    key: Array, by_row: _Tables, by_lane: _Tables, chunk: _Chunk, panel: Array | int
) -> tuple[Array, Array]:
    """A topic of this panel for each token, and the panel's total weight (0 if it has none)."""
    num_rows = by_row.docs.shape[2]

    def sum_lanes() -> Array:
        # One row at a time: XLA writes a wider read to memory before it sums it.
        return reduce(jnp.add, [_weigh(by_row, chunk, panel, row) for row in range(num_rows)])

    uniforms = unfused(lambda: open_uniform(key, (2, len(chunk.docs))))
    sums = unfused(sum_lanes)
    lanes, total = unfused(lambda: pick(sums, uniforms[0]))
    weights = unfused(lambda: _weigh(by_lane, chunk, panel, lanes))
    rows, in_lane = unfused(lambda: pick(weights, uniforms[1]))
    return (panel * num_rows + rows) * LANES + lanes, jnp.where(in_lane > 0, total, 0)


def _weigh(tables: _Tables, chunk: _Chunk, panel: Array | int, line: Array | int) -> Array:
    """Each token's weights for the topics in one row, or one lane, of a panel."""
    _, num_panels, num_lines, length = tables.docs.shape

    def read(table: Array, owners: Array) -> Array:
        lines = (owners * num_panels + panel) * num_lines + line
        return take_rows(table.reshape(-1, length), lines)

    product = read(tables.docs, chunk.docs) * read(tables.words, chunk.words)
    if tables.levels is None or chunk.reaches is None:
        return product
    return product * decay(chunk.reaches[:, None] - read(tables.levels, jnp.int32(0)))


def _add_counts(counts: Array, owners: Array, topics: Array) -> Array:
    cells = counts.ravel().at[owners * counts.shape[1] + topics]
    return cells.add(1, mode="drop", wrap_negative_indices=False).reshape(counts.shape)
