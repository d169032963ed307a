"""Where each chain's tokens start, and the priors that suit them."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.fitting.partition import Partition, Sweeper
from jaxnrt.fitting.search import FEW_TOPICS, Search
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import LARGEST, SMALLEST, Priors

BURSTY_SHARE = 0.15
FIRST_ALPHA = 0.1
TUNING_INTERVAL = 10


def spread_starts(most: int, fewest: float, num_chains: int) -> np.ndarray:
    """Each chain's first number of topics, in equal ratios."""
    return np.ceil(np.geomspace(most, fewest, num_chains).round(6)).astype(np.int32)


def start_as_lda(
    random: np.random.Generator,
    text: Text,
    num_topics: int,
    alpha: float | None,
    eta: float,
    num_sweeps: int,
    threads: Threads,
    sweeper: Sweeper,
    report: Callable[[str], None],
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' topics after sweeps of LDA, and alpha, fitted if None."""
    topics = random.integers(0, num_topics, len(text.words), np.int32)
    if num_sweeps and num_topics <= FEW_TOPICS:
        # From a random start, so few topics often stay stuck with two subjects in one.
        search = Search(random, 2 * num_topics, 1.0, eta, False, threads, sweeper)
        search = dataclasses.replace(search, report=lambda count: report(f"topics={count}"))
        topics = search.run(text, num_topics, num_topics).topics
    partition = Partition(text, topics, np.full(num_topics, alpha or FIRST_ALPHA), eta, threads)
    for first in range(0, num_sweeps, TUNING_INTERVAL):
        count = min(TUNING_INTERVAL, num_sweeps - first)
        partition, _ = sweeper.sweep(partition, count, random, lambda: None)
        if alpha is None:
            partition = partition.tuned(tune_eta=False)
        report(f"sweep {first + count} of {num_sweeps}")
    return partition.topics, partition.alpha


def priors_for(
    found: list[Partition], config: Priors, tuned: frozenset[str], counts: sparse.csr_array
) -> Priors:
    """`config`, with those of eta, b0 and mass that are `tuned` taken from the searches."""

    def pooled(values: list[float]) -> float:
        return float(np.clip(np.exp(np.mean(np.log(values))), SMALLEST, LARGEST))

    # LDA spreads a topic's prior weight over all documents, and NRT over those that keep it.
    in_use = pooled(
        [float(np.mean(partition.without_counts().doc_counts > 0)) for partition in found]
    )
    kept = max(config.a0 / (config.a0 + config.c0), in_use)
    widening = _widening(counts)
    priors = {
        "eta": pooled([widening * partition.eta for partition in found]),
        "b0": pooled([widening * partition.alpha.mean() / kept for partition in found]),
    }
    # A gamma process is expected to show mass * log(1 + exposure / rate) of its atoms. The floor
    # bounds the buffer, whose spare slots grow with the mass.
    exposure = counts.shape[0] * kept * (priors["b0"] if "b0" in tuned else config.b0)
    atoms_per_mass = max(math.log1p(exposure / config.rate), 1)
    priors["mass"] = pooled([partition.num_topics / atoms_per_mass for partition in found])
    chosen: dict[str, Any] = {name: value for name, value in priors.items() if name in tuned}
    return dataclasses.replace(config, **chosen)


def _widening(counts: sparse.csr_array) -> float:
    """From 1 to 2, as more of the tokens repeat a word of their document.

    Priors twice as wide as the likeliest mix faster and predict better. But where no repeats hold
    topics in place, such priors slowly dissolve them, and the count would not settle.
    """
    repeats = 1 - counts.nnz / float(counts.sum())
    return 1 + min(repeats / BURSTY_SHARE, 1)
