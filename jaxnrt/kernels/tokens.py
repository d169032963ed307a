"""Give every token a topic, with weight doc_weights[doc] * word_weights[word].

A topic is picked in two stages: one of 16 lanes from the lanes' sums, then a topic in that lane.
The sums are whole vector operations, and the scans that follow are at most 16 long. Above 256
topics the same is done panel by panel.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels.draws import open_uniform
from jaxnrt.kernels.xla import take_rows, unfused

LANES = 16
MAX_PANEL = 256
# Weights are read this many at a time: XLA writes a wider read to memory before it sums it.
MAX_GROUP = 128
# Weights fall by 2^-3 a level; a power of two lets `_decay` build them without an exponential.
DECAY_BITS = 3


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
    width = -(-num_topics // num_panels)
    unit = LANES * -(-width // MAX_GROUP)
    return num_panels, unit * -(-width // unit)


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
) -> Allocation:
    """Draw every token's topic. One whose weights all underflow to 0 keeps its old topic."""
    chex.assert_equal_shape([tokens.docs, tokens.words, old_topics])
    chex.assert_equal_shape_suffix([doc_weights, word_weights], 1)
    num_topics = doc_weights.shape[1]
    num_panels, width = panel_shape(num_topics)

    def as_panels(table: Array) -> Array:
        padded = jnp.pad(table, ((0, 0), (0, num_panels * width - num_topics)))
        return padded.reshape(len(table), num_panels, width)

    tables = _Tables(
        as_panels(doc_weights),
        as_panels(word_weights),
        None if reach is None else as_panels(reach.topic_levels[None]),
    )

    def draw_chunk(counts: tuple[Array, Array], chunk: _Chunk) -> tuple[tuple[Array, Array], Array]:
        topics = _draw_chunk(tables, chunk)
        by_doc, by_word = counts
        return (
            _add_counts(by_doc, chunk.docs, topics),
            _add_counts(by_word, chunk.words, topics),
        ), topics

    reaches = None if reach is None else reach.token_reaches
    chunks = _Chunk(jax.random.split(key, len(old_topics)), *tokens, old_topics, reaches)
    empty = jnp.zeros(doc_weights.shape, jnp.int32), jnp.zeros(word_weights.shape, jnp.int32)
    counts, topics = lax.scan(draw_chunk, empty, chunks)
    return Allocation(topics, *counts)


class _Tables(NamedTuple):
    """Per-topic tables, as (owners, panels, topics in a panel)."""

    docs: Array
    words: Array
    levels: Array | None


class _Chunk(NamedTuple):
    key: Array
    docs: Array
    words: Array
    old_topics: Array
    reaches: Array | None


def _draw_chunk(tables: _Tables, chunk: _Chunk) -> Array:
    num_panels = tables.docs.shape[1]
    if num_panels == 1:
        topics, total = _draw_in_panel(chunk.key, tables, chunk, 0)
        return jnp.where(total > 0, topics, chunk.old_topics)

    def visit_panel(panel: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        # A panel's draw takes over in proportion to its share of the weight seen so far.
        topics, seen = carry
        draw_key, replace_key = jax.random.split(jax.random.fold_in(chunk.key, panel))
        candidates, total = _draw_in_panel(draw_key, tables, chunk, panel)
        replace = open_uniform(replace_key, total.shape) * (seen + total) < total
        return jnp.where(replace, candidates, topics), seen + total

    start = chunk.old_topics, jnp.zeros(chunk.docs.shape, jnp.float32)
    return lax.fori_loop(jnp.int32(0), jnp.int32(num_panels), visit_panel, start)[0]


def _draw_in_panel(
    key: Array, tables: _Tables, chunk: _Chunk, panel: Array | int
) -> tuple[Array, Array]:
    """A topic of this panel for each token, and the panel's total weight (0 if it has none)."""
    _, num_panels, width = tables.docs.shape

    def weigh(read: Callable[[Array, Array], Array], reaches: Array | None) -> Array:
        product = read(tables.docs, chunk.docs) * read(tables.words, chunk.words)
        if tables.levels is None or reaches is None:
            return product
        return product * _decay(reaches - read(tables.levels, jnp.zeros((), jnp.int32)))

    def sum_lanes() -> Array:
        num_groups = -(-width // MAX_GROUP)
        group_width = width // num_groups

        def read(group: int, table: Array, owners: Array) -> Array:
            groups = (owners * num_panels + panel) * num_groups + group
            return take_rows(table.reshape(-1, group_width), groups)

        reaches = None if chunk.reaches is None else chunk.reaches[:, None]
        groups = [weigh(partial(read, group), reaches) for group in range(num_groups)]
        starts = range(0, group_width, LANES)
        return reduce(jnp.add, [group[:, at : at + LANES] for group in groups for at in starts])

    def pick_in_lane() -> tuple[Array, Array]:
        def read(start: int, table: Array, owners: Array) -> Array:
            return take_rows(table.ravel(), (owners * num_panels + panel) * width + start + lanes)

        weights = [weigh(partial(read, start), chunk.reaches) for start in range(0, width, LANES)]
        rows, in_lane = _pick(weights, uniforms[1])
        return panel * width + rows * LANES + lanes, jnp.where(in_lane > 0, total, 0)

    uniforms = unfused(lambda: open_uniform(key, (2, len(chunk.docs))))
    sums = unfused(sum_lanes)
    lanes, total = unfused(lambda: _pick([sums[:, lane] for lane in range(LANES)], uniforms[0]))
    return unfused(pick_in_lane)


def _pick(weights: Sequence[Array], uniform: Array) -> tuple[Array, Array]:
    """An index into `weights` in proportion to them, and their total.

    It is the last positive weight whose preceding sum is below the target, so rounding cannot land
    on a weight of 0.
    """
    preceding = [jnp.zeros_like(uniform)]
    for weight in weights:
        preceding.append(preceding[-1] + weight)
    total = preceding.pop()
    target = uniform * total
    picked = jnp.zeros(uniform.shape, jnp.int32)
    for index, (weight, before) in enumerate(zip(weights, preceding, strict=True)):
        picked = jnp.where((weight > 0) & (before <= target), index, picked)
    return picked, total


def _decay(gap: Array) -> Array:
    """2^(-DECAY_BITS * gap), or 0 where `gap` is negative, written as a float's exponent."""
    exponent = jnp.where(gap >= 0, jnp.maximum(127 - DECAY_BITS * gap, 0), 0)
    return lax.bitcast_convert_type(exponent << 23, jnp.float32)


def _add_counts(counts: Array, owners: Array, topics: Array) -> Array:
    cells = counts.ravel().at[owners * counts.shape[1] + topics]
    return cells.add(1, mode="drop", wrap_negative_indices=False).reshape(counts.shape)
