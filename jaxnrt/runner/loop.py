"""A whole run: search, validation, warm-up and kept draws."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import jax
from jax import Array
from scipy import sparse

from jaxnrt.runner.averages import Sums
from jaxnrt.runner.capacities import first_capacity, shrunk_capacity
from jaxnrt.runner.chains import Chains, Stretch, Trace, join_stretches
from jaxnrt.runner.progress import Progress
from jaxnrt.runner.starts import random_starts, searched_starts
from jaxnrt.runner.validation import COUPLINGS, SMOOTHINGS, validate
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


class Run(NamedTuple):
    """Each chain's sums over its kept draws, on the host, and traces of shape (chains, sweeps)."""

    sums: list[Sums]
    warmup_trace: Trace
    trace: Trace
    config: Config
    smoothing: float
    limit: int | None  # the truncation or the ceiling


def run_chains(key: Array, data: Data, links: sparse.csr_array, plan: Plan) -> Run:
    """`links` are in the order of the corpus."""
    start_key, validation_key = jax.random.split(key)
    with Progress(plan.num_warmup + plan.num_samples, shown=plan.progress) as progress:
        chains = _start(start_key, data, plan, progress)
        smoothing = plan.smoothing
        if plan.tuned & {"coupling", "smoothing"}:
            progress.validating()
            couplings = COUPLINGS if "coupling" in plan.tuned else [plan.config.coupling]
            smoothings = SMOOTHINGS if "smoothing" in plan.tuned else [smoothing]
            coupling, smoothing = validate(validation_key, chains, links, couplings, smoothings)
            chains.config = dataclasses.replace(chains.config, coupling=coupling)
        warmup = _warm_up(chains, plan, progress)
        kept = []
        for stretch in chains.advance(plan.num_samples, keep=True):
            kept.append(stretch)
            progress.swept("sampling", stretch)
    limit = chains.capacity if plan.sampler == "truncated" else plan.max_topics
    traces = (join_stretches(stretches, plan.num_chains) for stretches in (warmup, kept))
    return Run(chains.sums(), next(traces), next(traces), chains.config, smoothing, limit)


def _start(key: Array, data: Data, plan: Plan, progress: Progress) -> Chains:
    start_key, chains_key = jax.random.split(key)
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
        )
        num_topics = int(token_topics.max()) + 1
    else:
        config, token_topics = random_starts(start_key, data, plan.config, plan.num_chains)
        num_topics = config.initial_topics
    progress.compiling()
    capacity, ceiling = first_capacity(data, config, num_topics), plan.max_topics
    if plan.sampler == "truncated":
        capacity, ceiling = plan.max_topics or capacity, None
    config = dataclasses.replace(config, capacity=capacity, ceiling=ceiling)
    return Chains(plan.sampler, chains_key, data, config, token_topics)


def _warm_up(chains: Chains, plan: Plan, progress: Progress) -> list[Stretch]:
    stretches, left = [], plan.num_warmup
    for stretch in chains.advance(plan.num_warmup, keep=False):
        stretches.append(stretch)
        progress.swept("warm-up", stretch)
        left -= stretch.active_topics.shape[1]
        if plan.sampler == "slice":
            wanted = chains.room_for(stretch.active_topics[:, -1])
            sweeps_left = (left + plan.num_samples) * plan.num_chains
            chains.resize(
                shrunk_capacity(
                    chains.data, chains.capacity, wanted, sweeps_left, last_chance=left == 0
                )
            )
    return stretches
