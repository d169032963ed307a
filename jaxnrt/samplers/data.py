"""A corpus laid out as device arrays."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
import rustworkx
from jax import Array
from scipy import sparse

from jaxnrt.kernels.graph import WHOLE_SHARE, Graph, LinkWeights
from jaxnrt.kernels.tokens import Tokens
from jaxnrt.kernels.wide_tokens import VECTOR
from jaxnrt.kernels.xla import on_accelerator

if TYPE_CHECKING:
    from jaxnrt.corpus import Corpus

MAX_CHUNK_TOKENS = 2**15
MAX_BLOCK_DOCS = 2**12
MAX_CHUNK_LINKS = 2**12
# The wide layout has pieces that fill an accelerator.
WIDE_CHUNK_TOKENS = 2**22
WIDE_BLOCK_DOCS = 2**14
WIDE_CHUNK_LINKS = 2**17


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Data:
    """What `prepare` returns. Its layout is private.

    Documents are renumbered by colour: the user's document d is row `doc_rows[d]`.
    """

    tokens: Tokens
    relative_lengths: Array
    graph: Graph
    plain_weights: LinkWeights
    normalized_weights: LinkWeights
    doc_rows: Array
    num_words: int = field(metadata={"static": True})
    wide: bool = field(default=False, metadata={"static": True})

    @property
    def num_docs(self) -> int:
        return self.doc_rows.shape[-1]


def prepare(corpus: Corpus, *, wide: bool | None = None) -> Data:
    """Colour the link graph of `corpus` and put everything on the default device.

    `wide` chooses the layout and kernels for an accelerator; by default, if the device is one.
    """
    wide = on_accelerator() if wide is None else wide
    if corpus.num_tokens == 0:
        raise ValueError("the corpus has no tokens: every document is empty")
    colours = colour_graph(corpus.links)
    order = np.argsort(colours, kind="stable")
    counts = corpus.counts[order]
    links = corpus.links[order][:, order]
    lengths = counts.sum(axis=1)
    degrees = np.diff(links.indptr)
    graph = (_cut_into_wide_blocks if wide else _cut_into_blocks)(links, np.bincount(colours))
    scale = np.maximum(degrees, 1) ** -0.5
    normalized = np.repeat(scale, degrees) * scale[links.indices]
    return Data(
        tokens=_list_tokens(counts, lengths, wide),
        relative_lengths=jnp.asarray(lengths / lengths.mean(), jnp.float32),
        graph=graph,
        plain_weights=_share_out(links, np.ones(links.nnz), graph.chunk_size),
        normalized_weights=_share_out(links, normalized, graph.chunk_size),
        doc_rows=_indices(np.argsort(order)),
        num_words=corpus.num_words,
        wide=wide,
    )


def colour_graph(links: sparse.csr_array) -> np.ndarray:
    """A colour for each document, such that no two linked documents share one."""
    num_docs = links.shape[0]
    upper = sparse.triu(links, format="coo")
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(num_docs))
    graph.extend_from_edge_list(list(zip(upper.row.tolist(), upper.col.tolist(), strict=True)))
    colours = rustworkx.graph_greedy_color(graph)
    return np.array([colours[doc] for doc in range(num_docs)])


def _list_tokens(counts: sparse.csr_array, lengths: np.ndarray, wide: bool) -> Tokens:
    num_docs, num_words = counts.shape
    num_tokens = int(lengths.sum())
    num_chunks = -(-num_tokens // (WIDE_CHUNK_TOKENS if wide else MAX_CHUNK_TOKENS))
    padding = -num_tokens % (num_chunks * VECTOR if wide else num_chunks)
    docs = np.repeat(np.arange(num_docs, dtype=np.int32), lengths)
    words = np.repeat(counts.indices, counts.data)
    return Tokens(
        _indices(docs, padding, num_docs).reshape(num_chunks, -1),
        _indices(words, padding, num_words).reshape(num_chunks, -1),
    )


def _cut_into_blocks(links: sparse.csr_array, class_sizes: np.ndarray) -> Graph:
    num_docs = links.shape[0]
    # Each class pads its last block, and each block its last chunk; these sizes keep that small.
    block_size = min(-(-num_docs // (2 * len(class_sizes))), MAX_BLOCK_DOCS)
    ends = np.cumsum(class_sizes)
    starts = [
        np.arange(end - size, end, block_size) for size, end in zip(class_sizes, ends, strict=True)
    ]
    block_nodes = np.concatenate([*starts, [num_docs]])
    chunk_size = min(links.nnz // (2 * len(block_nodes)) + 1, MAX_CHUNK_LINKS)
    return _as_graph(links, block_nodes, block_size, chunk_size)


def _cut_into_wide_blocks(links: sparse.csr_array, class_sizes: np.ndarray) -> Graph:
    """As few blocks as can be, each with one chunk of links unless a single hub has more."""
    cuts = [0]
    for class_end in np.cumsum(class_sizes):
        while (start := cuts[-1]) < class_end:
            last_link = int(links.indptr[start]) + WIDE_CHUNK_LINKS
            fitting = int(np.searchsorted(links.indptr, last_link, side="right")) - 1
            cuts.append(min(class_end, start + WIDE_BLOCK_DOCS, max(fitting, start + 1)))
    block_nodes = np.array(cuts)
    most_links = max(int(np.diff(links.indptr[block_nodes]).max()), 1)
    chunk_size = min(most_links, WIDE_CHUNK_LINKS)
    graph = _as_graph(links, block_nodes, int(np.diff(block_nodes).max()), chunk_size)
    return replace(graph, one_chunk=most_links == chunk_size)


def _as_graph(
    links: sparse.csr_array, block_nodes: np.ndarray, block_size: int, chunk_size: int
) -> Graph:
    num_docs = links.shape[0]
    sources = np.repeat(np.arange(num_docs), np.diff(links.indptr))
    return Graph(
        block_nodes=_indices(block_nodes),
        block_links=_indices(links.indptr[block_nodes]),
        sources=_indices(sources, chunk_size, num_docs),
        targets=_indices(links.indices, chunk_size),
        block_size=block_size,
        chunk_size=chunk_size,
    )


def _share_out(links: sparse.csr_array, weights: np.ndarray, padding: int) -> LinkWeights:
    degrees = np.diff(links.indptr)
    totals = sparse.csr_array((weights, links.indices, links.indptr), links.shape).sum(axis=1)
    # Rounding the running sum, not each share, keeps a hub's shares adding up to the whole.
    running = np.round(np.cumsum(weights / np.repeat(totals, degrees)) * WHOLE_SHARE)
    shares = np.diff(running, prepend=0)
    return LinkWeights(jnp.asarray(totals, jnp.float32), _indices(shares, padding))


def _indices(values: np.ndarray, padding: int = 0, fill: int = 0) -> Array:
    values = values.astype(np.int32, copy=False)
    return jax.device_put(np.pad(values, (0, padding), constant_values=fill))
