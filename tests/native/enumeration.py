"""NRT's posterior over all partitions of six tokens' mentions, for the binary field."""

import itertools
import math
from functools import cache

import numpy as np
from scipy import integrate, special

from tests.samplers.exact_cases import COUNTS, LINKS, OPTIONS, TRUNCATION

PAIRS = np.triu_indices(6, 1)
CASES = {
    "B": OPTIONS["B"],
    # With a0 = c0, the fields of free slots are also mirrored.
    "even": OPTIONS["B"] | {"c0": 1.0, "b0": 1.2, "eta": 0.3, "coupling": 2.0, "mass": 1.5},
    "plain": OPTIONS["B"] | {"normalize_degree": False, "exposure": False, "rate": 2.0},
    "eta by word": OPTIONS["B"] | {"eta": np.array([0.15, 2.0, 0.6])},
    "D": OPTIONS["D"],
    "D, eta by word": OPTIONS["D"] | {"eta": np.array([0.15, 2.0, 0.6]), "burstiness": 0.25},
}


def counts_of(case):
    return np.array(COUNTS["D" if case.startswith("D") else "B"])


def statistics(topics):
    """For rows of tokens' topics: whether 1 to 4 are used, each pair shares one, and each is -1."""
    topics = np.atleast_2d(topics)
    num_used = np.count_nonzero(np.diff(np.sort(topics), prepend=-1), axis=1)
    is_shared = topics[:, PAIRS[0]] == topics[:, PAIRS[1]]
    return np.hstack([num_used[:, None] == np.arange(1, 5), is_shared, topics == -1])


@cache
def exact_means(sampler, case):
    counts = counts_of(case)
    ranks = np.concatenate([np.arange(count) for count in counts.ravel()])
    labels = [
        row
        for row in itertools.product([0], *(range(-1, end) for end in range(2, 7)))
        if all(row[place] <= max(row[:place]) + 1 for place in range(1, 6))
    ]
    weights = []
    for row in labels:
        blocks = [tuple(np.flatnonzero(np.equal(row, topic))) for topic in set(row) - {-1}]
        weight = math.prod(CASES[case].get("burstiness", 0) * ranks[np.equal(row, -1)])
        weight *= math.prod(_topic_weight(sampler, case, block) for block in blocks)
        if sampler == "truncated":
            weight *= math.perm(TRUNCATION, len(blocks))
            weight /= _topic_weight(sampler, case, ()) ** len(blocks)
        weights.append(weight)
    return np.average(statistics(labels), axis=0, weights=weights)


@cache
def _topic_weight(sampler, case, tokens):
    """Of one topic with these tokens, with its words, indicators, betas and weight summed out."""
    options, tokens = CASES[case], list(tokens)
    b0, eta, mass, rate = (options[name] for name in ("b0", "eta", "mass", "rate"))
    counts, eta = counts_of(case), np.full(3, eta)
    docs, words = np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)
    n, m = (np.bincount(owners[tokens], minlength=3) for owners in (docs, words))
    s = counts.sum(axis=1) / 2 if options["exposure"] else np.ones(3)
    r = np.array(list(itertools.product([0, 1], repeat=3)))
    strength = options["coupling"] / (math.sqrt(2) if options["normalize_degree"] else 1)
    energy = strength * sum(r[:, first] != r[:, second] for first, second in LINKS)
    field = (options["a0"] / options["c0"]) ** r.sum(axis=1) * np.exp(-energy)

    def given_pi(pi):
        on = (s * pi) ** n * special.poch(b0, n) * (1 + s * pi) ** -(b0 + n)
        return np.average(np.where(r, on, n == 0).prod(axis=1), weights=field)

    shape = mass / TRUNCATION if sampler == "truncated" else 0
    scale = rate**shape / math.gamma(shape) if shape else mass
    weight, _ = integrate.quad(
        lambda pi: given_pi(pi) * pi ** (shape - 1) * math.exp(-rate * pi), 0, np.inf
    )
    return scale * weight * special.poch(eta, m).prod() / special.poch(eta.sum(), len(tokens))
