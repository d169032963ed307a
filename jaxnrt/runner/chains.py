"""Chains in lockstep on one shared buffer, which grows when one of them needs it."""

import copy
import dataclasses
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnrt import samplers
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.runner.averages import SUMS_SPECS, Sums, empty_sums, widen_sums
from jaxnrt.runner.capacities import ladder
from jaxnrt.runner.checkpoint import LEAF, as_key
from jaxnrt.runner.chunks import CHUNK_SWEEPS, run_chunk
from jaxnrt.runner.memory import check_memory
from jaxnrt.samplers.buffers import suit_tokens
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import SHARDED, place, to_host
from jaxnrt.samplers.shards import over_chains, state_specs
from jaxnrt.samplers.state import Slices, Slots, State

SAMPLERS = {"slice": samplers.slice, "truncated": samplers.truncated}
Trace = dict[str, np.ndarray]
Tree = TypeVar("Tree")


class Stretch(NamedTuple):
    """Traces of shape (chains, sweeps)."""

    active_topics: np.ndarray
    log_likelihood: np.ndarray

    @property
    def num_sweeps(self) -> int:
        return self.active_topics.shape[1]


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


STRETCH_LAYOUT = Stretch(LEAF, LEAF)


def joined(stretches: list[Stretch], num_chains: int = 1) -> Stretch:
    empty = Stretch(np.zeros((num_chains, 0), np.int32), np.zeros((num_chains, 0), np.float32))
    return Stretch(*map(np.hstack, zip(empty, *stretches, strict=True)))


def split_trace(chains: list[Stretch], num_warmup: int) -> tuple[Trace, Trace]:
    """The traces of the kept sweeps and of warm-up, with a row for each chain."""
    whole = Stretch(*map(np.vstack, zip(*chains, strict=True)))._asdict()
    return (
        {name: draws[:, num_warmup:] for name, draws in whole.items()},
        {name: draws[:, :num_warmup] for name, draws in whole.items()},
    )


class Chains:
    """`config` and `data` may be replaced between sweeps by others of the same shape."""

    def __init__(self, sampler: str, data: Data, snapshot: Snapshot) -> None:
        # A lone chain has no chain axis: under vmap, both sides of every branch would run.
        self._shape = snapshot.state.slots.pi.shape[:-1]
        tables, specs = (snapshot.state, snapshot.sums), (state_specs(snapshot.state), SUMS_SPECS)
        self._state, self._sums = place(tables, specs, data.mesh, has_chains=bool(self._shape))
        self._step = SAMPLERS[sampler].step
        self._sweep_key, self._resize_key = map(as_key, (snapshot.sweep_key, snapshot.resize_key))
        self.num_chains = math.prod(self._shape)
        self.num_done = snapshot.num_done
        self.data = data
        self.config = snapshot.config

    @classmethod
    def start(
        cls, sampler: str, key: Array, data: Data, config: Config, token_topics: np.ndarray
    ) -> Self:
        """`token_topics` has a first axis for the chain, and then the shape of the tokens."""
        shape = () if len(token_topics) == 1 else (len(token_topics),)
        init_key = jax.random.split(key, 3)[0]
        if shape:
            init_key = jax.random.split(init_key, shape)
        topics = token_topics if shape else token_topics[0]
        topics = place(topics, SHARDED, data.mesh, has_chains=bool(shape))
        # The counts that a start ignores are levelled, so that it compiles once for a capacity.
        config = dataclasses.replace(config, initial_topics=1)
        state = _start(SAMPLERS[sampler].init, init_key, data, config, topics)
        sums, unset = empty_sums(data, config.capacity, shape), jax.random.key_data(key)
        chains = cls(sampler, data, Snapshot(state, sums, levelled(config), unset, unset, 0))
        chains.reseed(key)
        return chains

    def snapshot(self) -> Snapshot:
        """It holds until the next sweep, which reuses the arrays."""
        keys = map(jax.random.key_data, (self._sweep_key, self._resize_key))
        return Snapshot(self._state, self._sums, self.config, next(keys), next(keys), self.num_done)

    @property
    def capacity(self) -> int:
        return self._state.capacity

    def sums(self) -> list[Sums]:
        """Each chain's sums over its kept draws, on the host."""
        return [Sums(*tables) for tables in zip(*self._by_chain(self._sums), strict=True)]

    def fork(self) -> Self:
        """A copy that has the same random numbers ahead of it."""
        other = copy.copy(self)
        other._state, other._sums = jax.tree.map(jnp.copy, (self._state, self._sums))
        return other

    def reseed(self, key: Array) -> None:
        _, self._sweep_key, self._resize_key = jax.random.split(key, 3)
        if self._shape:
            self._sweep_key = jax.random.split(self._sweep_key, self.num_chains)

    def advance(self, num_sweeps: int, *, keep: bool) -> Iterator[Stretch]:
        """Run the sweeps a chunk at a time, and add them to the sums if `keep`."""
        for start in range(0, num_sweeps, CHUNK_SWEEPS):
            yield self._finish_chunk(min(CHUNK_SWEEPS, num_sweeps - start), keep)

    def resize(self, capacity: int) -> None:
        """Shrinking loses the sums, and belongs in warm-up."""
        if capacity == self.capacity:
            return
        is_growing = capacity > self.capacity
        check_memory(
            self.data, dataclasses.replace(self.config, capacity=capacity), self.num_chains
        )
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
            chunk = run_chunk(self._step, self._sweep_key, self._state, self._sums, *settings)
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


@partial(jax.jit, static_argnames="init", compiler_options=COMPILER_OPTIONS)
def _start(
    init: Callable[..., State], key: Array, data: Data, config: Config, token_topics: Array
) -> State:
    def start_one(key: Array, topics: Array) -> State:
        return suit_tokens(key, init(key, data, config)._replace(token_topics=topics), data, config)

    return (over_chains(start_one, data) if key.ndim else start_one)(key, token_topics)
