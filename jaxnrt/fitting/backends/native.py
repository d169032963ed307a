"""The native back end: collapsed kernels on a CPU's threads."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.fitting import memory
from jaxnrt.fitting.checkpoint import Hosts
from jaxnrt.fitting.partition import CollapsedSweeper
from jaxnrt.fitting.plan import Plan
from jaxnrt.fitting.trials import HeldOut, Trial
from jaxnrt.native.cells import Text
from jaxnrt.native.chains import SideBySide
from jaxnrt.native.field import Network
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.nrt import NRTChain, first_capacity
from jaxnrt.native.rtm import RTMChain
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import check_slots
from jaxnrt.utils.wording import counted

# Bytes for the average beside each count; for a token's word, and its topic in each chain; and for
# each end of a link.
AVERAGE_BYTES, TOKEN_BYTES, LINK_BYTES = 4, 4, 8


class NativeBackend:
    name, hosts = "native", Hosts()
    report_memory: Callable[[int], None]

    def __init__(self, corpus: Corpus, text: Text, threads: Threads) -> None:
        self._corpus, self._text, self._threads = corpus, text, threads
        self.sweeper = CollapsedSweeper()
        self.description = f"native, {counted(threads.count, 'thread')}"

    def check_room(self, plan: Plan, num_topics: int) -> None:
        capacity = plan.truncation or first_capacity(plan.priors, self._text.num_docs, num_topics)
        self._check_capacity(plan.num_chains, self._text, capacity)

    def nrt_chains(self, seed: Sequence[int], plan: Plan) -> Chain:
        network = Network.of(self._corpus.links, self._text.lengths, plan.priors)
        check_room = partial(self._check_capacity, plan.num_chains, self._text)

        def make(number: int, threads: Threads) -> NRTChain:
            given = (*seed, number), self._text, threads, network, plan.priors
            return NRTChain(*given, plan.truncation, plan.ceiling, check_room)

        return SideBySide(make, plan.num_chains, self._threads)

    def trials(self, seed: Sequence[int], held_out: HeldOut) -> Callable[[Plan], Trial]:
        """They sweep the sample alone."""
        text = held_out.seen

        def make(plan: Plan) -> Trial:
            network = Network.of(held_out.links, text.lengths, plan.priors)
            limits = plan.truncation, plan.ceiling, partial(self._check_capacity, 1, text)

            def make_chain(_: int, threads: Threads) -> NRTChain:
                return NRTChain(seed, text, threads, network, plan.priors, *limits)

            chain = SideBySide(make_chain, 1, self._threads)
            chain.start([{"topics": held_out.seen_topics}], 0)
            return Trial(chain, np.arange(text.num_docs))

        return make

    def lda_chains(
        self, seed: Sequence[int], shape: tuple[int, int], eta: float, links: LinkModel | None
    ) -> Chain:
        def make(number: int, threads: Threads) -> LDAChain:
            if links:
                return RTMChain((*seed, number), self._text, threads, eta, links)
            return LDAChain((*seed, number), self._text, threads, eta)

        self._check_capacity(shape[0], self._text, shape[1])
        return SideBySide(make, shape[0], self._threads)

    def _check_capacity(self, num_chains: int, text: Text, capacity: int) -> None:
        check_slots(text.num_docs, text.num_words, capacity)
        tables, tokens = text.slot_bytes(AVERAGE_BYTES) * capacity, len(text.words)
        shared = TOKEN_BYTES * tokens + LINK_BYTES * self._corpus.links.nnz
        needed = shared + num_chains * (tables + TOKEN_BYTES * tokens)
        memory.check_memory(needed, memory.host_bytes(), num_chains, capacity)
        self.report_memory(needed)
