"""The time of a whole NRT sweep beside a sweep of tomotopy's LDA.

It is a warm-up sweep, which draws every variable, the field included; a kept one also adds to the
averages. The peer has a fixed alpha and no links. The samplers start at random, burn in and take
turns, and each time is the median turn. `benchmarks.__main__` has the manual's arguments. Without
pubmed's files, pass --corpus vispub.
"""

import argparse
import os
import time
from contextlib import ExitStack

import numpy as np

from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from benchmarks.peer import describe_setup, make_lda
from jaxnrt import NRT, Corpus
from jaxnrt.fitting.job import open_job
from jaxnrt.fitting.plan import SAMPLERS, plan


class Chain:
    """A sampler, run as `NRT.fit` runs it in warm-up."""

    def __init__(
        self, stack: ExitStack, corpus: Corpus, num_topics: int, sampler: str, **options: object
    ) -> None:
        self.name = "NRT, " + ", ".join(f"`{name}={value!r}`" for name, value in options.items())
        model = NRT(sampler=sampler, max_topics=num_topics, random_state=0, progress=False)
        options = model.set_params(**options).get_params()
        job = stack.enter_context(open_job("NRT", options, corpus, None))
        planned = plan(options, corpus, job.backend.name)
        self.chain = job.backend.nrt_chains(job.chain_seed, planned)
        topics = np.random.default_rng(0).integers(num_topics, size=corpus.num_tokens)
        self.chain.start([{"topics": topics}], 0)

    def run(self, sweeps: int) -> None:
        for first in range(0, sweeps, self.chain.chunk_sweeps):
            trace = self.chain.advance(min(self.chain.chunk_sweeps, sweeps - first), keep=False)
        self.live_topics = trace["active_topics"][0, -1]


class Peer:
    def __init__(self, corpus: Corpus, num_topics: int, workers: int) -> None:
        self.name = f"tomotopy, `workers={workers}`"
        # With a fixed alpha, since our sweeps tune nothing either.
        self.model = make_lda(corpus.counts, num_topics, seed=0, alpha=0.1)
        self.workers = workers

    def run(self, sweeps: int) -> None:
        self.model.train(sweeps, workers=self.workers)
        self.live_topics = np.count_nonzero(self.model.get_count_by_topics())


def median_seconds(runners: list[Chain | Peer], rounds: int, sweeps: int) -> np.ndarray:
    """The runners take turns, so that a slow spell of the machine falls on all alike."""
    seconds = np.zeros((rounds, len(runners)))
    for round_, turn in np.ndindex(seconds.shape):
        start = time.perf_counter()
        runners[turn].run(sweeps)
        seconds[round_, turn] = (time.perf_counter() - start) / sweeps
    return np.median(seconds, axis=0)


def compare(corpus: Corpus, num_topics: int, arguments: argparse.Namespace) -> None:
    cores = os.cpu_count()
    with ExitStack() as stack:
        kinds = [{"backend": "native", "num_threads": count} for count in (cores, 1)]
        kinds += [{"backend": "jax"}] * arguments.jax
        runners = [
            Chain(stack, corpus, num_topics, arguments.sampler, **options) for options in kinds
        ]
        runners.append(Peer(corpus, num_topics, cores))
        for runner in runners:
            runner.run(arguments.burn_in)
        seconds = median_seconds(runners, arguments.rounds, arguments.sweeps)
    for runner, sweep in zip(runners, seconds, strict=True):
        speed, ratio = corpus.num_tokens / sweep / 1e6, f"{seconds[-1] / sweep:.2f}"
        print_row(
            num_topics, runner.name, f"{sweep * 1e3:,.0f} ms", speed, ratio, runner.live_topics
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="pubmed")
    parser.add_argument("--topics", type=int, nargs="+", default=[64, 256])
    parser.add_argument("--sampler", choices=SAMPLERS, default="truncated")
    parser.add_argument("--burn-in", type=int, default=50, help="sweeps that are not timed")
    parser.add_argument("--rounds", type=int, default=9, help="timed turns of each sampler")
    parser.add_argument("--sweeps", type=int, default=8, help="in a turn")
    parser.add_argument("--jax", action="store_true", help="time the JAX back end too")
    arguments = parser.parse_args()
    corpus = CORPORA[arguments.corpus]()
    print(f"{arguments.corpus}: {corpus}\n{describe_setup()}")
    names = "K", "Sampler", "Sweep", "M tokens/s", "Times tomotopy's speed", "Live topics"
    print_header(*names, num_left=2)
    for num_topics in arguments.topics:
        compare(corpus, num_topics, arguments)


if __name__ == "__main__":
    main()
