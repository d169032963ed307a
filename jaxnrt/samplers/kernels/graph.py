"""Colour a graph, cut it into blocks, and visit them so that no two neighbours change together.

The sweeps are traced. The layout that they need, from `colour_graph` on, is made on the host.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
import rustworkx
from jax import Array, lax
from scipy import sparse

from jaxnrt.samplers.kernels.draws import exponential
from jaxnrt.samplers.kernels.xla import SMALL_STEPS, Grid, rounded, take_rows

# Neighbours are summed in fixed point: unlike float sums, integer ones repeat exactly on a GPU.
WHOLE_SHARE = 2**30
# A link's gain is summed as a whole number and a number of these, since float sums do not repeat on
# a GPU.
FRACTION = 2.0**-14
# Enough to fill an accelerator.
MOST_BLOCK_DOCS = 2**16
MOST_CHUNK_LINKS = 2**19
# Up to so many blocks, and rows in all of them, an accelerator's time goes to launching kernels.
FEW_BLOCKS, FEW_ROWS = 8, 2**14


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


def accept_by_colour(
    key: Array,
    old: Array,
    new: Array,
    log_ratios: Array,
    graph: Graph,
    log_factor: Callable[[Array, Array], Array],
) -> Array:
    """A Metropolis step: which nodes take their row of `new`. Linked nodes decide in turn.

    `log_ratios` is each node's log acceptance ratio without its links. `log_factor` is a link's
    log factor, and is symmetric in the two rows.
    """
    needed = -exponential(key, log_ratios.shape) - log_ratios

    def gain(accepted: Array, targets: Array, sources: Array) -> Array:
        has_moved, if_so, if_not = (take_rows(table, targets) for table in (accepted, new, old))
        others = jnp.where(has_moved, if_so, if_not)
        after, before = (log_factor(take_rows(table, sources), others) for table in (new, old))
        whole = jnp.round(after - before)
        parts = whole, jnp.round((after - before - whole) / FRACTION)
        return jnp.stack(parts, axis=1).astype(jnp.int32)

    def decide(block: Block, _: Array, gains: Array) -> Array:
        whole, fractions = gains.astype(jnp.float32).T
        return (whole + FRACTION * fractions > block.rows(needed))[:, None]

    return sweep_colours(jnp.zeros((len(old), 1), bool), graph, gain, graph.sources, decide)[:, 0]


def colour_graph(links: sparse.csr_array) -> np.ndarray:
    """A colour for each document, such that no two linked documents share one."""
    num_docs = links.shape[0]
    upper = sparse.triu(links, format="coo")
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(num_docs))
    graph.extend_from_edge_list(list(zip(upper.row.tolist(), upper.col.tolist(), strict=True)))
    colours = rustworkx.graph_greedy_color(graph)
    return _balanced(np.array([colours[doc] for doc in range(num_docs)]), links)


def _balanced(colours: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    """Every block is padded to the largest, so move documents from large classes to small ones.

    Those of one class have no link among them, and so can move together.
    """
    sizes, random = np.bincount(colours), np.random.default_rng(0)
    even = -(-len(colours) // len(sizes))
    for small in np.flatnonzero(sizes < even)[::-1]:
        is_free, moved = np.ones(len(colours), bool), np.flatnonzero(colours == small)
        for large in np.flatnonzero(sizes > even):
            if (count := min(even - sizes[small], sizes[large] - even)) > 0:
                is_free[links[moved].indices] = False
                moved = random.permutation(np.flatnonzero(is_free & (colours == large)))[:count]
                colours[moved] = small
                sizes[[small, large]] += len(moved), -len(moved)
    return colours


def deal_documents(
    colours: np.ndarray, lengths: np.ndarray, num_shards: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's node, and each colour's number of rows in a shard.

    Node n is row n // num_shards of shard n % num_shards. A row has one colour in all shards, so a
    colour's last row may be empty in some. The shards' tokens differ by at most one document's.
    """
    class_sizes = np.bincount(colours)
    class_rows = -(-class_sizes // num_shards)
    if num_shards == 1:
        return np.argsort(np.argsort(colours, kind="stable")), class_rows
    nodes, loads = np.empty(len(colours), np.int64), np.zeros(num_shards, np.int64)
    first_node = 0
    for members in np.split(np.lexsort((-lengths, colours)), np.cumsum(class_sizes)[:-1]):
        for start in range(0, len(members), num_shards):
            longest_first = members[start : start + num_shards]
            lightest_first = loads.argsort(kind="stable")[: len(longest_first)]
            nodes[longest_first] = first_node + lightest_first
            loads[lightest_first] += lengths[longest_first]
            first_node += num_shards
    return nodes, class_rows


def lay_out_links(
    links: sparse.csr_array, class_rows: np.ndarray, num_shards: int, grid: Grid
) -> tuple[Graph, LinkWeights, LinkWeights]:
    """From `links` between nodes: the graph, its plain weights, and those normalised by degree.

    A link is kept by the shard of its target. Each array has the shards one after another.
    """
    row_links = links.indptr[::num_shards]
    block_nodes = _cut_into_blocks(row_links, class_rows)
    # The number of colours swings easily, and an empty block costs an accelerator little.
    steps = min(grid.steps, SMALL_STEPS) if grid.wide else grid.steps
    num_blocks, block_size = _block_shape(block_nodes, len(row_links) - 1, steps)
    block_nodes = np.pad(block_nodes, (0, num_blocks + 1 - len(block_nodes)), "edge")
    degrees = np.diff(links.indptr)
    sources = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    kept = [np.flatnonzero(links.indices % num_shards == shard) for shard in range(num_shards)]
    block_links = np.array([np.searchsorted(own, row_links[block_nodes]) for own in kept])
    most_links = max(int(np.diff(block_links).max()), 1)
    chunk_size = min(rounded(most_links, grid.steps // 2), MOST_CHUNK_LINKS)
    length = max(map(len, kept)) + chunk_size
    if grid.steps:  # on a small graph, it follows from the other sizes
        length = rounded(max(length, min((num_blocks + 1) * chunk_size, MOST_CHUNK_LINKS)), 1)

    def by_shard(values: np.ndarray, fill: int = 0) -> Array:
        parts = [np.pad(values[own], (0, length - len(own)), constant_values=fill) for own in kept]
        return _indices(np.concatenate(parts))

    def share_out(weights: np.ndarray) -> LinkWeights:
        totals = np.bincount(sources, weights, len(degrees))
        # Rounding the running sum, not each share, keeps a hub's shares adding up to the whole.
        running = np.round(np.cumsum(weights / totals[sources]) * WHOLE_SHARE)
        by_row = totals.reshape(-1, num_shards).T.ravel().astype(np.float32)
        return LinkWeights._make([by_row, by_shard(np.diff(running, prepend=0))])

    is_small = num_blocks <= FEW_BLOCKS and num_blocks * block_size * num_shards <= FEW_ROWS
    graph = Graph(
        block_nodes=_indices(block_nodes),
        block_links=_indices(block_links.ravel()),
        sources=by_shard(sources, len(degrees)),
        targets=by_shard(links.indices // num_shards),
        block_size=block_size,
        chunk_size=chunk_size,
        one_chunk=most_links <= chunk_size,
        unrolled=grid.wide and is_small,
    )
    scale = np.maximum(degrees, 1) ** -0.5
    return graph, share_out(np.ones(links.nnz)), share_out(scale[sources] * scale[links.indices])


def _block_shape(block_nodes: np.ndarray, num_rows: int, steps: int) -> tuple[int, int]:
    """The number of blocks and their size. Each that is rounded on its own may compile anew."""
    count, largest = len(block_nodes) - 1, int(np.diff(block_nodes).max())
    if not steps:
        return count, largest
    count = rounded(count, steps)
    # Blocks of equal size would need no more.
    usual = math.ceil(num_rows / count * (1 + 1 / steps))
    return count, min(usual if largest <= usual else rounded(largest, steps // 2 or 1), num_rows)


def _indices(values: np.ndarray) -> Array:
    """They stay on the host until `place` gives each device its part."""
    return cast(Array, values.astype(np.int32))


def _cut_into_blocks(row_links: np.ndarray, class_rows: np.ndarray) -> np.ndarray:
    """Few blocks of like size, each with one chunk of links unless a single hub has more."""
    cuts = [0]
    for class_end in np.cumsum(class_rows):
        while (start := cuts[-1]) < class_end:
            first_link, rows_left = int(row_links[start]), class_end - start
            links_left = row_links[class_end] - first_link
            blocks_left = math.ceil(max(rows_left / MOST_BLOCK_DOCS, links_left / MOST_CHUNK_LINKS))
            fitting = int(np.searchsorted(row_links, first_link + MOST_CHUNK_LINKS, "right")) - 1
            cuts.append(min(start + math.ceil(rows_left / blocks_left), max(fitting, start + 1)))
    return np.array(cuts)
