"""Visit the nodes of a graph so that no two neighbours are updated together."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels.xla import take_rows, unfused

# Neighbours are summed in fixed point: unlike float sums, integer ones repeat exactly on a GPU.
WHOLE_SHARE = 2**30


class LinkWeights(NamedTuple):
    """Each node's total link weight, and each link's part of it, out of WHOLE_SHARE."""

    totals: Array
    shares: Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Graph:
    """Nodes numbered by colour and cut into blocks of one colour; links in both directions.

    Block b is nodes `block_nodes[b]:block_nodes[b + 1]`, at most `block_size` of them, and links
    `block_links[b]:block_links[b + 1]`. The link arrays end in `chunk_size` entries of padding.
    With `one_chunk`, no block has more links than that.

    In one of S shards, the links are those whose target it holds, and source n is node n // S of
    shard n % S.
    """

    block_nodes: Array
    block_links: Array
    sources: Array
    targets: Array
    block_size: int = field(metadata={"static": True})
    chunk_size: int = field(metadata={"static": True})
    one_chunk: bool = field(default=False, metadata={"static": True})

    @property
    def num_ends(self) -> int:
        """Twice the number of links."""
        return len(self.sources) - self.chunk_size


class Block(NamedTuple):
    """What an update sees of the nodes it visits."""

    number: Array
    first_node: Array
    total_weight: Array
    neighbour_mean: Array

    def rows(self, table: Array) -> Array:
        return lax.dynamic_slice_in_dim(table, self.first_node, len(self.total_weight))


def sweep_colours(
    values: Array,
    graph: Graph,
    weights: LinkWeights,
    level: Callable[[Array], Array],
    update: Callable[[Block, Array], Array],
    axis: str | None = None,
) -> Array:
    """Replace the rows of `values` by `update(block, rows)`, block after block.

    `block.neighbour_mean` is the weighted mean over each node's neighbours of `level(values)`,
    which must be boolean or lie in [0, 1]. The loops are not unrolled, so compile time does not
    grow with the number of colours. The shards along `axis` send each other their parts of a
    block's sums, so none needs another's values.
    """
    size, chunk_size = graph.block_size, graph.chunk_size
    num_shards = lax.axis_size(axis) if axis else 1

    def neighbour_mean(values: Array, number: Array, first_node: Array) -> Array:
        first_link, end_link = graph.block_links[number], graph.block_links[number + 1]

        def add_chunk(chunk: Array, sums: Array) -> Array:
            start = first_link + chunk * chunk_size
            sources, targets, shares = (
                lax.dynamic_slice_in_dim(links, start, chunk_size)
                for links in (graph.sources, graph.targets, weights.shares)
            )
            levels = level(take_rows(values, targets))
            if levels.dtype == bool:
                terms = jnp.where(levels, shares[:, None], 0)
            else:
                terms = jnp.round(levels * shares[:, None]).astype(jnp.int32)
            # Links past the block's end reach only rows that are dropped, here or by `visit`.
            return sums.at[sources - first_node * num_shards].add(
                terms, mode="drop", wrap_negative_indices=False, indices_are_sorted=graph.one_chunk
            )

        sums = jnp.zeros((size * num_shards, values.shape[1]), jnp.int32)
        if graph.one_chunk:
            # An accelerator would wait for the host to learn the length of a loop.
            sums = add_chunk(jnp.int32(0), sums)
        else:
            num_chunks = (end_link - first_link + chunk_size - 1) // chunk_size
            sums = lax.fori_loop(0, num_chunks, add_chunk, sums)
        if num_shards > 1:
            sums = lax.psum_scatter(sums.reshape(size, num_shards, -1).swapaxes(0, 1), axis)
        return sums.astype(jnp.float32) / WHOLE_SHARE

    def visit(number: Array, values: Array) -> Array:
        start, end = graph.block_nodes[number], graph.block_nodes[number + 1]
        # Near the last node the window moves back, to stay inside the array.
        first_node = jnp.minimum(start, len(values) - size)
        nodes = first_node + jnp.arange(size, dtype=jnp.int32)[:, None]
        totals = lax.dynamic_slice_in_dim(weights.totals, first_node, size)[:, None]
        block = Block(number, first_node, totals, neighbour_mean(values, number, first_node))
        old = block.rows(values)
        new = unfused(lambda: jnp.where((start <= nodes) & (nodes < end), update(block, old), old))
        return lax.dynamic_update_slice_in_dim(values, new, first_node, axis=0)

    return lax.fori_loop(0, len(graph.block_nodes) - 1, visit, values)
