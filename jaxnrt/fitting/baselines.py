"""The fits of the models with a given number of topics: LDA, RTM and CTM."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.special import softmax

from jaxnrt.fitting.driver import Length
from jaxnrt.fitting.estimate import Outcome, largest_first
from jaxnrt.fitting.job import STARTS, Job
from jaxnrt.fitting.partition import Partition
from jaxnrt.fitting.plan import FEW_TOPICS, is_auto, run_length
from jaxnrt.fitting.search import Search
from jaxnrt.posterior.chain import CHUNK_SWEEPS, Trace, stacked
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.utils.archive import Arrays, under, within

if TYPE_CHECKING:
    from jaxnrt.fitting.backends.jax.backend import JaxBackend

# The sweeps between two checks of the averages. JAX's uncollapsed ones mix far more slowly.
INTERVALS = {"native": 2 * CHUNK_SWEEPS, "jax": 8 * CHUNK_SWEEPS}
FIRST_ALPHA, TUNING_INTERVAL = 0.1, 10
_PARAMETERS = "alpha", "link_weights", "intercept"


def fit_lda(job: Job, options: Mapping[str, Any]) -> Outcome:
    """Or RTM, if the options have a link function."""
    length = run_length(options["num_warmup"], options["num_samples"], INTERVALS[job.backend.name])
    numbers = range(options["num_chains"])
    # A checkpoint of format 1 has its chains at different sweeps, so they go on one by one.
    is_apart = job.checkpoint.has("one_by_one")
    chains, traces = [], []
    for batch in [numbers[n : n + 1] for n in numbers] if is_apart else [numbers]:
        run = partial(_run_lda, job, options, batch, length)
        results = job.checkpoint.once(f"chain{batch[0]}", run)
        for state in (within(place, results) for place in range(len(batch))):
            sums = within("sums", state)
            own = {name: state[name] for name in _PARAMETERS if name in state}
            chains.append(largest_first(sums["theta"].T, sums["proportions"], sums["sizes"], own))
        traces.append(Trace(**within("trace", results)))
        length = Length(*results["length"].tolist())  # the traces must be equally long
    used = {"eta": float(options["eta"])}
    return Outcome(tuple(chains), used, stacked(traces), length.num_warmup)


def _run_lda(job: Job, options: Mapping[str, Any], numbers: range, length: Length) -> Arrays:
    seed, links = (*job.chain_seed, numbers[0]) if numbers[0] else job.chain_seed, None
    if "link_function" in options:
        links = LinkModel(job.corpus.links, options["link_function"], float(options["non_links"]))
    shape = len(numbers), int(options["num_topics"])
    chains = job.backend.lda_chains(seed, shape, float(options["eta"]), links)
    trace, length = job.run(chains, lambda: [_start(job, options, n) for n in numbers], length)
    results = under("trace", trace._asdict()) | {"length": np.array(length)}
    for place, state in enumerate(chains.states()):
        kept = (name for name in state if name in _PARAMETERS or "sums/" in name)
        results |= under(place, {name: state[name] for name in kept})
    return results


def fit_ctm(job: Job, options: Mapping[str, Any]) -> Outcome:
    eta, shrinkage = float(options["eta"]), float(options["shrinkage"])
    chain = cast("JaxBackend", job.backend).ctm_chain(
        job.chain_seed, num_topics=int(options["num_topics"]), eta=eta, shrinkage=shrinkage
    )
    length = Length(0, int(options["num_iterations"]))
    trace, _ = job.run(chain, lambda: [_start(job, options, 0)], length, ("", "EM"))
    (state,) = chain.states()
    counts = state["word_counts"].astype(np.float64)
    proportions = softmax(state["means"] + state["variances"] / 2, axis=1)
    own = {name: state[name] for name in ("mean", "covariance")}
    estimate = largest_first(counts.T + eta, proportions, counts.sum(axis=0), own)
    return Outcome((estimate,), {"eta": eta}, trace, 0)


def _start(job: Job, options: Mapping[str, Any], chain: int) -> Arrays:
    """The tokens' topics after sweeps of LDA, and alpha, which is fitted unless it is given."""
    num_topics, num_sweeps = int(options["num_topics"]), int(options["num_start_sweeps"])
    eta, is_tuned = float(options["eta"]), is_auto(options.get("alpha", "auto"))
    alpha = np.full(num_topics, FIRST_ALPHA if is_tuned else float(options["alpha"]))
    random, sweeper = np.random.default_rng([*job.seed, STARTS, chain]), job.backend.sweeper
    report = partial(job.progress.preparing, "finding a start")

    def find() -> Arrays:
        topics = random.integers(0, num_topics, len(job.text.words), np.int32)
        if num_sweeps and num_topics <= FEW_TOPICS:
            # From a random start, so few topics often stay stuck with two subjects in one.
            given = random, 2 * num_topics, 1.0, eta, False, job.threads, sweeper
            search = Search(*given, report=lambda count: report(f"topics={count}"))
            topics = search.run(job.text, num_topics, num_topics).topics
        partition = Partition(job.text, topics, alpha, eta, job.threads)
        for first in range(0, num_sweeps, TUNING_INTERVAL):
            count = min(TUNING_INTERVAL, num_sweeps - first)
            partition, _ = sweeper.sweep(partition, count, random, lambda: None)
            if is_tuned:
                partition = partition.tuned(tune_eta=False)
            report(f"sweep {first + count} of {num_sweeps}")
        return {"topics": partition.topics, "alpha": partition.alpha}

    return job.checkpoint.once(f"start/lda{chain}", find)
