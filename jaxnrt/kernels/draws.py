"""Exact float32 draws that stay cheap by the million."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels.xla import stored

TINY = float(jnp.finfo(jnp.float32).tiny)
# An accelerator waits for the host at each turn of a rejection loop, so for small arrays it makes
# all attempts at once. With so many, a draw runs out of them less than once in 10^15.
SMALL_ARRAY = 2**13
GAMMA_ATTEMPTS, POISSON_ATTEMPTS, POISSON_ARRIVALS = 12, 32, 48


def fast_key(key: Array) -> Array:
    """A Philox key derived from `key`; its draws cost a sixth of the default generator's."""
    return _rekey(key, "philox4x32")


def _rekey(key: Array, generator: str) -> Array:
    return jax.random.wrap_key_data(jax.random.bits(key, (2,), jnp.uint32), impl=generator)


def open_uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """Uniforms that are never 0 or 1, so they have logarithms and favour no end of a table."""
    return jax.random.uniform(key, shape, jnp.float32) + 2.0**-24


def logistic(key: Array, shape: tuple[int, ...]) -> Array:
    """Noise that falls below `x` with probability sigmoid(x)."""
    uniform = open_uniform(key, shape)
    return jnp.log(uniform / (1 - uniform))


def exponential(key: Array, shape: tuple[int, ...]) -> Array:
    return -jnp.log(open_uniform(key, shape))


def poisson(key: Array, mean: Array) -> Array:
    if jnp.size(mean) > SMALL_ARRAY:
        return _poisson_by_loop(key, mean)
    return lax.platform_dependent(key, mean, cpu=_poisson_by_loop, default=poisson_at_once)


def _poisson_by_loop(key: Array, mean: Array) -> Array:
    # JAX draws Poisson counts from its default generator only.
    return jax.random.poisson(_rekey(key, "threefry2x32"), mean, dtype=jnp.int32)


def poisson_at_once(key: Array, mean: Array) -> Array:
    """Counts of arrivals below a mean of 10, and transformed rejection (Hörmann, 1993) above."""
    arrivals_key, place_key, accept_key = jax.random.split(key, 3)
    arrivals = exponential(arrivals_key, (POISSON_ARRIVALS, *mean.shape)).cumsum(axis=0)
    few = jnp.sum(arrivals < mean, axis=0, dtype=jnp.int32)

    attempts = (POISSON_ATTEMPTS, *mean.shape)
    b = 0.931 + 2.53 * jnp.sqrt(mean)
    a = 0.02483 * b - 0.059
    place = open_uniform(place_key, attempts) - 0.5
    margin = 0.5 - jnp.abs(place)
    count = jnp.floor((2 * a / margin + b) * place + mean + 0.43)
    hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b)
    log_chance = count * jnp.log(mean) - mean - lax.lgamma(count + 1)
    valid = (count >= 0) & (jnp.log(open_uniform(accept_key, attempts) * hat) <= log_chance)
    return jnp.where(mean < 10, few, _first_valid(count, valid).astype(jnp.int32))


def try_log_gamma(key: Array, shape: Array) -> tuple[Array, Array]:
    """One attempt at log Gamma(shape, 1): the values, and where they are valid (95% or more).

    Marsaglia and Tsang (2000) at shape + 1, times U^(1 / shape). Validity depends on nothing but
    `shape`, so a Gibbs step that keeps the old value elsewhere is still exact.
    """
    normal_key, uniform_key = jax.random.split(key)
    centre = shape + 2 / 3
    offset = jax.random.normal(normal_key, shape.shape, jnp.float32) * lax.rsqrt(9 * centre)
    log_root = jnp.log1p(offset)
    # The published test, rearranged so that large shapes do not cancel away in float32.
    log_acceptance = 3 * centre * (log_root - offset * (1 - offset * (1 / 2 - offset / 3)))
    # Given acceptance, uniform / acceptance is uniform again, and serves as U.
    log_boost = jnp.log(open_uniform(uniform_key, shape.shape)) - log_acceptance
    valid = (offset > -1) & (log_boost < 0)
    return jnp.log(centre) + 3 * log_root + log_boost / shape, valid


def log_gamma(key: Array, shape: Array) -> Array:
    """Independent draws of log Gamma(shape, 1)."""
    if shape.size > SMALL_ARRAY:
        return _log_gamma_by_loop(key, shape)
    return lax.platform_dependent(key, shape, cpu=_log_gamma_by_loop, default=log_gamma_at_once)


def log_gamma_at_once(key: Array, shape: Array) -> Array:
    attempts = jnp.broadcast_to(shape, (GAMMA_ATTEMPTS, *shape.shape))
    return _first_valid(*try_log_gamma(key, attempts))


def _first_valid(attempts: Array, valid: Array) -> Array:
    return jnp.take_along_axis(attempts, valid.argmax(axis=0)[None], axis=0)[0]


def _log_gamma_by_loop(key: Array, shape: Array) -> Array:
    def retry(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        attempt, values, done = carry
        fresh, valid = try_log_gamma(jax.random.fold_in(key, attempt), shape)
        return attempt + 1, jnp.where(done, values, fresh), done | valid

    # A shape that is not finite is never accepted, and must not hang the loop.
    start = (jnp.int32(0), jnp.full(shape.shape, jnp.nan, jnp.float32), ~jnp.isfinite(shape))
    return lax.while_loop(lambda carry: ~carry[2].all(), retry, start)[1]


def refresh_gamma(key: Array, old: Array, shape: Array, rate: Array) -> Array:
    """A step from `old` that leaves Gamma(shape, rate) invariant and nearly always forgets it."""
    fresh, valid = try_log_gamma(key, shape)
    return jnp.where(valid, jnp.exp(fresh) / rate, old)


def dirichlet(key: Array, concentration: Array) -> Array:
    """An independent Dirichlet draw in each column."""
    return jax.nn.softmax(log_gamma(key, concentration), axis=0)


def refresh_dirichlet(key: Array, old: Array, concentration: Array) -> Array:
    """As `refresh_gamma`, for a Dirichlet vector in each column."""
    total_key, fresh_key = jax.random.split(key)
    # A Dirichlet vector times a fresh Gamma total is a vector of independent Gammas.
    log_total = log_gamma(total_key, concentration.sum(axis=0))
    fresh, valid = try_log_gamma(fresh_key, concentration)
    return jax.nn.softmax(stored(jnp.where(valid, fresh, jnp.log(old) + log_total)), axis=0)
