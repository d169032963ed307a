"""A corpus laid out as device arrays."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh
from scipy import sparse

from jaxnrt.kernels.graph import Graph, LinkWeights
from jaxnrt.kernels.tokens import Tokens
from jaxnrt.kernels.wide_tokens import VECTOR
from jaxnrt.kernels.xla import on_accelerator
from jaxnrt.samplers.colouring import colour_graph, deal_documents, lay_out_links
from jaxnrt.samplers.placement import SHARDED, WHOLE, make_mesh, mesh_shape, place

if TYPE_CHECKING:
    from jaxnrt.corpus import Corpus

# A chunk's sums stay in a CPU's cache. The wide layout has chunks that fill an accelerator.
MAX_CHUNK_TOKENS = 2**12
WIDE_CHUNK_TOKENS = 2**22
# A CPU takes so many documents' tokens word by word, so that a word's weights are fetched once.
TILE_DOCS = 128


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Data:
    """What `prepare` returns. Its layout is private.

    Documents are renumbered by shard and colour: the user's document d is row `doc_rows[d]`. Rows
    that only level the shards are not `is_document`. Inside a shard, `axis` names them all.
    """

    tokens: Tokens
    relative_lengths: Array
    is_document: Array
    graph: Graph
    plain_weights: LinkWeights
    normalized_weights: LinkWeights
    doc_rows: Array
    num_words: int = field(metadata={"static": True})
    wide: bool = field(default=False, metadata={"static": True})
    mesh: Mesh | None = field(default=None, metadata={"static": True})
    axis: str | None = field(default=None, metadata={"static": True})

    @property
    def num_docs(self) -> int:
        """Of the whole corpus, even inside a shard."""
        return self.doc_rows.shape[-1]

    @property
    def num_rows(self) -> int:
        return self.is_document.shape[-1]

    def total(self, values: Array) -> Array:
        """The sum over the shards."""
        return lax.psum(values, self.axis) if self.axis else values

    def largest(self, values: Array) -> Array:
        return lax.pmax(values.max(), self.axis) if self.axis else values.max()

    def own_key(self, key: Array) -> Array:
        """A key that no other shard has."""
        return jax.random.fold_in(key, lax.axis_index(self.axis)) if self.axis else key


def data_specs(data: Data) -> Any:
    specs = jax.tree.map(lambda _: SHARDED, data)
    whole: Any = WHOLE
    return replace(specs, graph=replace(specs.graph, block_nodes=whole), doc_rows=whole)


def check_unsharded(data: Data) -> None:
    if data.mesh is not None:
        raise ValueError("only NRT's samplers run on several devices; prepare with devices=1")


def prepare(corpus: Corpus, *, wide: bool | None = None, devices: int | str = 1) -> Data:
    """Colour the link graph of `corpus` and put everything on the default device.

    `wide` chooses the layout and kernels for an accelerator; by default, if the device is one.
    `devices`, a number or "all", shards the documents for the slice and truncated samplers.
    """
    return prepare_on(make_mesh(devices), corpus, wide)


def prepare_on(mesh: Mesh | None, corpus: Corpus, wide: bool | None = None) -> Data:
    wide = on_accelerator() if wide is None else wide
    if corpus.num_tokens == 0:
        raise ValueError("the corpus has no tokens: every document is empty")
    num_shards, lengths = mesh_shape(mesh)[1], corpus.counts.sum(axis=1)
    seats, class_rounds = deal_documents(colour_graph(corpus.links), lengths, num_shards)
    num_rounds, ends = int(class_rounds.sum()), corpus.links.tocoo()
    num_rows = num_rounds * num_shards
    links = sparse.csr_array((ends.data, (seats[ends.row], seats[ends.col])), (num_rows, num_rows))
    doc_rows = (seats % num_shards * num_rounds + seats // num_shards).astype(np.int32)
    graph, plain_weights, normalized_weights = lay_out_links(
        links, class_rounds, num_shards, wide=wide
    )
    by_row: dict[str, Any] = {
        "relative_lengths": np.bincount(doc_rows, lengths / lengths.mean(), num_rows).astype("f4"),
        "is_document": np.bincount(doc_rows, minlength=num_rows) > 0,
        "doc_rows": doc_rows,
    }
    data = Data(
        tokens=_list_tokens(corpus.counts, doc_rows, num_rounds, num_shards, wide),
        graph=graph,
        plain_weights=plain_weights,
        normalized_weights=normalized_weights,
        num_words=corpus.num_words,
        wide=wide,
        mesh=mesh,
        **by_row,
    )
    return place(data, data_specs(data), mesh)


def _list_tokens(
    counts: sparse.csr_array, doc_rows: np.ndarray, shard_rows: int, num_shards: int, wide: bool
) -> Tokens:
    """The shards one after another, each padded to the same number of chunks."""
    most = int(np.bincount(doc_rows // shard_rows, counts.sum(axis=1)).max())
    num_chunks = -(-most // (WIDE_CHUNK_TOKENS if wide else MAX_CHUNK_TOKENS))
    length = most + -most % (num_chunks * VECTOR if wide else num_chunks)
    docs = np.full((num_shards, length), shard_rows * num_shards, np.int32)
    words = np.full_like(docs, counts.shape[1])
    for shard in range(num_shards):
        members = np.flatnonzero(doc_rows // shard_rows == shard)
        members, end = members[np.argsort(doc_rows[members])], 0
        for first in range(0, len(members), TILE_DOCS):
            own = members[first : first + TILE_DOCS]
            tile = counts[own].tocoo()
            order = np.arange(tile.nnz) if wide else np.argsort(tile.col, kind="stable")
            repeats = tile.data[order]
            start, end = end, end + int(repeats.sum())
            docs[shard, start:end] = np.repeat(doc_rows[own][tile.row[order]], repeats)
            words[shard, start:end] = np.repeat(tile.col[order], repeats)
    return Tokens._make(table.reshape(num_shards * num_chunks, -1) for table in (docs, words))
