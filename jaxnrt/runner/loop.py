"""A whole run: search, validation, warm-up and kept draws."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import jax
from jax import Array
from scipy import sparse

from jaxnrt.runner.averages import Sums
from jaxnrt.runner.capacities import first_capacity, shrunk_capacity
from jaxnrt.runner.chains import (
    STRETCH_LAYOUT,
    Chains,
    Snapshot,
    Stretch,
    Trace,
    joined,
    levelled,
    split_trace,
)
from jaxnrt.runner.checkpoint import LEAF, Checkpoint
from jaxnrt.runner.memory import check_memory
from jaxnrt.runner.progress import Progress
from jaxnrt.runner.starts import random_starts, searched_starts
from jaxnrt.runner.validation import COUPLINGS, NUM_COPIES, SMOOTHINGS, validate
from jaxnrt.samplers.buffers import most_slots
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A run's settings. Those named in `tuned` start from their values here or in `config`."""

    sampler: str
    config: Config
    max_topics: int | None = None
    num_warmup: int
    num_samples: int
    num_chains: int = 1
    search: bool = False
    detail: float = 1.0
    smoothing: float = 0.0
    tuned: frozenset[str] = frozenset()
    progress: bool = False

    @property
    def weighs_links(self) -> bool:
        return bool(self.tuned & {"coupling", "smoothing"})

    @property
    def ceiling(self) -> int | None:
        return None if self.sampler == "truncated" else self.max_topics


class Run(NamedTuple):
    """Each chain's sums over its kept draws, on the host, and traces of shape (chains, sweeps)."""

    sums: list[Sums]
    trace: Trace
    warmup_trace: Trace
    config: Config
    smoothing: float
    limit: int | None  # the truncation or the ceiling


class _Saved(NamedTuple):
    chains: Snapshot
    smoothing: float
    trace: Stretch


def run_chains(
    key: Array, data: Data, links: sparse.csr_array, plan: Plan, checkpoint: Checkpoint
) -> Run:
    """`links` are in the order of the corpus."""
    start_key, validation_key = jax.random.split(key)
    config = levelled(dataclasses.replace(plan.config, ceiling=plan.ceiling))
    layout = _Saved(Snapshot.layout(plan.sampler, config), LEAF, STRETCH_LAYOUT)
    num_sweeps = plan.num_warmup + plan.num_samples
    with Progress(num_sweeps, shown=plan.progress) as progress:
        if saved := checkpoint.take("run", layout):
            sized = dataclasses.replace(config, capacity=saved.chains.state.capacity)
            check_memory(data, sized, plan.num_chains)
            chains = Chains(plan.sampler, data, saved.chains)
            smoothing, stretches = saved.smoothing, [saved.trace]
            del saved  # its arrays are as large as the chains
        else:
            chains = _start(start_key, data, plan, progress, checkpoint)
            smoothing = _weigh_links(validation_key, chains, links, plan, progress, checkpoint)
            stretches = []
            checkpoint.drop("search", "trial")

        def snapshot() -> _Saved:
            return _Saved(chains.snapshot(), smoothing, joined(stretches, plan.num_chains))

        progress.skip_to(num_sweeps - chains.num_done)
        checkpoint.save("run", snapshot())
        with checkpoint.holding_interrupts():
            for stage, stretch in _sweep(chains, plan):
                stretches.append(stretch)
                progress.swept(stage, stretch)
                checkpoint.offer("run", snapshot)
            checkpoint.save("run", snapshot())
    limit = chains.capacity if plan.sampler == "truncated" else plan.max_topics
    traces = split_trace([joined(stretches, plan.num_chains)], plan.num_warmup)
    return Run(chains.sums(), *traces, chains.config, smoothing, limit)


def _start(
    key: Array, data: Data, plan: Plan, progress: Progress, checkpoint: Checkpoint
) -> Chains:
    start_key, chains_key = jax.random.split(key)
    _check_room(data, plan, plan.config, 1 if plan.search else plan.config.initial_topics)
    if plan.search:
        config, token_topics = searched_starts(
            start_key,
            data,
            plan.config,
            plan.num_chains,
            most_topics=plan.max_topics or most_slots(data) // 2,
            detail=plan.detail,
            tuned=plan.tuned,
            report=progress.searching,
            checkpoint=checkpoint,
        )
        num_topics = int(token_topics.max()) + 1
    else:
        config, token_topics = random_starts(start_key, data, plan.config, plan.num_chains)
        num_topics = config.initial_topics
    config, num_bytes = _check_room(data, plan, config, num_topics)
    progress.compiling(num_bytes)
    return Chains.start(plan.sampler, chains_key, data, config, token_topics)


def _check_room(data: Data, plan: Plan, config: Config, num_topics: int) -> tuple[Config, int]:
    """The settings with a first buffer for so many topics, and the memory that it needs."""
    capacity = first_capacity(data, config, num_topics)
    if plan.sampler == "truncated":
        capacity = plan.max_topics or capacity
    config = dataclasses.replace(config, capacity=capacity, ceiling=plan.ceiling)
    num_copies = 1 + NUM_COPIES * plan.weighs_links
    return config, check_memory(data, config, plan.num_chains, num_copies=num_copies)


def _weigh_links(
    key: Array,
    chains: Chains,
    links: sparse.csr_array,
    plan: Plan,
    progress: Progress,
    checkpoint: Checkpoint,
) -> float:
    """Set the chains' coupling, and give the smoothing."""
    if not plan.weighs_links:
        return plan.smoothing
    progress.validating()
    couplings = COUPLINGS if "coupling" in plan.tuned else [plan.config.coupling]
    smoothings = SMOOTHINGS if "smoothing" in plan.tuned else [plan.smoothing]
    coupling, smoothing = validate(key, chains, links, couplings, smoothings, checkpoint)
    chains.config = dataclasses.replace(chains.config, coupling=coupling)
    return smoothing


def _sweep(chains: Chains, plan: Plan) -> Iterator[tuple[str, Stretch]]:
    """The chunks that are left of warm-up and of sampling."""
    num_sweeps = plan.num_warmup + plan.num_samples
    for stretch in chains.advance(plan.num_warmup - chains.num_done, keep=False):
        if plan.sampler == "slice":
            wanted = chains.room_for(stretch.active_topics[:, -1])
            sweeps_left = (num_sweeps - chains.num_done) * plan.num_chains
            is_last = chains.num_done == plan.num_warmup
            chains.resize(
                shrunk_capacity(
                    chains.data, chains.capacity, wanted, sweeps_left, last_chance=is_last
                )
            )
        yield "warm-up", stretch
    for stretch in chains.advance(num_sweeps - chains.num_done, keep=True):
        yield "sampling", stretch
