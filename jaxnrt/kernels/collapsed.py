"""Collapsed Gibbs sweeps for LDA, a chunk of tokens at a time.

Each token is drawn given the counts of all the others as they stood before its chunk. That is exact
only for chunks of one token, so the kernel serves the search and never a kept draw.
"""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels.draws import open_uniform
from jaxnrt.kernels.picks import pick
from jaxnrt.kernels.tokens import LANES, Tokens, count_topics
from jaxnrt.kernels.xla import take_rows, unfused

_Chunk = tuple[Array, Array, Array, Array]  # documents, words, topics and uniforms


class _Counts(NamedTuple):
    by_doc: Array
    by_word: Array
    in_all: Array


@jax.jit(static_argnames=("num_docs", "num_words"))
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

    The sums are a mean over the last half of the sweeps. `alpha` has a multiple of 16 entries, and
    a topic with no tokens and an `alpha` of 0 stays empty.
    """

    def visit(counts: _Counts, chunk: _Chunk) -> tuple[_Counts, tuple[Array, Array]]:
        docs, words, old, _ = chunk
        new, total = _draw(counts, alpha, eta, *chunk)
        is_token = docs < num_docs
        owners = docs, words, jnp.where(is_token, 0, 1)
        moved = (_move(table, rows, old, new) for table, rows in zip(counts, owners, strict=True))
        return _Counts(*moved), (new, jnp.where(is_token, jnp.log(total), 0).sum())

    def sweep(number: Array, carry: tuple[_Counts, Array, Array]) -> tuple[_Counts, Array, Array]:
        counts, topics, sums = carry
        shape = len(topics), 2, topics.shape[1]
        uniforms = unfused(lambda: open_uniform(jax.random.fold_in(key, number), shape))
        counts, drawn = lax.scan(visit, counts, (tokens.docs, tokens.words, topics, uniforms))
        topics, logs = drawn
        return counts, topics, jnp.where(number > num_sweeps // 2, sums, 0) + logs

    _, by_doc, by_word = count_topics(tokens, topics, (num_docs, num_words, len(alpha)))
    counts = _Counts(by_doc, by_word, by_word.sum(axis=0, keepdims=True, dtype=jnp.int32))
    start = counts, topics, jnp.zeros(len(topics), jnp.float32)
    _, topics, sums = lax.fori_loop(0, num_sweeps, sweep, start)
    return topics, sums / (num_sweeps - num_sweeps // 2)


def _draw(
    counts: _Counts, alpha: Array, eta: Array, docs: Array, words: Array, old: Array, uniform: Array
) -> tuple[Array, Array]:
    """One of 16 lanes from the lanes' sums, then a topic in that lane."""
    num_topics, num_rows = len(alpha), len(alpha) // LANES
    sizes = counts.in_all[0] + eta * len(counts.by_word)

    def weigh(topics: Array, in_doc: Array, of_word: Array, prior: Array, size: Array) -> Array:
        own = (topics == old[:, None]).astype(jnp.float32)
        return (in_doc - own + prior) * (of_word - own + eta) / jnp.maximum(size - own, eta)

    def weigh_row(row: int) -> Array:
        part = slice(row * LANES, (row + 1) * LANES)
        in_doc = take_rows(counts.by_doc.reshape(-1, LANES), docs * num_rows + row)
        of_word = take_rows(counts.by_word.reshape(-1, LANES), words * num_rows + row)
        return weigh(jnp.arange(num_topics)[part], in_doc, of_word, alpha[part], sizes[part])

    def weigh_lane() -> Array:
        topics = lanes[:, None] + LANES * jnp.arange(num_rows, dtype=jnp.int32)
        in_doc = take_rows(counts.by_doc.ravel(), docs[:, None] * num_topics + topics)
        of_word = take_rows(counts.by_word.ravel(), words[:, None] * num_topics + topics)
        return weigh(topics, in_doc, of_word, take_rows(alpha, topics), take_rows(sizes, topics))

    sums = unfused(lambda: reduce(jnp.add, map(weigh_row, range(num_rows))))
    lanes, total = unfused(lambda: pick(sums, uniform[0]))
    weights = unfused(weigh_lane)
    rows, _ = unfused(lambda: pick(weights, uniform[1]))
    return rows * LANES + lanes, total


def _move(counts: Array, owners: Array, old: Array, new: Array) -> Array:
    cells = jnp.concatenate([owners * counts.shape[1] + topics for topics in (old, new)])
    changes = jnp.repeat(jnp.array([-1, 1], jnp.int32), len(old))
    flat = counts.ravel().at[cells].add(changes, mode="drop", wrap_negative_indices=False)
    return flat.reshape(counts.shape)
