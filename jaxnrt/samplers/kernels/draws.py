"""Exact float32 draws that stay cheap by the million, from random bits up to NRT's tilted Beta.

JAX's own generators keep one of the two words of each hash. These keep both, and fuse into the
loops that use them.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnrt.samplers.kernels.xla import select

TINY = float(jnp.finfo(jnp.float32).tiny)
# An accelerator waits for the host at each turn of a rejection loop, so for small arrays it makes
# all attempts at once. With so many, a draw runs out of them less than once in 10^15.
SMALL_ARRAY = 2**13
GAMMA_ATTEMPTS, POISSON_ATTEMPTS = 12, 48
# The pull at which the two Metropolis proposals are equally likely; about there the Gaussian
# factor becomes the narrower one.
EVEN_PULL = 10.0
ASTAR_QUEUE = 4

_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_PARITY = np.uint32(0x1BD11BDA)
# Odd, so that keys that differ have subkeys that differ.
_KEY_FACTORS = np.array([0x9E3779B9, 0x85EBCA6B], np.uint32)
# The polynomials of Giles (2012), "Approximating the erfinv function", highest power first.
_CENTRE = (
    *(2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 2.1858087e-04),
    *(-1.25372503e-03, -4.17768164e-03, 0.246640727, 1.50140941),
)
_TAILS = (
    *(-2.00214257e-04, 1.00950558e-04, 1.34934322e-03, -3.67342844e-03, 5.73950773e-03),
    *(-7.6224613e-03, 9.43887047e-03, 1.00167406, 2.83297682),
)


def as_key(words: ArrayLike) -> Array:
    """From two uint32."""
    return jax.random.wrap_key_data(jnp.asarray(words), impl="threefry2x32")


def subkey(key: Array, number: Array | int) -> Array:
    """Threefry gives unrelated words under any two keys, so a new key need only be different.

    `jax.random.fold_in` would hash it, at the cost of a launch on a GPU, and of compiling it.
    """
    step = jnp.asarray(number).astype(jnp.uint32) + 1
    return as_key(jax.random.key_data(key) * _KEY_FACTORS + step)


def subkeys(key: Array, count: int) -> list[Array]:
    return [subkey(key, number) for number in range(count)]


def random_words(key: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Two arrays of uint32: Threefry-2x32-20 (Salmon and others, 2011) of each cell's number."""
    return _threefry(
        jax.random.key_data(key), lax.iota(jnp.uint32, math.prod(shape)).reshape(shape)
    )


@jax.jit
def _threefry(key: Array, counter: Array) -> tuple[Array, Array]:
    schedule = key[0], key[1], key[0] ^ key[1] ^ _PARITY
    left, right = counter + schedule[0], jnp.broadcast_to(schedule[1], counter.shape)
    for group in range(1, 6):
        for turn in _ROTATIONS[(group - 1) % 2]:
            left += right
            right = (right << turn | right >> 32 - turn) ^ left
        left += schedule[group % 3]
        right += schedule[(group + 1) % 3] + group
    return left, right


def as_uniform(words: Array) -> Array:
    """Uniforms that are never 0 or 1, so they have logarithms and favour no end of a table."""
    return (words >> 8 | 1).astype(jnp.int32).astype(jnp.float32) * 2.0**-24


def as_normal(words: Array) -> Array:
    uniform = as_uniform(words)
    depth = -jnp.log(4 * uniform * (1 - uniform))
    centre, tails = _polynomial(_CENTRE, depth - 2.5), _polynomial(_TAILS, jnp.sqrt(depth) - 3)
    return jnp.where(depth < 5, centre, tails) * (2 * uniform - 1) * math.sqrt(2)


def _polynomial(coefficients: tuple[float, ...], x: Array) -> Array:
    value = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        value = value * x + coefficient
    return value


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
    log_pmf = count * jnp.log(jnp.maximum(mean, TINY)) - mean - lax.lgamma(count + 1)
    valid = (count >= 0) & (jnp.log(uniform * hat) <= log_pmf)
    arrival = jnp.log(-jnp.log(uniform)) - log_pmf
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
        offset**4 * _polynomial((1 / 9, -1 / 8, 1 / 7, -1 / 6, 1 / 5, -1 / 4), offset),
        jnp.log(root) - offset * _polynomial((1 / 3, -1 / 2, 1), offset),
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


class TiltedBeta(NamedTuple):
    """The density Beta(q; a, b) * exp(-pull * (q - centre)^2), for each element of the arrays.

    q is held as its logit, because float32 cannot tell values near 1 apart.
    """

    a: Array
    b: Array
    pull: Array
    centre: Array


def metropolis(key: Array, logit: Array, target: TiltedBeta) -> Array:
    """One step that proposes from one factor of the density and accepts by the other."""
    a, b, pull, centre = target
    choice_key, a_key, b_key, normal_key, accept_key = subkeys(key, 5)

    def log_gaussian_factor(logit: Array) -> Array:
        return -pull * (jax.nn.sigmoid(logit) - centre) ** 2

    def log_beta_factor(logit: Array) -> Array:
        return (a + b - 2) * jax.nn.log_sigmoid(logit) - (b - 1) * logit

    (log_on, on_valid), (log_off, off_valid) = try_log_gamma(a_key, a), try_log_gamma(b_key, b)
    q = centre + jax.random.normal(normal_key, logit.shape, jnp.float32) * lax.rsqrt(2 * pull)
    gaussian = open_uniform(choice_key, logit.shape) * (pull + EVEN_PULL) < pull
    proposal = jnp.where(gaussian, jnp.log(q / (1 - q)), log_on - log_off)
    valid = jnp.where(gaussian, (q > 0) & (q < 1), on_valid & off_valid)
    log_ratio = jnp.where(
        gaussian,
        log_beta_factor(proposal) - log_beta_factor(logit),
        log_gaussian_factor(proposal) - log_gaussian_factor(logit),
    )
    return jnp.where(valid & (-exponential(accept_key, logit.shape) < log_ratio), proposal, logit)


class _Interval(NamedTuple):
    """Part of one half of (0, 1), in log x, where x is q, or 1 - q in the upper half."""

    upper_half: Array
    low: Array
    high: Array


class _Entry(NamedTuple):
    """An interval, its best Gumbel value under the proposal, and the most that could score."""

    interval: _Interval
    gumbel: Array
    promise: Array


class _Search(NamedTuple):
    round: Array
    queue: _Entry
    best_score: Array
    best_logit: Array


class _Half(NamedTuple):
    """The density on one half: a proposal x^(power - 1), times exp(`log_rest`)."""

    power: Array
    rest_power: Array
    pull: Array
    centre: Array

    def log_rest(self, x: Array) -> Array:
        return self.rest_power * jnp.log1p(-x) - self.pull * (x - self.centre) ** 2

    def log_rest_bound(self, low: Array, high: Array) -> Array:
        """The peak of the concave part, plus that of the convex part, which is within log 2."""
        concave = self._replace(rest_power=jnp.maximum(self.rest_power, 0))
        far = 1 - self.centre
        spread = 2 * concave.rest_power / jnp.maximum(self.pull, TINY)
        mode = 1 - (far + jnp.sqrt(far**2 + spread)) / 2
        convex_peak = jnp.minimum(self.rest_power, 0) * jnp.log1p(-high)
        return concave.log_rest(jnp.clip(mode, low, high)) + convex_peak


def astar(key: Array, target: TiltedBeta) -> Array:
    """An exact, independent draw by A* sampling (Maddison, Tarlow and Minka, 2014).

    The queue has a fixed length. When it is full an interval is searched again without being
    split, which is slower and just as exact.
    """
    shape = target.a.shape

    def half(interval: _Interval) -> _Half:
        upper = interval.upper_half
        return _Half(
            jnp.where(upper, target.b, target.a),
            jnp.where(upper, target.a, target.b) - 1,
            target.pull,
            jnp.where(upper, 1 - target.centre, target.centre),
        )

    def enter(key: Array, interval: _Interval, ceiling: Array | float) -> _Entry:
        density, (_, low, high) = half(interval), interval
        log_mass = density.power * high + jnp.log(
            -jnp.expm1(density.power * (low - high)) / density.power
        )
        gumbel = -jnp.logaddexp(-ceiling, jnp.log(exponential(key, shape)) - log_mass)
        bound = density.log_rest_bound(jnp.exp(low), jnp.exp(high))
        return _Entry(interval, gumbel, gumbel + bound)

    def put(queue: _Entry, place: Array, entry: _Entry, where: Array) -> _Entry:
        chosen = where & (jnp.arange(ASTAR_QUEUE).reshape(-1, *[1] * len(shape)) == place)
        return jax.tree.map(lambda old, new: jnp.where(chosen, new, old), queue, entry)

    def unfinished(search: _Search) -> Array:
        return search.queue.promise.max(axis=0) > search.best_score

    def expand(search: _Search) -> _Search:
        point_key, left_key, right_key = subkeys(subkey(key, search.round), 3)
        live = unfinished(search)
        place = search.queue.promise.argmax(axis=0)
        interval, gumbel, _ = jax.tree.map(
            lambda column: jnp.take_along_axis(column, place[None], axis=0)[0], search.queue
        )
        density, (upper_half, low, high) = half(interval), interval
        fall = open_uniform(point_key, shape) * jnp.expm1(density.power * (low - high))
        log_x = jnp.maximum(high + jnp.log1p(fall) / density.power, low)
        score = gumbel + density.log_rest(jnp.exp(log_x))
        logit = jnp.where(upper_half, -1, 1) * (log_x - jnp.log1p(-jnp.exp(log_x)))
        better = live & (score > search.best_score)
        best_score = jnp.where(better, score, search.best_score)

        spare = search.queue.promise.argmin(axis=0)
        split = (search.queue.promise.min(axis=0) <= best_score) & (spare != place)
        left = enter(left_key, interval._replace(high=jnp.where(split, log_x, high)), gumbel)
        right = enter(right_key, interval._replace(low=log_x), gumbel)
        queue = put(put(search.queue, place, left, live), spare, right, live & split)
        best_logit = jnp.where(better, logit, search.best_logit)
        return _Search(search.round + 1, queue, best_score, best_logit)

    nothing = jnp.full(shape, -jnp.inf, jnp.float32)
    middle = jnp.full(shape, jnp.log(0.5), jnp.float32)
    entries = [
        enter(half_key, _Interval(jnp.full(shape, upper), nothing, middle), jnp.inf)
        for upper, half_key in zip((False, True), subkeys(subkey(key, 0), 2), strict=True)
    ]
    entries += [entries[0]._replace(promise=nothing)] * (ASTAR_QUEUE - 2)
    queue = jax.tree.map(lambda *columns: jnp.stack(columns), *entries)
    start = _Search(jnp.int32(1), queue, nothing, jnp.zeros(shape, jnp.float32))
    return lax.while_loop(lambda search: unfinished(search).any(), expand, start).best_logit
