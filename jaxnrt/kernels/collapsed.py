"""Collapsed Gibbs sweeps for LDA, a chunk of tokens at a time.

Each token is drawn given the counts of all the others as they stood before its chunk. That is exact
only for chunks of one token, so the kernel serves the search and never a kept draw.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels import lanes
from jaxnrt.kernels.tokens import Tokens, add_counts, count_topics
from jaxnrt.kernels.xla import COMPILER_OPTIONS, unfused

_Chunk = tuple[Array, Array, Array, Array]  # a key, documents, words and topics


class _Counts(NamedTuple):
    by_doc: Array
    by_word: Array
    in_all: Array


@jax.jit(static_argnames=("num_docs", "num_words"), compiler_options=COMPILER_OPTIONS)
def collapsed_sweeps(
    key: Array,
    tokens: Tokens,
    topics: Array,
    alpha: Array,
    eta: Array,
    num_sweeps: Array,
    num_docs: int,
    num_words: int,
) -> tuple[Array, Array]:
    """The tokens' new topics, and for each chunk the sum of their log total weights.

    The sums are a mean over the last half of the sweeps. `alpha` fills a whole `lanes.grid_shape`,
    and a topic with no tokens and an `alpha` of 0 stays empty.
    """

    def visit(counts: _Counts, chunk: _Chunk) -> tuple[_Counts, tuple[Array, Array]]:
        _, docs, words, old = chunk
        new, total = _draw(counts, alpha, eta, *chunk)
        is_token = docs < num_docs
        owners = docs, words, jnp.where(is_token, 0, 1)
        moved = (_move(table, rows, old, new) for table, rows in zip(counts, owners, strict=True))
        return _Counts(*moved), (new, jnp.where(is_token, jnp.log(total), 0).sum())

    def sweep(number: Array, carry: tuple[_Counts, Array, Array]) -> tuple[_Counts, Array, Array]:
        counts, topics, sums = carry
        keys = jax.random.split(jax.random.fold_in(key, number), len(topics))
        counts, drawn = lax.scan(visit, counts, (keys, tokens.docs, tokens.words, topics))
        topics, logs = drawn
        return counts, topics, jnp.where(number > num_sweeps // 2, sums, 0) + logs

    _, by_doc, by_word = count_topics(tokens, topics, (num_docs, num_words, len(alpha)))
    counts = _Counts(by_doc, by_word, by_word.sum(axis=0, keepdims=True, dtype=jnp.int32))
    start = counts, topics, jnp.zeros(len(topics), jnp.float32)
    _, topics, sums = lax.fori_loop(0, num_sweeps, sweep, start)
    return topics, sums / (num_sweeps - num_sweeps // 2)


def _draw(
    counts: _Counts, alpha: Array, eta: Array, key: Array, docs: Array, words: Array, old: Array
) -> tuple[Array, Array]:
    sizes = counts.in_all[0] + eta * len(counts.by_word)
    numbers = jnp.arange(len(alpha), dtype=jnp.float32)
    by_topic = unfused(
        lambda: jnp.stack([numbers, alpha, 1 / sizes, 1 / jnp.maximum(sizes - 1, eta)])
    )
    by_doc, by_word, by_topic = map(lanes.as_grid, (counts.by_doc, counts.by_word, by_topic))

    def weigh(read: lanes.Read) -> Array:
        topics, prior, scale, own_scale = (read(by_topic, row) for row in range(len(by_topic)))
        own = topics == old[:, None]
        in_doc, of_word = read(by_doc, docs) - own, read(by_word, words) - own
        return (in_doc + prior) * (of_word + eta) * jnp.where(own, own_scale, scale)

    return lanes.draw(key, weigh, by_doc.shape[1:], old)


def _move(counts: Array, owners: Array, old: Array, new: Array) -> Array:
    """In one scatter. One that did not wait for the draw would make XLA copy the whole table."""
    changes = jnp.repeat(jnp.array([-1, 1], jnp.int32), len(old))
    return add_counts(counts, jnp.tile(owners, 2), jnp.concatenate([old, new]), changes)
