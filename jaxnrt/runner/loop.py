"""Run the chains from their start to their last kept draw."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from jax import Array
from tqdm.auto import tqdm

from jaxnrt import samplers
from jaxnrt.runner.averages import Sums, empty_sums, widen_sums
from jaxnrt.runner.capacities import ladder, shrunk_capacity
from jaxnrt.runner.chunks import CHUNK_SWEEPS, run_chunk
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.state import State

SAMPLERS = {"slice": samplers.slice, "truncated": samplers.truncated}
Trace = dict[str, np.ndarray]
Tree = TypeVar("Tree")


class Run(NamedTuple):
    """Each chain's sums over its kept draws, on the host, and traces of shape (chains, sweeps)."""

    sums: list[Sums]
    warmup_trace: Trace
    trace: Trace


def run_chains(
    sampler: str,
    key: Array,
    data: Data,
    config: Config,
    *,
    num_warmup: int,
    num_samples: int,
    num_chains: int,
    progress: bool,
) -> Run:
    init_key, sweep_key, resize_key = jax.random.split(key, 3)
    # A lone chain has no chain axis: under vmap, both sides of every branch would run.
    chain_shape = () if num_chains == 1 else (num_chains,)
    if chain_shape:
        init_key, sweep_key = (jax.random.split(key, num_chains) for key in (init_key, sweep_key))
    starts = spread_starts(config.initial_topics, num_chains).reshape(chain_shape)
    spare = samplers.slice.spare_slots(data, config)
    total = num_warmup + num_samples
    active_topics = np.zeros((num_chains, total), np.int32)
    log_likelihood = np.zeros((num_chains, total), np.float32)
    done = np.zeros(num_chains, np.int32)

    with tqdm(total=total, desc="compiling", unit="sweep", disable=not progress) as bar:
        state = _start(SAMPLERS[sampler].init, init_key, data, config, starts)
        # Steps ignore these two, so chains that differ only in their start share programs.
        config = dataclasses.replace(config, capacity=1, initial_topics=1)
        sums = empty_sums(data, state.capacity, chain_shape)
        while (slowest := int(done.min())) < total:
            keep = slowest >= num_warmup
            goal = min(slowest + CHUNK_SWEEPS, total if keep else num_warmup)
            first, length = done.reshape(chain_shape), (goal - done).reshape(chain_shape)
            step = SAMPLERS[sampler].step
            chunk = run_chunk(step, sweep_key, state, sums, data, config, first, length, keep)
            state, sums = chunk.state, chunk.sums
            finished, last, *values = _by_chain(chunk[2:], chain_shape)
            for trace, new in zip((active_topics, log_likelihood), values, strict=True):
                for chain, (start, count) in enumerate(zip(done, finished, strict=True)):
                    trace[chain, start : start + count] = new[chain, :count]
            done = done + finished
            _show(bar, keep, int(done.min()), active_topics, log_likelihood)

            capacity = state.capacity
            if last.paused.any():
                wanted = int(last.active_topics.max()) + spare
                capacity = ladder(max(int(last.needed_capacity.max()), wanted))
            elif sampler == "slice" and not keep:
                wanted = int(active_topics[:, goal - 1].max()) + spare
                sweeps_left = (total - goal) * num_chains
                capacity = shrunk_capacity(
                    data, capacity, wanted, sweeps_left, last_chance=goal == num_warmup
                )
            if capacity != state.capacity:
                resize_key, this_key = jax.random.split(resize_key)
                state = samplers.resize(this_key, state, data, config, capacity)
                sums = (
                    widen_sums(sums, capacity) if keep else empty_sums(data, capacity, chain_shape)
                )

    traces = {"active_topics": active_topics, "log_likelihood": log_likelihood}
    return Run(
        [Sums(*tables) for tables in zip(*_by_chain(sums, chain_shape), strict=True)],
        {name: values[:, :num_warmup] for name, values in traces.items()},
        {name: values[:, num_warmup:] for name, values in traces.items()},
    )


def spread_starts(most: int, num_chains: int) -> np.ndarray:
    """Each chain's first number of topics: from `most` down to a quarter of it."""
    return np.ceil(most * 0.25 ** np.linspace(0, 1, num_chains)).astype(np.int32)


@partial(jax.jit, static_argnames="init")
def _start(
    init: Callable[..., State], key: Array, data: Data, config: Config, starts: Array
) -> State:
    return (jax.vmap(init, (0, None, None, 0)) if key.ndim else init)(key, data, config, starts)


def _by_chain(tree: Tree, chain_shape: tuple[int, ...]) -> Tree:
    """On the host, and with a chain axis even for a lone chain."""
    return jax.tree.map(lambda table: table if chain_shape else table[None], jax.device_get(tree))


def _show(
    bar: tqdm, keep: bool, done: int, active_topics: np.ndarray, log_likelihood: np.ndarray
) -> None:
    if done == 0:
        return
    if bar.n == 0:
        bar.unpause()  # compiling would inflate the time left
    topics = active_topics[:, done - 1]
    shown = "-".join(map(str, sorted({topics.min(), topics.max()})))
    bar.set_description("sampling" if keep else "warm-up", refresh=False)
    bar.set_postfix_str(
        f"topics={shown}, log-likelihood={log_likelihood[:, done - 1].mean():.3f}", refresh=False
    )
    bar.update(done - bar.n)
