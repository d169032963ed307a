"""What the chains of every model share on JAX: they run under `vmap`, in compiled chunks."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnrt.fitting.backends.jax.chunks import Sampler, run_chunk
from jaxnrt.posterior.draws import CHUNK_SWEEPS, Trace
from jaxnrt.samplers.data import Data, doc_rows, token_places
from jaxnrt.samplers.kernels.bits import as_key
from jaxnrt.samplers.kernels.xla import program
from jaxnrt.samplers.placement import SHARDED, place, to_host
from jaxnrt.samplers.shards import BY_DOCUMENT, BY_WORD, over_chains, place_chains
from jaxnrt.utils.archive import Arrays

# Each use of random numbers has a stream of its own.
STARTING, SWEEPING, ADAPTING = range(3)
# Rows of the averages are read so many at a time, so that one program serves any number.
ROWS_AT_ONCE = 2**10

# From a number of topic slots to the number of chains that the device can hold at once.
Room = Callable[[int], int]


class JaxChains:
    """A `Chain`. A model supplies its `sampler`, a `start` that calls `_begin`, and `variables`.

    Those name the fields of its state and config that define a chain. The rest follow from them.

    Chains that do not fit the device together take turns there in groups, and wait on the host.
    """

    chunk_sweeps = CHUNK_SWEEPS
    sampler: Sampler
    variables: ClassVar[set[str]]
    # Each has a first axis for the chain.
    state: Any
    sums: Any
    configs: Any

    def __init__(self, seed: Sequence[int], data: Data, room: Room | None = None) -> None:
        self.seed, self.data = seed, data
        self._room = room or (lambda capacity: self.num_chains)

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        def run(keys: Array, state: Any, sums: Any, configs: Any, spans: Array) -> Any:
            held = place_chains((state, sums), self.data)
            return run_chunk(self.sampler, keys, *held, self.data, configs, spans, keep)

        shape, keys = (self.num_chains, num_sweeps), self._keys(SWEEPING)
        trace = Trace(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        spans = np.tile(np.array([0, num_sweeps], np.int32), (self.num_chains, 1))
        while (done := spans[:, 0]).min() < num_sweeps:
            given = keys, self.state, self.sums, self.configs, spans + self.num_done
            self.state, self.sums, *rest = self._in_groups(run, *given)
            parts, finished = to_host(rest)
            for whole, part in zip(trace, parts.swapaxes(0, 1), strict=True):
                for chain, (first, count) in enumerate(zip(done, finished, strict=True)):
                    whole[chain, first : first + count] = part[chain, :count]
            done += finished
            if done.min() < num_sweeps:
                self._make_room()
        self.num_done += num_sweeps
        return trace

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        proportions = _read_rows(self.sums.proportions, doc_rows(self.data)[docs])
        lifetimes = np.maximum(to_host(self.sums.lifetimes), 1)[:, None]
        return list(zip(proportions, _read_rows(self.sums.theta, words) / lifetimes, strict=True))

    def states(self) -> list[Arrays]:
        states: list[Arrays] = [{} for _ in range(self.num_chains)]
        for path, tables in jax.tree.leaves_with_path(self._tree()):
            if name := self._name(path):
                rows = self._rows(name)
                for state, table in zip(states, to_host(tables), strict=True):
                    # A view would keep a CPU's sweeps from reusing the table.
                    own = (table.ravel() if name == "topics" else table)[rows]
                    state[name] = own if own.flags.owndata else own.copy()
        return states

    def _begin(
        self,
        draw_start: Any,
        configs: Sequence[Any],
        states: Sequence[Arrays],
        num_done: int,
        capacity: int,
    ) -> None:
        """`draw_start(key, topics, data, config)` gives a state and empty sums."""

        def start(keys: Array, topics: Array, configs: Any) -> Any:
            topics = place(topics, SHARDED, self.data.mesh, has_chains=True)
            return _start(draw_start, keys, topics, self.data, configs)

        self.num_chains, self.num_done = len(states), num_done
        self.state = self.sums = None  # or the device would hold two of each
        self.group_size = self._room(capacity)
        self.configs = jax.tree.map(lambda *values: np.array(values, np.float32), *configs)
        topics = np.zeros((len(states), *self.data.tokens.docs.shape), np.int32)
        places = token_places(self.data)
        for own, state in zip(topics, states, strict=True):
            own.ravel()[places] = state.get("topics", 0)
        keys = self._keys(STARTING, num_done)
        self.state, self.sums = self._in_groups(start, keys, topics, self.configs)

        def as_given(path: Any, drawn: Array) -> Any:
            if (name := self._name(path)) == "topics" or name not in states[0]:
                return drawn
            tables = np.array(to_host(drawn))
            for chain, state in enumerate(states):
                # A chain of the native back end may have fewer slots than the others.
                slots = [slice(size) for size in state[name].shape[-1:]]
                rows = [self._rows(name)] * (tables.ndim > 2)
                tables[(chain, *rows, *slots)] = state[name]
            return tables

        given = jax.tree.map_with_path(as_given, self._tree())
        self.state, self.sums, self.configs = given["state"], given["sums"], given["configs"]

    def _in_groups(self, run: Callable[..., Any], *trees: Any) -> Any:
        """`run` on each group's part of `trees`. With several groups, results go to the host."""
        if self.group_size == self.num_chains:
            return run(*trees)
        trees, whole = to_host(trees), None
        for first in range(0, self.num_chains, self.group_size):
            group = slice(first, first + self.group_size)
            part = to_host(run(*jax.tree.map(itemgetter(group), trees)))
            if whole is None:
                whole = jax.tree.map(partial(_for_chains, self.num_chains), part)
            for table, own in zip(*map(jax.tree.leaves, (whole, part)), strict=True):
                table[group] = own
        return whole

    def _make_room(self) -> None:
        """After a chunk that ended early, in a model whose sweeps can pause."""
        raise NotImplementedError

    def _keys(self, *stream: int) -> np.ndarray:
        """Two words for each chain. Making JAX's keys of them outside a program would compile."""
        words = np.random.SeedSequence([*self.seed, *stream]).generate_state(2 * self.num_chains)
        return words.reshape(-1, 2)

    def _tree(self) -> dict[str, Any]:
        return {"state": self.state, "sums": self.sums, "configs": self.configs}

    def _name(self, path: Any) -> str:
        """Of a field in a state that `states` gives, or "" if it has no place there."""
        field = {"token_topics": "topics"}.get(path[-1].name, path[-1].name)
        return f"sums/{field}" if path[0].key == "sums" else field * (field in self.variables)

    def _rows(self, name: str) -> Any:
        """Where a table has the corpus's tokens, documents or words."""
        if (field := name.split("/")[-1]) == "topics":
            return token_places(self.data)
        if field in BY_WORD:
            return slice(int(self.data.num_words))
        return doc_rows(self.data) if field in BY_DOCUMENT else ...


def _for_chains(num_chains: int, table: np.ndarray) -> np.ndarray:
    return np.empty((num_chains, *table.shape[1:]), table.dtype)


@program(static_argnums=0)
def _start(draw_start: Any, keys: Array, topics: Array, data: Data, configs: Any) -> Any:
    def start_one(key: Array, topics: Array, config: Any) -> Any:
        return draw_start(as_key(key), topics, data, config)

    return place_chains(over_chains(start_one, data)(keys, topics, configs), data)


def _read_rows(tables: Array | np.ndarray, rows: np.ndarray) -> np.ndarray:
    if isinstance(tables, np.ndarray):
        return tables[:, rows]
    pieces = np.pad(rows.astype(np.int32), (0, -len(rows) % ROWS_AT_ONCE)).reshape(-1, ROWS_AT_ONCE)
    return np.hstack([to_host(_take_rows(tables, piece)) for piece in pieces])[:, : len(rows)]


@program
def _take_rows(tables: Array, rows: Array) -> Array:
    return jnp.take(tables, rows, axis=1)
