"""Draws of q with density Beta(q; a, b) * exp(-pull * (q - centre)^2).

q is held as its logit, because float32 cannot tell values near 1 apart.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.bits import subkey, subkeys
from jaxnrt.samplers.kernels.draws import TINY, exponential, open_uniform, try_log_gamma

# The pull at which the two Metropolis proposals are equally likely; about there the Gaussian
# factor becomes the narrower one.
EVEN_PULL = 10.0
ASTAR_QUEUE = 4


class TiltedBeta(NamedTuple):
    """One density for each element; all four arrays have the same shape."""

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
