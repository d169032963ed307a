"""Order the documents by colour, deal them to shards, and cut their links into blocks."""

from typing import cast

import numpy as np
import rustworkx
from jax import Array
from scipy import sparse

from jaxnrt.kernels.graph import WHOLE_SHARE, Graph, LinkWeights

MAX_BLOCK_DOCS = 2**12
MAX_CHUNK_LINKS = 2**12
# The wide layout has pieces that fill an accelerator.
WIDE_BLOCK_DOCS = 2**14
WIDE_CHUNK_LINKS = 2**17


def colour_graph(links: sparse.csr_array) -> np.ndarray:
    """A colour for each document, such that no two linked documents share one."""
    num_docs = links.shape[0]
    upper = sparse.triu(links, format="coo")
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(num_docs))
    graph.extend_from_edge_list(list(zip(upper.row.tolist(), upper.col.tolist(), strict=True)))
    colours = rustworkx.graph_greedy_color(graph)
    return np.array([colours[doc] for doc in range(num_docs)])


def deal_documents(
    colours: np.ndarray, lengths: np.ndarray, num_shards: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's seat, and each colour's number of rounds.

    Seat n is on shard n % num_shards, in round n // num_shards. A round has one colour, and so a
    colour's last round may have empty seats. The shards' tokens differ by at most one document's.
    """
    class_sizes = np.bincount(colours)
    class_rounds = -(-class_sizes // num_shards)
    if num_shards == 1:
        return np.argsort(np.argsort(colours, kind="stable")), class_rounds
    seats, loads = np.empty(len(colours), np.int64), np.zeros(num_shards, np.int64)
    first_seat = 0
    for members in np.split(np.lexsort((-lengths, colours)), np.cumsum(class_sizes)[:-1]):
        for start in range(0, len(members), num_shards):
            longest_first = members[start : start + num_shards]
            lightest_first = loads.argsort(kind="stable")[: len(longest_first)]
            seats[longest_first] = first_seat + lightest_first
            loads[lightest_first] += lengths[longest_first]
            first_seat += num_shards
    return seats, class_rounds


def lay_out_links(
    links: sparse.csr_array, class_rounds: np.ndarray, num_shards: int, *, wide: bool
) -> tuple[Graph, LinkWeights, LinkWeights]:
    """From `links` between seats: the graph, its plain weights, and those normalised by degree.

    A link is kept by the shard of its target. Each array has the shards one after another.
    """
    round_links = links.indptr[::num_shards]
    cut = _cut_into_wide_blocks if wide else _cut_into_blocks
    block_nodes = cut(round_links, class_rounds)
    degrees = np.diff(links.indptr)
    sources = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    kept = [np.flatnonzero(links.indices % num_shards == shard) for shard in range(num_shards)]
    block_links = np.array([np.searchsorted(own, round_links[block_nodes]) for own in kept])
    most_links = max(int(np.diff(block_links).max()), 1)
    # Each block pads its last chunk; the narrow size keeps that small.
    narrow = min(links.nnz // (2 * num_shards * len(block_nodes)) + 1, MAX_CHUNK_LINKS)
    chunk_size = min(most_links, WIDE_CHUNK_LINKS) if wide else narrow
    length = max(map(len, kept)) + chunk_size

    def by_shard(values: np.ndarray, fill: int = 0) -> Array:
        parts = [np.pad(values[own], (0, length - len(own)), constant_values=fill) for own in kept]
        return _indices(np.concatenate(parts))

    def share_out(weights: np.ndarray) -> LinkWeights:
        totals = np.bincount(sources, weights, len(degrees))
        # Rounding the running sum, not each share, keeps a hub's shares adding up to the whole.
        running = np.round(np.cumsum(weights / totals[sources]) * WHOLE_SHARE)
        by_row = totals.reshape(-1, num_shards).T.ravel().astype(np.float32)
        return LinkWeights._make([by_row, by_shard(np.diff(running, prepend=0))])

    graph = Graph(
        block_nodes=_indices(block_nodes),
        block_links=_indices(block_links.ravel()),
        sources=by_shard(sources, len(degrees)),
        targets=by_shard(links.indices // num_shards),
        block_size=int(np.diff(block_nodes).max()),
        chunk_size=chunk_size,
        one_chunk=wide and most_links == chunk_size,
    )
    scale = np.maximum(degrees, 1) ** -0.5
    return graph, share_out(np.ones(links.nnz)), share_out(scale[sources] * scale[links.indices])


def _indices(values: np.ndarray) -> Array:
    """They stay on the host until `place` gives each device its part."""
    return cast(Array, values.astype(np.int32))


def _cut_into_blocks(round_links: np.ndarray, class_rounds: np.ndarray) -> np.ndarray:
    ends = np.cumsum(class_rounds)
    # Each class pads its last block; this size keeps that small.
    block_size = min(-(-ends[-1] // (2 * len(ends))), MAX_BLOCK_DOCS)
    starts = map(np.arange, ends - class_rounds, ends, [block_size] * len(ends))
    return np.concatenate([*starts, ends[-1:]])


def _cut_into_wide_blocks(round_links: np.ndarray, class_rounds: np.ndarray) -> np.ndarray:
    """As few blocks as can be, each with one chunk of links unless a single hub has more."""
    cuts = [0]
    for class_end in np.cumsum(class_rounds):
        while (start := cuts[-1]) < class_end:
            last_link = int(round_links[start]) + WIDE_CHUNK_LINKS
            fitting = int(np.searchsorted(round_links, last_link, side="right")) - 1
            cuts.append(min(class_end, start + WIDE_BLOCK_DOCS, max(fitting, start + 1)))
    return np.array(cuts)
