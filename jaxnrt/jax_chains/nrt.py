"""Chains in lockstep on one shared buffer, which grows when one of them needs it."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnrt import samplers
from jaxnrt.chain.interface import CHUNK_SWEEPS, Arrays, Stretch
from jaxnrt.chain.sums import Sums
from jaxnrt.jax_chains.averages import SUMS_SPECS, empty_sums, widen_sums
from jaxnrt.jax_chains.capacities import first_capacity, ladder, shrunk_capacity
from jaxnrt.jax_chains.chunks import run_chunk
from jaxnrt.jax_chains.trees import LEAF, as_arrays, as_key, as_tree, laid_out
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.samplers.buffers import suit_tokens
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import SHARDED, place, to_host
from jaxnrt.samplers.shards import over_chains, state_specs
from jaxnrt.samplers.state import Slices, Slots, State

SAMPLERS = {"slice": samplers.slice, "truncated": samplers.truncated}
Tree = TypeVar("Tree")


class Snapshot(NamedTuple):
    """All that chains need to go on. A checkpoint names its arrays after these fields."""

    state: State
    sums: Sums
    config: Config
    sweep_key: Array
    resize_key: Array
    num_done: int

    @classmethod
    def layout(cls, sampler: str, config: Config) -> "Snapshot":
        slots = Slots._make([LEAF] * len(Slots._fields))
        slots = slots if config.field == "beta" else slots._replace(q_logit=None)
        state = State(slots, LEAF, Slices(LEAF, LEAF, LEAF) if sampler == "slice" else None)
        return cls(state, Sums._make([LEAF] * len(Sums._fields)), config, LEAF, LEAF, LEAF)


class NRTChains:
    """`check_room` hears of each capacity beforehand. The lengths tell whether shrinking pays."""

    chunk_sweeps = CHUNK_SWEEPS

    def __init__(
        self,
        sampler: str,
        key: Array,
        data: Data,
        config: Config,
        *,
        truncation: int | None,
        num_warmup: int,
        num_sweeps: int,
        check_room: Callable[[int], object],
    ) -> None:
        self.sampler, self.data, self.config = sampler, data, levelled(config)
        self._key, self._truncation, self._check_room = key, truncation, check_room
        self._num_warmup, self._num_sweeps = num_warmup, num_sweeps

    def start(self, starts: list[np.ndarray]) -> None:
        num_topics = max(int(topics.max()) for topics in starts) + 1
        capacity = self._truncation or first_capacity(self.data, self.config, num_topics)
        self._check_room(capacity)
        shape = () if len(starts) == 1 else (len(starts),)
        init_key, sweep_key, resize_key = jax.random.split(self._key, 3)
        if shape:
            init_key, sweep_key = (jax.random.split(key, shape) for key in (init_key, sweep_key))
        topics = laid_out(starts, self.data).reshape(shape + self.data.tokens.docs.shape)
        topics = place(topics, SHARDED, self.data.mesh, has_chains=bool(shape))
        config = dataclasses.replace(self.config, capacity=capacity)
        state = _start(SAMPLERS[self.sampler].init, init_key, self.data, config, topics)
        keys = jax.random.key_data(sweep_key), jax.random.key_data(resize_key)
        self._adopt(Snapshot(state, empty_sums(self.data, capacity, shape), self.config, *keys, 0))

    def state(self) -> Arrays:
        keys = jax.random.key_data(self._sweep_key), jax.random.key_data(self._resize_key)
        return as_arrays(Snapshot(self._state, self._sums, self.config, *keys, self.num_done))

    def restore(self, state: Arrays) -> None:
        snapshot = as_tree(state, Snapshot.layout(self.sampler, self.config))
        self._check_room(snapshot.state.capacity)
        self._adopt(snapshot)

    def _adopt(self, snapshot: Snapshot) -> None:
        # A lone chain has no chain axis: under vmap, both sides of every branch would run.
        self._shape = snapshot.state.slots.pi.shape[:-1]
        tables, specs = (snapshot.state, snapshot.sums), (state_specs(snapshot.state), SUMS_SPECS)
        self._state, self._sums = place(tables, specs, self.data.mesh, has_chains=bool(self._shape))
        self._sweep_key, self._resize_key = map(as_key, (snapshot.sweep_key, snapshot.resize_key))
        self.num_chains, self.num_done = math.prod(self._shape), snapshot.num_done

    @property
    def capacity(self) -> int:
        return self._state.capacity

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = _some_rows(self._sums, self.data.doc_rows, docs, words)
        return list(zip(*self._by_chain(rows), strict=True))

    def results(self) -> list[Sums]:
        *others, proportions = self._by_chain(self._sums)
        tables = *others, proportions[:, np.asarray(self.data.doc_rows)]
        return list(map(Sums._make, zip(*tables, strict=True)))

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        stretch = self._finish_chunk(num_sweeps, keep)
        if self.sampler == "slice" and not keep:
            wanted = self.room_for(stretch.active_topics[:, -1])
            left = (self._num_sweeps - self.num_done) * self.num_chains
            is_last = self.num_done == self._num_warmup
            self.resize(
                shrunk_capacity(self.data, self.capacity, wanted, left, last_chance=is_last)
            )
        return stretch

    def resize(self, capacity: int) -> None:
        """Shrinking loses the sums, and belongs in warm-up."""
        if capacity == self.capacity:
            return
        is_growing = capacity > self.capacity
        self._check_room(capacity)
        self._resize_key, key = jax.random.split(self._resize_key)
        self._state = samplers.resize(key, self._state, self.data, self.config, capacity)
        self._sums = (
            widen_sums(self._sums, capacity)
            if is_growing
            else empty_sums(self.data, capacity, self._shape)
        )

    def room_for(self, active_topics: np.ndarray) -> int:
        return int(active_topics.max()) + samplers.slice.spare_slots(self.data, self.config)

    def _finish_chunk(self, num_sweeps: int, keep: bool) -> Stretch:
        shape = self.num_chains, num_sweeps
        stretch = Stretch(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        done = np.zeros(self.num_chains, np.int32)
        while done.min() < num_sweeps:
            first, left = (
                part.reshape(self._shape) for part in (self.num_done + done, num_sweeps - done)
            )
            settings = self.data, self.config, first, left, keep
            step = SAMPLERS[self.sampler].step
            chunk = run_chunk(step, self._sweep_key, self._state, self._sums, *settings)
            self._state, self._sums = chunk.state, chunk.sums
            finished, last, *traces = self._by_chain(chunk[2:])
            for whole, new in zip(stretch, traces, strict=True):
                for chain, (start, count) in enumerate(zip(done, finished, strict=True)):
                    whole[chain, start : start + count] = new[chain, :count]
            done = done + finished
            if last.paused.any():
                needed = int(last.needed_capacity.max())
                self.resize(ladder(max(needed, self.room_for(last.active_topics))))
        self.num_done += num_sweeps
        return stretch

    def _by_chain(self, tree: Tree) -> Tree:
        """On the host, and with a chain axis even for a lone chain."""
        tree = to_host(tree)
        return tree if self._shape else jax.tree.map(lambda table: table[None], tree)


def levelled(config: Config) -> Config:
    """Without the counts that only a start reads, so that sweeps compile once for a capacity."""
    return dataclasses.replace(config, initial_topics=1, capacity=1)


@jax.jit
def _some_rows(sums: Sums, doc_rows: Array, docs: Array, words: Array) -> tuple[Array, Array]:
    lifetimes = jnp.maximum(sums.lifetimes, 1)[..., None, :]
    return sums.proportions[..., doc_rows[docs], :], sums.theta[..., words, :] / lifetimes


@partial(jax.jit, static_argnames="init", compiler_options=COMPILER_OPTIONS)
def _start(
    init: Callable[..., State], key: Array, data: Data, config: Config, token_topics: Array
) -> State:
    def start_one(key: Array, topics: Array) -> State:
        return suit_tokens(key, init(key, data, config)._replace(token_topics=topics), data, config)

    return (over_chains(start_one, data) if key.ndim else start_one)(key, token_topics)
