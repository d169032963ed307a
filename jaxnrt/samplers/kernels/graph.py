"""Visit the nodes of a graph so that no two neighbours are updated together."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.kernels.xla import take_rows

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
    With `one_chunk`, no block has more links than that. If `unrolled`, a pass needs no loop and
    clears the sums of all blocks at once.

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
    unrolled: bool = field(default=False, metadata={"static": True})


class Block(NamedTuple):
    """Nodes that are updated together, in a window of `size` rows."""

    number: Array
    first_node: Array
    size: int

    def rows(self, table: Array) -> Array:
        return lax.dynamic_slice_in_dim(table, self.first_node, self.size)


def sweep_colours(
    values: Array,
    graph: Graph,
    term: Callable[..., Array],
    by_link: Array,
    update: Callable[[Block, Array, Array], Array],
    axis: str | None = None,
) -> Array:
    """Replace the rows of each block in turn by `update(block, its rows, sums)`.

    The sums are over each node's links, of the int32 rows `term(values, targets, by_link)`. The
    shards along `axis` send each other their parts of them, so none needs another's values.
    """
    num_blocks, num_shards = len(graph.block_nodes) - 1, lax.axis_size(axis) if axis else 1
    window = graph.block_size * num_shards
    at_once = num_blocks if graph.unrolled else 1
    width = jax.eval_shape(term, values, graph.targets[:1], by_link[:1]).shape[1]

    def visit(number: Array, values: Array, table: Array, offset: int) -> tuple[Array, Array]:
        start, end = graph.block_nodes[number], graph.block_nodes[number + 1]
        first_link, end_link = graph.block_links[number], graph.block_links[number + 1]
        # Near the last node the window moves back, to stay inside the array.
        block = Block(number, jnp.minimum(start, len(values) - graph.block_size), graph.block_size)

        def add_chunk(chunk: Array | int, table: Array) -> Array:
            first = first_link + chunk * graph.chunk_size
            sources, *given = (
                lax.dynamic_slice_in_dim(links, first, graph.chunk_size)
                for links in (graph.sources, graph.targets, by_link)
            )
            rows = offset + sources - block.first_node * num_shards
            rows = jnp.where(sources < end * num_shards, rows, len(table))
            # Told that the rows are sorted, XLA would give a GPU too few threads.
            return table.at[rows].add(
                term(values, *given), mode="drop", wrap_negative_indices=False
            )

        table = add_chunk(0, table)
        if not graph.one_chunk:  # an accelerator waits for the host to learn the length of a loop
            table = lax.fori_loop(
                1, -((first_link - end_link) // graph.chunk_size), add_chunk, table
            )
        sums = table[offset : offset + window]
        if num_shards > 1:
            sums = lax.psum_scatter(sums.reshape(-1, num_shards, width).swapaxes(0, 1), axis)
        nodes = block.first_node + jnp.arange(graph.block_size, dtype=jnp.int32)[:, None]
        old = block.rows(values)
        new = jnp.where((start <= nodes) & (nodes < end), update(block, old, sums), old)
        return lax.dynamic_update_slice_in_dim(values, new, block.first_node, axis=0), table

    def visit_several(turn: Array, values: Array) -> Array:
        table = jnp.zeros((at_once * window, width), jnp.int32)
        for place in range(at_once):
            values, table = visit(turn * at_once + place, values, table, place * window)
        return values

    return lax.fori_loop(0, num_blocks // at_once, visit_several, values)


def sweep_means(
    values: Array,
    graph: Graph,
    weights: LinkWeights,
    update: Callable[[Block, Array, Array], Array],
    levels: Callable[[Array, Array], Array] = take_rows,
    axis: str | None = None,
) -> Array:
    """As `sweep_colours`, with each node's mean of `levels(values, targets)` in place of sums.

    The levels are boolean or lie in [0, 1]. A node without links gets a mean of 0.
    """

    def term(values: Array, targets: Array, shares: Array) -> Array:
        if (own := levels(values, targets)).dtype == bool:
            return jnp.where(own, shares[:, None], 0)
        return jnp.round(own * shares[:, None]).astype(jnp.int32)

    def by_mean(block: Block, old: Array, sums: Array) -> Array:
        return update(block, old, sums.astype(jnp.float32) / WHOLE_SHARE)

    return sweep_colours(values, graph, term, weights.shares, by_mean, axis)
