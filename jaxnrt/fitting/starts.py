"""The numbers of topics that NRT's chains start from, and the priors that suit their searches."""

import dataclasses
import math
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.fitting.partition import Partition
from jaxnrt.posterior.priors import LARGEST, SMALLEST, Priors

BURSTY_SHARE = 0.15


def spread_starts(most: int, fewest: float, num_chains: int) -> np.ndarray:
    """Each chain's first number of topics, in equal ratios."""
    return np.ceil(np.geomspace(most, fewest, num_chains).round(6)).astype(np.int32)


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
