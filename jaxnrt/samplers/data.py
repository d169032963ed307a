"""A corpus laid out as device arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
import rustworkx
from jax import Array
from scipy import sparse

from jaxnrt.kernels.graph import WHOLE_SHARE, Graph, LinkWeights
from jaxnrt.kernels.tokens import Tokens

if TYPE_CHECKING:
    from jaxnrt.corpus import Corpus

MAX_CHUNK_TOKENS = 2**15
MAX_BLOCK_DOCS = 2**12
MAX_CHUNK_LINKS = 2**12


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

    @property
    def num_docs(self) -> int:
        return self.doc_rows.shape[-1]


def prepare(corpus: Corpus) -> Data:
    """Colour the link graph of `corpus` and put everything on the default device."""
    if corpus.num_tokens == 0:
        raise ValueError("the corpus has no tokens: every document is empty")
    colours = colour_graph(corpus.links)
    order = np.argsort(colours, kind="stable")
    counts = corpus.counts[order]
    links = corpus.links[order][:, order]
    lengths = counts.sum(axis=1)
    degrees = np.diff(links.indptr)
    graph = _cut_into_blocks(links, np.bincount(colours))
    scale = np.maximum(degrees, 1) ** -0.5
    normalized = np.repeat(scale, degrees) * scale[links.indices]
    return Data(
        tokens=_list_tokens(counts),
        relative_lengths=jnp.asarray(lengths / lengths.mean(), jnp.float32),
        graph=graph,
        plain_weights=_share_out(links, np.ones(links.nnz), graph.chunk_size),
        normalized_weights=_share_out(links, normalized, graph.chunk_size),
        doc_rows=_indices(np.argsort(order)),
        num_words=corpus.num_words,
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


def _list_tokens(counts: sparse.csr_array) -> Tokens:
    entries = counts.tocoo()
    num_tokens = int(entries.data.sum())
    num_chunks = -(-num_tokens // MAX_CHUNK_TOKENS)

    def as_chunks(owners: np.ndarray, past_the_end: int) -> Array:
        by_token = np.repeat(owners.astype(np.int32), entries.data)
        return _indices(by_token, -num_tokens % num_chunks, past_the_end).reshape(num_chunks, -1)

    return Tokens(as_chunks(entries.row, counts.shape[0]), as_chunks(entries.col, counts.shape[1]))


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
    return jax.device_put(np.pad(values.astype(np.int32), (0, padding), constant_values=fill))
