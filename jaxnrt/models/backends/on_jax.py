"""The JAX back end: accelerators, many devices, and chains under `vmap`."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from jaxnrt.chain.hosts import Hosts
from jaxnrt.chain.interface import Arrays, Chain
from jaxnrt.chain.link_weights import fit_link_weights
from jaxnrt.chain.settings import Priors
from jaxnrt.corpus import Corpus
from jaxnrt.jax_chains.capacities import first_capacity
from jaxnrt.jax_chains.ctm import CTMChain
from jaxnrt.jax_chains.lda import LDAChain
from jaxnrt.jax_chains.memory import device_bytes, needed_bytes
from jaxnrt.jax_chains.nrt import NRTChains
from jaxnrt.jax_chains.trees import as_key
from jaxnrt.models.backends.interface import Backend, LinkModel
from jaxnrt.models.checkpoints import digest
from jaxnrt.models.planning import Plan
from jaxnrt.runner import memory
from jaxnrt.samplers import ctm, lda, rtm
from jaxnrt.samplers.buffers import check_capacity
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import prepare_on
from jaxnrt.samplers.placement import from_each_host, make_mesh, mesh_shape, to_host


class JaxBackend(Backend):
    name = "jax"

    def __init__(self, corpus: Corpus, options: Mapping[str, Any]) -> None:
        mesh = make_mesh(options.get("devices", 1), int(options.get("num_chains", 1)))
        self._corpus, self.data = corpus, prepare_on(mesh, corpus)
        devices: list[Any] = list(self.data.doc_rows.sharding.device_set)
        self.description = (
            f"jax, {f'{len(devices)} x ' * (len(devices) > 1)}{devices[0].device_kind}"
        )
        if mesh is not None and mesh.is_multi_process:
            self.hosts = Hosts(jax.process_index(), partial(from_each_host, mesh=mesh))

    def layout(self) -> dict[str, Any]:
        data = self.data
        order = digest(data.doc_rows, *to_host(data.tokens))
        return {"wide": data.wide, "shards": mesh_shape(data.mesh)[1], "order": order}

    def layout_arrays(self) -> Arrays:
        return {"doc_rows": np.asarray(self.data.doc_rows)}

    def check_room(self, plan: Plan, priors: Priors, num_topics: int) -> None:
        config = Config(**vars(priors))
        capacity = plan.truncation or first_capacity(self.data, config, num_topics)
        self._check_capacity(config, plan.num_chains, capacity)

    def nrt_chain(self, seed: Sequence[int], plan: Plan, priors: Priors) -> Chain:
        config = Config(**vars(priors), ceiling=plan.ceiling)
        return NRTChains(
            plan.sampler,
            _key(seed),
            self.data,
            config,
            truncation=plan.truncation,
            num_warmup=plan.length.num_warmup,
            num_sweeps=plan.length.num_sweeps,
            check_room=partial(self._check_capacity, config, plan.num_chains),
        )

    def lda_chains(
        self,
        seed: Sequence[int],
        num_chains: int,
        num_topics: int,
        eta: float,
        link_model: LinkModel | None,
    ) -> list[tuple[range, Callable[[], Chain]]]:
        check_capacity(self.data, num_topics)
        zeros: Any = np.zeros(num_topics, np.float32)
        config, regress = lda.Config(alpha=zeros, eta=eta), None
        if link_model:
            links = {"link_weights": zeros, "intercept": zeros[0]}
            config = rtm.Config(**vars(config), **links, link_function=link_model.link_function)
            regress = partial(fit_link_weights, links=self._corpus.links, **link_model._asdict())
        return [
            (range(chain, chain + 1), partial(LDAChain, key, self.data, config, regress))
            for chain, key in enumerate(jax.random.split(_key(seed), num_chains))
        ]

    def ctm_chain(
        self, seed: Sequence[int], num_topics: int, eta: float, shrinkage: float
    ) -> CTMChain:
        check_capacity(self.data, num_topics)
        config = ctm.Config(num_topics=num_topics, eta=eta, shrinkage=shrinkage)
        return CTMChain(_key(seed), self.data, config)

    def _check_capacity(self, config: Config, num_chains: int, capacity: int) -> None:
        data = self.data
        check_capacity(data, capacity)
        needed = needed_bytes(data, dataclasses.replace(config, capacity=capacity), num_chains)
        # The devices of a CPU share its memory, and each has its own table of words.
        remedies = ["more devices"] if data.wide else ["fewer devices"] * (data.mesh is not None)
        with self.hosts.failing_together():
            total = device_bytes(data) or memory.host_bytes()
            memory.check_memory(needed, total, num_chains, capacity, remedies)
        self.report_memory(needed)


def _key(seed: Sequence[int]) -> jax.Array:
    """The seed's further words tell NumPy's streams apart. JAX's generator is apart already."""
    return as_key(np.array(seed[:2], np.uint32))
