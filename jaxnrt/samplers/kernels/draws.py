"""Exact float32 draws that stay cheap by the million."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.bits import (
    as_key,
    as_normal,
    as_uniform,
    polynomial,
    random_words,
    subkey,
    subkeys,
)
from jaxnrt.samplers.kernels.xla import select

TINY = float(jnp.finfo(jnp.float32).tiny)
# An accelerator waits for the host at each turn of a rejection loop, so for small arrays it makes
# all attempts at once. With so many, a draw runs out of them less than once in 10^15.
SMALL_ARRAY = 2**13
GAMMA_ATTEMPTS, POISSON_ATTEMPTS = 12, 48


def threefry_key(key: Array) -> Array:
    """A key of the kind that the draws here need, derived from one of any kind."""
    return as_key(jax.random.bits(key, (2,), jnp.uint32))


def open_uniform(key: Array, shape: tuple[int, ...]) -> Array:
    return as_uniform(random_words(key, shape)[0])


def logistic(key: Array, shape: tuple[int, ...]) -> Array:
    """Noise that falls below `x` with probability sigmoid(x)."""
    uniform = open_uniform(key, shape)
    return jnp.log(uniform / (1 - uniform))


def exponential(key: Array, shape: tuple[int, ...]) -> Array:
    return -jnp.log(open_uniform(key, shape))


def poisson(key: Array, mean: Array) -> Array:
    """By transformed rejection (Hörmann, 1993), or below a mean of 10 by a race of the counts."""
    attempts = (POISSON_ATTEMPTS, *mean.shape)
    number = lax.broadcasted_iota(jnp.float32, attempts, 0)
    place, uniform = map(as_uniform, random_words(key, attempts))
    b = 0.931 + 2.53 * jnp.sqrt(mean)
    a = 0.02483 * b - 0.059
    margin = 0.5 - jnp.abs(place - 0.5)
    tried = jnp.floor((2 * a / margin + b) * (place - 0.5) + mean + 0.43)
    hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b)
    count = jnp.where(mean < 10, number, tried)
    log_chance = count * jnp.log(jnp.maximum(mean, TINY)) - mean - lax.lgamma(count + 1)
    valid = (count >= 0) & (jnp.log(uniform * hat) <= log_chance)
    arrival = jnp.log(-jnp.log(uniform)) - log_chance
    turn = jnp.where(mean < 10, arrival, jnp.where(valid, number, jnp.inf))
    return _earliest(turn, count).astype(jnp.int32)


def try_log_gamma(key: Array, shape: Array) -> tuple[Array, Array]:
    """One attempt at log Gamma(shape, 1): the values, and where they are valid (95% or more).

    Validity depends on nothing but `shape`, so a Gibbs step that keeps the old value elsewhere is
    still exact.
    """
    larger, log_shrinkage, valid = _try_gamma(key, shape)
    return jnp.log(larger) + log_shrinkage, valid


def _try_gamma(key: Array, shape: Array) -> tuple[Array, Array, Array]:
    """Marsaglia and Tsang (2000) at shape + 1, the log of U^(1 / shape), and their validity."""
    normal_words, uniform_words = random_words(key, shape.shape)
    centre = shape + 2 / 3
    offset = as_normal(normal_words) * jnp.sqrt(1 / (9 * centre))
    root = 1 + offset
    # The published test is the series of log(root) from its fourth term. With a large shape, the
    # offset is small and the subtraction would cancel away in float32.
    remainder = jnp.where(
        jnp.abs(offset) < 1 / 8,
        offset**4 * polynomial((1 / 9, -1 / 8, 1 / 7, -1 / 6, 1 / 5, -1 / 4), offset),
        jnp.log(root) - offset * polynomial((1 / 3, -1 / 2, 1), offset),
    )
    # Given acceptance, uniform / acceptance is uniform again, and serves as U.
    log_boost = jnp.log(as_uniform(uniform_words)) - 3 * centre * remainder
    return centre * root**3, log_boost / shape, (root > 0) & (log_boost < 0)


def log_gamma(key: Array, shape: Array) -> Array:
    """Independent draws of log Gamma(shape, 1)."""
    if shape.size > SMALL_ARRAY:
        return _log_gamma_by_loop(key, shape)
    attempts = jnp.broadcast_to(shape, (GAMMA_ATTEMPTS, *shape.shape))
    values, valid = try_log_gamma(key, attempts)
    number = lax.broadcasted_iota(jnp.float32, attempts.shape, 0)
    return _earliest(jnp.where(valid, number, jnp.inf), values)


def _earliest(turns: Array, values: Array) -> Array:
    """The value with the least turn along the first axis, in one pass."""

    def earlier(one: tuple[Array, Array], other: tuple[Array, Array]) -> tuple[Array, Array]:
        return select(other[0] < one[0], other, one)

    return lax.reduce((turns, values), (jnp.float32(jnp.inf), jnp.float32(0)), earlier, (0,))[1]


def _log_gamma_by_loop(key: Array, shape: Array) -> Array:
    def retry(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        attempt, values, done = carry
        fresh, valid = try_log_gamma(subkey(key, attempt), shape)
        return attempt + 1, jnp.where(done, values, fresh), done | valid

    # A shape that is not finite is never accepted, and must not hang the loop.
    start = (jnp.int32(0), jnp.full(shape.shape, jnp.nan, jnp.float32), ~jnp.isfinite(shape))
    return lax.while_loop(lambda carry: ~carry[2].all(), retry, start)[1]


def refresh_gamma(key: Array, old: Array, shape: Array, rate: Array) -> Array:
    """A step from `old` that leaves Gamma(shape, rate) invariant and nearly always forgets it."""
    larger, log_shrinkage, valid = _try_gamma(key, shape)
    # With the division last, XLA makes the draw once, not again for each use of it.
    return jnp.where(valid, larger * jnp.exp(log_shrinkage), old * rate) / rate


def dirichlet(key: Array, concentration: Array) -> Array:
    """An independent Dirichlet draw in each column."""
    return jax.nn.softmax(log_gamma(key, concentration), axis=0)


def refresh_dirichlet(key: Array, old: Array, concentration: Array, totals: Array) -> Array:
    """As `refresh_gamma`, for a Dirichlet vector in each column. A concentration of 0 gives 0.

    `totals` are the sums of the columns of `concentration`, which callers know without a pass.
    """
    total_key, fresh_key = subkeys(key, 2)
    # A Dirichlet vector times a fresh Gamma total is a vector of independent Gammas.
    fresh, valid = try_log_gamma(fresh_key, concentration)
    logs = jnp.where(valid, fresh, jnp.log(old) + log_gamma(total_key, totals))
    # Fused into the sums over columns, the draws would get too few of a GPU's threads.
    logs = lax.optimization_barrier(logs)
    peaks, sums = lax.reduce(
        (logs, jnp.ones_like(logs)), (jnp.float32(-jnp.inf), jnp.float32(0)), _add_scaled, (0,)
    )
    return jnp.exp(logs - peaks) / sums


def _add_scaled(one: tuple[Array, Array], other: tuple[Array, Array]) -> tuple[Array, Array]:
    """Of two numbers exp(log) * factor, so that a softmax finds its peak and its sum at once."""
    (high, larger), (low, smaller) = select(one[0] < other[0], (other, one), (one, other))
    return high, larger + jnp.where(low > -jnp.inf, smaller * jnp.exp(low - high), 0)
