"""Random bits, uniforms and normals, for the several that each topic of each document needs.

JAX's own keep one of the two words of each hash. These keep both, and fuse into their users' loops.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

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
    centre, tails = polynomial(_CENTRE, depth - 2.5), polynomial(_TAILS, jnp.sqrt(depth) - 3)
    return jnp.where(depth < 5, centre, tails) * (2 * uniform - 1) * math.sqrt(2)


def polynomial(coefficients: tuple[float, ...], x: Array) -> Array:
    value = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        value = value * x + coefficient
    return value
