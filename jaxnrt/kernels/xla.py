"""The places where the kernels steer the compiler."""

import math
from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

Result = TypeVar("Result")

COMPILER_OPTIONS = {
    # XLA would otherwise pick GPU kernels by timing them, and since they round their sums
    # differently, one seed could give different chains in two processes.
    "xla_gpu_autotune_level": 0,
    # It would otherwise use half of an AVX-512 register.
    "xla_cpu_prefer_vector_width": 512,
}


def on_accelerator() -> bool:
    """Whether new arrays go to a GPU or TPU."""
    device = jax.default_device.value or jax.default_backend()
    return getattr(device, "platform", device) != "cpu"


def take_rows(table: Array, rows: Array) -> Array:
    """`table[rows]` for non-negative `rows`; a row past the end reads the last one."""
    return table.at[rows].get(mode="clip", wrap_negative_indices=False)


def take_part(table: Array, starts: tuple[ArrayLike, ...], sizes: tuple[int, ...]) -> Array:
    """For each entry of `starts`, the part of `table` that begins there, flattened.

    A CPU vectorises this along the part, which it does not do for rows of a reshaped table. A
    start past the end moves back, as in `take_rows`.
    """
    corners = (start.astype(jnp.uint32) for start in jnp.broadcast_arrays(*starts))
    return jax.vmap(lambda *corner: lax.dynamic_slice(table, corner, sizes).ravel())(*corners)


def unfused(compute: Callable[[], Result]) -> Result:
    """`compute()`, which on a CPU is kept out of the loops that use its result.

    XLA otherwise repeats the work inside every consumer, in loops that it neither vectorises nor
    spreads over cores. jax 0.10 drops a plain `optimization_barrier` before it fuses, but a branch
    is a boundary in every version.
    """
    compute = jax.jit(compute, inline=True)  # traced once for its three uses

    def never() -> Result:
        return jax.tree.map(jnp.zeros_like, jax.eval_shape(compute))

    def in_a_branch() -> Result:
        return lax.cond(lax.optimization_barrier(True), compute, never)

    return lax.platform_dependent(cpu=in_a_branch, default=compute)


def stored(values: Array) -> Array:
    """`values`, kept out of the sum that uses them, for which a GPU starts too few threads."""
    return lax.platform_dependent(values, cpu=lambda same: same, default=lax.optimization_barrier)


def row_sums(term: Callable[..., Array], *tables: Array) -> Array:
    """`term(*tables).sum(axis=1)`. A CPU stores what it sums, so bands are added up beforehand."""

    def in_bands() -> Array:
        # Narrower bands would not be vectorised.
        num_bands = math.gcd(tables[0].shape[1] // 16, 8) if tables[0].shape[1] % 16 == 0 else 1
        bands = [jnp.split(table, num_bands, axis=1) for table in tables]
        return unfused(lambda: reduce(jnp.add, map(term, *bands))).sum(axis=1)

    return lax.platform_dependent(cpu=in_bands, default=lambda: term(*tables).sum(axis=1))


def select(condition: Array, chosen: Result, other: Result) -> Result:
    """`where` over trees. Unlike a branch, it needs no host, and `vmap` copies no shared input."""
    return jax.tree.map(lambda a, b: a if a is b else jnp.where(condition, a, b), chosen, other)
