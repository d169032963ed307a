"""The fits of the models with a given number of topics: LDA, RTM and CTM."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.special import softmax

from jaxnrt.fitting.estimate import Outcome, largest_first
from jaxnrt.fitting.job import STARTS, Job
from jaxnrt.fitting.lengths import Length
from jaxnrt.fitting.partition import Partition, sweep
from jaxnrt.fitting.plan import FEW_TOPICS, count_chains, is_auto, run_length
from jaxnrt.fitting.search import Search
from jaxnrt.posterior.chain import CHUNK_SWEEPS, LDA_PARAMETERS
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.trace import stacked
from jaxnrt.utils.archive import Arrays, under, within

if TYPE_CHECKING:
    from jaxnrt.fitting.backends.jax.backend import JaxBackend

# The sweeps between two checks of the averages. JAX's uncollapsed ones mix far more slowly.
INTERVALS = {"native": 2 * CHUNK_SWEEPS, "jax": 8 * CHUNK_SWEEPS}
FIRST_ALPHA, TUNING_INTERVAL = 0.1, 10


def fit_lda(job: Job, options: Mapping[str, Any]) -> Outcome:
    """Or RTM, if the options have a link function."""
    length = run_length(options["num_warmup"], options["num_samples"], INTERVALS[job.backend.name])
    numbers = range(count_chains(options, job.corpus.num_tokens))
    # A checkpoint of format 1 has its chains at different sweeps, so they go on one by one.
    is_apart = job.checkpoint.has("one_by_one")
    chains, traces, bursts = [], [], []
    for batch in [numbers[n : n + 1] for n in numbers] if is_apart else [numbers]:
        run = partial(_run_lda, job, options, batch, length)
        results = job.checkpoint.once(f"chain{batch[0]}", run)
        for state in (within(place, results) for place in range(len(batch))):
            sums = within("sums", state)
            own = {name: state[name] for name in LDA_PARAMETERS if name in state}
            bursts.append(float(own.pop("burstiness", 0)))
            chains.append(largest_first(sums["theta"].T, sums["proportions"], sums["sizes"], own))
        traces.append(within("trace", results))
        length = Length(*results["length"].tolist())  # the traces must be equally long
    used = {"eta": float(options["eta"])}
    if "burstiness" in options:
        asked = options["burstiness"]
        used["burstiness"] = float(np.mean(bursts) if is_auto(asked) else asked)
    return Outcome(tuple(chains), used, stacked(traces), length.num_warmup)


def _run_lda(job: Job, options: Mapping[str, Any], numbers: range, length: Length) -> Arrays:
    seed, links = (*job.chain_seed, numbers[0]) if numbers[0] else job.chain_seed, None
    if "link_function" in options:
        links = LinkModel(job.corpus.links, options["link_function"], float(options["non_links"]))
    shape = len(numbers), int(options["num_topics"])
    chains = job.backend.lda_chains(seed, shape, float(options["eta"]), links)
    trace, length = job.run(chains, lambda: [_start(job, options, n) for n in numbers], length)
    results = under("trace", trace) | {"length": np.array(length)}
    for place, state in enumerate(chains.states()):
        kept = (name for name in state if name in LDA_PARAMETERS or "sums/" in name)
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
    """The tokens' topics after sweeps of LDA; alpha and the burstiness, fitted unless given."""
    num_topics, num_sweeps = int(options["num_topics"]), int(options["num_start_sweeps"])
    asked = {"alpha": options.get("alpha", "auto"), "burstiness": options.get("burstiness", 0)}
    tuned = frozenset(name for name in asked if is_auto(asked[name]))
    alpha = FIRST_ALPHA if "alpha" in tuned else float(asked["alpha"])
    burstiness = 0.0 if "burstiness" in tuned else float(asked["burstiness"])
    random, sweeper = np.random.default_rng([*job.seed, STARTS, chain]), job.backend.sweeper
    eta, report = float(options["eta"]), partial(job.progress.preparing, "finding a start")

    def find() -> Arrays:
        topics = random.integers(0, num_topics, len(job.text.words), np.int32)
        if num_sweeps and num_topics <= FEW_TOPICS:
            # From a random start, so few topics often stay stuck with two subjects in one.
            given = random, 2 * num_topics, 1.0, eta, burstiness, tuned, job.threads, sweeper
            search = Search(*given, report=lambda count: report(f"topics={count}"))
            topics = search.run(job.text, num_topics, num_topics).topics
        priors = np.full(num_topics, alpha), eta, burstiness
        partition = Partition(job.text, topics, *priors, job.threads)
        for first in range(0, num_sweeps, TUNING_INTERVAL):
            count = min(TUNING_INTERVAL, num_sweeps - first)
            partition, predictions = sweep(sweeper, partition, count, random)
            partition = partition.tuned(predictions, tuned)
            report(f"sweep {first + count} of {num_sweeps}")
        found = {"alpha": partition.alpha, "burstiness": np.array(partition.burstiness)}
        return {"topics": partition.topics} | found

    return job.checkpoint.once(f"start/lda{chain}", find)
