"""A corpus laid out as device arrays."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh
from jax.typing import ArrayLike
from scipy import sparse

from jaxnrt.samplers.colouring import colour_graph, deal_documents, lay_out_links
from jaxnrt.samplers.kernels.bits import subkey
from jaxnrt.samplers.kernels.categorical import VECTOR
from jaxnrt.samplers.kernels.graph import Graph, LinkWeights
from jaxnrt.samplers.kernels.tokens import Tokens
from jaxnrt.samplers.kernels.xla import on_accelerator, sum_rows
from jaxnrt.samplers.placement import SHARDED, WHOLE, make_mesh, mesh_shape, place, to_host
from jaxnrt.samplers.shapes import Grid, rounded

if TYPE_CHECKING:
    from jaxnrt.corpus import Corpus

# Tiny corpora all get one shape.
FEWEST_ROWS = 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Data:
    """What `prepare` returns. Its layout is private.

    Documents are renumbered by shard and colour: the user's document d is row `doc_rows[d]`. Rows
    that only level the shards or round the shape are not `is_document`. Inside a shard, `axis`
    names them all. The true sizes are arrays, so that a program serves any corpus of its shapes.
    """

    tokens: Tokens
    relative_lengths: Array
    is_document: Array
    graph: Graph
    plain_weights: LinkWeights
    normalized_weights: LinkWeights
    doc_rows: Array
    doc_spans: Array  # (D, 2); where each document's tokens begin, and how many it has
    num_docs: Array  # of the whole corpus, even inside a shard
    num_words: Array
    num_word_rows: int = field(metadata={"static": True})
    mesh: Mesh | None = field(default=None, metadata={"static": True})
    axis: str | None = field(default=None, metadata={"static": True})

    @property
    def num_rows(self) -> int:
        return self.is_document.shape[-1]

    def word_priors(self, eta: ArrayLike) -> Array:
        """A column. It is 0 in the rows that are padding, which thus get no share of a topic."""
        is_word = jnp.arange(self.num_word_rows, dtype=jnp.int32) < self.num_words
        return jnp.where(is_word, jnp.float32(eta), 0)[:, None]

    def total(self, values: Array) -> Array:
        """The sum over the shards."""
        return lax.psum(values, self.axis) if self.axis else values

    def sum_over_documents(self, table: Array) -> Array:
        """Inside a shard or outside, where `sum_rows` would gather the whole table."""
        return self.total(sum_rows(table)) if self.mesh is None else table.sum(axis=0)

    def largest(self, values: Array) -> Array:
        return lax.pmax(values.max(), self.axis) if self.axis else values.max()

    def own_key(self, key: Array) -> Array:
        """A key that no other shard has."""
        return subkey(key, lax.axis_index(self.axis)) if self.axis else key


def data_specs(data: Data) -> Any:
    specs = jax.tree.map(lambda _: SHARDED, data)
    whole: Any = WHOLE
    graph = replace(specs.graph, block_nodes=whole)
    names = "doc_rows", "doc_spans", "num_docs", "num_words"
    return replace(specs, graph=graph, **dict.fromkeys(names, whole))


def check_unsharded(data: Data) -> None:
    if data.mesh is not None:
        raise ValueError("only NRT's samplers run on several devices; prepare with devices=1")


def prepare(corpus: Corpus, *, wide: bool | None = None, devices: int | str = 1) -> Data:
    """Colour the link graph of `corpus` and put everything on the default device.

    `wide` cuts the tokens into an accelerator's long chunks; by default, if the device is one.
    `devices`, a number or "all", shards the documents for the slice and truncated samplers.
    """
    mesh, is_accelerated = make_mesh(devices), on_accelerator()
    return prepare_on(mesh, corpus, Grid.exact(wide=is_accelerated if wide is None else wide))


def prepare_on(mesh: Mesh | None, corpus: Corpus, grid: Grid) -> Data:
    if corpus.num_tokens == 0:
        raise ValueError("the corpus has no tokens: every document is empty")
    num_shards, lengths = mesh_shape(mesh)[1], corpus.counts.sum(axis=1)
    nodes, class_rows = deal_documents(colour_graph(corpus.links), lengths, num_shards)
    shard_rows, num_word_rows = (
        rounded(int(size), grid.steps, FEWEST_ROWS) for size in (class_rows.sum(), corpus.num_words)
    )
    num_rows, ends = shard_rows * num_shards, corpus.links.tocoo()
    links = sparse.csr_array((ends.data, (nodes[ends.row], nodes[ends.col])), (num_rows, num_rows))
    rows = (nodes % num_shards * shard_rows + nodes // num_shards).astype(np.int32)
    padding = num_rows, num_word_rows
    tokens, firsts = _list_tokens(corpus.counts, lengths, rows, num_shards, padding, grid)
    graph, plain_weights, normalized_weights = lay_out_links(links, class_rows, num_shards, grid)
    spare = 0, num_rows - len(rows) if grid.steps else 0
    tables: dict[str, Any] = {
        "relative_lengths": _relative_lengths(rows, lengths, num_rows),
        "is_document": np.bincount(rows, minlength=num_rows) > 0,
        "doc_rows": np.pad(rows, spare),
        "doc_spans": np.pad(np.column_stack([firsts, lengths]).astype(np.uint32), (spare, (0, 0))),
        "num_docs": np.array(len(rows), np.int32),
        "num_words": np.array(corpus.num_words, np.int32),
    }
    data = Data(
        tokens=tokens,
        graph=graph,
        plain_weights=plain_weights,
        normalized_weights=normalized_weights,
        num_word_rows=num_word_rows,
        mesh=mesh,
        **tables,
    )
    return place(data, data_specs(data), mesh)


def without_tokens(data: Data, is_hidden: np.ndarray) -> Data:
    """With some of the corpus's tokens turned into padding, so that the same programs serve."""
    docs, words = map(np.array, to_host(data.tokens))
    places = token_places(data)
    hidden = np.flatnonzero(is_hidden) if isinstance(places, slice) else places[is_hidden]
    rows, lost = doc_rows(data), np.bincount(docs.flat[hidden], minlength=data.num_rows)
    lengths = np.asarray(data.doc_spans)[: len(rows), 1] - lost[rows]
    docs.flat[hidden], words.flat[hidden] = data.num_rows, data.num_word_rows
    changed: Any = Tokens._make([docs, words]), _relative_lengths(rows, lengths, data.num_rows)
    tokens, relative_lengths = place(changed, SHARDED, data.mesh)
    return replace(data, tokens=tokens, relative_lengths=relative_lengths)


def doc_rows(data: Data) -> np.ndarray:
    """Where the layout has each document of the corpus."""
    return np.asarray(data.doc_rows)[: int(data.num_docs)]


def token_places(data: Data) -> np.ndarray | slice:
    """Where the layout has each token of the corpus, which orders them by document and word."""
    firsts, lengths = np.asarray(data.doc_spans).astype(np.int64).T
    if mesh_shape(data.mesh)[1] == 1:
        return slice(lengths.sum())
    places = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    return np.add(places, np.arange(len(places)), out=places)


def _relative_lengths(rows: np.ndarray, lengths: np.ndarray, num_rows: int) -> np.ndarray:
    return np.bincount(rows, lengths / lengths.mean(), num_rows).astype(np.float32)


def _list_tokens(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    rows: np.ndarray,
    num_shards: int,
    padding: tuple[int, int],
    grid: Grid,
) -> tuple[Tokens, np.ndarray]:
    """The shards one after another, each in the corpus's order; and each document's first token."""
    shards = rows // (padding[0] // num_shards)
    longest = rounded(int(np.bincount(shards, lengths).max()), grid.steps, FEWEST_ROWS)
    num_chunks = -(-longest // grid.chunk_tokens)
    length = longest + -longest % (num_chunks * VECTOR)
    docs, words = (np.full((num_shards, length), end, np.int32) for end in padding)
    firsts = np.empty_like(lengths)
    for shard in range(num_shards):
        members = np.flatnonzero(shards == shard)
        own, sizes = counts if num_shards == 1 else counts[members], lengths[members]
        docs[shard, : sizes.sum()] = np.repeat(rows[members], sizes)
        words[shard, : sizes.sum()] = np.repeat(own.indices, own.data)
        firsts[members] = shard * length + np.cumsum(sizes) - sizes
    chunks = (table.reshape(num_shards * num_chunks, -1) for table in (docs, words))
    return Tokens._make(chunks), firsts
