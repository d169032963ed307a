"""Run one chain from its start to its last kept draw."""

import dataclasses
from typing import NamedTuple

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

SAMPLERS = {"slice": samplers.slice, "truncated": samplers.truncated}
Trace = dict[str, np.ndarray]


class Run(NamedTuple):
    """Sums over the kept draws, on the host, and traces of shape (1, sweeps)."""

    sums: Sums
    warmup_trace: Trace
    trace: Trace


def run_chain(
    sampler: str,
    key: Array,
    data: Data,
    config: Config,
    *,
    num_warmup: int,
    num_samples: int,
    progress: bool,
) -> Run:
    init_key, sweep_key, resize_key = jax.random.split(key, 3)
    init, step = SAMPLERS[sampler].init, SAMPLERS[sampler].step
    spare = samplers.slice.spare_slots(data, config)
    total = num_warmup + num_samples
    active_topics = np.zeros((1, total), np.int32)
    log_likelihood = np.zeros((1, total), np.float32)

    with tqdm(total=total, desc="compiling", unit="sweep", disable=not progress) as bar:
        state = jax.jit(init)(init_key, data, config)
        # Steps ignore these two, so chains that differ only in their start share programs.
        config = dataclasses.replace(config, capacity=1, initial_topics=1)
        sums = empty_sums(data, state.capacity)
        done = 0
        while done < total:
            keep = done >= num_warmup
            length = min(CHUNK_SWEEPS, (total if keep else num_warmup) - done)
            chunk = run_chunk(step, sweep_key, state, sums, data, config, done, length, keep)
            state, sums = chunk.state, chunk.sums
            finished, last, actives, likelihoods = jax.device_get(chunk[2:])
            active_topics[0, done : done + finished] = actives[:finished]
            log_likelihood[0, done : done + finished] = likelihoods[:finished]
            if done == 0:
                bar.unpause()  # compiling would inflate the time left
            done += int(finished)
            bar.set_description("sampling" if keep else "warm-up", refresh=False)
            shown = f"topics={last.active_topics}, log-likelihood={last.log_likelihood:.3f}"
            bar.set_postfix_str(shown, refresh=False)
            bar.update(int(finished))

            capacity, wanted = state.capacity, int(last.active_topics) + spare
            if last.paused:
                capacity = ladder(max(int(last.needed_capacity), wanted))
            elif sampler == "slice" and not keep:
                capacity = shrunk_capacity(
                    data, capacity, wanted, total - done, last_chance=done == num_warmup
                )
            if capacity != state.capacity:
                resize_key, this_key = jax.random.split(resize_key)
                state = samplers.resize(this_key, state, data, config, capacity)
                sums = widen_sums(sums, capacity) if keep else empty_sums(data, capacity)

    traces = {"active_topics": active_topics, "log_likelihood": log_likelihood}
    return Run(
        jax.device_get(sums),
        {name: values[:, :num_warmup] for name, values in traces.items()},
        {name: values[:, num_warmup:] for name, values in traces.items()},
    )
