"""The JAX back end: accelerators, many devices, and chains under `vmap`."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxnrt.corpus import Corpus
from jaxnrt.fitting import memory
from jaxnrt.fitting.backends.jax.chains import LDAChains, NRTChains
from jaxnrt.fitting.backends.jax.ctm import CTMChain
from jaxnrt.fitting.backends.jax.memory import (
    Footprint,
    bytes_on_host,
    larger_pool,
    layout_bytes,
    pool_bytes,
)
from jaxnrt.fitting.checkpoint import Hosts
from jaxnrt.fitting.partition import MOST_TOKENS_ON_ACCELERATORS, Partition
from jaxnrt.fitting.plan import JAX_PACE, MOST_TOKENS, Plan, count_chains
from jaxnrt.fitting.trials import HeldOut, Trial
from jaxnrt.native.cells import Text
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import check_slots
from jaxnrt.samplers import ctm
from jaxnrt.samplers.chunks import rounded_capacity
from jaxnrt.samplers.data import (
    Data,
    check_capacity,
    make_mesh,
    mesh_shape,
    prepare_on,
    without_tokens,
)
from jaxnrt.samplers.frozen import Slab, Slabs
from jaxnrt.samplers.kernels.xla import Grid, default_device, on_accelerator
from jaxnrt.samplers.state import Config

# One chain of so few tokens leaves an accelerator idle. It gets slots for any usual number of
# topics, so that its programs do not depend on what the search finds.
FEW_TOKENS, USUAL_SLOTS = 2**21, 256
# Beside its topics, a buffer of a million documents has about so many slots.
USUAL_SPARE_SLOTS = 44


class FrozenSweeper:
    """A `Sweeper`. It keeps the last text that it swept on the device, until `release`."""

    def __init__(self, text: Text, *, wide: bool, taken_bytes: int = 0) -> None:
        self._taken_bytes = taken_bytes  # of the device, by the corpus's layout
        self.most_tokens = MOST_TOKENS_ON_ACCELERATORS if wide else MOST_TOKENS
        self._shape = Slab.of(text.lengths, text.num_words, wide=wide)
        self._last: tuple[Text, Slabs] | None = None

    def sweep(
        self,
        partition: Partition,
        num_sweeps: int,
        random: np.random.Generator,
        after_each: Callable[[], None],
    ) -> tuple[Partition, np.ndarray]:
        text, shape, num_topics = partition.text, self._shape, partition.num_topics
        check_slots(shape.docs, shape.words, shape.capacity(num_topics))
        if pool := pool_bytes(default_device()):
            needed = self._taken_bytes + shape.needed_bytes(len(text.words), num_topics)
            memory.check_memory(needed, pool, 1, num_topics, ["backend='native'", *larger_pool()])
        if self._last is None or self._last[0] is not text:
            self.release()
            self._last = text, Slabs(text.words, text.lengths, self._shape)
        given = partition.topics, partition.alpha, partition.etas, partition.burstiness
        topics, totals = self._last[1].sweep(*given, num_sweeps, random, after_each)
        return dataclasses.replace(partition, topics=topics), totals

    def release(self) -> None:
        self._last = None


class JaxBackend:
    name, hosts = "jax", Hosts()
    report_memory: Callable[[int], None]

    def __init__(self, corpus: Corpus, text: Text, options: Mapping[str, Any]) -> None:
        num_chains = count_chains(options, corpus.num_tokens)
        mesh, wide = make_mesh(options.get("devices", 1), num_chains), on_accelerator()
        self.data = prepare_on(mesh, corpus, Grid.shared(corpus.num_tokens, num_chains, wide=wide))
        self._has_time_to_spare = wide and num_chains == 1 and corpus.num_tokens <= FEW_TOKENS
        self.sweeper = FrozenSweeper(text, wide=wide, taken_bytes=layout_bytes(self.data))
        devices: list[Any] = list(self.data.doc_rows.sharding.device_set)
        count = f"{len(devices)} x " if len(devices) > 1 else ""
        self.description = f"jax, {count}{devices[0].device_kind}"
        if mesh is not None and mesh.is_multi_process:
            self.hosts = Hosts(jax.process_index(), _from_each_host)

    def check_room(self, plan: Plan, num_topics: int) -> None:
        capacity = self.nrt_chains((), plan).capacity_for(num_topics)
        self._group_size(plan.priors.field, plan.num_chains, capacity)

    def nrt_chains(self, seed: Sequence[int], plan: Plan) -> NRTChains:
        return self._nrt_chains(seed, plan, self.data, plan.num_chains)

    def trials(self, seed: Sequence[int], held_out: HeldOut) -> Callable[[Plan], Trial]:
        """They sweep the whole corpus, since a sample of it would need programs of its own."""
        data = without_tokens(self.data, held_out.is_hidden)
        num_chains, num_shards = mesh_shape(data.mesh)
        copied = 3 * data.tokens.docs.nbytes // num_shards

        def make(plan: Plan) -> Trial:
            chain = self._nrt_chains(seed, plan, data, num_chains, copied)
            chain.start([{"topics": held_out.topics}] * num_chains, 0)
            return Trial(chain, held_out.docs, JAX_PACE)

        return make

    def lda_chains(
        self, seed: Sequence[int], shape: tuple[int, int], eta: float, links: LinkModel | None
    ) -> Chain:
        room = partial(self._group_size, "rtm" if links else "lda", shape[0])
        room(shape[1])
        return LDAChains(seed, self.data, eta, links, room)

    def ctm_chain(self, seed: Sequence[int], **settings: Any) -> Chain:
        room = partial(self._group_size, "ctm", 1)
        room(settings["num_topics"])
        return CTMChain(seed, self.data, ctm.Config(**settings), room)

    def _nrt_chains(
        self, seed: Sequence[int], plan: Plan, data: Data, num_chains: int, more_bytes: int = 0
    ) -> NRTChains:
        config = Config(**vars(plan.priors), ceiling=plan.ceiling)
        room = partial(self._group_size, plan.priors.field, num_chains, more_bytes=more_bytes)
        is_usual = self._has_time_to_spare and plan.search and not plan.ceiling
        return NRTChains(seed, data, config, plan.truncation, room, USUAL_SLOTS if is_usual else 0)

    def _group_size(self, kind: str, num_chains: int, capacity: int, more_bytes: int = 0) -> int:
        """The most chains that fit the devices at once, in equal groups, or a MemoryError."""
        data, devices = self.data, list(self.data.doc_rows.sharding.addressable_devices)
        check_capacity(data, capacity)
        self.sweeper.release()  # the chains need its room
        pool, least = pool_bytes(devices[0]), mesh_shape(data.mesh)[0]
        footprint = Footprint.of(data, kind, capacity, is_cpu=not pool)
        footprint = footprint._replace(corpus=footprint.corpus + more_bytes)
        with self.hosts.failing_together():
            if not pool:
                # The devices of a CPU share its memory, and each has its own table of words.
                size, needed = num_chains, len(devices) * footprint.total(num_chains // least)
                remedies = [] if data.mesh is None else ["fewer devices"]
                memory.check_memory(needed, memory.host_bytes(), num_chains, capacity, remedies)
            else:
                remedies = ["more devices", "backend='native'", *larger_pool()]
                memory.check_memory(footprint.total(1), pool, 1, capacity, remedies)
                sizes = (
                    size for size in range(least, num_chains + 1, least) if not num_chains % size
                )
                size = max(size for size in sizes if footprint.total(size // least) <= pool)
                needed = footprint.total(size // least)
                self._check_host(footprint, num_chains, capacity, is_grouped=size < num_chains)
        self.report_memory(needed)
        return int(self.hosts.gather(size).min())

    def _check_host(
        self, footprint: Footprint, num_chains: int, capacity: int, *, is_grouped: bool
    ) -> None:
        """It gets a copy of every chain at the end, and also holds those that wait their turn."""
        sizes = self.data.num_rows, self.data.tokens.docs.size, capacity
        copied = (2 if is_grouped else 1) * footprint.kept * mesh_shape(self.data.mesh)[1]
        needed, total = bytes_on_host(sizes, num_chains, copied), memory.host_bytes()
        memory.check_memory(needed, total, num_chains, capacity, kind="the host's memory")


def _from_each_host(values: Any) -> np.ndarray:
    """Every process's small array of `values`, along a first axis."""
    return np.asarray(multihost_utils.process_allgather(np.asarray(values)))


def would_fit(corpus: Corpus, options: Mapping[str, Any], num_topics: int, pool: int) -> bool:
    """On an accelerator and its host, as far as can be told before the layout and the search."""
    kind = "rtm" if "link_function" in options else options.get("field", "lda")
    capacity, num_chains = num_topics, count_chains(options, corpus.num_tokens)
    if options.get("sampler") == "slice":
        capacity = rounded_capacity(num_topics + USUAL_SPARE_SLOTS)
    footprint = Footprint.before_layout(corpus, kind, capacity)
    copied = (2 if footprint.total(num_chains) > pool else 1) * footprint.kept
    on_host = bytes_on_host((corpus.num_documents, corpus.num_tokens, capacity), num_chains, copied)
    return footprint.total(1) <= pool and on_host <= memory.host_bytes()
