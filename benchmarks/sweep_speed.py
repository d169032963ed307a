"""The time of a whole NRT sweep beside a sweep of tomotopy's LDA."""

import argparse
import os
import time
from itertools import product

import jax
import numpy as np
from jaxnrt.runner.averages import empty_sums
from jaxnrt.runner.chains import SAMPLERS
from jaxnrt.runner.chunks import run_chunk

from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from benchmarks.peer import describe_setup, make_lda
from jaxnrt import Corpus, samplers

UNTIMED_ROUNDS = 1


class Chain:
    """One of our samplers, run as `NRT.fit` runs it in warm-up."""

    def __init__(self, sampler: str, corpus: Corpus, capacity: int, devices: int) -> None:
        self.data = samplers.prepare(corpus, devices=devices)
        self.config = samplers.Config(capacity=capacity, initial_topics=capacity)
        if sampler == "slice":
            # The ceiling leaves room for the proposals, so that the capacity stays as it is.
            most = capacity - samplers.slice.spare_slots(self.data, self.config)
            self.config = samplers.Config(capacity=capacity, initial_topics=most, ceiling=most)
        self.step = SAMPLERS[sampler].step
        self.sums = empty_sums(self.data, capacity)
        self.done = self.active_topics = 0
        self.state = jax.jit(SAMPLERS[sampler].init)(jax.random.key(0), self.data, self.config)

    def run(self, sweeps: int) -> None:
        settings = self.data, self.config, self.done, sweeps, False
        chunk = run_chunk(self.step, jax.random.key(1), self.state, self.sums, *settings)
        self.state, self.sums = jax.block_until_ready((chunk.state, chunk.sums))
        if chunk.num_finished != sweeps:
            raise RuntimeError("the chain paused for a larger buffer; time a larger --topics")
        self.done += sweeps
        self.active_topics = int(chunk.last.active_topics)


class Peer:
    def __init__(self, corpus: Corpus, num_topics: int, workers: int) -> None:
        # With a fixed alpha, since our sweeps tune nothing either.
        self.model = make_lda(corpus.counts, num_topics, seed=0, alpha=0.1)
        self.workers = workers

    def run(self, sweeps: int) -> None:
        self.model.train(sweeps, workers=self.workers)


def median_seconds(runners: list[Chain | Peer], rounds: int, sweeps: int) -> np.ndarray:
    """The runners take turns, so that a slow spell of the machine falls on all alike."""
    seconds = np.zeros((UNTIMED_ROUNDS + rounds, len(runners)))
    for round_, turn in np.ndindex(seconds.shape):
        start = time.perf_counter()
        runners[turn].run(sweeps)
        seconds[round_, turn] = (time.perf_counter() - start) / sweeps
    return np.median(seconds[UNTIMED_ROUNDS:], axis=0)


def compare(corpus: Corpus, capacity: int, rounds: int, sweeps: int) -> None:
    cores = os.cpu_count()
    layouts = list(product(("slice", "truncated"), (cores, 1)))
    chains = [Chain(sampler, corpus, capacity, devices) for sampler, devices in layouts]
    peers = [Peer(corpus, capacity, workers) for workers in (cores, 1)]
    seconds = median_seconds([*chains, *peers], rounds, sweeps)
    names = [f"NRT, {sampler}, `devices={devices}`" for sampler, devices in layouts]
    names += [f"tomotopy, `workers={peer.workers}`" for peer in peers]
    live = [chain.active_topics for chain in chains]
    live += [np.count_nonzero(peer.model.get_count_by_topics()) for peer in peers]
    for name, sweep, topics in zip(names, seconds, live, strict=True):
        speed, ratio = corpus.num_tokens / sweep / 1e6, seconds[len(chains) :].min() / sweep
        print_row(capacity, name, f"{sweep * 1e3:,.0f} ms", speed, f"{ratio:.2f}", topics)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="pubmed")
    parser.add_argument("--topics", type=int, nargs="+", default=[64, 256])
    parser.add_argument("--rounds", type=int, default=5, help="timed turns of each sampler")
    parser.add_argument("--sweeps", type=int, default=8, help="in a turn, up to 25")
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", os.cpu_count())
    corpus = CORPORA[arguments.corpus]()
    print(f"{arguments.corpus}: {corpus}\n{describe_setup()}")
    names = "K", "Sampler", "Sweep", "M tokens/s", "Times tomotopy's best", "Live topics"
    print_header(*names, num_left=2)
    for capacity in arguments.topics:
        compare(corpus, capacity, arguments.rounds, arguments.sweeps)


if __name__ == "__main__":
    main()
