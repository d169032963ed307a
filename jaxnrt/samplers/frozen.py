"""Collapsed sweeps of LDA from counts that are frozen for a batch, for the search and the starts.

A token sees every other but those of its own batch as they now are. That converges as fast as
drawing them in turn, but its stationary distribution is only near the posterior, so no kept draw
may come from it.

A text is cut into slabs of whole documents, all of one shape. So its samples share their programs
with it, and the device never holds a table of all its documents.
"""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.posterior.repeats import REPEAT, run_lengths, token_ranks
from jaxnrt.samplers.kernels.draws import as_key, as_uniform, random_words, subkey
from jaxnrt.samplers.kernels.tokens import Tokens, add_counts
from jaxnrt.samplers.kernels.xla import program, rounded, take_rows

# A slab's tokens are dealt to the batches in turn. Tokens of one document that are drawn together
# bias the search's scores, in proportion to 1 / BATCHES.
BATCHES = 32
WIDE_SLAB_TOKENS, CPU_SLAB_TOKENS = 2**21, 2**16
MOST_SLAB_DOCS = 2**17
# The temporaries that XLA reports, for each token of a slab.
SLAB_TOKEN_BYTES = 40
# Programs are compiled for powers of two of topics. An accelerator skips some of the small ones.
WIDE_CAPACITIES = 128, 512
# Topic k is in block k % BLOCKS, so that a pass over a row sums all blocks side by side.
BLOCKS = 16


class Counts(NamedTuple):
    """The topics are a multiple of BLOCKS."""

    by_doc: Array  # (D, K)
    by_word: Array  # (V, K)
    sizes: Array  # (K,)


class Dirichlets(NamedTuple):
    alpha: Array  # (K,); 0 for a topic that is padding
    eta: Array  # (V,)
    total_eta: Array


class Slab(NamedTuple):
    """The shape of every slab."""

    tokens: int
    docs: int
    words: int
    wide: bool

    @classmethod
    def of(cls, lengths: np.ndarray, num_words: int, *, wide: bool) -> Self:
        """For a corpus and its samples, with rows for documents of half its mean length."""
        total, most = int(lengths.sum()), WIDE_SLAB_TOKENS if wide else CPU_SLAB_TOKENS
        tokens = rounded(max(min(total, most), int(lengths.max()), BATCHES), 1)
        docs = rounded(-(-2 * tokens * int(np.count_nonzero(lengths)) // total), 1)
        return cls(tokens, min(docs, tokens, MOST_SLAB_DOCS), rounded(num_words, 2), wide)

    def capacity(self, num_topics: int) -> int:
        few = (size for size in WIDE_CAPACITIES if self.wide and size >= num_topics)
        return next(few, rounded(num_topics, 1, BLOCKS))

    def needed_bytes(self, num_tokens: int, num_topics: int) -> int:
        """On the device: the tables of counts, and a text of so many tokens with their draws."""
        cells = (self.docs + self.words) * self.capacity(num_topics)
        return 4 * cells + 24 * num_tokens + SLAB_TOKEN_BYTES * self.tokens


class Slabs:
    """A text on the device: each token's word, and the length of each document."""

    def __init__(self, words: np.ndarray, lengths: np.ndarray, shape: Slab) -> None:
        self._shape, self._lengths = shape, lengths[lengths > 0]
        self._spans: list[slice] = []
        self._tokens: list[Tokens] = []
        self._ranks: list[tuple[Array, Array]] = []  # with the lengths of the slab's documents
        firsts, doc = np.append(0, np.cumsum(self._lengths)), 0
        while doc < len(self._lengths):
            fitting = int(np.searchsorted(firsts, firsts[doc] + shape.tokens, "right")) - 1
            end = min(fitting, doc + shape.docs)
            span = slice(firsts[doc], firsts[end])
            docs = np.repeat(np.arange(end - doc, dtype=np.int32), self._lengths[doc:end])
            self._tokens.append(
                Tokens(self._put(docs, shape.docs), self._put(words[span], shape.words))
            )
            lengths = np.pad(self._lengths[doc:end], (0, shape.docs - (end - doc)), "edge")
            ranks = self._put(token_ranks(run_lengths(docs, words[span])), 0)
            self._ranks.append((ranks, jax.device_put(lengths.astype(np.float32))))
            self._spans.append(span)
            doc = end

    def sweep(
        self,
        topics: np.ndarray,
        alpha: np.ndarray,
        eta: np.ndarray,
        burstiness: float,
        num_sweeps: int,
        random: np.random.Generator,
        after_each: Callable[[], None],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new topics, and each token's sum of the topics' weights in the last sweep."""
        shape, capacity = self._shape, self._shape.capacity(len(alpha))
        padded = np.pad(eta, (0, shape.words - len(eta)), "edge")
        given = np.pad(alpha, (0, capacity - len(alpha))), padded, eta.sum()
        priors = jax.device_put(Dirichlets._make(np.asarray(one, np.float32) for one in given))
        parts = [self._put(topics[span], 0) for span in self._spans]
        counts = _no_counts(shape.words, capacity)
        for tokens, part in zip(self._tokens, parts, strict=True):
            counts = _add_slab(counts, tokens.words, part)
        totals, weight = list(parts), np.float32(burstiness)
        for keys in random.integers(2**32, size=(num_sweeps, len(parts), 2), dtype=np.uint32):
            for number, key in enumerate(keys):
                slab = key, self._tokens[number], *self._ranks[number], parts[number]
                parts[number], counts, totals[number] = _sweep_slab(*slab, counts, priors, weight)
            jax.block_until_ready(counts)
            after_each()
        return self._get(parts), self._get(totals)

    def _get(self, parts: list[Array]) -> np.ndarray:
        sizes = (span.stop - span.start for span in self._spans)
        return np.concatenate(
            [np.asarray(part)[:size] for part, size in zip(parts, sizes, strict=True)]
        )

    def _put(self, values: np.ndarray, padding: int) -> Array:
        padded = np.full(self._shape.tokens, padding, np.int32)
        padded[: len(values)] = values
        return jax.device_put(padded)


@program(static_argnums=(0, 1))
def _no_counts(num_words: int, capacity: int) -> tuple[Array, Array]:
    return jnp.zeros((num_words, capacity), jnp.int32), jnp.zeros(capacity, jnp.int32)


@program(donate_argnames="counts")
def _add_slab(counts: tuple[Array, Array], words: Array, topics: Array) -> tuple[Array, Array]:
    by_word, sizes = counts
    return add_counts(by_word, words, topics), _add_sizes(sizes, topics, words < len(by_word))


def _add_sizes(sizes: Array, topics: Array, changes: Array) -> Array:
    return sizes.at[topics].add(changes, mode="drop", wrap_negative_indices=False)


@program(donate_argnames=("topics", "counts"))
def _sweep_slab(
    key: Array,
    tokens: Tokens,
    ranks: Array,
    lengths: Array,
    topics: Array,
    counts: tuple[Array, Array],
    priors: Dirichlets,
    burstiness: Array,
) -> tuple[Array, tuple[Array, Array], Array]:
    by_doc = jnp.zeros((len(lengths), len(priors.alpha)), jnp.int32)
    start = Counts(add_counts(by_doc, tokens.docs, topics), *counts)
    # The topics' weights leave out their common scale, which the collapsed sampler explains.
    repeats = burstiness * ranks * take_rows(1 + priors.alpha.sum() / lengths, tokens.docs)
    tokens, repeats, topics = jax.tree.map(
        lambda values: values.reshape(-1, BATCHES).T, (tokens, repeats, topics)
    )
    topics, after, totals = sweep_batches(as_key(key), tokens, repeats, topics, start, priors)
    return topics.T.ravel(), (after.by_word, after.sizes), totals.T.ravel()


def sweep_batches(
    key: Array, tokens: Tokens, repeats: Array, topics: Array, counts: Counts, priors: Dirichlets
) -> tuple[Array, Counts, Array]:
    """Draw each row of `tokens` in turn. The last result has their sums of the topics' weights."""

    def draw_batch(
        counts: Counts, batch: tuple[Array, Tokens, Array, Array]
    ) -> tuple[Counts, tuple[Array, Array]]:
        number, own, repeat, old = batch
        new, totals = draw_topics(subkey(key, number), own, repeat, old, counts, priors)
        is_token = own.docs < len(counts.by_doc)
        moves = jnp.stack([old, new])
        changes = jnp.int32([[-1], [1]]) * (is_token & (new != old))
        counts = Counts(
            add_counts(counts.by_doc, own.docs, moves, changes),
            add_counts(counts.by_word, own.words, moves, changes),
            _add_sizes(counts.sizes, moves, changes),
        )
        return counts, (new, totals)

    numbers = jnp.arange(len(topics), dtype=jnp.int32)
    counts, drawn = lax.scan(draw_batch, counts, (numbers, tokens, repeats, topics))
    return drawn[0], counts, drawn[1]


def draw_topics(
    key: Array, tokens: Tokens, repeat: Array, old: Array, counts: Counts, priors: Dirichlets
) -> tuple[Array, Array]:
    """A topic for each token given all the others, and the sum of the topics' weights.

    `repeat` is the weight of its being one.
    """
    (docs, words), (alpha, etas, total_eta) = tokens, priors
    eta = take_rows(etas, words)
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
            (in_doc + take_rows(alpha, topics))
            * (of_word + eta[:, None])
            * take_rows(inverses, topics)
        )
        return jnp.where(topics == old[:, None], staying[:, None], weights)

    def weigh_layer(number: int) -> Array:
        in_doc = take_rows(counts.by_doc.reshape(-1, BLOCKS), docs * size + number)
        of_word = take_rows(counts.by_word.reshape(-1, BLOCKS), words * size + number)
        return weigh(number * BLOCKS + jnp.arange(BLOCKS, dtype=jnp.int32), in_doc, of_word)

    sums = lax.optimization_barrier(reduce(add, map(weigh_layer, range(size))))
    block = _choose(jnp.column_stack([sums, repeat]), uniforms[0])
    members = jnp.minimum(block, BLOCKS - 1)[:, None] + BLOCKS * jnp.arange(size, dtype=jnp.int32)
    weights = weigh(members, *counts_at(members))
    place = _choose(weights, uniforms[1])[:, None]
    new, weight = (jnp.take_along_axis(one, place, axis=1)[:, 0] for one in (members, weights))
    new, weight = jnp.where(block < BLOCKS, new, REPEAT), jnp.where(block < BLOCKS, weight, repeat)
    # Rounding can land on an outcome of no weight.
    return jnp.where(weight > 0, new, old), sums.sum(axis=1)


def _choose(weights: Array, uniforms: Array) -> Array:
    running = jnp.cumsum(weights, axis=1)
    return jnp.sum(running[:, :-1] <= uniforms[:, None] * running[:, -1:], axis=1, dtype=jnp.int32)
