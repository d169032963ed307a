"""The two places where the kernels steer the compiler."""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

Result = TypeVar("Result")


def take_rows(table: Array, rows: Array) -> Array:
    """`table[rows]` for non-negative `rows`; a row past the end reads the last one."""
    return table.at[rows].get(mode="clip", wrap_negative_indices=False)


def unfused(compute: Callable[[], Result]) -> Result:
    """`compute()`, which on a CPU is kept out of the loops that use its result.

    XLA otherwise repeats the work inside every consumer, in loops that it neither vectorises nor
    spreads over cores. jax 0.10 drops a plain `optimization_barrier` before it fuses, but a branch
    is a boundary in every version.
    """

    def never() -> Result:
        return jax.tree.map(jnp.zeros_like, jax.eval_shape(compute))

    def in_a_branch() -> Result:
        return lax.cond(lax.optimization_barrier(True), compute, never)

    return lax.platform_dependent(cpu=in_a_branch, default=compute)
