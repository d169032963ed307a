"""The first things to learn on a GPU or TPU, in eight minutes, with no data and no network.

Each step runs in a process of its own, and its result is saved when it ends. Without an
accelerator, the corpora are tiny and only show that the steps run.

The steps are exactness, sweeps, whole fits and chains. Results go to
build/benchmarks/accelerator.json or --out. Last, it prints measured constants for the choice of a
back end.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.output import RESULTS
from benchmarks.scale import TOPICS, read_corpus, write_corpus
from benchmarks.zipf import CORA_SIZES, zipf_corpus
from jaxnrt import NRT, Corpus
from jaxnrt.fitting.backends import choice as speeds
from jaxnrt.native.cells import useful_threads

Result = dict[str, Any]
SECONDS = 480
# The documents of the large corpus, and of the small and the middling one that both back ends fit.
SIZES = {True: (10**6, 2000, 20_000), False: (2000, 100, 200)}


def device() -> Result:
    from benchmarks.device import describe

    return describe()


def exactness(sampler: str, case: str) -> Result:
    from tests.models.exact_fits import LARGEST_Z, NUM_BATCHES, fit_case, largest_z

    z = float(largest_z(fit_case(sampler, case, NUM_BATCHES, backend="jax"), case))
    return {"largest_z": z, "passed": z < LARGEST_Z}


def sweeps(num_documents: int, *capacities: int) -> Result:
    num_words = min(num_documents, 50_000)
    corpus = zipf_corpus(num_documents, num_words, 100 * num_documents, 5 * num_documents)
    timings = time_sweeps(corpus, capacities, 1, num_sweeps=5)
    for timing in timings.values():
        timing["tokens_a_second"] = corpus.num_tokens / timing["sweep"]
    return timings


def fit(num_documents: int, backend: str) -> Result:
    """A default fit of planted topics. On JAX it compiles everything."""
    import joblib

    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), num_documents)
        corpus = read_corpus(Path(folder))
    if not (is_used := corpus.counts.sum(axis=0) > 0).all():
        corpus = Corpus(corpus.counts[:, is_used], corpus.links)
    NRT(backend="native", progress=False).fit(zipf_corpus(200, 200, 10_000, 500))  # loads numba
    start = time.perf_counter()
    model = NRT(backend=backend, random_state=0, progress=False).fit(corpus)
    traces = model.warmup_trace_, model.trace_
    return {
        "seconds": time.perf_counter() - start,
        "tokens": corpus.num_tokens,
        "planted": TOPICS,
        "topics": model.num_topics_,
        "sweeps": sum(trace["active_topics"].shape[1] for trace in traces),
        "threads": min(joblib.cpu_count(), useful_threads(corpus.num_tokens)),
    }


def chains(num_chains: int) -> Result:
    """On a corpus of Cora's size."""
    corpus = zipf_corpus(*CORA_SIZES)
    one, many = (time_sweeps(corpus, [128], count, 25)["128"] for count in (1, num_chains))
    return {"one": one["sweep"], "many": many["sweep"], "ratio": many["sweep"] / one["sweep"]}


def time_sweeps(corpus: Corpus, capacities: Any, num_chains: int, num_sweeps: int) -> Result:
    """Median seconds for a sweep of the slice sampler, in warm-up and as a kept draw."""
    from jaxnrt import samplers
    from jaxnrt.fitting.backends.jax.chains import NRTChains
    from jaxnrt.samplers.chunks import NEW_TOPICS
    from jaxnrt.samplers.data import prepare_on
    from jaxnrt.samplers.kernels.xla import Grid, on_accelerator

    grid = Grid.shared(corpus.num_tokens, num_chains, wide=on_accelerator())
    data, random, timings = prepare_on(None, corpus, grid), np.random.default_rng(0), {}
    for capacity in capacities:
        # The ceiling leaves room for the proposals, so that the capacity stays as it is.
        most = capacity - samplers.slice.spare_slots(data, samplers.Config()) - NEW_TOPICS
        running, seconds = NRTChains([0], data, samplers.Config(ceiling=most)), []
        starts = random.integers(most, size=(num_chains, corpus.num_tokens), dtype=np.int32)
        running.start([{"topics": topics} for topics in starts], 0)
        for keep in [False] * 4 + [True] * 3:
            start = time.perf_counter()
            running.advance(num_sweeps, keep=keep)
            seconds.append((time.perf_counter() - start) / num_sweeps)
        warm_up, kept = np.median(np.reshape(seconds[1:], (2, 3)), axis=1)
        timings[str(capacity)] = {"slots": running.state.capacity, "sweep": warm_up, "kept": kept}
    return timings


def steps(*, is_full: bool) -> dict[str, tuple[int, list[Any]]]:
    """Each with the seconds that earlier steps must leave it, and its function and arguments."""
    large, small, middling = SIZES[is_full]
    return {
        "exact slice sampler": (0, ["exactness", "slice", "D"]),
        "exact truncated sampler": (20, ["exactness", "truncated", "C"]),
        "sweeps": (60, ["sweeps", large, 128, *[1024] * is_full]),
        "small fit, jax": (30, ["fit", small, "jax"]),
        "small fit, native": (15, ["fit", small, "native"]),
        "middling fit, jax": (30, ["fit", middling, "jax"]),
        "middling fit, native": (20, ["fit", middling, "native"]),
        **({"large fit, jax": (0, ["fit", large, "jax"])} if is_full else {}),
        "chains": (35, ["chains", 16 if is_full else 2]),
    }


def run_step(call: list[Any], seconds: float) -> Result:
    command = [sys.executable, "-m", "benchmarks.accelerator", "--step", json.dumps(call)]
    settings = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    try:
        done = subprocess.run(
            command, env=settings, capture_output=True, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return {"stopped_after": seconds, "passed": call[0] != "exactness"}
    if done.returncode:
        return {"passed": False, "error": done.stderr[-2000:]}
    return json.loads(done.stdout.splitlines()[-1])


def measured_speeds(results: dict[str, Result]) -> speeds.Speeds:
    """Those with which the estimates of `backend="auto"` would have been right."""
    card, unit = results["device"]["kind"], speeds.Speeds(1, 0, 0, 0)
    small, native = results["small fit, jax"], results["middling fit, native"]

    def work(fit: Result) -> speeds.Work:
        usual = speeds.Work.of(NRT().get_params(), fit["tokens"])
        return usual._replace(num_topics=fit["topics"], given_sweeps=fit["sweeps"], auto_sweeps=0)

    token_seconds = native["seconds"] / speeds.native_seconds(
        work(native), 1, native["threads"], unit
    )
    token_bytes = speeds.bandwidth(card) / results["sweeps"]["128"]["tokens_a_second"]
    token_bytes /= 1 + 128 / speeds.DEVICE_TOPICS
    found = speeds.Speeds(token_seconds, token_bytes, results["chains"]["one"], 0)
    sweeping = speeds.device_seconds(work(small), 1, card, found)
    found = found._replace(compile_seconds=max(small["seconds"] - sweeping, 0))
    return found._make(float(f"{value:.2g}") for value in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=RESULTS / "accelerator.json")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="for all steps together")
    parser.add_argument("--require", action="store_true", help="fail if JAX is on the CPU")
    parser.add_argument("--step", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        warnings.simplefilter("ignore", UserWarning)
        print(json.dumps(globals()[arguments.step[0]](*arguments.step[1:])))
        return

    end, results = time.monotonic() + arguments.seconds, {}
    arguments.out.parent.mkdir(parents=True, exist_ok=True)

    def save(name: str, result: Result) -> None:
        results[name] = result
        print(f"{name}: {json.dumps(result)}", flush=True)
        arguments.out.write_text(json.dumps(results, indent=1), encoding="utf-8")

    save("device", run_step(["device"], arguments.seconds))
    is_full = results["device"].get("platform", "cpu") != "cpu"
    if arguments.require and not is_full:
        parser.error("JAX is on the CPU")
    due = steps(is_full=is_full)
    while due:
        _, call = due.pop(name := next(iter(due)))
        left = end - time.monotonic() - sum(kept for kept, _ in due.values())
        save(name, run_step(call, max(left, 0)))
    try:
        print(f"For jaxnrt/fitting/backends/choice.py:\nSPEEDS = {measured_speeds(results)}")
    except KeyError:
        print("The speeds for backend='auto' need steps that did not end.")
    if failed := [name for name, result in results.items() if result.get("passed") is False]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
