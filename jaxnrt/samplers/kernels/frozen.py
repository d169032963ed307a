"""Collapsed draws of LDA for many tokens at once, from counts that are frozen meanwhile.

A token sees every other but those of its own batch as they now are. That gets on as fast as drawing
them in turn, but its stationary distribution is only near the posterior. It finds starts, and no
kept draw may come from it.
"""

from functools import reduce
from operator import add
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.bits import as_uniform, random_words, subkey
from jaxnrt.samplers.kernels.tokens import Tokens, add_counts
from jaxnrt.samplers.kernels.xla import take_rows

# Topic k is in block k % BLOCKS, so that a pass over a row sums all blocks side by side.
BLOCKS = 16


class Counts(NamedTuple):
    """The topics are a multiple of BLOCKS."""

    by_doc: Array  # (D, K)
    by_word: Array  # (V, K)
    sizes: Array  # (K,)


class Dirichlets(NamedTuple):
    alpha: Array  # (K,); 0 for a topic that is padding
    eta: Array
    total_eta: Array


def sweep_batches(
    key: Array, tokens: Tokens, topics: Array, counts: Counts, priors: Dirichlets
) -> tuple[Array, Counts, Array]:
    """Draw each row of `tokens` in turn. The last result sums the logs of their total weights."""

    def draw_batch(
        counts: Counts, batch: tuple[Array, Tokens, Array]
    ) -> tuple[Counts, tuple[Array, Array]]:
        number, own, old = batch
        new, totals = draw_topics(subkey(key, number), own, old, counts, priors)
        is_token = own.docs < len(counts.by_doc)
        moves = jnp.stack([old, new])
        changes = jnp.int32([[-1], [1]]) * (is_token & (new != old))
        counts = Counts(
            add_counts(counts.by_doc, own.docs, moves, changes),
            add_counts(counts.by_word, own.words, moves, changes),
            counts.sizes.at[moves].add(changes),
        )
        return counts, (new, jnp.where(is_token, totals, 1))

    numbers = jnp.arange(len(topics), dtype=jnp.int32)
    counts, drawn = lax.scan(draw_batch, counts, (numbers, tokens, topics))
    return drawn[0], counts, jnp.log(drawn[1]).sum()


def draw_topics(
    key: Array, tokens: Tokens, old: Array, counts: Counts, priors: Dirichlets
) -> tuple[Array, Array]:
    """A topic for each token given all the others, and the sum of its weights."""
    (docs, words), (alpha, eta, total_eta) = tokens, priors
    num_topics, uniforms = len(alpha), list(map(as_uniform, random_words(key, old.shape)))
    size, inverses = num_topics // BLOCKS, 1 / (counts.sizes + total_eta)

    def counts_at(topics: Array) -> tuple[Array, Array]:
        by_doc, by_word = counts.by_doc.ravel(), counts.by_word.ravel()
        cells = (owners[:, None] * num_topics + topics for owners in tokens)
        return tuple(map(take_rows, (by_doc, by_word), cells))  # type: ignore[return-value]

    in_doc, of_word = (own[:, 0] - 1 for own in counts_at(old[:, None]))
    others = take_rows(counts.sizes, old) - 1
    staying = (in_doc + take_rows(alpha, old)) * (of_word + eta) / (others + total_eta)

    def weigh(topics: Array, in_doc: Array, of_word: Array) -> Array:
        weights = (
            (in_doc + take_rows(alpha, topics)) * (of_word + eta) * take_rows(inverses, topics)
        )
        return jnp.where(topics == old[:, None], staying[:, None], weights)

    def weigh_layer(number: int) -> Array:
        in_doc = take_rows(counts.by_doc.reshape(-1, BLOCKS), docs * size + number)
        of_word = take_rows(counts.by_word.reshape(-1, BLOCKS), words * size + number)
        return weigh(number * BLOCKS + jnp.arange(BLOCKS, dtype=jnp.int32), in_doc, of_word)

    sums = lax.optimization_barrier(reduce(add, map(weigh_layer, range(size))))
    members = _choose(sums, uniforms[0])[:, None] + BLOCKS * jnp.arange(size, dtype=jnp.int32)
    weights = weigh(members, *counts_at(members))
    place = _choose(weights, uniforms[1])[:, None]
    new, weight = (jnp.take_along_axis(one, place, axis=1)[:, 0] for one in (members, weights))
    # Rounding can land on a topic of no weight.
    return jnp.where(weight > 0, new, old), sums.sum(axis=1)


def _choose(weights: Array, uniforms: Array) -> Array:
    running = jnp.cumsum(weights, axis=1)
    return jnp.sum(running[:, :-1] <= uniforms[:, None] * running[:, -1:], axis=1, dtype=jnp.int32)
