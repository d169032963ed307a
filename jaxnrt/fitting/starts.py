"""The numbers of topics that NRT's chains start from, and the priors that suit their searches."""

import dataclasses
import math
from typing import Any

import numpy as np

from jaxnrt.fitting.partition import Partition
from jaxnrt.fitting.plan import FEW_TOPICS
from jaxnrt.posterior.priors import LARGEST, SMALLEST, Priors
from jaxnrt.posterior.repeats import REPEAT

# Priors wider than the likeliest mix faster and predict better.
# Eta gains up to this share of a mean topic's mentions, and at most doubles.
ADDED_SHARE, B0_WIDENING = 0.08, 3
# At even odds, a strong field has half of the topics on nearly everywhere, where links say nothing
# about them. A slight tilt leaves a topic off except around the documents that use it.
SPARSE_C0 = 1.25
# Dispersed chains start from up to so many times the search's count, and from a twentieth of that.
ABOVE_SEARCH, DISPERSION = 3, 20
SUPERCHAINS = 4


def spread_starts(most: int, fewest: float, num_chains: int) -> np.ndarray:
    """Each chain's first number of topics, in equal ratios."""
    return np.ceil(np.geomspace(most, fewest, num_chains).round(6)).astype(np.int32)


def dispersed_starts(most: int, num_chains: int) -> np.ndarray:
    """Many chains share a few starts, as nested R-hat needs."""
    num_starts = num_chains if num_chains % SUPERCHAINS else SUPERCHAINS
    starts = spread_starts(most, min(most / DISPERSION, FEW_TOPICS), num_starts)
    return np.repeat(starts, num_chains // num_starts)


def priors_for(found: list[Partition], config: Priors, tuned: frozenset[str]) -> Priors:
    """`config`, with those of its settings that are `tuned` taken from the searches."""

    def pooled(values: list[Any]) -> Any:
        return np.clip(np.exp(np.mean(np.log(values), axis=0)), SMALLEST, LARGEST)

    # LDA spreads a topic's prior weight over all documents, and NRT over those that keep it.
    in_use = pooled([np.mean(partition.without_counts().doc_counts > 0) for partition in found])
    c0 = SPARSE_C0 if "c0" in tuned and config.field == "binary" else config.c0
    kept = max(config.a0 / (config.a0 + c0), in_use)
    priors = {
        "c0": c0,
        "eta": pooled([_widened_eta(partition) for partition in found]),
        "b0": float(pooled([B0_WIDENING * partition.alpha.mean() / kept for partition in found])),
        "burstiness": float(np.mean([partition.burstiness for partition in found])),
    }
    # A gamma process is expected to show mass * log(1 + exposure / rate) of its atoms. The floor
    # bounds the buffer, whose spare slots grow with the mass.
    exposure = found[0].text.num_docs * kept * (priors["b0"] if "b0" in tuned else config.b0)
    atoms_per_mass = max(math.log1p(exposure / config.rate), 1)
    priors["mass"] = float(pooled([partition.num_topics / atoms_per_mass for partition in found]))
    return dataclasses.replace(config, **{name: priors[name] for name in tuned & priors.keys()})


def _widened_eta(partition: Partition) -> np.ndarray:
    """A prior that is large beside a topic dissolves it, so small topics get little widening."""
    added = ADDED_SHARE * np.count_nonzero(partition.topics != REPEAT) / partition.num_topics
    return np.asarray(partition.etas * min(1 + added / partition.etas.sum(), 2))
