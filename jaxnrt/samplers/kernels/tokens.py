"""Give every token a topic, with a weight that is a product of rows of several tables.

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

import chex
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers.kernels.draws import as_uniform, random_words, subkey
from jaxnrt.samplers.kernels.xla import take_rows

# A topic's weight falls by 2^-3 for each level that it lies below a token's reach.
DECAY_BITS = 3
# The reaches that the table of those factors covers. A level of 100 is a weight of about e^-50.
DECAY_ROWS = 256
# A GPU's thread loads four values at once if rows are a multiple of that long.
VECTOR = 4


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
    repeat_level: Array


class Repeats(NamedTuple):
    """A token may be a repeat, with the weight of its rank in its run times the burstiness."""

    ranks: Array
    burstiness: Array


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
    repeats: Repeats | None = None,
) -> Allocation:
    """A Gibbs step for nearly every token. One whose weights are all 0 keeps its old topic.

    With `repeats`, the scale of the weights matters.
    """
    chex.assert_equal_shape([tokens.docs, tokens.words, old_topics])
    chex.assert_equal_shape_suffix([doc_weights, word_weights], 1)
    factors, rows = [doc_weights, word_weights], list(tokens)
    if reach is not None:
        factors.append(_decay(jnp.arange(DECAY_ROWS, dtype=jnp.int32)[:, None], reach.topic_levels))
        rows.append(reach.token_reaches)
    tables = list(map(_as_table, factors))

    def draw_chunk(number: Array, topics: Array) -> Array:
        own = [row[number] for row in rows]
        repeat = (
            jnp.float32(0)
            if repeats is None
            else repeats.burstiness * repeats.ranks[number].astype(jnp.float32)
        )
        if reach is not None:
            repeat *= _decay(own[-1], reach.repeat_level)
        drawn = _draw_topics(subkey(key, number), tables, own, repeat, topics[number])
        return lax.dynamic_update_index_in_dim(topics, drawn, number, axis=0)

    topics = lax.fori_loop(0, len(old_topics), draw_chunk, old_topics)
    return count_topics(
        tokens, topics, (len(doc_weights), len(word_weights), word_weights.shape[1])
    )


def _decay(reaches: Array, levels: Array) -> Array:
    """2^(-DECAY_BITS (reach - level)), or 0 where the level is out of reach.

    The last row of its table is 0, so a token that reaches too far keeps its topic.
    """
    gaps = jnp.where(reaches < DECAY_ROWS - 1, reaches - levels, -1)
    exponents = jnp.where(gaps >= 0, jnp.maximum(127 - DECAY_BITS * gaps, 0), 0)
    return lax.bitcast_convert_type(exponents << 23, jnp.float32)


def add_counts(counts: Array, owners: Array, topics: Array, change: Array | int = 1) -> Array:
    """Repeats and padding are left out."""
    cells = counts.ravel().at[jnp.where(topics == REPEAT, -1, owners * counts.shape[1] + topics)]
    return cells.add(change, mode="drop", wrap_negative_indices=False).reshape(counts.shape)


class _Table(NamedTuple):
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


def _as_table(weights: Array) -> _Table:
    """From (rows, topics). Without the barrier, a GPU would redo this for each token."""
    shape = block_shape(weights.shape[1])
    padded = jnp.pad(weights, ((0, 0), (0, math.prod(shape) - weights.shape[1])))
    exact = padded.reshape(len(weights), *shape)
    halves = _columns((lax.bitcast_convert_type(exact, jnp.uint32) + 0xFFFF) >> 16)
    pairs = [first << 16 | second for first, second in zip(halves[::2], halves[1::2], strict=True)]
    return _Table(exact, lax.optimization_barrier(pairs))


def _draw_topics(
    key: Array, tables: Sequence[_Table], rows: Sequence[Array], repeat: Array, old_topics: Array
) -> Array:
    """`rows` has each token's row of each table, and `repeat` its weight of being one."""
    _, num_blocks, size = tables[0].exact.shape
    uniforms = list(map(as_uniform, random_words(key, old_topics.shape)))

    pairs = zip(*(table.bounds for table in tables), strict=True)
    bounds = reduce(add, (_bound_pair(list(map(take_rows, pair, rows))) for pair in pairs))
    parts = _columns(lax.optimization_barrier(bounds))
    block = _invert(parts, uniforms[0] * (reduce(add, parts) + repeat))
    # It is 0 if no block was found.
    bound = reduce(add, (jnp.where(block == number, part, 0) for number, part in enumerate(parts)))

    exact = (table.exact.reshape(-1, size) for table in tables)
    weights = reduce(mul, map(take_rows, exact, (row * num_blocks + block for row in rows)))
    place = _invert(_columns(weights), uniforms[1] * bound)
    others = jnp.where((block == num_blocks) & (repeat > 0), REPEAT, old_topics)
    return jnp.where((bound > 0) & (place < size), block * size + place, others)


def _bound_pair(factors: list[Array]) -> Array:
    """A bound on the sum of two topics' weights. The second's bits only raise the first's."""
    first, second = (
        reduce(mul, (lax.bitcast_convert_type(bits << shift, jnp.float32) for bits in factors))
        for shift in (0, 16)
    )
    return first + second


def _columns(table: Array) -> list[Array]:
    return [table[..., number] for number in range(table.shape[-1])]


def _invert(columns: Sequence[Array], targets: Array) -> Array:
    """Where the running sum passes each target, or the number of columns if it never does.

    Written out column by column, it is one loop over the tokens and needs no table of sums.
    """
    return reduce(add, ((running <= targets).astype(jnp.int32) for running in accumulate(columns)))
