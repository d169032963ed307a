"""Steering the compiler: its options, its device, forms that it compiles well, and few shapes.

Sizes are rounded up, so that corpora of about one size share their compiled programs.
"""

from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

Result = TypeVar("Result")
ROWS_IN_A_SUM = 8
# Tokens are drawn in chunks that fill an accelerator, or that stay in a CPU's cache.
WIDE_CHUNK_TOKENS, CPU_CHUNK_TOKENS = 2**22, 2**10
FEWEST_WIDE_CHUNK_TOKENS = 2**18
# Padding is nearly free on an accelerator until a corpus fills it. A CPU always pays for it.
SMALL_STEPS, LARGE_STEPS, CPU_STEPS = 2, 4, 16
LARGE_TOKENS = 2**24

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
    dtype = jnp.int8 if table.dtype == bool else None  # a quarter of the bytes to write
    parts = padded.reshape(-1, ROWS_IN_A_SUM, table.shape[1]).sum(axis=1, dtype=dtype)
    return lax.optimization_barrier(parts.ravel()).reshape(parts.shape).sum(axis=0)


def rounded(size: int, steps: int, least: int = 1) -> int:
    """Up to one of `steps` sizes in each doubling, and a multiple of `least`. 0 steps keep it."""
    if not steps:
        return size
    step = max(2 ** (size - 1).bit_length() // (2 * steps), least)
    return -(-size // step) * step


class Grid(NamedTuple):
    """How a corpus is laid out: `wide` for an accelerator, and with the steps of `rounded`."""

    wide: bool
    chunk_tokens: int
    steps: int = 0

    @classmethod
    def exact(cls, *, wide: bool) -> "Grid":
        return cls(wide, WIDE_CHUNK_TOKENS if wide else CPU_CHUNK_TOKENS)

    @classmethod
    def shared(cls, num_tokens: int, num_chains: int, *, wide: bool) -> "Grid":
        if not wide:
            return cls(wide, CPU_CHUNK_TOKENS, CPU_STEPS)
        # The chains fill the device together, and a chunk's temporaries are their largest.
        chunk_tokens = max(WIDE_CHUNK_TOKENS // num_chains, FEWEST_WIDE_CHUNK_TOKENS)
        return cls(wide, chunk_tokens, LARGE_STEPS if num_tokens > LARGE_TOKENS else SMALL_STEPS)
