"""Variational EM for the correlated topic model (Blei and Lafferty, 2006).

Each document has K log weights with independent normal posteriors. Their differences from the last
are the model's K - 1 variables. Tokens are shared out by expected proportions, and by word counts
that leave the token out; docs/model.md says why.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import cho_factor, cho_solve
from jax.scipy.sparse.linalg import cg

from jaxnrt.samplers.data import Data, count_unsharded
from jaxnrt.samplers.kernels.draws import TINY, as_uniform
from jaxnrt.samplers.kernels.graph import WHOLE_SHARE
from jaxnrt.samplers.kernels.tokens import Tokens
from jaxnrt.samplers.kernels.xla import take_rows
from jaxnrt.samplers.state import Info

__all__ = ["Config", "init", "step"]

STEP_SIZES = 0.0, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 1.0
SOLVER_STEPS = 6
START_COUNT = 0.1
MOST_CHUNK_TOKENS = 2**17
# 2^32 over the golden ratio. Its multiples spread evenly over the uint32s.
GOLDEN_STEP = 0x9E3779B9


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of CTM, which are the options of `jaxnrt.CTM` of the same names."""

    num_topics: int = field(metadata={"static": True})
    eta: float = 0.05
    shrinkage: float = 10.0


class Posteriors(NamedTuple):
    """Of the documents' log weights. Both are (D, K)."""

    means: Array
    variances: Array

    @property
    def proportions(self) -> Array:
        return jax.nn.softmax(self.means + self.variances / 2)


class State(NamedTuple):
    """Its layout is private."""

    docs: Posteriors
    word_counts: Array  # (V, K)
    mean: Array  # (K,)
    covariance: Array  # (K, K)


def init(key: Array, data: Data, config: Config) -> State:
    """Start variational EM from tokens spread over the topics at random, on one device."""
    topics = jax.random.randint(key, data.tokens.docs.shape, 0, config.num_topics, jnp.int32)
    return place_tokens(topics, data, config)


def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one round of variational EM, which draws nothing and ignores `key`.

    It gives the new state and an info, whose `log_likelihood` is the mean log p(word).
    """
    eta = jnp.float32(config.eta)

    def without_itself(weights: Array, counts: Array) -> Array:
        own = weights * (counts + eta)
        own /= jnp.maximum(own.sum(axis=1, keepdims=True), TINY)
        return weights * (jnp.maximum(counts - own, 0) + eta)

    weights = state.docs.proportions / (state.word_counts + data.word_priors(eta)).sum(axis=0)
    doc_counts, word_counts, total_log = _share_out(
        data.tokens, weights, state.word_counts, without_itself
    )
    docs = _improve(state.docs, doc_counts, state.mean, _invert(state.covariance))
    size = jnp.int32(config.num_topics)
    info = Info(size, total_log / doc_counts.sum(), jnp.bool_(False), size)
    return _maximize(docs, word_counts, data, config), info


def place_tokens(topics: Array, data: Data, config: Config) -> State:
    _, doc_counts, word_counts = count_unsharded(topics, data, config.num_topics)
    logs = jnp.log(doc_counts + START_COUNT)
    docs = Posteriors(logs - logs.mean(axis=1, keepdims=True), 1 / (doc_counts + 1.0))
    return _maximize(docs, word_counts.astype(jnp.float32), data, config)


def infer(
    tokens: Tokens, theta: Array, mean: Array, covariance: Array, num_docs: int, num_steps: int
) -> Array:
    """The proportions of new documents, under the topics in the columns of `theta`."""
    precision = _invert(covariance)

    def improve(_: Array, docs: Posteriors) -> Posteriors:
        counts = _share_out(tokens, docs.proportions, theta, jnp.multiply)[0]
        return _improve(docs, counts, mean, precision)

    prior = (jnp.tile(row, (num_docs, 1)) for row in (mean, 1 / jnp.diag(precision)))
    return lax.fori_loop(0, num_steps, improve, Posteriors(*prior)).proportions


def _share_out(
    tokens: Tokens, by_doc: Array, by_word: Array, weigh: Callable[[Array, Array], Array]
) -> tuple[Array, Array, Array]:
    """Expected counts by document and by word, and the sum of the tokens' log total weights.

    A GPU adds floats to a table slowly and in no fixed order, so the shares are summed as whole
    numbers, WHOLE_SHARE for all the tokens of a row.
    """
    chunks = Tokens(*map(_in_small_chunks, tokens, (len(by_doc), len(by_word))))
    scales = [
        WHOLE_SHARE / jnp.maximum(jnp.bincount(owners.ravel(), length=len(table)), 1)[:, None]
        for owners, table in zip(chunks, (by_doc, by_word), strict=True)
    ]
    scales = [scale.astype(jnp.float32) for scale in scales]

    def add(sums: list[Array], chunk: Tokens) -> tuple[list[Array], Array]:
        beliefs = weigh(take_rows(by_doc, chunk.docs), take_rows(by_word, chunk.words))
        totals = jnp.maximum(beliefs.sum(axis=1), TINY)
        shares = beliefs / totals[:, None]
        # A frequent word has coarse units. Rounded alike in all its tokens, small shares would
        # vanish, so each document rounds at a point of its own.
        offsets = as_uniform(chunk.docs.astype(jnp.uint32) * jnp.uint32(GOLDEN_STEP))[:, None]
        sums = [
            table.at[owners].add(
                (shares * take_rows(scale, owners) + offset).astype(jnp.int32), mode="drop"
            )
            for table, owners, scale, offset in zip(
                sums, chunk, scales, (jnp.float32(0.5), offsets), strict=True
            )
        ]
        return sums, jnp.where(chunk.docs < len(by_doc), jnp.log(totals), 0).sum()

    empty = [jnp.zeros(table.shape, jnp.int32) for table in (by_doc, by_word)]
    (doc_units, word_units), logs = lax.scan(add, empty, chunks)
    return doc_units / scales[0], word_units / scales[1], logs.sum()


def _in_small_chunks(owners: Array, past_the_end: int) -> Array:
    """Each token of a chunk takes a row of K numbers, so the samplers' chunks may be too long."""
    size = min(owners.shape[1], MOST_CHUNK_TOKENS)
    padded = jnp.pad(owners.ravel(), (0, -owners.size % size), constant_values=past_the_end)
    return padded.reshape(-1, size)


def _improve(docs: Posteriors, counts: Array, mean: Array, precision: Array) -> Posteriors:
    """A Newton step for each document, shortened to whatever raises its variational bound most."""

    def improve_one(doc: Posteriors, counts: Array) -> Posteriors:
        length, shares, own = counts.sum(), doc.proportions, jnp.diag(precision)
        pull = counts - (doc.means - mean) @ precision
        curvature = own + length * shares

        def hessian(vector: Array) -> Array:
            return vector @ precision + length * shares * (vector - shares @ vector)

        gradient = pull - length * shares
        move, _ = cg(hessian, gradient, maxiter=SOLVER_STEPS, M=lambda vector: vector / curvature)
        log_scale = -jnp.log(doc.variances * curvature)
        bend = move @ precision @ move

        def gain(size: Array) -> Array:
            widening = doc.variances * jnp.expm1(size * log_scale)
            log_normalizer = jnp.log1p(shares @ jnp.expm1(size * move + widening / 2))
            spread = (size * log_scale - own * widening).sum()
            return size * pull @ move - length * log_normalizer + (spread - size**2 * bend) / 2

        sizes = jnp.array(STEP_SIZES, jnp.float32)
        gains = jax.vmap(gain)(sizes)
        size = sizes[jnp.where(jnp.isfinite(gains), gains, -jnp.inf).argmax()]
        return Posteriors(doc.means + size * move, doc.variances * jnp.exp(size * log_scale))

    with jax.default_matmul_precision("highest"):
        return jax.vmap(improve_one)(docs, counts)


def _maximize(docs: Posteriors, word_counts: Array, data: Data, config: Config) -> State:
    def of_documents(table: Array) -> Array:
        return jnp.where(data.is_document[:, None], table, 0)

    size = data.num_docs.astype(jnp.float32)
    mean = of_documents(docs.means).sum(axis=0) / size
    centred = of_documents(docs.means - mean)
    scatter = jnp.matmul(centred.T, centred, precision="highest")
    scatter += jnp.diag(of_documents(docs.variances).sum(axis=0) + config.shrinkage)
    return State(docs, word_counts, mean, scatter / (size + config.shrinkage))


def _invert(covariance: Array) -> Array:
    return cho_solve(cho_factor(covariance), jnp.eye(len(covariance), dtype=jnp.float32))
