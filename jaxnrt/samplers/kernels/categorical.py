"""Draw a topic for each token, with a weight that is a product of rows of several tables.

Reading the weights is most of the cost. So a token first picks a block of topics by upper bounds on
the blocks' weights, summed from tables of half the size. Then it picks a topic by the exact weights
in that block, or, in the slack of the bound, keeps its old one. About 1% of tokens do, whatever
their old topic, so the step is exact.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import add, mul
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.bits import as_uniform, random_words
from jaxnrt.samplers.kernels.xla import take_rows

# A GPU's thread loads four values at once if rows are a multiple of that long.
VECTOR = 4


class Table(NamedTuple):
    """Weights as (rows, blocks, block size), and bounds as (rows, blocks) for each pair of places.

    Each uint32 of `bounds` holds two weights, rounded up to their first 16 bits. A CPU uses its
    vectors only if each pair is an array of its own.
    """

    exact: Array
    bounds: list[Array]


def block_shape(num_topics: int) -> tuple[int, int]:
    """The number and size of the blocks that the topics are padded to."""
    num_blocks = 2 ** (num_topics.bit_length() // 2)
    return num_blocks, VECTOR * -(-num_topics // (num_blocks * VECTOR))


def as_table(weights: Array) -> Table:
    """From (rows, topics). Without the barrier, a GPU would redo this for each token."""
    shape = block_shape(weights.shape[1])
    padded = jnp.pad(weights, ((0, 0), (0, math.prod(shape) - weights.shape[1])))
    exact = padded.reshape(len(weights), *shape)
    halves = columns((lax.bitcast_convert_type(exact, jnp.uint32) + 0xFFFF) >> 16)
    pairs = [first << 16 | second for first, second in zip(halves[::2], halves[1::2], strict=True)]
    return Table(exact, lax.optimization_barrier(pairs))


def draw_topics(
    key: Array, tables: Sequence[Table], rows: Sequence[Array], old_topics: Array
) -> Array:
    """`rows` has each token's row of each table."""
    _, num_blocks, size = tables[0].exact.shape
    uniforms = list(map(as_uniform, random_words(key, old_topics.shape)))

    pairs = zip(*(table.bounds for table in tables), strict=True)
    bounds = reduce(add, (_bound_pair(list(map(take_rows, pair, rows))) for pair in pairs))
    block, bound = pick_block(lax.optimization_barrier(bounds), uniforms[0])

    exact = (table.exact.reshape(-1, size) for table in tables)
    weights = reduce(mul, map(take_rows, exact, (row * num_blocks + block for row in rows)))
    place = invert(columns(weights), uniforms[1] * bound)
    return jnp.where((bound > 0) & (place < size), block * size + place, old_topics)


def _bound_pair(factors: list[Array]) -> Array:
    """A bound on the sum of two topics' weights. The second's bits only raise the first's."""
    first, second = (
        reduce(mul, (lax.bitcast_convert_type(bits << shift, jnp.float32) for bits in factors))
        for shift in (0, 16)
    )
    return first + second


def pick_block(weights: Array, uniforms: Array) -> tuple[Array, Array]:
    """A column of each row in proportion to its weight, and that weight: 0 if none was found."""
    parts = columns(weights)
    block = invert(parts, uniforms * reduce(add, parts))
    chosen = (jnp.where(block == number, part, 0) for number, part in enumerate(parts))
    return block, reduce(add, chosen)


def columns(table: Array) -> list[Array]:
    return [table[..., number] for number in range(table.shape[-1])]


def invert(columns: Sequence[Array], targets: Array) -> Array:
    """Where the running sum passes each target, or the number of columns if it never does.

    Written out column by column, it is one loop over the tokens and needs no table of sums.
    """
    return reduce(add, ((running <= targets).astype(jnp.int32) for running in accumulate(columns)))
