"""Pick a column from each row of weights, in whole-array operations."""

import jax.numpy as jnp
from jax import Array, lax

# Weights fall by 2^-3 a level; a power of two lets `decay` build them without an exponential.
DECAY_BITS = 3
# Reading the decay from a table with a row for each reach costs less than computing it.
DECAY_ROWS = 256


def split_columns(weights: Array) -> list[Array]:
    """The columns, and columns of zeros up to a power of two."""
    width = weights.shape[1]
    columns = [weights[:, column] for column in range(width)]
    return columns + [jnp.zeros_like(columns[0])] * (2 ** (width - 1).bit_length() - width)


def search(columns: list[Array], target: Array) -> tuple[Array, Array]:
    """The column in which the running sum passes `target`, and its weight.

    The search halves the columns and never enters a half without weight, so rounding cannot land on
    a weight of 0.
    """
    picked = jnp.zeros(target.shape, jnp.int32)
    while half := len(columns) // 2:
        left, right = columns[:half], columns[half:]
        goes_right = (target >= add_up(left)) & (add_up(right) > 0)
        target = jnp.where(goes_right, target - add_up(left), target)
        picked = jnp.where(goes_right, picked + half, picked)
        columns = [jnp.where(goes_right, *pair) for pair in zip(right, left, strict=True)]
    return picked, columns[0]


def add_up(columns: list[Array]) -> Array:
    half = len(columns) // 2
    return add_up(columns[:half]) + add_up(columns[half:]) if half else columns[0]


def decay(gap: Array) -> Array:
    """2^(-DECAY_BITS * gap), or 0 where `gap` is negative, written as a float's exponent."""
    exponent = jnp.where(gap >= 0, jnp.maximum(127 - DECAY_BITS * gap, 0), 0)
    return lax.bitcast_convert_type(exponent << 23, jnp.float32)
