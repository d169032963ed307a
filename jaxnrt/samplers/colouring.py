"""Order the documents by colour, deal them to shards, and cut their links into blocks."""

import math
from typing import cast

import numpy as np
import rustworkx
from jax import Array
from scipy import sparse

from jaxnrt.samplers.kernels.graph import WHOLE_SHARE, Graph, LinkWeights
from jaxnrt.samplers.shapes import SMALL_STEPS, Grid, rounded

# Enough to fill an accelerator.
MOST_BLOCK_DOCS = 2**16
MOST_CHUNK_LINKS = 2**19
# Up to so many blocks, and rows in all of them, an accelerator's time goes to launching kernels.
FEW_BLOCKS, FEW_ROWS = 8, 2**14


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
