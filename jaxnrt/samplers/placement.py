"""A grid of devices, and moving arrays between it and the hosts."""

import math
import os
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.posterior.priors import check_devices
from jaxnrt.samplers.kernels.xla import default_device

Tree = TypeVar("Tree")
# The axes of the grid. A group of devices runs some of the chains; each of them holds one shard.
GROUPS, SHARDS = "groups", "shards"
WHOLE, SHARDED = PartitionSpec(), PartitionSpec(SHARDS)
# Other hosts' parts of a larger table arrive in pieces, so that no device holds all of it.
MOST_GATHERED_CELLS = 2**20


def make_mesh(devices: int | str, num_chains: int = 1) -> Mesh | None:
    """Chains are spread first, as they exchange nothing. One device needs no mesh."""
    check_devices(devices)
    if devices == 1:
        return None
    _make_cores_devices(_cores() if devices == "all" else min(int(devices), _cores()))
    default_device()
    present = jax.devices()
    count = len(present) if devices == "all" else int(devices)
    if count > len(present):
        remedy = "use fewer"
        if present[0].platform == "cpu":
            remedy += f", or set JAX_NUM_CPU_DEVICES={count} before Python starts"
        raise ValueError(f"devices is {count}, but JAX has {len(present)}; {remedy}")
    if count < len(present) and jax.process_count() > 1:
        raise ValueError(f"several processes must use all {len(present)} devices, or one each")
    grid = np.reshape(present[:count], (math.gcd(count, num_chains), -1))
    return Mesh(grid, (GROUPS, SHARDS)) if count > 1 else None


def _make_cores_devices(count: int) -> None:
    """Unless the user has set their number, or runs several processes."""
    is_set = jax.config.values["jax_num_cpu_devices"] > 0
    is_set |= "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if is_set or count == 1 or jax.distributed.is_initialized():
        return
    try:
        jax.config.update("jax_num_cpu_devices", count)
    except RuntimeError:
        if jax.default_backend() == "cpu":
            warn_at_caller(
                f"JAX has already started with one CPU device; for {count}, set "
                f"JAX_NUM_CPU_DEVICES={count} before Python starts",
                UserWarning,
            )


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def mesh_shape(mesh: Mesh | None) -> tuple[int, int]:
    """The number of groups, and of shards in each."""
    return (1, 1) if mesh is None else (mesh.shape[GROUPS], mesh.shape[SHARDS])


def place(tree: Tree, specs: Any, mesh: Mesh | None, *, has_chains: bool = False) -> Tree:
    """Lay `tree` out as `specs` say, inside `jit` or outside. Each host copies its own parts."""
    if mesh is None:
        return jax.device_put(tree)

    def place_table(spec: PartitionSpec, table: Any) -> jax.Array:
        sharding = NamedSharding(mesh, PartitionSpec(GROUPS, *spec) if has_chains else spec)
        if isinstance(table, jax.Array):
            return jax.lax.with_sharding_constraint(table, sharding)
        return jax.make_array_from_callback(table.shape, sharding, table.__getitem__)

    return jax.tree.map(place_table, jax.tree.broadcast(specs, tree), tree)


def to_host(tree: Tree) -> Tree:
    """As NumPy arrays. Where an array spans several processes, all of them must call this."""

    def fetch(table: Any) -> np.ndarray:
        if not isinstance(table, jax.Array) or table.is_fully_addressable:
            return np.asarray(table)
        is_large = table.ndim > 1 and table.size > MOST_GATHERED_CELLS
        width = table.shape[-1] if table.ndim else 1
        step = -(-width // jax.device_count())
        if not is_large or table.is_fully_replicated:
            return multihost_utils.process_allgather(table, tiled=True)
        pieces = (table[..., start : start + step] for start in range(0, width, step))
        return np.concatenate(
            [multihost_utils.process_allgather(piece, tiled=True) for piece in pieces], axis=-1
        )

    return jax.tree.map(fetch, tree)


def from_each_host(values: Any) -> np.ndarray:
    """Every process's small array of `values`, along a first axis."""
    return np.asarray(multihost_utils.process_allgather(np.asarray(values)))
