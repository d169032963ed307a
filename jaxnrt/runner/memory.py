"""How much memory NRT's sweeps need, and how much there is."""

from pathlib import Path
from typing import Any

import jax
import psutil

from jaxnrt.corpus.notices import counted
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import failing_together, mesh_shape

# Bytes for a document's slot, a word's slot and a token: what a chain keeps, with its averages, and
# the temporaries that XLA reports for a sweep.
KEPT = 13, 12, 8
TEMPORARY, WIDE_TEMPORARY = (20, 16, 8), (6, 6, 7)
BETA_FIELD = 4
# A container's limit, under version 2 and version 1 of Linux's control groups.
CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def needed_bytes(data: Data, config: Config, num_chains: int, *, num_copies: int = 1) -> int:
    """On one device, or on all that share a CPU's memory, for `config.capacity` slots.

    Of `num_copies` of the chains, one sweeps at a time.
    """
    num_teams, num_shards = mesh_shape(data.mesh)
    rows, tokens = data.num_rows // num_shards, data.tokens.docs.size // num_shards
    sizes = rows * config.capacity, data.num_words * config.capacity, tokens
    kept, temporary = (
        sum(size * cost for size, cost in zip(sizes, costs, strict=True))
        for costs in (KEPT, WIDE_TEMPORARY if data.wide else TEMPORARY)
    )
    kept += BETA_FIELD * sizes[0] * (config.field == "beta")
    corpus = sum(table.nbytes for table in jax.tree.leaves(data))
    on_each = corpus // num_shards + num_chains // num_teams * (num_copies * kept + temporary)
    return on_each * max(sum(device.platform == "cpu" for device in _devices(data)), 1)


def total_bytes(data: Data) -> int:
    """All the memory of a device that holds `data`, whatever else is using it."""
    if limit := (_devices(data)[0].memory_stats() or {}).get("bytes_limit"):
        return int(limit)
    texts = (path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists())
    machine = psutil.virtual_memory().total + psutil.swap_memory().total
    return min([machine, *(int(text) for text in texts if text.isdigit())])


def _devices(data: Data) -> list[Any]:
    return list(data.doc_rows.sharding.addressable_devices)


def check_memory(data: Data, config: Config, num_chains: int, *, num_copies: int = 1) -> int:
    """The bytes needed, or a MemoryError that says how to need fewer."""
    needed, total = needed_bytes(data, config, num_chains, num_copies=num_copies), total_bytes(data)
    remedies = ["fewer topics (max_topics, or a lower detail)", "fewer words or documents"]
    # The devices of a CPU share its memory, and each has its own table of words.
    remedies += ["more devices"] if data.wide else ["fewer devices"] * (data.mesh is not None)
    remedies += ["fewer chains"] * (num_chains > 1)
    remedies += ["numbers for coupling and smoothing, which spares a trial"] * (num_copies > 1)
    with failing_together(data.mesh):
        if needed > total:
            raise MemoryError(
                f"{counted(num_chains, 'chain')} with {config.capacity:,} topic slots would need "
                f"about {in_gigabytes(needed)} of memory, and there are {in_gigabytes(total)}; "
                f"use {', or '.join(remedies)}"
            )
    return needed


def in_gigabytes(num_bytes: int) -> str:
    return f"{num_bytes / 1e9:,.1f} GB"
