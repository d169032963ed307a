"""Chains in lockstep on one shared buffer, which grows when one of them needs it."""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnrt import samplers
from jaxnrt.kernels.xla import REPEATABLE
from jaxnrt.runner.averages import Sums, empty_sums, widen_sums
from jaxnrt.runner.capacities import ladder
from jaxnrt.runner.chunks import CHUNK_SWEEPS, run_chunk
from jaxnrt.samplers.buffers import place_tokens
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import State

SAMPLERS = {"slice": samplers.slice, "truncated": samplers.truncated}
Trace = dict[str, np.ndarray]
Tree = TypeVar("Tree")


class Stretch(NamedTuple):
    """Traces of shape (chains, sweeps)."""

    active_topics: np.ndarray
    log_likelihood: np.ndarray


def join_stretches(stretches: list[Stretch], num_chains: int) -> Trace:
    empty = Stretch(np.zeros((num_chains, 0), np.int32), np.zeros((num_chains, 0), np.float32))
    return Stretch(*map(np.hstack, zip(empty, *stretches, strict=True)))._asdict()


def join_chains(chains: list[list[Stretch]]) -> Trace:
    """The traces of chains that ran one after another."""
    traces = [join_stretches(stretches, 1) for stretches in chains]
    return {name: np.vstack([trace[name] for trace in traces]) for name in Stretch._fields}


class Chains:
    """`config` and `data` may be replaced between sweeps by others of the same shape."""

    def __init__(
        self, sampler: str, key: Array, data: Data, config: Config, token_topics: np.ndarray
    ) -> None:
        """`token_topics` has a first axis for the chain, and then the shape of the tokens."""
        self.num_chains = len(token_topics)
        # A lone chain has no chain axis: under vmap, both sides of every branch would run.
        self._shape = () if self.num_chains == 1 else (self.num_chains,)
        init_key = jax.random.split(key, 3)[0]
        self.reseed(key)
        if self._shape:
            init_key = jax.random.split(init_key, self.num_chains)
        topics = token_topics if self._shape else token_topics[0]
        # The counts that a start ignores are levelled, so that it compiles once for a capacity.
        config = dataclasses.replace(config, initial_topics=1)
        self._state = _start(SAMPLERS[sampler].init, init_key, data, config, topics)
        self._step = SAMPLERS[sampler].step
        self._sums = empty_sums(data, self.capacity, self._shape)
        self._done = 0
        self.data = data
        self.config = dataclasses.replace(config, capacity=1)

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
                part.reshape(self._shape) for part in (self._done + done, num_sweeps - done)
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
        self._done += num_sweeps
        return stretch

    def _by_chain(self, tree: Tree) -> Tree:
        """On the host, and with a chain axis even for a lone chain."""
        tree = jax.device_get(tree)
        return tree if self._shape else jax.tree.map(lambda table: table[None], tree)


@partial(jax.jit, static_argnames="init", compiler_options=REPEATABLE)
def _start(
    init: Callable[..., State], key: Array, data: Data, config: Config, token_topics: Array
) -> State:
    def start_one(key: Array, topics: Array) -> State:
        return place_tokens(key, init(key, data, config), topics, data, config)

    return (jax.vmap(start_one) if key.ndim else start_one)(key, token_topics)
