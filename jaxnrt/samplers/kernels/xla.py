"""The places where the kernels steer the compiler."""

from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

Result = TypeVar("Result")
ROWS_IN_A_SUM = 8

COMPILER_OPTIONS = {
    # XLA would otherwise pick GPU kernels by timing them, and since they round their sums
    # differently, one seed could give different chains in two processes.
    "xla_gpu_autotune_level": 0,
}
# In place of `jax.jit`, for whatever a fit compiles.
program = partial(jax.jit, compiler_options=COMPILER_OPTIONS)


def default_device() -> Any:
    """The one that new arrays go to. This starts JAX, and says so plainly if it cannot."""
    chosen = jax.default_device.value
    try:
        return chosen if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)[0]
    except (AssertionError, RuntimeError) as error:
        if not (platforms := jax.config.values["jax_platforms"]):
            raise
        cause = " ".join(str(error).split()) or "no card is visible"
        raise ValueError(
            f"JAX_PLATFORMS is {platforms!r}, but JAX cannot start there ({cause}); "
            "unset it, or set it to cpu"
        ) from error


def on_accelerator() -> bool:
    """Whether new arrays go to a GPU or TPU."""
    return bool(default_device().platform != "cpu")


def take_rows(table: Array, rows: Array) -> Array:
    """`table[rows]` for non-negative `rows`; a row past the end reads the last one."""
    return table.at[rows].get(mode="clip", wrap_negative_indices=False)


def select(condition: Array, chosen: Result, other: Result) -> Result:
    """`where` over trees. Unlike a branch, it needs no host, and `vmap` copies no shared input."""
    return jax.tree.map(lambda a, b: a if a is b else jnp.where(condition, a, b), chosen, other)


def sum_rows(table: Array) -> Array:
    """`table.sum(axis=0)`, for which XLA would transpose all tables of that shape under vmap."""
    padded = jnp.pad(table, ((0, -len(table) % ROWS_IN_A_SUM), (0, 0)))
    parts = padded.reshape(-1, ROWS_IN_A_SUM, table.shape[1]).sum(axis=1)
    return lax.optimization_barrier(parts.ravel()).reshape(parts.shape).sum(axis=0)
