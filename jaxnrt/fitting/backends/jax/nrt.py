"""Chains of NRT in one buffer of slots, which grows when one of them needs it."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.fitting.backends.jax.base import ADAPTING, JaxChains, Room
from jaxnrt.fitting.backends.jax.chunks import Sampler
from jaxnrt.posterior.draws import FLOOR, Sums, Trace
from jaxnrt.samplers import slice, truncated
from jaxnrt.samplers.buffers import resize_chain, start_from, with_fresh_beta
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.bits import as_key
from jaxnrt.samplers.kernels.xla import program
from jaxnrt.samplers.placement import mesh_shape, to_host
from jaxnrt.samplers.shapes import rounded
from jaxnrt.samplers.shards import over_chains, place_chains
from jaxnrt.samplers.state import State, exposures
from jaxnrt.utils.archive import Arrays

# A buffer that grows compiles again. So it has room for so many topics at least, and for a few more
# than it starts with.
ROOM_FOR_TOPICS, NEW_TOPICS = 16, 4
# A smaller buffer is worth compiling for if it spares a sweep this many weights of tokens.
WORTH_SHRINKING = 2**21


def rounded_capacity(needed: int) -> int:
    """The first of 16, 32, 48, 64, 96, 128, 192, ... that is enough. Each size compiles anew."""
    return rounded(needed, 2, 16)


def capacity_for(data: Data, config: Config, num_topics: int) -> int:
    expected = max(num_topics + NEW_TOPICS, ROOM_FOR_TOPICS)
    return rounded_capacity(expected + slice.spare_slots(data, config))


class NRTChains(JaxChains):
    """The slice sampler, unless there is a `truncation`. `room` hears of each capacity."""

    variables: ClassVar = {"topics", "pi", "r", "q_logit", "beta", "theta"}

    def __init__(
        self,
        seed: Sequence[int],
        data: Data,
        config: Config,
        truncation: int | None = None,
        room: Room | None = None,
        least_capacity: int = 0,
    ) -> None:
        super().__init__(seed, data, room)
        self.config, self._truncation, self._least_capacity = config, truncation, least_capacity
        self.sampler = TRUNCATED if truncation else SLICE

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        num_topics = max(int(state["topics"].max()) for state in states) + 1
        capacity = self._truncation or max(len(state.get("pi", ())) for state in states)
        capacity = capacity or self.capacity_for(num_topics)
        configs = [dataclasses.replace(self.config, capacity=capacity)] * len(states)
        draw_start = _start if self._truncation else _start_slices
        self._begin(draw_start, configs, states, num_done, capacity)
        # The sweeps read the capacity from the state, and so compile once for each.
        self.configs = dataclasses.replace(self.configs, capacity=0)
        if "pi" in states[0] and "beta" not in states[0]:  # a collapsed sampler has none
            self._change(_draw_betas, self._keys(ADAPTING, num_done))

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        trace = super().advance(num_sweeps, keep=keep)
        if not (keep or self._truncation):
            wanted = self.capacity_for(int(trace.active_topics[:, -1].max()))
            spared = (self.state.capacity - wanted) * self.data.tokens.docs.size * self.num_chains
            # A smaller step would soon be undone, or followed by another.
            if wanted <= self.state.capacity / 2 and spared > WORTH_SHRINKING:
                self._resize(wanted)
        return trace

    def capacity_for(self, num_topics: int) -> int:
        own = max(capacity_for(self.data, self.config, num_topics), self._least_capacity)
        return self._truncation or own

    def _make_room(self) -> None:
        sizes, slices = self.state.slots.sizes, self.state.slices
        sizes, num_proposals, paused = to_host((sizes, slices.num_proposals, slices.paused))
        needed = np.count_nonzero(sizes, axis=1) + num_proposals
        self._resize(rounded_capacity(int(needed[paused].max())))

    def _resize(self, capacity: int) -> None:
        """The sums keep their first slots, so shrinking belongs in warm-up, when they are 0."""
        group_size, keys = self._room(capacity), self._keys(ADAPTING, self.num_done, capacity)
        # A chain holds both buffers while it changes, so the others leave the device meanwhile.
        self.state, self.sums = jax.tree.map(np.array, to_host((self.state, self.sums)))
        self.group_size = mesh_shape(self.data.mesh)[0]
        self._change(partial(_resize, capacity=capacity), keys)
        self.group_size = group_size

    def _change(self, change: Callable[..., tuple[State, Sums]], keys: np.ndarray) -> None:
        def run(keys: Array, state: State, sums: Sums, configs: Config) -> tuple[State, Sums]:
            return change(keys, *place_chains((state, sums), self.data), self.data, configs)

        self.state, self.sums = self._in_groups(run, keys, self.state, self.sums, self.configs)


def add_draw(sums: Sums, state: State, data: Data, config: Config) -> Sums:
    """Add this draw's conditional means. A free slot starts again, as its next topic is new."""
    slots, exposure = state.slots, exposures(data, config)
    sizes = slots.sizes
    pi = jnp.where(sizes > 0, slots.pi, 0)
    beta = jnp.where(slots.r, config.b0 + slots.doc_counts, FLOOR * config.b0) / (1 + exposure * pi)
    draw = Sums(
        lifetimes=jnp.ones_like(pi),
        sizes=sizes,
        pi=pi,
        usage=data.sum_over_documents(jnp.where(slots.r, exposure, 0)) / data.num_docs,
        theta=(config.eta + slots.word_counts) / (config.eta * data.num_words + sizes),
        proportions=pi * beta / (pi * beta).sum(axis=1, keepdims=True),
    )
    return jax.tree.map(lambda total, term: jnp.where(sizes > 0, total + term, 0), sums, draw)


def _start(key: Array, topics: Array, data: Data, config: Config) -> tuple[State, Sums]:
    state = start_from(key, topics, data, config)
    like = *[state.slots.pi] * 4, state.slots.theta, state.slots.beta
    return state, Sums._make(map(jnp.zeros_like, like))


def _start_slices(key: Array, topics: Array, data: Data, config: Config) -> tuple[State, Sums]:
    state, sums = _start(key, topics, data, config)
    return slice.with_slices(state), sums


@program(donate_argnames=("states", "sums"))
def _draw_betas(
    keys: Array, states: State, sums: Sums, data: Data, configs: Config
) -> tuple[State, Sums]:
    def draw(key: Array, state: State, config: Config) -> State:
        return with_fresh_beta(as_key(key), state, data, config)

    return place_chains((over_chains(draw, data)(keys, states, configs), sums), data)


@program(static_argnames="capacity")
def _resize(
    keys: Array, states: State, sums: Sums, data: Data, configs: Config, capacity: int
) -> tuple[State, Sums]:
    def resize(key: Array, state: State, config: Config) -> State:
        return resize_chain(as_key(key), state, data, config, capacity)

    def pad(table: Array) -> Array:
        change = 0, capacity - states.capacity, 0
        return lax.pad(table, jnp.float32(0), [*[(0, 0, 0)] * (table.ndim - 1), change])

    resized = over_chains(resize, data)(keys, states, configs)
    return place_chains((resized, jax.tree.map(pad, sums)), data)


SLICE = Sampler(slice.step_if_due, add_draw, slice.is_paused)
TRUNCATED = Sampler(truncated.step, add_draw)
