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
    eta: Array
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
        """On the device: the tables of counts, and a text of so many tokens with their topics."""
        cells = (self.docs + self.words) * self.capacity(num_topics)
        return 4 * cells + 12 * num_tokens + SLAB_TOKEN_BYTES * self.tokens


class Slabs:
    """A text on the device: each token's word, and the length of each document."""

    def __init__(self, words: np.ndarray, lengths: np.ndarray, num_words: int, shape: Slab) -> None:
        self._shape, self._num_words, self._lengths = shape, num_words, lengths[lengths > 0]
        self._spans: list[slice] = []
        self._tokens: list[Tokens] = []
        firsts, doc = np.append(0, np.cumsum(self._lengths)), 0
        while doc < len(self._lengths):
            fitting = int(np.searchsorted(firsts, firsts[doc] + shape.tokens, "right")) - 1
            end = min(fitting, doc + shape.docs)
            span = slice(firsts[doc], firsts[end])
            docs = np.repeat(np.arange(end - doc, dtype=np.int32), self._lengths[doc:end])
            self._tokens.append(
                Tokens(self._put(docs, shape.docs), self._put(words[span], shape.words))
            )
            self._spans.append(span)
            doc = end

    def sweep(
        self,
        topics: np.ndarray,
        alpha: np.ndarray,
        eta: float,
        num_sweeps: int,
        random: np.random.Generator,
        after_each: Callable[[], None],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new topics, and for each sweep the mean log probability of a word given the rest."""
        shape, capacity = self._shape, self._shape.capacity(len(alpha))
        given = np.pad(alpha, (0, capacity - len(alpha))), eta, eta * self._num_words
        priors = jax.device_put(Dirichlets._make(np.asarray(one, np.float32) for one in given))
        parts = [self._put(topics[span], 0) for span in self._spans]
        counts = _no_counts(shape.words, capacity)
        for tokens, part in zip(self._tokens, parts, strict=True):
            counts = _add_slab(counts, tokens.words, part)
        logs = np.zeros(num_sweeps)
        for sweep, keys in enumerate(
            random.integers(2**32, size=(num_sweeps, len(parts), 2), dtype=np.uint32)
        ):
            sums = []
            for number, (key, tokens) in enumerate(zip(keys, self._tokens, strict=True)):
                slab = key, tokens, parts[number]
                parts[number], counts, total = _sweep_slab(*slab, counts, priors, shape.docs)
                sums.append(total)
            logs[sweep] = np.sum(jax.device_get(sums), dtype=np.float64)
            after_each()
        topics = np.empty(len(topics), np.int32)
        for span, part in zip(self._spans, parts, strict=True):
            topics[span] = np.asarray(part)[: span.stop - span.start]
        normalizers = self._lengths @ np.log(self._lengths - 1 + alpha.sum())
        return topics, (logs - normalizers) / len(topics)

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
    return add_counts(by_word, words, topics), sizes.at[topics].add(words < len(by_word))


@program(static_argnames="num_docs", donate_argnames=("topics", "counts"))
def _sweep_slab(
    key: Array,
    tokens: Tokens,
    topics: Array,
    counts: tuple[Array, Array],
    priors: Dirichlets,
    num_docs: int,
) -> tuple[Array, tuple[Array, Array], Array]:
    by_doc = add_counts(jnp.zeros((num_docs, len(priors.alpha)), jnp.int32), tokens.docs, topics)
    tokens, topics = jax.tree.map(lambda values: values.reshape(-1, BATCHES).T, (tokens, topics))
    topics, after, logs = sweep_batches(
        as_key(key), tokens, topics, Counts(by_doc, *counts), priors
    )
    return topics.T.ravel(), (after.by_word, after.sizes), logs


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
