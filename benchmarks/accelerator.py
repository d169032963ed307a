"""The time of a whole NRT sweep on the default device: on a large corpus, and for many chains."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.zipf import zipf_corpus
from jaxnrt import Corpus, datasets, samplers
from jaxnrt.chain.interface import CHUNK_SWEEPS
from jaxnrt.jax_chains.averages import empty_sums
from jaxnrt.jax_chains.chunks import run_chunk
from jaxnrt.kernels.xla import on_accelerator
from jaxnrt.samplers.data import Data

CORA_SIZES = {"num_documents": 2708, "num_words": 1433, "num_tokens": 49_216, "num_links": 5278}
CORA_SLOTS = 128  # the buffer of a default fit


class Timing(NamedTuple):
    """Median seconds for a sweep, in warm-up and with the averages of a kept draw."""

    warm_up: float
    kept: float
    live_topics: float


class Case:
    """Chains of one sampler, run as `NRT.fit` runs them."""

    def __init__(self, sampler: str, data: Data, capacity: int, num_chains: int = 1) -> None:
        self.name, self.data, self.capacity = sampler, data, capacity
        self.config = samplers.Config(capacity=capacity, initial_topics=capacity)
        if sampler == "slice":
            # The ceiling leaves room for the proposals, so that the capacity stays as it is.
            most = capacity - samplers.slice.spare_slots(data, self.config)
            self.config = samplers.Config(capacity=capacity, initial_topics=most, ceiling=most)
        self.shape = () if num_chains == 1 else (num_chains,)
        self.init_key, self.key = jax.random.split(jax.random.key(0), (2, *self.shape))

    def compile(self) -> None:
        sampler, settings = getattr(samplers, self.name), (self.data, self.config)
        init = jax.jit(jax.vmap(sampler.init, (0, None, None)) if self.shape else sampler.init)
        self.init = init.lower(self.init_key, *settings).compile()
        self.make_sums = partial(empty_sums, self.data, self.capacity, self.shape)
        self.state_shapes, count = self.init.out_info, np.zeros(self.shape, np.int32)
        arguments = self.key, self.state_shapes, jax.eval_shape(self.make_sums), *settings
        self.run_chunk = run_chunk.lower(sampler.step, *arguments, count, count, False).compile()

    def time(self, sweeps: int, rounds: int) -> Timing:
        """One round that is not timed, then `rounds` of warm-up and as many of kept draws."""
        state, sums = self.init(self.init_key, self.data, self.config), self.make_sums()
        seconds = []
        for number, keep in enumerate([False] * (1 + rounds) + [True] * rounds):
            span = (np.full(self.shape, count, np.int32) for count in (number * sweeps, sweeps))
            start = time.perf_counter()
            chunk = self.run_chunk(self.key, state, sums, self.data, self.config, *span, keep)
            state, sums, finished, last, *_ = jax.block_until_ready(chunk)
            seconds.append((time.perf_counter() - start) / sweeps)
            if np.any(finished != sweeps):
                raise RuntimeError("a chain paused for a larger buffer; time a larger --topics")
        warm_up, kept = np.median(np.reshape(seconds[1:], (2, rounds)), axis=1)
        return Timing(warm_up, kept, float(np.mean(last.active_topics)))

    def least_bytes(self) -> int:
        """What any sweep must move: the state in and out, and the tokens and links in."""
        corpus = self.data.tokens, self.data.graph, self.data.normalized_weights
        return 2 * count_bytes(self.state_shapes) + count_bytes(corpus)

    def device_bytes(self) -> int:
        memory = self.run_chunk.memory_analysis()
        return memory.argument_size_in_bytes + memory.temp_size_in_bytes


def count_bytes(tree: Any) -> int:
    return sum(array.size * array.dtype.itemsize for array in jax.tree.leaves(tree))


def measure_bandwidth(size: int) -> float:
    """Bytes read and written in a second, by a pass over `size` floats."""
    add_one = jax.jit(lambda values: values + 1, donate_argnums=0)
    values, seconds, passes = jnp.arange(size, dtype=jnp.float32), [], 20
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(passes):
            values = add_one(values)
        values.block_until_ready()
        seconds.append((time.perf_counter() - start) / passes)
    return 2 * values.nbytes / min(seconds)


def report_large(corpus: Corpus, cases: list[Case], bandwidth: float) -> None:
    print(f"\n{corpus}\n")
    print(
        "| K | Sampler | Sweep | M tokens/s | Kept sweep | Live topics | Bandwidth share | Memory |"
    )
    print("|--:|---|--:|--:|--:|--:|--:|--:|")
    for case in cases:
        sweep, kept, live = case.time(sweeps=5, rounds=5)
        print(
            f"| {case.capacity} | {case.name} | {sweep * 1e3:.1f} ms "
            f"| {corpus.num_tokens / sweep / 1e6:,.0f} | {kept * 1e3:.1f} ms | {live:.0f} "
            f"| {case.least_bytes() / bandwidth / sweep:.0%} "
            f"| {case.device_bytes() / 1e9:.1f} GB |",
            flush=True,
        )


def report_chains(corpus: Corpus, cases: list[Case], rounds: int) -> None:
    print(f"\n{corpus}; slice sampler, K = {CORA_SLOTS}\n")
    print("| Chains | Sweep | Times one chain | Kept sweep | Live topics |\n|--:|--:|--:|--:|--:|")
    timings = [case.time(CHUNK_SWEEPS, rounds) for case in cases]
    for case, (sweep, kept, live) in zip(cases, timings, strict=True):
        print(
            f"| {np.prod(case.shape, dtype=int)} | {sweep * 1e3:.2f} ms "
            f"| {sweep / timings[0].warm_up:.2f} | {kept * 1e3:.2f} ms | {live:.0f} |"
        )


def main() -> None:
    full = on_accelerator()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000 if full else 2000)
    parser.add_argument("--words", type=int, default=50_000 if full else 2000)
    parser.add_argument("--topics", type=int, nargs="+", default=[128, 1024] if full else [128])
    parser.add_argument("--chains", type=int, default=16 if full else 2)
    parser.add_argument("--cora", action="store_true", help="Cora, not a corpus of its size")
    arguments = parser.parse_args()

    bandwidth = measure_bandwidth(2**28 if full else 2**25)
    print(f"{jax.devices()[0].device_kind}, jax {jax.__version__}, {bandwidth / 1e9:,.0f} GB/s")
    small = datasets.load_cora() if arguments.cora else zipf_corpus(**CORA_SIZES)
    data = samplers.prepare(small)
    chains = [Case("slice", data, CORA_SLOTS, count) for count in (1, arguments.chains)]
    # Compiling takes longer than the timed sweeps, so it is all done first, side by side.
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(case.compile) for case in chains]
        size = arguments.documents
        large = zipf_corpus(size, arguments.words, num_tokens=100 * size, num_links=5 * size)
        data = samplers.prepare(large)
        cases = [Case(name, data, k) for k in arguments.topics for name in ("slice", "truncated")]
        for job in jobs + [pool.submit(case.compile) for case in cases]:
            job.result()
    report_large(large, cases, bandwidth)
    report_chains(small, chains, rounds=9 if full else 2)


if __name__ == "__main__":
    main()
