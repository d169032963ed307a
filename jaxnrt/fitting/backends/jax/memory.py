"""How much memory the sweeps need on a device, how much it has, and running out of it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import jax

from jaxnrt.corpus import Corpus
from jaxnrt.samplers.data import Data, mesh_shape
from jaxnrt.samplers.kernels.tokens import block_shape
from jaxnrt.samplers.kernels.xla import Grid, on_accelerator, rounded


class Costs(NamedTuple):
    """Bytes for a document's slot, a word's slot and a token."""

    doc: float
    word: float
    token: float

    def of(self, *sizes: int) -> int:
        return int(sum(cost * size for cost, size in zip(self, sizes, strict=True)))


# For NRT with each field, and the other models: what a chain keeps, with its averages, and the
# temporaries that XLA reports for a sweep on an accelerator.
COSTS = {
    "binary": (Costs(13, 12, 8), Costs(5.2, 1.5, 1)),
    "beta": (Costs(17, 12, 8), Costs(5.2, 1.5, 1)),
    "lda": (Costs(12, 12, 4), Costs(7.5, 1.5, 1)),
    "rtm": (Costs(12, 12, 4), Costs(15, 1.5, 8)),
    "ctm": (Costs(8, 4, 0), Costs(42, 6, 1)),
}
CPU_TEMPORARY = Costs(20, 16, 8)
# For each token of a chunk, beside a float for each block of topics.
CHUNK_TOKEN_BYTES = 12
# The layout of a corpus: for a token, for each end of a link, and for a document.
TOKEN_BYTES, LINK_BYTES, DOC_BYTES = 12, 24, 25
# On the host: for a token's word or its start in a chain, and for a document's result for a topic.
HOST_TOKEN_BYTES, RESULT_BYTES = 4, 16
# JAX refuses to start if both are set.
FRACTIONS = "XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION"


class Footprint(NamedTuple):
    """Bytes on one device: for the corpus, and for each chain."""

    corpus: int
    kept: int
    temporary: int

    @classmethod
    def of(cls, data: Data, kind: str, capacity: int, *, is_cpu: bool) -> "Footprint":
        num_shards, chunk = mesh_shape(data.mesh)[1], data.tokens.docs.shape[1]
        rows, tokens = data.num_rows // num_shards, data.tokens.docs.size // num_shards
        sizes = rows, data.num_word_rows, tokens, chunk, capacity
        return cls(layout_bytes(data), *_chain_bytes(kind, *sizes, is_cpu=is_cpu))

    @classmethod
    def before_layout(cls, corpus: Corpus, kind: str, capacity: int) -> "Footprint":
        """On one accelerator."""
        grid = Grid.shared(corpus.num_tokens, 1, wide=True)
        sizes = corpus.num_documents, corpus.num_words, corpus.num_tokens
        rows, words, tokens = (rounded(size, grid.steps) for size in sizes)
        layout = TOKEN_BYTES * tokens + LINK_BYTES * corpus.links.nnz + DOC_BYTES * rows
        chunk = min(tokens, grid.chunk_tokens)
        return cls(layout, *_chain_bytes(kind, rows, words, tokens, chunk, capacity, is_cpu=False))

    def total(self, num_chains: int) -> int:
        return self.corpus + num_chains * (self.kept + self.temporary)


def layout_bytes(data: Data) -> int:
    """On one device."""
    return int(sum(table.nbytes for table in jax.tree.leaves(data))) // mesh_shape(data.mesh)[1]


def _chain_bytes(
    kind: str, rows: int, words: int, tokens: int, chunk: int, capacity: int, *, is_cpu: bool
) -> tuple[int, int]:
    (kept, temporary), sizes = COSTS[kind], (rows * capacity, words * capacity, tokens)
    if is_cpu:
        return kept.of(*sizes), CPU_TEMPORARY.of(*sizes)
    drawing = chunk * (4 * block_shape(capacity)[0] + CHUNK_TOKEN_BYTES)
    return kept.of(*sizes), temporary.of(*sizes) + drawing


def bytes_on_host(sizes: tuple[int, int, int], num_chains: int, chain_bytes: int) -> int:
    """For (documents, tokens, slots), with so much of each chain copied there."""
    num_docs, num_tokens, capacity = sizes
    tokens = HOST_TOKEN_BYTES * num_tokens * (1 + num_chains)
    return tokens + num_chains * chain_bytes + RESULT_BYTES * num_docs * capacity


def pool_bytes(device: Any) -> int | None:
    """The memory that JAX may use on it. A CPU has none of its own."""
    return (device.memory_stats() or {}).get("bytes_limit")


def larger_pool() -> list[str]:
    """The remedy, in the variable that the user has set, if the pool can still grow."""
    name = next(filter(os.environ.get, FRACTIONS), FRACTIONS[-1])
    fraction = float(os.environ.get(name) or 0.75)
    return [f"{name}=0.95 (JAX now takes {fraction:.0%} of a GPU)"] if fraction < 0.95 else []


@contextmanager
def explaining_exhaustion() -> Iterator[None]:
    """XLA reports a full device among its other errors, and at length."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        pattern = r"^(RESOURCE_EXHAUSTED|INTERNAL|UNKNOWN):.*(out.of.memory|allocat).*"
        if not (found := re.match(pattern, str(error), re.IGNORECASE)):
            raise
        remedies = ["fewer topics, chains, words or documents"]
        if on_accelerator():
            remedies += ["a device that no other program holds", *larger_pool()]
        raise MemoryError(
            f"JAX's device is full ({found[0][:200]}); use {', or '.join(remedies)}"
        ) from error
