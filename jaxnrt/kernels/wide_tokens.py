"""The token draw for accelerators, where reading the weights is most of the cost.

A token picks a block of topics by upper bounds on the blocks' weights, summed from tables of half
the size. Then it picks a topic by the exact weights in that block, or, in the slack of the bound,
keeps its old one. About 1% of tokens do, whatever their old topic, so the step is exact.
"""

from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels import picks
from jaxnrt.kernels.draws import open_uniform
from jaxnrt.kernels.picks import DECAY_ROWS
from jaxnrt.kernels.xla import take_rows

# A thread loads four values at once if rows are a multiple of that long.
VECTOR = 4


class Table(NamedTuple):
    """Weights as (owners, blocks, block size), and bounds as (owners, block size / 2, blocks).

    Each uint32 of `bounds` holds two weights, rounded up to their first 16 bits.
    """

    exact: Array
    bounds: Array


class Decay(NamedTuple):
    """The topics' levels as (blocks, block size), and bounds for each reach from the `lowest`."""

    levels: Array
    lowest: Array
    bounds: Array


class Tables(NamedTuple):
    docs: Table
    words: Table
    decay: Decay | None


def block_shape(num_topics: int) -> tuple[int, int]:
    """The number and size of the blocks that the topics are padded to."""
    num_blocks = 2 ** (num_topics.bit_length() // 2)
    return num_blocks, VECTOR * -(-num_topics // (num_blocks * VECTOR))


def make_tables(doc_weights: Array, word_weights: Array, levels: Array | None) -> Tables:
    decay = None
    if levels is not None:
        rows, lowest = jnp.arange(DECAY_ROWS, dtype=jnp.int32)[:, None], levels.min()
        # Further reaches share the last row, whose bound is 1.
        factors = jnp.where(rows < DECAY_ROWS - 1, picks.decay(lowest + rows - levels), 1)
        decay = Decay(_in_blocks(levels[None])[0], lowest, _as_table(factors).bounds)
    return Tables(_as_table(doc_weights), _as_table(word_weights), decay)


def draw_topics(
    key: Array, tables: Tables, docs: Array, words: Array, old_topics: Array, reaches: Array | None
) -> Array:
    """The topics of one chunk of tokens. The barriers keep each stage a kernel of its own."""
    size, decay = tables.docs.exact.shape[2], tables.decay
    uniforms = lax.optimization_barrier(open_uniform(key, (2, len(docs))))

    factors = [take_rows(tables.docs.bounds, docs), take_rows(tables.words.bounds, words)]
    if decay is not None and reaches is not None:
        factors.append(take_rows(decay.bounds, jnp.maximum(reaches - decay.lowest, 0)))
    pairs = ([factor[:, pair] for factor in factors] for pair in range(size // 2))
    bounds = lax.optimization_barrier(reduce(jnp.add, map(_bound_pair, pairs)))
    columns = picks.split_columns(bounds)
    block, bound = lax.optimization_barrier(
        picks.search(columns, uniforms[0] * picks.add_up(columns))
    )

    weights = _read_block(tables.docs, docs, block) * _read_block(tables.words, words, block)
    if decay is not None and reaches is not None:
        weights *= picks.decay(reaches[:, None] - take_rows(decay.levels, block))
    columns, target = picks.split_columns(lax.optimization_barrier(weights)), uniforms[1] * bound
    topics = block * size + picks.search(columns, target)[0]
    return jnp.where(target < picks.add_up(columns), topics, old_topics)


def _in_blocks(table: Array) -> Array:
    num_owners, num_topics = table.shape
    num_blocks, size = block_shape(num_topics)
    padded = jnp.pad(table, ((0, 0), (0, num_blocks * size - num_topics)))
    return padded.reshape(num_owners, num_blocks, size)


def _as_table(weights: Array) -> Table:
    exact = _in_blocks(weights)
    halves = (lax.bitcast_convert_type(exact, jnp.uint32) + 0xFFFF) >> 16
    pairs = halves[..., 0::2] << 16 | halves[..., 1::2]
    return lax.optimization_barrier(Table(exact, lax.optimization_barrier(pairs).swapaxes(1, 2)))


def _bound_pair(factors: list[Array]) -> Array:
    """A bound on the sum of two topics' weights, from the packed pairs of their factors."""

    def product(shift: int) -> Array:
        floats = (lax.bitcast_convert_type(bits << shift, jnp.float32) for bits in factors)
        return reduce(jnp.multiply, floats)

    # The second topic's bits only raise the first's, which are thus still a bound.
    return product(0) + product(16)


def _read_block(table: Table, owners: Array, block: Array) -> Array:
    _, num_blocks, size = table.exact.shape
    return take_rows(table.exact.reshape(-1, size), owners * num_blocks + block)
