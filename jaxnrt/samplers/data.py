"""A corpus laid out as arrays on a grid of devices, and moving arrays between it and the hosts."""

import math
import os
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax.typing import ArrayLike
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.posterior.priors import check_devices, check_slots
from jaxnrt.posterior.repeats import run_lengths, token_ranks
from jaxnrt.samplers.kernels.draws import subkey
from jaxnrt.samplers.kernels.graph import (
    Graph,
    LinkWeights,
    colour_graph,
    deal_documents,
    lay_out_links,
)
from jaxnrt.samplers.kernels.tokens import VECTOR, Allocation, Tokens, block_shape, count_topics
from jaxnrt.samplers.kernels.xla import Grid, default_device, on_accelerator, rounded, sum_rows

Tree = TypeVar("Tree")
# The axes of the grid. A group of devices runs some of the chains; each of them holds one shard.
GROUPS, SHARDS = "groups", "shards"
WHOLE, SHARDED = PartitionSpec(), PartitionSpec(SHARDS)
# Other hosts' parts of a larger table arrive in pieces, so that no device holds all of it.
MOST_GATHERED_CELLS = 2**20
# Tiny corpora all get one shape.
FEWEST_ROWS = 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Data:
    """What `prepare` returns. Its layout is private.

    Documents are renumbered by shard and colour: the user's document d is row `doc_rows[d]`. Rows
    that only level the shards or round the shape are not `is_document`. Inside a shard, `axis`
    names them all. The true sizes are arrays, so that a program serves any corpus of its shapes.
    A layout with no rounded shape, as `prepare` makes, also has them as its `exact_sizes`.
    """

    tokens: Tokens
    ranks: Array  # of each token, among those of its word in its document
    relative_lengths: Array
    is_document: Array
    graph: Graph
    plain_weights: LinkWeights
    normalized_weights: LinkWeights
    doc_rows: Array
    doc_spans: Array  # (D, 2); where each document's tokens begin, and how many it has
    word_weights: Array  # each word's eta over their mean, so that no sweep has to sum them
    num_docs: Array  # of the whole corpus, even inside a shard
    num_words: Array
    num_tokens: Array  # float32
    num_word_rows: int = field(metadata={"static": True})
    # The numbers of documents, words and tokens.
    exact_sizes: tuple[int, int, int] | None = field(default=None, metadata={"static": True})
    mesh: Mesh | None = field(default=None, metadata={"static": True})
    axis: str | None = field(default=None, metadata={"static": True})

    @property
    def num_rows(self) -> int:
        return self.is_document.shape[-1]

    def word_priors(self, eta: ArrayLike) -> Array:
        """A column. It is 0 in the rows that are padding, which thus get no share of a topic."""
        return jnp.float32(eta) * self.word_weights[:, None]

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
    names = "doc_rows", "doc_spans", "word_weights", "num_docs", "num_words", "num_tokens"
    return replace(specs, graph=graph, **dict.fromkeys(names, whole))


def check_capacity(data: Data, capacity: int) -> None:
    check_slots(data.num_rows, data.num_word_rows, math.prod(block_shape(capacity)))


def count_unsharded(topics: Array, data: Data, num_topics: int) -> Allocation:
    """The counts that LDA, RTM and CTM start from."""
    if data.mesh is not None:
        raise ValueError("only NRT's samplers run on several devices; prepare with devices=1")
    check_capacity(data, num_topics)
    return count_topics(data.tokens, topics, (data.num_rows, data.num_word_rows, num_topics))


def prepare(corpus: Corpus, *, wide: bool | None = None, devices: int | str = 1) -> Data:
    """Lay a corpus out on the default device, as the `data` of `init` and `step`.

    `wide` chooses the layout for accelerators, by default on a GPU or TPU. `devices` is a number of
    them to shard the documents over, or "all"; only `slice` and `truncated` can use several.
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
    tokens, ranks, firsts = _list_tokens(corpus.counts, lengths, rows, num_shards, padding, grid)
    graph, plain_weights, normalized_weights = lay_out_links(links, class_rows, num_shards, grid)
    spare = 0, num_rows - len(rows) if grid.steps else 0
    tables: dict[str, Any] = {
        "ranks": ranks,
        "relative_lengths": _relative_lengths(rows, lengths, num_rows),
        "is_document": np.bincount(rows, minlength=num_rows) > 0,
        "doc_rows": np.pad(rows, spare),
        "doc_spans": np.pad(np.column_stack([firsts, lengths]).astype(np.uint32), (spare, (0, 0))),
        "word_weights": (np.arange(num_word_rows) < corpus.num_words).astype(np.float32),
        "num_docs": np.array(len(rows), np.int32),
        "num_words": np.array(corpus.num_words, np.int32),
        "num_tokens": np.array(corpus.num_tokens, np.float32),
    }
    data = Data(
        tokens=tokens,
        graph=graph,
        plain_weights=plain_weights,
        normalized_weights=normalized_weights,
        num_word_rows=num_word_rows,
        exact_sizes=None if grid.steps else (len(rows), corpus.num_words, corpus.num_tokens),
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
    ranks, is_token = np.zeros_like(docs), docs < data.num_rows
    ranks[is_token] = token_ranks(run_lengths(docs[is_token], words[is_token]))
    changed: dict[str, Any] = {
        "tokens": Tokens._make([docs, words]),
        "ranks": ranks,
        "relative_lengths": _relative_lengths(rows, lengths, data.num_rows),
    }
    num_tokens: Any = place(np.array(lengths.sum(), np.float32), WHOLE, data.mesh)
    return replace(data, **place(changed, SHARDED, data.mesh), num_tokens=num_tokens)


def with_word_weights(data: Data, weights: ArrayLike) -> Data:
    """Their mean is 1."""
    padded: Any = np.zeros(data.num_word_rows, np.float32)
    padded[: int(data.num_words)] = weights
    return replace(data, word_weights=place(padded, WHOLE, data.mesh))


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


def traced_places(data: Data) -> tuple[Array, slice, Array | slice]:
    """Of the documents, the words and the tokens, inside a program."""
    if data.exact_sizes is None:
        raise ValueError("inside jit, this needs the data that samplers.prepare gives")
    _, num_words, num_tokens = data.exact_sizes
    if mesh_shape(data.mesh)[1] == 1:
        return data.doc_rows, slice(num_words), slice(num_tokens)
    firsts, lengths = data.doc_spans.T
    shifts = firsts - (jnp.cumsum(lengths, dtype=jnp.uint32) - lengths)
    places = jnp.repeat(shifts, lengths, total_repeat_length=num_tokens)
    return data.doc_rows, slice(num_words), places + jnp.arange(num_tokens, dtype=jnp.uint32)


def is_traced(tree: object) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def _relative_lengths(rows: np.ndarray, lengths: np.ndarray, num_rows: int) -> np.ndarray:
    return np.bincount(rows, lengths / lengths.mean(), num_rows).astype(np.float32)


def _list_tokens(
    counts: sparse.csr_array,
    lengths: np.ndarray,
    rows: np.ndarray,
    num_shards: int,
    padding: tuple[int, int],
    grid: Grid,
) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """The shards in turn, each in the corpus's order; the ranks; each document's first token."""
    shards = rows // (padding[0] // num_shards)
    longest = rounded(int(np.bincount(shards, lengths).max()), grid.steps, FEWEST_ROWS)
    num_chunks = -(-longest // grid.chunk_tokens)
    length = longest + -longest % (num_chunks * VECTOR)
    docs, words, ranks = (np.full((num_shards, length), end, np.int32) for end in (*padding, 0))
    firsts = np.empty_like(lengths)
    for shard in range(num_shards):
        members = np.flatnonzero(shards == shard)
        own, sizes = counts if num_shards == 1 else counts[members], lengths[members]
        docs[shard, : sizes.sum()] = np.repeat(rows[members], sizes)
        words[shard, : sizes.sum()] = np.repeat(own.indices, own.data)
        ranks[shard, : sizes.sum()] = token_ranks(own.data)
        firsts[members] = shard * length + np.cumsum(sizes) - sizes
    *chunks, ranks = (table.reshape(num_shards * num_chunks, -1) for table in (docs, words, ranks))
    return Tokens._make(chunks), ranks, firsts


def make_mesh(devices: int | str, num_chains: int = 1) -> Mesh | None:
    """Chains are spread first, as they exchange nothing. One device needs no mesh."""
    check_devices(devices)
    if devices == 1:
        return None
    _make_cores_devices(_cores() if devices == "all" else min(int(devices), _cores()))
    default_device()
    present = jax.devices()
    count = len(present) if devices == "all" else int(devices)
    if count > len(present):
        remedy = "use fewer"
        if present[0].platform == "cpu":
            remedy += f", or set JAX_NUM_CPU_DEVICES={count} before Python starts"
        raise ValueError(f"devices is {count}, but JAX has {len(present)}; {remedy}")
    if count < len(present) and jax.process_count() > 1:
        raise ValueError(f"several processes must use all {len(present)} devices, or one each")
    grid = np.reshape(present[:count], (math.gcd(count, num_chains), -1))
    return Mesh(grid, (GROUPS, SHARDS)) if count > 1 else None


def _make_cores_devices(count: int) -> None:
    """Unless the user has set their number, or runs several processes."""
    is_set = jax.config.values["jax_num_cpu_devices"] > 0
    is_set |= "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if is_set or count == 1 or jax.distributed.is_initialized():
        return
    try:
        jax.config.update("jax_num_cpu_devices", count)
    except RuntimeError:
        if jax.default_backend() == "cpu":
            warn_at_caller(
                f"JAX has already started with one CPU device; for {count}, set "
                f"JAX_NUM_CPU_DEVICES={count} before Python starts",
                UserWarning,
            )


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def mesh_shape(mesh: Mesh | None) -> tuple[int, int]:
    """The number of groups, and of shards in each."""
    return (1, 1) if mesh is None else (mesh.shape[GROUPS], mesh.shape[SHARDS])


def place(tree: Tree, specs: Any, mesh: Mesh | None, *, has_chains: bool = False) -> Tree:
    """Lay `tree` out as `specs` say, inside `jit` or outside. Each host copies its own parts."""
    if mesh is None:
        return jax.device_put(tree)

    def place_table(spec: PartitionSpec, table: Any) -> jax.Array:
        sharding = NamedSharding(mesh, PartitionSpec(GROUPS, *spec) if has_chains else spec)
        if isinstance(table, jax.Array):
            return jax.lax.with_sharding_constraint(table, sharding)
        return jax.make_array_from_callback(table.shape, sharding, table.__getitem__)

    return jax.tree.map(place_table, jax.tree.broadcast(specs, tree), tree)


def to_host(tree: Tree) -> Tree:
    """As NumPy arrays. Where an array spans several processes, all of them must call this."""

    def fetch(table: Any) -> np.ndarray:
        if not isinstance(table, jax.Array) or table.is_fully_addressable:
            return np.asarray(table)
        is_large = table.ndim > 1 and table.size > MOST_GATHERED_CELLS
        width = table.shape[-1] if table.ndim else 1
        step = -(-width // jax.device_count())
        if not is_large or table.is_fully_replicated:
            return multihost_utils.process_allgather(table, tiled=True)
        pieces = (table[..., start : start + step] for start in range(0, width, step))
        return np.concatenate(
            [multihost_utils.process_allgather(piece, tiled=True) for piece in pieces], axis=-1
        )

    return jax.tree.map(fetch, tree)
